//! Working memory that calls borrow and hand back, so that none allocates once the device is warm.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Gpu;
use crate::{
    Result,
    device::memory::{Keeper, Memory},
};

/// The buffers that are not on loan, each with its size. A device has one stream, so a buffer can
/// be lent again while the last borrower's kernels are still in the queue.
#[derive(Default)]
pub(super) struct Spares(Mutex<Vec<(usize, Memory<'static>)>>);

/// Hands its buffer back when it is dropped.
pub(crate) struct Loan<'a> {
    spares: &'a Spares,
    buffer: Option<Box<(usize, Memory<'static>)>>,
}

impl Spares {
    fn lock(&self) -> MutexGuard<'_, Vec<(usize, Memory<'static>)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The smallest that is large enough. If there is none, one makes way for its successor.
    fn take(&self, bytes: usize) -> Option<(usize, Memory<'static>)> {
        let mut spares = self.lock();
        spares.sort_by_key(|(size, _)| *size);
        let fitting = spares.iter().position(|(size, _)| *size >= bytes);
        let index = fitting.or(spares.len().checked_sub(1))?;
        Some(spares.remove(index)).filter(|_| fitting.is_some())
    }
}

impl Gpu {
    pub(in crate::device) fn scratch(&self, bytes: usize) -> Result<Memory<'_>> {
        let buffer = match self.spares.take(bytes) {
            Some(spare) => spare,
            None => (bytes, self.allocate(bytes, None)?),
        };
        let address = buffer.1.address();
        let loan = Loan { spares: &self.spares, buffer: Some(Box::new(buffer)) };
        Ok(Memory::Cuda { address, ordinal: self.ordinal(), _keeper: Keeper::Scratch(loan) })
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.spares.lock().extend(self.buffer.take().map(|buffer| *buffer));
    }
}
