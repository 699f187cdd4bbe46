"""Many cities in one call."""

import json
import os
import warnings
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from ._control import reporting
from ._request import Request, TrialOptions
from ._tasks import Journal, each
from .errors import LandcaError, LandcaWarning, SettingError, warn, whole
from .results import fom_columns
from .study import Study

if TYPE_CHECKING:
    import pandas as pd
    from distributed import Client

COLUMNS: dict[str, Any] = {
    "start": "Int64",
    "end": "Int64",
    "protocol": object,
    "model": object,
    "fom": float,
    "fom_low": float,
    "fom_high": float,
    "null": object,
    "null_fom": float,
    "kappa": float,
    "auc": float,
    "warnings": object,
    "error": object,
}


def validate_many(
    studies: Mapping[Any, Study | str | os.PathLike[str]],
    start: int | Mapping[Any, int] | None = None,
    end: int | Mapping[Any, int] | None = None,
    client: "Client | None" = None,
    *,
    model: Any = None,
    out: str | os.PathLike[str] | None = None,
    **options: Unpack[TrialOptions],
) -> "pd.DataFrame":
    """Validate each study as `Study.validate` would, without its maps and report.

    Args:
        studies: `{name: study}`. A path is opened by the worker that runs it, so many need little memory.
        start: The year to start from, or `{name: year}`. By default, the map nearest ten years before the last.
        end: The year to score, likewise. By default, that of the last map.
        client: A `distributed.Client`. Without one, the studies run here in turn, with the same results.
        model: As for `Study.validate`.
        out: A folder in which each row is kept as it finishes. A call with the same folder runs only the
            studies whose files or settings have changed, or that failed.
        options: As for `Study.validate`.

    Returns:
        A row for each study, indexed by name: `fom` with its 95% interval, the best null model, `kappa`, `auc`
        and `warnings`. A study that fails has its message in `error`, and no scores.
    """
    import pandas as pd

    if not isinstance(studies, Mapping):
        raise SettingError(f"`studies` is a {type(studies).__name__}, but must be {{name: study or path}}")
    if (start is None) != (end is None):
        raise SettingError(f"`start` is {start} and `end` is {end}; give both, or neither")
    request = Request([(None, model)], options, is_scored=True)
    progress, request.progress = request.progress, False
    journal = Journal(out)
    tasks = {}
    for name, study in studies.items():
        period = [year.get(name, "missing") if isinstance(year, Mapping) else year for year in (start, end)]
        kept = {key: row for key, row in journal.kept.items() if key.startswith(f"{name}:")}
        own = study if isinstance(study, Study) else Path(study).expanduser().absolute()
        tasks[name] = partial(_validate, own, period, request, f"{name}:", None if out is None else kept)
    rows: dict[Any, Any] = {}
    with reporting(progress) as report:
        for name, outcome in each(tasks, client, "cities", report):
            if isinstance(outcome, Exception):
                kind = "" if isinstance(outcome, LandcaError) else f"{type(outcome).__name__}: "
                rows[name] = {"error": f"{kind}{outcome}"}
            else:
                key, rows[name] = outcome
                journal.keep(key, rows[name])
    if failed := [str(name) for name in studies if "error" in rows[name]]:
        warn(
            [f"{len(failed)} of the {len(rows)} studies failed, such as {failed[0]}; see the column `error`."]
        )
    index = pd.Index(list(studies), name="study", tupleize_cols=False)
    cells = [[rows[name].get(column) for column in COLUMNS] for name in studies]
    return pd.DataFrame(cells, index, list(COLUMNS), dtype=object).astype(COLUMNS)


def _validate(
    study: Study | Path, period: list[Any], request: Request, prefix: str, kept: dict[str, Any] | None
) -> tuple[str, dict[str, Any]]:
    if not isinstance(study, Study):
        with warnings.catch_warnings(action="ignore", category=LandcaWarning):
            study = Study.open(study, threads=request.threads)
    with request.job(study) as (job, control):
        key = prefix + ("" if kept is None else request.key(job, control, "validate", period))
        if kept and key in kept:
            return key, kept[key]
        start, end = job.last_period() if period == [None, None] else map(whole, ("start", "end"), period)
        text, doubts = job.scores((start, end), control)
    evaluation = json.loads(text)
    [scores] = evaluation["models"]
    null = max(evaluation["nulls"], key=lambda null: null["fom"] or 0)
    return key, {
        "start": evaluation["from"],
        "end": evaluation["to"],
        "protocol": evaluation["protocol"],
        "model": scores["model"],
        **fom_columns(scores),
        "null": null["name"],
        "null_fom": null["fom"],
        "kappa": scores["kappa"],
        "auc": scores["auc"],
        "warnings": " ".join([*study._about["warnings"], *doubts]),
    }
