//! The rules for how many blocks and threads share a row, and for when it is cut into chunks.

use kernel_days::{DType, Rows, device::Gpu};

use super::{
    group::{Load, REGISTER_VECTORS, ThreadGroup},
    plan::RowPlan,
};
use crate::alignment::Alignment;

/// A block, unless its part of a row is very large.
const THREADS: usize = 256;
/// A block's part of a long row. Three such blocks fit on an H100's SM, so that some
/// are always loading while others store.
pub const PART_BYTES: usize = 80 << 10;

/// The most that a thread takes alone, of all the inputs.
const SHORT_ROW_BYTES: usize = 256;

/// Some tensors' rows, as far as a [`RowPlan`] depends on them.
#[derive(Clone, Copy, Debug)]
pub struct RowPlanner<'a> {
    gpu: &'a Gpu,
    rows: usize,
    columns: usize,
    /// A whole row, of all the inputs.
    row: Load,
    n: usize,
    is_peeled: bool,
    /// Whether every tensor's rows touch, and begin on a whole vector.
    is_one_run: bool,
}

impl<'a> RowPlanner<'a> {
    /// For so many `inputs` of one shape and type, which are read in vectors of `n` elements.
    pub fn new(
        gpu: &'a Gpu,
        [rows, columns]: [usize; 2],
        dtype: DType,
        inputs: usize,
        n: usize,
    ) -> Self {
        let row = Load { vectors: columns / n, vector_bytes: n * dtype.size(), inputs };
        Self {
            gpu,
            rows,
            columns,
            row,
            n,
            is_peeled: !columns.is_multiple_of(n),
            is_one_run: false,
        }
    }

    /// For the tensors that are read and the one that is written, in the widest vectors that they
    /// allow.
    pub fn of_rows(
        gpu: &'a Gpu,
        first: &Rows,
        second: Option<&Rows>,
        output: Option<&Rows>,
    ) -> Self {
        let others: Vec<_> = second.into_iter().chain(output).collect();
        let (alignment, inputs) = (Alignment::of_rows(first, &others), 1 + second.iter().len());
        let ((rows, columns), n) = (first.shape().rows_and_columns(), alignment.peeled_width());
        let planner = Self::new(gpu, [rows, columns], first.dtype(), inputs, n);
        let is_one_run = others
            .iter()
            .chain([&first])
            .all(|tensor| tensor.stride() == columns && tensor.span().address().is_multiple_of(16));
        Self { is_peeled: alignment.even_width(columns) < n, is_one_run, ..planner }
    }

    // ANCHOR: cluster_size
    /// The size of a row's cluster. Its blocks wait for each other, so do without one while two
    /// rows fit on an SM.
    pub fn blocks(&self) -> usize {
        let bytes = self.row.bytes();
        let is_light = bytes <= self.gpu.bytes_when_two_fit();
        self.gpu.cluster_for(
            self.rows,
            bytes,
            if is_light { 1 } else { bytes.div_ceil(PART_BYTES) },
        )
    }

    /// Enough to keep the row in registers. In a short row, a lane for every two vectors, and no
    /// fewer than the two that it takes to fill a sector.
    fn threads(&self, blocks: usize) -> usize {
        let Load { vectors, inputs, .. } = self.row;
        let threads = (vectors * inputs).div_ceil(blocks * REGISTER_VECTORS);
        let threads = threads.max(vectors.div_ceil(2).min(16)).max(vectors.min(2));
        threads.next_power_of_two().min(most_threads(self.row.bytes() / blocks))
    }
    // ANCHOR_END: cluster_size

    /// The same where combining the threads' partial results takes as long as several vectors do,
    /// so each gets 8 to 20. But a short row still needs a few lanes, and a small job all the
    /// threads that it can get.
    pub fn few_threads(&self, blocks: usize) -> usize {
        let vectors = self.row.vectors.div_ceil(blocks);
        let spare = 1024 * self.gpu.sms / (self.rows * blocks);
        let threads = vectors.div_ceil(16).max(vectors.div_ceil(2).min(16.max(spare / 2)));
        threads.next_power_of_two().min(most_threads(vectors * self.row.vector_bytes))
    }

