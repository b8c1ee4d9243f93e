//! Day 71: the generalised Jensen-Shannon divergence and its gradient, from one read.
//!
//! ```
//! use day71::Jsd;
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let upload = |logits| device.upload(&HostTensor::new(DType::F32, &[1, 2], logits)?);
//! let (student, teacher) = (upload(&[0.0, 0.0])?, upload(&[9f32.ln(), 0.0])?);
//! let mut loss = device.empty(DType::F32, &[])?;
//! let mut dstudent = device.empty(DType::F32, &[1, 2])?;
//!
//! let jsd = Jsd::new(0.5).logits(1.0);
//! jsd.loss_and_gradient(&device, &student, &teacher, &mut loss, &mut dstudent)?;
//! assert!(device.download(&loss)?.values().all(|loss| (loss - 0.1017492).abs() < 1e-6));
//! # Ok::<(), kernel_days::Error>(())
//! ```
//!
//! To work on your own cudarc buffers and stream, see
//! [`Device::from_stream`](kernel_days::Device::from_stream) and
//! [`Device::borrow`](kernel_days::Device::borrow). For some columns of a wider tensor, see
//! [`Tensor::columns`](kernel_days::Tensor::columns).
// The early steps are launched only by the course.
#![cfg_attr(not(feature = "course"), allow(dead_code))]

mod job;
mod jsd;
mod kernels;
mod launch;
#[cfg(feature = "course")]
mod lesson;

pub use jsd::Jsd;
#[cfg(feature = "course")]
#[doc(hidden)]
pub use lesson::DAY;
