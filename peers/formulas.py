"""The losses as one would write them in plain PyTorch."""

import math

import torch
from torch.nn import functional


def jsd(log_q: torch.Tensor, log_p: torch.Tensor, beta: float) -> torch.Tensor:
    """The mean over rows. It works in f32 at least, because its terms cancel."""
    wide = torch.promote_types(log_q.dtype, torch.float32)
    log_q, log_p = log_q.to(wide), log_p.to(wide)

    def divergence(log_from: torch.Tensor, log_to: torch.Tensor) -> torch.Tensor:
        return (log_from.exp() * (log_from - log_to)).sum(-1).mean()

    if beta in (0, 1):
        return divergence(log_q, log_p) if beta else divergence(log_p, log_q)
    log_m = torch.logaddexp(log_p + math.log(beta), log_q + math.log(1 - beta))
    return beta * divergence(log_p, log_m) + (1 - beta) * divergence(log_q, log_m)


def cross_entropy(
    logits: torch.Tensor,
    labels: torch.Tensor,
    smoothing: float,
    softcap: float | None,
    z_loss: float,
) -> torch.Tensor:
    """The mean over rows. The z-loss takes no notice of the ignore index."""
    z = softcap * torch.tanh(logits / softcap) if softcap else logits
    loss = functional.cross_entropy(z, labels, label_smoothing=smoothing)
    return loss + z_loss * z.logsumexp(-1).square().mean() if z_loss else loss
