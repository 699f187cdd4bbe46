"""Run the five papers' experiments, cut short, and rewrite the tables of docs/papers.md.

usage: papers.py DATA [PAPER ...]

DATA holds the studies plum-island, wuhan-annual and dongguan. Build the program first.
"""

import csv
import json
import re
import sys
import tempfile
import tomllib
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from measuring import RELEASE, ROOT, publish, run, table

SEEDS = 3
# What is changed from the papers' settings, by kind of model.
CUTS: dict[str, dict[str, object]] = {
    "lenet": {"samples": 7000, "epochs": 15},
    "mscnn": {"samples": 7000, "epochs": 15},
    "deep-ca": {"samples": 3000, "epochs": 3},
    "cnn": {"epochs": 3, "channels": [11, 22, 44]},
}
PLUM = ("--from=1991", "--to=1999")
# It has two maps, so it is fitted on the period that is scored.
DONGGUAN = ("--from=2001", "--to=2006", "--in-sample")


class Study:
    """A city's study file with a paper's variants added, in a folder of links."""

    def __init__(self, city: Path, paper: str, folder: Path, edit: Callable[[str], str] = str) -> None:
        for file in city.iterdir():
            (folder / file.name).symlink_to(file.resolve())
        text = edit((city / "study.toml").read_text())
        variants = tomllib.loads((ROOT / "docs" / "papers" / f"{paper}.toml").read_text())["models"]
        for name, keys in variants.items():
            lines = (
                f"{key} = {json.dumps(value)}\n" for key, value in (keys | CUTS.get(keys["kind"], {})).items()
            )
            text += f"\n[models.{name}]\n{''.join(lines)}"
        self.path, self.out = folder / "paper.toml", folder / "out"
        self.path.write_text(text)

    def run(self, command: str, *arguments: str) -> None:
        run(RELEASE / "landca", command, self.path, *arguments, "--threads=1", f"--out={self.out}")

    def compare(
        self, models: Sequence[str], columns: dict[str, Callable[[Any], float]], *arguments: str
    ) -> str:
        periods = []
        for seed in range(1, SEEDS + 1):
            self.run("compare", f"--models={','.join(models)}", f"--seed={seed}", *arguments)
            periods.append(json.loads((self.out / "compare.json").read_text())["periods"][0])
        rows = [
            [f"`{name}`", *(spread(read(own["models"][at]) for own in periods) for read in columns.values())]
            for at, name in enumerate(models)
        ]
        null = max(periods[0]["nulls"], key=lambda own: own["fom"])
        rows.append([f"null: {null['name']}", f"{null['fom']:.3f}", *[""] * (len(columns) - 1)])
        return table(["", *columns], rows)

    def sweep(self, keys: Sequence[str], columns: Sequence[str], *arguments: str) -> str:
        self.run("sweep", *(f"--vary={key}" for key in keys), *arguments)
        names = [key.partition("=")[0] for key in keys]
        points: dict[tuple[str, ...], list[dict[str, str]]] = {}
        with (self.out / "tables" / "sweep.csv").open(encoding="utf-8-sig") as file:
            for row in csv.DictReader(file):
                points.setdefault(tuple(row[name] for name in names), []).append(row)
        rows = (
            [*point, *(spread(float(row[column]) for row in runs) for column in columns)]
            for point, runs in points.items()
        )
        return table([f"`{name}`" for name in (*names, *columns)], rows)


def spread(values: Iterable[float]) -> str:
    """The mean and the standard deviation."""
    known = list(values)
    digits = 0 if mean(known) >= 100 else 2 if mean(known) >= 1 else 3
    return f"{mean(known):,.{digits}f} ± {stdev(known):,.{digits}f}"


def mscnn_ca(data: Path, folder: Path) -> list[str]:
    study = Study(data / "plum-island", "mscnn-ca", folder)
    models = ["mscnn-logistic", "mscnn-ann", "branch-1", "branch-2", "branch-3", "mscnn-ca"]
    columns: dict[str, Callable[[Any], float]] = {
        "FoM": lambda own: own["fom"],
        "Kappa": lambda own: own["kappa"],
        "h, %": lambda own: 100 * own["hit_rate"],
        "m, %": lambda own: 100 * own["miss_rate"],
    }
    networks = ["model=branch-1,branch-2,branch-3", "channels=[8,16],[16,32],[32,64]"]
    return [
        study.compare(models, columns, *PLUM, "--in-sample"),
        study.sweep(
            networks, ["held_out_accuracy", "fom", "epoch_seconds"], *PLUM, "--in-sample", "--seeds=2"
        ),
    ]


def deep_ca(data: Path, folder: Path) -> list[str]:
    def every_fifth_year(text: str) -> str:
        return "cell_size = 600\n" + re.sub(r"(?m)^\d{3}[^05] = .*\n", "", text)

    study = Study(data / "wuhan-annual", "deep-ca", folder, every_fifth_year)
    period = ("--from=2015", "--to=2020")
    columns: dict[str, Callable[[Any], float]] = {
        "FoM": lambda own: own["fom"],
        "accuracy": lambda own: own["overall_accuracy"],
        "Kappa": lambda own: own["kappa"],
        "landscape similarity": lambda own: own["landscape"]["similarity"],
    }
    return [
        study.compare(["deep-logistic", "deep-maxent", "deep-ann", "deep"], columns, *period),
        study.sweep(["batch=16,32,64"], ["held_out_accuracy", "fom"], *period, "--model=deep", "--seeds=2"),
    ]


def cnn_ca(data: Path, folder: Path) -> list[str]:
    study = Study(data / "dongguan", "cnn-ca", folder, lambda text: f"cell_size = 600\n{text}")
    columns = [
        "training_accuracy",
        "overall_accuracy",
        "fom",
        "changed_cells",
        "fit_seconds",
        "simulate_seconds",
    ]
    return [study.sweep(["window=9,17,23", "kernel=3,5"], columns, *DONGGUAN, "--model=cnn-ca", "--seeds=2")]


def ann_ca(data: Path, folder: Path) -> list[str]:
    study = Study(data / "dongguan", "ann-ca", folder)
    columns = ["overall_accuracy", "fom", "changed_cells"]
    return [study.sweep(["threshold=0.75,0.9,1.2"], columns, *DONGGUAN, "--model=ann-ca", f"--seeds={SEEDS}")]


def ga_bp_ca(data: Path, folder: Path) -> list[str]:
    study = Study(data / "dongguan", "ga-bp-ca", folder)
    columns = ["held_out_accuracy", "overall_accuracy", "fom", "changed_cells", "best_epoch"]
    return [study.sweep(["model=bp-ca,ga-bp-ca,ga-bp-select"], columns, *DONGGUAN, "--seeds=10")]


PAPERS = {"mscnn-ca": mscnn_ca, "deep-ca": deep_ca, "cnn-ca": cnn_ca, "ann-ca": ann_ca, "ga-bp-ca": ga_bp_ca}


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    for paper in sys.argv[2:] or PAPERS:
        with tempfile.TemporaryDirectory() as folder:
            publish("papers.md", paper, "\n\n".join(PAPERS[paper](Path(sys.argv[1]), Path(folder))))


if __name__ == "__main__":
    main()
