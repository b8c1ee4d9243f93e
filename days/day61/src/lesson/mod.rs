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
    "Softmax with atomics",
    &ladder::LADDER,
    cases::suite,
)
.reads(&["x"], &[])
.lacks(Extra::OF_SOFTMAX);
