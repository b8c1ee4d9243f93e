//! The shapes that the ladder is checked and timed on.

use course::{Case, DLOSS, Dice, IGNORED_ROWS, MASKED_ENDS, PEAKS, Spec, Suite, Sweep};
use kernel_days::DType::{Bf16, F16, F32};

use super::flags::CLASS_WEIGHTS;

/// A tenth of the logits are -inf.
pub(crate) const MASKS: &str = "masks";
/// There are `targets` in place of labels.
pub(crate) const PROBABILITIES: &str = "probabilities";

/// They sum to about 1, and many are 0. Beside bf16 they are f32, as under autocast.
pub(crate) fn probabilities(case: &Case) -> Spec {
    let dtype = if case.dtype == F16 { F16 } else { F32 };
    let mean = 1.5 / case.shape.last().map_or(1, |&classes| classes.max(1)) as f32;
    Spec::new("targets", dtype, &case.shape).values(mean, mean / 8.0).holes(0.3, 0.0)
}

fn training(shape: &[usize]) -> Case {
    Case::new("loss-grad", Bf16, shape)
}

pub(crate) fn loss_only(case: Case) -> Case {
    case.pass("loss", "--loss-only")
}

pub(crate) fn suite() -> Suite {
    // The vocabularies of Llama 3 and GPT-2.
    let (llama, gpt2) = (training(&[8192, 128_256]), training(&[8192, 50_257]));
    let in_place = llama.clone().form("--in-place");
    Suite::new(training(&[16, 4000]), llama.clone())
        .headline([gpt2.clone(), loss_only(llama.clone()), in_place.clone()])
        .contest(
            "contest",
            [
                training(&[16_384, 1000]),
                training(&[8192, 32_000]),
                gpt2.clone(),
                llama.clone(),
                training(&[4096, 256_000]),
                training(&[64, 128_256]),
                Case::new("loss-grad", F16, &gpt2.shape),
                Case::new("loss-grad", F32, &[4096, 128_256]),
                in_place.clone(),
                loss_only(llama.clone()),
            ],
        )
        .contest(
            "options",
            ["", "--z-loss 1e-4", "--label-smoothing 0.1", "--softcap 30"]
                .map(|flags| llama.clone().flags(flags)),
        )
        .memory_plots([llama, in_place])
        .awkward(awkward())
        .plausible(plausible)
        .speed_sweep(speed_sweep())
        .error_sweep(error_sweep())
}

fn awkward() -> Vec<Case> {
    const EVERY_OPTION: &str = "--label-smoothing 0.1 --softcap 5 --z-loss 0.01";
    const OTHER_VALUES: &str = "--label-smoothing 0.35 --softcap 1.5 --z-loss 0.2 --ignore-index 3";
    vec![
        // Empty, tiny, and of every rank.
        training(&[0, 8]),
        training(&[3, 0]),
        training(&[5, 3, 2]).flags("--reduction none").with(IGNORED_ROWS).with(DLOSS),
        // A few lanes a row, with the last warp part empty; and logits that are far apart.
        training(&[13, 40]).form("--in-place").around(-200.0).with(IGNORED_ROWS),
        training(&[13, 40]).flags("--reduction none").spread(40.0).with(MASKS),
        // A thread a row, in more than one block, with some logits near the cap and some far.
        training(&[150, 21]).flags(EVERY_OPTION).spread(3.0).with(IGNORED_ROWS).with(DLOSS),
        // The same with whole warps of live rows.
        training(&[70, 21]),
        // Buffers that begin off a boundary, alike and not.
        training(&[5, 1999]).flags(EVERY_OPTION).offsets(1, 1).with(IGNORED_ROWS).with(DLOSS),
        training(&[2, 1999]).flags("--reduction sum --ignore-index 7").offsets(1, 0),
        // Rows that take a cluster: in its registers alone, and odd with some staged in shared
        // memory.
        loss_only(training(&[3, 20_008])).flags("--label-smoothing 0.2").with(IGNORED_ROWS),
        training(&[1, 150_001]).form("--in-place").with(DLOSS),
        // The same lengths again, with ignore indices among the classes and past them, other values
        // of the options, rows where only the true maximum will do, and long runs of -inf.
        training(&[13, 40]).flags("--ignore-index 7 --reduction sum").with(IGNORED_ROWS),
        training(&[13, 40]).flags("--ignore-index 999").with(IGNORED_ROWS).with(PEAKS),
        training(&[5, 1999]).flags(OTHER_VALUES).offsets(1, 1).with(IGNORED_ROWS),
        training(&[5, 1999]).flags("--reduction none").offsets(1, 0).with(MASKED_ENDS),
        loss_only(training(&[3, 20_008])).flags("--label-smoothing 0.05").with(PEAKS),
        // Below the -1e9 that a maximum is often begun at.
        training(&[13, 40]).around(-1e12),
        // Class weights, probabilities and a scale, alone and with the other options.
        training(&[13, 40]).with(CLASS_WEIGHTS).with(IGNORED_ROWS).with(DLOSS),
        training(&[13, 40])
            .flags("--logit-scale 0.0625 --label-smoothing 0.2")
            .with(CLASS_WEIGHTS)
            .with(IGNORED_ROWS),
        training(&[5, 1999])
            .flags(format!("{EVERY_OPTION} --logit-scale 1.7 --reduction none"))
            .offsets(1, 1)
            .with(PROBABILITIES)
            .with(CLASS_WEIGHTS)
            .with(DLOSS),
    ]
}

/// Classifiers and language models, in training and in evaluation.
fn plausible(dice: &mut Dice) -> Case {
    let classes = dice.classes();
    let case = Case::new("loss-grad", dice.dtype(), &[dice.rows(classes), classes]);
    let options = ["", "", "", "--label-smoothing 0.1", "--softcap 30", "--z-loss 1e-4"];
    let case = case.flags(dice.pick(&options));
    if dice.chance(0.2) { loss_only(case) } else { case }
}

/// From an image classifier's thousand classes down and up, odd numbers among them, in 512 MiB.
fn speed_sweep() -> Sweep {
    let lengths =
        [32, 100, 257, 1000, 4096, 8200, 21_841, 32_000, 50_257, 100_277, 151_665, 262_144];
    let point = |columns: usize| (columns as f64, training(&[(1 << 28) / columns, columns]));
    Sweep::new("classes (bf16, loss and gradient)", lengths.map(point))
}

fn error_sweep() -> Sweep {
    let case = |spread| Case::new("loss-grad", F32, &[64, 4096]).spread(spread);
    let spreads = [0.5, 1.0, 2.0, 4.0, 8.0, 12.0, 16.0, 32.0, 64.0, 128.0];
    Sweep::new("the logits' spread (f32)", spreads.map(|spread| (spread.into(), case(spread))))
}
