//! How both passes keep the tensor cores' sums short.

use std::ops::Range;

use kernel_days::{
    DType::{self, F32, I32},
    Heads, Result, args,
    device::{Arg, Feature, WARP},
};

use crate::{
    forward::{Forward, Launcher},
    job::{Job, LONGEST_RUN, Sizes},
    kernels::RUNS,
};

const THREADS: usize = 256;

/// Has `launch` attend to one run of the keys after another, unless they are few. Its memory is
/// still linear in the length.
pub(crate) fn in_runs(call: &Forward, launch: Launcher) -> Result<()> {
    let (whole @ Job { device, dtype, sizes, .. }, [q, k, v]) = (call.job, call.qkv);
    if sizes.keys <= LONGEST_RUN {
        return launch(call);
    }
    whole.require(Feature::TensorCores)?;
    let (shape, problem) = (sizes.of_q(), whole.problem());
    let (mut out, mut so_far) = (device.scratch(F32, &shape)?, device.scratch(F32, &shape)?);
    let mut lse = device.scratch(F32, &shape[..3])?;
    let mut lengths = device.scratch(I32, &[sizes.batch])?;
    let find_lengths = RUNS.kernel("find_lengths").on(sizes.batch.div_ceil(THREADS), THREADS);
    let add_run = RUNS.kernel(format!("add_run<{dtype}>"));
    let add_run = add_run.on(sizes.rows().div_ceil(THREADS / WARP), THREADS);

    for first in (0..sizes.keys).step_by(LONGEST_RUN) {
        let keys = first..sizes.keys.min(first + LONGEST_RUN);
        device.launch(
            &find_lengths,
            &[&args![&mut lengths][..], &problem, args![first as i32]].concat(),
        )?;
        let job = Job {
            sizes: Sizes { keys: keys.len(), ..sizes },
            ahead: whole.ahead - first as i32,
            key_lengths: Some(&lengths),
            ..whole
        };
        let qkv = [q, &k.positions(keys.clone())?, &v.positions(keys.clone())?];
        let (out_dtype, lse_of_run) = (F32, (&mut lse).into());
        launch(&Forward {
            job,
            qkv,
            out: Heads::from(&mut out).output(),
            out_dtype,
            lse: lse_of_run,
        })?;

        let ends = args![i32::from(first == 0), i32::from(keys.end == sizes.keys)];
        let all = [&args![&out, &lse, &mut so_far][..], &call.out, &[call.lse], &problem, ends];
        device.launch(&add_run, &all.concat())?;
    }
    Ok(())
}

/// One or two gradients of one shape, each a sum over tiles of the other side.
pub(crate) struct Sums<'a> {
    pub(crate) gradients: Vec<[Arg<'a>; 4]>,
    pub(crate) shape: [usize; 4],
    /// The most that any block goes through.
    pub(crate) tiles: usize,
}

impl Sums<'_> {
    /// Has `launch` write, in the type that it is told, the sums over one run of the tiles after
    /// another, unless they are few. A tile has `rows` rows.
    pub(crate) fn in_runs(
        &self,
        job: &Job,
        rows: usize,
        launch: impl Fn(DType, &[[Arg; 4]], Range<usize>) -> Result<()>,
    ) -> Result<()> {
        let (&Job { device, dtype, .. }, longest) = (job, LONGEST_RUN / rows);
        if self.tiles <= longest {
            return launch(dtype, &self.gradients, 0..self.tiles);
        }
        let in_f32 = || self.gradients.iter().map(|_| device.scratch(F32, &self.shape));
        let mut runs = in_f32().collect::<Result<Vec<_>>>()?;
        let mut so_far = in_f32().collect::<Result<Vec<_>>>()?;
        let [batch, heads, length, width] = self.shape;
        let all_rows = batch * heads * length;
        let sizes = [all_rows, heads, length, width].map(|it| Arg::from(it as i32));
        let add_run = RUNS.kernel(format!("add_run_of_gradient<{dtype}>"));
        let add_run = add_run.on(all_rows.div_ceil(THREADS / WARP), THREADS);

        for first in (0..self.tiles).step_by(longest) {
            let tiles = first..self.tiles.min(first + longest);
            let ends = args![i32::from(first == 0), i32::from(tiles.end == self.tiles)];
            let mut outputs: Vec<_> = runs.iter_mut().map(Heads::from).collect();
            launch(F32, &outputs.iter_mut().map(Heads::output).collect::<Vec<_>>(), tiles)?;
            drop(outputs);
            for ((run, so_far), gradient) in runs.iter().zip(&mut so_far).zip(&self.gradients) {
                let all = [&args![run, so_far][..], gradient, &sizes, ends];
                device.launch(&add_run, &all.concat())?;
            }
        }
        Ok(())
    }
}
