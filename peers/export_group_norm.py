"""Saves a random group norm with PyTorch's output and gradients, for `day63 apply` to match."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file
from torch.nn.functional import group_norm, silu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="a .safetensors file")
    parser.add_argument("--shape", type=int, nargs=4, default=[2, 320, 16, 16], help="N C H W")
    parser.add_argument("--layout", choices=["nchw", "nhwc"], default="nchw")
    parser.add_argument("--silu", action="store_true")
    options = parser.parse_args()
    if min(options.shape) < 1 or options.shape[1] % 32:
        parser.error("every axis must be at least 1, and the channels must divide into 32 groups")
    torch.manual_seed(0)
    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")

    x, dy = torch.randn(options.shape, requires_grad=True), torch.randn(options.shape)
    weight, bias = (torch.randn(options.shape[1], requires_grad=True) for _ in range(2))
    z = group_norm(x, 32, weight, bias)
    y = silu(z) if options.silu else z
    dx, dweight, dbias = torch.autograd.grad(y, (x, weight, bias), dy)

    order = (0, 2, 3, 1) if options.layout == "nhwc" else (0, 1, 2, 3)
    images = {"x": x, "dy": dy, "y": y, "dx": dx}
    tensors = {name: image.permute(order) for name, image in images.items()}
    tensors |= {"weight": weight, "bias": bias, "dweight": dweight, "dbias": dbias}
    save_file({name: it.detach().contiguous() for name, it in tensors.items()}, options.out)


if __name__ == "__main__":
    main()
