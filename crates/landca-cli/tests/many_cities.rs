//! `benchmark`, `train`, and forecasts from one map.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// Runs the program in `folder`. Gives what it printed, as an error if it failed.
fn landca(folder: &Path, arguments: &str) -> Result<String, String> {
    let output = Command::new(env!("CARGO_BIN_EXE_landca"))
        .current_dir(folder)
        .args(arguments.split(' '))
        .output()
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() { Ok(text) } else { Err(text) }
}

fn json(path: impl AsRef<Path>) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Writes the maps of these `years` of a synthetic city to `folder`, and drafts a study of them.
fn town(folder: &Path, seed: u64, years: &[i32]) {
    let city = landca::core::synthetic_city(64, seed).unwrap();
    std::fs::create_dir_all(folder).unwrap();
    for &year in years {
        let cells: Vec<_> =
            city.map(year).unwrap().iter().map(|&class| if class == 3 { "1" } else { "0" }).collect();
        let header = "ncols 64\nnrows 64\nxllcorner 0\nyllcorner 0\ncellsize 30\n";
        std::fs::write(folder.join(format!("landuse_{year}.asc")), header.to_owned() + &cells.join(" "))
            .unwrap();
    }
    assert!(landca(folder, "init .").unwrap().contains("code 1"));
}

#[test]
fn one_map_and_a_figure_give_a_forecast() {
    let place = tempfile::tempdir().unwrap();
    let folder = place.path();
    town(folder, 1, &[2010]);
    assert!(landca(folder, "forecast . --to 2020").unwrap_err().contains("one map shows no rate"));

    let study = std::fs::read_to_string(folder.join("study.toml")).unwrap();
    std::fs::write(folder.join("study.toml"), study + "\n[demand.2020]\nurban = 1500\n").unwrap();
    landca(folder, "check .").unwrap();
    let printed = landca(folder, "forecast . --to 2020").unwrap();
    assert!(printed.contains("forecast by pretrained"), "{printed}");
    let map = landca::io::Raster::open(folder.join("out/simulated.tif")).unwrap().read_codes().unwrap();
    assert!(map.counts().contains(&(1, 1500)), "{:?}", map.counts());
    assert!(landca(folder, "forecast . --to 2020 --model auto").unwrap_err().contains("`pretrained`"));
}

#[test]
fn two_maps_give_an_out_of_time_test_unless_the_weights_saw_them() {
    let place = tempfile::tempdir().unwrap();
    let folder = place.path();
    town(folder, 1, &[2010, 2020]);
    landca(folder, "validate . --from 2010 --to 2020 --model pretrained").unwrap();
    assert_eq!(json(folder.join("out/metrics.json"))["protocol"], "out-of-time");
    assert!(landca(folder, "validate . --from 2010 --to 2020 --model pretrained --scope all").is_err());

    landca(folder, "train . --steps 10 --out own.landca").unwrap();
    assert!(landca(folder, "train . --steps 10 --out own.landca").unwrap_err().contains("it exists"));
    let refusal = landca(folder, "validate . --from 2010 --to 2020 --model own.landca").unwrap_err();
    assert!(refusal.contains("up to then; or else ask for in-sample"), "{refusal}");
    let study = std::fs::read_to_string(folder.join("study.toml")).unwrap();
    std::fs::write(
        folder.join("own.toml"),
        study + "\n[model]\nkind = 'auto'\npretrained_weights = 'own.landca'\n",
    )
    .unwrap();
    landca(folder, "forecast own.toml --to 2025 --runs 0 --out with-own").unwrap();
    landca(folder, "forecast . --to 2025 --runs 0 --out with-shipped").unwrap();
    let [own, shipped] = ["with-own", "with-shipped"]
        .map(|out| std::fs::read(folder.join(out).join("suitability.tif")).unwrap());
    assert!(
        own != shipped && json(folder.join("with-own/run.json"))["inputs"].to_string().contains("own.landca")
    );
    landca(folder, "validate . --from 2010 --to 2020 --model own.landca --in-sample").unwrap();
    assert_eq!(json(folder.join("out/metrics.json"))["protocol"], "in-sample");
}

#[test]
fn a_benchmark_gives_each_citys_own_score_and_goes_on_past_one_that_fails() {
    let place = tempfile::tempdir().unwrap();
    let folder = place.path();
    for (name, seed) in [("wet-a", 1), ("wet-b", 2), ("broken", 3), ("lone", 4)] {
        town(&folder.join("cities").join(name), seed, &[2000, 2010, 2020]);
    }
    town(&folder.join("cities/short"), 5, &[2010, 2020]);
    std::fs::remove_file(folder.join("cities/broken/landuse_2010.asc")).unwrap();

    let printed = landca(folder, "benchmark cities --models logistic,pretrained").unwrap();
    assert!(
        printed.contains("broken was not scored") && printed.contains("short was not scored"),
        "{printed}"
    );
    let results = json(folder.join("out/benchmark.json"));
    let of_each = |key: &str| {
        Value::from_iter(results["cases"].as_array().unwrap().iter().map(|case| case[key].clone()))
    };
    assert_eq!(of_each("name"), serde_json::json!(["lone", "wet-a", "wet-b"]));
    assert_eq!(of_each("product"), serde_json::json!(["other", "wet", "wet"]));
    assert!(folder.join("out/tables/means-by-product.csv").exists());

    landca(folder, "validate cities/wet-b --from 2010 --to 2020 --model logistic --out one").unwrap();
    assert_eq!(results["cases"][2]["fom"]["logistic"], json(folder.join("one/metrics.json"))["fom"]);
    assert!(
        landca(folder, "benchmark cities/short@2010-2020 --models pretrained")
            .unwrap()
            .contains("of the 1 scored")
    );
}
