//! The day as the course runs it.

mod cases;
pub mod flags;
mod ladder;
mod operator;
pub mod reference;
mod weakness;

use course::{Day, Extra};

use crate::kernels::FOLDER;

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day =
    Day::new::<operator::Options, _>(&FOLDER, "Cross-entropy", &ladder::LADDER, cases::suite)
        .reads(&["logits", "labels"], &["dloss"])
        .lacks(&[
            Extra::CLASS_WEIGHTS,
            Extra::ROW_MASK,
            Extra::TARGETS,
            Extra::LOGIT_SCALE,
            Extra::LOGIT_BIAS,
        ]);
