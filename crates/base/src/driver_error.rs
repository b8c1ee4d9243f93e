//! What the driver's errors mean.

use cudarc::driver::{
    DriverError,
    sys::{self, CUresult::*},
};

use crate::{
    error::Error,
    fault::{Fault, FaultKind},
};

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
        _ => "see whether nvidia-smi works, and shows the GPU as free",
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
        let story = "the GPU does not say where. Run it with --device sim to find the line.";
        Fault::new(kind, "a kernel on the GPU", story).into()
    }
}
