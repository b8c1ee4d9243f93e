//! The day's files in `kernels/`.

use kernel_days::device::{Folder, KernelFile};

pub(crate) static FOLDER: Folder = kernel_days::kernels!();

pub(crate) const BLOCK_TREE: KernelFile = FOLDER.file("01_block_tree.cu");
pub(crate) const SHUFFLES: KernelFile = FOLDER.file("02_shuffles.cu");
pub(crate) const ONLINE: KernelFile = FOLDER.file("03_online.cu");
pub(crate) const IN_REGISTERS: KernelFile = FOLDER.file("04_in_registers.cu");
pub(crate) const SHORT_ROWS: KernelFile = FOLDER.file("05_short_rows.cu");
pub(crate) const CLUSTER: KernelFile = FOLDER.file("06_cluster.cu");
pub(crate) const SHARED_MEMORY_TOO: KernelFile = FOLDER.file("07_shared_memory_too.cu");
pub(crate) const RAGGED_ENDS: KernelFile = FOLDER.file("08_ragged_ends.cu");
pub(crate) const TINY_ROWS: KernelFile = FOLDER.file("09_tiny_rows.cu");
pub(crate) const ANY_LENGTH: KernelFile = FOLDER.file("10_any_length.cu");
