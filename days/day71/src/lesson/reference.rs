//! The divergence and its gradient in f64, written to be obviously right.

use course::{Expected, Reference, RowWeights, UNDERFLOW};
use kernel_days::{Result, Tensor};

use crate::{
    Jsd,
    job::{is_an_end, rounding_of_logs},
};

/// Likewise for the 1e-13 of a probability below which a loss need not be told from 0.
const SMALLEST_LOSS: f64 = 1e-8;

// ANCHOR: reference
/// One element's probabilities, its part of the loss, and the gradient by its log q.
struct Element {
    q: f64,
    p: f64,
    loss: f64,
    gradient: f64,
}

fn element(log_q: f64, log_p: f64, beta: f64) -> Element {
    let weigh =
        |probability: f64, log: f64| if probability == 0.0 { 0.0 } else { probability * log };
    let (q, p) = (log_q.exp(), log_p.exp());
    let log_m = (beta * p + (1.0 - beta) * q).max(f64::MIN_POSITIVE).ln();
    let (loss, gradient) = match beta {
        0.0 => (weigh(p, log_p - log_q), -p),
        1.0 => (weigh(q, log_q - log_p), weigh(q, log_q - log_p + 1.0)),
        _ => {
            let of_student = (1.0 - beta) * weigh(q, log_q - log_m);
            (beta * weigh(p, log_p - log_m) + of_student, of_student)
        }
    };
    Element { q, p, loss, gradient }
}

/// A row's elements, each with the gradient by the student as it was given.
fn row(options: &Jsd, student: &[f64], teacher: &[f64]) -> Vec<Element> {
    let elements = |log_q: &[f64], log_p: &[f64]| -> Vec<_> {
        log_q.iter().zip(log_p).map(|(&q, &p)| element(q, p, options.beta.into())).collect()
    };
    let Some(temperature) = options.temperature.map(f64::from) else {
        return elements(student, teacher);
    };
    let mut row = elements(&log_softmax(student, temperature), &log_softmax(teacher, temperature));
    let total: f64 = row.iter().map(|it| it.gradient).sum();
    row.iter_mut().for_each(|it| it.gradient = (it.gradient - it.q * total) / temperature);
    row
}
// ANCHOR_END: reference

fn log_softmax(logits: &[f64], temperature: f64) -> Vec<f64> {
    let max = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let shifted = || logits.iter().map(|logit| (logit - max) / temperature);
    let log_sum = shifted().map(f64::exp).sum::<f64>().ln();
    shifted().map(|logit| logit - log_sum).collect()
}

/// What one element adds to the size that the loss's error goes by.
fn loss_size(options: &Jsd, Element { q, p, loss, .. }: &Element) -> f64 {
    let beta = f64::from(options.beta);
    let weight = if is_an_end(options.beta) { 1.0 } else { beta * (1.0 - beta) };
    // From logits, a log is first rounded to f32, and the loss moves with it.
    let moved = options.temperature.map_or(0.0, |_| 0.05 * weight * (p - q).abs());
    loss.abs() + moved + SMALLEST_LOSS * (p + q) + UNDERFLOW
}

/// A gradient is a probability times a difference of logs, each with a few roundings.
fn gradient_size(options: &Jsd, it: &Element) -> f64 {
    let logs = |probability: f64| 0.05 + 0.03 * probability.max(1e-38).ln().abs();
    let of_teacher = if options.beta == 0.0 { it.p * logs(it.p) } else { 0.0 };
    let (rounding, inverse_temperature) =
        (it.q * logs(it.q) + of_teacher, 1.0 / options.temperature.unwrap_or(1.0));
    it.gradient.abs() * (1.0 + logs(it.q))
        + (rounding + 100.0 * UNDERFLOW) * f64::from(inverse_temperature)
}

pub(crate) fn expect(options: &Jsd, pair: [&Tensor; 2], reference: &mut Reference) -> Result<()> {
    let (rows, columns) = pair[0].rows_and_columns("student")?;
    let weights = RowWeights::read(&options.weights, rows, reference)?;
    let live_row = |number, [student, teacher]: [&[f64]; 2]| {
        weights.label(number).map(|_| row(options, student, teacher))
    };

    let mut losses = reference.every_row(pair, |number, pair| {
        let sums = |(loss, size), it: &Element| (loss + it.loss, size + loss_size(options, it));
        Some(live_row(number, pair)?.iter().fold((0.0, 0.0), sums))
    })?;
    let mean = weights.weight() * losses.iter().flatten().map(|(loss, _)| loss).sum::<f64>();
    let forgiven = match is_an_end(options.beta) && options.temperature.is_none() {
        true => rounding_of_logs(pair[0].dtype(), columns),
        false => 0.0,
    };
    if (-f64::from(forgiven)..0.0).contains(&mean) {
        losses.iter_mut().flatten().for_each(|(loss, _)| *loss = 0.0);
    }
    weights.expect_loss(losses, reference);

    for number in reference.sample(rows, columns) {
        let (places, scale) = (number * columns..(number + 1) * columns, weights.scale(number));
        let [student, teacher] = pair.map(|tensor| reference.read(tensor, places.clone()));
        let row = live_row(number, [&student?, &teacher?]);
        let gradient = (0..columns).map(|i| {
            let Some(it) = row.as_ref().map(|row| &row[i]) else { return Expected::new(0.0, 0.0) };
            Expected::new(scale * it.gradient, scale.abs() * gradient_size(options, it))
        });
        reference.expect("dstudent", places, gradient);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use kernel_days::{DType::F32, Device, HostTensor};

    use super::*;

    const STUDENT: [f32; 7] = [-2.3, -1.2, -2.5, -1.0, -3.1, -4.0, -2.4];
    const TEACHER: [f32; 7] = [-1.1, -1.3, -6.0, -2.2, -3.1, -1.7, -2.0];

    fn row_with(options: &Jsd, index: usize, nudge: f64) -> Vec<Element> {
        let mut student = STUDENT.map(f64::from);
        student[index] += nudge;
        row(options, &student, &TEACHER.map(f64::from))
    }

    #[test]
    fn the_reference_and_the_kernels_agree_with_finite_differences() {
        const STEP: f64 = 1e-5;
        let device = Device::from_env().unwrap();
        let upload = |values| device.upload(&HostTensor::new(F32, &[7], values).unwrap()).unwrap();
        let (student, teacher) = (upload(&STUDENT), upload(&TEACHER));
        let of_logs = [0.0, 0.3, 1.0].map(Jsd::new);
        for options in of_logs.into_iter().flat_map(|jsd| [jsd, jsd.logits(1.7)]) {
            let (mut loss, mut dstudent) = (device.empty(F32, &[]).unwrap(), upload(&[0.0; 7]));
            options
                .loss_and_gradient(&device, &student, &teacher, &mut loss, &mut dstudent)
                .unwrap();
            for (index, kernel) in device.download(&dstudent).unwrap().values().enumerate() {
                let loss =
                    |nudge| row_with(&options, index, nudge).iter().map(|it| it.loss).sum::<f64>();
                let measured = (loss(STEP) - loss(-STEP)) / (2.0 * STEP);
                let reference = row_with(&options, index, 0.0)[index].gradient;
                assert!((reference - measured).abs() < 1e-8, "{options:?} {index}");
                assert!((kernel - measured).abs() < 1e-6, "{options:?} {index}");
            }
        }
    }
}
