//! Timing on a GPU, and the files that keep the results.

pub(crate) mod criterion;
pub(crate) mod fit;
pub(crate) mod peers;
pub(crate) mod record;
pub(crate) mod results;
pub(crate) mod timer;
