//! Working memory that calls borrow and hand back, so that none allocates once the device is warm.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, atomic::Ordering::Relaxed},
};

use base::Result;

use super::{
    capture::{Capture, outside_graphs},
    deferred::{drop_deferred, lock},
    queue::Cuda,
    resource::{Buffer, Resource},
    spares::{Allocator, GraphsSpare, Scratch, take},
};
use crate::tensor::Memory;

/// Hands its memory back when it is dropped. It can be lent again at once, since the next
/// borrower's work comes after this one's.
struct Loan<'a> {
    cuda: &'a Cuda,
    /// The bytes that count towards the peak.
    counted: usize,
    lender: Lender,
}

enum Lender {
    Device { size: usize, buffer: Buffer, capture: Option<u64> },
    Caller { address: u64 },
}

impl Cuda {
    pub(crate) fn set_allocator(&mut self, allocator: Arc<dyn Allocator>) {
        self.scratch =
            Scratch { allocator: Some(AssertUnwindSafe(allocator)), ..Default::default() };
    }

    pub(super) fn has_allocator(&self) -> bool {
        self.scratch.allocator.is_some()
    }

    pub(crate) fn scratch(&self, bytes: usize) -> Result<Memory<'_>> {
        self.loan(bytes, bytes)
    }

    /// The same for a library, whose needs are not counted as a step's.
    pub(super) fn lend(&self, bytes: usize) -> Result<Memory<'_>> {
        self.loan(bytes, 0)
    }

    fn loan(&self, bytes: usize, counted: usize) -> Result<Memory<'_>> {
        let scratch = &self.scratch;
        let (address, lender) = if let Some(allocator) = &scratch.allocator {
            let address = allocator.allocate(bytes.max(1), &self.stream)?;
            (address, Lender::Caller { address })
        } else {
            let capture = Capture::of(&self.stream)?.map(|capture| capture.id);
            let spare = match capture {
                Some(capture) => scratch.take_of_graph(capture, bytes),
                None => take(&mut lock(&scratch.spares), bytes),
            };
            let (size, buffer) = match spare {
                Some(spare) => spare,
                None => (bytes, self.buffer(bytes, None)?),
            };
            (buffer.address, Lender::Device { size, buffer, capture })
        };
        scratch.peak.fetch_max(scratch.on_loan.fetch_add(counted, Relaxed) + counted, Relaxed);
        let loan = Loan { cuda: self, counted, lender };
        Ok(self.memory_at(address, loan.resource().cloned()).on_loan(loan))
    }

    /// Gives the driver back whatever is not on loan.
    pub fn free_spares(&self) -> Result<()> {
        lock(&self.scratch.spares).clear();
        drop_deferred();
        if Capture::of(&self.stream)?.is_none() {
            outside_graphs(|| self.stream.synchronize())?;
        }
        Ok(())
    }

    pub(crate) fn take_scratch_peak(&self) -> usize {
        self.scratch.peak.swap(0, Relaxed)
    }
}

impl Loan<'_> {
    fn resource(&self) -> Option<&Arc<Resource>> {
        match &self.lender {
            Lender::Device { buffer, .. } => Some(&buffer.resource),
            Lender::Caller { .. } => None,
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let scratch = &self.cuda.scratch;
        scratch.on_loan.fetch_sub(self.counted, Relaxed);
        match self.lender {
            Lender::Device { size, ref buffer, capture: None } => {
                lock(&scratch.spares).push((size, buffer.clone()));
            }
            Lender::Device { size, ref buffer, capture: Some(capture) } => {
                let (address, resource) = (buffer.address, Arc::downgrade(&buffer.resource));
                lock(&scratch.of_graphs).push(GraphsSpare { capture, size, address, resource });
            }
            Lender::Caller { address } => {
                if let Some(allocator) = &scratch.allocator {
                    // SAFETY: it gave us the address, for this stream, and a loan ends once.
                    unsafe { allocator.free(address, &self.cuda.stream) };
                }
            }
        }
    }
}
