"""Scoring a map that any tool simulated."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from . import _native
from ._control import Control
from ._folder import Folder
from .errors import warn, whole


def score(
    start: Any, observed: Any, simulated: Any, *, urban: int | Iterable[int] = (), cell_size: float = 30
) -> dict[str, Any]:
    """Score a simulated map against the observed one, as `landca score --json` does.

    Args:
        start: The map that the simulation started from: a path or an array. All three are on one grid.
        observed: The true map at its end.
        simulated: The simulated map.
        urban: Score only the gain of these codes, and measure their pattern.
        cell_size: Metres, if all three are arrays with no coordinates. Only the landscape indices use it.

    Returns:
        The scores by name, such as `fom`, `kappa`, `hits` and `misses`. Those that are undefined are `None`.
    """
    folder = Folder()
    maps = {"start": start, "observed": observed, "simulated": simulated}
    arrays = {name: layer for name, layer in maps.items() if not isinstance(layer, str | os.PathLike)}
    if arrays:
        import numpy as np

        from ._rasters import grid_of, grid_of_file, write
        from ._tables import grid_for

        grid = next(filter(None, (grid_of(layer, name) for name, layer in arrays.items())), None)
        if not grid and len(arrays) < len(maps):
            grid = grid_of_file(next(path for name, path in maps.items() if name not in arrays))
        grid = grid or grid_for(np.asanyarray(start), None, None, cell_size)[0]
        maps |= {
            name: write(layer, folder.path / f"{name}.tif", grid, name) for name, layer in arrays.items()
        }
    codes = [
        whole("urban", code)
        for code in (urban if isinstance(urban, Iterable) and not isinstance(urban, str) else [urban])
    ]
    text, adjustments = _native.score([Path(path).expanduser() for path in maps.values()], codes, Control())
    warn(adjustments)
    scores: dict[str, Any] = json.loads(text)
    return scores
