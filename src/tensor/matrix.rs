//! A tensor seen as a matrix, which may be part of a larger one, or its transpose.

use std::ops::Range;

use base::{Result, require};

use super::{DType, Rows, Tensor};

/// What a matrix product takes. It is made from a `&Tensor`, a `&mut Tensor` or [`Rows`], whose
/// leading axes together are its rows. Nothing is copied.
#[derive(Debug)]
pub struct Matrix<'a> {
    /// From its first element to its last.
    pub(crate) span: Tensor<'a>,
    /// Its rows and columns as memory holds them.
    pub(crate) stored: [usize; 2],
    pub(crate) stride: usize,
    is_transposed: bool,
}

impl<'a> Matrix<'a> {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.span.dtype
    }

    /// How many rows it has.
    pub fn rows(&self) -> usize {
        self.stored[usize::from(self.is_transposed)]
    }

    /// How many columns it has.
    pub fn columns(&self) -> usize {
        self.stored[usize::from(!self.is_transposed)]
    }

    /// Both of those.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows(), self.columns()]
    }

    /// Whether it is each column, and not each row, that lies together in memory.
    pub fn is_transposed(&self) -> bool {
        self.is_transposed
    }

    /// Whether it lies row after row, with no gaps.
    pub fn is_dense(&self) -> bool {
        !self.is_transposed() && self.stride == self.columns()
    }

    /// The same elements, with rows and columns changing places.
    pub fn transposed(self) -> Self {
        Self { is_transposed: !self.is_transposed, ..self }
    }

    /// A read-only view of it all.
    #[doc(hidden)]
    pub fn view(&self) -> Matrix<'_> {
        Matrix { span: self.span.view(false), ..*self }
    }

    /// A writable view of it all.
    #[doc(hidden)]
    pub fn view_mut(&mut self) -> Matrix<'_> {
        let Self { stored, stride, is_transposed, .. } = *self;
        Matrix { span: self.span.view_mut(), stored, stride, is_transposed }
    }

    /// Only these of its rows.
    #[doc(hidden)]
    pub fn only_rows(self, rows: Range<usize>) -> Result<Self> {
        let count = self.rows();
        require!(rows.start <= rows.end && rows.end <= count, "{count} rows have no rows {rows:?}");
        let (stored, first) = match self.is_transposed {
            true => ([self.stored[0], rows.len()], rows.start),
            false => ([rows.len(), self.stored[1]], rows.start * self.stride),
        };
        let span = match stored {
            [0, _] | [_, 0] => self.span.narrow(0, &[0]),
            [height, width] => self.span.narrow(first, &[(height - 1) * self.stride + width]),
        };
        Ok(Self { span: span?, stored, ..self })
    }

    /// Whether all that lies together in memory begins at a multiple of so many elements.
    #[doc(hidden)]
    pub fn begins_on(&self, elements: usize) -> bool {
        let first = self.span.address() as usize / self.dtype().size();
        first.is_multiple_of(elements) && self.stride.is_multiple_of(elements)
    }

    /// Whether it also ends at one.
    #[doc(hidden)]
    pub fn has_whole_vectors_of(&self, elements: usize) -> bool {
        self.begins_on(elements) && self.stored[1].is_multiple_of(elements)
    }
}

impl<'a, T: Into<Rows<'a>>> From<T> for Matrix<'a> {
    fn from(rows: T) -> Self {
        let rows = rows.into();
        let (stored, stride) = (rows.shape().rows_and_columns().into(), rows.stride());
        Self { span: rows.span, stored, stride, is_transposed: false }
    }
}
