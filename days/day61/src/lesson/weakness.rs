//! What a long chain of additions may cost steps 1 to 3.

use course::{Evidence, Leeway, Miss};
use kernel_days::device::WARP;

use crate::kernels::ATOMIC_PER_WARP;

/// A row up to this long has no excuse.
const SHORT_ROW: usize = 4096;

/// Each addition may round away 2⁻²⁴ of the sum, and y is divided by the sum.
pub(crate) fn leeway(miss: Miss, evidence: &Evidence) -> Leeway {
    let columns = evidence.case.shape.last().copied().unwrap_or(1);
    let chain = if evidence.step.file().is_ok_and(|it| it == ATOMIC_PER_WARP) {
        columns / WARP
    } else {
        columns
    };
    let lost = chain as f64 * f64::from(f32::EPSILON) / 2.0;
    match columns {
        ..=SHORT_ROW => Leeway::None,
        _ => Leeway::Within(miss.wanted * lost / (1.0 - lost).max(0.0)),
    }
}
