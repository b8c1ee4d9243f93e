//! What the losses share: labels, the sum over rows, and plans for who holds which part of a row.

mod batch;
mod checking;
mod convert;
mod plan;

pub use batch::{Batch, Weights};
pub use checking::{DLOSS, IGNORED_ROWS, RowWeights};
pub use plan::{Layout, Plan};

/// The label that marks a row as ignored, unless another is chosen. It is PyTorch's.
pub const IGNORE_INDEX: i64 = -100;

/// What becomes of the rows' losses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Reduction {
    /// Their sum, over the number of rows not ignored
    #[default]
    Mean,
    /// Their sum
    Sum,
    /// One loss a row
    None,
}
