//! Cross-entropy and its gradient in f64, written to be obviously right.

use course::{Expected, LOG_SLACK, Reference, RowWeights, UNDERFLOW};
use kernel_days::{Result, Tensor};

use crate::{CrossEntropy, formula::Formula};

// ANCHOR: reference
/// One row, with z for its logits after the softcap.
pub struct Row {
    formula: Formula,
    z: Vec<f64>,
    probabilities: Vec<f64>,
    label: usize,
    max: f64,
    log_sum: f64,
}

impl Row {
    /// `label` must be one of the logits' places.
    pub fn new(formula: Formula, logits: &[f64], label: usize) -> Self {
        let cap = formula.softcap.map(f64::from);
        let z: Vec<_> =
            logits.iter().map(|&x| cap.map_or(x, |cap| cap * (x / cap).tanh())).collect();
        let max = z.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        let exponentials: Vec<_> = z.iter().map(|z| (z - max).exp()).collect();
        let sum: f64 = exponentials.iter().sum();
        let probabilities = exponentials.into_iter().map(|it| it / sum).collect();
        Self { formula, z, probabilities, label, max, log_sum: sum.ln() }
    }

    fn loss(&self) -> f64 {
        let surprise = |z: &f64| self.max - z + self.log_sum;
        let [smoothing, z_loss] = [self.formula.smoothing, self.formula.z_loss].map(f64::from);
        let weigh = |weight: f64, loss: f64| if weight == 0.0 { 0.0 } else { weight * loss };
        let of_all = self.z.iter().map(surprise).sum::<f64>() / self.z.len() as f64;
        let loss = weigh(1.0 - smoothing, surprise(&self.z[self.label])) + weigh(smoothing, of_all);
        loss + z_loss * (self.max + self.log_sum).powi(2)
    }

    /// Of class `i`.
    #[inline]
    pub fn probability(&self, i: usize) -> f64 {
        self.probabilities[i]
    }

    /// The gradient by logit `i`, as `(predicted - wanted) · slope`.
    #[inline]
    pub fn gradient_terms(&self, i: usize) -> (f64, f64, f64) {
        let [smoothing, z_loss] = [self.formula.smoothing, self.formula.z_loss].map(f64::from);
        let predicted = self.probability(i) * (1.0 + 2.0 * z_loss * (self.max + self.log_sum));
        let wanted =
            (1.0 - smoothing) * f64::from(i == self.label) + smoothing / self.z.len() as f64;
        let tanh = self.formula.softcap.map_or(0.0, |cap| self.z[i] / f64::from(cap));
        (predicted, wanted, 1.0 - tanh * tanh)
    }
    // ANCHOR_END: reference

    /// The loss, and the size of the terms that it comes from.
    pub fn loss_and_size(&self) -> (f64, f64) {
        let loss = self.loss();
        (loss, loss + LOG_SLACK + self.reach(self.label))
    }

    /// The same for the gradient by logit `i`.
    #[inline]
    pub fn gradient_and_size(&self, i: usize) -> (f64, f64) {
        let (predicted, wanted, slope) = self.gradient_terms(i);
        ((predicted - wanted) * slope, predicted.abs() * (1.0 + self.reach(i)) + wanted + UNDERFLOW)
    }

    /// How much further off a result may be because f32 rounds `z[i] - max`, and under a softcap
    /// rounds both of those first.
    #[inline]
    fn reach(&self, i: usize) -> f64 {
        let capped = self.formula.softcap.map_or(0.0, |_| self.z[i].abs() + self.max.abs());
        (self.max - self.z[i]).min(100.0) / 50.0 + capped / 30.0
    }
}

pub(crate) fn expect(
    options: &CrossEntropy,
    logits: &Tensor,
    has_gradient: bool,
    reference: &mut Reference,
) -> Result<()> {
    let (rows, columns) = logits.rows_and_columns("logits")?;
    let weights = RowWeights::read(&options.weights, rows, reference)?;
    let live_row =
        |number, logits: &[f64]| Some(Row::new(options.formula, logits, weights.label(number)?));

    let losses = reference
        .every_row([logits], |number, [logits]| Some(live_row(number, logits)?.loss_and_size()))?;
    weights.expect_loss(losses, reference);

    for number in reference.sample(rows, columns).into_iter().filter(|_| has_gradient) {
        let (places, scale) = (number * columns..(number + 1) * columns, weights.scale(number));
        let row = live_row(number, &reference.read(logits, places.clone())?);
        let gradient = (0..columns).map(|i| {
            let (value, size) = row.as_ref().map_or((0.0, 0.0), |row| row.gradient_and_size(i));
            Expected::new(scale * value, scale.abs() * size)
        });
        reference.expect("dlogits", places, gradient);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use kernel_days::{DType::F32, Device, HostTensor};

    use super::*;

    const LOGITS: [f32; 7] = [0.3, -1.2, 2.5, 0.0, 1.1, -4.0, 2.4];
    const LABEL: usize = 4;

    fn finite_difference(options: &CrossEntropy, index: usize) -> f64 {
        const STEP: f64 = 1e-5;
        let loss = |nudge: f64| {
            let mut logits = LOGITS.map(f64::from);
            logits[index] += nudge;
            Row::new(options.formula, &logits, LABEL).loss()
        };
        (loss(STEP) - loss(-STEP)) / (2.0 * STEP)
    }

    #[test]
    fn the_reference_and_the_kernels_agree_with_finite_differences() {
        let device = Device::from_env().unwrap();
        let logits = device.upload(&HostTensor::new(F32, &[7], &LOGITS).unwrap()).unwrap();
        let labels = HostTensor::from_elements(&[], &[LABEL as i32]).unwrap();
        let (labels, plain) = (device.upload(&labels).unwrap(), CrossEntropy::new());
        let all = plain.label_smoothing(0.2).softcap(3.0).z_loss(0.05);
        for options in
            [plain, plain.label_smoothing(0.2), plain.softcap(3.0), plain.z_loss(0.05), all]
        {
            let [mut loss, mut dlogits] =
                [&[][..], &[7]].map(|shape| device.empty(F32, shape).unwrap());
            options.loss_and_gradient(&device, &logits, &labels, &mut loss, &mut dlogits).unwrap();
            let row = Row::new(options.formula, &LOGITS.map(f64::from), LABEL);
            for (index, kernel) in device.download(&dlogits).unwrap().values().enumerate() {
                let (predicted, wanted, slope) = row.gradient_terms(index);
                let measured = finite_difference(&options, index);
                assert!(
                    ((predicted - wanted) * slope - measured).abs() < 1e-8,
                    "{options:?} {index}"
                );
                assert!((kernel - measured).abs() < 1e-6, "{options:?} {index}");
            }
        }
    }
}
