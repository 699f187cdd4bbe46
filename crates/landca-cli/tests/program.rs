//! The program as a user runs it.

#[path = "program/research.rs"]
mod research;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;
use tempfile::TempDir;

/// A folder that holds the demo city.
struct City(TempDir);

impl City {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        landca::OutputFolder::new(folder.path()).unwrap().write_demo_city(1).unwrap();
        Self(folder)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes `edited.toml`: the study with `more` at its end.
    fn edit(&self, more: &str) -> &Self {
        std::fs::write(
            self.path("edited.toml"),
            std::fs::read_to_string(self.path("study.toml")).unwrap() + more,
        )
        .unwrap();
        self
    }

    fn run(&self, arguments: &str) -> Output {
        Command::new(env!("CARGO_BIN_EXE_landca"))
            .args(arguments.split(' '))
            .current_dir(self.0.path())
            .output()
            .unwrap()
    }

    fn succeed(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&std::fs::read(self.path(name)).unwrap()).unwrap()
    }
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.map(|path| (path.clone(), std::fs::read(path).ok())).collect()
}

const VALIDATE: &str = "validate edited.toml --from 2010 --to 2020";

#[test]
fn validate_writes_the_documented_files_and_score_agrees_with_them() {
    let city = City::new();
    let printed = city.edit("").succeed(&format!("{VALIDATE} --model logistic --seed 5"));
    assert!(
        printed.starts_with("logistic ") && printed.contains("out-of-time") && printed.contains("synthetic"),
        "{printed}"
    );
    let (metrics, run) = (city.json("out/metrics.json"), city.json("out/run.json"));
    let scored: Value = serde_json::from_str(
        &city.succeed("score landuse_2010.tif landuse_2020.tif out/simulated.tif --urban 50 --json"),
    )
    .unwrap();
    for key in [
        "cells",
        "hits",
        "misses",
        "wrong_hits",
        "false_alarms",
        "fom",
        "hit_rate",
        "miss_rate",
        "overall_accuracy",
        "kappa",
        "landscape",
    ] {
        assert!(!scored[key].is_null() && scored[key] == metrics[key], "{key}");
    }
    assert_eq!(
        (&run["seed"], &run["protocol"], &metrics["protocol"]),
        (&5.into(), &"out-of-time".into(), &"out-of-time".into())
    );
    assert!(
        ["read", "fit", "predict", "allocate", "score"]
            .iter()
            .all(|stage| run["seconds"][stage].as_f64() > Some(0.0))
    );
    for name in ["out/simulated.tif", "out/suitability.tif"] {
        let opened = geotiff::GeoTiff::read(std::fs::File::open(city.path(name)).unwrap()).unwrap();
        assert_eq!((opened.raster_width, opened.model_extent().min().x), (320, 400_000.0));
    }
}

#[test]
fn a_stored_model_and_a_stored_suitability_raster_give_the_same_map_again() {
    let city = City::new();
    city.edit("[models.again]\nkind = \"raster\"\nfile = \"out/suitability.tif\"")
        .succeed(&format!("{VALIDATE} --model logistic"));
    for model in ["out/model.landca", "again"] {
        city.succeed(&format!("{VALIDATE} --model {model} --out second"));
        assert_eq!(
            city.json("second/metrics.json")["confusion"],
            city.json("out/metrics.json")["confusion"],
            "{model}"
        );
    }
    assert!(std::fs::read_to_string(city.path("second/report.html")).unwrap().contains("made elsewhere"));
    let leak = city.run("validate edited.toml --from 2005 --to 2010 --model out/model.landca --out second");
    assert!(String::from_utf8_lossy(&leak.stderr).contains("was fitted on maps up to then"));
}

