//! Timing on a GPU, and the files that keep the results.

pub mod fingerprint;
pub mod fit;
pub mod job;
mod merge;
pub mod record;
pub mod results;
pub mod timer;
