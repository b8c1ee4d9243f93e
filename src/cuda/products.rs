//! Puts a product by cuBLAS on a stream.

use std::{ptr, sync::Arc};

use base::{Error, Gpu, Result};

use super::{
    capture::{Capture, outside_graphs},
    cublas::Cublas,
    deferred::lock,
    queue::Cuda,
    resource::Access,
    stream::is_per_thread,
};
use crate::tensor::Product;

impl Cuda {
    pub(crate) fn multiply(&self, gpu: &Gpu, product: &Product) -> Result<()> {
        let mut shared = lock(&self.cublas.cublas);
        let cublas = match &mut *shared {
            Some(cublas) => cublas,
            none => none.insert(self.new_cublas().or_else(|error| match error {
                Error::NoRoom(_) => self.free_spares().and_then(|()| self.new_cublas()),
                error => Err(error),
            })?),
        };
        // The sizes that cuBLAS's manual recommends.
        let bytes = if gpu.capability >= 90 { 32 << 20 } else { 4 << 20 };
        let workspace = if self.needs_workspace()? { Some(self.lend(bytes)?) } else { None };
        let Product { a, b, c, scale, .. } = product;
        let inputs = [&a.span, &b.span].into_iter().chain(*scale);
        let outputs = [&c.span.memory].into_iter().chain(&workspace);
        let uses = inputs
            .filter_map(|input| input.memory.used(Access::Read))
            .chain(outputs.filter_map(|output| output.used(Access::Write)))
            .chain([&cublas.owner, &cublas.zero_and_one.resource].map(|it| (it, Access::Read)));
        self.queue(uses, |stream| {
            cublas.aim(stream, workspace.as_ref().map(|memory| (memory.address, bytes)))?;
            outside_graphs(|| cublas.multiply(product))
        })
    }

    fn new_cublas(&self) -> Result<Cublas> {
        let constants = || self.buffer(8, Some(bytemuck::bytes_of(&[0f32, 1.0])));
        Cublas::new(self.stream.context(), constants)
    }

    /// The handle's own workspace serves one stream, and no graph.
    fn needs_workspace(&self) -> Result<bool> {
        let is_first = ptr::eq(self.cublas.first_stream.as_ptr(), Arc::as_ptr(&self.stream));
        let is_captured = Capture::of(&self.stream)?.is_some();
        Ok(!is_first || is_per_thread(&self.stream) || is_captured || self.has_allocator())
    }

    /// cuBLAS's version, if a product has used it.
    pub fn cublas_version(&self) -> Option<String> {
        lock(&self.cublas.cublas).as_ref()?.version()
    }
}
