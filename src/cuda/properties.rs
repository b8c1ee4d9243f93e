//! What a GPU says that it can do.

use base::{Error, Gpu, Result};
use cudarc::driver::{CudaContext, sys::CUdevice_attribute::*};

use super::clusters;

const OLDEST_CAPABILITY: usize = 75;

/// Its limits, or those of the older one that `KERNEL_DAYS_CARD` names.
pub fn describe(context: &CudaContext) -> Result<Gpu> {
    let attribute = |attribute| context.attribute(attribute).map(|value| value as usize);
    let (name, (major, minor)) = (context.name()?, context.compute_capability()?);
    let capability = (10 * major + minor) as usize;
    if capability < OLDEST_CAPABILITY {
        return Err(Error::Setup(format!(
            "the {name} is sm_{capability}, and the course needs sm_{OLDEST_CAPABILITY} or later"
        )));
    }
    let sms = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?;
    let memory_khz = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)?;
    let bus_bytes = attribute(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8;
    let shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?;
    let gpu = Gpu {
        name,
        capability,
        sms,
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
    match Gpu::from_env()? {
        Some(older) => gpu.limited_to(&older),
        None => Ok(gpu),
    }
}
