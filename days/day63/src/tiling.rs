//! The shape of the tiles that steps 8 to 13 work in. `tile.cuh` has the other side of it.

use kernel_days::device::{Card, WARP};

use crate::job::{Job, Sizes};

const SECTOR_BYTES: usize = 32;
/// A tile has a few numbers in shared memory for each of its channels and groups.
const WIDEST_BAND: usize = 1024;
const MOST_GROUPS: usize = 256;
/// The most that a kernel may declare in `__shared__` arrays.
const STATIC_SHARED_BYTES: usize = 48 << 10;

/// A band of channels by a chunk of pixels, and the threads that share it.
#[derive(Clone, Copy)]
pub(crate) struct Tiling<'a> {
    job: &'a Job<'a>,
    /// Elements in a pack.
    n: usize,
    /// Channels in a tile.
    band: usize,
    /// Threads in a column.
    lanes: usize,
    /// Pixels in a tile.
    pub(crate) length: usize,
    /// The most packs that a thread keeps in registers, of all the inputs together.
    in_registers: usize,
}

/// What a schedule would like its tiles to be.
#[derive(Clone, Copy)]
pub(crate) struct Wish {
    /// The least width of a band, if the channels are last.
    pub(crate) band_bytes: usize,
    pub(crate) threads: usize,
    /// For each thread, of all the inputs together. Both are multiples of 4.
    pub(crate) packs: usize,
    pub(crate) in_registers: usize,
}

impl<'a> Tiling<'a> {
    /// Tiles as long as the image. Their band is whole groups, unless one is too wide for that.
    /// With channels last, it is at least `band_bytes` wide if it can be.
    pub(crate) fn new(job: &'a Job<'a>, band_bytes: usize) -> Self {
        Self::with_band(job, band_bytes, SECTOR_BYTES, usize::MAX)
    }

    /// The same with short packs and bands that may split a sector, for many threads with little
    /// to do.
    pub(crate) fn narrow(job: &'a Job<'a>) -> Self {
        Self { in_registers: 8, ..Self::with_band(job, SECTOR_BYTES, SECTOR_BYTES / 2, 4) }
    }

    fn with_band(job: &'a Job<'a>, band_bytes: usize, grain: usize, most_in_pack: usize) -> Self {
        let Sizes { groups, group_channels, pixels, .. } = job.sizes;
        let (channels, size) = (job.sizes.channels(), job.dtype.size());
        let n = match job.options.channels_last {
            true => job.alignment.even_pack(channels).min(most_in_pack),
            // Loose ends pay only in a run of several packs.
            false if pixels >= 32 => job.alignment.ragged_pack(),
            false => job.alignment.even_pack(pixels),
        };
        // ANCHOR: band
        // The fewest groups that fill a block, and with channels last whole sectors of a pixel.
        let is_enough = |band: usize| match job.options.channels_last {
            true => (band * size).is_multiple_of(grain) && band * size >= band_bytes,
            false => band * pixels.div_ceil(2 * n) >= 2 * WARP,
        };
        let width = if job.options.channels_last { n } else { 1 };
        let bands = (1..=MOST_GROUPS.min(WIDEST_BAND / group_channels))
            .filter(|&count| groups.is_multiple_of(count))
            .map(|count| count * group_channels)
            .filter(|band| band.is_multiple_of(width));
        let whole_groups = bands.clone().find(|&band| is_enough(band)).or_else(|| bands.max());
        // ANCHOR_END: band
        let band = whole_groups.unwrap_or(channels.min(WARP * width));
        Self { job, n, band, lanes: 1, length: pixels, in_registers: 4 }
    }

    pub(crate) fn has_whole_groups(&self) -> bool {
        self.band.is_multiple_of(self.job.sizes.group_channels)
            && self.job.sizes.channels().is_multiple_of(self.band)
    }

    /// Cuts each band into at most this many chunks, for blocks of about `threads`.
    pub(crate) fn in_chunks(self, chunks: usize, threads: usize) -> Self {
        // A long chunk is whole cache lines, so that blocks seldom write to the same.
        let (pixels, pack) = (self.job.sizes.pixels, self.n / self.width());
        let is_long = !self.job.options.channels_last && pixels / chunks >= 64 * pack;
        let length =
            pixels.div_ceil(chunks).next_multiple_of(if is_long { 8 * pack } else { pack });
        Self { length: length.min(pixels), ..self }.for_threads(threads)
    }

