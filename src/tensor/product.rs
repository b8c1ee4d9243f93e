//! One matrix product.

use base::{Result, require};

use super::{DType, Matrix, Tensor};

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
}
