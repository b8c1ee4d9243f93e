//! A launch, from the stub's call to its faults: what a GPU would refuse, and what it has touched.

use std::{slice, sync::Arc};

use base::{Dim3, Error, Fault, FaultKind, Launch};
use sim::{Caller, Entry, Name};

use super::{
    failure::{Code, Failure, Origin, Outcome},
    hazards::Runs,
    reporter::Reporter,
    runtime::Runtime,
    work::Work,
};
use crate::card;

/// What a block may have without `cudaFuncSetAttribute`.
const DEFAULT_SHARED_BYTES: usize = 48 << 10;
/// From CUDA 12.1 on.
const MOST_PARAMETER_BYTES: usize = 32764;

/// The first fields of `__kd::Launch`, in `kd/runtime/launch.h`.
#[repr(C)]
pub(super) struct Request {
    grid: [u32; 3],
    block: [u32; 3],
    shared_bytes: usize,
    stream: usize,
    is_cooperative: u64,
    description: *mut [usize; 4],
}

/// What `__kd::stub` passes.
#[repr(C)]
pub(super) struct StubCall {
    return_address: usize,
    request: *const Request,
    most_threads: usize,
    caller: Caller,
    count: usize,
    sizes: *const usize,
    addresses: *const *const u8,
}

pub(super) struct KernelLaunch {
    pub(super) launch: Launch<String>,
    pub(super) symbol: Name,
    pub(super) entry: Arc<Entry>,
    pub(super) caller: Caller,
    pub(super) arguments: Vec<Vec<u8>>,
}

impl Runtime {
    /// # Safety
    /// `call` must come from a stub.
    pub(super) unsafe fn launch(&mut self, mut origin: Origin, call: &StubCall) -> Outcome {
        let Some((symbol, entry)) = self.kernels.find(call.return_address) else {
            let story = "the kernel is missing from the device's code: is it within an #if on __CUDA_ARCH__?";
            return Err(origin.fail(Code::INVALID_FUNCTION, FaultKind::Launch, story));
        };
        origin.name.clone_from(&entry.name);
        // SAFETY: a request lasts until its statement ends.
        let Some(request) = (unsafe { call.request.as_ref() }) else {
            let story = "a kernel's call needs <<<blocks, threads>>>.";
            return Err(origin.fail(Code::MISSING_CONFIGURATION, FaultKind::Launch, story));
        };
        let static_bytes = entry.static_shared_bytes();
        // SAFETY: as above.
        if let Some(description) = unsafe { request.description.as_mut() } {
            *description =
                [call.most_threads, static_bytes, self.dynamic_limit(&entry), entry.local_bytes];
            return Ok(());
        }
        let [grid, block] =
            [request.grid, request.block].map(|it| Dim3(it.map(|size| size as usize)));
        let (shared_bytes, cooperative) = (request.shared_bytes, request.is_cooperative != 0);
        let launch = Launch {
            kernel: entry.name.clone(),
            grid,
            block,
            cluster: 1,
            shared_bytes,
            cooperative,
            starts_early: false,
        };
        let bytes_of = |at| {
            // SAFETY: the stub gives each parameter's address and size.
            unsafe { slice::from_raw_parts(*call.addresses.add(at), *call.sizes.add(at)) }.to_vec()
        };
        let arguments = (0..call.count).map(bytes_of).collect();
        let work = KernelLaunch { launch, symbol, entry, caller: call.caller, arguments };
        if let Err(refusal) = self.validate(&origin, &work, call.most_threads) {
            // To report what it would have written as unwritten would only mislead.
            self.memory.count_all_as_written();
            return Err(refusal);
        }
        let stream = self.streams.place(&origin, request.stream)?;
        self.submit(origin, stream, Work::Kernel(work))
    }

    fn dynamic_limit(&self, entry: &Entry) -> usize {
        let default = DEFAULT_SHARED_BYTES.saturating_sub(entry.static_shared_bytes());
        self.kernels.dynamic_limits.get(&entry.address).copied().unwrap_or(default)
    }

    pub(super) fn allow_shared_bytes(
        &mut self,
        origin: &Origin,
        stub: usize,
        bytes: usize,
    ) -> Outcome {
        let Some((_, entry)) = self.kernels.find(stub) else {
            return Err(origin.refuse(Code::INVALID_FUNCTION, "it is given no kernel."));
        };
        let gpu = &self.plan.gpu;
        let most = gpu.shared_bytes.saturating_sub(entry.static_shared_bytes());
        if bytes > most {
            let story = format!(
                "it asks for {bytes} bytes of shared memory, and the {} has {most}.",
                gpu.name
            );
            return Err(origin.refuse(Code::INVALID_VALUE, story));
        }
        self.kernels.dynamic_limits.insert(entry.address, bytes);
        Ok(())
    }

