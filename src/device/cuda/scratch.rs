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

    /// The smallest that is large enough. If there is none, one makes way for its successor. A huge
    /// one is kept for a huge request, which would otherwise have to allocate a second.
    fn take(&self, bytes: usize) -> Option<(usize, Memory<'static>)> {
        let mut spares = self.lock();
        spares.sort_by_key(|(size, _)| *size);
        let too_small = spares.partition_point(|(size, _)| *size < bytes);
        if spares.get(too_small).is_some_and(|(size, _)| size / 64 <= bytes.max(16 << 10)) {
            return Some(spares.remove(too_small));
        }
        // One that is far smaller costs next to nothing, and will be wanted again.
        let outgrown = too_small.checked_sub(1).filter(|&index| spares[index].0 >= bytes / 64)?;
        drop(spares.remove(outgrown));
        None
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

    /// Gives the driver back whatever is not on loan.
    pub(crate) fn free_spares(&self) -> Result<()> {
        self.spares.lock().clear();
        Ok(self.stream.synchronize()?)
    }

    pub(in crate::device) fn take_scratch_peak(&self) -> usize {
        self.spares.peak.swap(0, Relaxed)
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        self.spares.on_loan.fetch_sub(self.bytes, Relaxed);
        self.spares.lock().extend(self.buffer.take().map(|buffer| *buffer));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many buffers a call allocates, if it holds these all at once.
    fn allocations(spares: &Spares, requests: &[usize]) -> usize {
        let mut count = 0;
        let mut borrow = |&bytes: &usize| {
            spares.take(bytes).unwrap_or_else(|| {
                count += 1;
                (bytes, Memory::Cuda { address: 0, ordinal: 0, _keeper: Keeper::OtherTensor })
            })
        };
        let held: Vec<_> = requests.iter().map(&mut borrow).collect();
        spares.lock().extend(held);
        count
    }

    #[test]
    fn a_small_request_that_grows_leaves_the_huge_buffer_to_its_owner() {
        const HUGE: usize = 1 << 30;
        let spares = Spares::default();
        assert_eq!(allocations(&spares, &[4, 32 << 10, HUGE]), 3);
        assert_eq!(allocations(&spares, &[4, 64 << 10, HUGE]), 1);
        assert_eq!(allocations(&spares, &[4, 48 << 10, HUGE / 2]), 0);
        assert!(spares.lock().iter().map(|(size, _)| *size).eq([4, 64 << 10, HUGE]));
    }
}
