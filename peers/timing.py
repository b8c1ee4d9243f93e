"""Device time and memory, taken the way the Rust side takes them."""

from collections.abc import Callable
from functools import cache
from itertools import groupby

import torch
from torch.profiler import DeviceType, ProfilerActivity, profile

WARM_UP_RUNS = 5
# As many runs as fit in this time, within these bounds.
MS_TO_SPEND, FEWEST_RUNS, MOST_RUNS = 1000, 11, 51
# What takes longer than this hardly varies, and gets one run to warm up and these few.
SLOW_MS, SLOW_RUNS = 200, 3
# About a millisecond of spinning. Python queues a whole run meanwhile, so its own time is
# never counted against a peer.
HEAD_START_CYCLES = 2_000_000
# So long that only a peer that waits for the device sees the end of it.
PATIENCE_CYCLES = 200 * HEAD_START_CYCLES
SPIN = "spin_kernel"


def time_ms(work: Callable[[], object]) -> dict[str, float | bool]:
    """The median, p10 and p90 of many runs, and whether the work waits for the device."""
    count = runs_to_count(work)
    does_wait = waits(work)
    times = sorted((kernels_ms if does_wait else runs_ms)(work, count))
    percents = {"median_ms": 50, "p10_ms": 10, "p90_ms": 90}
    spread = {name: round(times[(len(times) - 1) * at // 100], 6) for name, at in percents.items()}
    return {**spread, "waits": does_wait}


def runs_to_count(work: Callable[[], object]) -> int:
    """Warms the work up, and gives how many runs of it to time."""
    if runs_ms(work, 1)[0] > SLOW_MS:
        return SLOW_RUNS
    fitting = int(MS_TO_SPEND / min(runs_ms(work, WARM_UP_RUNS - 1)))
    return min(max(fitting, FEWEST_RUNS), MOST_RUNS)


def waits(work: Callable[[], object]) -> bool:
    """Whether it returns only after what was queued before it has run."""
    earlier = torch.cuda.Event()
    torch.cuda._sleep(PATIENCE_CYCLES)
    earlier.record()
    work()
    return bool(earlier.query())


@cache
def flush_buffer() -> torch.Tensor:
    """Writing this empties the L2 cache of everything else."""
    l2_bytes = torch.cuda.get_device_properties(torch.cuda.current_device()).L2_cache_size
    return torch.empty(max(4 * l2_bytes, 256 << 20), dtype=torch.uint8, device="cuda")


def runs_ms(work: Callable[[], object], count: int) -> list[float]:
    """Each run begins with a cold L2 cache."""
    flush = flush_buffer()
    spans = []
    for _ in range(count):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(HEAD_START_CYCLES)
        flush.zero_()
        start.record()
        work()
        end.record()
        spans.append((start, end))
    torch.cuda.synchronize()
    return [start.elapsed_time(end) for start, end in spans]


def kernels_ms(work: Callable[[], object], count: int) -> list[float]:
    """The same from a profile, without the time in which the device sits idle after a wait."""
    flush = flush_buffer()
    with profile(activities=[ProfilerActivity.CUDA]) as profiler:
        for _ in range(count):
            # A spin marks each end of a run.
            flush.zero_()
            torch.cuda._sleep(1)
            work()
            torch.cuda._sleep(1)
        torch.cuda.synchronize()
    events = [event for event in profiler.events() if event.device_type == DeviceType.CUDA]
    events.sort(key=lambda event: event.time_range.start)
    stretches = [
        sum(event.time_range.elapsed_us() for event in stretch) / 1e3
        for is_mark, stretch in groupby(events, key=lambda event: SPIN in event.name)
        if not is_mark
    ]
    if len(stretches) != 2 * count:
        raise RuntimeError("PyTorch's profiler did not see the kernels")
    return stretches[1::2]


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that one run holds beside its inputs."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    work()
    return torch.cuda.max_memory_allocated() - before
