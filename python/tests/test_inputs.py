"""Every form of the same layers gives the same map."""

import geopandas
import numpy as np
import pandas as pd
import pytest
import rasterio.features
import shapely
import xarray as xr
from conftest import program, raster

import landca


def simulated(study):
    return study.validate(2010, 2020, "logistic").simulated


def test_the_program_gives_the_same_map_from_a_saved_study(study, tmp_path):
    folder = study.save(tmp_path / "study")
    program("validate", folder, "--from", 2010, "--to", 2020, "--seed", 7, "--out", tmp_path / "out")
    result = study.validate(2010, 2020, seed=7, threads=1)
    for name in ("simulated", "realisation"):
        assert np.array_equal(getattr(result, name), raster(tmp_path / "out" / f"{name}.tif"))


@pytest.mark.parametrize("kind", ["int64", "int16", ">u2", "float16", "float64"])
def test_plain_arrays_of_any_type(maps, legend, validation, kind):
    arrays = {year: np.asfortranarray(map.values.astype(kind)) for year, map in maps.items()}
    result = simulated(landca.Study(arrays, **legend, cell_size=maps[2000].rio.resolution()[0]))
    assert np.array_equal(result, validation.simulated)
    assert result.ndim == 2 and result.rio.crs is None


def test_plain_arrays_with_a_transform_keep_their_place(maps, legend, validation):
    place = {"crs": maps[2000].rio.crs, "transform": maps[2000].rio.transform()}
    result = simulated(landca.Study({year: map.values for year, map in maps.items()}, **legend, **place))
    xr.testing.assert_equal(result, validation.simulated)
    assert result.rio.crs == place["crs"]


def test_a_cell_size_that_is_assumed_is_a_warning_from_the_callers_line(maps, legend):
    with pytest.warns(landca.LandcaWarning, match="30 m") as caught:
        landca.Study({year: map.values for year, map in maps.items()}, **legend)
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "dates", [[2000, 2010, 2020], pd.to_datetime(["2000-01-01", "2010-07-01", "2020-12-31"])]
)
def test_a_time_dimension_in_any_order(maps, legend, validation, dates):
    cube = xr.concat(maps.values(), "time").assign_coords(time=dates)
    study = landca.Study(cube.transpose("x", "time", "y").isel(time=[2, 0, 1]).chunk(), **legend)
    assert study.years == [2000, 2010, 2020]
    assert np.array_equal(simulated(study), validation.simulated)


