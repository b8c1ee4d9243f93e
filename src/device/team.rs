//! The host's side of `team.cuh` and `held.cuh`: who holds a row, where, and how that is launched.

use std::fmt;

use super::{Card, Kernel, Launch, WARP};

const THREADS: usize = 256;

/// What a team is to hold: as many packs of each input.
#[derive(Clone, Copy, Debug)]
pub struct Load {
    /// Of each input.
    pub packs: usize,
    /// The size of one pack.
    pub pack_bytes: usize,
    /// How many tensors are held side by side.
    pub inputs: usize,
}

/// The threads that share one row or group. It prints as the kernels' type.
#[derive(Clone, Copy, Debug)]
pub struct Team {
    /// In each block, a power of two.
    pub threads: usize,
    /// The size of its cluster, a power of two.
    pub blocks: usize,
}

/// A team with its load. It prints as the kernels' `Team, IN_REGISTERS, STASH`.
#[derive(Clone, Copy, Debug)]
pub struct Holding {
    team: Team,
    in_registers: usize,
    stash_bytes: usize,
}

impl Load {
    pub(crate) fn bytes(self) -> usize {
        self.packs * self.pack_bytes * self.inputs
    }
}

impl Team {
    /// The block that several teams share when each lies within a warp.
    pub const SHARED_BLOCK: usize = 128;
    /// How many packs a thread keeps in registers, of all the inputs together.
    pub const HELD_PACKS: usize = 4;
    /// A block's part of a large load. Three such blocks fit on an H100's multiprocessor, so that
    /// some are always loading while others store.
    pub const PART_BYTES: usize = 80 << 10;

    // ANCHOR: team
    /// The team for each of `rows` rows.
    pub fn for_rows(card: &Card, rows: usize, load: Load) -> Self {
        Self::of_blocks(Self::blocks_for(card, rows, load.bytes()), load)
    }

    /// The team for a load that so many blocks share.
    pub(crate) fn of_blocks(blocks: usize, load: Load) -> Self {
        let (Load { packs, inputs, .. }, bytes) = (load, load.bytes());
        let most_threads = if bytes / blocks <= Self::PART_BYTES { THREADS } else { 2 * THREADS };
        // Enough to keep the row in registers. In a short row, a lane for every two packs, and no
        // fewer than the two that it takes to fill a sector.
        let threads = (packs * inputs)
            .div_ceil(blocks * Self::HELD_PACKS)
            .max(packs.div_ceil(2).min(16))
            .max(packs.min(2));
        Self { threads: threads.next_power_of_two().min(most_threads), blocks }
    }

    /// The size of the cluster for each of `count` loads of `bytes`.
    pub fn blocks_for(card: &Card, count: usize, bytes: usize) -> usize {
        // A cluster's blocks wait for each other, so do without one while two loads fit.
        let is_light = bytes <= card.bytes_when_two_fit();
        card.cluster_for(count, bytes, if is_light { 1 } else { bytes.div_ceil(Self::PART_BYTES) })
    }
    // ANCHOR_END: team

    /// Puts what it can of `load` in registers, and the rest in the stash.
    pub fn holding(self, load: Load) -> Holding {
        let packs_each = load.packs.div_ceil(self.threads * self.blocks);
        let in_registers = packs_each.clamp(1, Self::HELD_PACKS / load.inputs);
        let stashed = packs_each.saturating_sub(in_registers) * load.inputs * self.block();
        Holding { team: self, in_registers, stash_bytes: stashed * load.pack_bytes }
    }

    fn block(self) -> usize {
        if self.threads <= WARP { Self::SHARED_BLOCK } else { self.threads }
    }
}

impl Holding {
    pub(crate) fn team_size(self) -> usize {
        self.team.threads * self.team.blocks
    }

    /// The launch of `kernel` with this many teams.
    pub fn launch(self, kernel: Kernel, teams: usize) -> Launch {
        let block = self.team.block();
        let launch = kernel.on((teams * self.team_size()).div_ceil(block), block);
        launch.cluster(self.team.blocks).shared_bytes(self.stash_bytes)
    }
}

impl fmt::Display for Team {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Team<{}, {}>", self.threads, self.blocks)
    }
}

impl fmt::Display for Holding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}, {}", self.team, self.in_registers, self.stash_bytes > 0)
    }
}
