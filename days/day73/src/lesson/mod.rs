//! The day as the course runs it.

mod cases;
mod ladder;
mod operator;
mod reference;

use course::{Day, Extra};

use crate::kernels::FOLDER;

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day = Day::new::<operator::Options, _>(
    &FOLDER,
    "Matrix multiplication",
    &ladder::LADDER,
    cases::suite,
)
.reads(&["a", "b"], &[])
.lacks(Extra::OF_A_PRODUCT)
.in_one_type(&["a", "b"], &[]);
