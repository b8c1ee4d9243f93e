//! What the driver says of itself and of its cards, and what its errors mean.

use std::sync::{Arc, LazyLock};

use cudarc::driver::{
    CudaContext, CudaStream, DriverError,
    sys::{self, CUdevice_attribute::*, CUresult::*},
};
use libloading::Library;

use super::{clusters, libraries};
use crate::{
    Error, Result,
    device::{Card, Fault, FaultKind},
};

const OLDEST_CAPABILITY: usize = 75;

/// The driver's library, if there is one. cudarc panics if we call it blind.
pub(super) fn library() -> Option<&'static Library> {
    static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
        ["libcuda.so", "libcuda.so.1"].iter().find_map(|name| libraries::open(name.as_ref()))
    });
    LIBRARY.as_ref()
}

/// Why this machine has no GPU, if that is so. One that cannot be used is still a GPU.
pub(crate) fn has_no_gpu() -> Option<&'static str> {
    if library().is_none() {
        return Some("No GPU found");
    }
    matches!(CudaContext::device_count(), Ok(0) | Err(DriverError(CUDA_ERROR_NO_DEVICE)))
        .then_some("No GPU found (the driver sees no GPU: check CUDA_VISIBLE_DEVICES)")
}

/// The newest CUDA that the driver runs, as 1000 × major + 10 × minor.
pub(crate) fn driver_version() -> Result<i32> {
    if library().is_none() {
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
    let shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    let card = Card {
        name,
        capability,
        multiprocessors,
        threads_per_sm: attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        shared_bytes,
        l2_bytes: attribute(CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?,
        // The bus carries data on both edges of its clock.
        bandwidth: 2 * memory_khz * bus_bytes / 1_000_000,
        cluster_blocks: match attribute(CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH)? {
            0 => 1,
            _ => clusters::largest(context, shared_bytes)?,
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
        CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED => "a CUDA graph cannot capture this call",
        CUDA_ERROR_STREAM_CAPTURE_INVALIDATED => {
            "an earlier call has spoilt the capture of a CUDA graph, so end it and begin again"
        }
        _ => "see whether nvidia-smi works, and shows the card as free",
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        const FULL: &str = "the GPU's memory is full: use a smaller shape, or end other programs";
        const CAPTURED: &str = "this call must wait for another stream, which is being captured \
                                in a CUDA graph: make it before or after the capture";
        let kind = match error.0 {
            CUDA_ERROR_ILLEGAL_ADDRESS => FaultKind::OutOfBounds,
            CUDA_ERROR_MISALIGNED_ADDRESS => FaultKind::Misaligned,
            CUDA_ERROR_ILLEGAL_INSTRUCTION | CUDA_ERROR_LAUNCH_FAILED => FaultKind::Crash,
            CUDA_ERROR_OUT_OF_MEMORY => return Self::NoRoom(FULL.into()),
            CUDA_ERROR_STREAM_CAPTURE_ISOLATION | CUDA_ERROR_STREAM_CAPTURE_IMPLICIT => {
                return Self::Input(CAPTURED.into());
            }
            code => {
                return Self::Setup(format!("the CUDA driver answered {code:?}: {}", remedy(code)));
            }
        };
        let story = "the card does not say where. Run it with --device sim to find the line.";
        Fault::new(kind, "a kernel on the GPU", story).into()
    }
}
