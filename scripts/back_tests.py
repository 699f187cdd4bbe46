"""Regenerate the tables of docs/back-tests.md from the rasters and tables that default forecasts write.

    python scripts/back_tests.py CITIES DATA [--keep FOLDER] [--no-build]

CITIES and DATA hold a folder for each city, with its study.toml and set.json. With --keep, runs that are
already in FOLDER are not made again. Needs numpy, scipy and rasterio.
"""

import argparse
import json
import shutil
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray
from scipy import ndimage

from measuring import RELEASE, build, publish, run, table

Figures = dict[str, Any]
OWN_CASES = {
    "corine-milan": (2006, 2012),
    "envigado": (2019, 2023),
    "ghsl-washington": (2000, 2015),
    "plum-island": (1991, 1999),
    "wuhan-annual": (2010, 2020),
    "wuhan-plus": (2010, 2013),
}
TWENTY_YEARS = ("dawei", "fresnillo", "matehuala", "pachuca", "xuanhua", "yanqing", "zitacuaro")
# The map is cut into this many zones each way.
BLOCKS = 5
EIGHT = np.ones((3, 3), bool)


class City:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.text = (folder / "study.toml").read_text()
        self.study = tomllib.loads(self.text)
        self.years = sorted(map(int, self.study["maps"]))
        self.case = OWN_CASES.get(folder.name) or json.loads((folder / "set.json").read_text()).get("test")

    def map(self, year: int) -> Path:
        return self.folder / str(self.study["maps"][str(year)])

    def codes(self, role: str) -> list[int]:
        classes = self.study["classes"].items()
        roles = {code: own.get("role", "open") if isinstance(own, dict) else "open" for code, own in classes}
        return [int(code) for code, own in roles.items() if own == role]

    def mask(self, path: Path, role: str = "urban") -> NDArray[Any]:
        return np.isin(read(path), self.codes(role))

    def copy(self, to: Path, text: str) -> Path:
        """A study with this text, beside links to the city's layers."""
        shutil.rmtree(to, ignore_errors=True)
        to.mkdir(parents=True)
        for path in self.folder.iterdir():
            if path.name != "study.toml":
                (to / path.name).symlink_to(path.resolve())
        (to / "study.toml").write_text(text)
        return to


def read(path: Path) -> NDArray[Any]:
    with rasterio.open(path) as raster:
        return np.asarray(raster.read(1))


def form(old: NDArray[Any], new: NDArray[Any]) -> tuple[int, float]:
    """The number of new patches, and the share of new cells in those that touch no old land."""
    labels, count = ndimage.label(new, EIGHT)
    touching = np.unique(labels[ndimage.binary_dilation(old, EIGHT) & new])
    return int(count), float(1 - np.isin(labels[new], touching).mean())


def merit(observed: NDArray[Any], simulated: NDArray[Any]) -> float:
    return float((observed & simulated).sum() / (observed | simulated).sum())