#[test]
fn bad_input_gives_one_clear_error_and_leaves_earlier_outputs_whole() {
    let city = City::new();
    city.edit("").succeed(&format!("{VALIDATE} --model logistic"));
    std::fs::write(city.path("cut.landca"), &std::fs::read(city.path("out/model.landca")).unwrap()[..500])
        .unwrap();
    let before = contents(&city.path("out"));
    for (more, arguments, message) in [
        ("[[drivers]]\nname = \"rail\"\nfile = \"rail.tif\"", "", "rail.tif"),
        ("[model]\nkind = \"mscnn\"\nwindow = 20", "", "[model]: `window` is 20, but must be an odd number"),
        ("[model]\nkind = \"mscnn\"\nlearning_rate = nan", "", "`learning_rate` cannot be NaN"),
        ("[model]\nkind = \"cnn\"\nepoch = 3", "", "unknown key `epoch`; did you mean `epochs`?"),
        ("[model]\nkind = \"cnn\"\nmomentum = \"0.9\"", "", "[model]: `momentum` has no effect"),
        ("[model]\nkind = \"mscnn\"\nchannels = [4096, 4096]", "", "use fewer channels"),
        ("[simulation]\nk = nan", "", "`k` is NaN"),
        ("[simulation]\nneighbourhood = 4", "", "`neighbourhood` is 4"),
        ("[simulation]\nallow = [[\"forrest\", \"urban\"]]", "", "did you mean `forest`?"),
        ("[simulation]\nthreshold = 0.5", "", "[simulation]: `threshold` has no effect"),
        ("[model]\nfloor = 0.5", "", "[model]: `floor` has no effect"),
        ("[model]\nfile = \"cut.landca\"", "", "cut.landca: not a usable landca model"),
        ("", " --model mscn", "did you mean `mscnn`?"),
        ("", " --model deep-ca --preset paper", "needs 4 maps up to 2010"),
        ("", " --out study.toml/out", "choose another output folder"),
        (
            "[model]\nkind = \"raster\"\nfile = \"out/simulated.tif\"\nrule = \"mscnn\"",
            "",
            "the study reads that file",
        ),
    ] {
        let output = city.edit(more).run(&format!("{VALIDATE}{arguments}"));
        let error = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.code() == Some(1) && error.contains(message) && error.lines().count() == 1,
            "{more}{arguments}: {error}"
        );
        assert!(contents(&city.path("out")) == before, "{more}{arguments}");
    }
    assert_eq!(city.run("validate study.toml --from 2010").status.code(), Some(2));
    for earlier in ["landuse_2000.tif", "landuse_2005.tif"] {
        std::fs::copy(city.path("landuse_2010.tif"), city.path(earlier)).unwrap();
    }
    let still = city.edit("").run(&format!("{VALIDATE} --model mscnn"));
    assert!(String::from_utf8_lossy(&still.stderr).contains("no change to learn from"));
}

#[test]
fn compare_runs_variants_over_rolling_years_and_reports_unmet_demand() {
    let city = City::new();
    city.edit("[models.rule-alone]\nkind = \"constant\"\nrule = \"mscnn\"\n[models.strict]\nkind = \"logistic\"\nrule = \"ann\"\nthreshold = 5");
    let printed =
        city.succeed("compare edited.toml --from 2015 --to 2020 --models logistic,rule-alone,strict --roll");
    assert!(printed.contains("over 3 periods") && printed.contains("strict: The threshold let"), "{printed}");
    let periods = &city.json("out/compare.json")["periods"];
    assert_eq!(
        (&periods[0]["from"], &periods[2]["to"], &periods[1]["models"][1]["model"]),
        (&2005.into(), &2020.into(), &"rule-alone".into())
    );
}

#[test]
fn in_sample_is_labelled_and_scope_all_has_a_band_for_each_class() {
    let city = City::new();
    city.edit("").succeed(&format!("{VALIDATE} --model logistic --scope all --in-sample"));
    assert_eq!(city.json("out/metrics.json")["protocol"], "in-sample");
    assert_eq!(
        serde_json::from_str::<Value>(&city.succeed("info out/suitability.tif --json")).unwrap()["bands"],
        4
    );
}

