//! What stands behind a tensor.

use std::sync::Arc;

use cudarc::driver::{CudaSlice, SyncOnDrop};

use super::{cuda::Loan, sim};

/// Every byte of new memory. It reads as NaN in all three float types.
pub(crate) const POISON: u8 = 0xff;

/// The start of a tensor's elements, and whatever keeps them alive.
pub(crate) enum Memory<'a> {
    Cuda { address: u64, ordinal: usize, _keeper: Keeper<'a> },
    Sim { buffer: Arc<sim::Buffer>, offset: usize },
    Rehearsed { offset: usize },
}

#[expect(dead_code, reason = "the fields are held for what dropping them does")]
pub(crate) enum Keeper<'a> {
    Owned(CudaSlice<u8>),
    /// A caller's buffer. Dropping the guard tells cudarc that our stream has used it.
    Lent(SyncOnDrop<'a>),
    Scratch(Loan<'a>),
    OtherTensor,
}

impl Memory<'_> {
    pub(crate) fn address(&self) -> u64 {
        match self {
            Self::Cuda { address, .. } => *address,
            Self::Sim { buffer, offset } => (buffer.address() + offset) as u64,
            Self::Rehearsed { offset } => *offset as u64,
        }
    }

    pub(crate) fn borrow(&self) -> Memory<'_> {
        match self {
            &Self::Cuda { address, ordinal, .. } => {
                Memory::Cuda { address, ordinal, _keeper: Keeper::OtherTensor }
            }
            Self::Sim { buffer, offset } => Memory::Sim { buffer: buffer.clone(), offset: *offset },
            &Self::Rehearsed { offset } => Memory::Rehearsed { offset },
        }
    }

    pub(crate) fn advance(&mut self, bytes: usize) {
        match self {
            Self::Cuda { address, .. } => *address += bytes as u64,
            Self::Sim { offset, .. } | Self::Rehearsed { offset } => *offset += bytes,
        }
    }
}
