//! Runs unmodified `.cu` files with no GPU, finds their faults and counts their traffic.
//!
//! The host's C++ compiler builds a kernel with a call before every load and store (`compiler`).
//! Each CUDA thread is a fiber (`program`) that suspends at barriers, at shuffles, and at any access
//! that its `shortcuts` do not already allow.
//! The `scheduler` picks the next thread, and the `machine` serves its requests: it checks each
//! `access` against the launch's `arrays`, their `shadow` and the `order` that barriers impose.

mod access;
mod arguments;
mod arrays;
mod block;
mod buffer;
mod compiler;
mod copies;
mod counts;
mod debug_info;
mod library;
mod machine;
mod meeting;
mod order;
mod patience;
mod program;
mod protocol;
mod report;
mod requests;
mod scheduler;
mod settings;
mod shadow;
mod shortcuts;
mod sites;
mod stacks;
mod trace;
mod updates;
mod variables;

use std::{
    collections::BTreeMap,
    mem,
    sync::{Arc, Mutex, MutexGuard, PoisonError, Weak},
};

use rand::{SeedableRng, rngs::StdRng};

pub(crate) use buffer::Buffer;
pub(crate) use compiler::Compiler;
pub use counts::{Counts, Traffic};
pub(super) use library::multiply;
pub(crate) use requests::WarpRequest;
pub use settings::Settings;
pub use trace::Trace;

use super::{Arg, Card, FaultKind, Kernel, Launch, Memory, Source, launch::Packed};
use crate::{DType, Error, Result};
use machine::Machine;
use program::Program;
use scheduler::Scheduler;

/// What only the simulator has. [`Device::as_simulator`](crate::Device::as_simulator) gives it.
pub struct Simulator {
    pub(crate) settings: Settings,
    compiler: Compiler,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    programs: BTreeMap<Kernel, Program>,
    shuffler: Option<StdRng>,
    counts: Counts,
    traces: Vec<Trace>,
    /// Each scratch tensor's bytes, and the most that were alive at once.
    scratch: Vec<(usize, Weak<Buffer>)>,
    scratch_peak: usize,
}

impl Simulator {
    pub(super) fn new(settings: Settings) -> Result<Self> {
        let compiler = Compiler::find(settings.compiler.as_deref())?;
        let shuffler = settings.schedule_seed.map(StdRng::seed_from_u64);
        Ok(Self { settings, compiler, state: Mutex::new(State { shuffler, ..State::default() }) })
    }

    /// The counts of all launches since the last call.
    pub fn take_counts(&self) -> Counts {
        mem::take(&mut self.state().counts)
    }

    /// The traces of all launches since the last call, if the settings ask for traces.
    pub fn take_traces(&self) -> Vec<Trace> {
        mem::take(&mut self.state().traces)
    }

    /// Every instantiation that has been launched.
    pub fn kernels(&self) -> Vec<Kernel> {
        self.state().programs.keys().cloned().collect()
    }

    pub(super) fn forget(&self, file: &str) {
        self.state().programs.retain(|kernel, _| kernel.file != file);
    }

    pub(super) fn allocate(
        &self,
        dtype: DType,
        elements: usize,
        pattern: Option<&[u8]>,
    ) -> Result<Memory<'static>> {
        self.settings.admit(elements, "elements in one tensor")?;
        let buffer =
            Buffer::new(elements * dtype.size(), pattern).map_err(scheduler::out_of_memory)?;
        Ok(Memory::Sim { buffer: Arc::new(buffer), offset: 0 })
    }

    /// It is new each time, so that a read of what an earlier call left there is caught.
    pub(super) fn scratch(&self, dtype: DType, elements: usize) -> Result<Memory<'static>> {
        let memory = self.allocate(dtype, elements, None)?;
        let State { scratch, scratch_peak, .. } = &mut *self.state();
        if let Memory::Sim { buffer, .. } = &memory {
            scratch.push((elements * dtype.size(), Arc::downgrade(buffer)));
        }
        scratch.retain(|(_, buffer)| buffer.strong_count() > 0);
        *scratch_peak = scratch.iter().map(|(bytes, _)| bytes).sum::<usize>().max(*scratch_peak);
        Ok(memory)
    }

    pub(super) fn take_scratch_peak(&self) -> usize {
        mem::take(&mut self.state().scratch_peak)
    }

    pub(super) fn launch(
        &self,
        launch: &Launch,
        args: &[Arg],
        source: impl FnOnce() -> Result<Source>,
    ) -> Result<()> {
        let State { programs, shuffler, counts, traces, .. } = &mut *self.state();
        if !programs.contains_key(&launch.kernel) {
            let source = source()?;
            let library = self.compiler.build(&source, &launch.kernel.name)?;
            programs.insert(launch.kernel.clone(), Program::load(source, &library)?);
        }
        let program = &programs[&launch.kernel];
        self.validate(program, launch, args)?;

        let arguments = Packed::new(args).words;
        let mut machine =
            Machine::new(program, launch, args, self.settings.trace.then(Default::default));
        machine.counter.counts = Counts { launches: counts.launches + 1, ..*counts };
        let outcome =
            Scheduler::new(&mut machine, &arguments, shuffler.as_mut()).run(&self.settings.card);
        match (outcome, machine.unwritten_read.take()) {
            (Err(Error::Fault(fault)), _) if fault.kind() == FaultKind::Race => {
                return Err(fault.into());
            }
            // Whatever else went wrong afterwards may have come from the value that was read.
            (_, Some(fault)) => return Err(fault.into()),
            (outcome, None) => outcome?,
        }
        *counts = machine.counter.counts;
        if let Some(recorder) = machine.recorder.take() {
            traces.push(recorder.finish(&machine)?);
        }
        Ok(())
    }

    fn validate(&self, program: &Program, launch: &Launch, args: &[Arg]) -> Result<()> {
        let static_bytes = program.info.static_arrays.iter().map(|array| array.bytes.len()).sum();
        launch.validate(&self.settings.card, static_bytes, Card::BLOCK_THREADS)?;
        if let Some(story) = arguments::mismatch(&program.info.parameters, args) {
            return Err(launch.fault(FaultKind::Arguments, story).into());
        }
        let threads = launch.grid.volume().saturating_mul(launch.block.volume());
        self.settings.admit(threads, "threads in one launch")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
