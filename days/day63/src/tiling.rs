//! The shape of the tiles that steps 8 to 13 work in. `tile.cuh` has the other side of it.

use kernel_days::device::{Gpu, WARP};

use crate::job::{Job, Sizes};

const SECTOR_BYTES: usize = 32;
/// A tile has a few numbers in shared memory for each of its channels and groups.
const MOST_CHANNELS: usize = 1024;
const MOST_GROUPS: usize = 256;
/// The most that a kernel may declare in `__shared__` arrays.
pub(crate) const STATIC_SHARED_BYTES: usize = 48 << 10;

/// A tile of channels by a chunk of pixels, and the threads that share it.
#[derive(Clone, Copy)]
pub(crate) struct Tiling<'a> {
    job: &'a Job<'a>,
    /// Elements in a vector.
    n: usize,
    /// Channels in a tile.
    tile_channels: usize,
    /// Threads in a column.
    lanes: usize,
    /// Pixels in a tile.
    pub(crate) length: usize,
    /// The most vectors that a thread keeps in registers, of all the inputs together.
    in_registers: usize,
}

/// What a schedule would like its tiles to be.
#[derive(Clone, Copy)]
pub(crate) struct Wish {
    /// The least width of a channel tile, if the channels are last.
    pub(crate) channel_tile_bytes: usize,
    pub(crate) threads: usize,
    /// For each thread, of all the inputs together. Both are multiples of 4.
    pub(crate) vectors: usize,
    pub(crate) in_registers: usize,
}

impl<'a> Tiling<'a> {
    /// Tiles as long as the image. Their channel tile is whole groups, unless one is too wide for
    /// that. With channels last, it is at least `channel_tile_bytes` wide if it can be.
    pub(crate) fn new(job: &'a Job<'a>, channel_tile_bytes: usize) -> Self {
        Self::with_channels(job, channel_tile_bytes, SECTOR_BYTES, usize::MAX)
    }

    /// The same with short vectors and channel tiles that may split a sector, for many threads with
    /// little to do.
    pub(crate) fn narrow(job: &'a Job<'a>) -> Self {
        Self { in_registers: 8, ..Self::with_channels(job, SECTOR_BYTES, SECTOR_BYTES / 2, 4) }
    }

    fn with_channels(
        job: &'a Job<'a>,
        channel_tile_bytes: usize,
        grain: usize,
        widest_vector: usize,
    ) -> Self {
        let Sizes { groups, group_channels, pixels, .. } = job.sizes;
        let (channels, size) = (job.sizes.channels(), job.dtype.size());
        let n = match job.options.channels_last {
            true => job.alignment.even_width(channels).min(widest_vector),
            // Peeling pays only in a run of several vectors.
            false if pixels >= 32 => job.alignment.peeled_width(),
            false => job.alignment.even_width(pixels),
        };
        // ANCHOR: tile_channels
        // The fewest groups that fill a block, and with channels last whole sectors of a pixel.
        let is_enough = |tile_channels: usize| match job.options.channels_last {
            true => {
                (tile_channels * size).is_multiple_of(grain)
                    && tile_channels * size >= channel_tile_bytes
            }
            false => tile_channels * pixels.div_ceil(2 * n) >= 2 * WARP,
        };
        let width = if job.options.channels_last { n } else { 1 };
        let channel_tiles = (1..=MOST_GROUPS.min(MOST_CHANNELS / group_channels))
            .filter(|&count| groups.is_multiple_of(count))
            .map(|count| count * group_channels)
            .filter(|tile_channels| tile_channels.is_multiple_of(width));
        let whole_groups = channel_tiles
            .clone()
            .find(|&tile_channels| is_enough(tile_channels))
            .or_else(|| channel_tiles.max());
        // ANCHOR_END: tile_channels
        let tile_channels = whole_groups.unwrap_or(channels.min(WARP * width));
        Self { job, n, tile_channels, lanes: 1, length: pixels, in_registers: 4 }
    }

