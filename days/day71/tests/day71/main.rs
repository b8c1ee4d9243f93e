//! Day 71, on the device that `KERNEL_DAYS_DEVICE` names.

mod calls;
mod gpu;
mod known_answers;
mod ladder;
