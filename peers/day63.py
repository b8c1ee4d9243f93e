"""Group norm with weight and bias, in either layout and with or without SiLU."""

import argparse

import torch
from liger_kernel.ops.group_norm import LigerGroupNormFunction
from torch.nn.functional import group_norm, silu

from peers.job import Case, Job


def job(case: Case) -> Job:
    parser = argparse.ArgumentParser()
    parser.add_argument("--groups", type=int, default=32)
    parser.add_argument("--eps", type=float, default=1e-5)
    parser.add_argument("--layout", default="nchw")
    parser.add_argument("--silu", action="store_true")
    options = parser.parse_args(case.flags)
    groups, eps, has_silu, channels = options.groups, options.eps, options.silu, case.shape[1]
    x, weight, bias = case.random(*case.shape), case.random(channels), case.random(channels)
    if options.layout == "nhwc":
        x = x.contiguous(memory_format=torch.channels_last)

    def eager(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        z = group_norm(x, groups, weight, bias, eps)
        return silu(z) if has_silu else z

    def liger(x: torch.Tensor, weight: torch.Tensor, bias: torch.Tensor) -> torch.Tensor:
        z: torch.Tensor = LigerGroupNormFunction.apply(x, weight, bias, channels, groups, eps)
        return silu(z) if has_silu else z

    compiled = torch.compile(eager, dynamic=False)
    peers = {"torch": eager, "torch.compile": compiled, "liger": liger}
    return case.job(peers, eager, [x, weight, bias])
