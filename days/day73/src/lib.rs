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
//! To work on your own cudarc buffers and stream, see [`Device::from_stream`] and
//! [`Device::borrow`].

mod cases;
mod ladder;
mod operator;
#[doc(hidden)]
pub mod padded;
mod plan;
mod reference;
#[doc(hidden)]
pub mod tiled;

use kernel_days::{
    Device, Matrix, Result,
    course::{BEST, Day, Extra},
    device::Product,
};

/// The day as the course runs it.
#[doc(hidden)]
pub const DAY: Day =
    Day::new::<operator::Options>("day73", "Matrix multiplication", ladder::STEPS, cases::suite)
        .reads(&["a", "b"], &[])
        .lacks(Extra::OF_A_PRODUCT)
        .in_one_type(&["a", "b"], &[]);

/// Writes c = a·bᵀ, where `a` is [m, k], `b` is [n, k] and `c` is [m, n].
///
/// `a` and `b` are both f32, f16 or bf16, and `c` has that type or f32. Sums are in f32. Each is a
/// tensor, some of its [columns](kernel_days::Tensor::columns), or the
/// [transpose](Matrix::transposed) of either.
///
/// On a GPU a call only queues the work, and once warm it does not allocate device memory.
pub fn matmul<'t>(
    device: &Device,
    a: impl Into<Matrix<'t>>,
    b: impl Into<Matrix<'t>>,
    c: impl Into<Matrix<'t>>,
) -> Result<()> {
    ladder::run(&BEST, device, Product::new(a.into(), b.into(), c.into())?)
}
