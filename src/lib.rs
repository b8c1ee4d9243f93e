//! What the days of the Kernel Days CUDA course share.
//!
//! To call a day's operator from your own program, you need a [`Device`] and [`Tensor`]s on it.
//! [`Device::from_stream`] and [`Device::borrow`] make them from your own [`cudarc`] stream and
//! buffers. With [`Device::on_stream`] and an [`Allocator`], each call can have its own stream and
//! working memory.
//!
//! What these pages show keeps working from one release to the next. The hidden modules `course`,
//! `device` and `loss` are what the days are built from, and change with them.
//!
//! ```
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let x = device.upload(&HostTensor::new(DType::Bf16, &[2], &[1.0, 2.5])?)?;
//! assert!(device.download(&x)?.values().eq([1.0, 2.5]));
//! # Ok::<(), kernel_days::Error>(())
//! ```
#![warn(clippy::print_stdout, clippy::print_stderr)]

// First, so that every other module has `tell!`.
#[macro_use]
mod console;

mod cli;
#[doc(hidden)]
pub mod course;
#[doc(hidden)]
pub mod device;
mod error;
mod figures;
mod files;
#[doc(hidden)]
pub mod loss;
mod measure;
mod tensor;

#[doc(hidden)]
pub use cli::gallery::main as gallery_main;
/// The version that [`Device`] is built with. It loads the driver at run time, unless another
/// crate has it linked.
pub use cudarc;
#[doc(inline)]
pub use device::{Allocator, Device, Fault, FaultKind};
pub use error::{Error, Result};
#[doc(inline)]
pub use loss::Reduction;
pub use tensor::{DType, Element, HostTensor, Matrix, Rows, Shape, Tensor};
