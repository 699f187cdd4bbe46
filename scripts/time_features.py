"""Regenerate the table of each feature in docs/performance.md. Run it on an idle Linux machine.

    python scripts/time_features.py SMALL LARGE

SMALL and LARGE are studies with three maps or more. This interpreter needs the package `landca`.
Run it with RAYON_NUM_THREADS=1, once the program and the examples are built for release.
"""

import argparse
import tempfile
import time
import tomllib
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rioxarray
from scipy.ndimage import gaussian_filter

import landca
from measuring import RELEASE, publish, run, table


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def features(path: Path, out: Path) -> dict[str, tuple[list[object], Callable[[], object] | None]]:
    """The program's arguments for each feature, and the same call in Python if there is one."""
    study = landca.Study.open(path)
    start, end = study.years[-2:]
    common: list[object] = [path, "--threads", 1, "--out", out]
    period = [*common, "--from", start, "--to", end]
    document = tomllib.loads((path / "study.toml").read_text())
    maps = [path / document["maps"][str(year)] for year in (start, end, study.years[0])]
    urban = [
        int(code)
        for code, own in document["classes"].items()
        if isinstance(own, dict) and own.get("role") == "urban"
    ]

    def fresh() -> landca.Study:
        return landca.Study.open(path, threads=1)

    one: dict[str, Any] = {"threads": 1, "progress": False}
    return {
        "validate": (["validate", *period], lambda: fresh().validate(start, end, **one)),
        "forecast": (["forecast", *common, "--to", end + 10], lambda: fresh().forecast(end + 10, **one)),
        "compare": (
            ["compare", *period, "--models", "logistic,pretrained"],
            lambda: fresh().compare(start, end, ["logistic", "pretrained"], **one),
        ),
        "sweep": (
            ["sweep", *period, "--model", "logistic", "--vary", "neighbourhood=3,7"],
            lambda: fresh().sweep(start, end, {"neighbourhood": [3, 7]}, "logistic", **one),
        ),
        "change": (["change", *common], lambda: fresh().change(**one)),
        "score": (
            ["score", *maps, *(f"--urban={code}" for code in urban)],
            lambda: landca.score(*maps, urban=urban),
        ),
        "check": (["check", path], None),
        "drivers": (["drivers", *common], None),
        "calibrate": (["calibrate", *common, "--model", "logistic", "--vary", "neighbourhood=3,7"], None),
    }


def time_features(path: Path, scratch: Path) -> dict[str, list[str]]:
    rows = {}
    library = run(RELEASE / "examples/features", path, threads=1).json()
    for name, (arguments, call) in features(path, scratch / path.name).items():
        program = run(RELEASE / "landca", *arguments, threads=1).cpu
        rows[name] = [
            f"{program:.2f}",
            f"{library[name]:.2f}" if name in library else "–",
            f"{cpu_seconds(call):.2f}" if call else "–",
        ]
    return rows


def from_arrays(path: Path) -> float:
    """The CPU seconds that making a study from arrays takes, beyond those of opening its files."""
    document = tomllib.loads((path / "study.toml").read_text())

    def read(file: str, band: int = 1) -> Any:
        raster: Any = rioxarray.open_rasterio(path / file)
        return raster.sel(band=band).load()

    maps = {year: read(file) for year, file in document["maps"].items()}
    drivers = {own["name"]: read(own["file"], own.get("band", 1)) for own in document.get("drivers", [])}
    made = cpu_seconds(lambda: landca.Study(maps, document["classes"], drivers=drivers))
    return made - cpu_seconds(lambda: landca.Study.open(path))


def generated(folder: Path, classes: int = 4, drivers: int = 2, zones: int = 1, dates: int = 3) -> Path:
    """A study of 500 by 500 cells, whose classes are smooth fields that drift."""
    draws = np.random.default_rng(1)

    def field() -> Any:
        smooth = gaussian_filter(draws.normal(size=(500, 500)), 6)
        return (smooth / smooth.std()).astype(np.float32)

    fields, drift = (np.array([field() for _ in range(classes)]) for _ in range(2))
    drift[0] += 2
    maps = {2000 + at: (fields + 0.2 * at / dates * drift).argmax(0).astype(np.uint8) for at in range(dates)}
    layers = {f"driver {at}": field() for at in range(drivers)}
    districts = np.arange(500 * 500).reshape(500, 500) * zones // 500**2
    names = {code: f"class {code}" for code in range(classes)}
    tables = {"zones": districts, "demand": {"by_zone": True}} if zones > 1 else {}
    return landca.Study(maps, names, [0], drivers=layers, cell_size=30, **tables).save(folder)  # type: ignore[arg-type]


def growth(scratch: Path) -> str:
    rows = []
    for size, counts in {
        "classes": (5, 20),
        "drivers": (5, 40),
        "zones": (10, 1000),
        "dates": (3, 30),
    }.items():
        for count in counts:
            study = generated(scratch / f"{size}-{count}", **{size: count})
            end = landca.Study.open(study).years[-1]
            common = [
                study,
                "--threads",
                1,
                "--out",
                scratch / "out",
                "--scope",
                "all" if size == "classes" else "urban",
            ]
            validate = run(RELEASE / "landca", "validate", *common, "--from", end - 1, "--to", end)
            forecast = run(RELEASE / "landca", "forecast", *common, "--to", end + 2)
            rows.append([f"{count:,} {size}", f"{validate.cpu:.1f}", f"{forecast.cpu:.1f}"])
    return table(["CPU seconds with", "validate", "forecast"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("studies", type=Path, nargs=2)
    studies = parser.parse_args().studies
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        small, large = (time_features(path, Path(folder)) for path in studies)
        rows = [[f"`{name}`", *small[name], *large[name]] for name in small]
        rows.append(
            [
                "More, for a study from arrays",
                *(own for path in studies for own in ("", "", f"{from_arrays(path):.2f}")),
            ]
        )
        header = [
            f"{path.name}: {interface}" for path in studies for interface in ("program", "Rust", "Python")
        ]
        publish("performance.md", "features", table(["CPU seconds", *header], rows))
        publish("performance.md", "growth", growth(Path(folder)))


if __name__ == "__main__":
    main()
