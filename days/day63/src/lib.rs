//! Day 63: group norm, forward and backward, with channels first or last and with or without SiLU.
//!
//! ```
//! use day63::GroupNorm;
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let x = device.upload(&HostTensor::new(DType::F32, &[1, 4], &[1.0, 3.0, 10.0, 30.0])?)?;
//! let mut y = device.empty(DType::F32, &[1, 4])?;
//! let mut mean = device.empty(DType::F32, &[1, 2])?;
//! let mut rstd = device.empty(DType::F32, &[1, 2])?;
//!
//! GroupNorm::new(2).forward(&device, &x, &mut y, &mut mean, &mut rstd)?;
//! assert!(device.download(&mean)?.values().eq([2.0, 20.0]));
//! # Ok::<(), kernel_days::Error>(())
//! ```
//!
//! To work on your own cudarc buffers and stream, see
//! [`Device::from_stream`](kernel_days::Device::from_stream) and
//! [`Device::borrow`](kernel_days::Device::borrow).

mod cases;
mod group_norm;
mod job;
mod ladder;
mod operator;
mod reference;
mod schedules;
mod tiling;
mod weakness;
mod whole_groups;

use kernel_days::course::{Day, Extra};

pub use group_norm::{Gradients, GroupNorm};

/// The day as the course runs it.
#[doc(hidden)]
pub const DAY: Day =
    Day::new::<operator::Options>("day63", "Group norm", ladder::STEPS, cases::suite)
        .reads(&["x"], &["weight", "bias", "dy"])
        .lacks(Extra::OF_A_NORM)
        .in_one_type(&["x", "dy"], &["y", "dx"])
        .with_parameters(&["weight", "bias"]);
