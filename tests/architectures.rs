//! Every kernel that a card of each generation would be asked to run compiles for that card.

use std::thread;

use kernel_days::{
    Device,
    device::{Card, sim::Settings},
};

#[test]
#[ignore = "needs NVRTC"]
fn every_step_compiles_for_every_generation_that_it_allows() {
    thread::scope(|scope| {
        for card in Card::generations() {
            scope.spawn(move || compile_all(&card));
        }
    });
}

/// The simulator, given the card's limits, shows which instantiations the host code picks.
fn compile_all(card: &Card) {
    let mut settings = Settings::from_env().unwrap();
    settings.card = card.clone();
    let device = Device::simulator_with(settings).unwrap();
    for step in day63::DAY.steps() {
        let mut has_run = false;
        for case in day63::DAY.awkward_cases() {
            let verdict = day63::DAY.check(&device, step, &case).unwrap();
            assert!(!verdict.failed(), "{} on {case} on the {}: {verdict:?}", step.name, card.name);
            has_run |= verdict.passed();
        }
        assert_eq!(has_run, step.needs.iter().all(|&feature| card.has(feature)), "{}", step.name);
    }
    for kernel in device.as_simulator().unwrap().kernels() {
        let cubin =
            kernel.compile_for(card).unwrap_or_else(|error| panic!("{}: {error}", card.name));
        assert!(cubin.starts_with(b"\x7fELF"), "{kernel:?}");
    }
}
