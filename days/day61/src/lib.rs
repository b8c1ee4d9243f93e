//! Day 61: softmax with atomics, and why to stop using them. For real work, use day 62's.
//!
//! ```
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let x = device.upload(&HostTensor::new(DType::F32, &[2, 2], &[7.0, 7.0, -1e9, 3.0])?)?;
//! let mut y = device.empty(DType::F32, &[2, 2])?;
//!
//! day61::softmax(&device, &x, &mut y)?;
//! assert!(device.download(&y)?.values().eq([0.5, 0.5, 0.0, 1.0]));
//! # Ok::<(), kernel_days::Error>(())
//! ```

mod cases;
mod ladder;
mod operator;
mod reference;
mod weakness;

use kernel_days::{
    Device, Result, Tensor,
    course::{BEST, Day, Extra},
};

/// The day as the course runs it.
#[doc(hidden)]
pub const DAY: Day =
    Day::new::<operator::Options>("day61", "Softmax with atomics", ladder::STEPS, cases::suite)
        .reads(&["x"], &[])
        .lacks(Extra::OF_SOFTMAX);

/// The softmax of `x` along its last axis, into `y`, which has its type and shape. On a GPU the
/// last bits may differ from run to run.
pub fn softmax(device: &Device, x: &Tensor, y: &mut Tensor) -> Result<()> {
    ladder::run(&BEST, device, x, y)
}
