//! The deliberately broken kernels, and what must be said of each.

use kernel_days::{
    COMMON, DType, Device,
    FaultKind::{self, *},
    Result, args,
};

use crate::{ramp, upload};

pub struct Specimen {
    pub file: &'static str,
    pub name: &'static str,
    /// Blocks, threads, and blocks in a cluster.
    pub shape: [usize; 3],
    pub kind: FaultKind,
    /// What the correct twin leaves in `out[0]`.
    pub answer: f64,
    /// Part of the report.
    pub says: &'static str,
}

impl Specimen {
    /// Runs it on 0, 1, ..., 63 and gives `out[0]`.
    pub fn run(&self, device: &Device, broken: bool) -> Result<f64> {
        let [blocks, threads, cluster] = self.shape;
        let (input, mut out) = (ramp(device, 64), device.empty(DType::F32, &[64])?);
        let mut flags = upload(device, DType::I32, [0.0; 2]);
        let kernel = COMMON.file(self.file).kernel(format!("{}<{broken}>", self.name));
        let launch = kernel.on(blocks, threads).cluster(cluster).shared_bytes(256);
        device.launch(&launch, args![&input, &mut out, &mut flags, 64])?;
        Ok(device.download(&out.slice(0..1)?)?.values().sum())
    }
}

type Row = (&'static str, [usize; 3], FaultKind, f64, &'static str);

#[rustfmt::skip]
const RACES: &[Row] = &[
    ("missing_barrier", [1, 64, 1], Race, 32.0, "thread 0 of block 0 reads tile[32] and thread 32 of block 0 writes it, and nothing decides which comes first. Put __syncthreads()"),
    ("tile_reused", [1, 64, 1], Race, 65.0, "thread 0 of block 0 writes tile[0] and thread 32 of block 0 reads it"),
    ("lockstep", [1, 32, 1], Race, 496.0, "The lanes of a warp need not run in lockstep"),
    ("half_warp", [1, 32, 1], Race, 8.0, "thread 16 of block 0 writes tile[16] and thread 0 of block 0 reads it"),
    ("struct_in_call", [1, 64, 1], Race, 32.0, "thread 0 of block 0 reads pairs[32] and thread 32 of block 0 writes it"),
    ("cluster_exchange", [2, 32, 2], Race, 1.0, "Put cluster_sync() between the two"),
    ("cluster_start", [2, 32, 2], Race, 1.0, "writes inbox[0] in block 1, which may not have started yet"),
    ("cluster_exit", [2, 32, 2], Race, 1.0, "reads outbox[0] in block 0, which may have finished by then"),
    ("fence_as_barrier", [8, 32, 1], Race, 28.0, "thread 0 of block 0 reads out[2] and thread 0 of block 1 writes it"),
    ("flag_without_fence", [2, 32, 1], Race, 63.0, "thread 31 of block 1 writes out[63] and thread 0 of block 0 reads it"),
    ("narrow_fence", [2, 32, 1], Race, 7.0, "Blocks run in any order"),
    ("counter_without_lock", [8, 32, 1], Race, 8.0, "thread 0 of block 0 writes flags[1] and thread 0 of block 1 reads it"),
    ("read_beside_atomic", [1, 64, 1], Race, 64.0, "An atomic is safe only against other atomics"),
];

#[rustfmt::skip]
const MEMORY: &[Row] = &[
    ("unwritten_shared", [1, 64, 1], Unwritten, 64.0, "total[0], which nothing has written. Shared memory does not start at zero"),
    ("unwritten_global", [1, 64, 1], Unwritten, 1.0, "thread 0 of block 0 reads out[0], which nothing has written"),
    ("copy_not_awaited", [1, 16, 1], Unwritten, 1.0, "reads tile[1], which nothing has written. A copy is on its way there"),
    ("past_the_end", [1, 32, 1], OutOfBounds, 1.0, "thread 0 of block 0 writes out[64], but out has 64 elements"),
    ("before_the_start", [1, 64, 1], OutOfBounds, -1.0, "reads in[-1], but in has 64 elements"),
    ("shared_overrun", [1, 32, 1], OutOfBounds, 3.0, "thread 31 of block 0 writes first[32], but first has 32 elements"),
    ("dynamic_overrun", [1, 64, 1], OutOfBounds, 1.0, "thread 1 of block 0 writes tile[64], but tile has 64 elements"),
    ("local_overrun", [1, 32, 1], OutOfBounds, 4.0, "uses index 4 of a local array"),
    ("null_pointer", [1, 32, 1], OutOfBounds, 5.0, "reads through a null pointer"),
    ("write_to_input", [1, 32, 1], OutOfBounds, 1.0, "writes in[0], but the host passed that tensor as an input"),
    ("misaligned_vector", [1, 32, 1], Misaligned, 22.0, "reads in[1] in one access of 16 bytes, but it lies 4 bytes past"),
    ("misaligned_pack", [1, 16, 1], Misaligned, 3.0, "writes out[1] in one access of 8 bytes"),
];

#[rustfmt::skip]
const PROGRESS: &[Row] = &[
    ("two_barriers", [1, 64, 1], Deadlock, 1.0, "for thread 16 of block 0, which is waiting somewhere else"),
    ("absent_lanes", [1, 32, 1], Deadlock, 8.0, "waits at a shuffle for thread 16 of block 0, which is waiting somewhere else"),
    ("mask_omits_caller", [1, 32, 1], Deadlock, 1.0, "thread 16 of block 0 is at __syncwarp() whose mask 0x0000ffff leaves it out"),
    ("absent_block", [2, 32, 2], Deadlock, 1.0, "thread 0 of block 1 waits at a barrier for thread 1 of block 1"),
    ("endless_loop", [1, 32, 1], EndlessLoop, 63.0, "thread 0 of block 0 is still running"),
    ("flag_never_raised", [2, 32, 1], EndlessLoop, 1.0, "waits for something that never comes"),
    ("divide_by_zero", [1, 32, 1], Crash, 64.0, "divides an integer by zero"),
    ("failed_assert", [1, 32, 1], Crash, 1.0, "thread 31 of block 0 fails an assertion"),
    ("huge_local_array", [1, 32, 1], Crash, 1.0, "of stack"),
];

pub fn all() -> impl Iterator<Item = Specimen> {
    [("races.cu", RACES), ("memory.cu", MEMORY), ("progress.cu", PROGRESS)].into_iter().flat_map(
        |(file, rows)| {
            rows.iter().map(move |&(name, shape, kind, answer, says)| Specimen {
                file,
                name,
                shape,
                kind,
                answer,
                says,
            })
        },
    )
}
