"""Time landca and rasterio, turn about, reading the maps and drivers of one study.

    cargo build --release --workspace --example open_study
    python scripts/time_reading.py target/release/examples/open_study STUDY

landca's time is all of `Study::open`: it also numbers the classes, marks holes and takes checksums.
rasterio only reads each band as stored. The study must list plain rasters.
"""

import os
import resource
import statistics
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import rasterio

ROUNDS = 9


def time_rasterio(study: Path) -> tuple[float, float]:
    listed = tomllib.loads(study.read_text())
    layers = [{"file": file} for file in listed["maps"].values()] + listed.get("drivers", [])
    wall, cpu = time.perf_counter(), time.process_time()
    arrays = []
    for layer in layers:
        with rasterio.open(study.parent / layer["file"]) as raster:
            arrays.append(raster.read(layer.get("band", 1)))
    return time.perf_counter() - wall, time.process_time() - cpu


def time_landca(program: str, study: Path, threads: int) -> tuple[float, float]:
    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = cpu()
    wall = subprocess.check_output([program, study], env=os.environ | {"RAYON_NUM_THREADS": str(threads)})
    return float(wall), cpu() - before


def main(program: str, study: Path) -> None:
    rounds = [
        (time_rasterio(study), time_landca(program, study, 1), time_landca(program, study, 2))
        for _ in range(ROUNDS)
    ]
    print(f"median seconds of {ROUNDS}   wall    CPU")
    for name, times in zip(
        (f"rasterio {rasterio.__version__}", "landca, 1 thread", "landca, 2 threads"),
        zip(*rounds, strict=True),
        strict=False,
    ):
        wall, cpu = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"{name:<20}{wall:7.3f}{cpu:7.3f}")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
