//! Everything that lasts for one launch, and the turn of a single thread.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use base::{Fault, Launch};
use rustc_hash::FxHashMap;

use crate::{
    arrays::{self, Array},
    block::{State, Surroundings, Thread},
    counts::Counter,
    entry::Entry,
    findings::Findings,
    loads::Updates,
    memory::Memory,
    order::{Order, Tier},
    patience::Patience,
    program::Program,
    protocol::{Op, Request},
    recorder::Recorder,
    shortcut_table::Shortcuts,
    sites::{SiteId, Sites},
};

/// A thread gives way after this many requests, which bounds what the counter must hold.
const REQUESTS_PER_TURN: u32 = 1024;
/// After this many atomics or volatile loads, other blocks get a turn as well.
const POLLS_PER_TURN: u32 = 32;
/// What a request counts for against the budget of steps, so that the budget tracks time.
const STEPS_PER_REQUEST: i64 = 8;
/// An endless loop is watched for this many more steps, to find the line where it begins.
const OVERTIME_STEPS: usize = 256;

pub(crate) struct Machine<'a> {
    pub(crate) program: &'a Program,
    pub(crate) entry: &'a Entry,
    pub(crate) launch: &'a Launch<String>,
    pub(crate) arrays: Vec<Array<'a>>,
    pub(crate) shared_arrays: usize,
    pub(crate) sites: Sites<'a>,
    pub(crate) shortcuts: Shortcuts,
    pub(crate) order: Order,
    pub(crate) counter: Counter,
    /// One alone cannot race, and its shadows could be far larger than its arrays.
    pub(crate) has_several_threads: bool,
    pub(crate) is_counting: bool,
    pub(crate) updates: Updates,
    pub(crate) recorder: Option<Recorder>,
    pub(crate) findings: Findings,
    /// For a whole program: where its pointers lead, and the values of the kernel's integers.
    pub(crate) memory: Option<&'a dyn Memory>,
    pub(crate) integers: Vec<i64>,
    /// Whether it goes on after a race, as a whole program's launch does.
    pub(crate) goes_on: bool,
    /// How often the lanes of a warp have parted, by a basic block and the two that it leads to.
    pub(crate) divergences: FxHashMap<[u64; 3], u64>,
    /// Threads that have returned, and accesses to bytes that were new to the launch.
    pub(crate) advances: u64,
    pub(crate) finished_blocks: Option<&'a AtomicUsize>,
    patience: Patience,
    /// Where the code has been since it ran out of steps.
    pub(crate) overtime: Vec<SiteId>,
    /// The widest set of threads that one has given way to. It may be waiting for any of them.
    pub(crate) gives_way_to: Tier,
    /// Whether one keeps looking at global memory, where any block of the grid might answer.
    pub(crate) is_polling: bool,
    /// Whether a sample will not do, as when one has looked in vain, and so waits for another block.
    pub(crate) needs_every_block: bool,
}

impl<'a> Machine<'a> {
    /// Its arrays are the shared ones, then `tensors`, and then the library's own.
    pub(crate) fn new(
        program: &'a Program,
        entry: &'a Entry,
        launch: &'a Launch<String>,
        tensors: Vec<Array<'a>>,
        patience: Patience,
    ) -> Self {
        let shared = arrays::shared(program, entry, launch.shared_bytes);
        Self {
            program,
            entry,
            launch,
            shared_arrays: shared.len(),
            arrays: shared.into_iter().chain(tensors).chain(arrays::of_library(program)).collect(),
            sites: Sites::new(program),
            shortcuts: Shortcuts::default(),
            order: Order::new(launch.cluster),
            counter: Counter::default(),
            has_several_threads: launch.grid.volume() > 1 || launch.block.volume() > 1,
            is_counting: true,
            updates: Updates::default(),
            recorder: None,
            findings: Findings::default(),
            memory: None,
            integers: Vec::new(),
            goes_on: false,
            divergences: FxHashMap::default(),
            advances: 0,
            finished_blocks: None,
            patience,
            overtime: Vec::new(),
            gives_way_to: Tier::Block,
            is_polling: false,
            needs_every_block: false,
        }
    }

    /// For the start of the launch, and whenever a cluster finishes.
    pub(crate) fn renew_steps(&mut self) {
        self.patience.renew(self.program, self.advance());
    }

    pub(crate) fn finish_cluster(&mut self) {
        self.overtime.clear();
        self.finished_blocks.map(|count| count.fetch_add(self.launch.cluster, Relaxed));
        self.renew_steps();
    }

    pub(crate) fn steps(&self) -> u64 {
        self.patience.spent(self.program)
    }

    fn advance(&self) -> u64 {
        if self.goes_on { self.advances } else { self.counter.counts.reads.bytes }
    }

    /// Every lane of a warp has had its turn.
    pub(crate) fn end_pass(&mut self) {
        self.counter.flush();
        if let Some(recorder) = &mut self.recorder {
            recorder.end_pass();
        }
        if self.goes_on {
            let divergences = &mut self.divergences;
            self.program.take_branches(&mut |branch, times| {
                *divergences.entry(branch).or_default() += u64::from(times);
            });
        }
    }

