"""Each command, beside the program or another independent answer."""

import doctest
import json
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import nbclient
import nbformat
import numpy as np
import pandas as pd
import pytest
from conftest import program, raster, shared
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import landca

ROOT = Path(__file__).parents[2]


def test_validate_and_forecast_are_the_programs(demo, opened):
    validation = opened.validate(2010, 2020, "logistic")
    assert np.array_equal(validation.simulated, raster(demo / "validate/simulated.tif"))
    assert validation.fom == json.loads((demo / "validate/metrics.json").read_text())["fom"]
    assert validation.scores.loc["logistic", "figure of merit"] == validation.fom
    forecast = opened.forecast(2030, "logistic", runs=50)
    assert np.array_equal(forecast.probability, raster(demo / "forecast/urban_chance.tif"), equal_nan=True)
    assert list(forecast.summary.index) == list(forecast.scenarios)
    assert np.array_equal(forecast.steps.sel(year=2030), forecast.simulated)
    assert forecast.new_urban.area.sum() / 1e4 == pytest.approx(forecast.summary.iloc[0, 0], rel=0.01)


def test_a_real_city_from_masked_rasters_is_the_programs(tmp_path):
    city = shared("cities/wsf-dawei")
    program("validate", city, "--from", 2005, "--to", 2015, "--out", tmp_path)
    maps = {int(path.stem[-4:]): raster(path, masked=True) for path in city.glob("landuse_*.tif")}
    result = landca.Study(maps, {0: "non-urban", 1: "urban"}, urban=[1]).validate(2005, 2015)
    assert np.array_equal(result.simulated, raster(tmp_path / "simulated.tif", masked=True), equal_nan=True)


def test_scenarios_from_python(study, maps, legend):
    start = maps[2020]
    belt = start.x > start.x.median()
    scenarios = {
        "belt": {"protected": [{"file": belt.broadcast_like(start)}]},
        "fast": {"demand": {"pace": 2}},
    }
    urban = int((start == legend["urban"][0]).sum())
    forecast = study.forecast(
        2030, "logistic", runs=2, demand={2030: {"urban": urban + 500}}, scenarios=scenarios
    )
    built = {name: own.simulated != start for name, own in forecast.scenarios.items()}
    assert {name: int(cells.sum()) for name, cells in built.items()} == {
        "baseline": 500,
        "belt": 500,
        "fast": 1000,
    }
    assert (built["baseline"] & belt).any() and not (built["belt"] & belt).any()


def test_score_is_the_programs_and_the_validations(demo, maps, legend, validation, tmp_path):
    scores = landca.score(maps[2010], maps[2020], validation.simulated.values, urban=legend["urban"])
    paths = [next(demo.glob(f"*{year}.tif")) for year in (2010, 2020)]
    simulated = validation.save(tmp_path) / "simulated.tif"
    assert scores == json.loads(program("score", *paths, simulated, "--urban", *legend["urban"], "--json"))
    assert scores["fom"] == validation.fom
    assert landca.score([[0, 0, 0, 1]], [[1, 1, 0, 1]], [[1, 0, 1, 1]], urban=1)["fom"] == pytest.approx(
        1 / 3
    )


def test_sweep_and_change_are_the_programs(demo, opened, tmp_path):
    period = ["--from", 2010, "--to", 2020, "--model", "logistic", "--seeds", 2]
    program("sweep", demo, *period, "--vary", "neighbourhood=none,3", "--out", tmp_path / "sweep")
    sweep = opened.sweep(2010, 2020, {"neighbourhood": [None, np.int64(3)]}, "logistic", seeds=2)
    expected = pd.read_csv(tmp_path / "sweep/tables/sweep.csv")
    pd.testing.assert_frame_equal(
        *(runs[["neighbourhood", "seed", "fom"]] for runs in (sweep.runs, expected))
    )
    program("change", demo, "--out", tmp_path / "change")
    change = opened.change()
    assert change.metrics == json.loads((tmp_path / "change/change.json").read_text())
    assert list(change.intervals["to"]) == opened.years[1:]
    assert sweep.plot().images and change.plot().images


def test_classifiers_and_arrays_stand_as_models(study, maps, validation):
    regression = LogisticRegression(max_iter=500)
    models = {
        "regression": regression,
        "unweighted": make_pipeline(StandardScaler(), regression),
        "own": {"kind": "forest", "trees": 5},
        "again": validation.suitability,
        "reversed": 1 - validation.suitability.values,
    }
    comparison = study.compare(2010, 2020, models)
    fom = comparison.scores["fom"]
    # Both are the regression that `logistic` fits, on the same features.
    assert list(fom[["regression", "unweighted"]]) == pytest.approx([validation.fom] * 2, abs=0.02)
    assert np.array_equal(comparison.simulated["again"], validation.simulated)
    assert fom["reversed"] < fom["null: random"] < fom["own"]
    assert not hasattr(regression, "coef_") and comparison.plot().images


