//! What a card can do, as far as choosing a launch depends on it.

use std::fmt;

use crate::{Result, course::unsupported};

/// Hardware that a step may need and that not every card has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Feature {
    /// Thread-block clusters, whose blocks can reach each other's shared memory.
    Clusters,
    /// `mma.sync` on 16x8x16 pieces of f16 and bf16, and `cp.async`.
    TensorCores,
    /// Hopper's TMA and `wgmma`.
    WarpGroups,
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Clusters => "thread-block clusters (sm_90 and later)",
            Self::TensorCores => "tensor cores for bf16 (sm_80 and later)",
            Self::WarpGroups => "wgmma (sm_90 alone)",
        })
    }
}

/// A real card, or the one whose limits the simulator enforces.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// As the driver gives it.
    pub name: String,
    /// The compute capability without its dot: 90 for an H100.
    pub capability: usize,
    /// Streaming multiprocessors.
    pub multiprocessors: usize,
    /// The most shared memory that one block can have, static and dynamic together.
    pub shared_bytes: usize,
    /// The size of the L2 cache.
    pub l2_bytes: usize,
    /// The most blocks in a cluster: 1 on a card without clusters.
    pub cluster_blocks: usize,
}

impl Card {
    /// The most threads in a block, on every card.
    pub const BLOCK_THREADS: usize = 1024;
    /// The most blocks along a grid's x axis, on every card.
    pub const GRID_BLOCKS: usize = i32::MAX as usize;

    /// The card that the simulator stands in for unless told otherwise.
    pub fn h100() -> Self {
        Self::typical("H100", 90, 132, 227, 50, 16)
    }

    /// One card of each generation that the course supports, oldest first.
    pub fn generations() -> Vec<Self> {
        vec![
            Self::typical("T4", 75, 40, 64, 4, 1),
            Self::typical("A100", 80, 108, 163, 40, 1),
            Self::h100(),
            Self::typical("RTX 5090", 120, 170, 99, 96, 8),
        ]
    }

    /// Whether steps that need `feature` run here.
    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::Clusters => self.cluster_blocks > 1,
            Feature::TensorCores => self.capability >= 80,
            Feature::WarpGroups => self.capability == 90,
        }
    }

    /// Declines a job unless the card has `feature`.
    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.has(feature) {
            Ok(())
        } else {
            unsupported(format!("the {} has no {feature}", self.name))
        }
    }

    // ANCHOR: cluster
    /// The size of the cluster for each of `count` rows or groups, if one has `bytes` and needs
    /// `blocks` blocks. A few of them would leave most of the card idle, and are split further.
    pub fn cluster_for(&self, count: usize, bytes: usize, blocks: usize) -> usize {
        let mut blocks = blocks.max(1);
        while count * blocks < 2 * self.multiprocessors && bytes / blocks >= 16 << 10 {
            blocks *= 2;
        }
        blocks.next_power_of_two().min(self.cluster_blocks)
    }
    // ANCHOR_END: cluster

    /// The most bytes that a block can hold, in shared memory and a few registers a thread, with
    /// two such blocks on a multiprocessor.
    pub fn bytes_when_two_fit(&self) -> usize {
        self.shared_bytes / 2 + (16 << 10)
    }

    /// The name that NVRTC compiles for. Hopper's own instructions need the `a`.
    pub(crate) fn architecture(&self) -> String {
        format!("sm_{}{}", self.capability, if self.capability == 90 { "a" } else { "" })
    }

    fn typical(
        name: &str,
        capability: usize,
        multiprocessors: usize,
        shared_kib: usize,
        l2_mib: usize,
        cluster_blocks: usize,
    ) -> Self {
        let (shared_bytes, l2_bytes) = (shared_kib << 10, l2_mib << 20);
        Self {
            name: name.into(),
            capability,
            multiprocessors,
            shared_bytes,
            l2_bytes,
            cluster_blocks,
        }
    }
}
