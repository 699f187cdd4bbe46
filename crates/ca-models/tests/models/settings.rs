//! Every setting has an effect or is refused, and what cannot be fitted is refused before any work.

use ca_core::{Error, History, Learner, Method, Progress, Scope, Task};
use ca_models::{AnnConfig, AutoConfig, CnnConfig, ModelSettings, MscnnConfig, Optimiser, Preset};
use serde_json::{Value, json};

use crate::cities::{driven, streets};
use crate::{changed, every, predict, tiny};

fn task(city: &History, year: i32) -> Task {
    Task::new(city, year, 5, Scope::Urban, 1).unwrap()
}

/// Two values of a setting, of which the test takes the first that is not the present one.
fn other_values(name: &str, present: &Value) -> [Value; 2] {
    let pair = match (name, present) {
        (_, Value::Bool(_)) => json!([true, false]),
        (_, Value::Array(widths)) => json!([vec![4; widths.len()], vec![5; widths.len()]]),
        ("inputs", _) => json!(["paper", "context"]),
        ("design", _) => json!(["plain", "focused"]),
        ("optimiser", _) => json!(["sgd", "adam"]),
        ("activation", _) => json!(["tanh", "relu"]),
        ("loss", _) => json!(["cross-entropy", "squared-error"]),
        ("window", _) => json!([15, 13]),
        ("kernel", _) => json!([5, 3]),
        ("samples" | "least_steps", _) => json!([60, 61]),
        ("patience" | "tiles", _) => json!([0, 1]),
        ("branch" | "dates" | "fewest_dates" | "depth" | "generations" | "rounds", _) => json!([2, 3]),
        (
            "knots" | "population" | "trees" | "leaf" | "batch" | "epochs" | "hidden" | "memory"
            | "svm_vectors",
            _,
        ) => {
            json!([7, 8])
        }
        _ => json!([0.125, 0.25]),
    };
    serde_json::from_value(pair).unwrap()
}

#[test]
fn every_setting_of_every_kind_changes_the_predictions_or_is_refused() {
    let city = driven();
    let task = task(&city, 2015);
    let scores = |settings: &ModelSettings| {
        settings
            .fit(&task, Progress::NONE)
            .map(|fit| predict(&*fit.model, &city, 2015, &every(1, &city)[..200]))
    };
    let mut without_effect = Vec::new();
    for (kind, preset) in
        ModelSettings::kinds().flat_map(|kind| [(kind, Preset::Default), (kind, Preset::Paper)])
    {
        let base =
            changed(tiny(kind, preset), json!({ "samples": 100, "epochs": 2, "tiles": 16, "leaf": 2 }));
        let usual = scores(&base).unwrap();
        let mut refused = Vec::new();
        for name in base.names() {
            // Patience shows only where the validation loss rises.
            // At the higher rate, MSCNN's branches of the paper's size learn nothing at all.
            let rate = if (kind, preset) == ("mscnn", Preset::Paper) { 0.01 } else { 0.1 };
            let unsteady = json!({ "epochs": 12, "activation": "tanh", "batch": 8, "anneal": false, "optimiser": "adam", "learning_rate": rate });
            let mut base = if name == "patience" { changed(base.clone(), unsteady) } else { base.clone() };
            if name == "patience" && base.values()["design"] == "random" {
                base = base.with("design", "plain").unwrap();
            }
            let usual = if name == "patience" { scores(&base).unwrap() } else { usual.clone() };
            let present = &base.values()[&name];
            let other = other_values(&name, present).into_iter().find(|value| value != present).unwrap();
            let settings = base.clone().with(&name, other).unwrap();
            match scores(&settings) {
                Ok(found) => {
                    without_effect.extend((found == usual).then(|| format!("{name} of {kind} {preset:?}")))
                }
                Err(Error::NoEffect { name: named, .. }) if named == name => {
                    assert!(matches!(settings.check(&task), Err(Error::NoEffect { .. })));
                    refused.push(name);
                }
                // Its effect is to overrule `epochs`.
                Err(Error::NoEffect { name: named, .. })
                    if (&*name, &*named) == ("least_steps", "epochs") => {}
                Err(error) => panic!("`{name}` of {kind} {preset:?}: {error}"),
            }
        }
        let expected: &[&str] = match (kind, preset) {
            ("maxent", _) => &["validation_share"],
            ("deep-ca", _) => &["fewest_dates", "momentum"],
            ("ann" | "bp" | "ga-bp" | "cnn", Preset::Paper) => &["changed_share"],
            ("logistic" | "forest" | "auto", _) | (_, Preset::Paper) => &[],
            _ => &["momentum"],
        };
        refused.sort();
        assert_eq!(refused, expected, "{kind} {preset:?}");
    }
    assert!(without_effect.is_empty(), "{without_effect:?}");
}

#[test]
fn no_preset_is_refused_and_none_records_a_setting_without_effect() {
    for kind in ModelSettings::kinds() {
        for preset in [Preset::Default, Preset::Paper] {
            let settings = ModelSettings::new(kind, preset).unwrap();
            // One has drivers, and the other none.
            for city in [driven(), streets()] {
                settings.check(&task(&city, 2015)).unwrap();
                changed(settings.clone(), settings.values().clone()).check(&task(&city, 2015)).unwrap();
                assert!((1..2 << 30).contains(&settings.memory(&task(&city, 2015))), "{kind} {preset:?}");
            }
            assert_eq!(settings.values().get("momentum").is_some(), settings.values()["optimiser"] == "sgd");
        }
    }
}

