"""What `gallery bench --peers` runs: reads cases from one JSON file and writes rows to another."""

import argparse
import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path

import torch
import torch._functorch.config

from peers.job import Case, Job, Work
from peers.timing import flush_buffer, peak_bytes, time_ms

# Of the largest value. It only has to tell a wrong answer from a few roundings in 16 bits.
TOLERANCE = 0.02
# Kept from tensors, because the driver needs memory to load each kernel when it is first run.
DRIVER_BYTES = 256 << 20


def measure(get_ready: Callable[[], Work], expected: torch.Tensor) -> dict[str, object]:
    """A peer's times, or a note that says why it has none."""
    try:
        work = get_ready()
        error = float((work().float() - expected).abs().max() / expected.abs().max())
        if not error <= TOLERANCE:
            return {"note": f"its result is off by {error:.1e} of the largest value"}
        return {**time_ms(work), "peak_bytes": peak_bytes(work)}
    except Exception as failure:  # one peer's refusal must not cost the whole run
        # Its cause may pass, so the next run tries again.
        return {"note": f"{type(failure).__name__}: {failure}"[:200], "stale": True}


def rows_of(sizes: list[Case], make_job: Callable[[Case], Job]) -> list[dict[str, object]]:
    """The peers' rows at the first of a case's sizes that has room for the answer in f32."""
    for case in sizes:
        # After a few shapes, torch.compile would otherwise give up and run eagerly.
        torch.compiler.reset()
        # A backward pass that is timed alone runs many times, and must keep what was saved.
        torch._functorch.config.donated_buffer = case.variant != "backward"
        try:
            flush_buffer()  # first, so that a job that fits can also be timed
            job = make_job(case)
        except torch.OutOfMemoryError:
            continue
        start = {"case": case.name, "stands_for": case.stands_for}
        return [
            {**start, "impl": f"peer:{name}", **measure(peer, job.expected)}
            for name, peer in job.peers.items()
            if name not in case.kept
        ]
    print("  left out: the GPU has no room at any size. End other programs.", file=sys.stderr)
    return []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=Path)
    parser.add_argument("rows", type=Path)
    paths = parser.parse_args()
    request = json.loads(paths.cases.read_text())
    if not torch.cuda.is_available():
        sys.exit("this PyTorch sees no GPU")
    torch.cuda.set_device(request["device"])
    free, total = torch.cuda.mem_get_info()
    torch.cuda.set_per_process_memory_fraction(max(free - DRIVER_BYTES, 0) / total)
    torch.manual_seed(0)
    make_job: Callable[[Case], Job] = importlib.import_module(f"peers.{request['day']}").job

    rows: list[dict[str, object]] = []
    for number, offered in enumerate(request["cases"], start=1):
        sizes = [Case(**fields) for fields in offered]
        print(f"peers {number}/{len(request['cases'])}: {sizes[0].name}", file=sys.stderr)
        rows += rows_of(sizes, make_job)
    paths.rows.write_text(json.dumps(rows))


if __name__ == "__main__":
    main()
