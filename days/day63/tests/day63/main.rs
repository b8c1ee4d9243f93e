//! Day 63, on the device that `KERNEL_DAYS_DEVICE` names.

#[path = "../../../../tests/support/awkward.rs"]
mod awkward;
mod gpu;
mod known_answers;
mod ladder;
