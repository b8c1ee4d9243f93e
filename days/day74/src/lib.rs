//! Day 74: the cross-entropy of x·weightᵀ + bias and its gradients, without holding every logit.
//!
//! ```
//! use day74::{Gradients, LinearCrossEntropy};
//! use kernel_days::{DType::F32, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let x = device.upload(&HostTensor::new(F32, &[1, 2], &[3.0, 4.0])?)?;
//! let weight = device.upload(&HostTensor::new(F32, &[2, 2], &[4.0, 0.0, 0.0, 3.0])?)?;
//! let labels = device.upload(&HostTensor::from_elements(&[1], &[1i64])?)?;
//! let mut loss = device.empty(F32, &[])?;
//! let (mut dx, mut dweight) = (device.empty(F32, &[1, 2])?, device.empty(F32, &[2, 2])?);
//!
//! let gradients = Gradients::new(&mut dx, &mut dweight);
//! LinearCrossEntropy::new(&weight).loss_and_gradients(&device, &x, &labels, &mut loss, gradients)?;
//! device.check_labels()?;
//! assert!(device.download(&loss)?.values().all(|loss| (loss - 2f64.ln()).abs() < 1e-6));
//! assert!(device.download(&dx)?.values().eq([2.0, -1.5]));
//! # Ok::<(), kernel_days::Error>(())
//! ```
//!
//! To work on your own cudarc buffers and stream, see
//! [`Device::from_stream`](kernel_days::Device::from_stream) and
//! [`Device::borrow`](kernel_days::Device::borrow).
// The early steps are launched only by the course.
#![cfg_attr(not(feature = "course"), allow(dead_code))]

mod best;
mod chunk;
mod f16_range;
mod fused;
mod job;
mod kernels;
#[cfg(feature = "course")]
mod lesson;
mod linear_cross_entropy;
mod logits;
mod pass;
mod plain;
mod schedules;
mod stored;
mod workspace;

pub use day72::{CrossEntropy, Reduction};
#[cfg(feature = "course")]
#[doc(hidden)]
pub use lesson::DAY;
pub use linear_cross_entropy::{Gradients, LinearCrossEntropy, WeightLayout};
