"""What the gallery asks for, and what each day answers with."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


@dataclass(frozen=True)
class Case:
    """One of a day's cases, as the Rust side describes it."""

    name: str
    variant: str
    dtype: str
    shape: list[int]
    flags: list[str]

    def random(self, *shape: int) -> torch.Tensor:
        """Normal values of this case's type, on the GPU."""
        return torch.randn(shape, device="cuda", dtype=DTYPES[self.dtype])


@dataclass(frozen=True)
class Job:
    """Each peer's way to do a case, and the result in f32 that they are checked against."""

    peers: dict[str, Callable[[], torch.Tensor]]
    expected: torch.Tensor
