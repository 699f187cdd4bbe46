"""What one call asks of a study. It pickles, so a worker can be sent it."""

import hashlib
import json
import operator
import os
import pickle
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any, TypedDict

from . import _native
from ._classifier import Classifier
from ._control import Control, Progress, reporting
from ._document import Document
from ._folder import Folder
from ._tables import in_full
from .errors import SettingError
from .model import Model

if TYPE_CHECKING:
    from .study import Study


class Options(TypedDict, total=False):
    """The keywords that every run takes. `Study` describes them."""

    seed: int
    preset: str
    rule: str
    scope: str
    device: str
    threads: int
    progress: Progress
    simulation: Mapping[str, Any]
    demand: str | Mapping[Any, Any]
    zones: Any
    incentives: list[Mapping[str, Any]]
    scenarios: Mapping[str, Mapping[str, Any]]
    forecast: Mapping[str, Any]


class TrialOptions(Options, total=False):
    """Those, and the keywords of runs that are scored."""

    seeds: int
    in_sample: bool


@dataclass
class Choices:
    """The options that the program takes too."""

    preset: str | None = None
    rule: str | None = None
    scope: str | None = None
    seed: int = 1
    seeds: int = 1
    device: str = "auto"
    in_sample: bool = False
    demand: str = "observed"


class Request:
    """The models and options of a call. A run that `is_scored` takes `TrialOptions`."""

    def __init__(
        self, models: list[tuple[str | None, Any]], options: Mapping[str, Any], is_scored: bool
    ) -> None:
        tables = {key: value for key, value in options.items() if value is not None}
        known = (TrialOptions if is_scored else Options).__annotations__
        for key in tables.keys() - known.keys():
            raise SettingError(f"there is no option `{key}` here; choose among {', '.join(known)}")
        self.threads: int | None = tables.pop("threads", None)
        self.progress: Progress = tables.pop("progress", True)
        demand = tables.pop("demand", None)
        self.choices = Choices(
            **{own.name: tables.pop(own.name) for own in fields(Choices) if own.name in tables}
        )
        for key, most in (("seed", 2**64 - 1), ("seeds", 100)):
            value = operator.index(getattr(self.choices, key))
            if not 0 <= value <= most:
                raise SettingError(f"`{key}` is {value}, but must be a whole number up to {most}")
        if isinstance(demand, str) and is_scored:
            self.choices.demand = demand
        elif demand is not None:
            tables["demand"] = demand
            self.choices.demand = "study"
        self.tables = in_full(tables)
        self.models = [self._add(name, model) for name, model in models]

    def _add(self, name: str | None, model: Any) -> Classifier | str | None:
        """What the native module is to call `model`, once any variant for it is among the tables."""
        if isinstance(model, os.PathLike | str) and os.fspath(model).endswith(".landca"):
            model = Model.load(model)
        if model is None or (isinstance(model, str) and name in (None, model)):
            return model
        if hasattr(model, "fit"):
            return Classifier(model, name)
        table: dict[str, Any]
        if isinstance(model, Model):
            usual, table = "stored", {"file": model}
        elif isinstance(model, str | Mapping):
            table = {"kind": model} if isinstance(model, str) else dict(model)
            usual = f"own {table.get('kind', 'model')}"
            table = table if "file" in table else {"kind": "auto", **table}
        else:
            usual, table = "suitability", {"kind": "raster", "file": model}
        variants = self.tables.setdefault("models", {})
        name = name or (f"{usual} {len(variants) + 1}" if usual in variants else usual)
        variants[name] = table
        return name

    def __getstate__(self) -> dict[str, Any]:
        # A worker has one core for each task, and nowhere to show progress.
        return {**vars(self), "threads": self.threads or 1, "progress": False}

    @contextmanager
    def job(self, study: "Study") -> Iterator[tuple[_native.Job, Control]]:
        """The native job on `study`, and how to run it."""
        folder = Folder()
        document = Document(folder.path, study._array_grid, is_relative=False)
        text = document.text(self.tables, study._about["settings"].get("models"))
        with reporting(self.progress) as report:
            yield _native.Job(study._native, text, self.models, self.choices), Control(self.threads, report)

    def key(self, job: _native.Job, control: Control, *arguments: Any) -> str:
        """A hash of all that decides the result of a command of its `job` with these `arguments`."""
        files = job.checksums(control)
        about = json.dumps([_native.VERSION, files, vars(self.choices), arguments], default=str)
        return hashlib.sha256(about.encode() + pickle.dumps([self.tables, self.models])).hexdigest()
