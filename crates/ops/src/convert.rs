//! The host's side of `convert.cuh`. A loss's kernels take one type, and others are widened first.

use kernel_days::{COMMON, DType, Device, Result, Rows, Tensor, args};

use crate::batch::Weights;

/// A block of the copy: its threads, and the elements of a row that each takes.
const THREADS: usize = 128;
const EACH: usize = 8;
/// The most blocks along a grid's y.
const GRID_HEIGHT: usize = 65_535;

impl Weights<'_> {
    /// A copy in f32 of the rows that count, unless they are f32 already.
    pub fn widened<'d>(&self, device: &'d Device, rows: &Rows) -> Result<Option<Tensor<'d>>> {
        if rows.dtype() == DType::F32 {
            return Ok(None);
        }
        let mut wide = device.scratch(DType::F32, rows.shape())?;
        self.convert(device, rows, (&mut wide).into()).map(|()| Some(wide))
    }

    /// The same of the upstream gradient, all of which the kernels read.
    pub fn widened_dloss<'d>(&self, device: &'d Device) -> Result<Option<Tensor<'d>>> {
        self.dloss.map_or(Ok(None), |dloss| Weights::default().widened(device, &dloss.into()))
    }

    /// Copies the rows that count to rows of the same shape and any type.
    pub fn convert(&self, device: &Device, from: &Rows, mut to: Rows) -> Result<()> {
        let (rows, columns) = from.shape().rows_and_columns();
        if rows == 0 || columns == 0 {
            return Ok(());
        }
        let name = format!("convert_rows<{}, {}, {THREADS}, {EACH}>", from.dtype(), to.dtype());
        let grid = [columns.div_ceil(THREADS * EACH), rows.min(GRID_HEIGHT)];
        let launch = COMMON.file("convert.cuh").kernel(name).on(grid, THREADS);
        let sizes = args![rows as i64, columns as i64];
        let fields = [&from.input()[..], &to.output()?, &self.label_fields(), sizes];
        device.launch(&launch, &fields.concat())
    }
}
