//! A launch by a whole program: it goes on after a race, and may be checked only in part.

use std::{collections::BTreeMap, mem, sync::atomic::AtomicUsize};

use base::{Error, Fault, Gpu, Launch, Line, Result};
use rand::rngs::StdRng;

use crate::{
    bits::Bits,
    counts::{Cost, Counts},
    entry::Entry,
    machine::Machine,
    memory::{Footprint, Memory},
    patience::Patience,
    program::Program,
    sampling::Blocks,
    scheduler::Scheduler,
    trace::Trace,
};

/// Calls `kernel` with the values that `arguments` point to.
pub type Caller = unsafe extern "C" fn(kernel: usize, arguments: *const *const u8);

pub struct Job<'a> {
    pub entry: &'a Entry,
    /// It must be one that the GPU takes.
    pub launch: &'a Launch<String>,
    pub gpu: &'a Gpu,
    pub caller: Caller,
    /// The bytes of each parameter.
    pub arguments: &'a [&'a [u8]],
    pub memory: &'a dyn Memory,
    pub blocks: Blocks,
    pub shuffler: Option<&'a mut StdRng>,
    pub wants_trace: bool,
    pub finished_blocks: &'a AtomicUsize,
}

pub struct Outcome {
    /// Those after which it went on.
    pub faults: Vec<Fault>,
    /// The one that stopped it.
    pub fatal: Option<Fault>,
    /// Which blocks were run, and how many.
    pub checked: Bits,
    pub checked_count: usize,
    /// What they took, as [`Sampling`](crate::Sampling) measures it.
    pub steps: u64,
    pub counts: Counts,
    pub costs: Vec<(Line, Cost)>,
    pub footprints: Vec<Footprint>,
    pub trace: Option<Result<Trace>>,
}

impl Program {
    /// # Safety
    /// The job's caller and arguments must be those of its kernel, and all the memory that it
    /// calls live must be mapped.
    pub unsafe fn run(&self, job: Job) -> Result<Outcome> {
        let mut machine =
            Machine::new(self, job.entry, job.launch, Vec::new(), Patience::of_program());
        (machine.memory, machine.goes_on) = (Some(job.memory), true);
        machine.finished_blocks = Some(job.finished_blocks);
        machine.recorder = job.wants_trace.then(Default::default);
        let variables = machine.shared_arrays..machine.shared_arrays + self.info.globals.len();
        machine.arrays[variables].iter_mut().for_each(|variable| variable.follow(false));
        machine.read_arguments(job.arguments);

        let pointers: Vec<_> = job.arguments.iter().map(|bytes| bytes.as_ptr()).collect();
        let kernel = self.library.address(job.entry.address);
        let call = [job.caller as usize, kernel, pointers.as_ptr() as usize].map(|it| it as u64);
        let mut scheduler = Scheduler::new(&mut machine, &call, job.shuffler);
        let mut queue = scheduler.queue(job.blocks);
        let fatal = match scheduler.run(job.gpu, &mut queue) {
            Ok(()) => None,
            Err(Error::Fault(fault)) => Some(fault),
            Err(error) => return Err(error),
        };
        let spoiled = machine.spoiled_result().map(|fault| *fault);
        Ok(Outcome {
            faults: mem::take(&mut machine.findings).into_faults().chain(spoiled).collect(),
            fatal,
            checked: queue.started,
            checked_count: queue.started_count,
            steps: machine.steps(),
            counts: Counts { launches: 1, ..machine.counter.counts },
            costs: machine.costs(),
            footprints: machine.footprints(),
            trace: machine.recorder.take().map(|recorder| recorder.finish(&machine)),
        })
    }
}

impl Machine<'_> {
    fn read_arguments(&mut self, arguments: &[&[u8]]) {
        let Some(function) = self.program.info.functions.get(&self.entry.address) else { return };
        let fields = function.parameters.fields.iter().zip(&function.parameters.places);
        for ((field, _), &(parameter, offset)) in fields {
            let bytes = arguments
                .get(parameter)
                .and_then(|all| all.get(offset..offset + field.kind.size()));
            match (bytes, self.memory) {
                (Some(bytes), Some(memory)) if field.kind.is_pointer => {
                    let address = bytemuck::pod_read_unaligned(bytes);
                    let found = memory.find(address).unwrap_or_else(|| memory.stray(address));
                    self.add_array(found, address, Some(field));
                }
                (Some(bytes), _) if field.kind.is_integer && bytes.len() == 4 => {
                    self.integers.push(bytemuck::pod_read_unaligned::<i32>(bytes).into());
                }
                (Some(bytes), _) if field.kind.is_integer && bytes.len() == 8 => {
                    self.integers.push(bytemuck::pod_read_unaligned(bytes));
                }
                _ => {}
            }
        }
    }

    /// Only the lines that waste something.
    fn costs(&self) -> Vec<(Line, Cost)> {
        let is_waste = |cost: &Cost| {
            cost.sectors > cost.least_sectors || cost.bank_conflicts + cost.atomics > 0
        };
        let accesses = self.counter.costs().filter(|(_, cost)| is_waste(cost));
        let mut branches = BTreeMap::new();
        for (&branch, times) in &self.divergences {
            if let Some(line) = self.line_of_branch(branch) {
                *branches.entry(line).or_default() += times;
            }
        }
        let branches = branches.into_iter().map(|(line, divergent_branches)| {
            (line, Cost { divergent_branches, ..Cost::default() })
        });
        accesses.map(|(site, cost)| (self.sites.line(site), cost)).chain(branches).collect()
    }

    /// `None` unless it is a branch of the user's own, and no step from one call to the next.
    fn line_of_branch(&self, blocks @ [from, one, other]: [u64; 3]) -> Option<Line> {
        let Program { info, .. } = self.program;
        let function =
            |block| info.symbols.at(self.program.in_file(block)).map(|it| it.bytes.start);
        let [a, b, c] = blocks.map(function);
        // The branch ends where the block that follows it in memory begins, with its call of a hook.
        let next = [one, other].into_iter().filter(|&to| to > from).min()?;
        self.program.line_before(next - HOOK_CALL_BYTES).filter(|_| a == b && b == c)
    }

    fn footprints(&self) -> Vec<Footprint> {
        let footprints = self.arrays.iter().filter_map(|array| {
            let touched = array.touched.as_ref()?;
            Some(Footprint {
                start: array.start,
                runs: touched.bits.each_ref().map(|bits| bits.runs(touched.within.clone())),
                may_be_written: touched.may_be_written,
                is_indirect: touched.is_indirect,
            })
        });
        footprints.collect()
    }
}

const HOOK_CALL_BYTES: u64 = if cfg!(target_arch = "x86_64") { 5 } else { 4 };
