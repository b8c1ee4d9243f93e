//! How each step launches the forward pass.

use kernel_days::{
    DType::{self, F32},
    Heads, Result, args,
    device::{Arg, Feature, Kernel, KernelFile, Launch, WARP},
};

use crate::{
    job::{BARRIER_BYTES, Job, LONGEST_RUN, OUTBOXES_BYTES, Sizes},
    kernels::*,
};

/// The rows of one `mma`, which are those of a block in step 8.
pub(crate) const DECODE_ROWS: usize = 16;

pub(crate) type Launcher = fn(&Forward) -> Result<()>;

/// It has at least one query.
pub(crate) struct Forward<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) qkv: [&'a Heads<'a>; 3],
    pub(crate) out: [Arg<'a>; 4],
    /// The inputs' type, or f32 for a run of the keys.
    pub(crate) out_dtype: DType,
    pub(crate) lse: Arg<'a>,
}

impl Forward<'_> {
    fn inputs(&self) -> Vec<Arg<'_>> {
        self.qkv.into_iter().flat_map(Heads::input).collect()
    }

    /// The kernel `attention` of a file. `more` follows the template arguments that all have.
    fn kernel(&self, file: KernelFile, more: &str) -> Kernel {
        let Job { dtype, sizes, .. } = self.job;
        let out = if self.out_dtype == dtype { "" } else { ", float" };
        file.kernel(format!("attention<{dtype}, {}{more}{out}>", sizes.tile_width()))
    }

    fn launch(&self, launch: &Launch, inputs: &[Arg], last: &[Arg]) -> Result<()> {
        let all = [inputs, &self.out, &[self.lse], &self.job.problem(), last];
        self.job.device.launch(launch, &all.concat())
    }
}

pub(crate) fn three_kernels(call: &Forward) -> Result<()> {
    let Job { device, dtype, sizes, .. } = call.job;
    let problem = call.job.problem();
    let [q, k, v] = call.qkv.map(Heads::input);
    let launch = |name: String, all: &[&[Arg]]| {
        device.launch(&THREE_KERNELS.kernel(name).on(sizes.rows(), 128), &all.concat())
    };
    let mut scores = device.scratch(F32, &[sizes.rows(), sizes.keys])?;
    launch(format!("find_scores<{dtype}>"), &[&q, &k, args![&mut scores], &problem])?;
    launch("softmax".into(), &[args![&mut scores, call.lse, sizes.keys as i32]])?;
    launch(format!("mix_values<{dtype}>"), &[args![&scores], &v, &call.out, &problem])
}

pub(crate) fn online_softmax(call: &Forward) -> Result<()> {
    let (queries, width) = (16, call.job.sizes.tile_width());
    let floats = queries * (width + WARP) + WARP * (width + 1);
    let launch = call.kernel(ONLINE_SOFTMAX, "").on(call.job.sizes.query_tiles(queries), 128);
    call.launch(&launch.shared_bytes(4 * floats), &call.inputs(), &[])
}

pub(crate) fn tensor_cores(call: &Forward) -> Result<()> {
    by_warps(call, TENSOR_CORES, &[])
}

pub(crate) fn causal_tiles(call: &Forward) -> Result<()> {
    by_warps(call, CAUSAL_TILES, &[call.job.heads_together()])
}

fn by_warps(call: &Forward, file: KernelFile, last: &[Arg]) -> Result<()> {
    call.job.require(Feature::TensorCores)?;
    let launch = call.kernel(file, "").on(call.job.sizes.query_tiles(64), 128);
    call.launch(&launch.shared_bytes(3 * call.job.tile_bytes(64)), &call.inputs(), last)
}

pub(crate) fn warp_groups(call: &Forward) -> Result<()> {
    by_warp_groups(call, WARP_GROUPS, 3 * BARRIER_BYTES, usize::MAX)
}

pub(crate) fn ping_pong(call: &Forward) -> Result<()> {
    by_warp_groups(call, PING_PONG, 4 * BARRIER_BYTES, usize::MAX)
}

