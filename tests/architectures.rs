//! What a card of each generation would be asked to run is right, and compiles for that card.

use std::thread;

use kernel_days::{
    DType, Error,
    course::{BEST, Case, Day},
    device::{Card, Kernel},
};
use test_support::{simulator_of, upload};

const DAYS: [Day; 7] =
    [day61::DAY, day62::DAY, day63::DAY, day71::DAY, day72::DAY, day73::DAY, day74::DAY];

#[test]
#[ignore = "needs NVRTC"]
fn every_step_compiles_for_every_generation_that_it_allows() {
    thread::scope(|scope| {
        for (turn, card) in Card::generations().into_iter().enumerate() {
            scope.spawn(move || {
                let kernels = DAYS.iter().flat_map(|day| kernels_of(day, &card, turn));
                kernels.chain(of_the_api_alone(&card)).for_each(|it| assert_compiles(&it, &card));
            });
        }
    });
}

/// The simulator, given the card's limits, shows which instantiations the host code picks: for
/// `best` on every awkward case, and for each step on the last that it takes.
fn kernels_of(day: &Day, card: &Card, turn: usize) -> Vec<Kernel> {
    let device = simulator_of(card.clone());
    for step in day.steps() {
        let passes = |case: &Case| {
            let verdict = day.check(&device, step, case).unwrap();
            assert!(!verdict.failed(), "{} on {case} on the {}: {verdict:?}", step.name, card.name);
            verdict.passed()
        };
        let cases = day.awkward_cases_in_turn(turn);
        let runs =
            if *step == BEST { cases.iter().all(passes) } else { cases.iter().rev().any(passes) };
        assert_eq!(runs, step.needs.iter().all(|&feature| card.has(feature)), "{}", step.name);
    }
    device.as_simulator().unwrap().kernels()
}

/// No case of day 71 has a backward pass of its own, and no case has a `dloss` to widen.
fn of_the_api_alone(card: &Card) -> Vec<Kernel> {
    let device = simulator_of(card.clone());
    let mut dstudent = upload(&device, DType::Bf16, &[2], &[1.0; 2]);
    day71::Jsd::backward(&device, &upload(&device, DType::F16, &[], &[2.0]), &mut dstudent)
        .unwrap();
    device.as_simulator().unwrap().kernels()
}

fn assert_compiles(kernel: &Kernel, card: &Card) {
    match kernel.compile_for(card) {
        Ok(cubin) => assert!(cubin.starts_with(b"\x7fELF"), "{kernel:?}"),
        // The one card that is newer than some versions of NVRTC 12.
        Err(Error::Setup(reason)) if reason.starts_with("NVRTC 12.") => {
            assert!(reason.contains("too old for the RTX 5090"), "{reason}");
        }
        Err(error) => panic!("{}: {error}", card.name),
    }
}
