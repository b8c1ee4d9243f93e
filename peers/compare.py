"""Compares the tensors that two .safetensors files both hold. Exits 1 if any differ."""

import argparse
import sys
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file


def largest_of(values: torch.Tensor) -> float:
    return float(values.abs().max()) if values.numel() else 0.0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("expected", type=Path)
    parser.add_argument("actual", type=Path)
    parser.add_argument("--tolerance", type=float, default=1e-5, help="of the largest value")
    options = parser.parse_args()
    try:
        expected, actual = load_file(options.expected), load_file(options.actual)
    except (OSError, SafetensorError) as problem:
        parser.error(str(problem))
    names = sorted(expected.keys() & actual.keys())
    if not names:
        parser.error(f"no name is in both files: {sorted(expected)} and {sorted(actual)}")

    agree = True
    for name in names:
        wanted, got = expected[name].double(), actual[name].double()
        if wanted.shape != got.shape:
            parser.error(f"{name} has the shapes {list(wanted.shape)} and {list(got.shape)}")
        # An infinity or a NaN must be met by the same, and sets no scale.
        is_same = (got == wanted) | (got.isnan() & wanted.isnan())
        error = largest_of((got - wanted)[~is_same])
        largest = largest_of(wanted[wanted.isfinite()])
        print(f"{name}: largest difference {error:.1e}, largest value {largest:.3g}")
        agree &= error <= options.tolerance * largest
    print("They agree." if agree else "They differ.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