    /// Runs a thread until it waits, gives way or returns.
    pub(crate) fn run_thread(
        &mut self,
        thread: &mut Thread,
        around: &mut Surroundings,
    ) -> Result<(), Box<Fault>> {
        let (id, launch) = (thread.id, self.launch);
        let block_idx = launch.grid.coordinates(id.block as usize);
        thread.fiber.select(self.program, block_idx, launch.block.coordinates(id.thread.into()));
        let (mut reply, made_before) = match thread.state {
            State::Ready(reply) => (reply, 0),
            State::Paused(request, site) => (self.serve(request, site, thread, around)?, 0),
            State::Interrupted(request, site, requests) => {
                (self.serve(request, site, thread, around)?, requests)
            }
            State::Waiting(..) | State::Done => return Ok(()),
        };
        let mut requests = made_before;
        thread.state = State::Ready(0);
        thread.state = loop {
            let room = REQUESTS_PER_TURN.saturating_sub(requests + 1);
            let request = thread.fiber.resume(self.program, reply, room);
            requests += self.check_log(thread, around)?;
            let Some(request) = request else { break State::Done };
            let site = self.sites.latest(request);
            requests += 1;
            match request.op {
                op if op.is_meeting() => break State::Waiting(request, site),
                Op::GiveWay => {
                    self.gives_way_to = self.gives_way_to.max(Tier::Cluster);
                    break State::Ready(0);
                }
                // Older reductions rely on a warp's lanes keeping step, as on a GPU they mostly do.
                // That is reported as a race, and should still give the GPU's answer.
                Op::VolatileRead | Op::VolatileWrite if self.goes_on && self.is_shared(request) => {
                    break State::Paused(request, site);
                }
                op if op.is_atomic() || op == Op::VolatileRead => {
                    if self.polls(request, thread, around) {
                        break State::Paused(request, site);
                    }
                    if self.interrupts(request, thread, around) {
                        self.give_way_at(request, around);
                        break State::Interrupted(request, site, requests);
                    }
                }
                Op::VolatileWrite if self.interrupts(request, thread, around) => {
                    self.give_way_at(request, around);
                    break State::Interrupted(request, site, requests);
                }
                // A signal has stopped it for good.
                Op::BadAddress | Op::BadInstruction | Op::BadDivision | Op::Stall => {}
                _ if requests >= REQUESTS_PER_TURN => break State::Paused(request, site),
                _ => {}
            }
            reply = self.serve(request, site, thread, around)?;
        };
        self.judge_rewrites();
        self.advances += u64::from(thread.is_done());
        self.program.spend_steps(STEPS_PER_REQUEST * i64::from(requests - made_before + 1));
        Ok(())
    }

    fn is_shared(&self, request: Request) -> bool {
        self.array_at(request.address as usize).is_some_and(|array| array < self.shared_arrays)
    }

    /// Counts a look at a word, and gives true when it is time to let others change it.
    fn polls(&mut self, request: Request, thread: &mut Thread, around: &Surroundings) -> bool {
        thread.polls = (thread.polls + 1) % POLLS_PER_TURN;
        if thread.polls == 0 {
            self.updates.note_spin();
            let is_global = self.give_way_at(request, around) == Tier::Grid;
            let waits = is_global && Self::looks_in_vain(request, thread);
            // Work that is only heavy on atomics needs no company, which a program has much of.
            self.is_polling |= if self.goes_on { waits } else { is_global };
            self.needs_every_block |= waits;
        }
        thread.polls == 0
    }

    /// Gives way to all who can reach the request's word.
    fn give_way_at(&mut self, request: Request, around: &Surroundings) -> Tier {
        let (array, ..) = self.word_at(request.address as usize, around);
        let tier = if self.arrays[array].is_shared() { Tier::Cluster } else { Tier::Grid };
        self.gives_way_to = self.gives_way_to.max(tier);
        tier
    }

    /// Serves a request that needs no other thread, and gives the answer.
    fn serve(
        &mut self,
        request: Request,
        site: SiteId,
        thread: &mut Thread,
        around: &mut Surroundings,
    ) -> Result<u64, Box<Fault>> {
        match request.op {
            Op::Read | Op::Write => {
                self.access(request, site, thread, around)?;
                self.open_shortcut(request, site);
            }
            Op::VolatileRead
            | Op::VolatileWrite
            | Op::Atomic
            | Op::Exchange
            | Op::CompareAndSwap => {
                self.access_word(request, site, thread, around)?;
            }
            Op::EngineRead | Op::EngineWrite => self.access(request, site, thread, around)?,
            Op::CopyAsync => self.start_copy(request, site, thread, around)?,
            Op::CommitCopies => thread.commit_copies(),
            Op::WaitForCopies => self.land_copies(request, thread, around)?,
            Op::Fence => self.order.fence(Tier::Grid, thread.id, &mut thread.knows),
            Op::BlockFence => self.order.fence(Tier::Block, thread.id, &mut thread.knows),
            Op::InBlock => return self.address_in_block(request, site, thread.id, around),
            // The access itself is about to be refused, and that report can name the array.
            Op::BadIndex if self.indexes_known_array(site) => {}
            Op::OutOfSteps
                if self.overtime.is_empty()
                    && self.patience.extend(self.program, self.advance()) => {}
            Op::OutOfSteps if self.overtime.len() < OVERTIME_STEPS => self.overtime.push(site),
            Op::OutOfSteps => return Err(self.endless_loop(thread.id)),
            Op::Stall => {
                self.overtime = vec![site];
                return Err(self.endless_loop(thread.id));
            }
            _ => return Err(self.runaway(request, site, thread.id)),
        }
        Ok(0)
    }

    fn indexes_known_array(&self, site: SiteId) -> bool {
        let line = self.sites.lines(site).next().unwrap_or_default().text;
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut indexed = line
            .match_indices('[')
            .filter_map(|(at, _)| line[..at].rsplit(|letter| !is_in_name(letter)).next());
        let declared = || self.arrays.iter().filter(|array| !array.kind.lengths.is_empty());
        indexed.any(|name| declared().any(|array| array.name == name))
    }
}
