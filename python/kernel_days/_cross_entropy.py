"""Day 72."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from kernel_days import _losses, _native
from kernel_days._losses import Reduction
from kernel_days._operator import Context, empty_like, operator, require_constant


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    ignore_index: int = -100,
    reduction: Reduction = "mean",
    label_smoothing: float = 0.0,
    *,
    softcap: float | None = None,
    z_loss: float = 0.0,
    logit_scale: float = 1.0,
) -> Tensor:
    """As `torch.nn.functional.cross_entropy`, but the classes lie on the last axis.

    `target` is a class for each row, or probabilities in the shape of `input`. Each logit is first
    multiplied by `logit_scale`, and then becomes `softcap * tanh(logit / softcap)`. `z_loss` adds
    that much of the square of each row's log-sum-exp.

    The loss is float32, and 0 if every row is ignored. A class out of range makes it NaN: see
    `check_labels`.
    """
    _losses.require_reduction(reduction)
    require_constant("target", target)
    require_constant("weight", weight)
    options = (ignore_index, reduction, label_smoothing, softcap or 0.0, z_loss, logit_scale)
    keeps = _losses.keeps_gradient_by_logits(input, reduction)
    return _cross_entropy(input, _losses.as_labels(target), weight, *options, keeps)[0]


def _outputs(logits: Tensor, reduction: str, with_gradient: bool) -> list[Tensor]:
    loss = _losses.empty_loss(logits, reduction)
    return [loss, empty_like(logits)] if with_gradient else [loss]


@operator(lambda logits, *others: _outputs(logits, others[3], others[-1]))
def _cross_entropy(
    logits: Tensor,
    target: Tensor,
    weight: Tensor | None,
    ignore_index: int,
    reduction: str,
    smoothing: float,
    softcap: float,
    z_loss: float,
    logit_scale: float,
    with_gradient: bool,
) -> list[Tensor]:
    options = (ignore_index, reduction, smoothing, softcap, z_loss, logit_scale)
    outputs = _outputs(logits, reduction, with_gradient)
    _native.cross_entropy(logits, target, weight, None, options, *outputs)
    return outputs


@operator(lambda logits, *others: [empty_like(logits)])
def _cross_entropy_backward(
    logits: Tensor,
    target: Tensor,
    weight: Tensor | None,
    dloss: Tensor,
    ignore_index: int,
    reduction: str,
    smoothing: float,
    softcap: float,
    z_loss: float,
    logit_scale: float,
) -> list[Tensor]:
    options = (ignore_index, reduction, smoothing, softcap, z_loss, logit_scale)
    loss, dlogits = _outputs(logits, reduction, True)
    _native.cross_entropy(logits, target, weight, dloss, options, loss, dlogits)
    return [dlogits]


@_cross_entropy.gradient(_losses.saving(3), results=1)
def _backward(ctx: Context, gradients: Sequence[Any]) -> Sequence[Tensor]:
    dloss, options = gradients[0], ctx.options[:-1]
    return _losses.gradients(ctx, dloss, lambda *it: _cross_entropy_backward(*it, dloss, *options))
