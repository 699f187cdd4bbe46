"""Independent pieces of work, run here or on a Dask client, and the record of those that have finished."""

import json
import os
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ._control import Report
from .errors import OutputError

if TYPE_CHECKING:
    from distributed import Client

Key = TypeVar("Key")
Value = TypeVar("Value")

JOURNAL = ".landca-tasks.jsonl"
FORMAT = 1


def each(
    tasks: Mapping[Key, Callable[[], Value]], client: "Client | None", stage: str, report: Report | None
) -> Iterator[tuple[Key, Value | Exception]]:
    """Each task's result or exception, as it finishes. Tasks that are still waiting are cancelled at the end."""
    outcomes = _here(tasks) if client is None else _on_client(tasks, client)
    for done, outcome in enumerate(outcomes, 1):
        yield outcome
        if report:
            report(stage, done, len(tasks))


def results(
    tasks: Mapping[Key, Callable[[], Value]], client: "Client | None", stage: str, report: Report | None
) -> Iterator[tuple[Key, Value]]:
    """As `each`, but the first exception is raised."""
    for key, outcome in each(tasks, client, stage, report):
        if isinstance(outcome, Exception):
            raise outcome
        yield key, outcome


def _here(tasks: Mapping[Key, Callable[[], Value]]) -> Iterator[tuple[Key, Value | Exception]]:
    for key, task in tasks.items():
        outcome: Value | Exception
        try:
            outcome = task()
        except Exception as error:
            outcome = error
        yield key, outcome


def _on_client(
    tasks: Mapping[Key, Callable[[], Value]], client: "Client"
) -> Iterator[tuple[Key, Value | Exception]]:
    from distributed import as_completed

    waiting = {client.submit(_call, task, pure=False): key for key, task in tasks.items()}
    try:
        for future in as_completed(list(waiting), loop=client.loop):
            outcome: Value | Exception
            try:
                outcome = future.result()
            except Exception as error:
                outcome = error
            yield waiting.pop(future), outcome
    finally:
        if waiting and client.status == "running":
            client.cancel(list(waiting))


def _call(task: Callable[[], Value]) -> Value:
    return task()


class Journal:
    """Results by key, kept as lines of JSON in a folder. With no folder nothing is kept."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.path = None if folder is None else Path(folder).expanduser() / JOURNAL
        self.kept: dict[str, Any] = {}
        self._append("")
        for line in self.path.read_bytes().splitlines() if self.path else []:
            try:
                entry = json.loads(line)
            except ValueError:
                # It was cut short when a process was killed.
                continue
            if entry["format"] == FORMAT:
                self.kept[entry["key"]] = entry["result"]

    def keep(self, key: str, result: Any) -> None:
        """Note a result, if it is new."""
        if key not in self.kept:
            self._append("\n" + json.dumps({"format": FORMAT, "key": key, "result": result}))
            self.kept[key] = result

    def _append(self, text: str) -> None:
        if self.path:
            try:
                self.path.parent.mkdir(parents=True, exist_ok=True)
                with self.path.open("a") as file:
                    file.write(text)
            except OSError as cause:
                raise OutputError(f"cannot write {self.path}: {cause}; choose another folder") from cause
