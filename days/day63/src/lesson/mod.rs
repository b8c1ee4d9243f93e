//! The day as the course runs it.

mod cases;
mod ladder;
mod operator;
mod reference;
mod weakness;

use course::{Day, Extra};

use crate::kernels::FOLDER;

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day =
    Day::new::<operator::Options, _>(&FOLDER, "Group norm", &ladder::LADDER, cases::suite)
        .reads(&["x"], &["weight", "bias", "dy"])
        .lacks(Extra::OF_A_NORM)
        .in_one_type(&["x", "dy"], &["y", "dx"])
        .with_parameters(&["weight", "bias"]);
