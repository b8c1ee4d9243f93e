//! Which thread touched which address in which phase, for the book to draw.

use std::collections::HashMap;

use serde::Serialize;

use super::{access::Access, machine::Machine, shadow::Touch};
use crate::{Error, Result};

/// A trace is for a picture, and no picture shows more.
const MOST_ACCESSES: usize = 200_000;

/// Every access of one launch. It serialises to the JSON that the manual describes.
#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    kernel: String,
    file: String,
    grid: [usize; 3],
    block: [usize; 3],
    cluster: usize,
    arrays: Vec<TracedArray>,
    accesses: Vec<TracedAccess>,
}

#[derive(Clone, Debug, Serialize)]
struct TracedArray {
    name: String,
    space: &'static str,
    bytes: usize,
    /// How far its start lies past a 128-byte boundary, which sectors depend on.
    misalignment: usize,
}

#[derive(Clone, Debug, Serialize)]
struct TracedAccess {
    block: u32,
    thread: u16,
    phase: u32,
    /// The same for the lanes of one warp instruction. Atomics have none.
    request: Option<usize>,
    kind: Touch,
    array: String,
    /// The block whose shared memory it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    owner: Option<u32>,
    offset: isize,
    bytes: usize,
    line: u32,
}

pub(super) struct Event {
    pub(super) access: Access,
    pub(super) phase: u32,
    /// How many accesses the lane had made at this site in this pass over its warp.
    pub(super) turn: Option<usize>,
}

#[derive(Default)]
pub(super) struct Recorder {
    events: Vec<(usize, Event)>,
    pass: usize,
}

impl Recorder {
    pub(super) fn note(&mut self, event: Event) {
        if self.events.len() <= MOST_ACCESSES {
            self.events.push((self.pass, event));
        }
    }

    pub(super) fn end_pass(&mut self) {
        self.pass += 1;
    }

    pub(super) fn finish(self, machine: &Machine) -> Result<Trace> {
        if self.events.len() > MOST_ACCESSES {
            return Err(Error::Input(format!(
                "a trace holds at most {MOST_ACCESSES} accesses: use a smaller shape"
            )));
        }
        let (mut requests, mut lines) = (HashMap::new(), HashMap::new());
        let accesses = self.events.into_iter().map(|(pass, Event { access, phase, turn })| {
            let (site, array, next) =
                (access.stamp.site, &machine.arrays[access.array], requests.len());
            TracedAccess {
                block: access.stamp.id().block,
                thread: access.stamp.id().thread,
                phase,
                request: turn.map(|turn| *requests.entry((pass, site, turn)).or_insert(next)),
                kind: access.touch,
                array: array.name.clone(),
                owner: array.is_shared().then_some(access.owner),
                offset: access.offset,
                bytes: access.width,
                line: *lines.entry(site).or_insert_with(|| machine.sites.line(site).number),
            }
        });
        let arrays =
            machine.arrays.iter().filter(|array| !array.name.is_empty()).map(|array| TracedArray {
                name: array.name.clone(),
                space: if array.is_shared() { "shared" } else { "global" },
                bytes: array.bytes,
                misalignment: array.start % 128,
            });
        let launch = machine.launch;
        Ok(Trace {
            kernel: launch.kernel.name.clone(),
            file: machine.program.source.path.clone(),
            grid: launch.grid.0,
            block: launch.block.0,
            cluster: launch.cluster,
            arrays: arrays.collect(),
            accesses: accesses.collect(),
        })
    }
}
