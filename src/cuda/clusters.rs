//! How large a cluster a GPU takes. That depends on how its SMs are grouped, and on whether it is a
//! MIG slice, so only the driver knows.

use std::{ffi::CStr, ptr};

use base::{Error, Launch, Result, WARP};
use cudarc::driver::{
    CudaContext, DriverError, result,
    sys::{self, CUfunction_attribute::*},
};

use super::capture::outside_graphs;

/// Larger clusters must be asked for.
pub(super) const PORTABLE: usize = 8;
/// The most that the kernels are written for.
const MOST: usize = 16;

/// The driver answers only for a kernel. This one is PTX, so that it needs no NVRTC.
const EMPTY_KERNEL: &CStr = c"
    .version 7.8
    .target sm_90
    .address_size 64
    .visible .entry empty() { ret; }
";

/// The most blocks in a cluster, as a power of two, even if each has all of `shared_bytes` and so
/// an SM to itself.
pub(super) fn largest(context: &CudaContext, shared_bytes: usize) -> Result<usize> {
    context.bind_to_thread()?;
    // If the driver cannot say, it will refuse a launch that is too large, and `best` will go on.
    let blocks = outside_graphs(|| ask(shared_bytes)).unwrap_or(PORTABLE);
    Ok(1 << blocks.clamp(1, MOST).ilog2())
}

/// Declines a launch whose clusters the driver has refused.
pub(super) fn too_large(launch: &Launch) -> Error {
    Error::Unsupported(format!("the device cannot run a cluster of {} such blocks", launch.cluster))
}

fn ask(shared_bytes: usize) -> Result<usize, DriverError> {
    let config = sys::CUlaunchConfig {
        gridDimX: MOST as u32,
        gridDimY: 1,
        gridDimZ: 1,
        blockDimX: WARP as u32,
        blockDimY: 1,
        blockDimZ: 1,
        sharedMemBytes: shared_bytes as u32,
        hStream: ptr::null_mut(),
        attrs: ptr::null_mut(),
        numAttrs: 0,
    };
    let mut blocks = 0;
    // SAFETY: the context is bound, the handles are the driver's own, and nothing is launched.
    unsafe {
        let module = result::module::load_data(EMPTY_KERNEL.as_ptr().cast())?;
        let asked = result::module::get_function(module, c"empty".into()).and_then(|kernel| {
            let set = |name, value| result::function::set_function_attribute(kernel, name, value);
            set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, shared_bytes as i32)?;
            // A GPU that refuses this still has the portable sizes.
            let _ = set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);
            sys::cuOccupancyMaxPotentialClusterSize(&mut blocks, kernel, &config).result()
        });
        result::module::unload(module).and(asked)?;
    }
    Ok(blocks as usize)
}
