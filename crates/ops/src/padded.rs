//! Room for a matrix in which every row begins on a cache line.

use kernel_days::{
    COMMON, DType, Device, Matrix, Result, Rows, Tensor, args,
    device::{Arg, Gpu},
    unsupported,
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
    fn new(device: &'a Device, dtype: DType, [rows, columns]: [usize; 2]) -> Result<Self> {
        let tensor = device.scratch(dtype, &[rows, Self::stride(columns)])?;
        Ok(Self { tensor, columns, is_transposed: false })
    }

    /// The same in the type of `matrix`, and lying as it does.
    pub fn like(device: &'a Device, matrix: &Matrix, shape: [usize; 2]) -> Result<Self> {
        let room = Self::new(device, matrix.dtype(), as_stored(matrix, shape))?;
        Ok(Self { is_transposed: matrix.is_transposed(), ..room })
    }

    /// A copy of `matrix`, grown to this shape with zeros.
    pub fn copy_of(device: &'a Device, matrix: &Matrix, shape: [usize; 2]) -> Result<Self> {
        let mut padded = Self::like(device, matrix, shape)?;
        copy(device, matrix.view(), padded.matrix_mut()?)?;
        Ok(padded)
    }

    /// The bytes that `like` or `copy_of` takes.
    pub fn bytes_like(matrix: &Matrix, shape: [usize; 2]) -> usize {
        let [rows, columns] = as_stored(matrix, shape);
        rows * Self::stride(columns) * matrix.dtype().size()
    }

    /// The elements that a row of so many columns takes.
    pub fn stride(columns: usize) -> usize {
        columns.next_multiple_of(64)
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

/// Copies between matrices that lie the same way. If `to` is the larger, the rest of it gets zeros.
pub fn copy(device: &Device, from: Matrix, to: Matrix) -> Result<()> {
    let [rows, columns] = as_stored(&from, from.shape()).map(|size| size as i64);
    launch(device, from.dtype(), &[from.input(), *args![rows, columns]].concat(), to)
}

/// Fills a matrix with zeros.
pub fn clear(device: &Device, to: Matrix) -> Result<()> {
    launch(device, to.dtype(), &[Rows::absent(), *args![0i64, 0i64]].concat(), to)
}

fn launch(device: &Device, dtype: DType, from: &[Arg], mut to: Matrix) -> Result<()> {
    let name = format!("copy_matrix<{dtype}, {}, {THREADS}, {EACH}>", to.dtype());
    let [height, width] = as_stored(&to, to.shape());
    match height * width.div_ceil(THREADS * EACH) {
        0 => Ok(()),
        blocks @ ..=Gpu::GRID_BLOCKS => {
            let launch = COMMON.file("copy.cuh").kernel(name).on(blocks, THREADS);
            device.launch(&launch, &[from, &to.output(), args![width as i64]].concat())
        }
        _ => unsupported("it pads up to 2^31 - 1 rows"),
    }
}

fn as_stored(like: &Matrix, [rows, columns]: [usize; 2]) -> [usize; 2] {
    if like.is_transposed() { [columns, rows] } else { [rows, columns] }
}
