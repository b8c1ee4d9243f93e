//! A GPU, through cudarc and NVRTC. Every library is loaded at run time.
#![allow(unsafe_code)]

mod backend;
mod cache_hint;
mod capture;
mod clusters;
mod cublas;
mod deferred;
mod driver;
mod function;
mod lent;
pub mod libraries;
mod mapped;
mod memory;
mod nvrtc;
mod parameters;
mod products;
mod properties;
mod queue;
mod resource;
mod scratch;
mod spares;
mod stopwatch;
mod stream;

pub(crate) use driver::has_no_gpu;
pub use driver::{current_context, driver_name, open_stream};
pub use nvrtc::{Cubin, Nvrtc};
pub use properties::describe;
pub use queue::Cuda;
pub(crate) use resource::Access;
pub use spares::Allocator;
pub use stopwatch::Stopwatch;
