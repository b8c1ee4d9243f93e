//! Tensors on the simulator, which itself knows only buffers.

mod backend;
mod bytes;
mod product;

pub(crate) use backend::Simulated;
