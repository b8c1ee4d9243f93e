//! What the days' tests share.

mod awkward;
mod criterion;
mod devices;
mod planted;
mod tensors;

pub use awkward::assert_ladder_holds;
pub use criterion::bench;
pub use devices::{REPEATS, oldest_gpu, own_stream, simulator_of};
pub use planted::plant;
pub use tensors::{assert_close, assert_refused, upload, upload_labels, values};
