//! A tensor seen as rows, which need not touch.

use std::ops::Range;

use base::{Result, require};

use super::{DType, Shape, Tensor, dense::require_alike};

/// Rows at a fixed distance: a whole tensor, or some columns of a wider one. A call that takes
/// `impl Into<Rows>` takes a `&Tensor` or a `&mut Tensor` as it is.
#[derive(Debug)]
pub struct Rows<'a> {
    /// From the first row's start to the last one's end.
    pub(crate) span: Tensor<'a>,
    shape: Shape,
    stride: usize,
}

impl Tensor<'_> {
    /// A read-only view of these columns of every row, such as the real words of a padded
    /// vocabulary. Nothing is copied.
    pub fn columns(&self, columns: Range<usize>) -> Result<Rows<'_>> {
        Rows::from(self).narrow(columns)
    }

    /// A writable view of these columns of every row.
    pub fn columns_mut(&mut self, columns: Range<usize>) -> Result<Rows<'_>> {
        Rows::from(self).narrow(columns)
    }
}

impl<'a> Rows<'a> {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.span.dtype
    }

    /// The sizes of the axes. Rows lie along the last.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// All from the first row's start to the last one's end.
    #[doc(hidden)]
    pub fn span(&self) -> &Tensor<'a> {
        &self.span
    }

    /// The number of elements from one row's start to the next one's.
    #[doc(hidden)]
    pub fn stride(&self) -> usize {
        self.stride
    }

    /// Fails, calling these rows `name`, unless they have the type and shape of `other`.
    #[doc(hidden)]
    pub fn require_like(&self, name: &str, other: &Rows) -> Result<()> {
        require_alike(name, (self.dtype(), &self.shape), (other.dtype(), &other.shape))
    }

    fn whole(span: Tensor<'a>) -> Self {
        let shape = span.shape.clone();
        Self { span, stride: shape.rows_and_columns().1, shape }
    }

    fn narrow(self, columns: Range<usize>) -> Result<Self> {
        let (Self { span, shape, stride }, Range { start, end }) = (self, &columns);
        require!(start <= end && *end <= stride, "a row of {stride} has no columns {columns:?}");
        let (first, elements) = match shape.rows_and_columns().0.checked_sub(1) {
            Some(last_row) => (*start, last_row * stride + columns.len()),
            None => (0, 0),
        };
        let shape = Shape::new(&[shape.leading(), &[columns.len()]].concat())?;
        Ok(Self { span: span.narrow(first, &[elements])?, shape, stride })
    }
}

impl<'a> From<&'a Tensor<'_>> for Rows<'a> {
    fn from(tensor: &'a Tensor<'_>) -> Self {
        Self::whole(tensor.view(false))
    }
}

impl<'a> From<&'a mut Tensor<'_>> for Rows<'a> {
    fn from(tensor: &'a mut Tensor<'_>) -> Self {
        Self::whole(tensor.view_mut())
    }
}
