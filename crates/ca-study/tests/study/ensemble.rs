//! The realisation, the ensemble and the probabilities.

use std::sync::{Arc, Mutex};

use ca_core::{Cell, Landscape, SuitabilityModel, Zones, synthetic_city};
use ca_study::{Amount, Estimate, Incentive, NewLand, Protected, Scenario, Total};
use ndarray::Zip;

use super::*;

fn with_gain(history: &History, cells: usize, to: Year) -> OutlookSettings {
    let now = history.map(2020).unwrap().iter().filter(|&&class| class == URBAN).count();
    let mut settings = OutlookSettings::new(to);
    let amount = Amount::Cells((now + cells) as f64);
    settings.scenarios[0].demand.figures.push(Total { year: to, zone: None, classes: vec![URBAN], amount });
    settings
}

#[test]
fn the_probabilities_add_up_to_the_tables_in_each_zone_and_keep_to_policy_by_date() {
    let city = synthetic_city(96, 1).unwrap();
    let start = city.map(2020).unwrap();
    let halves = Array2::from_shape_fn((96, 96), |(row, _)| u16::from(row < 48));
    let west = Array2::from_shape_fn((96, 96), |(_, col)| col < 40);
    for scope in [Scope::Urban, Scope::All] {
        let zones = Zones::new(vec!["south".into(), "north".into()], halves.clone()).ok();
        let mut settings = OutlookSettings { scope, zones, ..with_gain(&city, 900, 2035) };
        settings.scenarios[0]
            .protected
            .push(Arc::new(Protected::new("west", west.clone()).during(None, Some(2025))));
        let result = forecast(&city, settings, &nearby(scope));
        let (ensemble, chances) =
            (result.baseline().ensemble.as_ref().unwrap(), result.baseline().chances.as_ref().unwrap());
        let cells = |probabilities: &Array2<f32>, is_counted: &dyn Fn((usize, usize)) -> bool| -> f64 {
            let counted =
                probabilities.indexed_iter().filter(|&(place, _)| start[place] != URBAN && is_counted(place));
            counted.map(|(_, &probability)| f64::from(probability)).sum()
        };
        for (zone, Estimate { mean, low, high, .. }) in (0..).zip(&ensemble.taken_by_zone) {
            assert!(
                (0.09 * cells(&chances.urban, &|place| halves[place] == zone) - mean).abs() < 0.01,
                "{scope}"
            );
            assert!(low < mean && mean < high);
        }
        let [(2025, early), (2030, later)] = &Vec::from_iter(chances.earlier())[..] else { panic!() };
        assert!(
            (cells(early, &|_| true) - 300.0).abs() < 3.0 && (cells(later, &|_| true) - 600.0).abs() < 3.0,
            "{scope}"
        );
        assert!(cells(early, &|place| west[place]) == 0.0 && cells(later, &|place| west[place]) > 10.0);
        assert!(
            Zip::from(early)
                .and(later)
                .and(start)
                .all(|early, later, &class| class == URBAN || early <= later)
        );
    }
}

/// Records the year and the urban cells of each landscape that it is asked about.
struct Recording(Arc<Mutex<Vec<(Year, usize)>>>);

