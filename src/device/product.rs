//! One matrix product, and the library that can do it: cuBLAS, or its stand-in on the simulator.

use super::{Backend, Device, sim};
use crate::{DType, Matrix, Result, Tensor, course::unsupported, require};

/// c = a·bᵀ, with sums in f32.
#[derive(Debug)]
#[non_exhaustive]
pub struct Product<'a> {
    /// It is [m, k].
    pub a: Matrix<'a>,
    /// It is [n, k], in the type of `a`.
    pub b: Matrix<'a>,
    /// It is [m, n], in that type or in f32, and is never transposed.
    pub c: Matrix<'a>,
    /// One f32 on the device, by which the sums are multiplied before they are rounded.
    pub scale: Option<&'a Tensor<'a>>,
    /// Whether the result is added to what `c` holds.
    pub adds: bool,
}

impl<'a> Product<'a> {
    /// Fails unless the three go together.
    pub fn new(a: Matrix<'a>, b: Matrix<'a>, c: Matrix<'a>) -> Result<Self> {
        let (dtype, m, n, k) = (a.dtype(), a.rows(), b.rows(), a.columns());
        dtype.require_float("a")?;
        require!(b.dtype() == dtype, "b must be {dtype}, as a is, but it is {}", b.dtype());
        let given = b.columns();
        require!(given == k, "a is [M, K] and b is [N, K], but for K they have {k} and {given}");
        let given = c.dtype();
        require!([dtype, DType::F32].contains(&given), "c must be {dtype} or f32, not {given}");
        let (rows, columns) = (c.rows(), c.columns());
        require!((rows, columns) == (m, n), "c must be {m}x{n}, but it is {rows}x{columns}");
        require!(c.span.writable, "c is read-only: pass it as &mut, or use columns_mut");
        let (a, b, c) = if c.is_transposed() { (b, a, c.transposed()) } else { (a, b, c) };
        Ok(Self { a, b, c, scale: None, adds: false })
    }

    /// Sets [`Self::scale`](#structfield.scale).
    pub fn times(self, scale: Option<&'a Tensor<'a>>) -> Self {
        Self { scale, ..self }
    }

    /// Sets [`Self::adds`].
    pub fn adding(self, adds: bool) -> Self {
        Self { adds, ..self }
    }

    /// m, n and k.
    pub fn sizes(&self) -> [usize; 3] {
        [self.a.rows(), self.b.rows(), self.a.columns()]
    }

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
        match &device.backend {
            Backend::Cuda(gpu) => gpu.multiply(&device.card, self),
            Backend::Sim(simulator) if simulator.settings.has_cublas => {
                sim::multiply(simulator, self)
            }
            Backend::Sim(_) => unsupported("this simulator is set up to have no cuBLAS"),
            Backend::Rehearsal(rehearsal) => {
                rehearsal.multiply(self);
                Ok(())
            }
        }
    }
}
