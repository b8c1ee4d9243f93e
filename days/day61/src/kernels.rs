//! The day's files in `kernels/`.

use kernel_days::device::{Folder, KernelFile};

pub(crate) static FOLDER: Folder = kernel_days::kernels!();

pub(crate) const THREAD_PER_ROW: KernelFile = FOLDER.file("01_thread_per_row.cu");
pub(crate) const THREAD_PER_ELEMENT: KernelFile = FOLDER.file("02_thread_per_element.cu");
pub(crate) const ATOMIC_PER_WARP: KernelFile = FOLDER.file("03_atomic_per_warp.cu");
pub(crate) const ATOMIC_PER_BLOCK: KernelFile = FOLDER.file("04_atomic_per_block.cu");