def forecast(city: City, period: tuple[int, int], folder: Path) -> Figures:
    """Forecasts `period` with the observed gain and default settings, and scores it."""
    first, last = period
    old, is_open = city.mask(city.map(first)), city.mask(city.map(first), "open")
    new = is_open & city.mask(city.map(last))
    rows, cols = np.indices(old.shape)
    zones = (rows * BLOCKS // old.shape[0] * BLOCKS + cols * BLOCKS // old.shape[1]).astype("uint8")
    if not (folder / "out/run.json").exists():
        base = city.text.split("\n[zones]")[0]
        city.copy(
            folder, f"{base}\n[zones]\nfile = 'blocks.tif'\n[demand.{last}]\nurban = {(old | new).sum()}\n"
        )
        with rasterio.open(city.map(first)) as source:
            profile = source.profile | {"dtype": "uint8", "nodata": None}
        with rasterio.open(folder / "blocks.tif", "w", **profile) as raster:
            raster.write(zones, 1)
        run(
            RELEASE / "landca",
            "forecast",
            folder,
            "--from",
            first,
            "--to",
            last,
            "--threads",
            1,
            "--out",
            folder / "out",
        )

    likeliest, realised = (
        city.mask(folder / f"out/{name}.tif") & ~old for name in ("simulated", "realisation")
    )
    forms = [form(old, cells) for cells in (new, likeliest, realised)]
    chances = read(folder / "out/urban_chance.tif")[is_open]
    top = np.argpartition(-chances, new.sum() // 4)[: new.sum() // 4]
    record = json.loads((folder / "out/run.json").read_text())
    ensemble = record["scenarios"][0]["ensemble"]
    hectares = ensemble["hectares_taken"]["mean"] / new.sum()

    def held(estimates: list[Figures], cells: list[int]) -> list[bool]:
        """Whether each range holds its truth, leaving out those that are certain: nothing, or everything."""
        pairs = zip(estimates, cells, strict=False)
        return [
            own["low"] <= hectares * count <= own["high"]
            for own, count in pairs
            if max(count, own["high"]) > 0 and count < new.sum()
        ]

    start, codes = read(city.map(first)), sorted(map(int, city.study["classes"]))
    by_zone = [int((zones[new] == int(name)).sum()) for name in record["zones"] if name.isdigit()]
    patches = ensemble["new_land"]["patches"]
    return {
        "merit": [merit(new, likeliest), merit(new, realised)],
        "outlying": [abs(own[1] - forms[0][1]) for own in forms[1:]],
        "number": [abs(np.log(own[0] / forms[0][0])) for own in forms[1:]],
        "said": [chances[top].mean(), new[is_open][top].mean()],
        "zones": held(ensemble["hectares_taken_by_zone"], by_zone),
        "classes": held(
            ensemble["hectares_taken_by_class"], [int((start[new] == code).sum()) for code in codes]
        ),
        "patches": [patches["low"] <= forms[0][0] <= patches["high"]],
    }


def pair(cases: list[Figures], key: str, digits: int = 3) -> str:
    return " → ".join(f"{value:.{digits}f}" for value in np.mean([case[key] for case in cases], axis=0))


def realisations(groups: dict[str, list[Figures]]) -> str:
    header = [
        "Likeliest → realisation",
        "cases",
        "figure of merit",
        "kept",
        "error in outlying share",
        "error in log of patches",
    ]
    rows = []
    for name, cases in groups.items():
        kept = np.mean([case["merit"][1] / case["merit"][0] for case in cases])
        rows.append(
            [
                name,
                str(len(cases)),
                pair(cases, "merit"),
                f"{kept:.0%}",
                pair(cases, "outlying"),
                pair(cases, "number", 2),
            ]
        )
    return table(header, rows)


def uncertainty(groups: dict[str, list[Figures]]) -> str:
    def share(cases: list[Figures], key: str) -> str:
        held = [one for case in cases for one in case[key]]
        return f"{np.mean(held):.0%} of {len(held)}" if held else "–"

    header = [
        "",
        "said → seen",
        "mean difference",
        "zones in range",
        "classes in range",
        "patch counts in range",
    ]
    rows = []
    for name, cases in groups.items():
        difference = np.mean([abs(case["said"][0] - case["said"][1]) for case in cases])
        rows.append(
            [
                name,
                pair(cases, "said", 2),
                f"{difference:.3f}",
                *(share(cases, key) for key in ("zones", "classes", "patches")),
            ]
        )
    return table(header, rows)


def with_feedback(city: City, folder: Path, model: Path) -> float:
    """The figure of merit of the likeliest map of 2015, made in four steps that each read the last."""
    old = city.mask(city.map(1995))
    new = city.mask(city.map(2015)) & ~old
    text = city.text
    for step, year in enumerate(range(2000, 2016, 5), 1):
        out = folder / f"{year}/out"
        if not (out / "run.json").exists():
            study = city.copy(
                out.parent, f"{text}\n[demand.{year}]\nurban = {old.sum() + new.sum() * step // 4}\n"
            )
            run(
                RELEASE / "landca",
                "forecast",
                study,
                "--from",
                year - 5,
                "--to",
                year,
                "--runs",
                0,
                "--model",
                model,
                "--threads",
                1,
                "--out",
                out,
            )
        text = text.replace(city.map(year).name, str(out / "simulated.tif"))
    return merit(new, city.mask(folder / "2015/out/simulated.tif") & ~old)


def projections(years: list[int], urban: list[int], land: int, horizon: int) -> dict[str, float]:
    """The gain by each method of docs/forecasting.md, with the `land` open cells as one class."""
    spans, gain = np.diff(years), urban[-1] - urban[0]
    weights = 0.5 ** ((years[-1] - np.array(years[1:]) + spans / 2) / 5)
    rate = max(float(weights @ np.diff(urban) / (weights @ spans)), 1e-9)
    return {
        "`damped`": horizon * rate * min(1, (0.03 * urban[-1] / rate) ** 0.4),
        "`markov`": land * (1 - (land / (land + gain)) ** (horizon / spans.sum())),
        "`trend`": horizon * float(np.polyfit(years, urban, 1)[0]),
        "the last period's gain": horizon * (urban[-1] - urban[-2]) / spans[-1],
        "compound growth": urban[-1] * ((urban[-1] / urban[0]) ** (horizon / spans.sum()) - 1),
    }


def demand(cities: list[City]) -> str:
    """Every method from every map but the first to every later one. Each city counts once."""
    errors: dict[tuple[str, bool], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for city in cities:
        years = city.years[:: 5 if len(city.years) > 15 else 1]
        if len(years) < 3:
            continue
        urban, land = (
            [int(city.mask(city.map(year), role).sum()) for year in years] for role in ("urban", "open")
        )
        for start in range(1, len(years)):
            for end in (end for end in range(start + 1, len(years)) if urban[end] > urban[start]):
                gains = projections(
                    years[: start + 1], urban[: start + 1], land[start], years[end] - years[start]
                )
                is_later = bool(city.case) and years[end] > city.case[0]
                for method, gain in gains.items():
                    error = np.log((urban[end] - urban[start]) / max(gain, 1))
                    errors[method, is_later][city.folder.name].append(error)

    def over_cities(method: str, is_later: bool, measure: Callable[[NDArray[Any]], Any]) -> float:
        return float(np.mean([measure(np.abs(own)).mean() for own in errors[method, is_later].values()]))

    rows = [
        [
            method,
            *(f"{over_cities(method, is_later, lambda error: error):.2f}" for is_later in (False, True)),
            f"{over_cities(method, True, lambda error: error < 1.2816 * 0.45):.0%}",
        ]
        for method in dict.fromkeys(method for method, _ in errors)
    ]
    counts = [
        f"{sum(map(len, own.values()))} periods of {len(own)} cities"
        for own in (errors["`damped`", False], errors["`damped`", True])
    ]
    return table(["Method", f"earlier ({counts[0]})", f"later ({counts[1]})", "later gains in range"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs=2)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--no-build", action="store_true")
    args = parser.parse_args()
    if not args.no_build:
        build()
    studies = sorted(study for folder in args.folders for study in folder.glob("*/study.toml"))
    cities = {study.parent.name: City(study.parent) for study in studies}
    publish("back-tests.md", "demand", demand(list(cities.values())))
    with tempfile.TemporaryDirectory() as scratch:
        keep = (args.keep or Path(scratch)).resolve()
        groups: dict[str, list[Figures]] = {"WSF": [], "CORINE": [], "others": [], "all": []}
        for name, city in cities.items():
            if city.case:
                case = forecast(city, city.case, keep / name)
                groups[
                    "WSF" if name.startswith("wsf") else "CORINE" if name.startswith("corine") else "others"
                ].append(case)
                groups["all"].append(case)
        publish("back-tests.md", "realisation", realisations(groups))
        publish("back-tests.md", "uncertainty", uncertainty(groups))

        long = {cities[f"wsf-{name}"]: keep / f"twenty-{name}" for name in TWENTY_YEARS}
        cases = [forecast(city, (1995, 2015), folder) for city, folder in long.items()]
        fed = np.mean(
            [
                with_feedback(city, folder / "steps", folder / "out/model.landca")
                for city, folder in long.items()
            ]
        )
        sentence = f"With feedback every five years, the likeliest map's figure of merit is {fed:.3f}."
        publish(
            "back-tests.md",
            "twenty",
            "\n\n".join([realisations({"WSF": cases}), uncertainty({"WSF": cases}), sentence]),
        )


if __name__ == "__main__":
    main()
