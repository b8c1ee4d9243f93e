//! A real card, through cudarc and NVRTC. Every library is loaded at run time.

mod capture;
mod clusters;
mod cublas;
mod driver;
mod function;
mod lent;
pub(crate) mod libraries;
mod memory;
mod nvrtc;
mod parameters;
mod resource;
mod scratch;
mod stopwatch;
mod stream;

use std::{
    collections::HashMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use cudarc::driver::{
    CudaStream,
    sys::{CUresult::*, CUstream},
};

pub(crate) use driver::{describe, driver_name, driver_version, has_no_gpu, open_stream};
pub(crate) use lent::Lent;
pub(crate) use nvrtc::Nvrtc;
pub(crate) use resource::{Access, Resource};
pub use scratch::Allocator;
pub(crate) use scratch::Loan;
pub(crate) use stopwatch::Stopwatch;

use super::{
    Arg, Card, Kernel, Launch, Memory, Source,
    launch::{Packed, Value},
};
use crate::{Result, require};
use function::Function;
use stream::Stream;

/// What a piece of work does with a resource.
pub(crate) type Use<'a> = (&'a Arc<Resource>, Access);

/// A stream and its working memory. What is slow to make is shared with the context's other streams.
pub(crate) struct Gpu {
    stream: Arc<CudaStream>,
    scratch: scratch::Scratch,
    nvrtc: &'static Nvrtc,
    functions: Arc<Mutex<HashMap<Kernel, Arc<Function>>>>,
    cublas: Arc<cublas::Shared>,
}

impl Gpu {
    pub(super) fn new(stream: Arc<CudaStream>, card: &Card) -> Result<Self> {
        let (scratch, functions) = Default::default();
        let cublas = Arc::new(cublas::Shared::new(&stream));
        Ok(Self { stream, scratch, nvrtc: Nvrtc::for_real(card)?, functions, cublas })
    }

    pub(super) fn on_stream(&self, stream: Arc<CudaStream>) -> Result<Self> {
        require!(
            stream.context() == self.stream.context(),
            "the stream belongs to another GPU or context: give it to Device::from_stream"
        );
        let (functions, cublas) = (self.functions.clone(), self.cublas.clone());
        Ok(Self { stream, scratch: Default::default(), nvrtc: self.nvrtc, functions, cublas })
    }

    pub(crate) fn ordinal(&self) -> usize {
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
    pub(super) fn announce(&self, memory: &Memory, access: Access) -> Result<()> {
        self.queue(memory.used(access), |_| Ok(()))
    }

    /// Other streams keep the kernels that they have.
    pub(super) fn forget(&mut self, file: &str) {
        let mut functions = lock(&self.functions).clone();
        functions.retain(|kernel, _| kernel.file != file);
        self.functions = Arc::new(functions.into());
    }

    pub(super) fn launch(
        &self,
        card: &Card,
        launch: &Launch,
        args: &[Arg],
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<()> {
        let (function, packed) = (self.function(card, &launch.kernel, source)?, Packed::new(args));
        function.validate(card, launch, &packed)?;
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
        card: &Card,
        kernel: &Kernel,
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<Arc<Function>> {
        if let Some(function) = lock(&self.functions).get(kernel) {
            return Ok(function.clone());
        }
        let cubin = self.nvrtc.compile(&source()?, &kernel.name, card)?;
        let function = Arc::new(Function::load(self.stream.context(), card, cubin)?);
        Ok(lock(&self.functions).entry(kernel.clone()).or_insert(function).clone())
    }
}

impl Drop for Gpu {
    fn drop(&mut self) {
        resource::drop_deferred();
    }
}

/// A panic leaves none of what we lock half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
