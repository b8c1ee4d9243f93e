"""Saves two language models' logits for a text, with PyTorch's loss and gradient in f64."""

import argparse
from pathlib import Path

import torch
from safetensors.torch import save_file
from transformers import AutoModelForCausalLM, AutoTokenizer

from peers.formulas import cross_entropy, jsd

TEACHER, STUDENT = "openai-community/gpt2", "distilbert/distilgpt2"
TEXT = (
    "A kernel is a small program that thousands of threads run at once. "
    "Most kernels spend their time waiting for memory, so the fastest one reads the least."
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("day", choices=["day71", "day72"])
    parser.add_argument("output", type=Path, help="the .safetensors file to write")
    parser.add_argument("--text", default=TEXT)
    parser.add_argument("--beta", type=float, default=0.5)
    parser.add_argument("--temperature", type=float, default=1.0)
    parser.add_argument("--label-smoothing", type=float, default=0.0)
    options = parser.parse_args()
    if not (0 <= options.beta <= 1 and 0 <= options.label_smoothing <= 1):
        parser.error("beta and label smoothing must be from 0 to 1")
    if not options.temperature > 0:
        parser.error("the temperature must be above 0")
    tokenizer = AutoTokenizer.from_pretrained(TEACHER)
    tokens = tokenizer(options.text, return_tensors="pt", truncation=True).input_ids
    if tokens.shape[1] < 2:
        parser.error("the text needs at least two tokens")

    def logits_of(model: str) -> torch.Tensor:
        with torch.no_grad():
            logits: torch.Tensor = AutoModelForCausalLM.from_pretrained(model)(tokens).logits
        return logits[0, :-1]

    student = logits_of(STUDENT)
    leaf = student.double().requires_grad_()
    if options.day == "day71":
        teacher = logits_of(TEACHER)
        log_q, log_p = (
            (it / options.temperature).log_softmax(-1) for it in (leaf, teacher.double())
        )
        loss = jsd(log_q, log_p, options.beta)
        tensors, gradient = {"student": student, "teacher": teacher}, "dstudent"
    else:
        labels = tokens[0, 1:]
        loss = cross_entropy(leaf, labels, options.label_smoothing, softcap=None, z_loss=0)
        tensors, gradient = {"logits": student, "labels": labels}, "dlogits"
    tensors |= {"loss": loss.detach(), gradient: torch.autograd.grad(loss, leaf)[0]}
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, options.output)
    print(f"The logits are {list(student.shape)}, and PyTorch's loss is {loss.item():.7g}")


if __name__ == "__main__":
    main()
