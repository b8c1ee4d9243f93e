//! How the backward pass is launched, on each kind of GPU.

use std::{f32::consts::LOG2_E, ops::Range};

use kernel_days::{
    DType::F32,
    Heads, Matrix, Result, Tensor, args,
    device::{Arg, Feature, Kernel, Launch, WARP},
    if_unsupported, unsupported,
};

use crate::{
    job::{BARRIER_BYTES, Job, OUTBOXES_BYTES},
    kernels::*,
    runs::Sums,
};

/// As in `backward.cuh`.
const SAVED_ROWS: usize = 128;
const DQ: u8 = 1;
const DK: u8 = 2;
const DV: u8 = 4;
/// A row of a box holds so many queries' `Saved`.
const SAVED_IN_A_ROW: usize = 16;

pub(crate) type Launcher = fn(&Backward) -> Result<()>;

pub(crate) struct Backward<'a> {
    pub(crate) job: Job<'a>,
    /// The two sides: q and dout, and k and v.
    pub(crate) queries: [&'a Heads<'a>; 2],
    pub(crate) keys: [&'a Heads<'a>; 2],
    pub(crate) out: &'a Heads<'a>,
    pub(crate) lse: &'a Tensor<'a>,
    pub(crate) dq: [Arg<'a>; 4],
    pub(crate) dk: [Arg<'a>; 4],
    pub(crate) dv: [Arg<'a>; 4],
}

impl<'a> Backward<'a> {
    /// Launches `save`, and gives what it writes.
    fn save(&self, unit: f32) -> Result<Tensor<'a>> {
        let Job { device, dtype, sizes, has_whole_vectors, .. } = self.job;
        let tiles = sizes.query_tiles(SAVED_ROWS);
        let shape = [tiles * SAVED_ROWS / SAVED_IN_A_ROW, 2 * SAVED_IN_A_ROW];
        let mut saved = device.scratch(F32, &shape)?;
        let n = if has_whole_vectors { dtype.vector_width() } else { 1 };
        let launch = BACKWARD.kernel(format!("save<{dtype}, {n}>")).on(tiles, 8 * SAVED_ROWS);
        let (out, dout, problem) = (self.out.input(), self.queries[1].input(), self.job.problem());
        if tiles > 0 {
            let all = [&out[..], &dout, args![self.lse, &mut saved], &problem, args![unit]];
            device.launch(&launch, &all.concat())?;
        }
        Ok(saved)
    }

    /// What each launch on the tensor cores works out. A thread has no room for two gradients of
    /// the widest heads.
    fn parts(&self) -> &'static [u8] {
        if self.job.sizes.tile_width() > 128 { &[DQ, DK, DV] } else { &[DQ, DK | DV] }
    }

    /// The side that a block owns, and then the other.
    fn sides(&self, parts: u8) -> [&'a Heads<'a>; 4] {
        let ([q, dout], [k, v]) = (self.queries, self.keys);
        if parts == DQ { [q, dout, k, v] } else { [k, v, q, dout] }
    }

    fn by_address<'s>(&'s self, parts: u8, saved: &'s Tensor) -> Vec<Arg<'s>> {
        self.sides(parts).into_iter().flat_map(Heads::input).chain([saved.into()]).collect()
    }

    fn grid(&self, kernel: Kernel, parts: u8, owned: usize, threads: usize) -> Launch {
        let sizes = self.job.sizes;
        kernel.on(
            if parts == DQ { sizes.query_tiles(owned) } else { sizes.key_tiles(owned) },
            threads,
        )
    }

    /// What a launch adds up, if the other side comes in tiles of `streamed` rows.
    fn sums(&self, parts: u8, streamed: usize) -> Sums<'a> {
        let sizes = self.job.sizes;
        let (shape, tiles) = match parts {
            DQ => (sizes.of_q(), sizes.keys.div_ceil(streamed)),
            _ => (sizes.of_k(), sizes.queries.div_ceil(streamed) * sizes.group()),
        };
        let all = [(DQ, self.dq), (DK, self.dk), (DV, self.dv)].into_iter();
        let gradients = all.filter(|(part, _)| parts & part != 0).map(|(_, it)| it).collect();
        // With nothing to write, there is no need for runs.
        Sums { gradients, shape, tiles: if shape.contains(&0) { 0 } else { tiles } }
    }

    /// `inputs` end with what `save` wrote.
    fn launch(
        &self,
        launch: &Launch,
        parts: u8,
        inputs: &[Arg],
        outputs: &[[Arg; 4]],
        tiles: Range<usize>,
    ) -> Result<()> {
        if launch.grid.volume() == 0 {
            return Ok(());
        }
        let job = &self.job;
        let gradient = if parts == DV { Heads::absent() } else { outputs[0] };
        let dv = if parts & DV == 0 { Heads::absent() } else { outputs[outputs.len() - 1] };
        let together = if parts == DQ { job.heads_together() } else { job.key_heads_together() };
        let route = args![together, tiles.start as i32, tiles.len() as i32];
        job.device.launch(launch, &[inputs, &gradient, &dv, &job.problem(), route].concat())
    }
}

