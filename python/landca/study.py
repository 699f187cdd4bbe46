"""A study, and the runs that can be made on it."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, Unpack

from . import _native, _parts, _tables
from ._control import Control
from ._document import Document
from ._folder import Folder
from ._request import Options, Request, TrialOptions
from .errors import SettingError, warn, whole
from .results import Change, Comparison, Forecast, Sweep, Validation

if TYPE_CHECKING:
    from distributed import Client

    from ._rasters import Grid

StrPath = str | os.PathLike[str]


class Study:
    """Dated land-use maps and their drivers, aligned to the grid of the earliest map.

    A *layer* is a path, a NumPy array, a DataArray or a GeoDataFrame. NaN, a mask or `.rio.nodata` marks cells
    with no data. An array without coordinates must have the shape of the maps. Wherever a study file takes a
    table, this takes a dict with the same keys, in which `file` may be any layer.

    Args:
        maps: `{year: layer}`, or a DataArray with a `time` or `year` dimension.
        classes: `{code: name}`.
        urban: The codes of the urban classes, or their names in `classes`.
        water: Those of classes that are never built on.
        fixed: Those of classes that never change.
        drivers: `{name: layer}` or a Dataset. A driver that changes is `{year: layer}`, or has a time
            dimension. `{"file": roads, "use": "distance"}` makes one from features.
        protected: A layer of the cells that may not change, or `{name: layer}`.
        crs: The coordinate system of maps that are plain arrays, in any form that rasterio takes.
        transform: Their affine transform, as rasterio gives it.
        cell_size: Metres. Plain arrays with no transform are taken to have it, and otherwise 30. Other maps are
            resampled to it.
        title: The study's name in reports.
        tables: Any other key of a study file, such as `legend`, `nodata`, `boundary`, `zones` or `scenarios`.

    Raises:
        StudyError: With every problem in the layers and tables.

    Every run takes these options:

    - `seed`, 1 by default. The same seed gives the same map as the program, on any number of `threads`.
    - `scope`: "urban" for gains of urban land, or "all" for change between all classes.
    - `preset`, `rule` and `device`, as the program has them.
    - `progress`: `False` for no bar, or a function of the stage, the units done and their total.
    - `simulation`, `demand`, `zones`, `incentives`, `scenarios` and `forecast`, in place of the study's tables.

    Runs that are scored also take `seeds` and `in_sample`. Their `demand` is "observed" unless it is given as a
    table, or as "observed-by-zone", "study", "damped", "markov" or "trend".

    Example:
        >>> import numpy as np
        >>> distance = np.hypot(*(np.indices((60, 60)) - 30))
        >>> maps = {2000: distance < 8, 2010: distance < 12, 2020: distance < 15}
        >>> study = Study(maps, {0: "farmland", 1: "town"}, urban=[1], cell_size=30)
        >>> study.validate(2010, 2020).fom > 0.8
        True
    """

    def __init__(
        self,
        maps: Any,
        classes: Mapping[Any, Any] | None = None,
        urban: Any = (),
        *,
        water: Any = (),
        fixed: Any = (),
        drivers: Any = None,
        protected: Any = None,
        crs: Any = None,
        transform: Any = None,
        cell_size: float | None = None,
        title: str = "Study",
        **tables: Any,
    ) -> None:
        maps = _tables.maps_table(maps)
        grid, cell_size = _tables.grid_for(next(iter(maps.values())), crs, transform, cell_size)
        if grid and tables.get("nodata") is not None:
            grid.nodata = _tables.first_number(tables["nodata"]) if grid.nodata is None else grid.nodata
        tables |= {
            "version": 1,
            "title": title,
            "cell_size": cell_size,
            "maps": maps,
            "classes": _tables.classes_table(classes, {"urban": urban, "water": water, "fixed": fixed}),
            "drivers": _tables.layer_tables(drivers, "driver"),
            "protected": protected,
        }
        folder = Folder()
        text = Document(folder.path, lambda: grid, is_relative=True).text(_tables.in_full(tables))
        (folder.path / "study.toml").write_text(text, encoding="utf-8")
        self._source: Folder | Path = folder
        self._grid = grid
        self._threads: int | None = None
        warn(self._about["warnings"])

    @classmethod
    def open(cls, path: StrPath, *, threads: int | None = None) -> Self:
        """Read a study file, or the `study.toml` in a folder. It pickles as that path.

        Raises:
            StudyError: With every problem in the file and its layers.
        """
        study = cls.__new__(cls)
        study._source = Path(path).expanduser().absolute()
        study._grid = None
        study._threads = threads
        warn(study._about["warnings"])
        return study

    @property
    def _path(self) -> Path:
        return self._source.path if isinstance(self._source, Folder) else self._source

    @cached_property
    def _native(self) -> _native.Study:
        return _native.Study(self._path, Control(self._threads))

    @cached_property
    def _about(self) -> dict[str, Any]:
        about: dict[str, Any] = json.loads(self._native.describe())
        return about

    def _array_grid(self) -> Grid:
        """The grid of an array without coordinates: that of the maps as they were given, or else of the results."""
        from rasterio.transform import Affine

        from ._rasters import Grid

        return self._grid or Grid(tuple(self._about["shape"]), Affine.from_gdal(*self._about["transform"]))

    def __getstate__(self) -> dict[str, Any]:
        return {"_source": self._source, "_grid": self._grid, "_threads": self._threads}

    def __repr__(self) -> str:
        rows, columns = self.shape
        return f"<landca.Study {self.title}: {rows} by {columns} cells, {self.years}, drivers {self.drivers}>"

    @property
    def title(self) -> str:
        """Its name in reports."""
        return str(self._about["title"])

    @property
    def years(self) -> list[int]:
        """The years that have a map, rising."""
        return list(self._about["years"])

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of its grid."""
        rows, columns = self._about["shape"]
        return rows, columns

    @property
    def classes(self) -> dict[int, str]:
        """Each class's name, by code."""
        return {own["code"]: own["name"] for own in self._about["classes"]}

    @property
    def drivers(self) -> list[str]:
        """The names of its drivers."""
        return list(self._about["drivers"])

    @property
    def adjustments(self) -> list[str]:
        """Each thing that was resampled, assumed or found missing in its layers, as a sentence."""
        return list(self._about["adjustments"])

    def save(self, folder: StrPath) -> Path:
        """Write a study that was made in Python to a new or empty folder, on which the program can run."""
        if not isinstance(self._source, Folder):
            raise SettingError(f"the study was read from {self._source}; copy that instead")
        return self._source.copy_to(folder)

    def validate(
        self,
        start: int,
        end: int,
        model: Any = None,
        *,
        out: StrPath | None = None,
        **options: Unpack[TrialOptions],
    ) -> Validation:
        """Fit on what was known in `start`, simulate to `end`, and score the result beside null models.

        Args:
            start: The year of the map to start from.
            end: The year of the map to score against.
            model: A kind such as "forest", or a dict of its settings such as `{"kind": "forest", "trees": 20}`;
                a `Model` or the path of one; a scikit-learn classifier, of which a copy is fitted to landca's
                features; or an array of suitability. By default, the study's, or else "auto".
            out: A folder to write the results to, as the program does.
            options: See `Study`.
        """
        with Request([(None, model)], options, is_scored=True).job(self) as (job, control):
            return Validation._of(partial(job.validate, _period(start, end), control), out, self._grid)

    def compare(
        self,
        start: int,
        end: int,
        models: Iterable[Any] | Mapping[str, Any],
        *,
        roll: bool = False,
        out: StrPath | None = None,
        **options: Unpack[TrialOptions],
    ) -> Comparison:
        """Score several models on the same data and demand.

        Args:
            start: The year of the map to start from.
            end: The year of the map to score against.
            models: A list of models as `validate` takes them, or `{name: model}`.
            roll: Repeat for every period of this length that has a map before it.
            out: A folder to write the results to.
            options: See `Study`.
        """
        if isinstance(models, str):
            models = models.split(",")
        named = list(models.items()) if isinstance(models, Mapping) else [(None, model) for model in models]
        with Request(list(named), options, is_scored=True).job(self) as (job, control):
            return Comparison._of(partial(job.compare, _period(start, end), roll, control), out, self._grid)

    def sweep(
        self,
        start: int,
        end: int,
        vary: Mapping[str, Sequence[Any]] | None = None,
        model: Any = None,
        *,
        client: Client | None = None,
        out: StrPath | None = None,
        **options: Unpack[TrialOptions],
    ) -> Sweep:
        """Validate a model under every combination of some settings, and of `seeds`.

        Args:
            start: The year of the map to start from.
            end: The year of the map to score against.
            vary: `{key: values}`, for keys of the model or the automaton, or "model", "cell_size" or
                "calibrate_from".
            model: As for `validate`, but not a scikit-learn classifier.
            client: A `distributed.Client`, whose workers each take a fit. The results are the same.
            out: A folder to write the results to. Finished runs are kept there, so a rerun resumes.
            options: See `Study`.
        """
        request = Request([(None, model)], options, is_scored=True)
        arguments = _period(start, end), _tables.variations(vary or {})
        with request.job(self) as (job, control):
            parts = _parts.of_sweep(self, request, arguments, job, control, client, out) if client else []
            return Sweep._of(partial(job.sweep, *arguments, parts, control), out, self._grid)

    def change(
        self,
        *,
        centre: tuple[float, float] | None = None,
        ring: float | None = None,
        zones: Any = None,
        out: StrPath | None = None,
        threads: int | None = None,
        progress: bool = True,
    ) -> Change:
        """Describe the change between the maps: transitions, intensities, kinds of growth and pattern.

        Args:
            centre: The x and y that rings and directions are measured from. By default, the middle of the
                largest urban patch.
            ring: The width of a ring, in metres. By default there are 10 to 25 rings.
            zones: A layer of districts to count by, in place of the study's.
            out: A folder to write the results to.
            threads: How many to use. By default, one for each core.
            progress: Whether to show a bar.
        """
        request = Request([], {"zones": zones, "threads": threads, "progress": progress}, is_scored=False)
        with request.job(self) as (job, control):
            return Change._of(partial(job.change, centre, ring, control), out, self._grid)

    def forecast(
        self,
        to: int,
        model: Any = None,
        *,
        start: int | None = None,
        runs: int | None = None,
        client: Client | None = None,
        out: StrPath | None = None,
        **options: Unpack[Options],
    ) -> Forecast:
        """Fit on every map, and simulate on from the latest under the demand, policy and scenarios.

        Args:
            to: The last year to simulate.
            model: As for `validate`. With one map the default is "pretrained".
            start: Start from this year's map, knowing nothing later.
            runs: How many random runs give the probabilities and ranges, or 0 for none. By default 12.
            client: A `distributed.Client`, whose workers share those runs. The results are the same.
            out: A folder to write the results to. With a client, finished runs are kept there too.
            options: See `Study`. For example `demand={2040: {"urban": 24000}}`, and
                `scenarios={"belt": {"protected": [{"file": belt}]}, "fast": {"demand": {"pace": 1.3}}}`.

        Raises:
            DemandError: If a figure cannot be met, with the years, the class and the rule that blocks it.
        """
        request = Request([(None, model)], options, is_scored=False)
        future = None if start is None else whole("start", start), whole("to", to), runs
        with request.job(self) as (job, control):
            folder = Folder()
            parts = {}
            if client:
                parts = _parts.of_ensemble(self, request, future, job, control, client, out or folder.path)
            return Forecast._of(partial(job.forecast, future, parts, control), out, self._grid)


def _period(start: int, end: int) -> tuple[int, int]:
    return whole("start", start), whole("end", end)
