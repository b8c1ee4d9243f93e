//! What the days of the Kernel Days CUDA course share.
//!
//! To call a day's operator from your own program you need only what is at the top of this crate:
//! a [`Device`], and [`Tensor`]s on it. [`device`] launches kernels, [`loss`] has what the losses
//! share, and [`course`] turns an operator into a day, with its checks, timings, plots and command
//! line.
//!
//! ```
//! use kernel_days::{DType, Device, HostTensor};
//!
//! let device = Device::from_env()?;
//! let x = device.upload(&HostTensor::new(DType::Bf16, &[2], &[1.0, 2.5])?)?;
//! assert!(device.download(&x)?.values().eq([1.0, 2.5]));
//! # Ok::<(), kernel_days::Error>(())
//! ```

mod cli;
pub mod course;
pub mod device;
mod error;
mod figures;
mod files;
pub mod loss;
mod measure;
mod tensor;

pub use cli::gallery::main as gallery_main;
pub use device::Device;
pub use error::{Error, Result};
pub use tensor::{DType, Element, HostTensor, Matrix, Rows, Shape, Tensor};
