//! What stands behind a tensor.

use std::sync::Arc;

use super::{
    cuda::{Access, Lent, Loan, Resource, Use},
    sim,
};

/// Every byte of new memory. It reads as NaN in all three float types.
pub(crate) const POISON: u8 = 0xff;

/// The start of a tensor's elements, and whatever keeps them alive.
pub(crate) enum Memory<'a> {
    Cuda { address: u64, ordinal: usize, keeper: Keeper<'a> },
    Sim { buffer: Arc<sim::Buffer>, offset: usize },
    Rehearsed { offset: usize },
}

pub(crate) enum Keeper<'a> {
    Owned(Arc<Resource>),
    Lent(Lent<'a>),
    Scratch(Loan<'a>),
    /// Another tensor, or with no resource, a caller who sees to everything.
    Other(Option<&'a Arc<Resource>>),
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
                Memory::Cuda { address, ordinal, keeper: Keeper::Other(self.resource()) }
            }
            Self::Sim { buffer, offset } => Memory::Sim { buffer: buffer.clone(), offset: *offset },
            &Self::Rehearsed { offset } => Memory::Rehearsed { offset },
        }
    }

    /// What to tell a GPU of work that uses it.
    pub(crate) fn used(&self, access: Access) -> Option<Use<'_>> {
        Some((self.resource()?, access))
    }

    fn resource(&self) -> Option<&Arc<Resource>> {
        let Self::Cuda { keeper, .. } = self else { return None };
        match keeper {
            Keeper::Owned(resource) | Keeper::Lent(Lent { resource, .. }) => Some(resource),
            Keeper::Scratch(loan) => loan.resource(),
            Keeper::Other(resource) => *resource,
        }
    }

    pub(crate) fn advance(&mut self, bytes: usize) {
        match self {
            Self::Cuda { address, .. } => *address += bytes as u64,
            Self::Sim { offset, .. } | Self::Rehearsed { offset } => *offset += bytes,
        }
    }
}
