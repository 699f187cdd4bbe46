"""What the scripts that regenerate the manual's tables share."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
RELEASE = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")) / "release"


@dataclass
class Finished:
    """A process that has ended. Times are in seconds."""

    output: str
    wall: float
    cpu: float
    peak_bytes: int

    def json(self) -> Any:
        return json.loads(self.output.splitlines()[-1])


def run(*command: object, threads: int | None = None) -> Finished:
    words = [str(word) for word in command]
    print(*words, file=sys.stderr)
    environment = os.environ | ({"RAYON_NUM_THREADS": str(threads)} if threads else {})
    began = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        _, status, usage = os.wait4(subprocess.Popen(words, stdout=output, env=environment).pid, 0)
        wall = time.perf_counter() - began
        if status != 0:
            sys.exit(f"{words[0]} failed")
        output.seek(0)
        return Finished(output.read(), wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)


def build() -> None:
    command = ["cargo", "build", "--release", "--workspace", "--bins", "--examples"]
    subprocess.run(command, check=True, cwd=ROOT)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    flags = Path("/proc/cpuinfo").read_text().split()
    vectors = "AVX-512" if "avx512f" in flags else "AVX2" if "avx2" in flags else "no AVX2"
    return f"{os.cpu_count()} cores of an {model[1] if model else 'unknown processor'} ({vectors})"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def publish(page: str, name: str, text: str) -> None:
    """Put `text` between the page's two comments that hold `name`."""
    path, mark = ROOT / "docs" / page, f"<!-- {name} -->"
    before, _, after = path.read_text().split(mark)
    path.write_text(f"{before}{mark}\n{text}\n{mark}{after}")
    print(text, end="\n\n")
