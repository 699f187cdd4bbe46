"""Time `landca score` beside landschaft's landscape indices, turn about in one run.

    pip install landschaft==1.52.0
    python scripts/bench_score.py START OBSERVED SIMULATED --urban 4

landca is timed as a whole process: it reads three maps and gives every score, with the indices of the urban
class in two of them. landschaft is timed once imported: it reads the observed map and gives five of those
indices, for every class. Both may use every core.
"""

import argparse
import json
import os
import statistics
import subprocess
import time
from collections.abc import Callable

import landschaft

INDICES = {
    "np": "patches",
    "lpi": "largest_patch_index",
    "shape_mn": "mean_shape_index",
    "enn_mn": "mean_nearest_neighbour",
    "ed": "edge_density",
}


def seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Wall-clock and CPU time, that of child processes included."""
    wall, cpu = time.perf_counter(), sum(os.times()[:4])
    work()
    return time.perf_counter() - wall, sum(os.times()[:4]) - cpu


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("start", "observed", "simulated"):
        parser.add_argument(name)
    parser.add_argument("--urban", required=True, help="the urban codes, with commas between")
    parser.add_argument("--landca", default="target/release/landca", help="the program to time")
    parser.add_argument("--repeats", type=int, default=7)
    args = parser.parse_args()
    command = [
        args.landca,
        "score",
        args.start,
        args.observed,
        args.simulated,
        "--urban",
        args.urban,
        "--json",
    ]

    def ours() -> dict[str, float]:
        output = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        return dict(json.loads(output)["landscape"]["observed"])

    def theirs() -> dict[str, float]:
        wanted = [f"lsm_c_{name}" for name in INDICES]
        table = landschaft.landscape_metrics(
            args.observed, what=wanted, convention="fragstats", n_threads=os.cpu_count()
        )
        urban = table[table["class"] == int(args.urban.split(",")[0])]
        return {INDICES[name]: value for name, value in zip(urban["metric"], urban["value"], strict=True)}

    # This first run of each also warms the file cache.
    answers = ours(), theirs()
    print(f"{'':24}{'landca':>14}{'landschaft':>14}")
    if "," not in args.urban:
        for name in INDICES.values():
            print(f"{name:24}{answers[0][name]:14.6f}{answers[1][name]:14.6f}")
    runs = [(seconds(ours), seconds(theirs)) for _ in range(args.repeats)]
    for clock, label in enumerate(("median wall seconds", "median CPU seconds")):
        medians = (statistics.median(run[program][clock] for run in runs) for program in (0, 1))
        print(f"{label:24}" + "".join(f"{median:14.3f}" for median in medians))


if __name__ == "__main__":
    main()
