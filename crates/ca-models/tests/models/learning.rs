//! Each kind learns what there is to learn, the same at any thread count.

use ca_core::{Driver, DriverKind, History, Learner, Progress, Scope, Task, row_major};
use ca_models::{ModelSettings, Preset, influences};

use crate::cities::{FARM, TOWN, WOOD, driven, empty, streets, zoned};
use crate::{brief, every, fit, predict};

/// Scores from 2015 for the cells that were neither town nor `class`, and whether they became `class` by 2020.
fn scores_and_outcomes(
    settings: &ModelSettings,
    city: &History,
    scope: Scope,
    class: u8,
) -> (Vec<f32>, Vec<bool>) {
    let (before, after) = (row_major(city.map(2015).unwrap()), row_major(city.map(2020).unwrap()));
    let mut cells = every(1, city);
    cells.retain(|&cell| ![class, TOWN].contains(&before[cell as usize]));
    let scores = predict(&*fit(settings, city, 2015, scope).model, city, 2015, &cells);
    let column = if scope == Scope::Urban { 0 } else { class.into() };
    (scores.column(column).to_vec(), cells.iter().map(|&cell| after[cell as usize] == class).collect())
}

#[test]
fn every_kind_recovers_a_known_driver_in_both_scopes() {
    for kind in ModelSettings::kinds() {
        for (scope, class) in [(Scope::Urban, TOWN), (Scope::All, WOOD)] {
            let (scores, changed) = scores_and_outcomes(
                &ModelSettings::new(kind, Preset::Default).unwrap(),
                &driven(),
                scope,
                class,
            );
            let auc = ca_metrics::auc(&scores, &changed).unwrap();
            println!("{kind} in scope {scope}: {auc:.3}");
            assert!(auc > 0.9, "{kind} in scope {scope} has an AUC of {auc}");
        }
    }
}

#[test]
fn the_centre_cell_lets_windowed_networks_learn_a_driver_that_varies_from_cell_to_cell() {
    for kind in ["cnn", "lenet", "mscnn", "deep-ca"] {
        let (scores, changed) =
            scores_and_outcomes(&brief(kind, 3000).with("epochs", 4).unwrap(), &zoned(), Scope::Urban, TOWN);
        let auc = ca_metrics::auc(&scores, &changed).unwrap();
        assert!(auc > 0.92, "{kind} has an AUC of {auc}");
    }
}

#[test]
fn where_only_the_order_of_growth_tells_deep_ca_beats_every_one_date_model() {
    let hit_share = |settings: &ModelSettings| {
        let (scores, changed) = scores_and_outcomes(settings, &streets(), Scope::Urban, TOWN);
        // Ties break at random.
        let mut order: Vec<usize> = (0..scores.len()).collect();
        order.sort_by_key(|&i| {
            (std::cmp::Reverse(scores[i].to_bits()), ca_core::Stream::new(1, "ties").bits(i as u64))
        });
        let quantity = changed.iter().filter(|&&changed| changed).count();
        order[..quantity].iter().filter(|&&i| changed[i]).count() as f64 / quantity as f64
    };
    let deep = hit_share(&brief("deep-ca", 3000).with("epochs", 6).unwrap());
    assert!(deep > 0.8, "deep-ca hit {deep}");
    for kind in ModelSettings::kinds().filter(|kind| !["deep-ca", "auto"].contains(kind)) {
        let one_date = hit_share(&brief(kind, 3000));
        assert!(one_date < deep - 0.15, "{kind} hit {one_date}, and deep-ca {deep}");
    }
}

#[test]
fn a_category_tells_a_linear_model_which_class_a_cell_becomes() {
    // Zones change at one rate, the even ones to town and the odd ones to wood.
    let zone = |(row, _): (usize, usize)| row % 12;
    let draws = ca_core::Stream::new(1, "lots");
    let map = |share: f32| {
        let class = |place: (usize, usize)| match draws.uniform((place.0 * 60 + place.1) as u64) {
            draw if draw < share => [TOWN, WOOD][zone(place) % 2],
            _ => FARM,
        };
        ndarray::Array2::from_shape_fn((60, 60), class)
    };
    let zones = ndarray::Array2::from_shape_fn((60, 60), |place| zone(place) as f32);
    let city = empty(60).with_driver(Driver::timeless("zone", DriverKind::Category, zones)).unwrap();
    let city = [(2010, 0.0), (2015, 0.2), (2020, 0.4)]
        .into_iter()
        .try_fold(city, |city, (year, share)| city.with_map(year, map(share)));
    let logistic = ModelSettings::new("logistic", Preset::Paper).unwrap();
    let (scores, changed) = scores_and_outcomes(&logistic, &city.unwrap(), Scope::All, WOOD);
    assert!(ca_metrics::auc(&scores, &changed) > Some(0.72));
}

