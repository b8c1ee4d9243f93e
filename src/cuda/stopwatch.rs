//! Device time, taken with events around work that starts from a cold L2 cache.

use std::time::Duration;

use base::Result;
use cudarc::driver::{CudaSlice, sys::CUevent_flags::CU_EVENT_DEFAULT};

use super::queue::Cuda;

pub struct Stopwatch<'a> {
    cuda: &'a Cuda,
    /// Overwritten before each run, to push everything else out of L2.
    flush: CudaSlice<u8>,
}

impl<'a> Stopwatch<'a> {
    pub fn new(cuda: &'a Cuda, l2_bytes: usize) -> Result<Self> {
        Ok(Self { cuda, flush: cuda.stream.alloc_zeros((4 * l2_bytes).max(256 << 20))? })
    }

    /// The time of each of `runs` calls. The flush keeps the GPU busy while the host launches,
    /// so the host's own time is not counted.
    pub fn time(
        &mut self,
        runs: usize,
        mut work: impl FnMut() -> Result<()>,
    ) -> Result<Vec<Duration>> {
        let stream = &self.cuda.stream;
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
        let cuda = self.cuda;
        let (from, to) = (cuda.allocate(half, Some(pattern))?, cuda.allocate(half, None)?);
        Ok(move || cuda.copy(&from, &to, half))
    }
}
