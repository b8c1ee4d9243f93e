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
// The early steps are launched only by the course.
#![cfg_attr(not(feature = "course"), allow(dead_code))]

mod kernels;
mod launch;
#[cfg(feature = "course")]
mod lesson;
mod softmax;

#[cfg(feature = "course")]
#[doc(hidden)]
pub use lesson::DAY;
pub use softmax::softmax;
