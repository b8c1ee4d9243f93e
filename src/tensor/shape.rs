//! The sizes of a tensor's axes.

use std::{fmt, ops::Deref, str::FromStr};

use base::{Error, Result};
use itertools::Itertools;
use smallvec::SmallVec;

/// The sizes of a tensor's axes, outermost first. It prints and parses as `8x512x128x128`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Shape(SmallVec<[usize; 4]>);

impl Shape {
    /// More than any machine holds, and small enough that sizes in bytes cannot overflow.
    const MOST_ELEMENTS: usize = 1 << 56;

    /// Fails if the axes multiply to more than could ever be stored.
    #[doc(hidden)]
    pub fn new(axes: &[usize]) -> Result<Self> {
        let shape = Self(SmallVec::from_slice(axes));
        // Empty axes count as 1, so that the product of any subset of the axes is safe too.
        let product = axes.iter().try_fold(1usize, |total, &axis| total.checked_mul(axis.max(1)));
        match product {
            Some(..=Self::MOST_ELEMENTS) => Ok(shape),
            _ => Err(Error::Input(format!("the shape {shape} is too large for any machine"))),
        }
    }

    /// The product of the axes.
    pub fn elements(&self) -> usize {
        self.0.iter().product()
    }

    /// All the axes but the last.
    #[doc(hidden)]
    pub fn leading(&self) -> &[usize] {
        self.split_last().map_or(&[], |(_, leading)| leading)
    }

    /// How many rows lie along the last axis, and their length. A scalar is a row of one.
    #[doc(hidden)]
    pub fn rows_and_columns(&self) -> (usize, usize) {
        (self.leading().iter().product(), self.last().copied().unwrap_or(1))
    }
}

impl Deref for Shape {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() { f.pad("scalar") } else { f.pad(&self.iter().join("x")) }
    }
}

impl FromStr for Shape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let axes: Vec<usize> = text
            .split(['x', 'X', '×', ','])
            .map(|axis| axis.trim().parse())
            .try_collect()
            .map_err(|_| {
                Error::Input(format!("'{text}' is not a shape: write whole numbers, as in 8x512"))
            })?;
        Self::new(&axes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_separator_parses() {
        for text in ["8x512", "8X512", "8,512", "8, 512", "8×512"] {
            assert_eq!(*text.parse::<Shape>().unwrap(), [8, 512], "{text}");
        }
    }

    #[test]
    fn nonsense_and_overflow_are_refused() {
        for text in ["", "8x", "8x-1", "1.5", "4294967296x4294967296", "0x4294967296x4294967296"] {
            assert!(text.parse::<Shape>().is_err(), "{text}");
        }
    }
}
