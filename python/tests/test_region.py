"""A region in chunks, beside the ordinary forecast of the same map."""

import pickle

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
import xarray as xr
from conftest import killer, shared

import landca


def agreement(region, ordinary, start):
    """The share of the changed cells that are the same, once both are seen to change as many."""
    ours, theirs = (own.simulated.values != start.values for own in (region, ordinary))
    assert ours.sum() == theirs.sum() == region.built["cells"].sum() > 0
    return (ours & (region.simulated.values == ordinary.simulated.values)).sum() / theirs.sum()


@pytest.fixture(scope="module")
def wide(maps):
    """Copies of the demo city side by side, with open sea between, so that chunks do not see the whole map."""

    def widen(map):
        sea = np.full((320, 200), 255, np.uint8)
        values = np.hstack([map, map[::-1, ::-1], sea, sea, sea, sea, map.T, map[:, :77]])
        x = map.x.values[0] + 30.0 * np.arange(values.shape[1])
        layer = xr.DataArray(values, {"y": map.y.values, "x": x})
        return layer.rio.write_crs(map.rio.crs).rio.write_nodata(255)

    return {year: widen(map) for year, map in maps.items()}


def test_scores_have_no_seam_and_the_map_is_the_ordinary_one(wide, legend, client, tmp_path):
    study = landca.Study(wide, **legend)
    ordinary = study.forecast(2030, runs=0)
    kill, killed = killer(client)
    region = landca.forecast_region(study, 2030, tmp_path / "out", client=client, chunk=128, progress=kill)
    assert killed and agreement(region, ordinary, wide[2020]) >= 0.999
    assert region.record["adjustments"] == []
    assert region.simulated.rio.crs == ordinary.simulated.rio.crs
    assert region.simulated.rio.transform() == ordinary.simulated.rio.transform()

    whole = landca.forecast_region(study, 2030, tmp_path / "whole", region.model, chunk=4096)
    np.testing.assert_allclose(region.suitability, whole.suitability, rtol=1e-4)
    assert pickle.loads(pickle.dumps(region)).plot().images
    assert sorted(path.name for path in region.folder.iterdir()) == [
        "model.landca", "region.json", "simulated", "simulated.vrt", "suitability", "suitability.vrt",
    ]  # fmt: skip


@pytest.mark.parametrize("model", ["pretrained", "constant"])
def test_zones_policy_and_drivers_from_vectors(wide, legend, tmp_path, model):
    start = wide[2020]
    west, south, east, north = start.rio.bounds()
    frame = lambda *shapes, **fields: geopandas.GeoDataFrame(fields, geometry=list(shapes), crs=start.rio.crs)  # noqa: E731
    zones = frame(
        shapely.box(west, south, west + 7000, north),
        shapely.box(east - 9000, south, east, north),
        name=["W", "E"],
    )
    # A second urban class, which new cells take where it is near.
    maps = {year: map.where((map != 50) | (map.y > south + 4000), 51) for year, map in wide.items()}
    study = landca.Study(
        maps,
        {**legend["classes"], 51: "industry"},
        urban=[50, 51],
        water=legend["water"],
        drivers={
            "road": {
                "file": frame(shapely.LineString([(west, south), (west + 5000, north)])),
                "use": "distance",
            }
        },
        protected=frame(shapely.Point(west + 4000, south + 5000).buffer(2000)),
        zones={"file": zones, "field": "name"},
    )
    urban = int(maps[2020].isin([50, 51]).where(start.x < west + 7000).sum())
    station = {"file": frame(shapely.Point(east - 5000, south + 3000)), "factor": 20, "radius": 2500}
    options = {
        "demand": {2025: {"urban": {"W": urban + 200}}},
        "scenarios": {"station": {"incentives": [station], "compactness": 0.3}},
    }
    ordinary = study.forecast(2030, model, runs=0, **options).scenarios["station"]
    region = landca.forecast_region(study, 2030, tmp_path, model, scenario="station", chunk=256, **options)
    assert agreement(region, ordinary, maps[2020]) >= 0.99
    built = region.built.groupby("zone")["cells"].sum()
    assert built["W"] == 400 and set(built.index) == {"W", "E", "outside"}


