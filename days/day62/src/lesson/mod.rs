//! The day as the course runs it.

mod cases;
mod ladder;
mod operator;
mod reference;

use course::{Day, Extra};

use crate::kernels::FOLDER;

/// Its steps, its cases, and the tensors that `apply` reads.
pub const DAY: Day =
    Day::new::<operator::Options, _>(&FOLDER, "Softmax", &ladder::LADDER, cases::suite)
        .reads(&["x"], &["dy"])
        .lacks(Extra::OF_SOFTMAX)
        .in_one_type(&["x", "dy"], &["y", "dx"]);