#[test]
fn the_thread_count_changes_nothing() {
    let city = ca_core::synthetic_city(150, 1).unwrap();
    for kind in ModelSettings::kinds() {
        let on = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                predict(
                    &*fit(&brief(kind, 400), &city, 2015, Scope::Urban).model,
                    &city,
                    2015,
                    &every(41, &city),
                )
            })
        };
        assert_eq!(on(1), on(3), "{kind}");
    }
}

#[test]
fn influence_finds_the_driver_that_matters_and_its_direction() {
    let city = driven();
    for kind in ["auto", "cnn"] {
        let model = fit(&brief(kind, 4000), &city, 2015, Scope::Urban).model;
        let found = influences(
            &*model,
            &city.landscape(2015).unwrap(),
            city.map(2020).unwrap(),
            Scope::Urban,
            1,
            Progress::NONE,
        )
        .unwrap();
        let (access, noise) = (&found[0], &found[2]);
        assert!(access.importance > Some(0.2) && noise.importance < Some(0.03), "{kind}: {found:?}");
        assert!(
            access.response.last().unwrap().suitability > 5.0 * access.response[0].suitability,
            "{kind}: {access:?}"
        );
    }
}

#[test]
fn the_genetic_search_improves_and_keeps_the_driver_that_matters() {
    let settings = ModelSettings::new("ga-bp", Preset::Paper)
        .unwrap()
        .with("design", "plain")
        .unwrap()
        .with("select_drivers", true)
        .unwrap()
        .with("samples", 1500)
        .unwrap()
        .with("epochs", 5)
        .unwrap();
    let fit = fit(&settings, &driven(), 2015, Scope::Urban);
    let errors = &fit.curves[0].training;
    assert!(errors.is_sorted_by(|a, b| a >= b) && errors[errors.len() - 1] < errors[0] / 2.0, "{errors:?}");
    let left_out = |driver: &str| {
        fit.notes.iter().any(|note| note.to_string().contains(&format!("left out `{driver}`")))
    };
    assert!(!left_out("access") && left_out("noise"), "{:?}", fit.notes);
}

#[test]
fn a_driver_that_postdates_the_calibration_is_dropped_and_reported() {
    let late = Driver::dated("metro", DriverKind::Quantity, 2013, ndarray::Array2::zeros((96, 96)));
    let fit = fit(&brief("logistic", 500), &driven().with_driver(late).unwrap(), 2015, Scope::Urban);
    assert!(fit.notes.iter().any(|note| note.to_string().contains("`metro` was dropped")));
    assert_eq!(predict(&*fit.model, &driven(), 2015, &[5]).dim(), (1, 1));
}

#[test]
fn every_kind_can_be_cancelled() {
    let task = Task::new(&driven(), 2015, 5, Scope::Urban, 1).unwrap();
    for kind in ModelSettings::kinds() {
        let outcome = brief(kind, 400).fit(&task, Progress::new(&|_, _, _| std::ops::ControlFlow::Break(())));
        assert!(matches!(outcome, Err(ca_core::Error::Cancelled)), "{kind}");
    }
}

#[test]
fn every_number_refuses_nan_and_absurd_values_by_name() {
    for kind in ModelSettings::kinds() {
        for preset in [Preset::Default, Preset::Paper] {
            let settings = ModelSettings::new(kind, preset).unwrap();
            let numbers = settings
                .values()
                .as_object()
                .unwrap()
                .iter()
                .filter(|(name, value)| value.is_number() && *name != "patience");
            for ((name, _), bad) in numbers.flat_map(|setting| {
                [serde_json::Value::from(f64::NAN), (-1).into(), (1u64 << 60).into()]
                    .map(|bad| (setting, bad))
            }) {
                let message = settings.clone().with(name, bad).unwrap_err().to_string();
                assert!(message.contains(name), "{kind}: {message}");
            }
        }
    }
    let even = ModelSettings::new("mscnn", Preset::Paper).unwrap().with("window", 20).unwrap_err();
    assert_eq!(even.to_string(), "`window` is 20, but must be an odd number from 13 to 63");
}
