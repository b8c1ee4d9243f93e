//! The day as the course runs it.

mod cases;
mod ladder;
mod operator;
mod reference;
mod weakness;

use course::{Day, Extra};

use crate::kernels::FOLDER;

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day = Day::new::<operator::Options, _>(
    &FOLDER,
    "Jensen-Shannon divergence",
    &ladder::LADDER,
    cases::suite,
)
.reads(&["student", "teacher"], &["labels", "dloss"])
.lacks(&[Extra::ROW_MASK, Extra::ROW_WEIGHTS]);
