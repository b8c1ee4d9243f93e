//! Softmax and its gradient in f64, written to be obviously right.

use course::{Expected, LOG_SLACK, Reference};
use kernel_days::{Result, Tensor};

// ANCHOR: reference
fn softmax(log: bool, x: &[f64]) -> Vec<f64> {
    let max = x.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = x.iter().map(|x| (x - max).exp()).sum();
    x.iter().map(|x| if log { x - max - sum.ln() } else { (x - max).exp() / sum }).collect()
}

/// Each element of dx, as the two terms that it is the difference of.
fn gradient_terms(log: bool, y: &[f64], dy: &[f64]) -> Vec<(f64, f64)> {
    let pairs = || y.iter().zip(dy);
    let total: f64 = pairs().map(|(y, dy)| if log { *dy } else { y * dy }).sum();
    pairs().map(|(y, dy)| if log { (*dy, y.exp() * total) } else { (y * dy, y * total) }).collect()
}
// ANCHOR_END: reference

pub(crate) fn forward(log: bool, x: &Tensor, reference: &mut Reference) -> Result<()> {
    let (rows, columns) = x.rows_and_columns("x")?;
    for row in reference.sample(rows, columns) {
        let row = row * columns..(row + 1) * columns;
        let y = softmax(log, &reference.read(x, row.clone())?);
        let expected = |y: f64| Expected::new(y, y.abs() + if log { LOG_SLACK } else { 0.0 });
        reference.expect("y", row, y.into_iter().map(expected));
    }
    Ok(())
}

pub(crate) fn backward(
    log: bool,
    y: &Tensor,
    dy: &Tensor,
    reference: &mut Reference,
) -> Result<()> {
    let (rows, columns) = y.rows_and_columns("y")?;
    for row in reference.sample(rows, columns) {
        let row = row * columns..(row + 1) * columns;
        let read = |tensor| reference.read(tensor, row.clone());
        let (y, dy) = (read(y)?, read(dy)?);
        // The same terms with nothing left to cancel give the size that errors go by.
        let sizes = gradient_terms(log, &y, &dy.iter().map(|dy| dy.abs()).collect::<Vec<_>>());
        let terms = gradient_terms(log, &y, &dy).into_iter().zip(sizes);
        let dx = terms.map(|((own, shared), size)| Expected::new(own - shared, size.0 + size.1));
        reference.expect("dx", row, dx);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use kernel_days::{DType::F32, Device, HostTensor};

    use super::*;
    use crate::Softmax;

    const X: [f32; 7] = [0.3, -1.2, 2.5, 0.0, 1.1, -4.0, 2.4];
    const DY: [f32; 7] = [1.0, -0.5, 0.25, 2.0, -1.5, 3.0, 0.75];

    /// The slope of `Σ dy · y` along each element of x.
    fn finite_differences(log: bool) -> [f64; 7] {
        const STEP: f64 = 1e-5;
        let loss = |index: usize, nudge: f64| -> f64 {
            let mut x = X.map(f64::from);
            x[index] += nudge;
            softmax(log, &x).iter().zip(DY).map(|(y, dy)| y * f64::from(dy)).sum()
        };
        std::array::from_fn(|index| (loss(index, STEP) - loss(index, -STEP)) / (2.0 * STEP))
    }

    #[test]
    fn the_reference_and_the_kernels_agree_with_finite_differences() {
        let device = Device::from_env().unwrap();
        let upload = |values| device.upload(&HostTensor::new(F32, &[7], values).unwrap()).unwrap();
        for log in [false, true] {
            let (mut y, mut dx) = (upload(&[0.0; 7]), upload(&[0.0; 7]));
            Softmax { log }.forward(&device, &upload(&X), &mut y).unwrap();
            Softmax { log }.backward(&device, &y, &upload(&DY), &mut dx).unwrap();
            let kernels: Vec<f64> = device.download(&dx).unwrap().values().collect();
            let terms = gradient_terms(log, &softmax(log, &X.map(f64::from)), &DY.map(f64::from));
            for (index, slope) in finite_differences(log).into_iter().enumerate() {
                assert!((terms[index].0 - terms[index].1 - slope).abs() < 1e-8, "{log} {index}");
                assert!((kernels[index] - slope).abs() < 2e-6, "{log} {index}");
            }
        }
    }
}
