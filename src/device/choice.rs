//! Which device the user asked for.

use std::{env, str::FromStr};

use base::{Error, Result};

use super::Device;
use crate::cuda;

/// What `--device` and `KERNEL_DAYS_DEVICE` say: `auto`, `cuda`, `cuda:N` or `sim`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The first GPU, or the simulator if there is none.
    Auto,
    /// The GPU with this number, and never the simulator.
    Cuda(usize),
    /// The simulator.
    Sim,
}

impl Device {
    /// The device that `KERNEL_DAYS_DEVICE` names; by default a GPU if there is one, or else the
    /// simulator. A GPU that cannot be used, as for want of NVRTC, is an error.
    pub fn from_env() -> Result<Self> {
        DeviceChoice::from_env()?.open()
    }
}

#[cfg(not(feature = "sim"))]
fn simulator() -> Result<Device> {
    Err(Error::Setup(
        "there is no GPU to use, and kernel-days was built without its `sim` feature".into(),
    ))
}

#[cfg(feature = "sim")]
fn simulator() -> Result<Device> {
    Device::simulator()
}

impl DeviceChoice {
    /// The one that gives the default.
    pub const VARIABLE: &str = "KERNEL_DAYS_DEVICE";

    fn from_env() -> Result<Self> {
        env::var_os(Self::VARIABLE).map_or(Ok(Self::Auto), |text| text.to_string_lossy().parse())
    }

    /// Opens the device for a library's caller, who could not be told that a GPU was passed over.
    fn open(self) -> Result<Device> {
        if self != Self::Auto || cuda::has_no_gpu().is_some() {
            return Ok(self.open_or(simulator)?.0);
        }
        Device::cuda(0).map_err(|error| match error {
            Error::Setup(reason) => Error::Setup(format!(
                "{reason}. To do without the GPU, at a small part of its speed, set {}=sim",
                Self::VARIABLE
            )),
            error => error,
        })
    }

    /// Opens the device for a command. If `auto` found no GPU to use, the command must say why.
    pub fn open_or(
        self,
        simulator: impl FnOnce() -> Result<Device>,
    ) -> Result<(Device, Option<String>)> {
        let reason = match self {
            Self::Cuda(ordinal) => match Device::cuda(ordinal) {
                Err(Error::Setup(reason)) => {
                    return Err(Error::Setup(format!("{reason}. The device sim needs no GPU.")));
                }
                outcome => return Ok((outcome?, None)),
            },
            Self::Sim => None,
            Self::Auto if cuda::has_no_gpu().is_some() => cuda::has_no_gpu().map(str::to_owned),
            Self::Auto => match Device::cuda(0) {
                Ok(device) => return Ok((device, None)),
                Err(error @ Error::Input(_)) => return Err(error),
                Err(error) => Some(format!("No usable GPU ({error})")),
            },
        };
        Ok((simulator()?, reason))
    }
}

impl FromStr for DeviceChoice {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.to_ascii_lowercase().as_str() {
            "auto" | "" => Some(Self::Auto),
            "sim" => Some(Self::Sim),
            "cuda" => Some(Self::Cuda(0)),
            other => other.strip_prefix("cuda:").and_then(|n| n.parse().ok()).map(Self::Cuda),
        }
        .ok_or_else(|| {
            Error::Input(format!("'{text}' is no device: use auto, cuda, cuda:N or sim"))
        })
    }
}
