//! How Hopper's kernels share a product among the SMs.

use kernel_days::device::Gpu;

/// The rows of a block's tile, the columns of the widest, and a round's length along k.
const HEIGHT: usize = 128;
pub(crate) const WIDEST: usize = 256;
const DEPTH: usize = 64;
/// The columns of a box that is read across k, or written in 16 bits.
pub(crate) const BOX: usize = 64;
/// It asks for the fewest rows for its work, but leaves room for only one box to store from.
const EXTRA_WIDE: usize = 288;

/// What the operands' rows all begin on.
#[derive(Clone, Copy)]
pub(crate) enum Alignment {
    Lines,
    Sectors,
    Vectors,
}

/// Which kernel takes the tiles.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    Whole,
    SplitK,
    Swapped,
}

/// A way to cut c into tiles, each for a cluster of one block or two.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) sizes: [usize; 3],
    pub(crate) alignment: Alignment,
    pub(crate) cluster: usize,
    pub(crate) width: usize,
    /// How many blocks share a tile's k.
    pub(crate) splits: usize,
}

impl<'a> Plan<'a> {
    pub(crate) fn widest(gpu: &'a Gpu, sizes: [usize; 3], alignment: Alignment) -> Self {
        Self { gpu, sizes, alignment, cluster: 1, width: WIDEST, splits: 1 }
    }

    pub(crate) fn tiles(self) -> usize {
        let [m, n, _] = self.sizes;
        m.div_ceil(self.cluster * HEIGHT).saturating_mul(n.div_ceil(self.width))
    }

    /// The rows of `a` that a block fetches.
    pub(crate) fn rows(self, grain: usize) -> usize {
        self.sizes[0].next_multiple_of(grain).clamp(grain, HEIGHT)
    }

    // ANCHOR: width
    /// The tiles go through the GPU in waves, and the last wave takes as long however few it has.
    fn waves(self) -> usize {
        self.tiles().div_ceil((self.gpu.sms / self.cluster).max(1))
    }

    /// No more clusters than it takes to finish in those waves.
    pub(crate) fn blocks(self) -> usize {
        self.tiles().div_ceil(self.waves()) * self.cluster
    }

    /// Narrow tiles waste less of that wave, but each reads as much of `a` as a wide one.
    pub(crate) fn with_best_width(self, grain: usize) -> Self {
        // With few rows there is little of `a` to read, and a narrow tile has the deeper ring.
        let most = if self.sizes[0] <= 64 { WIDEST / 2 } else { WIDEST };
        let widths = (BOX * self.cluster..=most).rev().step_by(grain);
        let widths = widths.chain((self.cluster == 2 && grain < BOX).then_some(EXTRA_WIDE));
        Self::cheapest(widths.map(|width| Self { width, ..self })).unwrap_or(self)
    }
    // ANCHOR_END: width

    // ANCHOR: cost
    /// In the time that the tensor cores take over one column of one round. Its numbers are fitted
    /// to the times of 222 products on an H100, each at every width.
    fn cost(self) -> usize {
        let Self { sizes: [m, n, k], cluster, width, splits, .. } = self;
        let (of_a, of_b, rounds) = (self.rows(16), width / cluster, self.split_length() / DEPTH);
        // A row that straddles two cache lines is two requests, and may take a sector more.
        let eighths_a_row = match self.alignment {
            Alignment::Lines => 5,
            Alignment::Sectors => 6,
            Alignment::Vectors => 9,
        };
        let fetching = (of_a + of_b) * eighths_a_row / 8;
        let tile =
            |fetching: usize| rounds * fetching.max(width + 32) + 6 * width.next_multiple_of(BOX);
        // All wait for the last tile, and the TMA is slow to fill in its rows past the edge.
        let past = of_b.min(n.next_multiple_of(width) - n);
        let all = (self.waves().max(1) - 1) * tile(fetching) + tile(fetching + past / 2);
        match (cluster, splits) {
            (1, 1) => all,
            // No faster than memory, and then a second launch and the sums' trip through it.
            (1, _) => all.max((m + n) * (k / DEPTH) / 64) + 2048 + splits * m * n / 1024,
            // Clusters take longer to start, and then draw less power.
            _ => all - all / 50 + 1536,
        }
    }
    // ANCHOR_END: cost