    pub(crate) fn has_whole_groups(&self) -> bool {
        self.tile_channels.is_multiple_of(self.job.sizes.group_channels)
            && self.job.sizes.channels().is_multiple_of(self.tile_channels)
    }

    /// Cuts each channel tile into at most this many chunks, for blocks of about `threads`.
    pub(crate) fn in_chunks(self, chunks: usize, threads: usize) -> Self {
        // A long chunk is whole cache lines, so that blocks seldom write to the same.
        let (pixels, width) = (self.job.sizes.pixels, self.n / self.width());
        let is_long = !self.job.options.channels_last && pixels / chunks >= 64 * width;
        let length =
            pixels.div_ceil(chunks).next_multiple_of(if is_long { 8 * width } else { width });
        Self { length: length.min(pixels), ..self }.for_threads(threads)
    }

    /// Tiles of a fixed size, however many that makes. On a GPU with little shared memory they
    /// are shorter than `wish`, so that two blocks still fit.
    pub(crate) fn sized(job: &'a Job<'a>, wish: Wish) -> Self {
        let Wish { channel_tile_bytes, threads, vectors, in_registers } = wish;
        let whole =
            Self { in_registers, ..Self::new(job, channel_tile_bytes) }.for_threads(threads);
        let chunks = whole.column_vectors().div_ceil(whole.lanes * vectors / job.inputs);
        let tiling = whole.in_chunks(chunks, threads);
        let is_crowded = tiling.blocks_that_fit(1) < 2 && vectors > in_registers;
        if is_crowded { Self::sized(job, Wish { vectors: vectors - 4, ..wish }) } else { tiling }
    }

    /// Tiles as long as the image for blocks of up to `threads`, from the narrowest up. Their channel
    /// tile is whole groups or an even part of one.
    pub(crate) fn within_or_across_groups(
        job: &'a Job<'a>,
        channel_tile_bytes: usize,
        threads: usize,
    ) -> impl Iterator<Item = Self> + Clone {
        let (usual, size) = (Self::new(job, 0), job.dtype.size());
        let (channels, group_channels) = (job.sizes.channels(), job.sizes.group_channels);
        let is_even = move |&tile: &usize| {
            let in_groups =
                tile.is_multiple_of(group_channels) || group_channels.is_multiple_of(tile);
            in_groups && channels.is_multiple_of(tile) && tile / group_channels <= threads / 2
        };
        let is_wide = move |&tile: &usize| {
            let in_sectors = (tile * size).is_multiple_of(SECTOR_BYTES);
            !job.options.channels_last
                || tile == channels
                || in_sectors && tile * size >= channel_tile_bytes
        };
        let tiling = move |tile_channels: usize| {
            let lanes = threads / (tile_channels / usual.width());
            let lanes = if job.options.channels_last { lanes } else { 1 << lanes.ilog2() };
            Self { tile_channels, lanes, ..usual }
        };
        let widths = (1..=threads / 4).map(move |columns| columns * usual.width());
        widths.filter(is_even).filter(is_wide).map(tiling)
    }

    pub(crate) fn with_registers(self, in_registers: usize) -> Self {
        Self { in_registers, ..self }
    }

    /// The longest chunks of which a thread stages no more than so many vectors of each input.
    pub(crate) fn with_staged(self, staged: usize) -> Self {
        let vectors = self.lanes * (staged + self.in_registers / self.job.inputs);
        Self { length: vectors * self.n / self.width(), ..self }
    }

    /// At most so many chunks, for the same threads. None is cut so short that a thread lacks work.
    pub(crate) fn in_even_chunks(self, chunks: usize) -> Self {
        let (pixels, vector) = (self.job.sizes.pixels, self.n / self.width());
        let grain = if self.job.options.channels_last { 1 } else { self.lanes.min(8) * vector };
        let least = self.lanes * vector * self.in_registers / self.job.inputs;
        let length = pixels.div_ceil(chunks).next_multiple_of(grain).max(least);
        Self { length: length.min(pixels), ..self }
    }

    /// Whether a channel has so few threads that their vectors fill no cache line.
    pub(crate) fn is_scattered(&self) -> bool {
        !self.job.options.channels_last && self.lanes < 4 && self.column_vectors() >= 8
    }

