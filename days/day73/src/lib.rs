//! Day 73: matrix multiplication, c = a·bᵀ, up to Hopper's tensor cores.
//!
//! ```
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let a = device.upload(&HostTensor::new(DType::Bf16, &[1, 2], &[1.0, 2.0])?)?;
//! let b = device.upload(&HostTensor::new(DType::Bf16, &[2, 2], &[3.0, 4.0, 5.0, 6.0])?)?;
//! let mut c = device.empty(DType::Bf16, &[1, 2])?;
//!
//! day73::matmul(&device, &a, &b, &mut c)?;
//! assert!(device.download(&c)?.values().eq([11.0, 17.0]));
//! # Ok::<(), kernel_days::Error>(())
//! ```
//!
//! To work on your own cudarc buffers and stream, see
//! [`Device::from_stream`](kernel_days::Device::from_stream) and
//! [`Device::borrow`](kernel_days::Device::borrow).
// The early steps are launched only by the course.
#![cfg_attr(not(feature = "course"), allow(dead_code))]

mod f32_tiles;
mod few_rows;
#[doc(hidden)]
pub mod kernels;
#[cfg(feature = "course")]
mod lesson;
mod matmul;
mod plan;
mod split_k;
mod swapped;
#[doc(hidden)]
pub mod tiled;
mod untiled;

#[cfg(feature = "course")]
#[doc(hidden)]
pub use lesson::DAY;
#[doc(hidden)]
pub use matmul::by_shape;
pub use matmul::matmul;
