//! Counts what a kernel asks of the memory system, a warp's request at a time.

use serde::{Deserialize, Serialize};

use super::{shadow::Touch, sites::SiteId};

const SECTOR_BYTES: usize = 32;
const BANKS: usize = 32;
const BANK_BYTES: usize = 4;

/// What kernels did, as written. Caches and time play no part in these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Counts {
    /// Kernel launches.
    pub launches: u64,
    /// Reads of global memory.
    pub reads: Traffic,
    /// Writes to global memory.
    pub writes: Traffic,
    /// Extra turns that shared memory needs because lanes want different words of one bank.
    pub bank_conflicts: u64,
    /// Atomic operations, one for each thread that makes one.
    pub atomics: u64,
    /// Block and cluster barriers, one for each block that passes one.
    pub barriers: u64,
    /// Shuffles and votes, one for each warp that makes one.
    pub shuffles: u64,
}

/// Traffic with global memory in one direction.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Traffic {
    /// Bytes asked for. Lanes of one request that want the same bytes count once.
    pub bytes: u64,
    /// Instructions that a warp issued.
    pub requests: u64,
    /// The 32-byte sectors that each request touched, summed.
    pub sectors: u64,
}

/// The accesses that the lanes of the running warp have made at one site.
#[derive(Default)]
struct Batch {
    is_shared: bool,
    width: usize,
    lanes: [Vec<usize>; 32],
    is_listed: bool,
}

/// Lanes run one after another here. Each lane's n-th access at a site is taken to belong to the
/// same instruction of the warp, as it would on a card.
#[derive(Default)]
pub(super) struct Counter {
    pub(super) counts: Counts,
    /// Four to a site: global and shared, read and write.
    batches: Vec<Batch>,
    listed: Vec<usize>,
}

impl Counter {
    /// Notes a lane's access, and gives how many it has made at this site since the last flush.
    #[inline]
    pub(super) fn note(
        &mut self,
        site: SiteId,
        touch: Touch,
        is_shared: bool,
        lane: usize,
        address: usize,
        width: usize,
    ) -> usize {
        let index =
            4 * usize::from(site) + 2 * usize::from(is_shared) + usize::from(touch.changes());
        if index >= self.batches.len() {
            self.batches.resize_with(index + 1, Batch::default);
        }
        let batch = &mut self.batches[index];
        if !batch.is_listed {
            (batch.is_listed, batch.is_shared, batch.width) = (true, is_shared, width);
            self.listed.push(index);
        }
        batch.lanes[lane].push(address);
        batch.lanes[lane].len() - 1
    }

    /// Turns the noted accesses into requests. Called when every lane has had its turn.
    pub(super) fn flush(&mut self) {
        let mut addresses = Vec::new();
        for index in self.listed.drain(..) {
            let batch = &mut self.batches[index];
            for request in 0..batch.lanes.iter().map(Vec::len).max().unwrap_or(0) {
                // Shared memory serves 128 bytes a turn, so wide accesses go a few lanes at a time.
                let together =
                    if batch.is_shared { (BANKS * BANK_BYTES / batch.width).min(32) } else { 32 };
                for lanes in batch.lanes.chunks(together) {
                    addresses.clear();
                    addresses.extend(lanes.iter().filter_map(|lane| lane.get(request)));
                    addresses.sort_unstable();
                    if batch.is_shared {
                        self.counts.bank_conflicts += bank_conflicts(&addresses, batch.width);
                    } else {
                        let traffic = if index % 2 == 1 {
                            &mut self.counts.writes
                        } else {
                            &mut self.counts.reads
                        };
                        traffic.requests += 1;
                        traffic.bytes += (distinct(&addresses, 1).count() * batch.width) as u64;
                        traffic.sectors += distinct(&addresses, SECTOR_BYTES).count() as u64;
                    }
                }
            }
            batch.lanes.iter_mut().for_each(Vec::clear);
            batch.is_listed = false;
        }
    }
}

/// The different units of `unit` bytes that sorted addresses fall in.
#[inline(always)]
fn distinct(sorted: &[usize], unit: usize) -> impl Iterator<Item = usize> {
    sorted.chunk_by(move |a, b| a / unit == b / unit).map(move |run| run[0] / unit)
}

fn bank_conflicts(sorted: &[usize], width: usize) -> u64 {
    // An access is aligned to its width, so two that share any bank share their first.
    let unit = width.max(BANK_BYTES);
    let mut words_in_bank = [0u64; BANKS];
    for word in distinct(sorted, unit) {
        words_in_bank[word * unit / BANK_BYTES % BANKS] += 1;
    }
    words_in_bank.into_iter().max().unwrap_or(0).saturating_sub(1)
}
