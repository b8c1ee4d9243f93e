//! The day's files in `kernels/`.

use kernel_days::device::{Folder, KernelFile};

/// For day 74, which builds on them.
pub static FOLDER: Folder = kernel_days::kernels!();

pub(crate) const SOFTMAX_THEN_LOG: KernelFile = FOLDER.file("01_softmax_then_log.cu");
pub(crate) const LOG_SUM_EXP: KernelFile = FOLDER.file("02_log_sum_exp.cu");
pub(crate) const GRADIENT_TOO: KernelFile = FOLDER.file("03_gradient_too.cu");
pub(crate) const ON_CHIP: KernelFile = FOLDER.file("04_on_chip.cu");
pub(crate) const OPTIONS: KernelFile = FOLDER.file("05_options.cu");
pub(crate) const ANY_LENGTH: KernelFile = FOLDER.file("06_any_length.cu");
pub(crate) const KEPT_TANH: KernelFile = FOLDER.file("kept_tanh.cu");
pub(crate) const TARGETS: KernelFile = FOLDER.file("targets.cu");
pub(crate) const CLASS_WEIGHT: KernelFile = FOLDER.file("class_weight.cu");
pub(crate) const EARLY: KernelFile = FOLDER.file("early.cu");
