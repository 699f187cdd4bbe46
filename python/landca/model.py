"""Stored models."""

import json
import os
from pathlib import Path
from typing import Any

from . import _native
from .errors import ModelError, OutputError


class Model:
    """A fitted model, or pretrained weights: the contents of a `.landca` file.

    Get one from a result's `model` or from `Model.load`, and pass it as `model=` to run without fitting.

    Attributes:
        kind: Such as "auto" or "pretrained".
        scope: "urban" or "all".
        period: The years that it was fitted between; `None` for pretrained weights.
        drivers: The names of the drivers that it needs.
        settings: Those that had an effect on its fit.
    """

    def __init__(self, contents: bytes) -> None:
        about = json.loads(_native.describe_model(contents))
        self._contents = contents
        self.kind: str = about["kind"]
        self.scope: str = about["scope"]
        self.period: tuple[int, int] | None = about["period"] and tuple(about["period"])
        self.drivers: list[str] = about["drivers"]
        self.settings: dict[str, Any] = about["settings"]

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Model":
        """Read a `.landca` file. Raises `ModelError` if it is missing, damaged or from a later release."""
        try:
            return cls(Path(path).expanduser().read_bytes())
        except (OSError, ModelError) as cause:
            raise ModelError(f"{path}: {cause}") from cause

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write it to a new file, and return the path. Raises `OutputError` if another file has that name."""
        path = Path(path).expanduser()
        try:
            if not (path.is_file() and path.read_bytes() == self._contents):
                with path.open("xb") as file:
                    file.write(self._contents)
        except OSError as cause:
            raise OutputError(f"cannot write {path}: {cause.strerror}; choose another name") from cause
        return path

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self._contents,)

    def __repr__(self) -> str:
        return f"<landca.Model {self.kind}, scope {self.scope}, fitted on {self.period or 'other cities'}>"
