//! The steps, each with its launch.

use course::{Ladder, Step};
use kernel_days::device::Feature::Clusters;

use crate::{
    kernels::*,
    launch::{self, Launcher},
};

pub(super) const LADDER: Ladder<Launcher> = Ladder {
    steps: &[
        Step::new(BLOCK_TREE, "a block a row").launch(|job| launch::block_per_row(BLOCK_TREE, job)),
        Step::new(SHUFFLES, "one barrier a reduction")
            .launch(|job| launch::block_per_row(SHUFFLES, job)),
        Step::new(ONLINE, "maximum and sum at once").launch(launch::online),
        Step::new(IN_REGISTERS, "read the row once").launch(launch::in_registers),
        Step::new(SHORT_ROWS, "several rows a warp").launch(launch::short_rows),
        Step::new(CLUSTER, "several blocks a row").needs(&[Clusters]).launch(launch::cluster),
        Step::new(SHARED_MEMORY_TOO, "hold more on chip").launch(launch::on_chip),
        Step::new(RAGGED_ENDS, "odd lengths at full width").launch(launch::on_chip_peeled),
        Step::new(TINY_ROWS, "many rows as one run").launch(launch::tiny_rows),
        Step::new(ANY_LENGTH, "in chunks, read twice").launch(launch::in_chunks),
    ],
    best: launch::best,
};
