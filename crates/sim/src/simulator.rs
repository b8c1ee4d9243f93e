//! Compiles kernels, keeps them, and sees each launch through.

use std::{
    collections::HashMap,
    mem,
    sync::{Mutex, MutexGuard, PoisonError},
};

use base::{Error, FaultKind, Gpu, Kernel, KernelFile, Launch, Result, Source};
use rand::{SeedableRng, rngs::StdRng};

use crate::{
    argument::Argument,
    buffer::Buffer,
    compiler::Compiler,
    counts::Counts,
    machine::Machine,
    program::Program,
    scheduler::{self, Scheduler},
    settings::Settings,
    signature,
    trace::Trace,
};

pub struct Simulator {
    pub settings: Settings,
    compiler: Compiler,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    programs: HashMap<Kernel, Program>,
    shuffler: Option<StdRng>,
    counts: Counts,
    traces: Vec<Trace>,
}

impl Simulator {
    pub fn new(settings: Settings) -> Result<Self> {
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

    pub fn forget(&self, file: KernelFile) {
        self.state().programs.retain(|kernel, _| kernel.file != file);
    }

    /// So many bytes of `pattern` over and over, or of poison that counts as unwritten.
    pub fn allocate(&self, bytes: usize, pattern: Option<&[u8]>) -> Result<Buffer> {
        Buffer::new(bytes, pattern).map_err(scheduler::out_of_memory)
    }

    /// Counts work that a library would do, as one launch that moves so many bytes.
    pub fn count_library_call(&self, read: u64, written: u64) {
        let counts = &mut self.state().counts;
        counts.launches += 1;
        counts.reads.bytes += read;
        counts.writes.bytes += written;
    }

    pub fn launch(
        &self,
        launch: &Launch,
        args: &[Argument],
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

        let arguments = Argument::pack(args).words;
        let mut machine =
            Machine::new(program, launch, args, self.settings.trace.then(Default::default));
        machine.counter.counts = Counts { launches: counts.launches + 1, ..*counts };
        let outcome =
            Scheduler::new(&mut machine, &arguments, shuffler.as_mut()).run(&self.settings.gpu);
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

    fn validate(&self, program: &Program, launch: &Launch, args: &[Argument]) -> Result<()> {
        let static_bytes = program.info.static_arrays.iter().map(|array| array.bytes.len()).sum();
        launch.validate(&self.settings.gpu, static_bytes, Gpu::BLOCK_THREADS)?;
        if let Some(story) = signature::mismatch(&program.info.parameters, args) {
            return Err(launch.fault(FaultKind::Arguments, story).into());
        }
        let threads = launch.grid.volume().saturating_mul(launch.block.volume());
        self.settings.admit(threads, "threads in one launch")
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
