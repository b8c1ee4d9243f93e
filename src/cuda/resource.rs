//! Memory, or a loaded kernel, that must outlast all the queued work which uses it.
//!
//! It knows the streams that have used it, so that a new one waits for those, and so does its
//! release. With one stream this asks nothing of the driver.

use std::{
    mem,
    sync::{Arc, Mutex, Weak},
};

use cudarc::driver::{CudaContext, DriverError, result, sys::CUresult::*};

use super::{
    capture::outside_graphs,
    deferred::{drop_later, lock},
    stream::Stream,
};
use crate::tensor::Memory;

/// Past so many readers, those that have finished are forgotten.
const MANY_READERS: usize = 64;

thread_local! {
    /// Tells this thread from others, and tells them when it has ended.
    static THREAD: Arc<()> = Arc::default();
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    /// Also an atomic update, which streams may make side by side.
    Read,
    Write,
}

/// What a piece of work does with a resource.
pub(super) type Use<'a> = (&'a Arc<Resource>, Access);

impl Memory<'_> {
    /// What to tell a GPU of work that uses it. With no resource, the caller sees to everything.
    pub(super) fn used(&self, access: Access) -> Option<Use<'_>> {
        Some((self.record()?, access))
    }
}

/// Memory that we have allocated.
#[derive(Clone)]
pub(super) struct Buffer {
    pub(super) address: u64,
    pub(super) resource: Arc<Resource>,
}

pub(crate) struct Resource {
    context: Arc<CudaContext>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    writer: Option<Stream>,
    /// Those that have read it since it was written. Each has waited for the writer, and is listed
    /// once for each thread that gave it work.
    readers: Vec<(Stream, Weak<()>)>,
    release: Option<Release>,
}

pub(super) enum Release {
    /// Memory from the driver's pool, which a stream frees in its turn.
    InStream(u64),
    /// Anything else, for which the host must wait.
    WhenIdle(Box<dyn FnOnce() + Send>),
}

impl Resource {
    /// With no `release`, it is somebody else's to free.
    pub(super) fn new(
        context: &Arc<CudaContext>,
        writer: Option<Stream>,
        release: Option<Release>,
    ) -> Arc<Self> {
        let state = Mutex::new(State { writer, readers: Vec::new(), release });
        Arc::new(Self { context: context.clone(), state })
    }

    /// Makes `stream` wait for the earlier uses that this one must follow.
    pub(super) fn acquire(&self, stream: &Stream, access: Access) -> Result<(), DriverError> {
        let mut state = lock(&self.state);
        match access {
            Access::Write => {
                state.users().try_for_each(|user| stream.wait_for(user))?;
                state.writer = Some(stream.clone());
                state.readers.clear();
            }
            Access::Read => state.add_reader(stream)?,
        }
        Ok(())
    }
}

impl State {
    fn users(&self) -> impl Iterator<Item = &Stream> {
        self.writer.iter().chain(self.readers.iter().map(|(stream, _)| stream))
    }

    fn add_reader(&mut self, stream: &Stream) -> Result<(), DriverError> {
        let thread = THREAD.try_with(Arc::downgrade).unwrap_or_default();
        if self.writer.as_ref() == Some(stream)
            || self.readers.iter().any(|(reader, of)| reader == stream && of.ptr_eq(&thread))
        {
            return Ok(());
        }
        self.writer.iter().try_for_each(|writer| stream.wait_for(writer))?;
        if self.readers.len() >= MANY_READERS {
            // Another thread may be just about to queue its read.
            let is_anothers = |of: &Weak<()>| of.strong_count() > 0 && !of.ptr_eq(&thread);
            self.readers.retain(|(reader, of)| is_anothers(of) || !reader.is_idle());
        }
        self.readers.push((stream.clone(), thread));
        Ok(())
    }

    fn release(&mut self, context: &CudaContext) -> Result<(), DriverError> {
        if let (Some(Release::InStream(address)), Some(writer)) = (&self.release, &self.writer) {
            let stream = writer.on_this_thread()?;
            stream.require_running()?;
            self.users().try_for_each(|user| stream.wait_for(user))?;
            context.bind_to_thread()?;
            // SAFETY: the memory is ours, and the stream has waited for all its users.
            return outside_graphs(|| unsafe { result::free_async(*address, stream.handle()) });
        }
        if self.release.is_some() {
            self.users().try_for_each(Stream::finish)?;
        }
        if let Some(Release::WhenIdle(release)) = self.release.take() {
            context.bind_to_thread()?;
            outside_graphs(release);
        }
        Ok(())
    }
}

impl Drop for Resource {
    fn drop(&mut self) {
        let mut state = mem::take(&mut *lock(&self.state));
        // cudarc keeps an error from a drop for the next call, which must not be this release.
        let earlier = self.context.check_err();
        match state.release(&self.context) {
            Err(DriverError(
                CUDA_ERROR_STREAM_CAPTURE_ISOLATION
                | CUDA_ERROR_STREAM_CAPTURE_IMPLICIT
                | CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
            )) => drop_later(Box::new(Self { context: self.context.clone(), state: state.into() })),
            outcome => self.context.record_err(outcome),
        }
        self.context.record_err(earlier);
    }
}
