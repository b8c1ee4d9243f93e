//! A device that holds nothing and runs nothing. It only lists what a GPU would be asked to do.

use std::{
    mem,
    sync::{Mutex, PoisonError},
};

use base::{Gpu, Kernel, KernelFile, Launch, Result, Source};

use crate::{
    backend::Backend,
    tensor::{Arg, DType, Matrix, Memory, Place, Product},
};

/// A GPU's allocations begin on this many bytes, so no more of an address can matter.
const ALIGNMENT: u64 = 256;

/// One request, in words that hold no name and no address.
pub struct Request {
    /// Its sizes, shapes and numbers.
    pub words: String,
    /// What it launches, if anything.
    pub kernel: Option<Kernel>,
}

pub(crate) struct Rehearsal {
    /// What a kernel counts comes to the most that it could, divided by this.
    pub(crate) divisor: usize,
    requests: Mutex<Vec<Request>>,
}

impl Rehearsal {
    pub(crate) fn new(divisor: usize) -> Self {
        Self { divisor, requests: Mutex::default() }
    }

    /// Those since the last call.
    pub(crate) fn take_requests(&self) -> Vec<Request> {
        mem::take(&mut self.requests.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn note(&self, words: String, kernel: Option<Kernel>) -> Result<()> {
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        requests.push(Request { words, kernel });
        Ok(())
    }
}

impl Backend for Rehearsal {
    fn place(&self) -> Place {
        Place::Nowhere
    }

    fn allocate(&self, _: DType, _: usize, _: Option<&[u8]>) -> Result<Memory<'static>> {
        Ok(Memory::at(Place::Nowhere, 0))
    }

    fn scratch(&self, dtype: DType, elements: usize) -> Result<Memory<'_>> {
        self.note(format!("scratch {}", elements * dtype.size()), None)?;
        self.allocate(dtype, elements, None)
    }

    fn take_scratch_peak(&self) -> usize {
        0
    }

    fn fill(&self, _: &Memory, words: usize, _: u32) -> Result<()> {
        self.note(format!("fill {words}"), None)
    }

    fn copy(&self, _: &Memory, _: &Memory, bytes: usize) -> Result<()> {
        self.note(format!("copy {bytes}"), None)
    }

    fn download(&self, _: &Memory, width: usize, runs: usize, _: usize) -> Result<Vec<u8>> {
        self.note(format!("download {}", width * runs), None).map(|()| vec![0; width * runs])
    }

    fn forget(&mut self, _: KernelFile) {}

    fn launch(
        &self,
        _: &Gpu,
        launch: &Launch,
        args: &[Arg],
        _: &dyn Fn() -> Result<Source>,
    ) -> Result<()> {
        let Launch { kernel, grid, block, cluster, shared_bytes, cooperative, starts_early } =
            launch;
        let value = |arg: &Arg| match arg.tensor() {
            Some(tensor) => ALIGNMENT + tensor.address() % ALIGNMENT,
            None => arg.bits(),
        };
        let (grid, block, args) = (grid.0, block.0, args.iter().map(value).collect::<Vec<_>>());
        let early = if *starts_early { " early" } else { "" };
        let words =
            format!("{grid:?} {block:?} {cluster} {shared_bytes} {cooperative}{early} {args:?}");
        self.note(words, Some(kernel.clone()))
    }

    fn multiply(&self, _: &Gpu, Product { a, b, c, scale, adds }: &Product) -> Result<()> {
        let describe = |matrix: &Matrix| {
            let (dtype, start) = (matrix.dtype(), matrix.span.address() % ALIGNMENT);
            let (shape, stride) = (matrix.shape(), matrix.stride);
            format!("{dtype} {shape:?} {stride} {} {start}", matrix.is_transposed())
        };
        let [a, b, c] = [a, b, c].map(describe);
        self.note(format!("cuBLAS {a}, {b}, {c}, {} {adds}", scale.is_some()), None)
    }
}
