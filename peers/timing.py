"""Device time and memory, taken the way the Rust side takes them."""

from collections.abc import Callable
from functools import cache

import torch

WARM_UP_RUNS = 5
# As many runs as fit in this time, within these bounds.
MS_TO_SPEND, FEWEST_RUNS, MOST_RUNS = 1000, 11, 51
# About a millisecond of spinning. Python queues a whole run meanwhile, so its own time is
# never counted against a peer.
HEAD_START_CYCLES = 2_000_000


def time_ms(work: Callable[[], object]) -> dict[str, float]:
    """The median, p10 and p90 of many runs."""
    fitting = int(MS_TO_SPEND / min(runs_ms(work, WARM_UP_RUNS)))
    times = sorted(runs_ms(work, min(max(fitting, FEWEST_RUNS), MOST_RUNS)))
    percents = {"median_ms": 50, "p10_ms": 10, "p90_ms": 90}
    return {name: round(times[(len(times) - 1) * at // 100], 6) for name, at in percents.items()}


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


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that one run holds beside its inputs."""
    torch.cuda.reset_peak_memory_stats()
    before = torch.cuda.memory_allocated()
    work()
    return torch.cuda.max_memory_allocated() - before
