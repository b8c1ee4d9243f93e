//! The day's files in `kernels/`.

use kernel_days::device::{Folder, KernelFile};

pub(crate) static FOLDER: Folder = kernel_days::kernels!(day73::kernels::FOLDER);

pub(crate) const THREE_KERNELS: KernelFile = FOLDER.file("01_three_kernels.cu");
pub(crate) const ONLINE_SOFTMAX: KernelFile = FOLDER.file("02_online_softmax.cu");
pub(crate) const TENSOR_CORES: KernelFile = FOLDER.file("03_tensor_cores.cu");
pub(crate) const CAUSAL_TILES: KernelFile = FOLDER.file("04_causal_tiles.cu");
pub(crate) const WARP_GROUPS: KernelFile = FOLDER.file("05_warp_groups.cu");
pub(crate) const PING_PONG: KernelFile = FOLDER.file("06_ping_pong.cu");
pub(crate) const BACKWARD: KernelFile = FOLDER.file("07_backward.cu");
pub(crate) const DECODE: KernelFile = FOLDER.file("08_decode.cu");
pub(crate) const HOPPER_FORWARD: KernelFile = FOLDER.file("hopper_forward.cu");
pub(crate) const HOPPER_BACKWARD: KernelFile = FOLDER.file("hopper_backward.cu");
pub(crate) const PLAIN_BACKWARD: KernelFile = FOLDER.file("plain_backward.cu");
pub(crate) const RUNS: KernelFile = FOLDER.file("runs.cu");