impl SuitabilityModel for Recording {
    fn predict(
        &self,
        land: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> ca_core::Result<Array2<f32>> {
        self.0
            .lock()
            .unwrap()
            .push((land.year(), land.map().iter().filter(|&&class| class == URBAN).count()));
        ca_features::Null::Share(Scope::Urban).predict(land, cells, progress)
    }
}

#[test]
fn the_realisation_asks_the_model_about_its_own_map_once_a_calibration_interval() {
    let city = synthetic_city(96, 1).unwrap();
    let asked = Arc::new(Mutex::new(Vec::new()));
    let settings = OutlookSettings { calibrate_from: Some(2015), ..with_gain(&city, 400, 2040) };
    forecast(&city, settings, &Method::ready("", Recording(asked.clone())));
    let asked = asked.lock().unwrap();
    assert_eq!(*asked, [0, 1, 2, 3].map(|stage| (2020 + 5 * stage as Year, asked[0].1 + 100 * stage)));
}

#[test]
fn a_realisation_takes_from_a_class_what_its_rate_says_whether_below_or_above_one() {
    let city = synthetic_city(192, 1).unwrap();
    let start = city.map(2020).unwrap();
    let of_forest = |map: &Array2<u8>| {
        Zip::from(start)
            .and(map)
            .fold(0.0, |sum, &then, &now| sum + f64::from((then, now) == (FOREST, URBAN)))
    };
    let mut settings = OutlookSettings { runs: 0, ..with_gain(&city, 3000, 2040) };
    let rates = [0.0, 0.3, 2.0];
    for rate in rates {
        let mut scenario = settings.scenarios[0].clone();
        scenario.demand.rates.push((FOREST, URBAN, rate));
        settings.scenarios.push(scenario);
    }
    let result = forecast(&city, settings, &nearby(Scope::Urban));
    assert!(of_forest(&result.baseline().simulated) > 100.0);
    for (future, rate) in result.results()[1..].iter().zip(rates) {
        let [likeliest, realised] = [&future.simulated, &future.realisation.map].map(of_forest);
        assert!((realised - likeliest).abs() <= 0.06 * likeliest, "{rate}: {realised} against {likeliest}");
    }
}

#[test]
fn one_map_and_a_figure_give_a_realisation_and_an_ensemble_like_those_of_many_cities() {
    let city = synthetic_city(192, 1).unwrap();
    let one = History::new(city.grid().clone(), city.legend().clone())
        .with_map(2020, city.map(2020).unwrap().to_owned())
        .unwrap();
    let result = forecast(&one, with_gain(&one, 2000, 2040), &nearby(Scope::Urban));
    let future = result.baseline();
    assert!((4.0..8.0).contains(&future.realisation.new_land.outlying) && future.new_land.outlying < 1.0);
    assert!(future.ensemble.is_some() && future.demand_range().is_none());
}

#[test]
fn compactness_orders_every_measure_and_a_new_town_is_built_in_the_random_runs_too() {
    let city = synthetic_city(192, 1).unwrap();
    let start = city.map(2020).unwrap();
    let distance = ca_core::distance_to(start, city.grid(), |&class| class > FOREST).unwrap();
    let inner =
        distance.indexed_iter().filter(|((row, col), _)| (8..184).contains(row) && (8..184).contains(col));
    let (far, _) = inner.max_by(|a, b| a.1.total_cmp(b.1)).unwrap();
    let site =
        Array2::from_shape_fn(start.dim(), |(row, col)| row.abs_diff(far.0).max(col.abs_diff(far.1)) < 8);
    let mut settings = with_gain(&city, 1500, 2030);
    let base = settings.scenarios[0].clone();
    settings.scenarios.extend([
        Scenario { compactness: 0.7, ..base.clone() },
        Scenario { compactness: -0.7, ..base.clone() },
        Scenario { incentives: vec![Arc::new(Incentive::new("town", site.clone(), 1000.0))], ..base },
    ]);
    let result = forecast(&city, settings, &Method::ready("", ca_features::Null::Nearest(Scope::Urban)));
    let [usual, compact, scattered, town] = result.results() else { panic!() };
    let measures =
        |land: NewLand<Estimate>| [land.distance.mean, land.outlying.mean, land.open_surroundings.mean];
    let [low, middle, high] =
        [compact, usual, scattered].map(|future| measures(future.ensemble.as_ref().unwrap().new_land));
    assert!(
        (0..3).all(|measure| low[measure] < middle[measure] && middle[measure] < high[measure]),
        "{low:?} {middle:?} {high:?}"
    );
    assert!(compact.cells_moved > 100 && scattered.cells_moved > 100);
    let built = Zip::from(&town.realisation.map)
        .and(&site)
        .fold(0, |sum, &class, &inside| sum + usize::from(inside && class == URBAN));
    assert!(built > 150, "{built}");
}

#[test]
fn runs_draw_projected_demand_from_its_range_only_when_asked() {
    let city = synthetic_city(96, 1).unwrap();
    let taken = |vary_demand| {
        let result = forecast(
            &city,
            OutlookSettings { vary_demand, runs: 40, ..OutlookSettings::new(2025) },
            &nearby(Scope::Urban),
        );
        (result.baseline().ensemble.as_ref().unwrap().taken, result.baseline().demand_range().unwrap())
    };
    let ((fixed, _), (varied, [low, high])) = (taken(false), taken(true));
    assert!(fixed.high - fixed.low < 1e-6);
    assert!(
        (varied.low / low - 1.0).abs() < 0.1 && (varied.high / high - 1.0).abs() < 0.1,
        "{varied:?} {low} {high}"
    );
    let given = OutlookSettings { vary_demand: true, ..with_gain(&city, 100, 2025) };
    assert!(Outlook::new(&city, given).unwrap_err().to_string().starts_with("`vary_demand` has no effect"));
}

#[test]
fn the_range_of_demand_is_explained_once_and_given_again_only_where_it_differs() {
    let mut settings = OutlookSettings { runs: 0, ..OutlookSettings::new(2025) };
    let mut fast = Scenario::new("fast");
    fast.demand.pace = Some(2.0);
    settings.scenarios.extend([Scenario { compactness: 0.5, ..Scenario::new("compact") }, fast]);
    let result = forecast(&synthetic_city(96, 1).unwrap(), settings, &nearby(Scope::Urban));
    let notes = result.notes.iter().map(ToString::to_string);
    let ranges = Vec::from_iter(notes.filter(|note| note.contains("80% range")));
    assert_eq!(ranges.len(), 2, "{ranges:?}");
    assert!(ranges[0].starts_with("Projected demand is uncertain"), "{ranges:?}");
    assert!(ranges[1].starts_with("fast: the 80% range"), "{ranges:?}");
}
