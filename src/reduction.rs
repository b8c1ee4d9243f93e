//! The one option that every loss has.

/// What becomes of the rows' losses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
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
