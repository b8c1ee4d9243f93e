"""The generalised Jensen-Shannon divergence, of log-probabilities or of logits."""

import argparse
from functools import partial

import torch
from liger_kernel.ops.jsd import LigerJSDFunction

from peers.formulas import jsd
from peers.job import Case, Job, Operator


def job(case: Case) -> Job:
    parser = argparse.ArgumentParser()
    parser.add_argument("--beta", type=float, default=0.5)
    parser.add_argument("--from-logits", action="store_true")
    options = parser.parse_args(case.flags)
    student = case.random(*case.shape)
    teacher = student + case.random(*case.shape)
    if not options.from_logits:
        student, teacher = student.log_softmax(-1), teacher.log_softmax(-1)

    def of_inputs(divergence: Operator) -> Operator:
        def of_logits(student: torch.Tensor, teacher: torch.Tensor) -> torch.Tensor:
            log_q, log_p = (it.log_softmax(-1, dtype=torch.float32) for it in (student, teacher))
            return divergence(log_q, log_p)

        return of_logits if options.from_logits else divergence

    def liger(log_q: torch.Tensor, log_p: torch.Tensor) -> torch.Tensor:
        loss: torch.Tensor = LigerJSDFunction.apply(log_q, log_p, None, options.beta)
        return loss

    eager = of_inputs(partial(jsd, beta=options.beta))
    compiled = torch.compile(eager, dynamic=False)
    peers = {"torch": eager, "torch.compile": compiled, "liger": of_inputs(liger)}
    return case.loss_job(peers, eager, [student], teacher)
