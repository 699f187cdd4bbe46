"""The fits of a sweep and the runs of an ensemble, shared among a client's workers."""

from __future__ import annotations

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ._tasks import Journal, each, results
from .errors import OutputError

if TYPE_CHECKING:
    from distributed import Client

    from ._control import Control
    from ._native import Job
    from ._request import Request
    from .study import Study

# Each part fits the model again, so parts are few. They are bounded so that one can be sent and held.
MOST_RUNS_IN_A_PART = 100


def of_sweep(
    study: Study,
    request: Request,
    arguments: tuple[Any, Any],
    job: Job,
    control: Control,
    client: Client,
    out: str | os.PathLike[str] | None,
) -> list[str]:
    """The scores of each fit of a sweep. Those that fail are left to the caller's run, which says why."""
    count = job.sweep_parts(*arguments, control)
    journal = Journal(out)
    whole = request.key(job, control, "sweep", arguments)
    keys = [f"{whole}:{part}" for part in range(count)]
    tasks = {
        key: partial(_run, study, request, "sweep_part", *arguments, part)
        for part, key in enumerate(keys)
        if key not in journal.kept
    }
    for key, outcome in each(tasks, client, "fits", control.report):
        if not isinstance(outcome, Exception):
            journal.keep(key, outcome)
    return [journal.kept.get(key, "[]") for key in keys]


def of_ensemble(
    study: Study,
    request: Request,
    future: tuple[int | None, int, int | None],
    job: Job,
    control: Control,
    client: Client,
    out: str | os.PathLike[str],
) -> dict[int, Path]:
    """Files that hold every run of an ensemble, by their first run, in a hidden folder of `out`."""
    count = job.ensemble_size(future, control)
    folder = (
        Path(out).expanduser() / ".landca-runs" / request.key(job, control, "forecast", future[:2], count)
    )
    kept = [range(*map(int, path.stem.split("-"))) for path in folder.glob("*.runs")]
    lacking = sorted(set(range(count)).difference(*kept))
    size = min(-(-len(lacking) // max(sum(client.nthreads().values()), 1)), MOST_RUNS_IN_A_PART)
    parts: list[range] = []
    for number in lacking:
        is_next = parts and parts[-1].stop == number and len(parts[-1]) < size
        parts.append(range(parts.pop().start if is_next else number, number + 1))
    tasks = {
        part: partial(_run, study, request, "ensemble_part", future, part.start, part.stop) for part in parts
    }
    for part, contents in results(tasks, client, "runs", control.report):
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile(dir=folder, delete=False) as draft:
                draft.write(contents)
            os.replace(draft.name, folder / f"{part.start}-{part.stop}.runs")
        except OSError as cause:
            raise OutputError(f"cannot write to {folder}: {cause}; choose another folder") from cause
    return {int(path.stem.split("-")[0]): path for path in folder.glob("*.runs")}


def _run(study: Study, request: Request, command: str, *arguments: Any) -> Any:
    with request.job(study) as (job, control):
        return getattr(job, command)(*arguments, control)
