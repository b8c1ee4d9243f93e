//! The shapes that the ladder is checked and timed on.

use course::{Case, DLOSS, Dice, IGNORED_ROWS, Suite, Sweep};
use kernel_days::DType::{Bf16, F32};

/// A tenth of the student's probabilities are 0, and so are those and more of the teacher's.
pub(crate) const ZEROS: &str = "zeros";

fn training(shape: &[usize]) -> Case {
    Case::new("loss-grad", Bf16, shape)
}

fn in_f32(shape: &[usize]) -> Case {
    Case::new("loss-grad", F32, shape)
}

pub(crate) fn from_logits(case: Case) -> Case {
    case.pass("logits-loss-grad", "--from-logits")
}

pub(crate) fn suite() -> Suite {
    // The vocabularies of Llama 3 and GPT-2.
    let (llama, gpt2) = (training(&[4096, 128_256]), training(&[4096, 50_257]));
    let logits = from_logits(llama.clone());
    let close = logits.clone().spread(0.1);
    Suite::new(training(&[16, 4000]), llama.clone())
        .headline([in_f32(&llama.shape), logits.clone(), close.clone()])
        .contest(
            "contest",
            [
                in_f32(&llama.shape),
                llama.clone(),
                gpt2.clone(),
                training(&[64, 128_256]),
                llama.clone().flags("--beta 0"),
                logits.clone(),
                close,
                from_logits(in_f32(&llama.shape)),
                from_logits(gpt2),
                logits.clone().flags("--beta 0"),
            ],
        )
        .memory_plots([llama, logits])
        .awkward(awkward())
        .plausible(plausible)
        .speed_sweep(speed_sweep())
        .error_sweep(error_sweep())
}

fn awkward() -> Vec<Case> {
    let logits = |shape: &[usize]| from_logits(training(shape));
    vec![
        // Empty, tiny, and of every rank.
        training(&[0, 8]),
        logits(&[3, 0]),
        training(&[5, 3, 2]).flags("--beta 1").with(IGNORED_ROWS).with(DLOSS),
        // A few lanes a row, with the last warp part empty: zeros, and a student that is close.
        training(&[13, 40]).flags("--beta 0.9").with(ZEROS),
        training(&[13, 40]).flags("--beta 0.01").spread(0.01),
        logits(&[13, 40]).flags("--beta 0").around(-200.0).with(ZEROS).with(IGNORED_ROWS),
        // Buffers that begin off a boundary, alike and not, with rows of several chunks.
        training(&[3, 9001]).flags("--beta 0.3").offsets(1, 1).with(IGNORED_ROWS).with(DLOSS),
        training(&[2, 1999]).flags("--beta 0").offsets(1, 0),
        logits(&[5, 999]).flags("--beta 1 --temperature 0.7").offsets(1, 1).spread(0.01),
        // Rows that share a warp, some close enough to need care and some not.
        logits(&[40, 3]).with(IGNORED_ROWS),
        logits(&[150, 21]).flags("--beta 0").with(IGNORED_ROWS),
        logits(&[70, 21]),
        // Rows that take a cluster: close, and odd with some staged in shared memory.
        logits(&[2, 10_008]).spread(0.01).with(IGNORED_ROWS),
        logits(&[1, 70_001]).flags("--beta 0.3 --temperature 3").with(ZEROS).with(DLOSS),
        // Other shares and ignore indices, where nothing is small enough for a weakness to show.
        training(&[13, 40]).flags("--beta 0.75 --ignore-index 7").with(IGNORED_ROWS),
        training(&[13, 40]).flags("--beta 1").spread(2.0),
        logits(&[13, 40]).flags("--beta 0.7 --ignore-index 99").spread(2.0).with(IGNORED_ROWS),
        // Probabilities that underflow, the one far below the other.
        training(&[13, 40]).flags("--beta 0.3").around(-300.0).spread(60.0),
    ]
}

/// Distillation, mostly from logits, with a student that is far from its teacher or close.
fn plausible(dice: &mut Dice) -> Case {
    let classes = dice.classes();
    let case = Case::new("loss-grad", dice.dtype(), &[dice.rows(classes), classes]);
    let case = case.flags(dice.pick(&["", "", "--beta 0", "--beta 1", "--beta 0.1"]));
    let case = case.spread(dice.pick(&[1.0, 1.0, 0.1]));
    if dice.chance(0.7) { from_logits(case) } else { case }
}

/// Odd lengths among them, in 256 MiB for each input.
fn speed_sweep() -> Sweep {
    let lengths = [32, 100, 257, 1000, 4096, 8200, 21_841, 32_000, 50_257, 151_665, 262_144];
    let case = |columns: usize| from_logits(training(&[(1 << 27) / columns, columns]));
    Sweep::new("classes (bf16, from logits)", lengths.map(|it| (it as f64, case(it))))
}

fn error_sweep() -> Sweep {
    let distances = [1.0, 0.3, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0003, 0.0001];
    let point = |distance: f64| (1.0 / distance, in_f32(&[4, 4096]).spread(distance as f32));
    Sweep::new("closeness: 1 over the distance between their logs (f32)", distances.map(point))
}
