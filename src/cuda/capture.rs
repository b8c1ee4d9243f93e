//! A stream that is being captured runs nothing. It records a graph, which may run at any time
//! later.

use std::{
    any::Any,
    ffi::{c_int, c_void},
    ptr,
};

use cudarc::driver::{
    CudaStream, DriverError,
    sys::{self, CUresult::*, CUstreamCaptureMode, CUstreamCaptureStatus::*},
};

use super::{deferred, driver};

/// The graph that a stream is recording.
#[derive(Clone, Copy)]
pub(super) struct Capture {
    /// No other capture in this process has it.
    pub(super) id: u64,
    graph: sys::CUgraph,
}

impl Capture {
    pub(super) fn of(stream: &CudaStream) -> Result<Option<Self>, DriverError> {
        type GetInfo = unsafe extern "C" fn(
            sys::CUstream,
            *mut c_int,
            *mut u64,
            *mut sys::CUgraph,
            *mut c_void,
            *mut usize,
        ) -> sys::CUresult;

        match stream.capture_status()? {
            CU_STREAM_CAPTURE_STATUS_NONE => return Ok(None),
            CU_STREAM_CAPTURE_STATUS_ACTIVE => {}
            _ => return Err(DriverError(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED)),
        }
        let (mut status, mut id, mut graph) = (0, 0, ptr::null_mut());
        // SAFETY: the signature is cuda.h's, and the last two results are optional.
        unsafe {
            // Every driver has this version, but cudarc offers it only under some of its features.
            let name = "cuStreamGetCaptureInfo_v2";
            let get_info = driver::library().and_then(|driver| driver.get::<GetInfo>(name).ok());
            let get_info = get_info.ok_or(DriverError(CUDA_ERROR_NOT_FOUND))?;
            let (nodes, count) = (ptr::null_mut(), ptr::null_mut());
            get_info(stream.cu_stream(), &mut status, &mut id, &mut graph, nodes, count)
                .result()?;
        }
        Ok(Some(Self { id, graph }))
    }

    /// Keeps `value` until the graph and all its copies are destroyed, and have finished running.
    pub(super) fn keep(self, value: Box<dyn Any + Send>) -> Result<(), DriverError> {
        // The driver calls this on a thread of its own, which must not call CUDA.
        unsafe extern "C" fn let_go(value: *mut c_void) {
            // SAFETY: it is the box from below, and the driver passes it once.
            deferred::drop_later(*unsafe { Box::from_raw(value.cast::<Box<dyn Any + Send>>()) });
        }

        let (value, mut object) = (Box::into_raw(Box::new(value)), ptr::null_mut());
        let no_sync = sys::CUuserObject_flags::CU_USER_OBJECT_NO_DESTRUCTOR_SYNC as u32;
        let moves = sys::CUuserObjectRetain_flags::CU_GRAPH_USER_OBJECT_MOVE as u32;
        // SAFETY: the graph lives while it is captured, and takes over the object's one reference.
        unsafe {
            sys::cuUserObjectCreate(&mut object, value.cast(), Some(let_go), 1, no_sync)
                .result()?;
            sys::cuGraphRetainUserObject(self.graph, object, 1, moves).result()
        }
    }
}

/// Runs `work`, which is no part of any graph, such as loading a kernel. By default the driver
/// would take it for a mistake, and spoil any capture under way, even another thread's.
pub(super) fn outside_graphs<T>(work: impl FnOnce() -> T) -> T {
    let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the pointer is to a live mode. If this fails, `work` reports the same cause.
    let mut exchange = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) };
    let _ = exchange();
    let outcome = work();
    let _ = exchange();
    outcome
}
