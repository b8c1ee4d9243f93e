//! Tensors, on a device and on the host.

mod dtype;
mod host;
mod shape;

use std::{fmt, ops::Range};

pub use dtype::{DType, Element};
pub use host::HostTensor;
pub use shape::Shape;

use crate::{Result, device::Memory, require};

/// A dense, row-major tensor on a [`Device`](crate::Device). It owns its memory, or borrows it
/// for `'a` from another tensor or from a cudarc buffer.
pub struct Tensor<'a> {
    pub(crate) memory: Memory<'a>,
    pub(crate) writable: bool,
    pub(crate) dtype: DType,
    pub(crate) shape: Shape,
}

impl<'a> Tensor<'a> {
    /// The type of the elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The sizes of the axes.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The number of elements.
    pub fn elements(&self) -> usize {
        self.shape.elements()
    }

    /// The size of the elements together.
    pub fn bytes(&self) -> usize {
        self.elements() * self.dtype.size()
    }

    /// Where the first element is on its device, which decides how wide an access may be.
    pub fn address(&self) -> u64 {
        self.memory.address()
    }

    /// A read-only view of a run of elements, as one axis.
    pub fn slice(&self, elements: Range<usize>) -> Result<Tensor<'_>> {
        self.view(false).narrow(elements.start, &[elements.len()])
    }

    /// A writable view of a run of elements, as one axis.
    pub fn slice_mut(&mut self, elements: Range<usize>) -> Result<Tensor<'_>> {
        self.view(self.writable).narrow(elements.start, &[elements.len()])
    }

    /// A writable view of the whole, in its own shape.
    pub fn view_mut(&mut self) -> Tensor<'_> {
        self.view(self.writable)
    }

    /// Fails, calling this tensor `name`, unless it has the given type and shape.
    pub fn require(&self, name: &str, dtype: DType, shape: &[usize]) -> Result<()> {
        require!(self.dtype == dtype, "{name} must be {dtype}, but it is {}", self.dtype);
        require!(
            *self.shape == *shape,
            "{name} must have the shape {}, but it has {}",
            Shape::new(shape)?,
            self.shape
        );
        Ok(())
    }

    /// How many rows it has along its last axis, and their length. Fails unless it holds floats.
    pub fn rows_and_columns(&self, name: &str) -> Result<(usize, usize)> {
        let dtype = self.dtype;
        require!(
            DType::FLOATS.contains(&dtype),
            "{name} must be f32, f16 or bf16, but it is {dtype}"
        );
        let (&columns, leading) = self.shape.split_last().unwrap_or((&1, &[]));
        Ok((leading.iter().product(), columns))
    }

    /// The part that begins at element `first` and has the given shape.
    pub(crate) fn narrow(mut self, first: usize, shape: &[usize]) -> Result<Tensor<'a>> {
        let shape = Shape::new(shape)?;
        let (end, elements) = (first.saturating_add(shape.elements()), self.elements());
        require!(end <= elements, "elements {first}..{end} are not within a tensor of {elements}");
        self.memory.advance(first * self.dtype.size());
        Ok(Tensor { shape, ..self })
    }

    fn view(&self, writable: bool) -> Tensor<'_> {
        Tensor {
            memory: self.memory.borrow(),
            writable,
            dtype: self.dtype,
            shape: self.shape.clone(),
        }
    }
}

impl fmt::Debug for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tensor({} {})", self.dtype, self.shape)
    }
}
