"""What landca raises and warns of. Each message names the layer or setting, its value and the remedy."""

import numbers
import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import Any


class LandcaError(Exception):
    """The base of landca's exceptions."""


class StudyError(LandcaError, ValueError):
    """A layer, or a table of the study, is wrong or cannot be read."""


class SettingError(LandcaError, ValueError):
    """An argument is out of range, or would have no effect."""


class DemandError(LandcaError):
    """No allocation can meet the demand."""


class ModelError(LandcaError):
    """A model cannot be fitted, read or run on these maps."""


class OutputError(LandcaError, OSError):
    """Results cannot be written. Earlier ones are left as they were."""


class LandcaWarning(UserWarning):
    """A result may not be what it seems, or an input is probably a mistake."""


def whole(name: str, value: Any) -> int:
    """A year or a code as an `int`. Those from an array or a frame may be floats."""
    if isinstance(value, numbers.Real) and abs(float(value)) < 2**31 and int(float(value)) == value:
        return int(float(value))
    raise SettingError(f"`{name}` is {value!r}, but must be a whole number")


def warn(sentences: Iterable[str]) -> None:
    """Give each sentence as a `LandcaWarning`, from the line that called into the package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
        level += 1
    for sentence in dict.fromkeys(sentences):
        warnings.warn(sentence, LandcaWarning, stacklevel=level)
