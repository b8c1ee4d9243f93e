//! The steps, and the launch shape that each takes for a job.

use kernel_days::{
    DType, Error, Result,
    course::Step,
    device::{Card, Feature, Kernel, Launch},
};

const BLOCK_PER_GROUP: Step = Step::new("01_block_per_group", "a tree of sums and squares")
    .weakness("E[x²] - E[x]² cancels when the mean dwarfs the spread");
const STABLE_MOMENTS: Step = Step::new("02_stable_moments", "merge moments by shuffles");
const WIDE_ACCESS: Step = Step::new("03_wide_access", "16 bytes an access");
const ONE_READ: Step = Step::new("04_one_read", "keep the group on chip");
const CLUSTER: Step = Step::new("05_cluster", "share it among blocks").needs(&[Feature::Clusters]);
const REGISTERS_TOO: Step = Step::new("06_registers_too", "hold some in registers");
const RAGGED_ENDS: Step = Step::new("07_ragged_ends", "odd sizes at full width");

pub(crate) const STEPS: &[Step] =
    &[BLOCK_PER_GROUP, STABLE_MOMENTS, WIDE_ACCESS, ONE_READ, CLUSTER, REGISTERS_TOO, RAGGED_ENDS];

const PACK_BYTES: usize = 16;
const WARP: usize = 32;
/// How many packs each thread keeps in registers, from step 6 on.
const IN_REGISTERS: usize = 4;
/// A block's share of a large group. Three such blocks fit on an H100's multiprocessor, so that
/// some are always loading while others store.
const SLICE_BYTES: usize = 80 << 10;
/// Set aside for the kernels' own small shared arrays.
const STATIC_SHARED_BYTES: usize = 1 << 10;

/// What the choice of a launch depends on.
pub(crate) struct Job<'a> {
    pub(crate) card: &'a Card,
    pub(crate) dtype: DType,
    pub(crate) parameter_dtype: DType,
    /// Of all samples together.
    pub(crate) groups: usize,
    /// Elements in a group.
    pub(crate) size: usize,
    pub(crate) pixels: usize,
    /// Of x and y.
    pub(crate) addresses: [u64; 2],
}

pub(crate) fn plan(step: &Step, job: &Job) -> Result<Launch> {
    match *step {
        BLOCK_PER_GROUP if job.size == 0 => unsupported("it cannot average an empty group"),
        BLOCK_PER_GROUP | STABLE_MOMENTS => Ok(job.kernel(step, &[]).on(job.groups, 256)),
        WIDE_ACCESS => {
            let threads = (job.packs() / 8).next_power_of_two().clamp(WARP, Card::BLOCK_THREADS);
            Ok(job.kernel(step, &[threads, job.widest_pack()]).on(job.groups, threads))
        }
        ONE_READ | CLUSTER | REGISTERS_TOO if job.widest_pack() < job.full_pack() => {
            unsupported("it needs every channel to begin on a 16-byte boundary")
        }
        RAGGED_ENDS
            if !job.addresses[0].abs_diff(job.addresses[1]).is_multiple_of(PACK_BYTES as u64) =>
        {
            unsupported("it needs x and y to lie equally far past a 16-byte boundary")
        }
        ONE_READ => on_chip(job, 1, 0, |threads| job.kernel(step, &[threads])),
        CLUSTER => {
            let blocks = job.blocks_per_group().max(2);
            on_chip(job, blocks, 0, |threads| job.kernel(step, &[threads, blocks]))
        }
        REGISTERS_TOO | RAGGED_ENDS => {
            let blocks = job.blocks_per_group();
            on_chip(job, blocks, IN_REGISTERS, |threads| {
                job.kernel(step, &[threads, blocks, IN_REGISTERS])
            })
        }
        // ANCHOR: best
        // `best`: one read if the group fits on chip, and two if it does not.
        _ => plan(&REGISTERS_TOO, job)
            .or_else(|_| plan(&RAGGED_ENDS, job))
            .or_else(|_| plan(&WIDE_ACCESS, job)),
        // ANCHOR_END: best
    }
}

/// A launch that keeps each group in the registers and shared memory of `blocks` blocks.
fn on_chip(
    job: &Job,
    blocks: usize,
    in_registers: usize,
    kernel: impl FnOnce(usize) -> Kernel,
) -> Result<Launch> {
    let slice_packs = job.packs().div_ceil(blocks).next_multiple_of(WARP);
    // About 8 to 20 packs a thread: with fewer, merging the threads' moments outweighs the work.
    let most_threads = if slice_packs * PACK_BYTES <= SLICE_BYTES { 256 } else { 512 };
    let threads = slice_packs.div_ceil(16).next_power_of_two().clamp(WARP, most_threads);
    let stash_bytes = slice_packs.saturating_sub(in_registers * threads) * PACK_BYTES;
    if stash_bytes + STATIC_SHARED_BYTES > job.card.shared_bytes {
        let place = if blocks == 1 { "one block".into() } else { format!("{blocks} blocks") };
        return unsupported(&format!(
            "a group of {} KiB does not fit in {place}",
            job.bytes() >> 10
        ));
    }
    Ok(kernel(threads).on(job.groups * blocks, threads).cluster(blocks).shared_bytes(stash_bytes))
}

impl Job<'_> {
    // ANCHOR: blocks
    fn blocks_per_group(&self) -> usize {
        // A cluster's blocks wait for each other, so do without one while two whole groups still
        // fit on a multiprocessor.
        let mut blocks =
            if self.bytes() <= 128 << 10 { 1 } else { self.bytes().div_ceil(SLICE_BYTES) };
        // A few groups would leave most of the card idle: split them further.
        while self.groups * blocks < 2 * self.card.multiprocessors
            && self.bytes() / blocks >= 16 << 10
        {
            blocks *= 2;
        }
        blocks.next_power_of_two().min(self.card.cluster_blocks)
    }
    // ANCHOR_END: blocks

    /// The most elements that one access can move with no pack crossing a channel's edge.
    fn widest_pack(&self) -> usize {
        let [x, y] = self.addresses.map(|address| address as usize / self.dtype.size());
        1 << (x | y | self.pixels | self.full_pack()).trailing_zeros()
    }

    fn full_pack(&self) -> usize {
        PACK_BYTES / self.dtype.size()
    }

    fn bytes(&self) -> usize {
        self.size * self.dtype.size()
    }

    fn packs(&self) -> usize {
        self.bytes() / PACK_BYTES
    }

    /// The step's `group_norm<T, W, constants...>`.
    fn kernel(&self, step: &Step, constants: &[usize]) -> Kernel {
        let constants: String = constants.iter().map(|constant| format!(", {constant}")).collect();
        let name = format!("group_norm<{}, {}{constants}>", self.dtype, self.parameter_dtype);
        Kernel::new(format!("day63/{}.cu", step.name), name)
    }
}

fn unsupported(reason: &str) -> Result<Launch> {
    Err(Error::Unsupported(reason.into()))
}