pub(crate) fn persistent(call: &Forward) -> Result<()> {
    let job = &call.job;
    let next_queries = if job.sizes.tile_width() > 128 { 0 } else { job.tile_bytes(128) };
    // Its blocks cannot deal the tiles out evenly if only the GPU knows their lengths.
    let most_blocks = if job.key_lengths.is_some() { usize::MAX } else { job.device.gpu().sms };
    let more_bytes = next_queries + 2 * OUTBOXES_BYTES + 3 * BARRIER_BYTES;
    by_warp_groups(call, HOPPER_FORWARD, more_bytes, most_blocks)
}

/// `more_bytes` of shared memory go beside a tile of queries, and two each of keys and values.
fn by_warp_groups(
    call: &Forward,
    file: KernelFile,
    more_bytes: usize,
    most_blocks: usize,
) -> Result<()> {
    let (job, [q, k, v]) = (&call.job, call.qkv);
    job.require(Feature::WarpGroups)?;
    // Neither shared memory nor the registers have room for 128 keys of the widest heads.
    let (queries, keys) = (128, if job.sizes.tile_width() > 128 { 64 } else { 128 });
    let maps =
        [(q, queries), (k, keys), (v, keys)].map(|(it, rows)| it.input_map(job.device, rows));
    let maps = maps.into_iter().collect::<Result<Vec<_>>>()?.concat();
    let blocks = job.sizes.query_tiles(queries).min(most_blocks);
    let launch = call.kernel(file, &format!(", {keys}")).on(blocks, 384);
    let bytes = job.tile_bytes(queries + 4 * keys) + more_bytes;
    call.launch(&launch.shared_bytes(bytes), &maps, &[job.heads_together()])
}

pub(crate) fn decode(call: &Forward) -> Result<()> {
    let job @ &Job { device, dtype, sizes, .. } = &call.job;
    job.require(Feature::TensorCores)?;
    let (Sizes { batch, heads, queries, width, .. }, gpu) = (sizes, device.gpu());
    let (tile_width, problem) = (sizes.tile_width(), job.problem());
    // ANCHOR: splits
    let keys = 4096 / tile_width;
    let bytes = job.tile_bytes(DECODE_ROWS + 6 * keys);
    let blocks = batch * sizes.key_heads * (sizes.group() * queries).div_ceil(DECODE_ROWS);
    // Nearly two blocks an SM keep memory busy. All must run at once, and each have a few tiles.
    let enough = (gpu.sms * 15 / 8).div_ceil(blocks);
    let at_once = gpu.sms * (gpu.shared_bytes / (bytes + (1 << 10)));
    let splits = enough.min(at_once / blocks).min(sizes.keys / (4 * keys)).max(1);
    // ANCHOR_END: splits
    let splits = splits.max(sizes.keys.div_ceil(LONGEST_RUN));
    // Evict-first reads spare what else is in L2, but are slower once they outnumber it.
    let cache_bytes = 2 * dtype.size() * sizes.of_k().iter().product::<usize>();
    let policy = if cache_bytes <= 2 * gpu.l2_bytes { "EvictFirst" } else { "Normal" };
    let launch = |out: DType| {
        let kernel =
            DECODE.kernel(format!("decode<{dtype}, {out}, {tile_width}, {keys}, Cache::{policy}>"));
        kernel.on([blocks, splits], WARP).shared_bytes(bytes)
    };
    if splits == 1 {
        return call.launch(&launch(dtype), &call.inputs(), &[]);
    }

    let shape = [splits * batch, heads, queries, width];
    let (mut parts, mut lse) = (device.scratch(F32, &shape)?, device.scratch(F32, &shape[..3])?);
    let (inputs, last) = (call.inputs(), [&args![&mut lse][..], &problem].concat());
    device
        .launch(&launch(F32), &[&inputs[..], &Heads::from(&mut parts).output(), &last].concat())?;

    let lanes = splits.next_power_of_two().min(WARP);
    let threads = sizes.rows() * width / 4 * lanes;
    let combine = DECODE.kernel(format!("combine<{dtype}>")).on(threads.div_ceil(128), 128);
    call.launch(&combine.early(), args![&parts, &lse], args![splits as i32, lanes as i32])
}
