//! Day 73, on the device that `KERNEL_DAYS_DEVICE` names.

#[path = "../../../../tests/support/awkward.rs"]
mod awkward;
mod calls;
mod gpu;
mod ladder;
#[path = "../../../../tests/support/planted.rs"]
mod planted;
mod planted_bugs;

use kernel_days::{
    DType, Device,
    course::Case,
    device::{Card, sim::Settings},
};

fn matmul(shape: [usize; 3]) -> Case {
    Case::new("matmul", DType::Bf16, &shape)
}

/// A simulated H100 with so few multiprocessors that a block must take several tiles.
fn small_hopper() -> Device {
    let mut card = Card::h100();
    card.multiprocessors = 2;
    simulator_of(card)
}

fn simulator_of(card: Card) -> Device {
    let mut settings = Settings::from_env().unwrap();
    settings.card = card;
    Device::simulator_with(settings).unwrap()
}