def test_south_up_maps_come_back_south_up_and_plain_arrays_lie_as_they_do(maps, legend):
    kept = np.zeros(maps[2000].shape, bool)
    kept[: len(kept) // 2] = True
    upright = simulated(landca.Study(maps, **legend, protected=kept))
    flipped = {year: map.sortby("y").rename(x="easting", y="northing") for year, map in maps.items()}
    result = simulated(landca.Study(flipped, **legend, protected=kept[::-1]))
    assert np.array_equal(result, upright[::-1])
    assert (result != flipped[2010]).shape == kept.shape
    assert not (upright != maps[2010]).values[kept].any()


def test_nodata_comes_back_as_it_was_given(maps, legend):
    hole = np.zeros(maps[2000].shape, bool)
    hole[:40, :60] = True
    floats = simulated(landca.Study({year: map.where(~hole) for year, map in maps.items()}, **legend))
    tagged = {year: map.astype("i2").where(~hole, -1).rio.write_nodata(-1) for year, map in maps.items()}
    integers = simulated(landca.Study(tagged, **legend))
    masked = {year: np.ma.array(map.values, mask=hole) for year, map in maps.items()}
    assert np.array_equal(floats.isnull(), hole)
    assert integers.rio.nodata == -1 and np.array_equal(integers, floats.fillna(-1))
    assert np.array_equal(simulated(landca.Study(masked, **legend, cell_size=30)), floats, equal_nan=True)


def test_codes_are_the_users(maps, legend, validation):
    recode = lambda code: code * 1000 - 20_000  # noqa: E731
    classes = {np.float32(recode(code)): name for code, name in legend["classes"].items()}
    recoded = {year: recode(map.astype("i4")) for year, map in maps.items()}
    study = landca.Study(recoded, classes, "urban", water=["water"])
    assert np.array_equal(simulated(study), recode(validation.simulated.astype("i4")))


def test_layers_in_other_systems_are_aligned_as_their_files_are(maps, legend, demo, tmp_path):
    elevation = raster(demo / "drivers/elevation.tif", masked=True).rio.reproject("EPSG:4326")
    west, south, east, north = maps[2000].rio.bounds()
    line = shapely.LineString([(west, south), (east, north)])
    roads = geopandas.GeoDataFrame({"fid": [1]}, geometry=[line], crs=maps[2000].rio.crs).to_crs(3857)
    elevation.rio.to_raster(tmp_path / "elevation.tif")
    roads.to_file(tmp_path / "roads.shp")

    def suitability(elevation, roads):
        drivers = {"slope": {"file": elevation, "use": "slope"}, "roads": {"file": roads, "use": "distance"}}
        study = landca.Study(maps, **legend, drivers=drivers)
        assert sum("EPSG:32631" in sentence for sentence in study.adjustments) == 2
        return study.validate(2010, 2020, "logistic").suitability

    from_files = suitability(tmp_path / "elevation.tif", str(tmp_path / "roads.shp"))
    xr.testing.assert_allclose(suitability(elevation, roads), from_files, atol=1e-5)


def test_a_driver_with_dates_is_not_used_before_them(maps, legend, validation):
    answer = (maps[2020] != maps[2010]).astype("f4").expand_dims(year=[2020])
    study = landca.Study(maps, **legend, drivers=xr.Dataset({"answer": answer}))
    assert study.drivers == ["answer"]
    assert np.array_equal(simulated(study), validation.simulated)


def test_polygons_protect_and_a_frame_gives_demand_by_zone(maps, legend):
    start = maps[2020]
    west, south, east, north = start.rio.bounds()
    halves = [
        shapely.box(west, south, (west + east) / 2, north),
        shapely.box((west + east) / 2, south, east, north),
    ]
    zones = geopandas.GeoDataFrame({"name": ["NA", "-east"]}, geometry=halves, crs=start.rio.crs)
    park = zones.centroid.buffer((east - west) / 6)
    urban = (start == legend["urban"][0]).values
    middle = urban.shape[1] // 2
    wanted = [urban[:, :middle].sum() + 300, urban[:, middle:].sum() + 50]
    demand = pd.DataFrame({2030: wanted}, pd.Index(zones["name"], name="zone"))
    study = landca.Study(maps, **legend, protected={"park": park}, zones={"file": zones, "field": "name"})
    result = study.forecast(2030, "logistic", demand=demand, runs=0)
    after = (result.simulated == legend["urban"][0]).values
    assert [after[:, :middle].sum(), after[:, middle:].sum()] == wanted
    inside = rasterio.features.geometry_mask(park, urban.shape, start.rio.transform(), invert=True)
    assert inside.any() and np.array_equal(after[inside], urban[inside])
    assert any({"NA", "-east"} <= set(table.get("zone", [])) for table in result.tables.values())


@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"urban": [99]}, landca.SettingError, "`urban` has 99"),
        ({"drivers": {"slope": np.zeros((3, 3))}}, landca.StudyError, r"slope: the array has shape \(3, 3\)"),
        ({"drivers": {"slope": object()}}, landca.StudyError, "is not a layer"),
        ({"drivers": {"slope": "missing.tif"}}, landca.StudyError, "there is no file"),
        ({"drivers": np.zeros((2, 320, 320))}, landca.StudyError, "several layers"),
        ({"classes": ["a", "b"]}, landca.SettingError, "code: name"),
        ({"classes": None}, landca.StudyError, "not a listed class"),
        ({"bondary": 1}, landca.StudyError, "boundary"),
        ({"crs": "EPSG:4326"}, landca.SettingError, "write_crs"),
        ({"maps": {"first": np.zeros((3, 3))}}, landca.SettingError, "year: map"),
    ],
)
def test_mistakes_are_named(maps, legend, change, error, words):
    with pytest.raises(error, match=words):
        landca.Study(**{"maps": maps, **legend, **change})


def test_uneven_coordinates_are_refused_and_thinned_ones_are_followed(maps, legend):
    with pytest.raises(landca.StudyError, match="evenly spaced"):
        landca.Study({year: map.isel(x=[0, 1, 2, 7, 9]) for year, map in maps.items()}, **legend)
    thinned = {year: map[::2, ::2] for year, map in maps.items()}
    result = simulated(landca.Study(thinned, **legend))
    assert result.rio.transform().a == 2 * maps[2000].rio.transform().a
    assert np.array_equal(result.x, thinned[2000].x)


def test_comparisons_of_tagged_rasters_are_layers(maps, legend):
    built = {year: map == legend["urban"][0] for year, map in maps.items()}
    lake = maps[2000] == legend["water"][0]
    study = landca.Study(built, {False: "open", True: "town"}, urban=True, protected=lake)
    result = study.forecast(2030, "logistic", runs=0, scenarios={"lake": {"protected": lake}})
    assert (result.simulated > built[2020]).any() and not (result.simulated > built[2020]).values[
        lake.values
    ].any()


def test_positions_are_taken_from_wherever_rioxarray_has_them(maps, legend, validation):
    bare = {year: map.drop_vars(["x", "y"]) for year, map in maps.items()}
    named = {year: map.rename(x="E", y="N").rio.set_spatial_dims("E", "N") for year, map in maps.items()}
    for given in (bare, named):
        result = simulated(landca.Study(given, **legend))
        assert np.array_equal(result, validation.simulated)
        assert (result.rio.crs, result.rio.transform()) == (maps[2000].rio.crs, maps[2000].rio.transform())
    with pytest.raises(landca.StudyError, match="x before y"):
        landca.Study({year: map.T for year, map in maps.items()}, **legend, drivers={"a": np.eye(320)})
