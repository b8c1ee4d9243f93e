"""Compares the tensors that two .safetensors files both hold. Exits 1 if any differ."""

import argparse
import sys
from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file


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
        error, largest = float((got - wanted).abs().max()), float(wanted.abs().max())
        print(f"{name}: largest difference {error:.1e}, largest value {largest:.3g}")
        agree &= error <= options.tolerance * largest
    print("They agree." if agree else "They differ.")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main())
