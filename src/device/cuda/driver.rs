//! What the driver says of itself and of its cards, and what its errors mean.

use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaStream, DriverError,
    sys::{self, CUdevice_attribute::*, CUresult::*},
};

use crate::{
    Error, Result,
    device::{Card, Fault, FaultKind},
};

const OLDEST_CAPABILITY: usize = 75;

pub(crate) fn driver_is_present() -> bool {
    // SAFETY: this only tries to load the driver's library. cudarc panics if we call it blind.
    unsafe { sys::is_culib_present() }
}

/// The newest CUDA that the driver runs, as 1000 × major + 10 × minor.
pub(crate) fn driver_version() -> Result<i32> {
    if !driver_is_present() {
        return Err(Error::Setup(
            "no NVIDIA driver was found: install one from nvidia.com/drivers".into(),
        ));
    }
    let mut version = 0;
    // SAFETY: the library is present, and the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    Ok(version)
}

/// The same, as people write it.
pub(crate) fn driver_name() -> Result<String> {
    driver_version().map(|version| format!("CUDA {}.{}", version / 1000, version % 1000 / 10))
}

pub(crate) fn open_stream(ordinal: usize) -> Result<Arc<CudaStream>> {
    if driver_version()? < 12000 {
        return Err(Error::Setup(format!(
            "the driver runs {}: update it to one for CUDA 12",
            driver_name()?
        )));
    }
    let count = match CudaContext::device_count() {
        Err(DriverError(CUDA_ERROR_NO_DEVICE)) => {
            return Err(Error::Setup("the driver sees no GPU: check CUDA_VISIBLE_DEVICES".into()));
        }
        count => count? as usize,
    };
    if ordinal >= count {
        return Err(Error::Setup(format!(
            "there is no GPU {ordinal}: the driver sees {count}, numbered from 0"
        )));
    }
    Ok(CudaContext::new(ordinal)?.default_stream())
}

pub(crate) fn describe(context: &CudaContext) -> Result<Card> {
    let attribute = |attribute| context.attribute(attribute).map(|value| value as usize);
    let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
    let capability = (10 * major + minor) as usize;
    if capability < OLDEST_CAPABILITY {
        return Err(Error::Setup(format!(
            "the {name} is sm_{capability}, and the course needs sm_{OLDEST_CAPABILITY} or later"
        )));
    }
    let multiprocessors = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
    let memory_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
    let bus_bytes = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8;
    let card = Card {
        name,
        capability,
        multiprocessors,
        shared_bytes: attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
        l2_bytes: attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        // The bus carries data on both edges of its clock.
        bandwidth: 2 * memory_khz * bus_bytes / 1_000_000,
        // Eight blocks work wherever there are clusters. Sixteen need a whole data-centre chip.
        cluster_blocks: match attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)? {
            0 => 1,
            _ if matches!(major, 9 | 10) && multiprocessors >= 128 => 16,
            _ => 8,
        },
        stands_in: false,
    };
    match Card::from_env()? {
        Some(older) => card.limited_to(&older),
        None => Ok(card),
    }
}

/// What to do about an error that is no kernel's fault.
fn remedy(code: sys::CUresult) -> &'static str {
    match code {
        CUDA_ERROR_STUB_LIBRARY => "take the toolkit's stubs folder out of LD_LIBRARY_PATH",
        CUDA_ERROR_SYSTEM_DRIVER_MISMATCH => "restart the machine, to finish the driver's update",
        CUDA_ERROR_UNSUPPORTED_PTX_VERSION => "use an NVRTC that is no newer than the driver",
        _ => "see whether nvidia-smi works, and shows the card as free",
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        const FULL: &str = "the GPU's memory is full: use a smaller shape, or end other programs";
        let kind = match error.0 {
            CUDA_ERROR_ILLEGAL_ADDRESS => FaultKind::OutOfBounds,
            CUDA_ERROR_MISALIGNED_ADDRESS => FaultKind::Misaligned,
            CUDA_ERROR_ILLEGAL_INSTRUCTION | CUDA_ERROR_LAUNCH_FAILED => FaultKind::Crash,
            CUDA_ERROR_OUT_OF_MEMORY => return Self::NoRoom(FULL.into()),
            code => {
                return Self::Setup(format!("the CUDA driver answered {code:?}: {}", remedy(code)));
            }
        };
        let story = "the card does not say where. Run it with --device sim to find the line.";
        Fault::new(kind, "a kernel on the GPU", story).into()
    }
}
