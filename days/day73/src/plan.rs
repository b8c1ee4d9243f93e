//! How Hopper's kernels share a product among the SMs.

use kernel_days::device::Gpu;

/// The rows of a block's tile, the columns of the widest, and a round's length along k.
const HEIGHT: usize = 128;
pub(crate) const WIDEST: usize = 256;
const DEPTH: usize = 64;

/// What a second launch and the trip of the sums through memory take, in rounds of a wide tile.
const SPLIT_K_ROUNDS: usize = 24;

/// A way to cut c into tiles, each for a cluster of one block or two.
#[derive(Clone, Copy)]
pub(crate) struct Plan<'a> {
    pub(crate) gpu: &'a Gpu,
    pub(crate) sizes: [usize; 3],
    pub(crate) cluster: usize,
    pub(crate) width: usize,
}

impl<'a> Plan<'a> {
    pub(crate) fn widest(gpu: &'a Gpu, sizes: [usize; 3]) -> Self {
        Self { gpu, sizes, cluster: 1, width: WIDEST }
    }

    // ANCHOR: width
    /// The tiles go through the GPU in waves, and the last wave takes as long however few it has.
    fn waves(self) -> usize {
        self.tiles().div_ceil((self.gpu.sms / self.cluster).max(1))
    }

    /// Narrow tiles waste less of that wave, but each reads as much of `a` as a wide one.
    fn cost(self) -> usize {
        self.waves().saturating_mul(self.width + 48)
    }

    pub(crate) fn with_best_width(self) -> Self {
        let widths = [256, 192, 128, 64].into_iter().filter(|&width| width >= 64 * self.cluster);
        widths.map(|width| Self { width, ..self }).min_by_key(|plan| plan.cost()).unwrap_or(self)
    }

    /// No more clusters than it takes to finish in those waves.
    pub(crate) fn blocks(self) -> usize {
        self.tiles().div_ceil(self.waves()) * self.cluster
    }
    // ANCHOR_END: width

    pub(crate) fn tiles(self) -> usize {
        let [m, n, _] = self.sizes;
        m.div_ceil(self.cluster * HEIGHT).saturating_mul(n.div_ceil(self.width))
    }

    // ANCHOR: cluster
    /// Clusters of two take longer to start, and are not worth more than one wave in fifty.
    pub(crate) fn with_best_cluster(self) -> Self {
        let pairs = Self { cluster: 2, ..self };
        if self.waves() > 1 && 50 * pairs.waves() <= 51 * self.waves() { pairs } else { self }
    }
    // ANCHOR_END: cluster

    // ANCHOR: splits
    /// The length along k of the most splits that fit in one wave of wide tiles.
    pub(crate) fn split_length(self) -> usize {
        let split_k = (self.gpu.sms / self.tiles().max(1)).max(1);
        self.sizes[2].div_ceil(split_k).next_multiple_of(DEPTH)
    }

    pub(crate) fn gains_by_split_k(self) -> bool {
        let split = (self.split_length() / DEPTH + SPLIT_K_ROUNDS).saturating_mul(self.cost());
        split < (self.sizes[2] / DEPTH).saturating_mul(self.with_best_width().cost())
    }
    // ANCHOR_END: splits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_h100_gets_the_plans_that_measure_fastest_on_it() {
        let gpu = Gpu::h100();
        let best = |sizes| {
            let plan = Plan::widest(&gpu, sizes).with_best_cluster().with_best_width();
            (plan.cluster, plan.width, plan.blocks())
        };
        assert_eq!(best([1024; 3]), (1, 64, 128));
        assert_eq!(best([3000; 3]), (2, 192, 128));
        assert_eq!(best([4096; 3]), (2, 256, 128));
        assert_eq!(best([16, 128_256, 4096]), (1, 256, 126));

        let is_split = |sizes| Plan::widest(&gpu, sizes).gains_by_split_k();
        assert!(is_split([512, 512, 65_536]));
        assert!(!is_split([512, 512, 4096]) && !is_split([256, 8192, 8192]));
        assert!(!is_split([4096, 4096, 1 << 20]) && !is_split([3, 4, 0]));
    }
}
