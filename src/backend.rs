//! What a GPU, the simulator and a rehearsal each do for a [`Device`](crate::Device).

use std::any::Any;

use base::{Gpu, KernelFile, Launch, Result, Source};

use crate::tensor::{Arg, DType, Memory, Place, Product};

/// The device has checked that all memory is the backend's own, and large enough.
pub(crate) trait Backend: Any + Send + Sync {
    fn place(&self) -> Place;

    /// New memory that holds `pattern` over and over, or poison.
    fn allocate(
        &self,
        dtype: DType,
        elements: usize,
        pattern: Option<&[u8]>,
    ) -> Result<Memory<'static>>;

    fn scratch(&self, dtype: DType, elements: usize) -> Result<Memory<'_>>;

    /// The most bytes of scratch that were in use at once since the last call.
    fn take_scratch_peak(&self) -> usize;

    fn fill(&self, memory: &Memory, words: usize, word: u32) -> Result<()>;

    fn copy(&self, from: &Memory, to: &Memory, bytes: usize) -> Result<()>;

    /// `runs` runs of `width` bytes, each `stride` bytes after the last.
    fn download(
        &self,
        memory: &Memory,
        width: usize,
        runs: usize,
        stride: usize,
    ) -> Result<Vec<u8>>;

    /// Drops the kernels that it has compiled from `file`.
    fn forget(&mut self, file: KernelFile);

    /// `source` is asked for only if the kernel has yet to be compiled.
    fn launch(
        &self,
        gpu: &Gpu,
        launch: &Launch,
        args: &[Arg],
        source: &dyn Fn() -> Result<Source>,
    ) -> Result<()>;

    fn multiply(&self, gpu: &Gpu, product: &Product) -> Result<()>;
}
