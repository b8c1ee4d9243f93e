//! Softmax in f64, written to be obviously right.

use course::{Expected, Reference};
use kernel_days::{Result, Tensor};

pub(crate) fn softmax(x: &Tensor, reference: &mut Reference) -> Result<()> {
    let (rows, columns) = x.rows_and_columns("x")?;
    for row in reference.sample(rows, columns) {
        let row = row * columns..(row + 1) * columns;
        let x = reference.read(x, row.clone())?;
        // ANCHOR: reference
        let max = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = x.iter().map(|x| (x - max).exp()).sum();
        let y = x.iter().map(|x| (x - max).exp() / sum);
        // ANCHOR_END: reference
        reference.expect("y", row, y.map(|y| Expected::new(y, y)));
    }
    Ok(())
}
