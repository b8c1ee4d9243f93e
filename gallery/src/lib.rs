//! The days of Kernel Days, and the one program that works across them.

mod checkout;
mod commands;
mod days;
mod figures;
mod recording;

pub use commands::main;
pub use days::DAYS;
