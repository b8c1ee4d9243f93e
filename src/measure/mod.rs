//! Timing on a GPU, and the files that keep the results.

pub(crate) mod criterion;
mod fingerprint;
pub(crate) mod fit;
pub(crate) mod job;
mod merge;
mod peers;
pub(crate) mod record;
pub(crate) mod recorder;
pub(crate) mod results;
pub(crate) mod timer;
