//! A caller's cudarc buffers, as tensors.

use std::sync::Arc;

use base::Result;
use cudarc::driver::{CudaStream, DevicePtr, DevicePtrMut, DriverError, SyncOnDrop};

use super::{
    queue::Cuda,
    resource::{Access, Resource},
    stream::Stream,
};
use crate::tensor::{Memory, Place};

/// cudarc believes that only `stream` uses the buffer, so in the end that waits for any other.
struct Lent<'a> {
    resource: Arc<Resource>,
    stream: &'a Arc<CudaStream>,
    /// The buffer's own stream, if cudarc will not order it with ours.
    unordered: Option<Arc<CudaStream>>,
    /// Dropping it tells cudarc that `stream` has used the buffer.
    _guard: SyncOnDrop<'a>,
}

impl Cuda {
    pub(crate) fn borrow<'a, T>(&'a self, buffer: &'a impl DevicePtr<T>) -> Result<Memory<'a>> {
        self.lent(buffer.stream().clone(), buffer.device_ptr(&self.stream))
    }

    pub(crate) fn borrow_mut<'a, T>(
        &'a self,
        buffer: &'a mut impl DevicePtrMut<T>,
    ) -> Result<Memory<'a>> {
        self.lent(buffer.stream().clone(), buffer.device_ptr_mut(&self.stream))
    }

    fn lent<'a>(
        &'a self,
        owner: Arc<CudaStream>,
        (address, guard): (u64, SyncOnDrop<'a>),
    ) -> Result<Memory<'a>> {
        let (ours, theirs) = (self.stream.context(), owner.context());
        let ordinal = theirs.ordinal();
        // cudarc counts streams for each `CudaContext` value, and leaves out the per-thread ones.
        // A caller who has turned its tracking off has promised to do the ordering.
        let is_ordered = owner == self.stream
            || !theirs.is_event_tracking()
            || [ours, theirs].iter().all(|it| it.is_managing_stream_synchronization());
        let (stream, unordered) = (Stream::current(&self.stream)?, (!is_ordered).then_some(owner));
        if let Some(owner) = &unordered {
            stream.wait_for(&Stream::current(owner)?)?;
        }
        // The caller's own work on a per-thread stream comes before any other thread's use.
        stream.note_progress()?;
        let resource = Resource::new(ours, Some(stream), None);
        let lent = Lent { resource, stream: &self.stream, unordered, _guard: guard };
        let memory = Memory::at(Place::Cuda(ordinal), address);
        Ok(memory.with_record(Arc::new(lent.resource.clone())).on_loan(lent))
    }
}

impl Lent<'_> {
    fn hand_back(&self) -> Result<(), DriverError> {
        let stream = Stream::current(self.stream)?;
        self.resource.acquire(&stream, Access::Write)?;
        match &self.unordered {
            // When a graph runs is the caller's to order.
            Some(owner) if stream.capture()?.is_none() => Stream::current(owner)?.wait_for(&stream),
            _ => Ok(()),
        }
    }
}

impl Drop for Lent<'_> {
    fn drop(&mut self) {
        self.stream.context().record_err(self.hand_back());
    }
}
