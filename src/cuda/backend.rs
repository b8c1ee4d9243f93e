//! A GPU as a device's backend.

use base::{Gpu, KernelFile, Launch, Result, Source};

use super::queue::Cuda;
use crate::{
    backend::Backend,
    tensor::{Arg, DType, Memory, Place, Product},
};

impl Backend for Cuda {
    fn place(&self) -> Place {
        Place::Cuda(self.ordinal())
    }

    fn allocate(
        &self,
        dtype: DType,
        elements: usize,
        pattern: Option<&[u8]>,
    ) -> Result<Memory<'static>> {
        self.allocate(elements * dtype.size(), pattern)
    }

    fn scratch(&self, dtype: DType, elements: usize) -> Result<Memory<'_>> {
        self.scratch(elements * dtype.size())
    }

    fn take_scratch_peak(&self) -> usize {
        self.take_scratch_peak()
    }

    fn fill(&self, memory: &Memory, words: usize, word: u32) -> Result<()> {
        self.fill(memory, words, word)
    }

    fn copy(&self, from: &Memory, to: &Memory, bytes: usize) -> Result<()> {
        self.copy(from, to, bytes)
    }

    fn download(
        &self,
        memory: &Memory,
        width: usize,
        runs: usize,
        stride: usize,
    ) -> Result<Vec<u8>> {
        self.download(memory, width, runs, stride)
    }

    fn forget(&mut self, file: KernelFile) {
        self.forget(file);
    }

    fn launch(
        &self,
        gpu: &Gpu,
        launch: &Launch,
        args: &[Arg],
        source: &dyn Fn() -> Result<Source>,
    ) -> Result<()> {
        self.launch(gpu, launch, args, source)
    }

    fn multiply(&self, gpu: &Gpu, product: &Product) -> Result<()> {
        self.multiply(gpu, product)
    }
}
