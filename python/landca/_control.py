"""Threads and progress."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, TypeAlias

Report: TypeAlias = Callable[[str, int, int], object]
Progress: TypeAlias = bool | Report


class Control(NamedTuple):
    """How the native module is to run a call."""

    threads: int | None = None
    report: Report | None = None


@contextmanager
def reporting(progress: Progress) -> Iterator[Report | None]:
    """The function to report to: the user's, or one that draws a bar in a terminal or a notebook."""
    if callable(progress):
        yield progress
    elif progress and sys.stderr and (sys.stderr.isatty() or "ipykernel" in sys.modules):
        from tqdm import tqdm

        layout = "{desc:28.28} {percentage:3.0f}%|{bar}| {elapsed}"
        with tqdm(total=1, leave=False, delay=1, miniters=0, bar_format=layout) as bar:

            def draw(stage: str, done: int, total: int) -> None:
                bar.set_description_str(stage, refresh=False)
                bar.n = min(done / max(total, 1), 1)
                bar.update(0)

            yield draw
    else:
        yield None