def test_a_real_city_in_degrees(tmp_path):
    city = shared("cities/wsf-tula")
    ordinary = landca.Study.open(city).forecast(2015, start=2005, runs=0)
    region = landca.forecast_region(city, 2015, tmp_path, start=2005, chunk=256)
    with rasterio.open(city / "landuse_2005.tif") as file:
        assert agreement(region, ordinary, xr.DataArray(file.read(1))) >= 0.99


def test_a_region_too_large_to_fit_whole_is_sampled(maps, legend, client, tmp_path):
    def spread(map):
        values = np.full((3200, 3300), 255, np.uint8)
        for corner in (0, 1300, 2880):
            values[corner : corner + 320, corner : corner + 320] = map
        return values

    study = landca.Study(
        {year: spread(map) for year, map in maps.items()}, **legend, cell_size=30, nodata=255
    )
    region = landca.forecast_region(study, 2020, tmp_path, "logistic", client=client, start=2010, chunk=1024)
    assert len(region.record["sample"]) == 3
    alone = landca.Study(maps, **legend).forecast(2020, "logistic", start=2010, runs=0)
    ours, theirs = (
        region.simulated.values[:320, :320] != maps[2010].values,
        (alone.simulated != maps[2010]).values,
    )
    assert (ours & theirs).sum() > 0.9 * theirs.sum()
    assert region.record["demand"] == pytest.approx(3 * theirs.sum(), abs=2)


def test_a_stopped_run_resumes_and_other_files_are_left_alone(demo, tmp_path):
    def stop(stage, done, _):
        if (stage, done) == ("predicting", 3):
            raise KeyboardInterrupt

    def run(folder="out", to=2030, **options):
        return landca.forecast_region(demo, to, tmp_path / folder, "logistic", chunk=128, **options)

    with pytest.raises(landca.DemandError, match="falls short"):
        run(demand={2030: {"urban": 10**9}})
    with pytest.raises(KeyboardInterrupt):
        run(progress=stop)
    totals = {}
    resumed = run(progress=lambda stage, _, total: totals.setdefault(stage, total))
    assert totals == {"predicting": 6, "ranking": 9, "writing": 9}
    assert np.array_equal(resumed.simulated, run("again").simulated)
    assert run(progress=stop).record == resumed.record
    with pytest.raises(landca.OutputError, match="not of this forecast"):
        run(to=2040)
    assert (tmp_path / "out/simulated.vrt").exists()


@pytest.mark.parametrize(
    ("layers", "options", "words"),
    [
        ({}, {"scope": "all"}, "`scope` is all"),
        ({}, {"rule": "mscnn"}, "`rule` is mscnn"),
        ({}, {"chunk": 100}, "multiple of 64"),
        ({}, {"scenario": "green"}, "no scenario `green`"),
        ({}, {"demand": {"rates": {"forest": {"urban": 0.5}}}}, "`rates`"),
        ({"protected": {"file": np.eye(320), "from": 2025}}, {}, "changed after 2024"),
        ({"drivers": {"road": {"file": np.eye(320), "use": "distance"}}}, {}, "give them as a vector"),
        (
            {"drivers": {"road": {"file": np.eye(320), "use": "density", "radius": 9000}}},
            {},
            "lower it to 7680",
        ),
    ],
)
def test_what_chunks_cannot_do_is_refused(maps, legend, tmp_path, layers, options, words):
    with pytest.raises(landca.LandcaError, match=words):
        landca.forecast_region(landca.Study(maps, **legend, **layers), 2030, tmp_path, "logistic", **options)


def test_a_layer_that_misses_the_whole_region_is_refused(demo, maps, tmp_path):
    far = maps[2020].assign_coords(x=maps[2020].x + 200_000)
    with pytest.raises(landca.StudyError, match="does not overlap"):
        landca.forecast_region(demo, 2030, tmp_path, incentives=[{"file": far, "factor": 2}])
