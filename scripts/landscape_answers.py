"""Store other programs' landscape indices of generated maps, for the tests of ca-metrics.

    pip install pylandstats==3.1.0 landschaft==1.52.0 scipy
    python scripts/landscape_answers.py

The answers are pylandstats', except these, which are landschaft's:

- Aggregation and cohesion, which pylandstats lacks.
- Edge density and nearest neighbour where cells are not square. There pylandstats 3.1 swaps width and
  height in the first, and measures the second as if cells were squares of the same area.
"""

import itertools
import json
import math
import warnings
from pathlib import Path

import landschaft
import numpy as np
import pylandstats
from numpy.typing import NDArray
from scipy import ndimage

ANSWERS = Path(__file__).parents[1] / "crates/ca-metrics/tests/answers/landscapes.json"
NODATA, URBAN = 0, 1
SYMBOLS = " #."


def generate(seed: int, smoothing: float, urban_share: float, holes: bool) -> NDArray[np.uint8]:
    """Urban land among other land, in blobs as wide as the smoothing."""
    rng = np.random.default_rng(seed)
    shape = (int(rng.integers(9, 20)), int(rng.integers(20, 75)))
    field, gaps = (ndimage.gaussian_filter(rng.random(shape), sigma) for sigma in (smoothing, 1.0))
    land = np.where(field < np.quantile(field, urban_share), URBAN, 2).astype(np.uint8)
    if holes:
        land[gaps < np.quantile(gaps, 0.15)] = NODATA
    return land


def measure(land: NDArray[np.uint8], cell: tuple[float, float], neighbours: int) -> dict[str, float | None]:
    """The indices of the urban class, under the names that ca-metrics gives them."""
    peer = pylandstats.Landscape(land, res=cell, nodata=NODATA, neighborhood_rule=str(neighbours))

    def other_peer(metric: str, res: tuple[float, float]) -> float:
        options = {"res": res, "nodata": NODATA, "directions": neighbours, "convention": "fragstats"}
        table = landschaft.landscape_metrics(land, what=[f"lsm_c_{metric}"], **options)
        return float(table[table["class"] == URBAN]["value"].item())

    square = cell[0] == cell[1]
    indices = {
        "patches": peer.number_of_patches(class_val=URBAN),
        "largest_patch_index": peer.largest_patch_index(class_val=URBAN),
        "mean_shape_index": peer.shape_index_mn(class_val=URBAN),
        "mean_nearest_neighbour": (
            peer.euclidean_nearest_neighbor_mn(class_val=URBAN) if square else other_peer("enn_mn", cell)
        ),
        "edge_density": peer.edge_density(class_val=URBAN) if square else other_peer("ed", cell),
        # These two count cells and sides, whatever their size.
        "aggregation_index": other_peer("ai", (1, 1)),
        "cohesion": other_peer("cohesion", (1, 1)),
    }
    return {name: None if math.isnan(value) else float(value) for name, value in indices.items()}


def main() -> None:
    warnings.filterwarnings("ignore", message=".*less than 2 patches")
    patterns = [(0.0, 0.04), (0.0, 0.4), (1.2, 0.3), (2.0, 0.85)]
    settings = itertools.product(patterns, [(30.0, 30.0), (20.0, 35.0)], [8, 4], [False, True])
    cases = []
    for seed, ((smoothing, urban_share), cell, neighbours, holes) in enumerate(settings):
        land = generate(seed, smoothing, urban_share, holes)
        cases.append(
            {
                "cell_width": cell[0],
                "cell_height": cell[1],
                "connectivity": "eight" if neighbours == 8 else "four",
                "indices": measure(land, cell, neighbours),
                "map": ["".join(SYMBOLS[value] for value in row) for row in land],
            }
        )
    ANSWERS.write_text(json.dumps(cases, indent=1) + "\n")


if __name__ == "__main__":
    main()
