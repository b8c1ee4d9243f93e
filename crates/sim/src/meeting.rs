//! Where threads wait for each other: shuffles and votes, block barriers and cluster barriers.
//!
//! As on a GPU from sm_70 on, none of them waits for a thread that has returned.

use base::Fault;

use crate::{
    block::{Block, Cluster, State, Thread},
    machine::Machine,
    order::Tier,
    protocol::{Op, Request},
    sites::SiteId,
};

/// What a shuffle gives from a lane that takes no part: NaN as a float or a double, and huge as an
/// integer. `shim.h` knows it too, so that no minimum or maximum drops it.
const UNWRITTEN: u64 = 0x7ffd_a5a5_7fd5_a5a5;

fn lanes(mask: u32) -> impl Iterator<Item = usize> + Clone {
    (0..32).filter(move |lane| mask >> lane & 1 == 1)
}

/// The lanes that `lane` waits with, if it is at a shuffle, vote or `__syncwarp`. A mask may name
/// lanes that a partial warp does not have.
pub(crate) fn party(warp: &[Thread], lane: usize) -> Option<(Op, u32)> {
    let (request, _) = warp[lane].waiting()?;
    let existing = u32::MAX >> (32 - warp.len());
    matches!(request.op, Op::Shuffle | Op::Ballot | Op::SyncWarp | Op::Gather)
        .then_some((request.op, request.address as u32 & existing))
}

/// Whether `other` keeps the lanes of this party waiting. Only the tensor cores need a whole warp.
pub(crate) fn holds_up(warp: &[Thread], other: usize, (op, mask): (Op, u32)) -> bool {
    let is_excused = warp[other].is_done() && op != Op::Gather;
    mask >> other & 1 == 1 && !is_excused && party(warp, other) != Some((op, mask))
}

impl Machine<'_> {
    /// Completes every shuffle, vote and `__syncwarp` whose lanes are all there. True if any was.
    pub(crate) fn meet_in_warp(&mut self, warp: &mut [Thread]) -> bool {
        let mut any_met = false;
        for lane in 0..warp.len() {
            let Some((op, mask)) = party(warp, lane) else { continue };
            if mask >> lane & 1 == 0 || lanes(mask).any(|other| holds_up(warp, other, (op, mask))) {
                continue;
            }
            let (mut offered, mut votes) = ([UNWRITTEN; 32], 0);
            for lane in lanes(mask) {
                let Some((request, _)) = warp[lane].waiting() else { continue };
                offered[lane] = request.value;
                votes |= u64::from(request.value != 0) << lane;
            }
            for lane in lanes(mask) {
                let Some((request, _)) = warp[lane].waiting() else { continue };
                let reply =
                    if op == Op::Shuffle { offered[request.size as usize % 32] } else { votes };
                warp[lane].state = State::Ready(reply);
            }
            // Only `__syncwarp` orders memory. CUDA promises no such thing of a shuffle.
            if op == Op::SyncWarp {
                let tier = if mask.count_ones() as usize == warp.len() {
                    Tier::Warp
                } else {
                    Tier::Thread
                };
                self.order_among(
                    tier,
                    warp.iter_mut().filter(|thread| mask >> (thread.id.thread % 32) & 1 == 1),
                );
            } else if op != Op::Gather {
                self.counter.counts.shuffles += 1;
            }
            any_met = true;
        }
        any_met
    }

    /// For a block in which no thread can run. Lets it through its barrier and gives true, or
    /// gives false if it is done or waits for its cluster.
    pub(crate) fn meet_in_block(&mut self, block: &mut Block) -> Result<bool, Box<Fault>> {
        let Some((request, site)) = block.threads.iter().find_map(Thread::waiting) else {
            return Ok(false);
        };
        // A cluster's barrier, unlike a block's, may be reached from different lines.
        let is_here = |(other, other_site): (Request, SiteId)| {
            other.op == request.op && (other_site == site || request.op != Op::Barrier)
        };
        match (request.op, block.threads.iter().filter_map(Thread::waiting).all(is_here)) {
            (Op::ClusterStart | Op::ClusterBarrier, true) => Ok(false),
            (Op::Barrier, true) => {
                let votes = block
                    .threads
                    .iter()
                    .filter_map(Thread::waiting)
                    .map(|(request, _)| request.value)
                    .sum();
                self.order_among(Tier::Block, block.threads.iter_mut());
                self.pass(block, votes);
                Ok(true)
            }
            _ => Err(self.stuck_block(&block.threads)),
        }
    }

    /// For a cluster in which every block is done or at the cluster's barrier. True if it goes on.
    pub(crate) fn meet_in_cluster(&mut self, cluster: &mut Cluster) -> Result<bool, Box<Fault>> {
        let blocks = cluster.blocks.iter();
        let mut firsts = blocks.filter_map(|block| block.threads.iter().find(|it| !it.is_done()));
        let Some(waiter) = firsts.next() else { return Ok(false) };
        let op_of = |thread: &Thread| thread.waiting().map(|(request, _)| request.op);
        if let Some(absent) = firsts.find(|thread| op_of(thread) != op_of(waiter)) {
            return Err(self.stuck(
                waiter,
                absent,
                "the cluster's barrier",
                "Every block of a cluster must reach the same kind of barrier, or return.",
            ));
        }
        if op_of(waiter) == Some(Op::ClusterBarrier) {
            self.order_among(
                Tier::Cluster,
                cluster.blocks.iter_mut().flat_map(|block| &mut block.threads),
            );
            cluster.shared.iter_mut().for_each(|shared| shared.visit = None);
        }
        cluster.has_met = true;
        cluster.blocks.iter_mut().for_each(|block| self.pass(block, 0));
        Ok(true)
    }

    fn order_among<'t, 'f: 't>(
        &mut self,
        tier: Tier,
        threads: impl Iterator<Item = &'t mut Thread<'f>>,
    ) {
        let mut threads: Vec<_> = threads.map(|thread| (thread.id, &mut thread.knows)).collect();
        self.order.meet(tier, &mut threads);
    }

    fn pass(&mut self, block: &mut Block, reply: u64) {
        if block.threads.iter().all(Thread::is_done) {
            return;
        }
        for thread in block.threads.iter_mut().filter(|thread| !thread.is_done()) {
            thread.state = State::Ready(reply);
        }
        block.phase += 1;
        self.counter.counts.barriers += 1;
    }
}
