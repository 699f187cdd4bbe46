"""Times mscnn and deep-ca on a GPU, beside the CPU on all its cores and PyTorch on CUDA.

Usage: gpu.py STUDY YEAR [FEATURES...], from the repository's root, with PyTorch installed. Each FEATURES
is a build to time, such as `landca/gpu,burn/fusion`. By default there are four, which take up to half an hour
each to build.
"""

import json
import subprocess
import sys
import time

import torch
from torch import nn
from torch.nn import functional

BUILDS = [
    "landca/gpu",
    "landca/gpu,burn/fusion",
    "landca/gpu,burn/fusion,burn/autotune",
    "landca/gpu,burn/fusion,burn/autotune,burn/vulkan",
]
TILE = 1024
WINDOW = 21
INPUTS = 12


def branch(first: int, second: int, side: int) -> nn.Sequential:
    """A branch of MSCNN-CA over a whole raster: strides are dropped, and later layers dilated."""
    return nn.Sequential(
        nn.Conv2d(INPUTS, 16, first),
        nn.ReLU(),
        nn.AvgPool2d(2, 1),
        nn.Conv2d(16, 32, second, dilation=2),
        nn.ReLU(),
        nn.MaxPool2d(2, 1, dilation=2),
        nn.Conv2d(32, 120, side, dilation=4),
        nn.ReLU(),
        nn.Conv2d(120, 84, 1),
        nn.ReLU(),
    )


def time_pytorch(device: str, tiles: int = 9) -> None:
    """Prints the seconds that MSCNN-CA's branches take on tiles, with their upload and read-back."""
    branches = [branch(*sizes).to(device) for sizes in [(2, 3, 4), (4, 2, 4), (6, 3, 3)]]
    head = torch.rand(2, 252, 1, 1, device=device)
    inputs = torch.rand(1, INPUTS, TILE + WINDOW - 1, TILE + WINDOW - 1)
    for call in ["first", "second"]:
        began = time.perf_counter()
        with torch.inference_mode():
            for _ in range(tiles):
                tile = inputs.to(device)
                features = torch.cat([each(tile)[..., :TILE, :TILE] for each in branches], 1)
                functional.conv2d(features, head).cpu()
        seconds = round(time.perf_counter() - began, 2)
        cells = tiles * TILE * TILE
        print(
            json.dumps(
                {"device": f"pytorch {device}", "call": call, "cells": cells, "predict_seconds": seconds}
            )
        )


def main() -> None:
    study, year, *builds = sys.argv[1:]
    for features in builds or BUILDS:
        print(features, flush=True)
        cargo = ["cargo", "run", "-q", "--release", "-p", "landca-benches", "--features", features]
        subprocess.run([*cargo, "--example", "devices", study, year, "mscnn", "deep-ca"], check=True)
    time_pytorch("cuda")


if __name__ == "__main__":
    main()
