"""Many cities, sweeps and ensembles on a cluster of two worker processes."""

import json
import os
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest
from conftest import killer
from sklearn.linear_model import LogisticRegression

import landca


@pytest.fixture
def studies(study, opened, demo, maps, legend):
    late = landca.Study({2015: maps[2000], 2020: maps[2020]}, **legend)
    return {"arrays": study, "late": late, "opened": opened, "path": demo, "missing": "missing.toml"}


def test_many_cities_are_the_same_here_and_on_a_cluster_that_loses_a_worker(studies, validation, client):
    with pytest.warns(landca.LandcaWarning, match="2 of the 5"):
        here = landca.validate_many(studies, 2010, 2020, model="logistic")
    assert list(here.index) == list(studies)
    assert here.loc["arrays", "fom"] == validation.fom
    assert here.loc["opened", "fom"] == here.loc["path", "fom"] > here.loc["path", "null_fom"]
    assert list(here.index[here["fom"].isna()]) == list(here["error"].dropna().index) == ["late", "missing"]
    assert "no map of 2010" in here.loc["late", "error"]

    kill, killed = killer(client)
    there = landca.validate_many(studies, 2010, 2020, client, model="logistic", progress=kill)
    assert killed
    pd.testing.assert_frame_equal(here, there)


def test_a_city_that_kills_its_workers_is_a_row(study, client):
    class Fatal(LogisticRegression):
        def fit(self, *_):
            os._exit(1)

    table = landca.validate_many({"city": study}, 2010, 2020, client, model=Fatal())
    assert table.loc["city", "error"].startswith("KilledWorker")


def test_each_city_can_have_its_own_period(studies):
    table = landca.validate_many({name: studies[name] for name in ("arrays", "late")}, model="pretrained")
    assert table[["start", "end"]].values.tolist() == [[2010, 2020], [2015, 2020]]
    table = landca.validate_many({"a": studies["opened"]}, {"a": 2005}, {"a": 2015}, model="pretrained")
    assert table[["start", "end"]].values.tolist() == [[2005, 2015]]
    assert "missing" in landca.validate_many({"b": studies["opened"]}, {"a": 2005}, 2015).loc["b", "error"]


def test_a_rerun_resumes_unless_files_or_settings_changed(demo, maps, legend, tmp_path):
    city = shutil.copytree(demo, tmp_path / "city")
    journal = tmp_path / "out/.landca-tasks.jsonl"

    def run(**options):
        studies = {"files": city, "arrays": landca.Study(maps, **legend)}
        table = landca.validate_many(studies, 2010, 2020, model="constant", out=journal.parent, **options)
        return list(table["model"])

    assert run() == ["constant", "constant"]
    journal.write_text(journal.read_text().replace('"constant"', '"kept"') + '\n{"format": 1, "ke')
    assert run() == ["kept", "kept"]
    assert run(seed=2) == ["constant", "constant"]
    shutil.copy(city / "drivers/elevation.tif", city / "drivers/slope.tif")
    assert run() == ["constant", "kept"]
    maps = {**maps, 2000: maps[2010], 2010: maps[2000]}
    assert run()[1] == "constant"


def test_a_sweep_is_the_same_on_a_cluster_and_resumes(study, client, tmp_path):
    arguments = 2010, 2020, {"ridge": [1, 1000], "k": [1, 2]}, "logistic"
    scores = lambda sweep: sweep.runs.filter(regex="^(?!.*seconds)")  # noqa: E731
    here = study.sweep(*arguments, seeds=2)
    there = study.sweep(*arguments, seeds=2, client=client, out=tmp_path)
    pd.testing.assert_frame_equal(scores(here), scores(there))
    assert (len(here.runs), here.record["fits"], there.record["fits"]) == (8, 4, 0)
    again = study.sweep(*arguments, seeds=2, client=client, out=tmp_path)
    pd.testing.assert_frame_equal(there.runs, again.runs)


def test_an_ensemble_is_the_same_on_a_cluster_and_resumes(opened, client, tmp_path):
    forecast = partial(opened.forecast, scenarios={"compact": {"compactness": 1}})
    here = forecast(2030, "logistic", runs=7)
    there = forecast(2030, "logistic", runs=7, client=client, out=tmp_path)
    first, second = sorted(tmp_path.glob(".landca-runs/*/*.runs"))
    assert (first.name, second.name) == ("0-4.runs", "4-7.runs")
    written = first.stat().st_mtime_ns
    second.unlink()
    again = forecast(2030, "logistic", runs=7, client=client, out=tmp_path)
    assert first.stat().st_mtime_ns == written
    for other in (there, again):
        assert json.dumps(other.record["scenarios"]) == json.dumps(here.record["scenarios"])
        for name, own in here.scenarios.items():
            assert np.array_equal(own.probability, other.scenarios[name].probability, equal_nan=True)
    first.write_bytes(b"damaged")
    with pytest.raises(landca.SettingError, match="cannot be read"):
        forecast(2030, "logistic", runs=7, client=client, out=tmp_path)