    /// A thread group for each row, of fewer threads if that gives none more than `vectors_each`.
    pub fn whole_rows(self, vectors_each: usize) -> RowPlan<'a> {
        self.in_clusters(self.blocks(), vectors_each)
    }

    /// The same with [`Self::few_threads`].
    pub fn whole_rows_by_few(self) -> RowPlan<'a> {
        let blocks = self.blocks();
        self.plan(ThreadGroup::new(self.few_threads(blocks), blocks, self.row), 1, self.columns)
    }

    /// The same for a kernel that prefetches. Its clusters start so quickly that two blocks beat
    /// one large one, unless memory is too fast to hide their waiting for each other.
    pub fn prefetched_rows(self, vectors_each: usize) -> RowPlan<'a> {
        if self.gpu.has_fast_memory() {
            return self.whole_rows(vectors_each);
        }
        let bytes = self.row.bytes();
        self.in_clusters(
            self.gpu.cluster_for(self.rows, bytes, bytes.div_ceil(PART_BYTES)),
            vectors_each,
        )
    }

    /// Whole rows with room for the kernels' `Kept`, which widens one 16-bit input to f32, and so
    /// takes that of one more. `None` unless an SM then holds enough threads to keep it busy.
    pub fn kept_rows(self) -> Option<RowPlan<'a>> {
        const THREADS_AN_SM: usize = 512;
        const IN_REGISTERS: usize = REGISTER_VECTORS / 2;
        let row = Load { inputs: self.row.inputs + 1, ..self.row };
        // Arithmetic is the limit, so a thread takes as many vectors as there is room for.
        let staged = self.gpu.shared_bytes / (THREADS_AN_SM * row.vector_bytes * row.inputs);
        let vectors_each = (IN_REGISTERS + staged).min(12);
        let fewest = row.vectors.div_ceil(vectors_each).next_power_of_two();
        // A small job wants more, but not at the price of a cluster of 16.
        let size = self.threads_for(row.vectors, vectors_each).min(1024).max(fewest);
        let blocks = match size {
            ..=THREADS => 1,
            512 | 1024 => size / (THREADS / 2),
            _ => size / THREADS,
        };
        let blocks = blocks.min(self.gpu.cluster_blocks);
        let threads = (size / blocks).min(THREADS_AN_SM);
        let group = ThreadGroup::with_registers(threads, blocks, row, IN_REGISTERS);
        let has_16_bits = row.vector_bytes == 2 * self.n;
        (has_16_bits && group.stages_within(THREADS_AN_SM, self.gpu.shared_bytes))
            .then(|| self.plan(group, 1, self.columns))
    }

    /// A thread for each row, if they are so short that they would be mostly head and tail.
    pub fn short_rows(self) -> Option<RowPlan<'a>> {
        let Load { vector_bytes, inputs, .. } = self.row;
        let bytes = self.columns * vector_bytes / self.n * inputs;
        let is_short = self.is_peeled && (1..=SHORT_ROW_BYTES).contains(&bytes);
        let plan = self.plan(ThreadGroup::of_one(bytes), 1, self.columns);
        (is_short && self.is_one_run).then_some(RowPlan { is_short, ..plan })
    }

    /// Rows in chunks that give a block's threads up to `vectors_each`. A short row stays whole.
    pub fn in_chunks(self, vectors_each: usize) -> RowPlan<'a> {
        let vectors_each = self.affordable(vectors_each);
        // Of one length, give or take a cache line, so that the last is not nearly empty.
        let chunks = self.columns.div_ceil(THREADS * vectors_each * self.n).max(1);
        let length = self.columns.div_ceil(chunks).max(1).next_multiple_of(8 * self.n);
        let chunk = Load { vectors: self.row.vectors.min(length / self.n), ..self.row };
        let threads =
            if chunks > 1 { THREADS } else { self.threads_for(chunk.vectors, vectors_each) };
        self.plan(ThreadGroup::new(threads.min(THREADS), 1, chunk), chunks, length)
    }

    /// Rows in chunks that exactly fill a block's registers.
    pub fn in_register_chunks(self) -> RowPlan<'a> {
        let chunk = Load { vectors: THREADS * REGISTER_VECTORS / self.row.inputs, ..self.row };
        let length = chunk.vectors * self.n;
        self.plan(ThreadGroup::new(THREADS, 1, chunk), self.columns.div_ceil(length), length)
    }

    fn in_clusters(self, blocks: usize, vectors_each: usize) -> RowPlan<'a> {
        let wanted = self.threads_for(self.row.vectors.div_ceil(blocks), vectors_each);
        self.plan(
            ThreadGroup::new(self.threads(blocks).min(wanted), blocks, self.row),
            1,
            self.columns,
        )
    }

    fn plan(self, group: ThreadGroup, chunks: usize, chunk_length: usize) -> RowPlan<'a> {
        let Self { gpu, rows, columns, n, is_peeled, .. } = self;
        RowPlan { gpu, rows, columns, n, is_peeled, is_short: false, group, chunks, chunk_length }
    }

    /// Each thread pays for finding its row and for combining, so it wants many vectors. But a
    /// small job is better spread over two waves: in one, all blocks load and then all compute.
    fn affordable(&self, vectors_each: usize) -> usize {
        let in_two_waves = (self.rows * self.row.vectors).div_ceil(2 * 1024 * self.gpu.sms);
        vectors_each.min(in_two_waves.max(2))
    }

    /// A short run still gets enough lanes to fill a sector or two, and a longer one a cache line.
    fn threads_for(&self, vectors: usize, vectors_each: usize) -> usize {
        let least = if vectors >= 32 { 8 } else { vectors.div_ceil(2).min(4).max(vectors.min(2)) };
        vectors.div_ceil(self.affordable(vectors_each)).max(least).next_power_of_two()
    }
}

/// In a block that holds so many bytes.
fn most_threads(bytes: usize) -> usize {
    if bytes <= PART_BYTES { THREADS } else { 2 * THREADS }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_planner<T>(shape: [usize; 2], inputs: usize, plan: fn(RowPlanner) -> T) -> T {
        plan(RowPlanner::new(&Gpu::h100(), shape, DType::Bf16, inputs, 8))
    }

    #[test]
    fn a_small_job_gets_the_threads_for_two_waves() {
        let threads = |rows| with_planner([rows, 1000], 2, |it| it.whole_rows(12).group.size());
        assert_eq!([threads(100_000), threads(7000)], [16, 32]);
    }

    #[test]
    fn kept_rows_of_any_length_give_a_thread_5_to_11_vectors() {
        for columns in (512..360_000).step_by(997) {
            let size =
                with_planner([1 << 20, columns], 2, |it| it.kept_rows().unwrap().group.size());
            assert!((5..=11).contains(&(columns / 8 / size)), "{columns}: {size}");
        }
    }

    #[test]
    fn gpt2s_row_takes_two_blocks_on_an_h100_and_one_on_an_h200() {
        let threads = |name| {
            let gpu = Gpu::named(name).unwrap();
            let plan = RowPlanner::new(&gpu, [8192, 50_257], DType::Bf16, 1, 8).prefetched_rows(4);
            plan.group.to_string()
        };
        assert!(threads("H100").contains("<256, 2>") && threads("H200").contains("<512, 1>"));
    }
}
