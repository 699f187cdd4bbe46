"""What runs give: the files that the program would write, read when they are asked for."""

from __future__ import annotations

import html
import json
import os
import shutil
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from ._folder import Folder
from .errors import SettingError, warn
from .model import Model

if TYPE_CHECKING:
    import pandas as pd
    import xarray as xr
    from matplotlib.axes import Axes

    from ._rasters import Grid


class Result:
    """The maps, tables, figures and report of a run. A notebook shows the report.

    Maps are DataArrays with their CRS, in the user's own codes.

    Attributes:
        conclusions: Sentences on how the model did, if it was scored.
    """

    _main_figure = ""

    def __init__(self, folder: Folder, grid: Grid | None, conclusions: list[str]) -> None:
        self._folder = folder
        self._grid = grid
        self.conclusions = conclusions

    @classmethod
    def _of(
        cls,
        run: Callable[[Path], tuple[list[str], list[str]]],
        out: str | os.PathLike[str] | None,
        grid: Grid | None,
    ) -> Self:
        """Call `run` with the folder to write to."""
        folder = Folder()
        out = None if out is None else Path(out).expanduser()
        conclusions, doubts = run(folder.path if out is None else out)
        if out is not None:
            # It keeps a copy, since a later run may replace what is there.
            for name in [*json.loads(Path(out, "run.json").read_bytes())["outputs"], "run.json"]:
                (folder.path / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(Path(out, name), folder.path / name)
        warn(doubts)
        return cls(folder, grid, conclusions)

    def _json(self, name: str) -> dict[str, Any]:
        contents: dict[str, Any] = json.loads((self._folder.path / name).read_bytes())
        return contents

    @cached_property
    def record(self) -> dict[str, Any]:
        """`run.json`: the settings, the inputs and the seconds of each stage."""
        return self._json("run.json")

    @property
    def notes(self) -> list[str]:
        """What the run assumed or found doubtful. The doubts were also given as warnings."""
        return list(self.record.get("notes", []))

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The report's tables, by name."""
        return {path.stem: _read_table(path) for path in sorted(self._folder.path.glob("tables/*.csv"))}

    @property
    def figures(self) -> list[str]:
        """The names of the report's maps and charts, for `plot`."""
        return sorted(path.stem for path in self._folder.path.glob("figures/*.png"))

    @property
    def report(self) -> str:
        """The report, as one HTML page."""
        return (self._folder.path / "report.html").read_text(encoding="utf-8")

    def plot(self, figure: str | None = None, ax: Axes | None = None) -> Axes:
        """Draw one of `figures`, by default the main one, on new or given Matplotlib axes, and return those."""
        import matplotlib.pyplot as plt

        if figure is None:
            figure = next((name for name in self.figures if name.startswith(self._main_figure)), None)
            figure = figure or self.figures[0]
        if figure not in self.figures:
            raise SettingError(f"`figure` is {figure!r}, but must be one of {self.figures}")
        picture = plt.imread(self._folder.path / "figures" / f"{figure}.png")
        if ax is None:
            ax = plt.figure(figsize=(8, 8 * picture.shape[0] / picture.shape[1])).add_axes((0, 0, 1, 1))
        ax.imshow(picture)
        ax.set_axis_off()
        return ax

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write every file that the program would, to a folder that is new or empty, and return its path."""
        return self._folder.copy_to(folder)

    def _repr_html_(self) -> str:
        # In a frame, the report's styles and scripts stay apart from the notebook's.
        frame = 'sandbox="allow-scripts allow-downloads" style="width: 100%; height: 720px; border: 0"'
        return f'<iframe title="landca report" {frame} srcdoc="{html.escape(self.report)}"></iframe>'

    def __repr__(self) -> str:
        return (
            " ".join([f"<landca.{type(self).__name__} of {self.record['title']}", *self.conclusions[:1]])
            + ">"
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._folder, self._grid, self.conclusions)


class _Maps:
    """The maps of one simulation, whose files' names start with `_prefix`."""

    _folder: Folder
    _grid: Grid | None
    _prefix = ""

    def _raster(self, name: str, *, is_map: bool = False) -> xr.DataArray:
        from ._rasters import read

        return read(self._folder.path / name, self._grid, is_map=is_map)

    @cached_property
    def simulated(self) -> xr.DataArray:
        """The likeliest map of the last year, in the user's codes. `.rio.nodata` marks cells with no data."""
        return self._raster(f"{self._prefix}simulated.tif", is_map=True)

    @cached_property
    def realisation(self) -> xr.DataArray:
        """One random run that grows in patches, as the city has."""
        return self._raster(f"{self._prefix}realisation.tif", is_map=True)


class _Fitted(Result, _Maps):
    @cached_property
    def suitability(self) -> xr.DataArray:
        """The model's scores at the start, NaN where land cannot change. Scope "all" has one for each `target`."""
        return self._raster("suitability.tif")

    @cached_property
    def model(self) -> Model | None:
        """The fitted model, to run again without fitting; `None` for a classifier or a suitability array."""
        path = self._folder.path / "model.landca"
        return Model.load(path) if path.exists() else None


class Validation(_Fitted):
    """A simulation of a period whose end is known, scored beside null models."""

    _main_figure = "hits-and-misses"

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """`metrics.json`: every score, by name."""
        return self._json("metrics.json")

    @property
    def fom(self) -> float:
        """The figure of merit of `simulated`, from 0 to 1; NaN if nothing changed."""
        return float("nan") if self.metrics["fom"] is None else float(self.metrics["fom"])

    @property
    def scores(self) -> pd.DataFrame:
        """The model and the null models, with their figures of merit and 95% intervals."""
        return self.tables["scores"].set_index("model")


class Comparison(Result):
    """Several models, scored on the same data and demand."""

    _main_figure = "figure-of-merit"

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """`compare.json`: every score of every model, by period."""
        return self._json("compare.json")

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each model and null model in each period, with `fom`, its 95% interval, and `kappa`."""
        import pandas as pd

        rows = [
            {
                "model": own.get("model") or f"null: {own['name']}",
                "start": period["from"],
                "end": period["to"],
                **fom_columns(own),
                "kappa": own["kappa"],
            }
            for period in self.metrics["periods"]
            for own in period["models"] + period["nulls"]
        ]
        return pd.DataFrame(rows).set_index("model")

    @cached_property
    def simulated(self) -> dict[str, xr.DataArray]:
        """Each model's map of the last period, by name."""
        from ._rasters import read

        models = self.metrics["periods"][-1]["models"]
        return {own["model"]: read(self._folder.path / own["map"], self._grid, is_map=True) for own in models}


class Sweep(Result):
    """One validation under many settings and seeds."""

    _main_figure = "figure-of-merit"

    @property
    def runs(self) -> pd.DataFrame:
        """A row for each run, with a column for each key that was varied, `seed` and `fom`."""
        return self.tables["sweep"]


class Change(Result):
    """The change between the maps, with no model."""

    _main_figure = "kinds-of-growth"

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """`change.json`: the transitions, intensities and growth of each interval."""
        return self._json("change.json")

    @property
    def intervals(self) -> pd.DataFrame:
        """A row for each interval, with its `intensity`: the fraction of the land that changed in a year."""
        import pandas as pd

        return pd.DataFrame(self.metrics["intervals"], columns=["from", "to", "intensity"])


class _Future(_Maps):
    @cached_property
    def probability(self) -> xr.DataArray | None:
        """Each cell's probability of being urban at the end; `None` with fewer than two `runs`."""
        name = f"{self._prefix}urban_chance.tif"
        return self._raster(name) if (self._folder.path / name).exists() else None

    @cached_property
    def steps(self) -> xr.DataArray:
        """The likeliest map after each step, along `year`."""
        import xarray as xr

        files = (self._folder.path / self._prefix / "steps").glob("*.tif")
        years = sorted((json.loads(path.stem), path.name) for path in files)
        maps = [self._raster(f"{self._prefix}steps/{name}", is_map=True) for _, name in years]
        return xr.concat(maps, "year").assign_coords(year=[year for year, _ in years]).rename("steps")

    @property
    def new_urban(self) -> Any:
        """The new urban land of `simulated`, as a GeoDataFrame of polygons. It needs GeoPandas."""
        import geopandas

        return geopandas.read_file(self._folder.path / self._prefix / "new_urban.gpkg")


class Scenario(_Future):
    """One future of a `Forecast`.

    Attributes:
        record: Its settings and totals, as `run.json` has them.
    """

    def __init__(self, folder: Folder, grid: Grid | None, record: dict[str, Any]) -> None:
        self._folder = folder
        self._grid = grid
        self._prefix = record["map"].removesuffix("simulated.tif")
        self.record = record

    def __repr__(self) -> str:
        return f"<landca.Scenario {self.record['name']}>"


class Forecast(_Fitted, _Future):
    """Every scenario of a study, simulated with one model. Its own maps are those of the baseline."""

    _main_figure = "year-of-change"

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        """Each scenario by name, starting with "baseline"."""
        return {own["name"]: Scenario(self._folder, self._grid, own) for own in self.record["scenarios"]}

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each scenario, with the hectares built in all and on each class."""
        return self.tables["scenarios-compared"].set_index("scenario")


def fom_columns(scores: dict[str, Any]) -> dict[str, float | None]:
    """A model's figure of merit over all its seeds, and the ends of its 95% interval."""
    interval = scores["fom_interval"] or {}
    return {
        "fom": interval.get("estimate", scores["fom"]),
        "fom_low": interval.get("low"),
        "fom_high": interval.get("high"),
    }


def _read_table(path: Path) -> pd.DataFrame:
    import pandas as pd

    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    # The apostrophe only keeps a spreadsheet from taking the text for a formula.
    return table.replace(r"^'(?=\s*[-=+@])", "", regex=True)
