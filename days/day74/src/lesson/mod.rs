//! The day as the course runs it.

mod cases;
mod dweight_type;
mod ladder;
mod operator;
mod reference;

use course::{Day, Extra};

use crate::kernels::FOLDER;

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day = Day::new::<operator::Options, _>(
    &FOLDER,
    "Fused linear + cross-entropy",
    &ladder::LADDER,
    cases::suite,
)
.reads(&["x", "weight", "labels"], &["bias", "dloss"])
.lacks(&[Extra::CLASS_WEIGHTS_OF_A_HEAD, Extra::ROW_MASK, Extra::TARGETS, Extra::LOGIT_SCALE])
.in_one_type(&["x", "weight"], &["dx"])
.with_parameters(&["bias"]);
