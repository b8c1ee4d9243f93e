//! The day's files in `kernels/`.

use kernel_days::device::{Folder, KernelFile};

/// For day 74, which builds on them.
pub static FOLDER: Folder = kernel_days::kernels!();

pub(crate) const NAIVE: KernelFile = FOLDER.file("01_naive.cu");
pub(crate) const COALESCED: KernelFile = FOLDER.file("02_coalesced.cu");
pub(crate) const SHARED_TILES: KernelFile = FOLDER.file("03_shared_tiles.cu");
pub(crate) const REGISTER_TILES: KernelFile = FOLDER.file("04_register_tiles.cu");
pub(crate) const TENSOR_CORES: KernelFile = FOLDER.file("05_tensor_cores.cu");
pub(crate) const WARP_GROUPS: KernelFile = FOLDER.file("06_warp_groups.cu");
pub(crate) const PERSISTENT: KernelFile = FOLDER.file("07_persistent.cu");
pub(crate) const PAIRS: KernelFile = FOLDER.file("08_pairs.cu");
pub(crate) const SLICES: KernelFile = FOLDER.file("09_slices.cu");
pub(crate) const FEW_ROWS: KernelFile = FOLDER.file("10_few_rows.cu");
pub(crate) const PING_PONG: KernelFile = FOLDER.file("ping_pong.cu");
pub(crate) const SWAPPED: KernelFile = FOLDER.file("swapped.cu");
pub(crate) const F32_TILES: KernelFile = FOLDER.file("f32_tiles.cu");