#[test]
fn check_reads_the_files_of_models() {
    let city = City::new();
    let output = city.edit("[models.old]\nfile = \"gone.landca\"").run("check edited.toml");
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert!(output.status.code() == Some(1) && said.contains("gone.landca"), "{said}");
}

#[test]
fn a_suitability_raster_with_untagged_nodata_or_the_wrong_bands_is_refused() {
    let city = City::new();
    let place = landca::io::Raster::open(city.path("landuse_2010.tif")).unwrap().georeference().clone();
    let mut layer = ndarray::Array2::from_elem((320, 320), 0.5);
    layer[(3, 3)] = -9999.0;
    landca::io::write_bands(city.path("one.tif"), &place, &[("urban", layer.view())]).unwrap();
    landca::io::write_bands(
        city.path("two.tif"),
        &place,
        &[("other", layer.view()), ("urban", layer.view())],
    )
    .unwrap();
    for (file, message) in
        [("one.tif", "add `nodata = -9999`"), ("two.tif", "has 2 band(s), but this scope needs 1")]
    {
        let output = city.edit(&format!("[model]\nkind = \"raster\"\nfile = \"{file}\"")).run(VALIDATE);
        assert!(String::from_utf8_lossy(&output.stderr).contains(message), "{file}");
    }
    city.edit("[model]\nkind = \"raster\"\nfile = \"two.tif\"\nband = 2\nnodata = -9999").succeed(VALIDATE);
}

#[test]
fn a_forecast_may_drain_water_but_never_builds_on_it() {
    let city = City::new();
    city.edit("[demand.2024]\nwater = 100\nurban = 15000\n[demand.2030]\nwater = 100\nurban = 60000");
    city.succeed("forecast edited.toml --to 2030 --scope all --model constant");
    let set = landca::io::read_maps(&["landuse_2020.tif", "out/simulated.tif"].map(|name| city.path(name)))
        .unwrap();
    let table = landca::core::cross_table(set.maps[0].view(), set.maps[1].view(), &set.legend).unwrap();
    assert_eq!((table[(2, 3)], table.column(2).sum(), table.column(3).sum()), (0, 100, 60_000));
}

#[test]
fn info_align_and_score_take_tiles_and_the_year_first_built() {
    let city = City(tempfile::tempdir().unwrap());
    let grid = |name: &str, west: u32, cell: u32, values: &str| {
        let rows = values.lines().count();
        let cols = values.split_whitespace().count() / rows;
        let header = format!("ncols {cols}\nnrows {rows}\nxllcorner {west}\nyllcorner 0\ncellsize {cell}");
        std::fs::write(city.path(name), format!("{header}\n{values}")).unwrap();
    };
    grid("built_1.asc", 0, 30, "1990 2005");
    grid("built_2.asc", 60, 30, "2010 0");
    grid("simulated.asc", 0, 30, "1 1 0 1");
    grid("fine.asc", 0, 10, "1 1 1\n1 2 1\n1 1 1");
    let json = |arguments| serde_json::from_str::<Value>(&city.succeed(arguments)).unwrap();
    assert_eq!(json("info built_1.asc built_2.asc --json")["sum"], 6005.0);
    let scores =
        json("score built_*.asc built_*.asc simulated.asc --first-built year --years 2000,2010 --json");
    assert_eq!(["hits", "misses", "false_alarms"].map(|key| scores[key].as_u64().unwrap()), [1, 1, 1]);
    std::fs::write(city.path("shops.csv"), "lat,lon\n30,114\n31,115").unwrap();
    assert_eq!(json("info shops.csv --json")["bounds"], serde_json::json!([114.0, 30.0, 115.0, 31.0]));
    city.succeed("align fine.asc --like built_*.asc --out coarse.tif");
    assert_eq!(json("info coarse.tif --json")["max"], 1.0);
}
