//! Room for a matrix in which every row begins on a cache line.

use kernel_days::{
    DType, Device, Matrix, Result, Tensor, args,
    course::unsupported,
    device::{Card, Kernel},
};

/// A block of the copy: its threads, and the elements that each takes.
const THREADS: usize = 128;
const EACH: usize = 8;

/// Working memory for one matrix.
pub struct Padded<'a> {
    tensor: Tensor<'a>,
    /// Of what memory holds.
    columns: usize,
    is_transposed: bool,
}

impl<'a> Padded<'a> {
    /// It holds anything to begin with.
    pub fn new(device: &'a Device, dtype: DType, rows: usize, columns: usize) -> Result<Self> {
        let tensor = device.scratch(dtype, &[rows, Self::stride(columns)])?;
        Ok(Self { tensor, columns, is_transposed: false })
    }

    /// The same, in the shape of `matrix`, and lying as it does.
    pub fn like(device: &'a Device, dtype: DType, matrix: &Matrix) -> Result<Self> {
        let stored = as_stored(matrix.view());
        let room = Self::new(device, dtype, stored.rows(), stored.columns())?;
        Ok(Self { is_transposed: matrix.is_transposed(), ..room })
    }

    /// The bytes that [`Self::like`] takes.
    pub fn bytes_like(matrix: &Matrix) -> usize {
        let stored = as_stored(matrix.view());
        stored.rows() * Self::stride(stored.columns()) * matrix.dtype().size()
    }

    /// The elements that a row of so many columns takes.
    pub fn stride(columns: usize) -> usize {
        columns.next_multiple_of(64)
    }

    /// A copy of `matrix` in this type.
    pub fn copy_of(device: &'a Device, dtype: DType, matrix: &Matrix) -> Result<Self> {
        let mut padded = Self::like(device, dtype, matrix)?;
        copy(device, matrix.view(), padded.matrix_mut()?)?;
        Ok(padded)
    }

    /// A copy of an operand that has zeros up to `k` columns, which add nothing to a product.
    pub(crate) fn operand(device: &'a Device, matrix: &Matrix, k: usize) -> Result<Self> {
        let mut padded = match matrix.is_transposed() {
            true => Self::like(device, matrix.dtype(), matrix)?,
            false => Self::new(device, matrix.dtype(), matrix.rows(), k)?,
        };
        copy(device, matrix.view(), padded.matrix_mut()?)?;
        Ok(padded)
    }

    /// A read-only view.
    pub fn matrix(&self) -> Result<Matrix<'_>> {
        let stored = Matrix::from(self.tensor.columns(0..self.columns)?);
        Ok(if self.is_transposed { stored.transposed() } else { stored })
    }

    /// A writable view.
    pub fn matrix_mut(&mut self) -> Result<Matrix<'_>> {
        let stored = Matrix::from(self.tensor.columns_mut(0..self.columns)?);
        Ok(if self.is_transposed { stored.transposed() } else { stored })
    }
}

/// Copies between matrices that lie the same way. Any more columns of `to` get zeros.
pub fn copy(device: &Device, from: Matrix, to: Matrix) -> Result<()> {
    let (from, mut to) = (as_stored(from), as_stored(to));
    let name = format!("copy_matrix<{}, {}, {THREADS}, {EACH}>", from.dtype(), to.dtype());
    let sizes = args![from.columns() as i64, to.columns() as i64];
    match to.rows() * to.columns().div_ceil(THREADS * EACH) {
        0 => Ok(()),
        blocks @ ..=Card::GRID_BLOCKS => {
            let launch = Kernel::new("common/copy.cuh", name).on(blocks, THREADS);
            device.launch(&launch, &[from.input(), to.output(), *sizes].concat())
        }
        _ => unsupported("it pads up to 2^31 - 1 rows"),
    }
}

fn as_stored(matrix: Matrix) -> Matrix {
    if matrix.is_transposed() { matrix.transposed() } else { matrix }
}
