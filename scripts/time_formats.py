"""Time landca beside rasterio and pyogrio, turn about, reading a small and a large file of each format.

    cargo build --release --workspace --example read_layer
    python scripts/time_formats.py target/release/examples/read_layer

Both run on one thread. landca also numbers the classes and marks holes; rasterio reads the band as stored.
Needs numpy, rasterio, pyogrio and GDAL's programs.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pyogrio.raw
import rasterio
from rasterio.transform import Affine

ROUNDS = 5
# The side of a map in cells, and a number of points.
SIZES = [(500, 1000), (6000, 100_000)]
RASTERS = {
    "map.tif": "gdal_translate -co COMPRESS=DEFLATE -co TILED=YES tiles.vrt map.tif",
    "plain.img": "gdal_translate -of HFA tiles.vrt plain.img",
    "compressed.img": "gdal_translate -of HFA -co COMPRESSED=YES tiles.vrt compressed.img",
    "map.rst": "gdal_translate -of RST tiles.vrt map.rst",
    "map.asc": "gdal_translate -of AAIGrid tiles.vrt map.asc",
}
VECTORS = {"points.shp.zip": "ESRI Shapefile", "points.kml": "KML"}
COORDINATES = {"X_POSSIBLE_NAMES": "lon", "Y_POSSIBLE_NAMES": "lat"}


def write_files(side: int, points: int) -> None:
    random = np.random.default_rng(1)
    classes = random.integers(1, 7, (side // 10, side // 10), "uint8").repeat(10, 0).repeat(10, 1)
    profile = {"count": 1, "dtype": "uint8", "crs": "EPSG:32650", "compress": "deflate", "tiled": True}
    for half, cells in enumerate(np.hsplit(classes, 2)):
        place = Affine(30, 0, 400_000 + half * side * 15, 0, -30, 3_400_000)
        with rasterio.open(
            f"{half}.tif", "w", width=side // 2, height=side, transform=place, **profile
        ) as file:
            file.write(cells, 1)
    rows = (f"{114 + x:.6f},{30 + y:.6f},{code}\n" for code, (x, y) in enumerate(random.random((points, 2))))
    Path("points.csv").write_text("lon,lat,code\n" + "".join(rows))
    for command in ["gdalbuildvrt tiles.vrt 0.tif 1.tif", *RASTERS.values()]:
        subprocess.run(command.split(), check=True, capture_output=True)
    options = [word for key, name in COORDINATES.items() for word in ("-oo", f"{key}={name}")]
    for name, driver in VECTORS.items():
        subprocess.run(
            ["ogr2ogr", "-f", driver, "-a_srs", "EPSG:4326", *options, name, "points.csv"], check=True
        )


def time_peer(name: str) -> tuple[float, int]:
    start = time.perf_counter()
    if name.startswith("points"):
        count = len(pyogrio.raw.read(name, **(COORDINATES if name.endswith("csv") else {}))[2])
    else:
        with rasterio.open(name) as raster:
            count = raster.read(1).size
    return time.perf_counter() - start, count


def time_landca(program: Path, name: str) -> tuple[float, int]:
    seconds, count = subprocess.check_output(
        [program, name], env=os.environ | {"RAYON_NUM_THREADS": "1"}
    ).split()
    return float(seconds), int(count)


def main(program: Path) -> None:
    print(f"least milliseconds of {ROUNDS}, rasterio {rasterio.__version__}, pyogrio {pyogrio.__version__}")
    for side, points in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_files(side, points)
            print(f"{f'{side} x {side}, {points} points':<30}{'landca':>8}{'peer':>8}")
            for name in [*RASTERS, "tiles.vrt", *VECTORS, "points.csv"]:
                rounds = [(time_landca(program, name), time_peer(name)) for _ in range(ROUNDS)]
                ours, theirs = (min(times) for times in zip(*rounds, strict=True))
                assert ours[1] == theirs[1], (name, ours, theirs)
                print(f"{name:<30}{1000 * ours[0]:8.1f}{1000 * theirs[0]:8.1f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
