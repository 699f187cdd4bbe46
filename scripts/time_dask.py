"""Regenerate the tables of docs/dask.md. Run it on an idle Linux machine with 10 GB of free disk.

    python scripts/time_dask.py CITIES [--workers 1 2] [--only cities|region]

CITIES is a folder of studies. This interpreter needs `landca[dask]`.
"""

import argparse
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from distributed import Client, LocalCluster

import landca
from measuring import RELEASE, publish, run, table

# The region is this many copies of a generated city each way.
COPIES = 10
SIDE = 3163


def generate(folder: Path) -> None:
    """Write a study of a billion cells, whose layers are VRTs."""
    run(RELEASE / "examples/large_city", SIDE, folder)
    size = f'xSize="{SIDE}" ySize="{SIDE}"'
    corners = [(SIDE * row, SIDE * column) for row in range(COPIES) for column in range(COPIES)]
    for path in folder.glob("*.tif"):
        sources = "".join(
            f'<SimpleSource><SourceFilename relativeToVRT="1">{path.name}</SourceFilename><SourceBand>1</SourceBand>'
            f'<SrcRect xOff="0" yOff="0" {size}/><DstRect xOff="{left}" yOff="{top}" {size}/></SimpleSource>'
            for top, left in corners
        )
        kind = "Byte" if path.stem.isdigit() else "Float32"
        path.with_suffix(".vrt").write_text(
            f'<VRTDataset rasterXSize="{SIDE * COPIES}" rasterYSize="{SIDE * COPIES}"><SRS>EPSG:32631</SRS>'
            "<GeoTransform>25000, 30, 0, 1000000, 0, -30</GeoTransform>"
            f'<VRTRasterBand dataType="{kind}" band="1">{sources}</VRTRasterBand></VRTDataset>'
        )
    study = folder / "study.toml"
    study.write_text(study.read_text().replace(".tif", ".vrt"))


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024


def on_cluster(workers: int, work: Callable[[Client], Any]) -> tuple[Any, list[str]]:
    """What `work` gives, and the workers, its seconds and the peak memory of a worker."""
    options = {"threads_per_worker": 1, "memory_limit": "2GB", "dashboard_address": None}
    with LocalCluster(n_workers=workers, **options) as cluster, Client(cluster) as client:
        began = time.perf_counter()
        result = work(client)
        seconds = time.perf_counter() - began
        return result, [str(workers), f"{seconds:.0f}", f"{max(client.run(peak_bytes).values()) >> 20:,}"]


def cities(folder: Path, workers: int) -> list[str]:
    studies = {path.parent.name: path for path in sorted(folder.glob("*/study.toml"))}
    scores, row = on_cluster(workers, lambda client: landca.validate_many(studies, client=client))
    print(scores.drop(columns="warnings").to_string())
    return [*row, f"{scores['fom'].count()} of {len(scores)}", f"{scores['fom'].mean():.3f}"]


def region(study: Path, workers: int) -> list[str]:
    seconds = dict.fromkeys(["surveying", "fitting", "predicting", "ranking", "writing"], 0.0)
    last = [0.0]

    def note(stage: str, *_: int) -> None:
        seconds[stage] += time.perf_counter() - last[0]
        last[0] = time.perf_counter()

    def work(client: Client) -> dict[str, Any]:
        last[0] = time.perf_counter()
        return landca.forecast_region(
            study, 2030, study / f"out-{workers}", client=client, progress=note
        ).record

    record, row = on_cluster(workers, work)
    built = sum(own["cells"] for own in record["built"])
    stages = (f"{own:.0f}" for own in seconds.values())
    return [*row, f"{peak_bytes() >> 20:,}", *stages, f"{built:,} of {record['demand']:,}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("cities", type=Path)
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--only", choices=["cities", "region"])
    args = parser.parse_args()
    header = ["Workers", "Seconds", "A worker's peak MiB"]
    if args.only != "cities":
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder))
            rows = [region(Path(folder), workers) for workers in args.workers]
        more = ["The client's", "Survey", "Fit", "Predict", "Rank", "Write", "Cells built"]
        publish("dask.md", "region", table([*header, *more], rows))
    if args.only != "region":
        rows = [cities(args.cities, workers) for workers in args.workers]
        publish("dask.md", "cities", table([*header, "Scored", "Mean figure of merit"], rows))


if __name__ == "__main__":
    main()
