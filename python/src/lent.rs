//! A PyTorch tensor's memory, for the length of one call. A view that the kernels cannot take as it
//! lies is copied first, by PyTorch.

use std::fmt;

use kernel_days::{DType, Error, View};
use pyo3::{exceptions::PyValueError, intern, prelude::*, types::PyTuple};
use smallvec::SmallVec;

use crate::torch::Torch;

type Sizes = SmallVec<[usize; 4]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Cpu,
    Gpu(usize),
}

pub(crate) struct Lent {
    pub(crate) place: Place,
    pub(crate) address: u64,
    pub(crate) dtype: DType,
    pub(crate) shape: Sizes,
    /// In elements, unless it is contiguous.
    pub(crate) strides: Option<Sizes>,
    /// Keeps the memory alive.
    tensor: Py<PyAny>,
}

impl Lent {
    /// However it lies.
    fn strided(tensor: &Bound<PyAny>) -> PyResult<Self> {
        let py = tensor.py();
        let place = if tensor.getattr(intern!(py, "is_cuda"))?.is_truthy()? {
            Place::Gpu(tensor.call_method0(intern!(py, "get_device"))?.extract()?)
        } else if tensor.getattr("is_cpu")?.is_truthy()? {
            Place::Cpu
        } else {
            let device = tensor.getattr("device")?;
            return Err(PyValueError::new_err(format!(
                "kernel_days runs on CUDA, not on {device}"
            )));
        };
        let dtype = Torch::get()?.dtype(&tensor.getattr(intern!(py, "dtype"))?)?;
        let shape = sizes(tensor.getattr(intern!(py, "shape"))?)?;
        let strides = match tensor.call_method0(intern!(py, "is_contiguous"))?.is_truthy()? {
            true => None,
            false => Some(sizes(tensor.call_method0(intern!(py, "stride"))?)?),
        };
        let address = tensor.call_method0(intern!(py, "data_ptr"))?.extract()?;
        if address == 0 && !shape.contains(&0) {
            let kind = tensor.get_type().name()?;
            return Err(PyValueError::new_err(format!(
                "a {kind} has no memory of its own to read"
            )));
        }
        Ok(Self { place, address, dtype, shape, strides, tensor: tensor.clone().unbind() })
    }

    pub(crate) fn contiguous(tensor: &Bound<PyAny>) -> PyResult<Self> {
        Self::strided(tensor)?.copied_unless(tensor.py(), |_, _| false)
    }

    /// As rows at one distance, such as some columns of a wider tensor.
    pub(crate) fn rows(tensor: &Bound<PyAny>) -> PyResult<Self> {
        let is_rows = |shape: &[usize], strides: &[usize]| row_stride(shape, strides).is_some();
        Self::strided(tensor)?.copied_unless(tensor.py(), is_rows)
    }

    pub(crate) fn optional_rows(tensor: &Bound<PyAny>) -> PyResult<Option<Self>> {
        (!tensor.is_none()).then(|| Self::rows(tensor)).transpose()
    }

    /// With any strides, so long as each row is contiguous.
    pub(crate) fn any_rows(tensor: &Bound<PyAny>) -> PyResult<Self> {
        Self::strided(tensor)?.copied_unless(tensor.py(), |_, strides| strides.last() == Some(&1))
    }

    /// Contiguous, once its second axis is moved to the end.
    pub(crate) fn channels_last(tensor: &Bound<PyAny>) -> PyResult<Self> {
        let mut lent = Self::strided(tensor)?;
        if let Some(mut strides) = lent.strides.take().filter(|strides| strides.len() > 2) {
            lent.shape[1..].rotate_left(1);
            strides[1..].rotate_left(1);
            if row_stride(&lent.shape, &strides) == lent.shape.last().copied() {
                return Ok(lent);
            }
        }
        Self::contiguous(&tensor.call_method1("movedim", (1, -1))?)
    }

    /// It stays as it lies if it is contiguous, or `suits` its shape and strides.
    fn copied_unless(
        self,
        py: Python,
        suits: impl FnOnce(&[usize], &[usize]) -> bool,
    ) -> PyResult<Self> {
        match &self.strides {
            Some(strides) if !suits(&self.shape, strides) => {
                Self::strided(&self.tensor.bind(py).call_method0(intern!(py, "contiguous"))?)
            }
            _ => Ok(self),
        }
    }

    /// The two entries along the first axis of a contiguous tensor.
    pub(crate) fn pair(tensor: &Bound<PyAny>) -> PyResult<[Self; 2]> {
        let mut first = Self::contiguous(tensor)?;
        if first.shape.first() != Some(&2) {
            return Err(PyValueError::new_err("a pair must have two entries along its first axis"));
        }
        first.shape.remove(0);
        let second = Self {
            address: first.address + (first.span() * first.dtype.size()) as u64,
            shape: first.shape.clone(),
            strides: None,
            tensor: first.tensor.clone_ref(tensor.py()),
            ..first
        };
        Ok([first, second])
    }

    /// The elements from its first to its last.
    pub(crate) fn span(&self) -> usize {
        match &self.strides {
            Some(strides) if !self.shape.contains(&0) => {
                1 + self
                    .shape
                    .iter()
                    .zip(strides)
                    .map(|(size, step)| (size - 1) * step)
                    .sum::<usize>()
            }
            _ => self.shape.iter().product(),
        }
    }

    /// Of one from [`Self::any_rows`].
    pub(crate) fn view(&self) -> Result<View, Error> {
        let not_four = |_| Error::Input("a tensor must be [batch, heads, length, width]".into());
        let shape = self.shape[..].try_into().map_err(not_four)?;
        Ok(match self.strides.as_deref() {
            Some(&[batch, head, token, _]) => View::strided(shape, [batch, head, token]),
            _ => View::contiguous(shape),
        })
    }

    /// The shape of the contiguous tensor whose first columns it is.
    pub(crate) fn padded_shape(&self) -> Sizes {
        let mut shape = self.shape.clone();
        let stride = self.strides.as_ref().and_then(|strides| row_stride(&self.shape, strides));
        if let Some((columns, stride)) = shape.last_mut().zip(stride) {
            *columns = stride;
        }
        shape
    }
}

fn sizes(tuple: Bound<PyAny>) -> PyResult<Sizes> {
    tuple.cast::<PyTuple>()?.iter_borrowed().map(|size| size.extract()).collect()
}

/// The distance from each row to the next, if there is one distance and the rows do not overlap.
fn row_stride(shape: &[usize], strides: &[usize]) -> Option<usize> {
    let ((&columns, leading), (&step, strides)) = (shape.split_last()?, strides.split_last()?);
    // The stride of an axis of one means nothing.
    let axes = || leading.iter().zip(strides).rev().filter(|&(&size, _)| size != 1);
    let stride = axes().next().map_or(columns, |(_, &stride)| stride);
    axes().try_fold(stride, |wanted, (&size, &given)| (given == wanted).then_some(given * size))?;
    ((step == 1 || columns == 1) && stride >= columns).then_some(stride)
}

/// As an argument, a tensor is made contiguous.
impl<'a, 'py> FromPyObject<'a, 'py> for Lent {
    type Error = PyErr;

    fn extract(tensor: Borrowed<'a, 'py, PyAny>) -> PyResult<Self> {
        Self::contiguous(&tensor)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cpu => f.write_str("the CPU"),
            Self::Gpu(ordinal) => write!(f, "cuda:{ordinal}"),
        }
    }
}
