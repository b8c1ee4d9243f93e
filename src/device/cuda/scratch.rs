//! Working memory that calls borrow and hand back, so that none allocates once the device is warm.

use std::{
    panic::AssertUnwindSafe,
    sync::{
        Arc, Mutex, Weak,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use cudarc::driver::CudaStream;

use super::{
    Gpu, Resource,
    capture::{Capture, outside_graphs},
    lock,
    memory::Buffer,
    resource,
};
use crate::{
    Result,
    device::memory::{Keeper, Memory},
};

/// Your own source of working memory, for [`Device::with_allocator`](crate::Device::with_allocator).
///
/// # Safety
/// From `allocate` until `free`, and then until the work already on `stream` is done, the memory
/// must be on the stream's GPU, and used by nothing else. If the stream is being captured, that work
/// is every run of the graph. PyTorch's caching allocator keeps these rules.
pub unsafe trait Allocator: Send + Sync {
    /// The address of `bytes` bytes, on a 256-byte boundary. `bytes` is never 0.
    fn allocate(&self, bytes: usize, stream: &CudaStream) -> Result<u64>;

    /// Takes memory back, while work that uses it may still be queued on `stream`.
    ///
    /// # Safety
    /// `address` must be from `allocate`, for this stream, and not freed yet.
    unsafe fn free(&self, address: u64, stream: &CudaStream);
}

#[derive(Default)]
pub(super) struct Scratch {
    /// The wrapper leaves a `Device` fit for `catch_unwind`.
    allocator: Option<AssertUnwindSafe<Arc<dyn Allocator>>>,
    /// Those that are not on loan, each with its size.
    spares: Mutex<Vec<(usize, Buffer)>>,
    /// A graph may run beside any other work, so it has buffers of its own, which go when it does.
    of_graphs: Mutex<Vec<GraphsSpare>>,
    /// The bytes that borrowers have asked for and not handed back, and the most that there were.
    on_loan: AtomicUsize,
    peak: AtomicUsize,
}

struct GraphsSpare {
    capture: u64,
    size: usize,
    address: u64,
    resource: Weak<Resource>,
}

/// Hands its memory back when it is dropped. It can be lent again at once, since the next
/// borrower's work comes after this one's.
pub(crate) struct Loan<'a> {
    gpu: &'a Gpu,
    /// The bytes that count towards the peak.
    counted: usize,
    lender: Lender,
}

enum Lender {
    Device { size: usize, buffer: Buffer, capture: Option<u64> },
    Caller { address: u64 },
}

impl Gpu {
    pub(in crate::device) fn set_allocator(&mut self, allocator: Arc<dyn Allocator>) {
        self.scratch =
            Scratch { allocator: Some(AssertUnwindSafe(allocator)), ..Default::default() };
    }

    pub(super) fn has_allocator(&self) -> bool {
        self.scratch.allocator.is_some()
    }

    pub(in crate::device) fn scratch(&self, bytes: usize) -> Result<Memory<'_>> {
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
        Ok(self.memory_at(address, Keeper::Scratch(Loan { gpu: self, counted, lender })))
    }

    /// Gives the driver back whatever is not on loan.
    pub(crate) fn free_spares(&self) -> Result<()> {
        lock(&self.scratch.spares).clear();
        resource::drop_deferred();
        if Capture::of(&self.stream)?.is_none() {
            outside_graphs(|| self.stream.synchronize())?;
        }
        Ok(())
    }

    pub(in crate::device) fn take_scratch_peak(&self) -> usize {
        self.scratch.peak.swap(0, Relaxed)
    }
}

impl Scratch {
    fn take_of_graph(&self, capture: u64, bytes: usize) -> Option<(usize, Buffer)> {
        let mut spares = lock(&self.of_graphs);
        spares.retain(|spare| spare.capture == capture && spare.resource.strong_count() > 0);
        spares.sort_by_key(|spare| spare.size);
        let index = spares.iter().position(|spare| spare.size >= bytes)?;
        let GraphsSpare { size, address, resource, .. } = spares.remove(index);
        Some((size, Buffer { address, resource: resource.upgrade()? }))
    }
}

/// The smallest that is large enough. If there is none, one makes way for its successor. A huge
/// one is kept for a huge request, which would otherwise have to allocate a second.
fn take<T>(spares: &mut Vec<(usize, T)>, bytes: usize) -> Option<(usize, T)> {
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

impl Loan<'_> {
    pub(crate) fn resource(&self) -> Option<&Arc<Resource>> {
        match &self.lender {
            Lender::Device { buffer, .. } => Some(&buffer.resource),
            Lender::Caller { .. } => None,
        }
    }
}

impl Drop for Loan<'_> {
    fn drop(&mut self) {
        let scratch = &self.gpu.scratch;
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
                    unsafe { allocator.free(address, &self.gpu.stream) };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many buffers a call allocates, if it holds these all at once.
    fn allocations(spares: &mut Vec<(usize, ())>, requests: &[usize]) -> usize {
        let mut count = 0;
        let mut borrow = |&bytes: &usize| {
            take(spares, bytes).unwrap_or_else(|| {
                count += 1;
                (bytes, ())
            })
        };
        let held: Vec<_> = requests.iter().map(&mut borrow).collect();
        spares.extend(held);
        count
    }

    #[test]
    fn a_small_request_that_grows_leaves_the_huge_buffer_to_its_owner() {
        const HUGE: usize = 1 << 30;
        let mut spares = Vec::new();
        assert_eq!(allocations(&mut spares, &[4, 32 << 10, HUGE]), 3);
        assert_eq!(allocations(&mut spares, &[4, 64 << 10, HUGE]), 1);
        assert_eq!(allocations(&mut spares, &[4, 48 << 10, HUGE / 2]), 0);
        assert!(spares.iter().map(|(size, _)| *size).eq([4, 64 << 10, HUGE]));
    }
}
