//! What a GPU can do, as far as choosing a launch depends on it.

use std::{env, fmt};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, unsupported};

/// The threads in a warp.
pub const WARP: usize = 32;

/// Hardware that a step may need and that not every GPU has.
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

/// A real GPU, or the one whose limits the simulator enforces. Results files hold one, so a field
/// keeps its name there, and a new one may be missing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default = "Gpu::h100")]
pub struct Gpu {
    /// As the driver gives it.
    pub name: String,
    /// The compute capability without its dot: 90 for an H100.
    pub capability: usize,
    /// How many SMs it has.
    pub sms: usize,
    /// The most threads that one of them holds at once.
    pub threads_per_sm: usize,
    /// The most shared memory that one block can have, static and dynamic together.
    pub shared_bytes: usize,
    /// The size of the L2 cache.
    pub l2_bytes: usize,
    /// The memory's peak, in GB/s.
    pub bandwidth: usize,
    /// The most blocks in a cluster: 1 on a GPU without clusters.
    pub cluster_blocks: usize,
    /// Whether the real GPU is newer than `capability` says.
    pub stands_in: bool,
}

impl Gpu {
    const VARIABLE: &str = "KERNEL_DAYS_CARD";
    /// The most threads in a block, on every GPU.
    pub const BLOCK_THREADS: usize = 1024;
    /// The most blocks along a grid's x axis, on every GPU.
    pub const GRID_BLOCKS: usize = i32::MAX as usize;

    /// The GPU that the simulator stands in for unless told otherwise.
    pub fn h100() -> Self {
        Self::typical("H100", 90, [132, 2048], 227, 50, 3352, 16)
    }

    /// Every GPU that the simulator can stand in for, by compute capability.
    pub fn all() -> Vec<Self> {
        vec![
            Self::typical("T4", 75, [40, 1024], 64, 4, 320, 1),
            Self::typical("A100", 80, [108, 2048], 163, 40, 2039, 1),
            Self::typical("RTX 3090", 86, [82, 1536], 99, 6, 936, 1),
            Self::typical("RTX 4090", 89, [128, 1536], 99, 72, 1008, 1),
            Self::h100(),
            Self::typical("H200", 90, [132, 2048], 227, 60, 4814, 16),
            Self::typical("B200", 100, [148, 2048], 227, 126, 7672, 16),
            Self::typical("RTX 5090", 120, [170, 1536], 99, 96, 1792, 8),
        ]
    }

    /// The one of those with this name, however it is spaced.
    pub fn named(name: &str) -> Option<Self> {
        let bare = |name: &str| name.replace([' ', '-'], "").to_lowercase();
        Self::all().into_iter().find(|gpu| bare(&gpu.name) == bare(name))
    }

    /// One GPU for each set of features that the course knows, oldest first.
    pub fn generations() -> Vec<Self> {
        let is_first = |gpu: &Self| ["T4", "A100", "H100", "RTX 5090"].contains(&&*gpu.name);
        Self::all().into_iter().filter(is_first).collect()
    }

    /// The GPU that `KERNEL_DAYS_CARD` names, if it is set.
    pub fn from_env() -> Result<Option<Self>> {
        let Some(text) = env::var_os(Self::VARIABLE).filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let text = text.to_string_lossy();
        let gpu = Self::named(&text).ok_or_else(|| {
            let names = Self::all().iter().map(|gpu| &gpu.name).join(", ");
            Error::Input(format!("{} is '{text}', and must be one of {names}", Self::VARIABLE))
        })?;
        Ok(Some(gpu))
    }

    /// This real GPU, with no more features or room than `older` has.
    pub fn limited_to(self, older: &Self) -> Result<Self> {
        let lacks_wgmma = older.has(Feature::WarpGroups) && !self.has(Feature::WarpGroups);
        if older.capability > self.capability || lacks_wgmma {
            let (name, variable) = (&self.name, Self::VARIABLE);
            return Err(Error::Setup(format!(
                "the {name} cannot stand in for the {}: set {variable} to an older GPU",
                older.name
            )));
        }
        Ok(Self {
            name: format!("{} as {}", self.name, older.name),
            capability: older.capability,
            sms: self.sms.min(older.sms),
            threads_per_sm: self.threads_per_sm.min(older.threads_per_sm),
            shared_bytes: self.shared_bytes.min(older.shared_bytes),
            l2_bytes: self.l2_bytes.min(older.l2_bytes),
            bandwidth: self.bandwidth.min(older.bandwidth),
            cluster_blocks: self.cluster_blocks.min(older.cluster_blocks),
            stands_in: older.capability < self.capability,
        })
    }

    /// Whether steps that need `feature` run here.
    pub fn has(&self, feature: Feature) -> bool {
        match feature {
            Feature::Clusters => self.cluster_blocks > 1,
            Feature::TensorCores => self.capability >= 80,
            Feature::WarpGroups => self.capability == 90,
        }
    }

    /// Declines a job unless the GPU has `feature`.
    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.has(feature) {
            Ok(())
        } else {
            unsupported(format!("the {} has no {feature}", self.name))
        }
    }

    // ANCHOR: cluster
    /// The size of the cluster for each of `count` rows or groups, if one has `bytes` and needs
    /// `blocks` blocks. A few of them would leave most of the GPU idle, and are split further.
    pub fn cluster_for(&self, count: usize, bytes: usize, blocks: usize) -> usize {
        let mut blocks = blocks.max(1);
        while count * blocks < 2 * self.sms && bytes / blocks >= 16 << 10 {
            blocks *= 2;
        }
        blocks.next_power_of_two().min(self.cluster_blocks)
    }
    // ANCHOR_END: cluster

    /// The most bytes that a block can hold, in shared memory and a few registers a thread, with
    /// two such blocks on an SM.
    pub fn bytes_when_two_fit(&self) -> usize {
        self.shared_bytes / 2 + (16 << 10)
    }

    /// How many blocks of `threads` an SM holds at once, if nothing else limits them.
    pub fn blocks_per_sm(&self, threads: usize) -> usize {
        let most = match self.capability {
            75 | 86 | 87 => 16,
            89 | 110.. => 24,
            _ => 32,
        };
        (self.threads_per_sm / threads.next_multiple_of(WARP)).min(most)
    }

    /// Whether memory is so quick that an SM has no time to spare. An H100 has 25 GB/s
    /// for each, and an H200 has 36.
    pub fn has_fast_memory(&self) -> bool {
        self.bandwidth > 30 * self.sms
    }

    /// The name that NVRTC compiles for. Hopper's own instructions need the `a`. An older GPU's
    /// machine code would not run, so a stand-in gets its PTX, which the driver compiles.
    pub fn architecture(&self) -> String {
        let kind = if self.stands_in { "compute" } else { "sm" };
        format!("{kind}_{}{}", self.capability, if self.capability == 90 { "a" } else { "" })
    }

    fn typical(
        name: &str,
        capability: usize,
        [sms, threads_per_sm]: [usize; 2],
        shared_kib: usize,
        l2_mib: usize,
        bandwidth: usize,
        cluster_blocks: usize,
    ) -> Self {
        let (shared_bytes, l2_bytes) = (shared_kib << 10, l2_mib << 20);
        Self {
            name: name.into(),
            capability,
            sms,
            threads_per_sm,
            shared_bytes,
            l2_bytes,
            bandwidth,
            cluster_blocks,
            stands_in: false,
        }
    }
}
