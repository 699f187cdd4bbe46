"""Regenerate the tables of docs/performance.md. Run it on an idle Linux machine with 12 GB of memory.

    python scripts/performance.py WUHAN_PLUS PEERS [--torch PYTHON]

WUHAN_PLUS is that city's folder. PEERS holds peers.py and torch_branch.py. PYTHON is an interpreter that has
PyTorch, if this one does not.
"""

import argparse
import json
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measuring import RELEASE, ROOT, Finished, build, hardware, publish, run, table

STAGES = ("read", "fit", "predict", "allocate", "score")
TURNS = 3
Rates = dict[str, float]


def networks(torch: str, peers: Path) -> tuple[str, list[Rates]]:
    """The table, and landca's rates on one thread and on two."""
    rows, all_ours = [], []
    for threads in (1, 2):
        # The load on a shared machine drifts, so the programs take turns and each keeps its best rates.
        turns = [
            (
                run(RELEASE / "examples/rates", threads=threads).json(),
                run(torch, peers / "torch_branch.py", threads).json(),
            )
            for _ in range(TURNS)
        ]
        ours, branch = (
            {key: max(turn[key] for turn in own) for key in own[0]} for own in zip(*turns, strict=True)
        )
        deep = run(torch, ROOT / "scripts/torch_deep_ca.py", threads).json()
        all_ours.append(ours)
        for work, key, theirs in (
            ("MSCNN branch, against window by window", "branch", branch["windows"]),
            ("MSCNN branch, against the whole-raster form", "branch", branch["whole_raster"]),
            ("Training that branch, batch 50", "training", branch["training"]),
            ("Deep-CA, against window by window", "deep_ca", deep["windows"]),
        ):
            rates = [f"{ours[key]:,.0f}", f"{theirs:,.0f}", f"{ours[key] / theirs:.2f}"]
            rows.append([work, str(threads), *rates])
    return table(["A second", "Threads", "landca", "PyTorch", "Ratio"], rows), all_ours


def validate(study: Path, years: tuple[int, int], out: Path, *more: object) -> tuple[Finished, Rates]:
    """The process, and its seconds by stage with its figure of merit."""
    shutil.rmtree(out, ignore_errors=True)
    done = run(
        RELEASE / "landca", "validate", study, "--from", years[0], "--to", years[1], "--out", out, *more
    )
    seconds = json.loads((out / "run.json").read_text())["seconds"]
    return done, seconds | {"fom": json.loads((out / "metrics.json").read_text())["fom"]}


def median(runs: Sequence[tuple[Finished, Rates]]) -> tuple[Finished, Rates]:
    return sorted(runs, key=lambda own: own[0].wall)[len(runs) // 2]


def stages(name: str, done: Finished, seconds: Rates) -> list[str]:
    """A row for a run whose stages come one after another."""
    parts = [seconds[stage] for stage in STAGES]
    return [name, *(f"{part:.1f}" for part in (*parts, done.wall - sum(parts), done.wall))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("city", type=Path)
    parser.add_argument("peers", type=Path)
    parser.add_argument("--torch", default=sys.executable)
    args = parser.parse_args()
    build()
    text, rates = networks(args.torch, args.peers)
    publish("performance.md", "hardware", f"Measured on {hardware()}.")
    publish("performance.md", "networks", text)

    def peer(*options: object) -> Finished:
        return run(sys.executable, args.peers / "peers.py", args.city, 2010, 2013, *options)

    with tempfile.TemporaryDirectory() as folder:
        scratch, rows, where = Path(folder), [], []
        out, years = scratch / "out", (2010, 2013)
        for scope, protocol, model, name in (
            ("urban", "U", "plus", "PLUS"),
            ("all", "M", "dinamica", "Dinamica"),
        ):
            before = validate(args.city, years, out, "--scope", scope, "--threads", 1)
            theirs = peer("--protocol", protocol, "--model", model).json()
            after = [validate(args.city, years, out, "--scope", scope, "--threads", 1) for _ in range(2)]
            ours, seconds = median([before, *after])
            their_cpu = sum(theirs["cpu_s"].values()) - theirs["cpu_s"]["import"]
            rows.append(
                [scope, "landca", f"{ours.cpu:.1f}", f"{ours.peak_bytes >> 20:,}", f"{seconds['fom']:.3f}"]
            )
            rows.append(
                [scope, f"{name}-style", f"{their_cpu:.1f}", f"{theirs['peak_mb']:,}", f"{theirs['fom']:.3f}"]
            )
            where.append(stages(f"wuhan-plus, {scope}, one thread", ours, seconds))
        publish(
            "performance.md", "validate", table(["Scope", "Program", "CPU seconds", "Peak MiB", "FoM"], rows)
        )

        for entry in args.city.resolve().iterdir():
            (scratch / entry.name).symlink_to(entry)
        stepped = scratch / "stepped.toml"
        stepped.write_text(
            (args.city / "study.toml").read_text() + '\n[model]\nkind = "auto"\nrule = "mscnn"\n'
        )
        steps = validate(stepped, years, out, "--threads", 1)[1]["allocate"]
        turns = [
            [validate(args.city, years, out, "--threads", threads) for threads in (1, 2)] for _ in range(7)
        ]
        whole = [median(own) for own in zip(*turns, strict=True)]
        allocation = peer("--protocol", "U", "--model", "dinamica", "--steps", 10).json()["cpu_s"]["allocate"]
        sentence = f"landca takes {steps:.2f} s and the peer {allocation:.1f} s."
        publish("performance.md", "steps", sentence)
        gains = {
            "MSCNN branch, predicting": rates[1]["branch"] / rates[0]["branch"],
            "Deep-CA, predicting": rates[1]["deep_ca"] / rates[0]["deep_ca"],
            "The whole validation above": whole[0][0].wall / whole[1][0].wall,
            "The same, if CPU time were as on one thread": whole[1][0].cpu / whole[1][0].wall,
            "MSCNN branch, training": rates[1]["training"] / rates[0]["training"],
        }
        rows = [[work, f"{gain:.2f}"] for work, gain in gains.items()]
        publish("performance.md", "threads", table(["Work", "Speed on two threads over one"], rows))

        rows = []
        for side in (3163, 10_000):
            run(RELEASE / "examples/large_city", side, scratch / "large")
            ours, seconds = validate(scratch / "large", (2010, 2020), out, "--threads", 2)
            name = f"{side**2 / 1e6:.0f} million"
            rows.append(
                [name, f"{ours.wall:.1f}", f"{ours.peak_bytes >> 20:,}", f"{ours.peak_bytes / side**2:.1f}"]
            )
        where.append(stages(f"{name} cells, two threads", ours, seconds))
        publish("performance.md", "size", table(["Cells", "Seconds", "Peak MiB", "Bytes a cell"], rows))
        publish("performance.md", "stages", table(["Seconds", *STAGES, "nulls and writing", "all"], where))


if __name__ == "__main__":
    main()
