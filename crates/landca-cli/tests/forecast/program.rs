//! The files of a forecast, stored models and repeating a run.

use crate::{City, URBAN, assert_says, landca, succeeded};

const SCENARIO: &str =
    "[forecast]\nruns = 3\n[[scenarios.'../Belt'.protected]]\nfile = 'plans/green_belt.tif'";

fn names_in(city: &City, folder: &str) -> Vec<String> {
    let mut names: Vec<_> = city
        .path(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .collect();
    names.retain(|name| !name.ends_with(".aux.xml"));
    names.sort();
    names
}

#[test]
fn steps_give_that_many_maps_and_an_earlier_forecasts_maps_do_not_linger() {
    let city = City::new();
    city.with(SCENARIO).run("forecast . --to 2030 --model constant");
    assert_eq!(
        (names_in(&city, "out/steps").len(), names_in(&city, "out/scenarios")),
        (10, vec!["---Belt".to_owned()])
    );
    city.write("out/steps/mine.txt", "kept")
        .with("[simulation]\nsteps = '4'")
        .run("forecast . --to 2030 --model logistic");
    assert_eq!(
        names_in(&city, "out/steps"),
        ["2022.5.tif", "2025.tif", "2027.5.tif", "2030.tif", "mine.txt"]
    );
    let files = [
        ".written-by-landca",
        "figures",
        "model.landca",
        "new_urban.gpkg",
        "realisation.tif",
        "report.html",
        "results.xlsx",
        "run.json",
        "simulated.tif",
        "steps",
        "suitability.tif",
        "tables",
        "urban_chance.tif",
        "urban_chance_2025.tif",
    ];
    assert_eq!(names_in(&city, "out"), files);
    assert_eq!(city.json("out/run.json")["protocol"], "forecast");
}

#[test]
fn a_stored_model_gives_the_same_map_and_serves_a_city_with_one_map() {
    let city = City::new();
    let demand = "[demand.2030]\nurban = 30000";
    city.with(demand).run("forecast . --to 2030 --model logistic");
    assert_says(&city.run("forecast . --to 2030 --model out/model.landca --out again"), &["not trained"]);
    assert_eq!(city.bytes("again/simulated.tif"), city.bytes("out/simulated.tif"));

    let other = City::new();
    let one_map: String = other
        .study
        .lines()
        .filter(|line| !line.contains("landuse") || line.starts_with("2015"))
        .flat_map(|line| [line, "\n"])
        .collect();
    std::fs::copy(city.path("out/model.landca"), other.path("model.landca")).unwrap();
    other
        .write("study.toml", &format!("{one_map}\n{demand}\n[model]\nfile = 'model.landca'"))
        .run("forecast . --to 2030");
    assert_eq!(other.count("out/simulated.tif", URBAN), 30_000);
    assert_says(&other.refuse("forecast . --to 2030 --model logistic"), &["one map shows no change"]);
    assert_says(
        &other.write("study.toml", &one_map).refuse("forecast . --to 2030 --model model.landca"),
        &["one map shows no rate of change"],
    );
}

#[test]
fn every_run_repeats_from_elsewhere_on_other_threads_and_a_changed_input_is_named() {
    let (city, elsewhere) = (City::new(), tempfile::tempdir().unwrap());
    let repeat = |more: &str| {
        landca(elsewhere.path(), &format!("repeat --threads 1 {more}"))
            .arg(city.path("out/run.json"))
            .output()
            .unwrap()
    };
    city.with(SCENARIO);
    for command in [
        "validate . --from 2010 --to 2020 --model logistic --scope all --demand trend",
        "compare study.toml --from 2015 --to 2020 --models constant,out/model.landca --scope all",
        "forecast . --to 2025 --model logistic --runs 5",
    ] {
        city.run(&format!("{command} --seed 7 --threads 3"));
        succeeded(repeat(""));
        let record = city.json("out/run.json");
        let outputs = record["outputs"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        let maps: Vec<_> = outputs.filter(|name| name.ends_with(".tif")).collect();
        assert!(maps.len() >= 2);
        for map in maps {
            assert!(
                std::fs::read(elsewhere.path().join("repeat").join(map)).unwrap()
                    == city.bytes(&format!("out/{map}")),
                "{map}"
            );
        }
    }
    std::fs::copy(city.path("plans/corridor.tif"), city.path("plans/green_belt.tif")).unwrap();
    let refusal = repeat("");
    assert_eq!(refusal.status.code(), Some(1));
    assert_says(
        &String::from_utf8_lossy(&refusal.stderr),
        &["\n- plans/green_belt.tif has changed\nrestore"],
    );
    succeeded(repeat("--anyway"));
}

#[test]
fn a_run_repeats_after_its_folder_has_moved() {
    let (city, elsewhere) = (City::new(), tempfile::tempdir().unwrap());
    city.run("forecast . --to 2022 --model constant");
    let map = city.bytes("out/simulated.tif");
    std::fs::rename(city.folder.path(), elsewhere.path().join("moved")).unwrap();
    succeeded(landca(elsewhere.path(), "repeat moved/out").output().unwrap());
    assert!(std::fs::read(elsewhere.path().join("repeat/simulated.tif")).unwrap() == map);
}

#[test]
fn a_scenario_lifts_a_growth_boundary_and_inherits_the_unit_of_demand() {
    let city = City::new();
    city.with(
        "[[protected]]\nname = 'boundary'\nfile = 'plans/districts.tif'\noutside = true\n\
         [demand]\nunit = 'ha'\n2030 = { urban = 1800 }\n\
         [scenarios.free]\nlift = ['boundary']\ndemand.2030.urban = 2700",
    );
    city.run("forecast . --to 2030 --model constant");
    let west = |name: &str| city.read(name).slice(ndarray::s![.., ..160]).to_owned();
    assert_eq!(west("out/simulated.tif"), west("landuse_2020.tif"));
    assert!(west("out/suitability.tif").iter().all(|score| score.is_nan()));
    assert_ne!(west("out/scenarios/free/simulated.tif"), west("landuse_2020.tif"));
    assert_eq!(city.read("out/scenarios/free/difference.tif").sum(), 10_000.0);
}

#[test]
fn a_slip_in_a_forecasts_tables_stops_every_command() {
    let city = City::new();
    city.with("[forecast]\nrun = 3\n[demand]\nunits = 'ha'\n[[incentives]]\nfile = 'a.tif'\nfacter = 2\n[scenarios.a]\nprotect = []\n[zones]\nfile = 'a.tif'\nname = 1");
    for command in ["check .", "validate . --from 2010 --to 2020", "forecast . --to 2030"] {
        assert_says(
            &city.refuse(command),
            &["mean `runs`", "mean `unit`", "mean `factor`", "mean `protected`", "mean `names`"],
        );
    }
}