def test_a_classifier_is_seeded_and_can_have_many_classes(study):
    model = HistGradientBoostingClassifier(max_iter=5, max_features=0.3)
    first, second = (study.validate(2010, 2020, model, scope="all", threads=count) for count in (1, 2))
    assert np.array_equal(first.suitability, second.suitability, equal_nan=True)
    assert list(first.suitability.target) == list(study.classes.values())
    assert first.model is None and first.fom > first.scores.loc["null: random", "figure of merit"]


def test_what_a_classifier_raises_is_raised(study):
    class Broken(LogisticRegression):
        def predict_proba(self, inputs):
            raise ZeroDivisionError("mine")

    with pytest.raises(ZeroDivisionError, match="mine"):
        study.validate(2010, 2020, Broken(max_iter=500))


def test_a_stored_model_gives_the_same_map(study, validation, tmp_path):
    path = validation.model.save(tmp_path / "city.landca")
    model = landca.Model.load(path)
    assert (model.kind, model.period) == ("logistic", (2000, 2010))
    for stored in (model, path, str(path)):
        assert np.array_equal(study.validate(2010, 2020, stored).simulated, validation.simulated)
    path.write_text("mine")
    with pytest.raises(landca.OutputError):
        model.save(path)
    with pytest.raises(landca.ModelError, match="city.landca"):
        landca.Model.load(path)


def test_everything_pickles_into_another_process(study, opened, validation):
    script = """
import pickle, sys
study, opened, result, model = pickle.load(sys.stdin.buffer)
assert study.validate(2010, 2020, model).simulated.equals(result.simulated)
print(opened.years[0], result.fom)
"""
    sent = pickle.dumps([study, opened, validation, validation.model])
    done = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True)
    assert done.stdout.decode().split() == ["2000", str(validation.fom)], done.stderr


def test_a_result_outlives_its_output_folder_and_no_file_of_the_users_is_replaced(
    study, validation, tmp_path
):
    first = study.validate(2010, 2020, "logistic", out=tmp_path)
    study.validate(2010, 2020, "constant", out=tmp_path)
    assert np.array_equal(first.simulated, validation.simulated)
    (tmp_path / "report.html").write_text("mine")
    for write in (lambda: study.validate(2010, 2020, "logistic", out=tmp_path), lambda: first.save(tmp_path)):
        with pytest.raises(landca.OutputError):
            write()
    assert (tmp_path / "report.html").read_text() == "mine"


def test_a_notebook_shows_the_report(validation):
    page = validation._repr_html_()
    assert page.count("<") == 2 and "figure of merit" in page
    assert validation.plot("figure-of-merit").images
    with pytest.raises(landca.SettingError, match="hits-and-misses"):
        validation.plot("hits")


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda study: study.validate(2011, 2020), landca.SettingError, "no map of 2011"),
        (lambda study: study.validate(2010, 2020, "forrest"), landca.StudyError, "forest"),
        (lambda study: study.validate(2010, 2020, scope="some"), landca.SettingError, "urban or all"),
        (lambda study: study.validate(2010, 2020, sed=1), landca.SettingError, "`sed`"),
        (lambda study: study.validate(2010, 2020, seed=-1), landca.SettingError, "`seed` is -1"),
        (lambda study: study.validate(2010, 2020, threads=0), landca.SettingError, "`threads` is 0"),
        (lambda study: study.validate(2010, 2020, StandardScaler()), landca.SettingError, "predict_proba"),
        (lambda study: study.forecast(2030, seeds=2), landca.SettingError, "`seeds`"),
        (
            lambda study: study.forecast(2030, demand={2030: {"urban": 10**9}}),
            landca.DemandError,
            "falls short",
        ),
    ],
)
def test_errors_are_typed(study, call, error, words):
    with pytest.raises(error, match=words) as caught:
        call(study)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_doubts_are_warnings(maps, legend):
    study = landca.Study(maps, **legend, drivers={"answer": (maps[2020] != maps[2010]).astype("f4")})
    with pytest.warns(landca.LandcaWarning, match="suspiciously well"):
        study.validate(2010, 2020, "logistic")


def test_other_threads_run_and_ctrl_c_stops_a_run(study, tmp_path):
    running = threading.Event()
    threading.Thread(
        target=lambda: running.wait(60) and signal.raise_signal(signal.SIGINT), daemon=True
    ).start()
    with pytest.raises(KeyboardInterrupt):
        study.forecast(2100, "logistic", runs=10_000, out=tmp_path, progress=lambda *_: running.set())
    assert not (tmp_path / "run.json").exists()


def test_the_command_reports_errors_and_loads_no_array_library():
    assert "error:" in program("check", "missing.toml", status=1)
    assert landca.__version__ in program("--version")
    script = "import sys, landca; assert not {'numpy', 'pandas', 'xarray'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_docstrings_examples():
    outcome = doctest.testmod(landca.study)
    assert outcome.attempted and not outcome.failed


def test_the_notebook_runs(tmp_path):
    notebook = nbformat.read(ROOT / "docs/notebook.ipynb", as_version=4)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    shown = {
        kind
        for cell in notebook.cells
        for output in cell.get("outputs", [])
        for kind in output.get("data", {})
    }
    assert {"text/html", "image/png"} <= shown
