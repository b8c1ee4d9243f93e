//! Working memory that calls borrow and hand back, so that none allocates once the device is warm.

use std::sync::{
    Mutex, MutexGuard, PoisonError,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::Gpu;
use crate::{
    Result,
    device::memory::{Keeper, Memory},
};

/// A device has one stream, so a buffer can be lent again while the last borrower's kernels are
/// still in the queue.
#[derive(Default)]
pub(super) struct Spares {
    /// Those that are not on loan, each with its size.
    buffers: Mutex<Vec<(usize, Memory<'static>)>>,
    /// The bytes that borrowers have asked for and not handed back, and the most that there were.
    on_loan: AtomicUsize,
    peak: AtomicUsize,
}

/// Hands its buffer back when it is dropped.
pub(crate) struct Loan<'a> {
    spares: &'a Spares,
    bytes: usize,
    buffer: Option<Box<(usize, Memory<'static>)>>,
}

impl Spares {
    fn lock(&self) -> MutexGuard<'_, Vec<(usize, Memory<'static>)>> {
        self.buffers.lock().unwrap_or_else(PoisonError::into_inner)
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
        let on_loan = self.spares.on_loan.fetch_add(bytes, Relaxed) + bytes;
        self.spares.peak.fetch_max(on_loan, Relaxed);
        let loan = Loan { spares: &self.spares, bytes, buffer: Some(Box::new(buffer)) };
        Ok(Memory::Cuda { address, ordinal: self.ordinal(), _keeper: Keeper::Scratch(loan) })
    }

    /// The most scratch memory that was in use at once since the last call.
    pub(crate) fn take_scratch_peak(&self) -> usize {
        self.spares.peak.swap(0, Relaxed)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.spares.on_loan.fetch_sub(self.bytes, Relaxed);
        self.spares.lock().extend(self.buffer.take().map(|buffer| *buffer));
    }
}
