"""Regenerate the tables of docs/accuracy.md.

    python scripts/accuracy.py DATA PEERS_SCRIPT [--keep FOLDER]

DATA holds a folder for each city, with its study.toml. With --keep, runs that are already in FOLDER are not
made again.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from statistics import mean
from typing import Any

from measuring import RELEASE, build, hardware, publish, run, table

Case = tuple[str, int, int]
CASES: list[Case] = [
    ("plum-island", 1991, 1999),
    ("wuhan-annual", 2010, 2020),
    ("wuhan-plus", 2010, 2013),
    ("corine-milan", 2006, 2012),
    ("ghsl-washington", 2000, 2015),
]
# The periods that `auto` was developed on.
EARLIER: list[Case] = [
    ("wuhan-annual", 2005, 2010),
    ("wuhan-plus", 2005, 2010),
    ("corine-milan", 2000, 2006),
    ("ghsl-washington", 1985, 2000),
    ("ghsl-washington", 1990, 2000),
    ("ghsl-washington", 1995, 2000),
]
SEEDS = (1, 2, 3)
PUBLISHED = ("mscnn", "deep-ca", "cnn", "ann", "bp", "ga-bp")
PEERS = {"dinamica": "Dinamica-style", "plus": "PLUS-style", "boosted": "LightGBM on multi-scale features"}
# The rule of each kind's paper; for a baseline, of the paper that compares with it.
RULES = {
    **dict.fromkeys(("logistic", "lenet", "mscnn"), "mscnn"),
    **dict.fromkeys(("maxent", "forest", "deep-ca"), "deep-ca"),
    **dict.fromkeys(("ann", "bp", "ga-bp"), "ann"),
    "cnn": "cnn",
}


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.3f}"


class Runs:
    def __init__(self, data: Path, peers: Path, folder: Path) -> None:
        self.data, self.peers, self.folder = data.resolve(), peers, folder

    def landca(self, case: Case, kind: str, scope: str = "urban", seed: int = 1) -> dict[str, Any]:
        """The scores of a kind, with its nulls, its seconds and the folder of its results."""
        out = self.folder / f"{case[0]}_{case[1]}_{kind}_{scope}_{seed}"
        if not (out / "run.json").exists():
            self.compare(self.data / case[0], case, out, "--models", kind, "--scope", scope, "--seed", seed)
        return self.read(out)

    def stored(self, case: Case, kind: str, setting: str, seed: int = 1) -> dict[str, Any]:
        """As `landca`, for the urban scope with one more line of settings."""
        out = self.folder / f"{case[0]}_{case[1]}_{kind}_{''.join(filter(str.isalnum, setting))}_{seed}"
        if not (out / "run.json").exists():
            with tempfile.TemporaryDirectory() as copy:
                for entry in (self.data / case[0]).iterdir():
                    (Path(copy) / entry.name).symlink_to(entry)
                study = Path(copy) / "variant.toml"
                text = (self.data / case[0] / "study.toml").read_text()
                study.write_text(f'{text}\n[models.variant]\nkind = "{kind}"\n{setting}\n')
                self.compare(study, case, out, "--models", "variant", "--seed", seed)
        return self.read(out)

    def compare(self, study: Path, case: Case, out: Path, *more: object) -> None:
        run(RELEASE / "landca", "compare", study, "--from", case[1], "--to", case[2], "--out", out, *more)

    def read(self, out: Path) -> dict[str, Any]:
        period = json.loads((out / "compare.json").read_text())["periods"][0]
        nulls = {null["name"]: null["fom"] for null in period["nulls"]}
        seconds = json.loads((out / "run.json").read_text())["seconds"]
        return {**period["models"][0], "nulls": nulls, "seconds": seconds}

    def peer(self, case: Case, model: str, scope: str) -> float:
        path = self.folder / f"{case[0]}_{case[1]}_peer_{model}_{scope}.json"
        if not path.exists():
            options = ["--protocol", "U" if scope == "urban" else "M", "--model", model]
            path.write_text(run(sys.executable, self.peers, self.data / case[0], *case[1:], *options).output)
        return float(json.loads(path.read_text())["fom"])


def standings(runs: Runs, cases: list[Case], scope: str, kinds: tuple[str, ...], peers: list[str]) -> str:
    rows: dict[str, list[float | None]] = {}
    auto = [[runs.landca(case, "auto", scope, seed) for seed in SEEDS] for case in cases]
    rows["**`auto`**"] = [mean(one["fom"] for one in seeds) for seeds in auto]
    for kind in kinds:
        # Deep-CA needs three maps up to the start.
        years = [json.loads((runs.data / case[0] / "set.json").read_text())["maps"] for case in cases]
        can_run = [
            kind != "deep-ca" or sum(int(y) <= case[1] for y in own) > 2
            for case, own in zip(cases, years, strict=True)
        ]
        rows[f"`{kind}`"] = [
            runs.landca(case, kind, scope)["fom"] if can else None
            for case, can in zip(cases, can_run, strict=True)
        ]
    for null in ("recent growth", "multi-scale", "7x7 share", "nearest", "random"):
        rows[f"null: {null}"] = [mean(one["nulls"][null] for one in seeds) for seeds in auto]
    for peer in peers:
        rows[f"peer: {PEERS[peer]}"] = [runs.peer(case, peer, scope) for case in cases]

    def line(name: str, values: list[float | None]) -> list[str]:
        known = [value for value in values if value is not None]
        return [name, *map(figure, [*values, mean(known) if known == values else None])]

    header = ["", *(f"{city} {start}–{end}" for city, start, end in cases), "mean"]
    return table(header, (line(name, values) for name, values in rows.items()))


def methods(runs: Runs) -> str:
    case, rows = CASES[1], []
    for kind, rule in RULES.items():
        plain = runs.landca(case, kind)
        # The threshold of ANN-CA's rule suits scores from a balanced sample, so demand is topped up.
        setting = f'rule = "{rule}"' + ("\ntop_up = true" if rule == "ann" else "")
        ruled, alone = (runs.stored(case, own, setting) for own in (kind, "constant"))
        figures = map(figure, (plain["fom"], plain["auc"], ruled["fom"], alone["fom"]))
        rows.append(
            [f"`{kind}`", *figures, *(f"{plain['seconds'][stage]:.1f}" for stage in ("fit", "predict"))]
        )
    header = ["", "FoM", "AUC", "FoM under its paper's rule", "that rule alone", "fit, s", "predict, s"]
    return f"{table(header, rows)}\n\nTimes are on {hardware()}."


def patches(runs: Runs) -> str:
    rows = []
    for case in CASES:
        both = [runs.landca(case, "auto"), runs.stored(case, "auto", 'allocator = "patches"')]
        measures = [[own["fom"], own["growth"]["count_error"], own["growth"]["size_error"]] for own in both]
        rows.append(
            [case[0], *(f"{ranked:.3f} → {grown:.3f}" for ranked, grown in zip(*measures, strict=True))]
        )
    return table(["Ranked → patches", "FoM", "error in number", "error in sizes"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--keep", type=Path)
    args = parser.parse_args()
    build()
    with tempfile.TemporaryDirectory() as scratch:
        runs = Runs(args.data, args.peers, args.keep or Path(scratch))
        runs.folder.mkdir(exist_ok=True)
        publish("accuracy.md", "urban", standings(runs, CASES, "urban", PUBLISHED, list(PEERS)))
        publish("accuracy.md", "earlier", standings(runs, EARLIER, "urban", (), ["boosted"]))
        publish("accuracy.md", "patches", patches(runs))
        publish("accuracy.md", "all", standings(runs, CASES[:3:2], "all", (), ["dinamica"]))
        publish("models.md", "methods", methods(runs))


if __name__ == "__main__":
    main()
