//! How `best` keeps tiles on the whole chip, in `resident.cu`.

use kernel_days::{DType::I32, Result, args, device::WARP, unsupported};

use crate::{
    job::Job,
    kernels::RESIDENT,
    schedules::{self, TilePartials, grid},
    tiling::{STATIC_SHARED_BYTES, Tiling},
};

/// With channels last, the least that a tile takes of a pixel, in all its inputs together.
const CHANNEL_TILE_BYTES: usize = 256;
/// What the driver keeps of the shared memory for each block.
const DRIVER_BYTES: usize = 1024;
/// From the first block's start to the last's: about what it takes to load a round.
const STAGGER_NANOSECONDS: usize = 6000;

/// Tiles, and how an SM holds them.
#[derive(Clone, Copy)]
struct Plan<'a> {
    job: &'a Job<'a>,
    tiling: Tiling<'a>,
    side_by_side: usize,
}

pub(crate) fn resident<'a>(job: &Job<'a>) -> Result<TilePartials<'a>> {
    let Some(plan) = Plan::of(job) else {
        return unsupported("a group does not fit on the chip");
    };
    let (tiling, tiles) = (plan.tiling, grid(plan.tiles())?);
    let name = format!("resident<{}, {}>", tiling.types(), plan.side_by_side);
    let launch = RESIDENT.kernel(name).on(plan.room().min(tiles), tiling.threads());
    let launch = launch.shared_bytes(tiling.staged_bytes()).cooperative();

    let chunks = tiling.chunks();
    let mut of_tile = job.sums_channels.then(|| schedules::of_tile(job, chunks)).transpose()?;
    let shape = [job.sizes.all_groups(), plan.parts(), job.partial_floats().next_multiple_of(2)];
    let mut posts = job.device.scratch(I32, &shape)?;
    job.device.fill(&mut posts, 0.0)?;
    let stagger = if plan.rounds() > 1 { STAGGER_NANOSECONDS / plan.room() } else { 0 };
    let more = args![of_tile.as_mut(), &mut posts, tiles as i32, stagger as i32];
    schedules::launch(job, &launch, &tiling, chunks, more)?;
    Ok(of_tile)
}

impl<'a> Plan<'a> {
    /// Small blocks overlap best, and wide tiles are read fastest. But either makes more parts, and
    /// every tile of a group reads what all the others post.
    fn of(job: &'a Job<'a>) -> Option<Self> {
        let with = |(threads, bytes)| Self::in_fewest_rounds(job, threads, bytes);
        let (wishes, most_posts) = match job.options.channels_last {
            true => ([(128, 2 * CHANNEL_TILE_BYTES), (128, CHANNEL_TILE_BYTES)], 256),
            false => ([(128, 0), (256, 0)], 64),
        };
        let small = wishes.into_iter().filter_map(with).find(|plan| plan.posts() <= most_posts);
        small.or_else(|| with((job.threads_to_fit() / 2, CHANNEL_TILE_BYTES)))
    }

    /// The narrowest channel tiles that take about as few as any.
    fn in_fewest_rounds(job: &'a Job<'a>, threads: usize, least_bytes: usize) -> Option<Self> {
        let tilings = Tiling::within_or_across_groups(job, least_bytes / job.inputs, threads);
        let side_by_side = job.threads_to_fit() / threads;
        let plans = tilings.filter_map(|tiling| Self { job, tiling, side_by_side }.in_chunks());
        let fewest = plans.clone().map(Self::rounds).min()?;
        plans.into_iter().find(|plan| plan.rounds() <= fewest + fewest / 8)
    }

    /// Chunks that fit, and then any more that it takes to fill the last round.
    fn in_chunks(self) -> Option<Self> {
        let Self { job, tiling, side_by_side } = self;
        let in_registers = if job.options.channels_last && !job.is_backward() { 12 } else { 4 };
        let tiling = tiling.with_registers(in_registers);
        let static_bytes = Some(self.static_bytes()).filter(|&it| it <= STATIC_SHARED_BYTES)?;
        let bytes = (job.device.gpu().shared_bytes + DRIVER_BYTES) / side_by_side;
        let free = bytes.checked_sub(static_bytes + DRIVER_BYTES)?;
        let fitting = Self { tiling: tiling.with_staged(free / tiling.bytes_a_vector()), ..self };

        let in_a_round = fitting.exchanges().div_ceil(fitting.rounds());
        let chunks = (self.room() / in_a_round / tiling.span()).max(fitting.tiling.chunks());
        Some(Self { tiling: tiling.in_even_chunks(chunks), ..self })
            .filter(|plan| plan.parts() <= plan.room())
    }

    /// No less than the shared arrays of `exchange.cuh` and `Worker::reduce_lanes`.
    fn static_bytes(self) -> usize {
        let (Self { job, tiling, .. }, threads) = (self, self.tiling.threads());
        let (width, columns, channels) =
            (tiling.width(), tiling.columns(), job.sizes.group_channels);
        let reach = if channels.is_multiple_of(width) { 1 } else { (width - 2) / channels + 2 };
        let runs = threads / WARP + 3 * tiling.groups();
        let exchange = reach * (threads + columns) + runs + 4;
        let lanes = width * (threads + columns);
        4 * job.partial_floats() * (exchange + if job.is_backward() { lanes } else { 0 })
    }

    /// The blocks that run at once.
    fn room(self) -> usize {
        self.side_by_side * self.job.device.gpu().sms
    }

    /// The tiles of a group.
    fn parts(self) -> usize {
        self.tiling.span() * self.tiling.chunks()
    }

    /// What a tile reads, of all its groups together.
    fn posts(self) -> usize {
        self.parts() * self.tiling.groups()
    }

    fn tiles(self) -> usize {
        self.tiling.channel_tiles() * self.tiling.chunks()
    }

    /// The sets of tiles that wait for each other.
    fn exchanges(self) -> usize {
        self.tiling.channel_tiles() / self.tiling.span()
    }

    /// Such a set ends together, so a round gains nothing from room for a part of one more.
    fn rounds(self) -> usize {
        self.exchanges().div_ceil((self.room() / self.parts()).max(1))
    }
}
