//! Which elements of a tensor the reference reads or speaks of.

use std::ops::Range;

/// Runs of elements at a fixed distance. A range is one run.
#[derive(Clone, Copy, Debug)]
pub struct Places {
    pub first: usize,
    pub width: usize,
    pub runs: usize,
    pub(super) stride: usize,
}

impl Places {
    /// `runs` runs like `first`, each beginning `stride` elements after the one before.
    pub fn strided(first: Range<usize>, runs: usize, stride: usize) -> Self {
        let (first, width) = (first.start, first.len());
        if runs <= 1 || stride <= width {
            return (first..first + runs * width).into();
        }
        Self { first, width, runs, stride }
    }

    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..self.runs).flat_map(move |run| (self.first + run * self.stride..).take(self.width))
    }

    /// Where `index` comes among its indices.
    pub(super) fn position(self, index: usize) -> Option<usize> {
        let offset = index.checked_sub(self.first)?;
        let (run, within) = (offset / self.stride, offset % self.stride);
        (run < self.runs && within < self.width).then(|| run * self.width + within)
    }

    /// Both as one run, if `next` begins where this ends.
    pub fn joined(self, next: Self) -> Option<Self> {
        let touch = self.runs == 1 && next.runs == 1 && self.first + self.width == next.first;
        touch.then(|| (self.first..next.first + next.width).into())
    }
}

impl From<Range<usize>> for Places {
    fn from(run: Range<usize>) -> Self {
        Self { first: run.start, width: run.len(), runs: 1, stride: run.len().max(1) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_contains_its_indices_and_no_others() {
        let places = Places::strided(3..5, 3, 4);
        assert!(places.indices().eq([3, 4, 7, 8, 11, 12]));
        assert!(places.indices().eq((0..20).filter(|&index| places.position(index).is_some())));
        assert!(places.indices().filter_map(|index| places.position(index)).eq(0..6));
    }
}