    fn validate(&self, origin: &Origin, work: &KernelLaunch, most_threads: usize) -> Outcome {
        let (KernelLaunch { launch, entry, .. }, gpu) = (work, &self.plan.gpu);
        let refuse = |code, story: String| Err(origin.fail(code, FaultKind::Launch, story));
        let (threads, blocks) = (launch.block.volume(), launch.grid.volume());
        let (static_bytes, limit) = (entry.static_shared_bytes(), self.dynamic_limit(entry));
        if let Err(fault) = launch.validate(gpu, static_bytes, most_threads.min(1024)) {
            let cause = match threads {
                _ if blocks == 0 => " Does a division round down to no blocks?",
                1025.. => " Use more blocks, each with fewer threads: <<<blocks, threads>>>.",
                _ => "",
            };
            // As from CUDA 13. Earlier versions call a bad shape an invalid configuration.
            return refuse(
                Code::INVALID_VALUE,
                format!("{}{cause} The kernel never ran.", fault.into_parts().1),
            );
        }
        let room = gpu.sms * card::blocks_per_sm(gpu, threads, static_bytes + launch.shared_bytes);
        let parameter_bytes: usize = work.arguments.iter().map(Vec::len).sum();
        if launch.shared_bytes > limit {
            let story = format!(
                "it asks for {} bytes of dynamic shared memory. Past {limit}, call cudaFuncSetAttribute \
                 with cudaFuncAttributeMaxDynamicSharedMemorySize first.",
                launch.shared_bytes
            );
            refuse(Code::INVALID_VALUE, story)
        } else if launch.cooperative && blocks > room {
            let story = format!(
                "its {blocks} blocks must all run at once, and the {} holds {room}.",
                gpu.name
            );
            refuse(Code::TOO_LARGE_TO_COOPERATE, story)
        } else if parameter_bytes > MOST_PARAMETER_BYTES {
            let story = format!(
                "its parameters take {parameter_bytes} bytes, and may take {MOST_PARAMETER_BYTES}."
            );
            refuse(Code::INVALID_VALUE, story)
        } else if u32::try_from(blocks).is_err() {
            Reporter::get()
                .give_up(&Error::Unsupported(format!("a grid of {blocks} blocks is not simulated")))
        } else {
            Ok(())
        }
    }

    /// Gives what it has touched, by each allocation's key.
    pub(super) fn run_kernel(
        &mut self,
        origin: &Origin,
        work: &KernelLaunch,
    ) -> Vec<(usize, Runs)> {
        let reporter = Reporter::get();
        let outcome =
            self.kernels.run(work, &self.memory).unwrap_or_else(|error| reporter.give_up(&error));
        outcome.faults.into_iter().for_each(|fault| reporter.report(fault));
        if let Some(fault) = outcome.fatal {
            self.breakdown = Some(code_of(&fault));
            reporter.report(fault.at(origin.line.clone()));
        }
        // What unchecked blocks could have written counts as written.
        let is_sample = outcome.checked_count < work.launch.grid.volume();
        if is_sample && outcome.footprints.iter().any(|it| it.is_indirect) {
            self.memory.count_all_as_written();
        }
        let touched = outcome.footprints.into_iter().filter_map(|footprint| {
            let (key, _) = self.memory.locate(footprint.start)?;
            let has_written = footprint.runs[1..].iter().any(|runs| !runs.is_empty());
            if is_sample && (footprint.may_be_written || has_written) {
                self.memory.get_mut(key).written = None;
            }
            Some((key, footprint.runs))
        });
        touched.collect()
    }
}

fn code_of(fault: &Fault) -> Code {
    match fault.kind() {
        FaultKind::Misaligned => Code::MISALIGNED,
        FaultKind::OutOfBounds | FaultKind::HostPointer | FaultKind::Freed => Code::ILLEGAL_ADDRESS,
        FaultKind::Crash if fault.to_string().contains("fails an assertion") => Code::ASSERT,
        _ => Code::LAUNCH_FAILURE,
    }
}

/// For a `__kd::Launch` that no stub has taken.
pub(super) fn not_a_kernel(origin: &Origin) -> Failure {
    origin.fail(Code::INVALID_FUNCTION, FaultKind::Launch, "what is launched is not __global__.")
}
