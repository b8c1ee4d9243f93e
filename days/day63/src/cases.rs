//! The shapes that the ladder is checked and timed on.

use kernel_days::{
    DType::{Bf16, F32},
    course::{Case, Suite, Sweep},
};

const FORWARD: &str = "forward";
pub(crate) const NO_PARAMETERS: &str = "forward-no-parameters";
pub(crate) const NO_WEIGHT: &str = "forward-no-weight";
pub(crate) const NO_BIAS: &str = "forward-no-bias";
pub(crate) const F32_PARAMETERS: &str = "forward-f32-parameters";

fn forward(shape: &[usize]) -> Case {
    Case::new(FORWARD, Bf16, shape)
}

pub(crate) fn suite() -> Suite {
    Suite::new(forward(&[1, 64, 64, 64]), forward(&[32, 320, 64, 64]))
        .headline(forward(&[8, 512, 128, 128]))
        .headline(forward(&[32, 320, 63, 63]))
        .awkward(awkward())
        .speed_sweep(speed_sweep())
        .error_sweep(error_sweep())
}

fn awkward() -> Vec<Case> {
    let grouped =
        |groups: usize, shape: &[usize]| forward(shape).flags(format!("--groups {groups}"));
    vec![
        // Empty, tiny, and of every rank.
        grouped(2, &[0, 4, 8]),
        grouped(2, &[2, 4, 0]),
        grouped(1, &[1, 1]),
        grouped(3, &[5, 3]),
        grouped(1, &[2, 1, 3]),
        grouped(2, &[3, 70]),
        grouped(2, &[2, 6, 2, 3, 4]),
        // No power of two, with channels that take packs of 1, 2, 4 and 8.
        grouped(3, &[2, 9, 7, 11]),
        grouped(2, &[1, 10, 5, 6]),
        grouped(5, &[2, 5, 4, 25]),
        grouped(2, &[2, 6, 24, 23]),
        // Buffers that begin off a boundary, alike and not.
        grouped(2, &[2, 6, 16, 16]).offsets(1, 1),
        grouped(2, &[2, 6, 16, 16]).offsets(3, 2),
        // Groups that take a cluster: with an uneven last slice, odd, and too large for one block.
        grouped(2, &[1, 6, 72, 77]),
        grouped(2, &[1, 6, 73, 75]),
        grouped(1, &[1, 5, 200, 136]),
        // The other forms, and a mean that dwarfs the spread.
        Case::new(NO_PARAMETERS, Bf16, &[2, 64, 8, 8]),
        Case::new(NO_WEIGHT, Bf16, &[2, 64, 8, 8]),
        Case::new(NO_BIAS, Bf16, &[2, 64, 8, 8]),
        Case::new(F32_PARAMETERS, Bf16, &[2, 64, 8, 8]).flags("--eps 0.1"),
        grouped(2, &[2, 6, 24, 23]).around(100.0),
    ]
}

/// Images from 8x8 up, odd sides among them, in batches of about 128 MiB.
fn speed_sweep() -> Sweep {
    let sides = [8, 15, 16, 24, 32, 45, 63, 64, 65, 80, 96, 127, 128, 160, 224, 320, 416, 512];
    let point = |side: usize| {
        let samples = (1usize << 26).div_ceil(320 * side * side);
        let group_kib = (10 * side * side * Bf16.size()) as f64 / 1024.0;
        (group_kib, forward(&[samples, 320, side, side]))
    };
    Sweep::new("KiB in a group (bf16, 320 channels in 32 groups)", sides.map(point))
}

fn error_sweep() -> Sweep {
    let means = [1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1e3, 3e3, 1e4, 3e4, 1e5];
    let point = |mean: f32| (mean.into(), Case::new(FORWARD, F32, &[2, 320, 32, 32]).around(mean));
    Sweep::new("mean over spread (f32)", means.map(point))
}
