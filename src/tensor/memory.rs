//! What stands behind a tensor.

use std::{any::Any, panic::AssertUnwindSafe, sync::Arc};

/// Whose kernels can reach some memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Cuda(usize),
    Simulator,
    Nowhere,
}

/// The start of a tensor's elements, and whatever keeps them alive. The wrappers leave a tensor fit
/// for `catch_unwind`.
pub(crate) struct Memory<'a> {
    pub(crate) place: Place,
    pub(crate) address: u64,
    /// The device's own record of the allocation, which views share.
    record: AssertUnwindSafe<Option<Arc<dyn Any + Send + Sync>>>,
    /// Hands borrowed memory back when it is dropped.
    _loan: AssertUnwindSafe<Option<Box<dyn Send + Sync + 'a>>>,
}

impl<'a> Memory<'a> {
    /// Memory that somebody else sees to.
    pub(crate) fn at(place: Place, address: u64) -> Self {
        Self { place, address, record: AssertUnwindSafe(None), _loan: AssertUnwindSafe(None) }
    }

    pub(crate) fn with_record(self, record: Arc<dyn Any + Send + Sync>) -> Self {
        Self { record: AssertUnwindSafe(Some(record)), ..self }
    }

    pub(crate) fn on_loan(self, loan: impl Send + Sync + 'a) -> Self {
        Self { _loan: AssertUnwindSafe(Some(Box::new(loan))), ..self }
    }

    pub(crate) fn record<T: Any>(&self) -> Option<&T> {
        self.record.as_deref()?.downcast_ref()
    }

    pub(crate) fn borrow(&self) -> Memory<'_> {
        Memory {
            record: AssertUnwindSafe(self.record.clone()),
            ..Memory::at(self.place, self.address)
        }
    }

    pub(crate) fn advance(&mut self, bytes: usize) {
        self.address += bytes as u64;
    }
}