#[test]
fn a_setting_that_the_task_leaves_without_effect_is_refused_and_not_stored() {
    let refuses = |kind, changes, task: &Task| match changed(tiny(kind, Preset::Default), changes).check(task)
    {
        Ok(()) => None,
        Err(Error::NoEffect { name, .. }) => Some(name),
        Err(error) => panic!("{error}"),
    };
    let long = task(&driven(), 2015);
    let all_classes = Task::new(&driven(), 2015, 5, Scope::All, 1).unwrap();
    assert_eq!(refuses("auto", json!({ "pretrained": false }), &all_classes).unwrap(), "pretrained");
    assert_eq!(
        refuses("ga-bp", json!({ "select_drivers": true }), &task(&streets(), 2015)).unwrap(),
        "select_drivers"
    );
    assert_eq!(refuses("ga-bp", json!({ "generations": 1, "mutation": 0.5 }), &long).unwrap(), "mutation");
    assert_eq!(refuses("deep-ca", json!({ "dates": 4 }), &long).unwrap(), "dates");
    assert_eq!(refuses("ann", json!({ "epochs": 2, "least_steps": 900 }), &long).unwrap(), "epochs");

    let auto = tiny("auto", Preset::Default);
    let is_stored =
        |task| auto.fit_model(task, Progress::NONE).unwrap().settings().get("pretrained").is_some();
    assert_eq!([&long, &all_classes].map(is_stored), [true, false]);
}

#[test]
fn a_config_is_its_named_settings_and_reports_all_its_problems() {
    let mut config = MscnnConfig::paper();
    config.network.window = 15;
    config.network.training = config.network.training.with_epochs(4);
    // The preset's own momentum is not the user's mistake.
    config.network.training.optimiser = Optimiser::Adam;
    let changes = json!({ "window": "15", "epochs": " 4", "channels": ["16", 32], "svm_c": "1.0", "optimiser": "adam" });
    let named = changed(ModelSettings::new("mscnn", Preset::Paper).unwrap(), changes);
    assert_eq!(json!(Method::from(config.clone())), json!(Method::from(named)));
    assert_eq!(serde_json::from_value::<MscnnConfig>(json!(config)).unwrap(), config);
    assert!(ModelSettings::from(config.clone()).problems().is_empty());

    config.svm_c = f64::NAN;
    config.network.window = 14;
    config.network.training.momentum = 0.9;
    let message = ModelSettings::from(config).check(&task(&driven(), 2015)).unwrap_err().to_string();
    let starts = ["`svm_c` is NaN", "`window` is 14", "`momentum` has no effect unless `optimiser` is `sgd`"];
    assert!(starts.iter().all(|start| message.lines().any(|line| line.starts_with(start))), "{message}");

    let mut auto = AutoConfig::default();
    auto.samples = 3;
    let outcome = ModelSettings::from(auto).fit(&task(&driven(), 2015), Progress::NONE);
    assert!(matches!(outcome, Err(Error::Setting { name, .. }) if name == "samples"));
}

#[test]
fn least_steps_adds_epochs_unless_epochs_alone_is_named() {
    let epochs = |settings: ModelSettings| {
        let settings = changed(settings, json!({ "samples": 100, "patience": 0 }));
        settings.fit(&task(&driven(), 2015), Progress::NONE).unwrap().curves[0].training.len()
    };
    let ann = ModelSettings::from(AnnConfig::default());
    assert_eq!(epochs(ann.clone().with("least_steps", 30).unwrap()), 30);
    assert_eq!(epochs(ann.with("epochs", 3).unwrap()), 3);
}

#[test]
fn the_check_refuses_too_few_dates_no_change_and_a_huge_layer() {
    let city = driven();
    let still = city.until(2000).with_map(2005, city.map(2000).unwrap().to_owned()).unwrap();
    for kind in ModelSettings::kinds() {
        let outcome = ModelSettings::new(kind, Preset::Default).unwrap().check(&task(&still, 2005));
        match kind {
            "deep-ca" => assert!(matches!(outcome, Err(Error::TooFewDates { needed: 3, .. }))),
            _ => assert!(matches!(outcome, Err(Error::NoChange { changed: 0, .. })), "{kind}"),
        }
    }
    for (kind, layers) in [("mscnn", 2), ("cnn", 3), ("deep-ca", 3)] {
        let wide =
            ModelSettings::new(kind, Preset::Default).unwrap().with("channels", vec![4096; layers]).unwrap();
        let message = wide.check(&task(&city, 2015)).unwrap_err().to_string();
        assert!(message.contains("use fewer channels"), "{kind}: {message}");
    }
}

#[test]
fn memory_counts_the_batch_that_the_samples_can_fill_on_any_number_of_threads() {
    let task = task(&driven(), 2015);
    let memory = |samples, threads| {
        let mut config = CnnConfig::default();
        config.window = 63;
        config.training.batch = 16_384;
        config.sampling.samples = samples;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| ModelSettings::from(config).memory(&task))
    };
    // At least 2,400 windows are trained on, and the first layer alone has 16 channels.
    assert!(memory(5000, 1) > 2400 * 63 * 63 * 16 * 4);
    assert!(memory(100, 1) < memory(5000, 1) / 5);
    assert_eq!(memory(5000, 1), memory(5000, 3));
}
