//! Pretrained weights: training, storing, and what they know of the places that they saw.

use ca_core::{FitNote, Grid, History, Learner, Progress, Scope, SuitabilityModel, Task, synthetic_city};
use ca_models::{Error, FittedModel, Preset, Pretrained, Pretraining};

use crate::{every, predict, tiny};

/// A synthetic city with cells of this `size`, at this `longitude` if any.
fn city(seed: u64, size: f64, longitude: Option<f64>) -> History {
    let city = synthetic_city(64, seed).unwrap();
    let grid = Grid::new(64, 64, size, size).unwrap();
    let grid = longitude.map_or(grid.clone(), |west| grid.with_extent([west, 10.0, west + 0.1, 10.1]));
    let empty = History::new(grid, city.legend().clone());
    city.years()
        .into_iter()
        .fold(empty, |history, year| history.with_map(year, city.map(year).unwrap().to_owned()).unwrap())
}

fn trained(folds: bool, cities: &[History]) -> Pretrained {
    let mut settings = Pretraining::default();
    (settings.steps, settings.folds) = (10, folds);
    let named: Vec<_> =
        cities.iter().zip(1..).map(|(city, number)| (format!("city {number}"), city.clone())).collect();
    settings.train(&named, Progress::NONE).unwrap().0
}

fn notes(model: &dyn SuitabilityModel, city: &History, year: i32) -> Vec<FitNote> {
    model.notes(&city.landscape(year).unwrap())
}

#[test]
fn the_shipped_weights_rank_growth_from_one_map_and_are_small() {
    let city = synthetic_city(128, 1).unwrap();
    let [before, after] = [2000, 2010].map(|year| ca_core::row_major(city.map(year).unwrap()));
    let transitions = ca_core::Transitions::new(Scope::Urban, city.legend()).unwrap();
    let outcome = |cell: u32| transitions.outcome(before[cell as usize], after[cell as usize]);
    let (cells, grew): (Vec<_>, Vec<_>) =
        every(1, &city).into_iter().filter_map(|cell| Some((cell, outcome(cell)?))).unzip();
    let scores = predict(&Pretrained::shipped(), &city, 2000, &cells);
    let auc = ca_metrics::auc(&scores.column(0).to_vec(), &grew).unwrap();
    assert!(auc > 0.8, "{auc}");
    assert!(Pretrained::shipped().to_bytes().unwrap().len() < 1 << 20);
}

#[test]
fn a_place_is_known_by_where_it_lies_or_by_its_maps() {
    let model = trained(false, &[city(1, 30.0, Some(5.0)), city(2, 30.0, None)]);
    let seen = |name: &str| vec![FitNote::SeenLater(name.into(), 2020)];
    assert_eq!(notes(&model, &city(3, 30.0, Some(5.05)), 2010), seen("city 1"));
    assert_eq!(notes(&model, &city(2, 30.0, None), 2010), seen("city 2"));
    assert_eq!(notes(&model, &city(1, 30.0, Some(5.0)), 2020), []);
    assert_eq!(notes(&model, &city(3, 30.0, Some(6.0)), 2010), []);
    assert!(matches!(
        notes(&model, &city(3, 1000.0, None), 2010)[..],
        [FitNote::UntrainedCellSize(1000.0, _)]
    ));
}

#[test]
fn cells_beyond_the_sizes_learned_from_score_as_the_nearest_of_those() {
    let model = trained(false, &[city(1, 30.0, None)]);
    let [fine, known, between, widest, coarse] = [10.0, 30.0, 60.0, 90.0, 250.0]
        .map(|size| predict(&model, &city(2, size, None), 2010, &[5, 900, 2080]));
    assert!(fine == known && known != between && between != widest && widest == coarse);
}

#[test]
fn a_seen_place_is_scored_by_weights_that_owe_it_nothing() {
    let [west, east] = [(1, -100.0), (2, 100.0)].map(|(seed, longitude)| city(seed, 30.0, Some(longitude)));
    let other_future = west.clone().with_map(2020, west.map(2015).unwrap().to_owned()).unwrap();
    let [model, other] = [&west, &other_future].map(|west| trained(true, &[west.clone(), east.clone()]));
    let cells = every(7, &west);
    assert_eq!(notes(&model, &west, 2010), [FitNote::HeldOut("city 1".into(), 2020)]);
    assert_eq!(predict(&model, &west, 2010, &cells), predict(&other, &west, 2010, &cells));
    assert_ne!(predict(&model, &west, 2020, &cells), predict(&other, &west, 2020, &cells));
}

#[test]
fn auto_does_without_weights_that_saw_its_future_and_a_stored_one_remembers_them() {
    let [seen, unseen] = [1, 2].map(|seed| city(seed, 30.0, None));
    let auto = tiny("auto", Preset::Default);
    let own = auto.clone().with_pretrained(trained(false, std::slice::from_ref(&seen))).unwrap();
    let fit = |settings: &ca_models::ModelSettings, city| {
        settings.fit(&Task::new(city, 2010, 5, Scope::Urban, 1).unwrap(), Progress::NONE).unwrap()
    };

    let left_out = fit(&own, &seen);
    assert!(left_out.notes.contains(&FitNote::PretrainedLeftOut("city 1".into(), 2020)));
    let without = fit(&auto.with("pretrained", false).unwrap(), &seen);
    let cells = every(7, &seen);
    assert_eq!(predict(&*left_out.model, &seen, 2010, &cells), predict(&*without.model, &seen, 2010, &cells));

    let stored = FittedModel::from_bytes(&fit(&own, &unseen).model.to_bytes().unwrap()).unwrap();
    assert_eq!(notes(&stored, &seen, 2010), [FitNote::SeenLater("city 1".into(), 2020)]);
}

#[test]
fn weights_are_the_same_on_any_number_of_threads_and_load_again() {
    let cities = [city(1, 30.0, None)];
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| trained(false, &cities).to_bytes().unwrap())
    });
    assert!(one == three && Pretrained::from_bytes(&one).unwrap().to_bytes().unwrap() == one);
    assert!(matches!(FittedModel::from_bytes(&one), Err(Error::IsPretrained)));
}

#[test]
fn a_city_without_growth_is_named() {
    let still = city(1, 30.0, None).until(2000);
    let message = Pretraining::default()
        .train(&[("Stillwater".into(), still)], Progress::NONE)
        .unwrap_err()
        .to_string();
    assert!(message.starts_with("Stillwater: `urban growth` is absent"), "{message}");
}
