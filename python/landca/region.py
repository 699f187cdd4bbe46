"""A region that is too large for one process."""

from __future__ import annotations

import importlib.util
import json
import os
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack

from . import _native
from ._classifier import Classifier
from ._control import Control, reporting
from ._document import Document
from ._folder import Folder
from ._request import Options, Request
from ._tasks import results
from .errors import OutputError, SettingError, warn, whole
from .model import Model
from .study import Study

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from distributed import Client
    from matplotlib.axes import Axes


class Target(NamedTuple):
    """What is asked of a region, beside the options."""

    study: Path
    out: Path
    start: int | None
    to: int
    scenario: str | None
    chunk: int


def forecast_region(
    study: str | os.PathLike[str] | Study,
    to: int,
    out: str | os.PathLike[str],
    model: Any = None,
    *,
    client: Client | None = None,
    start: int | None = None,
    scenario: str | None = None,
    chunk: int = 2048,
    **options: Unpack[Options],
) -> RegionForecast:
    """Simulate the likeliest urban growth of a region one chunk at a time, so that no process holds its map.

    The model is fitted once, on a sample of the region if that has over 10 million cells. Demand is met exactly,
    over the whole region or by zone. Every worker must see the study's files and `out` at the same paths.

    Args:
        study: The path of a study file, or of its folder.
        to: The last year to simulate.
        out: A new or empty folder. Finished work is kept there, so the same call resumes.
        model: As for `Study.validate`, but not a scikit-learn classifier.
        client: A `distributed.Client`. Without one, the chunks run here in turn, with the same results.
        start: Start from this year's map, knowing nothing later.
        scenario: The one of the study's scenarios to simulate. By default, the baseline.
        chunk: The side of a chunk in cells, a multiple of 64. A worker's memory follows its square.
        options: See `Study`.

    Raises:
        SettingError: For what cannot be simulated by chunks: scope "all", a rule with neighbours or a random
            term, rates of transitions, and policy or drivers that change on the way.
    """
    request = Request([(None, model)], options, is_scored=False)
    [name] = request.models
    if isinstance(name, Classifier):
        raise SettingError(
            "`model` is a classifier, which cannot be stored for the chunks; choose one of landca's"
        )
    path = study._path if isinstance(study, Study) else Path(study).expanduser().absolute()
    start, to = None if start is None else whole("start", start), whole("to", to)
    target = Target(path, Path(out).expanduser().absolute(), start, to, scenario, max(chunk, 0))
    # The layers among the options are written once, beside the results, where the workers can read them.
    folder = Folder(within=target.out if request.tables else None)
    grid = study._array_grid if isinstance(study, Study) else lambda: None
    tables = Document(folder.path, grid, is_relative=False).text(request.tables)
    arguments = target, tables, name, request.choices
    region = _native.Region(*arguments)
    threads = request.threads or (1 if client else None)
    with reporting(request.progress) as report:
        while pending := region.pending(Control(request.threads)):
            tasks = {task: partial(_run, arguments, task, threads) for _, task in pending}
            for _ in results(tasks, client, pending[0][0], report):
                pass
    forecast = RegionForecast(target.out)
    warn(forecast.record["warnings"])
    return forecast


def _run(arguments: Any, task: bytes, threads: int | None) -> None:
    _native.Region(*arguments).run(task, Control(threads))


class RegionForecast:
    """The results of `forecast_region` in a folder. Maps are read only as they are used, by Dask if it is there.

    Attributes:
        folder: Where they are. A GIS opens `simulated.vrt` and `suitability.vrt` there.
        record: `region.json`: the settings, the demand and the notes.
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).expanduser()
        if not (self.folder / "region.json").is_file():
            raise OutputError(
                f"{folder} has no finished forecast of a region; make one with `forecast_region`"
            )
        self.record: dict[str, Any] = json.loads((self.folder / "region.json").read_bytes())

    def _raster(self, name: str, **options: Any) -> xr.DataArray:
        import rioxarray

        side = self.record["chunk"]
        chunks = {"x": side, "y": side} if importlib.util.find_spec("dask") else None
        opened: Any = rioxarray.open_rasterio(
            self.folder / f"{name}.vrt", chunks=chunks, lock=False, **options
        )
        raster: xr.DataArray = opened.squeeze("band", drop=True).rename(name)
        return raster

    @cached_property
    def simulated(self) -> xr.DataArray:
        """The likeliest map of the last year, in the user's codes. `.rio.nodata` marks cells with no data."""
        return self._raster("simulated")

    @cached_property
    def suitability(self) -> xr.DataArray:
        """The scores that cells were ranked by, with any incentives. It is NaN where land cannot change."""
        return self._raster("suitability")

    @property
    def built(self) -> pd.DataFrame:
        """The `cells` and `hectares` that are built on, for each `zone` and `class` of the start map."""
        import pandas as pd

        return pd.DataFrame(self.record["built"], columns=["zone", "class", "cells", "hectares"])

    @property
    def model(self) -> Model | None:
        """The fitted model, to run again without fitting; `None` for a suitability raster."""
        path = self.folder / "model.landca"
        return Model.load(path) if path.exists() else None

    @property
    def notes(self) -> list[str]:
        """What the run assumed or found doubtful. The doubts were also given as warnings."""
        return list(self.record["notes"])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw `simulated`, thinned to about 1,500 cells a side, on new or given axes, and return those."""
        import matplotlib.pyplot as plt
        import numpy as np
        import rasterio
        from matplotlib.patches import Patch

        with rasterio.open(self.folder / "simulated.vrt") as file:
            step = -(-max(file.shape) // 1500)
            codes = file.read(1, out_shape=tuple(-(-length // step) for length in file.shape))
            west, south, east, north = file.bounds
        picture = np.full((*codes.shape, 3), 255, np.uint8)
        for own in self.record["classes"]:
            picture[codes == own["code"]] = own["colour"]
        ax = ax or plt.figure(figsize=(8, 8), layout="constrained").add_subplot()
        ax.imshow(picture, extent=(west, east, south, north))
        keys = [
            Patch(color=np.divide(own["colour"], 255), label=own["name"]) for own in self.record["classes"]
        ]
        ax.legend(handles=keys, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        ax.set_title(f"{self.record['title']}, simulated {self.record['to']}")
        return ax

    def __repr__(self) -> str:
        return f"<landca.RegionForecast of {self.record['title']}, in {self.folder}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return RegionForecast, (self.folder,)
