"""Cross-entropy, with or without its gradient."""

import argparse
from functools import partial

import torch
from liger_kernel.ops.cross_entropy import LigerCrossEntropyFunction

from peers.formulas import cross_entropy
from peers.job import Case, Job, Operator


def job(case: Case) -> Job:
    parser = argparse.ArgumentParser()
    parser.add_argument("--label-smoothing", type=float, default=0.0)
    parser.add_argument("--softcap", type=float)
    parser.add_argument("--z-loss", type=float, default=0.0)
    # Liger always works in place and the others never do, whatever the case says.
    parser.add_argument("--in-place", action="store_true")
    parser.add_argument("--loss-only", action="store_true")
    options = parser.parse_args(case.flags)
    smoothing, softcap, z_loss = options.label_smoothing, options.softcap, options.z_loss
    rows, classes = case.shape
    labels = torch.randint(classes, (rows,), device="cuda")

    def liger(logits: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
        outputs: tuple[torch.Tensor, ...] = LigerCrossEntropyFunction.apply(
            logits, labels, None, -100, z_loss, smoothing, "mean", softcap
        )
        return outputs[0]

    eager = partial(cross_entropy, smoothing=smoothing, softcap=softcap, z_loss=z_loss)
    compiled = torch.compile(eager, dynamic=False)
    peers: dict[str, Operator] = {"torch": eager, "torch.compile": compiled, "liger": liger}
    return case.loss_job(peers, eager, [case.random(rows, classes)], labels)