    fn cheapest(plans: impl IntoIterator<Item = Self>) -> Option<Self> {
        plans.into_iter().min_by_key(|plan| plan.cost())
    }

    /// The cheapest that gives a tile to one block or cluster, with a width in steps of `grain`.
    pub(crate) fn whole(self, grain: usize) -> Self {
        self.with_best_cluster(|plan| plan.with_best_width(grain))
    }

    /// Blocks alone or in clusters of two, each as `fitted` makes them.
    pub(crate) fn with_best_cluster(self, fitted: impl Fn(Self) -> Self) -> Self {
        Self::cheapest([1, 2].map(|cluster| fitted(Self { cluster, ..self }))).unwrap_or(self)
    }

    /// The cheapest. `swapped_grain` is for the widths of the transpose, if that can be stored.
    pub(crate) fn way(self, grain: usize, swapped_grain: Option<usize>) -> Way {
        let [m, n, k] = self.sizes;
        let split = self.with_split_k().map(|plan| (Way::SplitK, plan.cost()));
        // With so few rows the job is to read b, which the cost leaves out.
        let swapped = swapped_grain.filter(|_| m > HEIGHT).map(|grain| {
            let plan = Self { sizes: [n, m, k], ..self }.whole(grain);
            // Its stores are slower.
            (Way::Swapped, plan.cost() + 4 * plan.waves() * plan.width)
        });
        let all = [Some((Way::Whole, self.whole(grain).cost())), split, swapped];
        all.into_iter().flatten().min_by_key(|&(_, cost)| cost).map_or(Way::Whole, |(way, _)| way)
    }

    // ANCHOR: splits
    /// With the most splits that fit in one wave, if that is two or more.
    pub(crate) fn with_split_k(self) -> Option<Self> {
        let split = |width| {
            let most = (self.gpu.sms / Self { width, ..self }.tiles().max(1)).max(1);
            let length = Self { splits: most, ..self }.split_length();
            Self { width, splits: self.sizes[2].div_ceil(length.max(1)), ..self }
        };
        Self::cheapest([256, 128, 64].map(split).into_iter().filter(|plan| plan.splits > 1))
    }

    pub(crate) fn split_length(self) -> usize {
        self.sizes[2].div_ceil(self.splits).next_multiple_of(DEPTH)
    }
    // ANCHOR_END: splits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_h100_gets_plans_that_measure_within_two_percent_of_the_fastest() {
        let gpu = Gpu::h100();
        let alignment =
            |k: usize| if k.is_multiple_of(64) { Alignment::Lines } else { Alignment::Vectors };
        let best = |sizes: [usize; 3]| {
            let widest = Plan::widest(&gpu, sizes, alignment(sizes[2]));
            let split = widest.with_split_k().filter(|_| widest.way(16, None) == Way::SplitK);
            let plan = split.unwrap_or(widest.whole(16));
            (plan.cluster, plan.width, plan.splits)
        };
        assert_eq!(best([1536; 3]), (1, 144, 1));
        assert_eq!(best([2560; 3]), (2, 208, 1));
        assert_eq!(best([3000; 3]), (2, 288, 1));
        assert_eq!(best([4096; 3]), (2, 256, 1));
        assert_eq!(best([5000; 3]), (2, 224, 1));
        assert_eq!(best([5824, 1784, 6912]), (2, 224, 1));
        assert_eq!(best([128, 8192, 4096]), (1, 64, 1));
        assert_eq!(best([128, 8192, 8192]), (1, 64, 1));
        assert_eq!(best([512, 512, 65_536]), (1, 128, 8));
        assert_eq!(best([4096, 4096, 1 << 20]).2, 1);
        assert_eq!(best([3, 4, 0]).2, 1);
    }
}
