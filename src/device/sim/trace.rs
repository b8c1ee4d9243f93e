//! Which thread touched which address in which phase, for the book to draw.

use std::{collections::HashMap, ops::Range, path::Path};

use serde::Serialize;

use super::{access::Access, machine::Machine, shadow::Touch, sites::Line};
use crate::{Error, Result};

/// A trace is for a picture, and no picture shows more.
const MOST_ACCESSES: usize = 200_000;

/// Every access of one launch. It serialises to the JSON that the manual describes.
#[derive(Clone, Debug, Serialize)]
pub struct Trace {
    pub(crate) kernel: String,
    file: String,
    grid: [usize; 3],
    block: [usize; 3],
    cluster: usize,
    pub(super) arrays: Vec<TracedArray>,
    pub(super) accesses: Vec<TracedAccess>,
    /// The lines that make accesses, each with its file and number in front.
    #[serde(skip)]
    pub(super) sources: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct TracedArray {
    pub(super) name: String,
    space: &'static str,
    bytes: usize,
    /// How far its start lies past a 128-byte boundary, which sectors depend on.
    pub(super) misalignment: usize,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct TracedAccess {
    pub(super) block: u32,
    pub(super) thread: u16,
    pub(super) phase: u32,
    /// The same for the lanes of one warp instruction. Atomics have none.
    pub(super) request: Option<usize>,
    pub(super) kind: Touch,
    pub(super) array: String,
    /// The block whose shared memory it is.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) owner: Option<u32>,
    pub(super) offset: isize,
    pub(super) bytes: usize,
    line: u32,
    /// Its place among the trace's sources.
    #[serde(skip)]
    pub(super) source: usize,
    #[serde(skip)]
    pub(super) by_engine: bool,
}

impl Trace {
    pub(crate) fn array_names(&self) -> impl Iterator<Item = &str> {
        self.arrays.iter().map(|array| &array.name[..])
    }

    /// The block, the thread and the bytes of each access to an array.
    pub(crate) fn places_in(
        &self,
        name: &str,
    ) -> impl Iterator<Item = (usize, usize, Range<usize>)> {
        self.accesses.iter().filter(move |access| access.array == name).map(|access| {
            let start = access.offset.unsigned_abs();
            (access.block as usize, access.thread.into(), start..start + access.bytes)
        })
    }
}

pub(super) struct Event {
    pub(super) access: Access,
    pub(super) phase: u32,
    /// How many accesses the lane had made at this site in this pass over its warp.
    pub(super) turn: Option<usize>,
    pub(super) by_engine: bool,
}

#[derive(Default)]
pub(super) struct Recorder {
    events: Vec<(usize, Event)>,
    pass: usize,
    passes_begun: usize,
}

impl Recorder {
    pub(super) fn note(&mut self, event: Event) {
        if self.events.len() <= MOST_ACCESSES {
            self.events.push((self.pass, event));
        }
    }

    /// Gives the number of the pass that ends.
    pub(super) fn end_pass(&mut self) -> usize {
        self.passes_begun += 1;
        std::mem::replace(&mut self.pass, self.passes_begun)
    }

    pub(super) fn resume_pass(&mut self, pass: usize) {
        self.pass = pass;
    }

    pub(super) fn finish(self, machine: &Machine) -> Result<Trace> {
        if self.events.len() > MOST_ACCESSES {
            return Err(Error::Input(format!(
                "a trace holds at most {MOST_ACCESSES} accesses: use a smaller shape"
            )));
        }
        let (mut requests, mut lines) = (HashMap::new(), HashMap::new());
        let mut sources = Vec::new();
        let accesses = self.events.into_iter().map(|(pass, event)| {
            let Event { access, phase, turn, by_engine } = event;
            let (site, array, next) =
                (access.stamp.site, &machine.arrays[access.array], requests.len());
            let (line, source) = *lines.entry(site).or_insert_with(|| {
                let Line { file, number, text } = machine.sites.line(site);
                let file = Path::new(&file).file_name().unwrap_or_default().display();
                sources.push(format!("{file}:{number}: {text}"));
                (number, sources.len() - 1)
            });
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
                line,
                source,
                by_engine,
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
            sources,
        })
    }
}
