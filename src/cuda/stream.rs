//! One of the driver's streams, and how to put one's work after another's.

use std::{
    cell::RefCell,
    sync::{Arc, Weak},
};

use cudarc::driver::{
    CudaEvent, CudaStream, DriverError,
    sys::{self, CUresult::*},
};

use super::capture::{Capture, outside_graphs};

/// The handle `CU_STREAM_PER_THREAD`.
const PER_THREAD: usize = 2;

thread_local! {
    /// The `progress` of this thread's own stream in each context.
    static PROGRESS: RefCell<Vec<Weak<CudaEvent>>> = RefCell::default();
}

#[derive(Clone)]
pub(super) struct Stream {
    cuda: Arc<CudaStream>,
    /// The per-thread handle means a different stream on each thread. Other threads can reach such
    /// a stream only through this event, which follows all our work on it.
    progress: Option<Arc<CudaEvent>>,
}

pub(super) fn is_per_thread(stream: &CudaStream) -> bool {
    stream.cu_stream().addr() == PER_THREAD
}

impl Stream {
    /// The stream that `cuda` means on this thread.
    pub(super) fn current(cuda: &Arc<CudaStream>) -> Result<Self, DriverError> {
        if !is_per_thread(cuda) {
            return Ok(Self { cuda: cuda.clone(), progress: None });
        }
        let progress = match this_threads_progress(cuda) {
            Some(event) => event,
            None => Arc::new(cuda.context().new_event(None)?),
        };
        // A thread that is ending has no list any more, and its stream then counts as another's.
        let _ = PROGRESS.try_with(|events| {
            let (mut events, new) = (events.borrow_mut(), Arc::downgrade(&progress));
            events.retain(|event| event.strong_count() > 0 && !event.ptr_eq(&new));
            events.push(new);
        });
        Ok(Self { cuda: cuda.clone(), progress: Some(progress) })
    }

    /// This stream, or if it is another thread's own, this thread's.
    pub(super) fn on_this_thread(&self) -> Result<Self, DriverError> {
        Self::current(&self.cuda)
    }

    pub(super) fn handle(&self) -> sys::CUstream {
        self.cuda.cu_stream()
    }

    pub(super) fn capture(&self) -> Result<Option<Capture>, DriverError> {
        if self.of_another_thread().is_some() { Ok(None) } else { Capture::of(&self.cuda) }
    }

    /// Must follow whatever is queued.
    pub(super) fn note_progress(&self) -> Result<(), DriverError> {
        match &self.progress {
            Some(event) if Capture::of(&self.cuda)?.is_none() => event.record(&self.cuda),
            _ => Ok(()),
        }
    }

    /// What is queued here from now on comes after all that `other` has been given.
    pub(super) fn wait_for(&self, other: &Self) -> Result<(), DriverError> {
        if self == other {
            return Ok(());
        }
        match [self.capture()?, other.capture()?].map(|capture| capture.map(|it| it.id)) {
            [ours, theirs] if ours == theirs => match other.of_another_thread() {
                Some(progress) => self.cuda.wait(progress),
                None => self.cuda.join(&other.cuda),
            },
            // A graph cannot wait for work outside it, so the host does.
            _ => other.finish().and_then(|()| self.cuda.context().bind_to_thread()),
        }
    }

    /// The host waits for all that this stream has been given.
    pub(super) fn finish(&self) -> Result<(), DriverError> {
        self.require_running()?;
        outside_graphs(|| match self.of_another_thread() {
            Some(progress) => progress.synchronize(),
            None => self.cuda.synchronize(),
        })
    }

    /// Fails as the driver would if this stream is being captured, but leaves the capture whole.
    pub(super) fn require_running(&self) -> Result<(), DriverError> {
        self.capture()?.map_or(Ok(()), |_| Err(DriverError(CUDA_ERROR_STREAM_CAPTURE_ISOLATION)))
    }

    pub(super) fn is_idle(&self) -> bool {
        self.require_running().is_ok()
            && outside_graphs(|| match self.of_another_thread() {
                Some(progress) => progress.is_complete(),
                // SAFETY: the stream is live.
                None => (unsafe { sys::cuStreamQuery(self.handle()) }) == CUDA_SUCCESS,
            })
    }

    fn of_another_thread(&self) -> Option<&CudaEvent> {
        let progress = self.progress.as_ref()?;
        let ours = this_threads_progress(&self.cuda);
        (!ours.is_some_and(|ours| Arc::ptr_eq(&ours, progress))).then_some(progress)
    }
}

impl PartialEq for Stream {
    fn eq(&self, other: &Self) -> bool {
        let thread = |stream: &Self| stream.progress.as_ref().map(Arc::as_ptr);
        self.cuda == other.cuda && thread(self) == thread(other)
    }
}

fn this_threads_progress(stream: &CudaStream) -> Option<Arc<CudaEvent>> {
    let find = |events: &RefCell<Vec<Weak<CudaEvent>>>| {
        events.borrow().iter().filter_map(Weak::upgrade).find(|it| it.context() == stream.context())
    };
    PROGRESS.try_with(find).ok().flatten()
}
