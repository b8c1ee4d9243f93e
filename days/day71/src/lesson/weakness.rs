//! What the formula as it is written may cost steps 1 to 3.

use course::{Case, Evidence, Leeway, Miss, RowWeights};
use kernel_days::Result;

use crate::{Jsd, kernels::FEWER_EXPONENTIALS};

/// Before step 3, a probability of 0 makes NaN of the loss, and a student's of its own gradient.
/// A small loss may be off by one rounding of each term that cancels in it. A gradient may not.
pub(crate) fn leeway(options: &Jsd, miss: Miss, evidence: &Evidence) -> Result<Leeway> {
    let Evidence { step, case, inputs, reference, .. } = *evidence;
    let minds_zeros = step.file()? != FEWER_EXPONENTIALS;
    if miss.output != "loss" {
        let is_zero = evidence.input("student", miss.index)? == f64::NEG_INFINITY;
        return Ok(if minds_zeros && is_zero { Leeway::Exactly(f64::NAN) } else { Leeway::None });
    }
    let pair = [inputs.get("student")?, inputs.get("teacher")?];
    let (rows, _) = pair[0].rows_and_columns("student")?;
    let weights = RowWeights::read(&options.weights, rows, reference)?;
    let of_rows = reference.every_row(pair, |number, [student, teacher]| {
        let logs = || student.iter().chain(teacher).filter(|_| weights.label(number).is_some());
        let terms = logs().filter(|log| log.is_finite()).map(|log| log.exp() * (1.0 + log.abs()));
        (logs().any(|&log| log == f64::NEG_INFINITY), terms.sum::<f64>())
    })?;
    Ok(if minds_zeros && of_rows.iter().any(|&(has_zero, _)| has_zero) {
        Leeway::Exactly(f64::NAN)
    } else if has_small_loss(options, case) {
        let terms = weights.weight() * of_rows.iter().map(|(_, terms)| terms).sum::<f64>();
        Leeway::Within(f64::from(f32::EPSILON) * terms)
    } else {
        Leeway::None
    })
}

/// The student is close, the mixture is lopsided, or there are so few elements that they are close
/// by chance.
fn has_small_loss(options: &Jsd, case: &Case) -> bool {
    let is_lopsided = options.beta.min(1.0 - options.beta) < 0.2;
    case.spread < 1.0 || is_lopsided || case.shape.iter().product::<usize>() < 64
}
