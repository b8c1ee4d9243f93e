//! A compiled kernel, loaded on the GPU.

use std::{ffi::c_void, ops::Range, ptr, sync::Arc};

use base::{Error, Fault, FaultKind, Gpu, Launch, Packed, Result};
use cudarc::driver::{
    CudaContext, DriverError, result,
    sys::{self, CUfunction_attribute::*},
};
use itertools::Itertools;
use smallvec::SmallVec;

use super::{
    capture::outside_graphs,
    clusters,
    driver::driver_version,
    nvrtc::Cubin,
    parameters,
    resource::{Release, Resource},
};

pub(super) struct Function {
    pub(super) module: Arc<Resource>,
    handle: sys::CUfunction,
    static_bytes: usize,
    most_threads: usize,
    /// The bytes that each parameter takes, counted from the first.
    parameters: Vec<Range<usize>>,
    can_start_early: bool,
}

// SAFETY: the driver's handles may be used from any thread that has bound their context.
unsafe impl Send for Function {}
// SAFETY: and from several at once, since nothing changes a function after `load`.
unsafe impl Sync for Function {}

impl Function {
    pub(super) fn load(context: &Arc<CudaContext>, gpu: &Gpu, cubin: Cubin) -> Result<Self> {
        let symbol = cubin.symbol.to_string_lossy();
        let parameters = parameters::of(&cubin.code, &symbol).ok_or_else(|| {
            Error::Setup(format!("NVRTC's code does not list the parameters of {symbol}"))
        })?;
        // An older driver cannot capture such a launch in a graph.
        let can_start_early = gpu.capability >= 90 && driver_version()? >= 12030;
        context.bind_to_thread()?;
        // SAFETY: the image is a whole cubin from NVRTC, and each handle is one that the driver
        // has just returned. The module is unloaded once, when no launch or graph uses it.
        outside_graphs(|| unsafe {
            let module = result::module::load_data(cubin.code.as_ptr().cast())?;
            let address = module.expose_provenance();
            let unload =
                move || _ = result::module::unload(ptr::with_exposed_provenance_mut(address));
            let resource = Resource::new(context, None, Some(Release::WhenIdle(Box::new(unload))));
            let handle = result::module::get_function(module, cubin.symbol)?;
            let get = |attribute| result::function::get_function_attribute(handle, attribute);
            let set = |attribute, value| {
                result::function::set_function_attribute(handle, attribute, value)
            };
            let static_bytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            // More than 48 KiB of shared memory, or 8 blocks in a cluster, must be asked for.
            set(
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                gpu.shared_bytes as i32 - static_bytes,
            )?;
            if gpu.cluster_blocks > clusters::PORTABLE {
                set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)?;
            }
            Ok(Self {
                module: resource,
                handle,
                static_bytes: static_bytes as usize,
                most_threads: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
                parameters,
                can_start_early,
            })
        })
    }

    pub(super) fn validate(&self, gpu: &Gpu, launch: &Launch, args: &Packed) -> Result<(), Fault> {
        launch.validate(gpu, self.static_bytes, self.most_threads)?;
        let parameters = &self.parameters;
        // A parameter is one argument, or a struct that begins with one.
        let is_whole_arguments = |parameter: &Range<usize>| {
            let is_first = |place: &Range<usize>| {
                place == parameter || place.start == parameter.start && parameter.len() > 8
            };
            args.places.iter().any(is_first)
        };
        let end = parameters.last().map_or(0, |last| last.end);
        if end == args.bytes() && parameters.iter().all(is_whole_arguments) {
            return Ok(());
        }
        let [wanted, given] =
            [parameters, &args.places].map(|places| places.iter().map(Range::len).collect_vec());
        let story = format!("its parameters take {wanted:?} bytes, and the host passes {given:?}.");
        Err(launch.fault(FaultKind::Arguments, story))
    }

    /// The launch must have passed [`Self::validate`].
    pub(super) fn launch(
        &self,
        stream: sys::CUstream,
        launch: &Launch,
        args: &Packed,
    ) -> Result<(), DriverError> {
        let first = args.words.as_ptr().cast::<c_void>().cast_mut();
        let mut pointers: SmallVec<[_; 16]> =
            self.parameters.iter().map(|place| first.wrapping_byte_add(place.start)).collect();
        let ([grid_x, grid_y, grid_z], [x, y, z]) = (launch.grid.0, launch.block.0);
        // SAFETY: an all-zero attribute is valid. The driver copies the configuration and the
        // arguments before it returns, and `validate` has compared them with the parameters.
        unsafe {
            let mut cluster: sys::CUlaunchAttribute = std::mem::zeroed();
            cluster.id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
            let size = &mut cluster.value.clusterDim;
            (size.x, size.y, size.z) = (launch.cluster as u32, 1, 1);
            let mut cooperative: sys::CUlaunchAttribute = std::mem::zeroed();
            cooperative.id = sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
            cooperative.value.cooperative = 1;
            let mut early: sys::CUlaunchAttribute = std::mem::zeroed();
            early.id =
                sys::CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
            early.value.programmaticStreamSerializationAllowed = 1;
            let wanted = [
                (launch.cluster > 1, cluster),
                (launch.cooperative, cooperative),
                (launch.starts_early && self.can_start_early, early),
            ];
            let mut attributes = wanted.into_iter().filter(|it| it.0).map(|it| it.1).collect_vec();
            let config = sys::CUlaunchConfig {
                gridDimX: grid_x as u32,
                gridDimY: grid_y as u32,
                gridDimZ: grid_z as u32,
                blockDimX: x as u32,
                blockDimY: y as u32,
                blockDimZ: z as u32,
                sharedMemBytes: launch.shared_bytes as u32,
                hStream: stream,
                attrs: attributes.as_mut_ptr(),
                numAttrs: attributes.len() as u32,
            };
            sys::cuLaunchKernelEx(&config, self.handle, pointers.as_mut_ptr(), ptr::null_mut())
                .result()
        }
    }
}
