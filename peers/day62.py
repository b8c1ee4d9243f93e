"""Softmax and log-softmax along the last axis, forward or backward."""

from collections.abc import Callable

import torch
from liger_kernel.ops.softmax import LigerSoftmaxFunction

from peers.job import Case, Job


def job(case: Case) -> Job:
    is_log = "--log" in case.flags

    def eager(x: torch.Tensor) -> torch.Tensor:
        return torch.log_softmax(x, -1) if is_log else torch.softmax(x, -1)

    peers: dict[str, Callable[..., torch.Tensor]] = {
        "torch": eager,
        "torch.compile": torch.compile(eager, dynamic=False),
    }
    if not is_log:
        peers["liger"] = LigerSoftmaxFunction.apply
    return case.job(peers, eager, [case.random(*case.shape)])
