//! Keeps a launch's accesses until they become a trace.

use crate::shadow::Access;

/// A trace is for a picture, and no picture shows more.
pub(crate) const MOST_ACCESSES: usize = 200_000;

pub(crate) struct Event {
    pub(crate) access: Access,
    pub(crate) phase: u32,
    /// How many accesses the lane had made at this site in this pass over its warp.
    pub(crate) turn: Option<usize>,
    pub(crate) by_engine: bool,
}

#[derive(Default)]
pub(crate) struct Recorder {
    pub(crate) events: Vec<(usize, Event)>,
    pass: usize,
    passes_begun: usize,
}

impl Recorder {
    pub(crate) fn note(&mut self, event: Event) {
        if self.events.len() <= MOST_ACCESSES {
            self.events.push((self.pass, event));
        }
    }

    /// Gives the number of the pass that ends.
    pub(crate) fn end_pass(&mut self) -> usize {
        self.passes_begun += 1;
        std::mem::replace(&mut self.pass, self.passes_begun)
    }

    pub(crate) fn resume_pass(&mut self, pass: usize) {
        self.pass = pass;
    }
}
