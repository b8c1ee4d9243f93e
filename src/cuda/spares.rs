//! Where working memory comes from: buffers that earlier calls handed back, or the caller.

use std::{
    panic::AssertUnwindSafe,
    sync::{Arc, Mutex, Weak, atomic::AtomicUsize},
};

use base::Result;
use cudarc::driver::CudaStream;

use super::{
    deferred::lock,
    resource::{Buffer, Resource},
};

/// Your own source of working memory, for
/// [`Device::with_allocator`](crate::Device::with_allocator).
///
/// # Safety
/// From `allocate` until `free`, and then until the work already on `stream` is done, the memory
/// must be on the stream's GPU, and used by nothing else. If the stream is being captured, that
/// work is every run of the graph. PyTorch's caching allocator keeps these rules.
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
    pub(super) allocator: Option<AssertUnwindSafe<Arc<dyn Allocator>>>,
    /// Those that are not on loan, each with its size.
    pub(super) spares: Mutex<Vec<(usize, Buffer)>>,
    /// A graph may run beside any other work, so it has buffers of its own, which go when it does.
    pub(super) of_graphs: Mutex<Vec<GraphsSpare>>,
    /// The bytes that borrowers have asked for and not handed back, and the most that there were.
    pub(super) on_loan: AtomicUsize,
    pub(super) peak: AtomicUsize,
}

pub(super) struct GraphsSpare {
    pub(super) capture: u64,
    pub(super) size: usize,
    pub(super) address: u64,
    pub(super) resource: Weak<Resource>,
}

impl Scratch {
    pub(super) fn take_of_graph(&self, capture: u64, bytes: usize) -> Option<(usize, Buffer)> {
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
pub(super) fn take<T>(spares: &mut Vec<(usize, T)>, bytes: usize) -> Option<(usize, T)> {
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
