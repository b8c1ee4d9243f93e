//! What taking E[x]² from E[x²] may cost step 1.

use course::{Evidence, Leeway, Miss};
use kernel_days::Result;

use crate::GroupNorm;

/// A group whose mean is within this many standard deviations of 0 has no excuse.
const NEAR_ZERO: f64 = 2.0;
/// As in the step's file.
const THREADS: usize = 256;

/// It spoils rstd, and y through that. The mean is not affected.
pub(crate) fn leeway(norm: &GroupNorm, miss: Miss, evidence: &Evidence) -> Result<Leeway> {
    let sizes = norm.sizes(evidence.inputs.get("x")?)?;
    let (group, bias) = match miss.output {
        "rstd" => (miss.index, 0.0),
        "y" => {
            let channel = miss.index / sizes.pixels % sizes.channels();
            let bias = norm.bias.map_or(Ok(0.0), |_| evidence.input("bias", channel))?;
            (miss.index / sizes.group(), bias)
        }
        _ => return Ok(Leeway::None),
    };
    let [mean, rstd] =
        ["mean", "rstd"].map(|name| evidence.reference.wanted(name, group).unwrap_or(0.0));
    let distance = mean.abs() * rstd;
    // Each addition, in a thread's loop and then in the tree, rounds a sum that is distance² times
    // the variance.
    let additions = sizes.group().div_ceil(THREADS) + THREADS.ilog2() as usize;
    let share_lost = additions as f64 * f64::from(f32::EPSILON) * distance * distance;
    Ok(match share_lost {
        _ if distance <= NEAR_ZERO => Leeway::None,
        1.0.. => Leeway::Any,
        _ => Leeway::Within((miss.wanted - bias).abs() * ((1.0 - share_lost).powf(-0.5) - 1.0)),
    })
}
