"""Saves what goes into wav2vec 2.0's group norm for a sound clip, and what PyTorch makes of it."""

import argparse
import wave
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import save_file
from transformers import AutoFeatureExtractor, Wav2Vec2ForCTC

MODEL = "facebook/wav2vec2-base-960h"
SAMPLE_RATE = 16_000


def read_clip(path: Path, seconds: float) -> NDArray[np.float64]:
    """The start of a 16-bit WAV file, in mono, at the model's rate."""
    with wave.open(str(path)) as clip:
        if clip.getsampwidth() != 2:
            raise wave.Error("its samples are not 16-bit")
        rate = clip.getframerate()
        frames = np.frombuffer(clip.readframes(int(seconds * rate)), "<i2")
        mono = frames.reshape(-1, clip.getnchannels()).mean(axis=1) / 32768
    if len(mono) < rate // 10:
        raise wave.Error("it is shorter than a tenth of a second")
    times = np.arange(0, len(mono), rate / SAMPLE_RATE)
    return np.asarray(np.interp(times, np.arange(len(mono)), mono))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clip", type=Path, help="a 16-bit WAV file")
    parser.add_argument("output", type=Path, help="the .safetensors file to write")
    parser.add_argument("--seconds", type=float, default=2.0, help="how much of the clip to use")
    options = parser.parse_args()
    try:
        clip = read_clip(options.clip, options.seconds)
    except (OSError, EOFError, wave.Error) as problem:
        parser.error(f"cannot use {options.clip}: {problem}")

    prepare = AutoFeatureExtractor.from_pretrained(MODEL)
    sound = prepare(clip, sampling_rate=SAMPLE_RATE, return_tensors="pt").input_values
    # ANCHOR: export
    layer = Wav2Vec2ForCTC.from_pretrained(MODEL).wav2vec2.feature_extractor.conv_layers[0]
    norm = layer.layer_norm  # a GroupNorm, despite its name
    with torch.no_grad():
        x = layer.conv(sound[:, None])
        tensors = {"x": x, "weight": norm.weight, "bias": norm.bias, "y": norm(x)}
    save_file({name: tensor.contiguous() for name, tensor in tensors.items()}, options.output)
    # ANCHOR_END: export
    print(f"x is {list(x.shape)}; apply it with --groups {norm.num_groups} --eps {norm.eps}")


if __name__ == "__main__":
    main()
