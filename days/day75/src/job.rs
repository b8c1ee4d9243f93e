//! One call, as far as the launches of both passes depend on it.

use kernel_days::{
    DType, Device, Result, Tensor, args,
    device::{Arg, Feature},
    unsupported,
};

/// A ring's mbarriers follow its tiles, and are padded to a tile's alignment.
pub(crate) const BARRIER_BYTES: usize = 1 << 10;
/// Those of a warp group's four warps.
pub(crate) const OUTBOXES_BYTES: usize = 8 << 10;

// ANCHOR: run
/// The most terms that the tensor cores may add up in one go. They add 16 at a time, and lose about
/// 2^-24 of the sum each time. That comes to 6e-5, an eighth of a rounding to f16.
pub(crate) const LONGEST_RUN: usize = 1 << 14;
// ANCHOR_END: run

#[derive(Clone, Copy)]
pub(crate) struct Sizes {
    pub(crate) batch: usize,
    pub(crate) heads: usize,
    pub(crate) key_heads: usize,
    pub(crate) queries: usize,
    pub(crate) keys: usize,
    pub(crate) width: usize,
}

impl Sizes {
    pub(crate) fn of_q(self) -> [usize; 4] {
        [self.batch, self.heads, self.queries, self.width]
    }

    pub(crate) fn of_k(self) -> [usize; 4] {
        [self.batch, self.key_heads, self.keys, self.width]
    }

    /// The queries of all heads and samples.
    pub(crate) fn rows(self) -> usize {
        self.query_tiles(1)
    }

    pub(crate) fn query_tiles(self, rows: usize) -> usize {
        self.queries.div_ceil(rows) * self.heads * self.batch
    }

    pub(crate) fn key_tiles(self, rows: usize) -> usize {
        self.keys.div_ceil(rows) * self.key_heads * self.batch
    }

    /// The heads that share their keys and values.
    pub(crate) fn group(self) -> usize {
        self.heads / self.key_heads.max(1)
    }

    /// The kernels' `WIDTH`. They fill the rest of a narrower head with zeros.
    pub(crate) fn tile_width(self) -> usize {
        self.width.next_power_of_two().max(64)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Job<'a> {
    pub(crate) device: &'a Device,
    pub(crate) dtype: DType,
    pub(crate) sizes: Sizes,
    /// As in the kernels' `Mask`.
    pub(crate) ahead: i32,
    pub(crate) scale: f32,
    pub(crate) key_lengths: Option<&'a Tensor<'a>>,
    /// Whether the rows of every tensor do.
    pub(crate) has_whole_vectors: bool,
}

impl<'a> Job<'a> {
    /// The fields of the kernels' `Problem`.
    pub(crate) fn problem(&self) -> Vec<Arg<'a>> {
        let Sizes { batch, heads, key_heads, queries, keys, width } = self.sizes;
        let lengths = |dtype| self.key_lengths.filter(|it| it.dtype() == dtype);
        let sizes = [batch, heads, key_heads, queries, keys, width].map(|it| Arg::from(it as i32));
        let options = args![self.ahead, self.scale];
        [&args![lengths(DType::I32), lengths(DType::I64)][..], &sizes, options].concat()
    }

    /// Declines the job unless the tensor cores can take it, by the instructions of `feature`.
    pub(crate) fn require(&self, feature: Feature) -> Result<()> {
        if self.dtype == DType::F32 {
            return unsupported("tensor cores take f16 and bf16: they would round f32 to TF32");
        }
        if !self.has_whole_vectors {
            return unsupported("it takes rows that are whole vectors of 16 bytes");
        }
        // It finds the largest dot product before it scales them, and masks them with -inf.
        if !(1e-30..=1e30).contains(&self.scale) {
            return unsupported("it takes a scale from 1e-30 to 1e30");
        }
        self.device.gpu().require(feature)
    }

    /// The bytes in so many rows of a 16-bit tile.
    pub(crate) fn tile_bytes(&self, rows: usize) -> usize {
        2 * rows * self.sizes.tile_width()
    }

    /// The kernels' `together`, for blocks that own queries.
    pub(crate) fn heads_together(&self) -> Arg<'static> {
        let Sizes { batch, heads, keys, .. } = self.sizes;
        Arg::from((self.in_l2(keys) * self.sizes.group()).min(batch * heads) as i32)
    }

    /// The same for blocks that own keys. With grouped heads those are few and long, and it takes two
    /// waves of them for the short ones to fill the gaps.
    pub(crate) fn key_heads_together(&self) -> Arg<'static> {
        let Sizes { batch, key_heads, queries, keys, .. } = self.sizes;
        let two_waves = (2 * self.device.gpu().sms * 128).div_ceil(keys.max(1));
        let (all, fewest) =
            (batch * key_heads, self.in_l2(queries * self.sizes.group()).max(two_waves));
        // In even sections, so that the last is not short.
        Arg::from(all.div_ceil((all / fewest).max(1)) as i32)
    }

    /// How many pairs of tensors with so many rows fit in a third of the L2 cache. Each of its two
    /// partitions keeps its own copy, and the blocks' other tensors pass through it too.
    fn in_l2(&self, rows: usize) -> usize {
        let bytes = 2 * rows * self.sizes.width * self.dtype.size();
        (self.device.gpu().l2_bytes / 3 / bytes.max(1)).max(1)
    }
}
