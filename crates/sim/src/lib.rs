//! Runs unmodified `.cu` files with no GPU, finds their faults and counts their traffic.
//!
//! The host's C++ compiler builds a kernel with a call before every load and store (`compiler`).
//! Each CUDA thread is a fiber (`program`) that suspends at barriers, at shuffles, and at any
//! access that its `shortcuts` do not already allow. The `scheduler` picks the next thread, and the
//! `machine` serves its requests: it checks each `access` against the launch's `arrays`, their
//! `shadow` and the `order` that barriers impose.
#![allow(missing_docs, reason = "it is public only for the crates above it")]
#![allow(unsafe_code)]

mod access;
mod argument;
mod arrays;
mod block;
mod buffer;
mod compiler;
mod copies;
mod counts;
mod debug_info;
mod loads;
mod machine;
mod meeting;
mod order;
mod patience;
mod program;
mod protocol;
mod recorder;
mod report;
mod requests;
mod scheduler;
mod settings;
mod shadow;
mod shortcut_table;
mod shortcuts;
mod signature;
mod simulator;
mod sites;
mod stacks;
mod trace;
mod updates;
mod variables;

pub use argument::{Argument, Element, Pointer};
pub use buffer::Buffer;
pub use compiler::Compiler;
pub use counts::{Counts, Traffic};
pub use requests::WarpRequest;
pub use settings::Settings;
pub use simulator::Simulator;
pub use trace::Trace;
