"""Learn from dated land-use maps where a city grows, and simulate it with a cellular automaton.

Start from `Study`. `validate_many` scores many cities, and `forecast_region` simulates a region that is too
large for one process.
"""

from ._native import VERSION as __version__
from .errors import (
    DemandError,
    LandcaError,
    LandcaWarning,
    ModelError,
    OutputError,
    SettingError,
    StudyError,
)
from .many import validate_many
from .model import Model
from .region import RegionForecast, forecast_region
from .results import Change, Comparison, Forecast, Result, Scenario, Sweep, Validation
from .scoring import score
from .study import Study

__all__ = [
    "Change",
    "Comparison",
    "DemandError",
    "Forecast",
    "LandcaError",
    "LandcaWarning",
    "Model",
    "ModelError",
    "OutputError",
    "RegionForecast",
    "Result",
    "Scenario",
    "SettingError",
    "Study",
    "StudyError",
    "Sweep",
    "Validation",
    "__version__",
    "forecast_region",
    "score",
    "validate_many",
]
