//! Day 62: softmax and log-softmax, forward and backward, at the speed of a copy.
//!
//! ```
//! use day62::Softmax;
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let upload = |values| device.upload(&HostTensor::new(DType::F32, &[1, 2], values)?);
//! let (x, dy) = (upload(&[7.0, 7.0])?, upload(&[4.0, 0.0])?);
//! let mut y = device.empty(DType::F32, &[1, 2])?;
//! let mut dx = device.empty(DType::F32, &[1, 2])?;
//!
//! Softmax::new().forward(&device, &x, &mut y)?;
//! Softmax::new().backward(&device, &y, &dy, &mut dx)?;
//! assert!(device.download(&y)?.values().eq([0.5, 0.5]));
//! assert!(device.download(&dx)?.values().eq([1.0, -1.0]));
//! # Ok::<(), kernel_days::Error>(())
//! ```
//!
//! To work on your own cudarc buffers and stream, see
//! [`Device::from_stream`](kernel_days::Device::from_stream) and
//! [`Device::borrow`](kernel_days::Device::borrow).
// The early steps are launched only by the course.
#![cfg_attr(not(feature = "course"), allow(dead_code))]

mod job;
mod kernels;
mod launch;
#[cfg(feature = "course")]
mod lesson;
mod softmax;

#[cfg(feature = "course")]
#[doc(hidden)]
pub use lesson::DAY;
pub use softmax::Softmax;
