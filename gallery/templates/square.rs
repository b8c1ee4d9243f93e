//! The operator's API, and how each step is launched.

use kernel_days::{
    Device, Result, Tensor, args,
    device::{Folder, KernelFile},
};

pub(crate) static FOLDER: Folder = kernel_days::kernels!();
pub(crate) const THREAD_PER_ELEMENT: KernelFile = FOLDER.file("01_thread_per_element.cu");

const THREADS: usize = 256;

/// Writes the square of each element of `x` to `y`, which has its type and shape.
pub fn square(device: &Device, x: &Tensor, y: &mut Tensor) -> Result<()> {
    thread_per_element(device, x, y)
}

// ANCHOR: launch
pub(crate) fn thread_per_element(device: &Device, x: &Tensor, y: &mut Tensor) -> Result<()> {
    x.dtype().require_float("x")?;
    y.require("y", x.dtype(), x.shape())?;
    let kernel = THREAD_PER_ELEMENT.kernel(format!("square<{}>", x.dtype()));
    let blocks = x.elements().div_ceil(THREADS).max(1);
    device.launch(&kernel.on(blocks, THREADS), args![x, y, x.elements() as i64])
}
// ANCHOR_END: launch
