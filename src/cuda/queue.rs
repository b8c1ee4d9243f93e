//! A stream of a GPU, and the one way to put work on it.

use std::sync::{Arc, Mutex};

use base::{Gpu, Kernel, KernelFile, Launch, Result, Source, require};
use cudarc::driver::{
    CudaStream,
    sys::{CUresult::*, CUstream},
};
use foldhash::HashMap;

use super::{
    clusters, cublas,
    deferred::{drop_deferred, lock},
    function::Function,
    nvrtc::Nvrtc,
    resource::{Access, Use},
    spares::Scratch,
    stream::Stream,
};
use crate::tensor::{Arg, Memory, Value};

/// A stream and its working memory. What is slow to make is shared with the context's other
/// streams.
pub struct Cuda {
    pub(super) stream: Arc<CudaStream>,
    pub(super) scratch: Scratch,
    nvrtc: &'static Nvrtc,
    functions: Arc<Mutex<HashMap<Kernel, Arc<Function>>>>,
    pub(super) cublas: Arc<cublas::Shared>,
}

impl Cuda {
    pub(crate) fn new(stream: Arc<CudaStream>, gpu: &Gpu) -> Result<Self> {
        let (scratch, functions) = Default::default();
        let cublas = Arc::new(cublas::Shared::new(&stream));
        Ok(Self { stream, scratch, nvrtc: Nvrtc::for_real(gpu)?, functions, cublas })
    }

    pub(crate) fn on_stream(&self, stream: Arc<CudaStream>) -> Result<Self> {
        require!(
            stream.context() == self.stream.context(),
            "the stream belongs to another GPU or context: give it to Device::from_stream"
        );
        let (functions, cublas) = (self.functions.clone(), self.cublas.clone());
        Ok(Self { stream, scratch: Default::default(), nvrtc: self.nvrtc, functions, cublas })
    }

    /// The GPU's number.
    pub fn ordinal(&self) -> usize {
        self.stream.context().ordinal()
    }

    /// The one way on to the stream. `work` comes after other streams' use of the same resources,
    /// and if it goes into a graph, that keeps them.
    pub(super) fn queue<'a, T>(
        &self,
        uses: impl IntoIterator<Item = Use<'a>>,
        work: impl FnOnce(CUstream) -> Result<T>,
    ) -> Result<T> {
        let stream = Stream::current(&self.stream)?;
        let (capture, mut kept) = (stream.capture()?, Vec::new());
        for (resource, access) in uses {
            resource.acquire(&stream, access)?;
            kept.extend(capture.map(|_| resource.clone()));
        }
        capture.map_or(Ok(()), |capture| capture.keep(Box::new(kept)))?;
        let outcome = work(stream.handle());
        let noted = stream.note_progress();
        outcome.and_then(|value| Ok(noted.map(|()| value)?))
    }

    /// For a use that the next launch's arguments do not show.
    pub(crate) fn announce(&self, memory: &Memory, access: Access) -> Result<()> {
        self.queue(memory.used(access), |_| Ok(()))
    }

    /// Other streams keep the kernels that they have.
    pub(super) fn forget(&mut self, file: KernelFile) {
        let mut functions = lock(&self.functions).clone();
        functions.retain(|kernel, _| kernel.file != file);
        self.functions = Arc::new(functions.into());
    }

    pub(super) fn launch(
        &self,
        gpu: &Gpu,
        launch: &Launch,
        args: &[Arg],
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<()> {
        let (function, packed) = (self.function(gpu, &launch.kernel, source)?, Arg::pack(args));
        function.validate(gpu, launch, &packed)?;
        let tensors = args.iter().filter_map(|arg| match arg.0 {
            Value::Input(tensor) => tensor.memory.used(Access::Read),
            Value::Output(tensor) => tensor.memory.used(Access::Write),
            _ => None,
        });
        self.queue(tensors.chain([(&function.module, Access::Read)]), |stream| {
            function.launch(stream, launch, &packed).map_err(|error| match error.0 {
                CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => launch.too_large_to_cooperate(),
                CUDA_ERROR_NOT_SUPPORTED if launch.cooperative => launch.too_large_to_cooperate(),
                CUDA_ERROR_INVALID_CLUSTER_SIZE => clusters::too_large(launch),
                _ => error.into(),
            })
        })
    }

    /// Compiling takes seconds, so other threads' launches do not wait for it.
    fn function(
        &self,
        gpu: &Gpu,
        kernel: &Kernel,
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<Arc<Function>> {
        if let Some(function) = lock(&self.functions).get(kernel) {
            return Ok(function.clone());
        }
        let cubin = self.nvrtc.compile(&source()?, &kernel.name, gpu)?;
        let function = Arc::new(Function::load(self.stream.context(), gpu, cubin)?);
        Ok(lock(&self.functions).entry(kernel.clone()).or_insert(function).clone())
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        drop_deferred();
    }
}
