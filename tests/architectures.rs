//! What a card of each generation would be asked to run is right, and compiles for that card.

use std::thread;

use kernel_days::{
    Device,
    course::{BEST, Case, Day},
    device::{Card, sim::Settings},
};

const DAYS: [Day; 7] =
    [day61::DAY, day62::DAY, day63::DAY, day71::DAY, day72::DAY, day73::DAY, day74::DAY];

#[test]
#[ignore = "needs NVRTC"]
fn every_step_compiles_for_every_generation_that_it_allows() {
    thread::scope(|scope| {
        for (turn, card) in Card::generations().into_iter().enumerate() {
            scope.spawn(move || DAYS.iter().for_each(|day| compile_all(day, &card, turn)));
        }
    });
}

/// The simulator, given the card's limits, shows which instantiations the host code picks: for
/// `best` on every awkward case, and for each step on the last that it takes.
fn compile_all(day: &Day, card: &Card, turn: usize) {
    let mut settings = Settings::from_env().unwrap();
    settings.card = card.clone();
    let device = Device::simulator_with(settings).unwrap();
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
    for kernel in device.as_simulator().unwrap().kernels() {
        let cubin =
            kernel.compile_for(card).unwrap_or_else(|error| panic!("{}: {error}", card.name));
        assert!(cubin.starts_with(b"\x7fELF"), "{kernel:?}");
    }
}
