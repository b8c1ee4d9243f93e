//! Device time, taken with events around work that starts from a cold L2 cache.

use std::time::Duration;

use base::Result;
use cudarc::driver::{CudaSlice, sys::CUevent_flags::CU_EVENT_DEFAULT};

use super::gpu::Gpu;

pub struct Stopwatch<'a> {
    gpu: &'a Gpu,
    /// Overwritten before each run, to push everything else out of L2.
    flush: CudaSlice<u8>,
}

impl<'a> Stopwatch<'a> {
    pub fn new(gpu: &'a Gpu, l2_bytes: usize) -> Result<Self> {
        Ok(Self { gpu, flush: gpu.stream.alloc_zeros((4 * l2_bytes).max(256 << 20))? })
    }

    /// The time of each of `runs` calls. The flush keeps the card busy while the host launches,
    /// so the host's own time is not counted.
    pub fn time(
        &mut self,
        runs: usize,
        mut work: impl FnMut() -> Result<()>,
    ) -> Result<Vec<Duration>> {
        let stream = &self.gpu.stream;
        let event = || stream.context().new_event(Some(CU_EVENT_DEFAULT));
        let events = (0..runs).map(|_| Ok((event()?, event()?))).collect::<Result<Vec<_>>>()?;
        for (start, end) in &events {
            stream.memset_zeros(&mut self.flush)?;
            start.record(stream)?;
            work()?;
            end.record(stream)?;
        }
        let seconds = events.iter().map(|(start, end)| Ok(f64::from(start.elapsed_ms(end)?) / 1e3));
        seconds.map(|seconds| seconds.map(Duration::from_secs_f64)).collect()
    }

    /// A device copy that reads and writes `bytes` in all: the limit for a job that moves as many.
    pub fn copy_of(
        &self,
        bytes: usize,
        pattern: &[u8],
    ) -> Result<impl FnMut() -> Result<()> + use<'a>> {
        // Whole pages only: the driver copies a remainder separately, which on an H100 adds 3 µs
        // and would flatter every share of the limit.
        const PAGE: usize = 4096;
        let half = if bytes / 2 < PAGE { bytes / 2 } else { bytes / 2 / PAGE * PAGE };
        let gpu = self.gpu;
        let (from, to) = (gpu.allocate(half, Some(pattern))?, gpu.allocate(half, None)?);
        Ok(move || gpu.copy(&from, &to, half))
    }
}
