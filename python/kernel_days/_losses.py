"""What the losses share. Their kernels find the gradient with the loss, for little more.

So the forward pass keeps it, and the backward pass multiplies it by the upstream gradient. Where
that will not do, the backward pass runs the kernels again, and gives them the upstream gradient.
"""

from collections.abc import Callable, Sequence
from typing import Any, Literal

import torch
from torch import Tensor

from kernel_days import _native
from kernel_days._operator import Context, is_eager

Reduction = Literal["mean", "sum", "none"]

_SHORT_INTEGERS = (torch.uint8, torch.int8, torch.int16)


def can_keep_gradient(x: Tensor, reduction: str) -> bool:
    """In float16 it would underflow before a loss scale could reach it."""
    return torch.is_grad_enabled() and reduction != "none" and x.dtype != torch.float16


def keeps_gradient_by_logits(logits: Tensor, reduction: str) -> bool:
    """A compiled graph may not scale it in place, and a copy costs more than finding it again."""
    return can_keep_gradient(logits, reduction) and logits.requires_grad and is_eager(logits)


def require_reduction(reduction: str) -> None:
    if reduction not in ("mean", "sum", "none"):
        raise ValueError(f"reduction must be 'mean', 'sum' or 'none', but it is {reduction!r}")


def as_labels(target: Tensor) -> Tensor:
    return target.int() if target.dtype in _SHORT_INTEGERS else target


def empty_loss(rows: Tensor, reduction: str) -> Tensor:
    return rows.new_empty(rows.shape[:-1] if reduction == "none" else (), dtype=torch.float32)


def saving(tensors: int) -> Callable[[Context, Sequence[Any], Sequence[Tensor]], None]:
    """For a loss that takes so many tensors, and gives itself and then any gradients."""

    def save(ctx: Context, inputs: Sequence[Any], outputs: Sequence[Tensor]) -> None:
        ctx.save_for_backward(*inputs[:tensors], *outputs[1:])
        ctx.options = inputs[tensors:]

    return save


def gradients(
    ctx: Context, dloss: Tensor, find_again: Callable[..., Sequence[Tensor]]
) -> Sequence[Tensor]:
    """`find_again` takes the loss's tensors."""
    saved, count = ctx.saved_tensors, len(ctx.needs_input_grad) - len(ctx.options)
    inputs, kept = saved[:count], saved[count:]
    # Under `create_graph`, what was kept would pass for a constant.
    if not kept or hasattr(ctx, "is_spent") or torch.is_grad_enabled():
        return find_again(*inputs)
    if not is_eager(dloss):
        return [(gradient.float() * dloss).to(gradient.dtype) for gradient in kept]
    ctx.is_spent = True
    for gradient in kept:
        _native.scale(gradient if gradient.is_contiguous() else gradient.t(), dloss)
    # Autograd copies a gradient that someone else still holds.
    return [gradient.detach() for gradient in kept]
