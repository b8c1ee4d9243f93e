"""The losses as one would write them in plain PyTorch."""

import torch
from torch.nn import functional


def jsd(log_q: torch.Tensor, log_p: torch.Tensor, beta: float) -> torch.Tensor:
    """The mean over rows. It works in f32 at least, because its terms cancel."""
    wide = torch.promote_types(log_q.dtype, torch.float32)
    log_q, log_p = log_q.to(wide), log_p.to(wide)

    q, p = log_q.exp(), log_p.exp()
    if beta in (0, 1):
        terms = q * (log_q - log_p) if beta else p * (log_p - log_q)
    else:
        # Of the usual forms, the one with the fewest functions, though zeros give it NaN.
        log_m = (beta * p + (1 - beta) * q).log()
        terms = beta * p * (log_p - log_m) + (1 - beta) * q * (log_q - log_m)
    return terms.sum(-1).mean()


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
