"""Prints the ConvLSTM state that ca-models tests against, from the equations of Shi et al. (2015)."""

import numpy as np
from numpy.typing import NDArray
from scipy.signal import correlate2d
from scipy.special import expit


def wave(pace: float, *shape: int) -> NDArray[np.float64]:
    values: NDArray[np.float64] = np.sin(pace * np.arange(np.prod(shape))).reshape(shape)
    return values


def main() -> None:
    weights, bias = wave(0.7, 3, 3, 2, 4), wave(0.3, 4)
    peep_input, peep_forget, peep_output = wave(1.1, 3, 3, 3)
    hidden = cell = np.zeros((3, 3))
    for x in np.moveaxis(wave(0.9, 3, 3, 3), -1, 0):
        i, f, c, o = (
            correlate2d(x, weights[..., 0, gate], mode="same")
            + correlate2d(hidden, weights[..., 1, gate], mode="same")
            + bias[gate]
            for gate in range(4)
        )
        cell = expit(f + peep_forget * cell) * cell + expit(i + peep_input * cell) * np.tanh(c)
        hidden = expit(o + peep_output * cell) * np.tanh(cell)
    print(hidden.ravel().round(6).tolist())


if __name__ == "__main__":
    main()
