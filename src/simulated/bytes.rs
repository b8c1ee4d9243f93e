//! A tensor's bytes in the simulator's buffer.

use base::{Error, Result};
use sim::Buffer;

use crate::tensor::Memory;

/// The buffer, and where in it the memory begins.
pub(super) fn locate<'a>(memory: &'a Memory) -> Result<(&'a Buffer, usize)> {
    let buffer: &Buffer = memory
        .record()
        .ok_or_else(|| Error::Input("the simulator cannot use a GPU's memory".into()))?;
    Ok((buffer, memory.address as usize - buffer.address()))
}

pub(super) fn read(memory: &Memory, start: usize, length: usize) -> Result<Vec<u8>> {
    locate(memory).map(|(buffer, first)| buffer.read(first + start..first + start + length))
}

#[allow(unsafe_code)]
pub(super) fn write(memory: &Memory, start: usize, bytes: &[u8]) -> Result<()> {
    // SAFETY: a backend is asked to write only to a writable tensor that is borrowed mutably.
    locate(memory).map(|(buffer, first)| unsafe { buffer.write(first + start, bytes) })
}