pub(crate) fn best(call: &Backward) -> Result<()> {
    on_hopper(call)
        .or_else(if_unsupported(|| on_tensor_cores(call)))
        .or_else(if_unsupported(|| plain(call)))
}

/// Step 7.
pub(crate) fn on_tensor_cores(call: &Backward) -> Result<()> {
    let job @ &Job { dtype, sizes, .. } = &call.job;
    job.require(Feature::TensorCores)?;
    let (width, saved) = (sizes.tile_width(), call.save(LOG2_E)?);
    let (owned, streamed) = (64, 4096 / width);
    call.parts().iter().try_for_each(|&parts| {
        call.sums(parts, streamed).in_runs(job, streamed, |out, outputs, tiles| {
            let name = format!("backward<{dtype}, {width}, {streamed}, {parts}, {out}>");
            let launch = call.grid(BACKWARD.kernel(name), parts, owned, 128);
            let launch = launch.shared_bytes(job.tile_bytes(2 * owned + 4 * streamed));
            call.launch(&launch, parts, &call.by_address(parts, &saved), outputs, tiles)
        })
    })
}

fn on_hopper(call: &Backward) -> Result<()> {
    let job @ &Job { device, dtype, sizes, .. } = &call.job;
    job.require(Feature::WarpGroups)?;
    if sizes.query_tiles(SAVED_ROWS) * SAVED_ROWS / SAVED_IN_A_ROW > 1 << 30 {
        return unsupported("it takes up to 2^27 tiles of queries");
    }
    // Shared memory has no room for 128 rows of the widest heads.
    let width = sizes.tile_width();
    let groups = if width > 128 { 1 } else { 2 };
    let (owned, streamed) = (64 * groups, 64);
    // Any of these may decline the job, so all come before the first launch.
    let maps_for = |&parts: &u8| -> Result<_> {
        let boxes = call.sides(parts).into_iter().zip([owned, owned, streamed, streamed]);
        let maps = boxes.map(|(side, rows)| side.input_map(device, rows));
        Ok((parts, maps.collect::<Result<Vec<_>>>()?.concat()))
    };
    let launches = call.parts().iter().map(maps_for).collect::<Result<Vec<_>>>()?;

    let saved = call.save(LOG2_E)?;
    let matrix = Matrix::from(&saved);
    let boxes_of_saved = matrix.input_map(device, streamed / SAVED_IN_A_ROW)?;
    // Each stage has a box of `Saved`, which is padded as the barriers are.
    let stages_bytes = (groups + 1) * (job.tile_bytes(2 * streamed) + BARRIER_BYTES);
    let bytes =
        job.tile_bytes(2 * owned) + stages_bytes + groups * OUTBOXES_BYTES + 2 * BARRIER_BYTES;
    launches.into_iter().try_for_each(|(parts, maps)| {
        let inputs = [&maps[..], &boxes_of_saved, args![&saved]].concat();
        call.sums(parts, streamed).in_runs(job, streamed, |out, outputs, tiles| {
            let name = format!("hopper::backward<{dtype}, {width}, {groups}, {parts}, {out}>");
            let launch = call.grid(HOPPER_BACKWARD.kernel(name), parts, owned, 128 * (groups + 1));
            call.launch(&launch.shared_bytes(bytes), parts, &inputs, outputs, tiles)
        })
    })
}

/// It goes with step 2. Its sums are Kahan's, and need no runs.
pub(crate) fn plain(call: &Backward) -> Result<()> {
    let Job { dtype, sizes, .. } = call.job;
    let (width, saved) = (sizes.tile_width(), call.save(1.0)?);
    let rows = if width > 128 { 2 } else { 4 };
    let floats = 4 * rows * (2 * width + WARP) + WARP * (width + 1);
    [DQ, DK | DV].into_iter().try_for_each(|parts| {
        let kernel = PLAIN_BACKWARD.kernel(format!("backward<{dtype}, {width}, {rows}, {parts}>"));
        let launch = call.grid(kernel, parts, 4 * rows, 128).shared_bytes(4 * floats);
        let Sums { gradients, tiles, .. } = call.sums(parts, WARP);
        call.launch(&launch, parts, &call.by_address(parts, &saved), &gradients, 0..tiles)
    })
}
