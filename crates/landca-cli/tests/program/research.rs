//! `change`, `drivers`, `sweep` and `calibrate`, and what the papers' experiments need.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::City;

type Row = BTreeMap<String, String>;

const PERIOD: &str = "edited.toml --from 2010 --to 2020";

impl City {
    fn csv(&self, name: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(name)).unwrap().deserialize().map(Result::unwrap).collect()
    }

    fn refusal(&self, arguments: &str) -> String {
        let output = self.run(arguments);
        assert!(!output.status.success(), "{arguments}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Puts a file of the user's in place of each that the last run wrote, and expects a refusal that names it.
    fn assert_outputs_are_foreseen(&self, contents: landca::report::Contents<'_>) {
        for name in
            self.json("out/run.json")["outputs"].as_array().unwrap().iter().map(|name| name.as_str().unwrap())
        {
            let folder = tempfile::tempdir().unwrap();
            std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(name), "mine").unwrap();
            let check = landca::report::ResultFolder::new(folder.path()).unwrap().check(
                contents,
                &Default::default(),
                landca::core::Progress::NONE,
            );
            assert!(check.is_err(), "{name} is not listed");
        }
    }
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
fn change_gives_the_intensities_that_the_cells_do_and_is_repeatable() {
    let city = City::new();
    city.edit("\n[zones]\nfile = \"plans/districts.tif\"\n")
        .succeed("change edited.toml --centre 404815,95185 --plain-figures");
    let change = city.json("out/change.json");
    let study = landca::Study::open(city.path("study.toml")).unwrap();
    assert_eq!(change["intervals"].as_array().unwrap().len(), 4);
    assert_eq!(change["regions"]["centre"], json!([160, 160]));
    for interval in change["intervals"].as_array().unwrap() {
        let [start, end] =
            ["from", "to"].map(|key| study.history.map(interval[key].as_i64().unwrap() as i32).unwrap());
        let count = |test: &dyn Fn(u8, u8) -> bool| {
            start.iter().zip(end).filter(|(a, b)| test(**a, **b)).count() as f64
        };
        let is_near = |found: &Value, part: f64, whole: f64| {
            (found.as_f64().unwrap() - part / whole / 5.0).abs() < 1e-12
        };
        assert!(is_near(&interval["intensity"], count(&|a, b| a != b), start.len() as f64));
        for (class, code) in
            (0..).zip(study.history.legend().classes().iter().map(|class| class.code.to_string()))
        {
            assert!(is_near(
                &interval["gain_intensity"][&code],
                count(&|a, b| a != b && b == class),
                count(&|_, b| b == class)
            ));
            assert!(is_near(
                &interval["loss_intensity"][&code],
                count(&|a, b| a != b && a == class),
                count(&|a, _| a == class)
            ));
        }
    }
    let built = 0.09 * change["intervals"][0]["growth"]["cells"].as_f64().unwrap();
    for division in ["ring", "direction", "zone"] {
        let rows = city.csv(&format!("out/tables/growth-by-{division}.csv"));
        let sum: f64 =
            rows.iter().filter(|row| row["from"] == "2000").map(|row| number(row, "new urban (ha)")).sum();
        assert!((sum - built).abs() < 1e-6, "{division}");
    }
    assert!(
        !std::fs::read_to_string(city.path("out/figures/flows-between-classes.svg"))
            .unwrap()
            .contains("Demo city")
    );
    city.assert_outputs_are_foreseen(landca::report::Contents::Change);
    city.succeed("repeat out");
    assert_eq!(city.json("repeat/change.json"), change);
    assert!(city.refusal("change edited.toml --centre 0,0").contains("off the grid"));
    assert!(city.refusal("change edited.toml --ring 0.5").contains("ring width"));
}

#[test]
fn drivers_reports_each_class_with_coefficients_and_a_variant_can_leave_a_driver_out() {
    let city = City::new();
    city.edit("\n[models.flat]\nkind = \"logistic\"\nwithout = [\"slope\"]\n");
    city.succeed("drivers edited.toml --scope all --model logistic");
    let influences = city.csv("out/tables/influence-by-change.csv");
    let slope = influences
        .iter()
        .find(|row| [&row["from"], &row["to"], &row["driver"]] == ["any", "urban", "slope"])
        .unwrap();
    assert!(number(slope, "95% low") < number(slope, "fall in AUC") && number(slope, "fall in AUC") != 0.0);
    assert!(
        influences.iter().any(|row| row["from"] != "any")
            && influences.iter().any(|row| row["to"] != "urban")
    );
    let has_slope = || {
        city.csv("out/tables/coefficients.csv")
            .into_iter()
            .find(|row| row["class"] == "urban" && row["input"] == "slope")
    };
    assert!(number(&has_slope().unwrap(), "95% high") < 0.0, "the demo city avoids steep land");
    city.assert_outputs_are_foreseen(landca::report::Contents::Drivers);

    city.succeed("drivers edited.toml --model flat");
    assert_eq!(has_slope(), None);
    let influences = city.csv("out/tables/influence-by-change.csv");
    assert!(influences.iter().all(|row| (number(row, "fall in AUC") == 0.0) == (row["driver"] == "slope")));
    city.edit("\n[model]\nwithout = \"slop\"\n");
    assert!(city.refusal(&format!("validate {PERIOD}")).contains("did you mean `slope`"));
}

#[test]
fn a_sweep_has_a_row_for_each_run_that_validate_agrees_with_and_resumes() {
    let city = City::new();
    let sweep = format!(
        "sweep {PERIOD} --model logistic --vary cell_size=60,120 --vary k=none,2 --vary samples=500 --seeds"
    );
    assert!(
        city.edit("")
            .succeed(&format!("{sweep} 1"))
            .contains("Runs: 4, of which 0 had finished earlier. Fits made: 2.")
    );
    // As if it had been killed while noting a run.
    let journal = std::fs::read(city.path("out/.landca-sweep.jsonl")).unwrap();
    std::fs::write(city.path("out/.landca-sweep.jsonl"), &journal[..journal.len() - 9]).unwrap();
    assert!(
        city.succeed(&format!("{sweep} 2"))
            .contains("Runs: 8, of which 3 had finished earlier. Fits made: 3.")
    );
    let rows = city.csv("out/tables/sweep.csv");
    let names: Vec<_> =
        rows.iter().map(|row| format!("{} {} {}", row["cell_size"], row["k"], row["seed"])).collect();
    assert_eq!(names[..5], ["60 none 1", "60 none 2", "60 2 1", "60 2 2", "120 none 1"]);
    city.assert_outputs_are_foreseen(landca::report::Contents::Sweep);
    assert!(city.edit("# Any edit may matter.").succeed(&format!("{sweep} 1")).contains("of which 0 had"));

    let study = std::fs::read_to_string(city.path("study.toml")).unwrap();
    std::fs::write(
        city.path("edited.toml"),
        format!("cell_size = 120\n{study}\n[model]\nkind = \"logistic\"\nk = 2\nsamples = 500"),
    )
    .unwrap();
    city.succeed(&format!("validate {PERIOD} --seed 2"));
    assert_eq!(city.json("out/metrics.json")["fom"], number(&rows[7], "fom"));

    city.edit("");
    for (vary, remedy) in [
        ("ridg=1,2", "did you mean `ridge`"),
        ("floor=0,1", "`floor` has no effect"),
        ("k=1,1", "given twice"),
        ("k=1,99", "from 0 to 20"),
        ("cell_size=60,-1", "positive number of metres"),
        ("seed=1,2", "number of seeds"),
    ] {
        let refusal = city.refusal(&format!("sweep {PERIOD} --model logistic --vary {vary}"));
        assert!(refusal.contains(remedy), "{vary}: {refusal}");
    }
}

#[test]
fn the_text_of_a_calibration_gives_the_run_that_it_tested() {
    let city = City::new();
    city.edit("\n[simulation]\nscope = \"all\"\nk = 9\ncosts = { forest = { urban = 0.5 } }\n[model]\nkind = \"logistic\"\nsamples = 900\n");
    city.succeed(&format!(
        "calibrate {PERIOD} --seeds 1 --vary k=1,9 --vary neighbourhood=3,7 --vary weights.urban=0.01,100"
    ));
    city.assert_outputs_are_foreseen(landca::report::Contents::Calibration);
    let calibration = city.json("out/calibration.json");
    assert_eq!(calibration["method"]["automaton"]["k"], 1.0);
    assert!(calibration["trials"].as_array().unwrap().iter().all(|trial| trial["to"].as_i64() <= Some(2010)));
    let texts =
        ["edited.toml", "out/calibration.toml"].map(|name| std::fs::read_to_string(city.path(name)).unwrap());
    std::fs::write(city.path("edited.toml"), texts.concat()).unwrap();
    city.succeed(&format!("validate {PERIOD} --model calibrated"));
    assert_eq!(city.json("out/run.json")["method"]["automaton"], calibration["method"]["automaton"]);
    assert_eq!(city.json("out/metrics.json")["fom"], calibration["test"]["candidates"][1]["fom"]);
    city.assert_outputs_are_foreseen(landca::report::Contents::Validation);
    assert!(city.refusal(&format!("calibrate {PERIOD} --vary ridge=1,2")).contains("a key of the automaton"));
}

#[test]
fn a_comparison_holds_one_rule_and_tabulates_classes_districts_and_epochs() {
    let city = City::new();
    city.edit("\n[zones]\nfile = \"plans/districts.tif\"\n[models.short]\nkind = \"ann\"\nepochs = 3\n");
    let compare = format!("compare {PERIOD} --models short,logistic --preset paper");
    assert!(city.succeed(&compare).contains("under different rules"));
    assert!(city.succeed(&format!("{compare} --rule deep-ca")).contains("All ran under one rule: deep-ca."));
    assert!(
        city.csv("out/tables/scores.csv")[..2]
            .iter()
            .all(|row| row["rule"] == "deep-ca" && row["scope"] == "urban")
    );
    let scores = &city.json("out/compare.json")["periods"][0]["models"][0];
    let of_short = |table: &str| {
        Vec::from_iter(
            city.csv(&format!("out/tables/{table}.csv")).into_iter().filter(|row| row["model"] == "short"),
        )
    };
    assert_eq!(of_short("agreement-by-class").len(), 2);
    let h = city
        .csv("out/tables/hits-and-errors.csv")
        .into_iter()
        .find(|row| row["measure"].starts_with("h:"))
        .unwrap();
    assert_eq!(number(&h, "short"), 100.0 * scores["hit_rate"].as_f64().unwrap());
    let epochs = of_short("training-by-epoch");
    assert!(
        epochs.len() == 3
            && epochs
                .iter()
                .all(|row| (0.6..1.0).contains(&number(row, "held-out accuracy"))
                    && number(row, "seconds") > 0.0)
    );
    let inset = city.csv("out/figures/inset-1.csv");
    let cells =
        |map: &str| inset.iter().filter(|row| row["map"] == map).map(|row| number(row, "cells")).sum::<f64>();
    assert_eq!(["observed 2020", "short", "logistic"].map(cells), [53.0 * 53.0; 3]);
    city.assert_outputs_are_foreseen(landca::report::Contents::Comparison);
}

#[test]
fn a_paper_of_several_classes_sets_the_scope_and_its_stored_model_keeps_it() {
    let city = City::new();
    city.edit("").succeed(&format!("validate {PERIOD} --model bp --preset paper"));
    assert_eq!(city.json("out/metrics.json")["scope"], "all");
    city.succeed("forecast edited.toml --to 2022 --model out/model.landca --out later");
    assert_eq!(city.json("later/run.json")["scope"], "all");
    city.edit("\n[simulation]\nscope = \"urban\"\n")
        .succeed(&format!("validate {PERIOD} --model bp --preset paper"));
    assert_eq!(city.json("out/metrics.json")["scope"], "urban");
}

#[test]
fn the_study_files_of_the_papers_fit_together_and_each_comparison_has_one_rule() {
    let city = City::new();
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/papers");
    let texts = folder.read_dir().unwrap().map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
    city.edit(&texts.collect::<String>()).succeed("check edited.toml");
    let mut study = landca::Study::open(city.path("edited.toml")).unwrap();
    for (rule, names) in [
        ("mscnn", &["branch-1", "branch-2", "branch-3", "mscnn-ca", "mscnn-logistic", "mscnn-ann"][..]),
        ("deep-ca", &["deep", "deep-logistic", "deep-maxent", "deep-ann"]),
        ("ann, steps not set", &["ann-ca", "bp-ca", "ga-bp-ca", "ga-bp-select"]),
    ] {
        for name in names {
            assert_eq!(study.method(Some(name), &Default::default()).unwrap().rule_name(), rule, "{name}");
        }
    }
}
