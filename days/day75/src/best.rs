//! Which step `best` takes for the forward pass.

use kernel_days::{Result, if_unsupported};

use crate::{
    forward::{DECODE_ROWS, Forward, causal_tiles, decode, online_softmax, persistent},
    runs::in_runs,
};

// ANCHOR: best
pub(crate) fn forward(call: &Forward) -> Result<()> {
    let on_tensor_cores = match call.job.sizes.queries {
        ..=DECODE_ROWS => decode(call),
        _ => in_runs(call, |run| persistent(run).or_else(if_unsupported(|| causal_tiles(run)))),
    };
    on_tensor_cores.or_else(if_unsupported(|| online_softmax(call)))
}
// ANCHOR_END: best
