//! A compiled kernel, loaded on the card.

use std::{ffi::c_void, ops::Range, ptr, sync::Arc};

use cudarc::driver::{
    CudaContext, CudaStream, DriverError, result,
    sys::{self, CUfunction_attribute::*},
};
use itertools::Itertools;

use super::nvrtc::Cubin;
use crate::device::{Card, Fault, FaultKind, Launch, launch::Packed};

pub(super) struct Function {
    context: Arc<CudaContext>,
    module: sys::CUmodule,
    handle: sys::CUfunction,
    static_bytes: usize,
    most_threads: usize,
    /// The bytes that each parameter takes, from drivers that can tell (CUDA 12.4 and later).
    parameters: Option<Vec<Range<usize>>>,
    /// The gap that the compiler leaves before them all, to align a tensor map.
    lead: usize,
}

// SAFETY: the driver's handles may be used from any thread that has bound their context.
unsafe impl Send for Function {}

impl Function {
    /// The context must be bound to this thread.
    pub(super) fn load(
        context: &Arc<CudaContext>,
        card: &Card,
        cubin: Cubin,
    ) -> Result<Self, DriverError> {
        // SAFETY: the image is a whole cubin from NVRTC, and each handle is one that the driver
        // has just returned.
        unsafe {
            let module = result::module::load_data(cubin.code.as_ptr().cast())?;
            let handle = result::module::get_function(module, cubin.symbol)?;
            let get = |attribute| result::function::get_function_attribute(handle, attribute);
            let set = |attribute, value| {
                result::function::set_function_attribute(handle, attribute, value)
            };
            let static_bytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            // More than 48 KiB of shared memory, or 8 blocks in a cluster, must be asked for.
            set(
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                card.shared_bytes as i32 - static_bytes,
            )?;
            if card.cluster_blocks > 8 {
                set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1)?;
            }
            let place_of_parameter = |index| {
                let (mut offset, mut size) = (0, 0);
                sys::cuFuncGetParamInfo(handle, index, &mut offset, &mut size).result().ok()?;
                Some(offset..offset + size)
            };
            let can_tell = super::driver_version().is_ok_and(|version| version >= 12040);
            let places = can_tell.then(|| (0..).map_while(place_of_parameter).collect_vec());
            let lead = places.iter().flatten().next().map_or(0, |first| first.start);
            let from_first = |place: &Range<usize>| place.start - lead..place.end - lead;
            Ok(Self {
                context: context.clone(),
                module,
                handle,
                static_bytes: static_bytes as usize,
                most_threads: get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)? as usize,
                parameters: places.map(|places| places.iter().map(from_first).collect()),
                lead,
            })
        }
    }

    pub(super) fn validate(
        &self,
        card: &Card,
        launch: &Launch,
        args: &Packed,
    ) -> Result<(), Fault> {
        launch.validate(card, self.static_bytes, self.most_threads)?;
        let Some(parameters) = &self.parameters else { return Ok(()) };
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
        stream: &CudaStream,
        launch: &Launch,
        args: &Packed,
    ) -> Result<(), DriverError> {
        let padded = (self.lead > 0).then(|| [&vec![0; self.lead / 8], &args.words[..]].concat());
        let (bytes, words) = (self.lead + args.bytes(), padded.as_ref().unwrap_or(&args.words));
        let key = |number: u32| ptr::without_provenance::<c_void>(number as usize);
        let extra = [
            key(sys::CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT),
            words.as_ptr().cast(),
            key(sys::CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT),
            ptr::from_ref(&bytes).cast(),
            key(sys::CU_LAUNCH_PARAM_END_AS_INT),
        ];
        let mut extra = extra.map(<*const c_void>::cast_mut);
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
            let wanted = [(launch.cluster > 1, cluster), (launch.cooperative, cooperative)];
            let mut attributes = wanted.into_iter().filter(|it| it.0).map(|it| it.1).collect_vec();
            let config = sys::CUlaunchConfig {
                gridDimX: grid_x as u32,
                gridDimY: grid_y as u32,
                gridDimZ: grid_z as u32,
                blockDimX: x as u32,
                blockDimY: y as u32,
                blockDimZ: z as u32,
                sharedMemBytes: launch.shared_bytes as u32,
                hStream: stream.cu_stream(),
                attrs: attributes.as_mut_ptr(),
                numAttrs: attributes.len() as u32,
            };
            sys::cuLaunchKernelEx(&config, self.handle, ptr::null_mut(), extra.as_mut_ptr())
                .result()
        }
    }
}

impl Drop for Function {
    fn drop(&mut self) {
        if self.context.synchronize().is_ok() {
            // SAFETY: the module is ours alone, and no launch of it is still running.
            let _ = unsafe { result::module::unload(self.module) };
        }
    }
}
