//! The steps, each with its launch.

use course::{Ladder, Step};

use crate::{
    best::{Launcher, best},
    kernels::*,
    plain, schedules,
};

pub(super) const LADDER: Ladder<Launcher> = Ladder {
    steps: &[
        Step::new(PLAIN, "the definition").launch(plain::run),
        Step::new(LIBRARY, "cuBLAS and day 72").launch(schedules::all_at_once),
        Step::new(CHUNKS, "bounded memory").launch(schedules::in_chunks),
        Step::new(LIVE_TOKENS, "drop the ignored, and pad").launch(schedules::live_tokens),
        Step::new(FUSED_LOSS, "no logit is stored").launch(schedules::fused_loss),
        Step::new(EXPONENTIALS, "no pass for the loss").launch(schedules::exponentials),
    ],
    best,
};
