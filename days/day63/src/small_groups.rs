//! How `best` launches the kernels for groups of a few vectors.

use kernel_days::{Result, args, device::WARP, unsupported};
use ops::rows::SHARED_BLOCK;

use crate::{
    job::{Job, Sizes},
    kernels::SMALL_GROUPS,
    schedules::{parameter_gradients, partials},
};

/// With more, a channel is a run that a tile's threads can keep to.
const MOST_PIXELS: usize = 9;
const MOST_LANES: usize = 512;
/// A thread of the forward pass takes up to so many vectors, but a group keeps a few lanes, so that
/// they read whole sectors.
const MOST_VECTORS: usize = 3;
const FEW_LANES: usize = 4;
/// The kernels count thread groups in 32 bits.
const MOST_THREADS: usize = 1 << 30;
/// What the backward kernel's launch bounds make room for.
const BACKWARD_THREADS_AN_SM: usize = 512;
/// A thread adds up no more samples than this, so that its roundings do not add up.
const MOST_SAMPLES: usize = 512;

pub(crate) fn small_groups(job: &Job) -> Result<()> {
    let (Sizes { samples, groups, pixels, .. }, size) = (job.sizes, job.sizes.group());
    let n = job.alignment.even_width(size);
    let lanes = (size / n).next_power_of_two();
    let is_in_runs = pixels == 1 || !job.options.channels_last && pixels <= MOST_PIXELS;
    if !is_in_runs || samples * size == 0 || lanes > MOST_LANES || groups * size >= 1 << 24 {
        return unsupported("it takes groups that are runs of a few vectors");
    }
    // The backward pass has no registers for more than a vector a thread.
    let lanes = match job.is_backward() {
        true => lanes,
        false => (size / n).div_ceil(MOST_VECTORS).next_power_of_two().max(lanes.min(FEW_LANES)),
    };
    let vectors = (size / n).div_ceil(lanes);
    let wide_loads = if vectors > 1 { 8 } else { 2 * job.inputs };
    let loads = if n * job.dtype.size() < 8 { 2 * wide_loads } else { wide_loads };
    let at_once = loads / vectors;
    // A thread does two rounds. In the backward pass each leaves sums to be added up, so there are
    // no more than the GPU holds at once.
    let threads = if job.is_backward() {
        BACKWARD_THREADS_AN_SM * job.device.gpu().sms
    } else {
        MOST_THREADS
    };
    let sample_stride = (threads / (groups * lanes))
        .min(samples.div_ceil(2 * at_once))
        .max(samples.div_ceil(MOST_SAMPLES));
    let block = if lanes <= WARP { SHARED_BLOCK } else { lanes };
    let (pass, silu) = (job.pass(false), job.options.silu);
    let constants = format!("{pass}, {silu}, {pixels}, {n}, {lanes}, {at_once}");
    let kernel = SMALL_GROUPS.kernel(match job.is_backward() {
        true => format!("backward<{constants}>"),
        false => format!("forward<{constants}, {vectors}>"),
    });
    let launch = kernel.on((sample_stride * groups * lanes).div_ceil(block), block);
    let runs = args![samples as i64, sample_stride as i64, groups as i32, size as i32];
    if !job.is_backward() {
        return job.launch(&launch, &[&args![job.options.eps][..], runs].concat());
    }
    let of_tile =
        job.sums_channels.then(|| partials(job, sample_stride * pixels, job.sizes.channels()));
    let mut of_tile = of_tile.transpose()?;
    job.launch(&launch, &[&runs[..], args![of_tile.as_mut()]].concat())?;
    of_tile.map_or(Ok(()), |of_tile| parameter_gradients(SMALL_GROUPS, job, &of_tile))
}
