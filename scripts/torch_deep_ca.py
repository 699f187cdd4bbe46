"""Cells a second for landca's paper-preset Deep-CA in PyTorch, window by window: torch_deep_ca.py THREADS.

Prints one line of JSON.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

INPUTS, DATES, WINDOW, MEMORY, BATCH = 11, 3, 19, 16, 128


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int, pool: int) -> None:
        super().__init__()
        self.plain = nn.Conv3d(inputs, outputs, 3, padding=(1, 0, 0), bias=False)
        self.dilated = nn.Conv3d(inputs, outputs, 3, padding=(1, 0, 0), dilation=(1, 2, 2), bias=False)
        self.rest = nn.Sequential(nn.BatchNorm3d(outputs), nn.ReLU(), nn.MaxPool3d((1, pool, pool), 1))

    def forward(self, x: Tensor) -> Tensor:
        pooled: Tensor = self.rest(self.plain(x[..., 1:-1, 1:-1]) + self.dilated(x))
        return pooled


class DeepCa(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.Sequential(Block(INPUTS, 8, 2), Block(8, 16, 2), Block(16, 16, 3))
        self.gates = nn.Conv2d(16 + MEMORY, 4 * MEMORY, 3, padding=1)
        self.peepholes = nn.Parameter(torch.rand(3, MEMORY, 3, 3))
        self.head = nn.Sequential(
            nn.Flatten(),
            nn.Linear(9 * MEMORY, 512),
            nn.ReLU(),
            nn.Linear(512, 64),
            nn.ReLU(),
            nn.Linear(64, 2),
        )

    def forward(self, windows: Tensor) -> Tensor:
        hidden = cell = torch.zeros(len(windows), MEMORY, 3, 3)
        for x in self.blocks(windows).unbind(2):
            i, f, c, o = self.gates(torch.cat([x, hidden], 1)).chunk(4, 1)
            kept = (f + self.peepholes[1] * cell).sigmoid() * cell
            cell = kept + (i + self.peepholes[0] * cell).sigmoid() * c.tanh()
            hidden = (o + self.peepholes[2] * cell).sigmoid() * cell.tanh()
        outputs: Tensor = self.head(hidden)
        return outputs


def rate(items: float, work: Callable[[], object]) -> float:
    """Items a second, in the best of 20 calls."""
    best = 0.0
    for _ in range(20):
        began = time.perf_counter()
        work()
        best = max(best, items / (time.perf_counter() - began))
    return round(best)


@torch.inference_mode()
def main() -> None:
    torch.set_num_threads(int(sys.argv[1]))
    network = DeepCa().eval()
    windows = torch.rand(BATCH, INPUTS, DATES, WINDOW, WINDOW)
    layouts = (windows, windows.contiguous(memory_format=torch.channels_last_3d))
    fastest = max(rate(BATCH, partial(network, layout)) for layout in layouts)
    print(json.dumps({"windows": fastest}))


if __name__ == "__main__":
    main()