    /// The channel tiles in a group.
    pub(crate) fn span(&self) -> usize {
        self.job.sizes.group_channels.div_ceil(self.tile_channels)
    }

    /// The groups that a channel tile reaches into.
    pub(crate) fn groups(&self) -> usize {
        self.tile_channels.div_ceil(self.job.sizes.group_channels)
    }

    fn for_threads(self, threads: usize) -> Self {
        let wanted = (threads / self.columns()).min(self.column_vectors().div_ceil(2)).max(1);
        let lanes = match self.job.options.channels_last {
            true => wanted,
            // The nearest power of two, so that a warp's lanes do not straddle two channels.
            false => 1 << (wanted * 3 / 2).min(Gpu::BLOCK_THREADS / self.columns()).ilog2(),
        };
        Self { lanes, ..self }
    }

    /// Of all samples together.
    pub(crate) fn channel_tiles(&self) -> usize {
        self.job.sizes.samples * self.job.sizes.channels().div_ceil(self.tile_channels)
    }

    pub(crate) fn channel_tile_bytes(&self) -> usize {
        self.job.bytes(self.tile_channels * self.job.sizes.pixels)
    }

    pub(crate) fn chunks(&self) -> usize {
        self.job.sizes.pixels.div_ceil(self.length)
    }

    pub(crate) fn threads(&self) -> usize {
        (self.columns() * self.lanes).next_multiple_of(WARP)
    }

    /// The dynamic shared memory that a block needs.
    pub(crate) fn staged_bytes(&self) -> usize {
        (self.thread_vectors() - self.register_vectors()) * self.bytes_a_vector()
    }

    /// What a block takes for each vector that its threads have of each input.
    pub(crate) fn bytes_a_vector(&self) -> usize {
        self.job.bytes(self.threads() * self.n)
    }

    /// How many blocks an SM is sure to hold at once, if a cluster has this many.
    pub(crate) fn blocks_that_fit(&self, cluster: usize) -> usize {
        let groups = self.groups();
        // The kernels' shared arrays: of_thread, of_channel, of_group, and of_block or a second
        // of_group.
        let partials =
            self.width() * self.threads() + self.tile_channels + groups + groups * cluster;
        let static_bytes = 4 * self.job.partial_floats() * partials + 64;
        if static_bytes > STATIC_SHARED_BYTES {
            return 0;
        }
        // The driver keeps 1 KiB for each block.
        let bytes = static_bytes + self.staged_bytes() + 1024;
        (self.job.device.gpu().shared_bytes / bytes)
            .min((self.job.threads_to_fit() / self.threads()).clamp(1, 16))
    }

    /// The kernels' `Pass, Layout`.
    pub(crate) fn types(&self) -> String {
        let Self { job, n, tile_channels, lanes, .. } = *self;
        let Sizes { groups, group_channels, pixels, .. } = job.sizes;
        let (in_registers, staged) = (self.register_vectors(), self.staged_bytes() > 0);
        let tiling = format!(
            "Tiling<{groups}, {group_channels}, {tile_channels}, {lanes}, {n}, {in_registers}, {staged}>"
        );
        let layout = match job.options.channels_last {
            true => format!("ChannelsLast<{tiling}>"),
            false => format!("ChannelsFirst<{tiling}, {}>", job.alignment.even_width(pixels) < n),
        };
        format!("{}, {layout}", job.pass(job.options.silu))
    }

    /// Channels in a column.
    pub(crate) fn width(&self) -> usize {
        if self.job.options.channels_last { self.n } else { 1 }
    }

    pub(crate) fn columns(&self) -> usize {
        self.tile_channels / self.width()
    }

    fn column_vectors(&self) -> usize {
        (self.length * self.width() / self.n).max(1)
    }

    fn thread_vectors(&self) -> usize {
        self.column_vectors().div_ceil(self.lanes)
    }

    fn register_vectors(&self) -> usize {
        self.thread_vectors().min(self.in_registers / self.job.inputs)
    }
}
