"""Group norm, forward, with weight and bias."""

import argparse

import torch
from liger_kernel.ops.group_norm import group_norm_forward
from torch.nn.functional import group_norm

from peers.job import Case, Job


def job(case: Case) -> Job:
    parser = argparse.ArgumentParser()
    parser.add_argument("--groups", type=int, default=32)
    parser.add_argument("--eps", type=float, default=1e-5)
    options = parser.parse_args(case.flags)
    groups, eps, channels = options.groups, options.eps, case.shape[1]
    x, weight, bias = case.random(*case.shape), case.random(channels), case.random(channels)

    def eager(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        return group_norm(x, groups, weight, bias, eps)

    def liger() -> torch.Tensor:
        y: torch.Tensor = group_norm_forward(x, channels, groups, weight, bias, eps)[0]
        return y

    compiled = torch.compile(eager, dynamic=False)
    return Job(
        peers={
            "torch": lambda: eager(x, weight, bias),
            "torch.compile": lambda: compiled(x, weight, bias),
            "liger": liger,
        },
        expected=eager(x.float(), weight.float(), bias.float()),
    )