    /// Tiles of a fixed size, however many that makes. On a card with little shared memory they
    /// are shorter than `wish`, so that two blocks still fit.
    pub(crate) fn sized(job: &'a Job<'a>, wish: Wish) -> Self {
        let Wish { band_bytes, threads, packs, in_registers } = wish;
        let whole = Self { in_registers, ..Self::new(job, band_bytes) }.for_threads(threads);
        let chunks = whole.column_packs().div_ceil(whole.lanes * packs / job.inputs);
        let tiling = whole.in_chunks(chunks, threads);
        let is_crowded = tiling.blocks_that_fit(1) < 2 && packs > in_registers;
        if is_crowded { Self::sized(job, Wish { packs: packs - 4, ..wish }) } else { tiling }
    }

    fn for_threads(self, threads: usize) -> Self {
        let wanted = (threads / self.columns()).min(self.column_packs().div_ceil(2)).max(1);
        let lanes = match self.job.options.channels_last {
            true => wanted,
            // The nearest power of two, so that a warp's lanes do not straddle two channels.
            false => 1 << (wanted * 3 / 2).min(Card::BLOCK_THREADS / self.columns()).ilog2(),
        };
        Self { lanes, ..self }
    }

    /// Of all samples together.
    pub(crate) fn bands(&self) -> usize {
        self.job.sizes.samples * self.job.sizes.channels().div_ceil(self.band)
    }

    pub(crate) fn band_bytes(&self) -> usize {
        self.job.bytes(self.band * self.job.sizes.pixels)
    }

    pub(crate) fn chunks(&self) -> usize {
        self.job.sizes.pixels.div_ceil(self.length)
    }

    pub(crate) fn threads(&self) -> usize {
        (self.columns() * self.lanes).next_multiple_of(WARP)
    }

    /// The dynamic shared memory that a block needs.
    pub(crate) fn stash_bytes(&self) -> usize {
        self.job.bytes((self.thread_packs() - self.register_packs()) * self.threads() * self.n)
    }

    /// How many blocks a multiprocessor is sure to hold at once, if a cluster has this many.
    pub(crate) fn blocks_that_fit(&self, cluster: usize) -> usize {
        let groups = self.band.div_ceil(self.job.sizes.group_channels);
        // The kernels' shared arrays: of_thread, of_channel, of_group, and of_block or a second
        // of_group.
        let summaries = self.width() * self.threads() + self.band + groups + groups * cluster;
        let static_bytes = 4 * self.job.summary_floats() * summaries + 64;
        if static_bytes > STATIC_SHARED_BYTES {
            return 0;
        }
        // The driver keeps 1 KiB for each block. `Layout::THREADS_TO_FIT` bounds the registers.
        let bytes = static_bytes + self.stash_bytes() + 1024;
        let threads_to_fit = if self.job.options.channels_last { 512 } else { 1024 };
        (self.job.device.card().shared_bytes / bytes)
            .min((threads_to_fit / self.threads()).clamp(1, 16))
    }

    /// The kernels' `Pass, Layout`.
    pub(crate) fn types(&self) -> String {
        let Self { job, n, band, lanes, .. } = *self;
        let Sizes { groups, group_channels, pixels, .. } = job.sizes;
        let pass = if job.is_backward() { "Backward" } else { "Forward" };
        let activation = if job.options.silu { "Silu" } else { "Identity" };
        let (in_registers, stash) = (self.register_packs(), self.stash_bytes() > 0);
        let tiling = format!(
            "Tiling<{groups}, {group_channels}, {band}, {lanes}, {n}, {in_registers}, {stash}>"
        );
        let layout = match job.options.channels_last {
            true => format!("ChannelsLast<{tiling}>"),
            false => format!("ChannelsFirst<{tiling}, {}>", job.alignment.even_pack(pixels) < n),
        };
        format!("{pass}<{}, {activation}>, {layout}", job.types())
    }

    /// Channels in a column.
    fn width(&self) -> usize {
        if self.job.options.channels_last { self.n } else { 1 }
    }

    fn columns(&self) -> usize {
        self.band / self.width()
    }

    fn column_packs(&self) -> usize {
        (self.length * self.width() / self.n).max(1)
    }

    fn thread_packs(&self) -> usize {
        self.column_packs().div_ceil(self.lanes)
    }

    fn register_packs(&self) -> usize {
        self.thread_packs().min(self.in_registers / self.job.inputs)
    }
}
