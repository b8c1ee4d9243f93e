//! A matrix product by the library: cuBLAS, or its stand-in on the simulator.

use base::{Result, require};

use super::Device;
use crate::tensor::{DType, Product};

impl Product<'_> {
    /// Has cuBLAS do it, in turn with the launches. Where there is no cuBLAS, or the product is not
    /// one that it takes, this gives [`Error::Unsupported`](crate::Error::Unsupported).
    pub fn by_library(&mut self, device: &Device) -> Result<()> {
        let tensors = [&self.a.span, &self.b.span, &self.c.span].into_iter().chain(self.scale);
        tensors.into_iter().try_for_each(|tensor| device.require_own(tensor))?;
        self.scale.map_or(Ok(()), |scale| scale.require("the scale", DType::F32, &[]))?;
        // The fields are public, and the libraries trust them.
        Product::new(self.a.view(), self.b.view(), self.c.view_mut())?;
        require!(!self.c.is_transposed(), "c must not be transposed");
        if self.c.span.elements() == 0 {
            return Ok(());
        }
        device.backend.multiply(&device.gpu, self)
    }
}
