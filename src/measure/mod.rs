//! Timing on a GPU, and the files that keep the results.

pub(crate) mod criterion;
mod fit;
pub(crate) mod peers;
pub(crate) mod record;
pub(crate) mod results;
pub(crate) mod timer;
