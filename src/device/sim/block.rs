//! The state of the threads, blocks and clusters that have started and not finished.

use std::io;

use super::{
    access::Access,
    arrays::Array,
    buffer::{self, Buffer},
    order::{Knowledge, ThreadId},
    program::Fiber,
    protocol::Request,
    shadow::Shadow,
    sites::SiteId,
    updates::Loads,
};

#[derive(Clone, Copy)]
pub(super) enum State {
    /// Can go on, with this answer to its last request.
    Ready(u64),
    /// Has given way to other threads. Its request is served on its next turn.
    Paused(Request, SiteId),
    /// The same between a load and its store, with the requests that its turn has made so far.
    Interrupted(Request, SiteId, u32),
    /// At a barrier, shuffle or vote.
    Waiting(Request, SiteId),
    Done,
}

/// A copy to shared memory that lands when its thread waits for it.
pub(super) struct AsyncCopy {
    pub(super) request: Request,
    pub(super) site: SiteId,
    /// How many groups have been committed since it began, its own among them.
    pub(super) age: u64,
}

pub(super) struct Thread<'a> {
    pub(super) id: ThreadId,
    pub(super) fiber: Fiber<'a>,
    pub(super) state: State,
    pub(super) knows: Knowledge,
    pub(super) copies: Vec<AsyncCopy>,
    /// Atomics and volatile loads so far: a thread that makes many may be waiting for another.
    pub(super) polls: u32,
    pub(super) loads: Loads,
}

impl Thread<'_> {
    pub(super) fn can_run(&self) -> bool {
        matches!(self.state, State::Ready(_) | State::Paused(..) | State::Interrupted(..))
    }

    pub(super) fn is_interrupted(&self) -> bool {
        matches!(self.state, State::Interrupted(..))
    }

    pub(super) fn is_done(&self) -> bool {
        matches!(self.state, State::Done)
    }

    pub(super) fn waiting(&self) -> Option<(Request, SiteId)> {
        match self.state {
            State::Waiting(request, site) => Some((request, site)),
            _ => None,
        }
    }
}

/// One block's shared memory.
///
/// The kernel's code has one address for each array, so only the running block's contents are
/// there. The others wait in `parked`, which is also where their neighbours in a cluster find them.
pub(super) struct SharedMemory {
    pub(super) block: u32,
    pub(super) shadows: Vec<Shadow>,
    parked: Vec<Buffer>,
    /// The latest access by another block since the cluster's last barrier.
    pub(super) visit: Option<Access>,
    pub(super) is_gone: bool,
}

impl SharedMemory {
    /// `arrays` are the launch's shared arrays.
    pub(super) fn new(block: u32, arrays: &[Array]) -> Self {
        let shadows = arrays.iter().map(|array| Shadow::new(array.bytes)).collect();
        Self { block, shadows, parked: Vec::new(), visit: None, is_gone: false }
    }

    pub(super) fn parked(&self) -> &[Buffer] {
        &self.parked
    }

    pub(super) fn make_room(&mut self, arrays: &[Array]) -> io::Result<()> {
        if self.parked.is_empty() {
            self.parked = arrays
                .iter()
                .map(|array| Buffer::new(array.bytes, Some(&[])))
                .collect::<io::Result<_>>()?;
        }
        Ok(())
    }

    pub(super) fn park(&mut self, arrays: &[Array]) -> io::Result<()> {
        self.make_room(arrays)?;
        for (array, parked) in arrays.iter().zip(&self.parked) {
            // SAFETY: the array is the library's, and the buffer was made with its size.
            unsafe { buffer::copy(parked.address(), array.start, array.bytes) };
        }
        Ok(())
    }

    /// A block that has never been parked finds what the block before it left, as on a card.
    pub(super) fn unpark(&self, arrays: &[Array]) {
        for (array, parked) in arrays.iter().zip(&self.parked) {
            // SAFETY: as in `park`.
            unsafe { buffer::copy(array.start, parked.address(), array.bytes) };
        }
    }
}

pub(super) struct Block<'a> {
    pub(super) threads: Vec<Thread<'a>>,
    /// Barriers passed so far.
    pub(super) phase: u32,
}

/// Blocks that run together. An ordinary block is a cluster of one.
pub(super) struct Cluster<'a> {
    pub(super) blocks: Vec<Block<'a>>,
    pub(super) shared: Vec<SharedMemory>,
    /// Whether a barrier has shown that all its blocks have started.
    pub(super) has_met: bool,
}

/// What a running thread can reach of its cluster.
pub(super) struct Surroundings<'s> {
    pub(super) shared: &'s mut [SharedMemory],
    pub(super) rank: usize,
    pub(super) phase: u32,
    pub(super) has_met: bool,
}
