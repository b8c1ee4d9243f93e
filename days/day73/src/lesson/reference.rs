//! The product in f64, written to be obviously right.

use course::{Expected, Reference};
use kernel_days::{Result, Tensor};

// ANCHOR: reference
/// One element of c, with the size of the terms that it comes from.
fn dot(row_of_a: &[f64], row_of_b: &[f64]) -> Expected {
    let terms = row_of_a.iter().zip(row_of_b).map(|(a, b)| a * b);
    let (sum, size) = terms.fold((0.0, 0.0), |(sum, size), term| (sum + term, size + term.abs()));
    Expected::new(sum, size)
}
// ANCHOR_END: reference

pub(crate) fn expect(a: &Tensor, b: &Tensor, reference: &mut Reference) -> Result<()> {
    let ((m, k), (n, _)) = (a.rows_and_columns("a")?, b.rows_and_columns("b")?);
    // A row of c costs a pass over b, so a large job gets a few dozen.
    let sample = reference.sample(m, (n * k / 512).max(n + k));
    let rows = sample.iter().map(|row| reference.read(a, row * k..(row + 1) * k));
    let rows = rows.collect::<Result<Vec<_>>>()?;
    let columns = reference
        .every_row([b], |_, [of_b]| rows.iter().map(|of_a| dot(of_a, of_b)).collect::<Vec<_>>())?;
    for (index, row) in sample.into_iter().enumerate() {
        reference.expect("c", row * n..(row + 1) * n, columns.iter().map(|column| column[index]));
    }
    Ok(())
}
