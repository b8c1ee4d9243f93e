//! Everything that lasts for one launch, and the turn of a single thread.

use base::{Fault, Launch};

use crate::{
    argument::Argument,
    arrays::{self, Array},
    block::{State, Surroundings, Thread},
    counts::Counter,
    loads::Updates,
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
    pub(crate) launch: &'a Launch,
    pub(crate) arrays: Vec<Array<'a>>,
    pub(crate) shared_arrays: usize,
    pub(crate) sites: Sites<'a>,
    pub(crate) shortcuts: Shortcuts,
    pub(crate) order: Order,
    pub(crate) counter: Counter,
    pub(crate) is_counting: bool,
    pub(crate) updates: Updates,
    pub(crate) recorder: Option<Recorder>,
    /// The first read of unwritten memory. It is held back because the write may yet come, and
    /// then the real fault is a race.
    pub(crate) unwritten_read: Option<Fault>,
    patience: Patience,
    /// Where the code has been since it ran out of steps.
    pub(crate) overtime: Vec<SiteId>,
    /// The widest set of threads that one has given way to. It may be waiting for any of them.
    pub(crate) gives_way_to: Tier,
    /// Whether one keeps looking at global memory, where any block of the grid might answer.
    pub(crate) is_polling: bool,
}

impl<'a> Machine<'a> {
    pub(crate) fn new(
        program: &'a Program,
        launch: &'a Launch,
        args: &'a [Argument],
        recorder: Option<Recorder>,
    ) -> Self {
        let mut arrays = arrays::of_launch(program, launch, args);
        arrays.push(arrays::of_library(program));
        Self {
            program,
            launch,
            shared_arrays: arrays.iter().filter(|array| array.is_shared()).count(),
            arrays,
            sites: Sites::new(program),
            shortcuts: Shortcuts::default(),
            order: Order::new(launch.cluster),
            counter: Counter::default(),
            is_counting: true,
            updates: Updates::default(),
            recorder,
            unwritten_read: None,
            patience: Patience::new(args),
            overtime: Vec::new(),
            gives_way_to: Tier::Block,
            is_polling: false,
        }
    }

    /// For the start of the launch, and whenever a cluster finishes.
    pub(crate) fn renew_steps(&mut self) {
        self.program.set_steps(self.patience.renew(self.counter.counts.reads.bytes));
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
            let site = self.sites.latest(request.site);
            requests += 1;
            match request.op {
                Op::Barrier
                | Op::ClusterStart
                | Op::ClusterBarrier
                | Op::Shuffle
                | Op::Ballot
                | Op::SyncWarp
                | Op::Gather => {
                    break State::Waiting(request, site);
                }
                Op::GiveWay => {
                    self.gives_way_to = self.gives_way_to.max(Tier::Cluster);
                    break State::Ready(0);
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
                _ if requests >= REQUESTS_PER_TURN => break State::Paused(request, site),
                _ => {}
            }
            reply = self.serve(request, site, thread, around)?;
        };
        self.program.spend_steps(STEPS_PER_REQUEST * i64::from(requests - made_before + 1));
        Ok(())
    }

    /// Counts a look at a word, and gives true when it is time to let others change it.
    fn polls(&mut self, request: Request, thread: &mut Thread, around: &Surroundings) -> bool {
        thread.polls = (thread.polls + 1) % POLLS_PER_TURN;
        if thread.polls == 0 {
            self.updates.note_spin();
            self.is_polling |= self.give_way_at(request, around) == Tier::Grid;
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
            Op::BadIndex if self.indexes_shared_array(site) => {}
            Op::OutOfSteps => match self.patience.extend(self.counter.counts.reads.bytes) {
                Some(steps) => self.program.set_steps(steps),
                None if self.overtime.len() < OVERTIME_STEPS => self.overtime.push(site),
                None => return Err(self.endless_loop(thread.id)),
            },
            _ => return Err(self.runaway(request, site, thread.id)),
        }
        Ok(0)
    }

    fn indexes_shared_array(&self, site: SiteId) -> bool {
        let line = self.sites.lines(site).next().unwrap_or_default().text;
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let mut indexed = line
            .match_indices('[')
            .filter_map(|(at, _)| line[..at].rsplit(|letter| !is_in_name(letter)).next());
        indexed.any(|name| self.arrays[..self.shared_arrays].iter().any(|array| array.name == name))
    }
}
