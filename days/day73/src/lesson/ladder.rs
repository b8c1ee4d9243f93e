//! The steps, each with its launch.

use course::{Ladder, Step};
use kernel_days::device::Feature::{TensorCores, WarpGroups};

use crate::{
    kernels::*,
    matmul::{Launcher, best},
    tiled::Tiled,
    untiled,
};

pub(super) const LADDER: Ladder<Launcher> = Ladder {
    steps: &[
        Step::new(NAIVE, "the definition").launch(untiled::naive),
        Step::new(COALESCED, "lanes along k").launch(untiled::coalesced),
        Step::new(SHARED_TILES, "read once for 32").launch(untiled::shared_tiles),
        Step::new(REGISTER_TILES, "64 sums a thread")
            .launch(|device, product| Tiled::new(device, product).register_tiles()),
        Step::new(TENSOR_CORES, "mma.sync and cp.async")
            .needs(&[TensorCores])
            .launch(|device, product| Tiled::new(device, product).tensor_cores()),
        Step::new(WARP_GROUPS, "TMA and wgmma")
            .needs(&[WarpGroups])
            .launch(|device, product| Tiled::new(device, product).warp_groups()),
        Step::new(PERSISTENT, "no gap between tiles")
            .needs(&[WarpGroups])
            .launch(|device, product| Tiled::new(device, product).in_clusters_of(1)),
        Step::new(PAIRS, "one read for two blocks")
            .needs(&[WarpGroups])
            .launch(|device, product| Tiled::new(device, product).in_clusters_of(2)),
        Step::new(SLICES, "blocks share a long k")
            .needs(&[WarpGroups])
            .launch(|device, product| Tiled::new(device, product).split_k()),
    ],
    best,
};
