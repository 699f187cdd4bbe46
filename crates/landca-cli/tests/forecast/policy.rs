//! Policy, scenarios and chance, through the library.

use std::sync::Arc;

use landca::core::{Constraints, Driver, History, Progress, Scope, Stream, Zones, synthetic_city};
use landca::models::{AllocatorKind, AutomatonSettings, ModelSettings, Null, Preset, Rule};
use landca::{Amount, Forecast, Incentive, Method, Outlook, OutlookSettings, Protected, Scenario, Total};
use ndarray::{Array2, Zip};

const SIDE: usize = 64;
/// Class indices of the synthetic city.
const FARMLAND: u8 = 0;
const FOREST: u8 = 1;
const URBAN: u8 = 3;

fn forecast(city: &History, settings: OutlookSettings, method: &Method) -> Forecast {
    Outlook::new(city, settings).unwrap().forecast(method, Progress::NONE).unwrap()
}

fn cells(test: impl Fn(usize, usize) -> bool) -> Array2<bool> {
    Array2::from_shape_fn((SIDE, SIDE), |(row, col)| test(row, col))
}

fn logistic() -> Method {
    ModelSettings::new("logistic", Preset::Default).unwrap().into()
}

#[test]
fn no_allocator_changes_a_protected_cell_makes_a_forbidden_change_or_misses_a_zones_demand() {
    let city = synthetic_city(SIDE, 2).unwrap();
    let (start, halves) = (city.map(2020).unwrap(), cells(|row, _| row < SIDE / 2).mapv(u16::from));
    let urban_in = |map: &Array2<u8>, zone| {
        Zip::from(map).and(&halves).fold(0, |sum, &c, &z| sum + u64::from(c == URBAN && z == zone))
    };
    for case in 0..64 {
        let draw = |key: u64, below: u64| Stream::new(case, "policy").bits(key) % below;
        let area = |key: u64| {
            let (from, inside) = (2018 + draw(key, 10) as i32, |row, col| {
                draw(1000 * key + (row / 8 * 8 + col / 8) as u64, 5) == 0
            });
            let until = (draw(key + 1, 3) > 0).then(|| from + draw(key + 2, 6) as i32);
            Arc::new(Protected::new("", cells(inside)).during(Some(from), until))
        };
        let mut scenario = Scenario { protected: vec![area(10), area(20)], ..Scenario::new("") };
        let mut wanted = Vec::new();
        for (year, zone) in [(2024, 0), (2024, 1), (2030, 0), (2030, 1)] {
            let total = urban_in(&start.to_owned(), zone)
                + if year == 2024 { 0 } else { 60 }
                + draw(year as u64 + u64::from(zone), 60);
            let amount = Amount::Cells(total as f64);
            scenario.demand.figures.push(Total { year, zone: Some(zone), classes: vec![URBAN], amount });
            wanted.push((f64::from(year), zone, total));
        }
        let scope = [Scope::Urban, Scope::All][case as usize % 2];
        let allow = (draw(1, 2) == 0).then(|| vec![(FOREST, FARMLAND), (FARMLAND, URBAN)]);
        let allowed = Constraints { allow: allow.clone(), ..Constraints::default() }
            .transitions(city.legend())
            .unwrap();
        let settings = OutlookSettings {
            scope,
            allow,
            seed: case,
            runs: 2,
            zones: Some(Zones::new(vec!["south".into(), "north".into()], halves.clone()).unwrap()),
            scenarios: vec![scenario.clone()],
            ..OutlookSettings::new(2030)
        };
        let allocator = [
            AllocatorKind::Ranked,
            AllocatorKind::Roulette,
            AllocatorKind::Threshold,
            AllocatorKind::Patches,
        ][case as usize / 2 % 4];
        let mut recipe = AutomatonSettings {
            allocator,
            ..[Rule::Plain, Rule::Mscnn, Rule::DeepCa][draw(2, 3) as usize].into()
        };
        recipe.clear_inactive(&landca::core::Transitions::new(scope, city.legend()).unwrap());
        let result = forecast(&city, settings, &Method::ready("", Null::Share(scope)).with_recipe(recipe));

        let future = result.baseline();
        for (steps, end) in
            [(&future.steps, &future.simulated), (&future.realisation.steps, &future.realisation.map)]
        {
            let mut map = start.to_owned();
            for step in steps {
                let (before, year) = (map.clone(), step.year as i32);
                step.apply(&mut map);
                for (place, &from) in before.indexed_iter().filter(|(place, from)| map[*place] != **from) {
                    let holds = |area: &Arc<Protected>| {
                        area.from <= Some(year) && area.until.is_none_or(|until| year <= until)
                    };
                    assert!(
                        !scenario.protected.iter().any(|area| holds(area) && area.cells[place]),
                        "case {case}"
                    );
                    assert!(allowed[(from.into(), map[place].into())], "case {case}");
                }
                for (_, zone, total) in wanted.iter().filter(|(year, ..)| *year == step.year) {
                    assert_eq!(urban_in(&map, *zone), *total, "case {case}");
                }
            }
            assert_eq!((steps.len(), &map), (10, end));
        }
    }
}

#[test]
fn protection_holds_from_its_first_year_to_its_last_and_no_longer() {
    let city = synthetic_city(SIDE, 1).unwrap();
    let west = Protected::new("", cells(|_, col| col < 32)).during(Some(2023), Some(2025));
    let mut settings = OutlookSettings::new(2027);
    settings.scenarios[0].protected.push(Arc::new(west));
    let result = forecast(&city, settings, &Method::ready("", Null::Constant(Scope::Urban)));
    let in_west =
        result.baseline().steps.iter().map(|step| step.changes.iter().any(|change| change.cell % 64 < 32));
    assert_eq!(Vec::from_iter(in_west), [true, true, false, false, false, true, true]);
}

#[test]
fn a_policy_that_touches_nothing_changes_nothing() {
    let city = synthetic_city(SIDE, 1).unwrap();
    let built = city.map(2020).unwrap().mapv(|class| class == URBAN);
    let idle = Scenario {
        protected: vec![Arc::new(Protected::new("", built).during(Some(2024), Some(2027)))],
        ..Scenario::new("idle")
    };
    for rule in [Rule::Plain, Rule::Mscnn] {
        let settings = OutlookSettings {
            runs: 4,
            scenarios: vec![Scenario::new(""), idle.clone()],
            ..OutlookSettings::new(2030)
        };
        let both = forecast(&city, settings, &logistic().with_recipe(rule.into()));
        let [plain, idle] = both.results() else { panic!() };
        assert_eq!(plain.simulated, idle.simulated);
        assert_eq!(plain.chances.as_ref().unwrap().urban, idle.chances.as_ref().unwrap().urban);
    }
}

#[test]
fn an_incentive_and_a_new_road_draw_growth_only_once_they_arrive() {
    let city = synthetic_city(SIDE, 1).unwrap();
    let roads: &Driver = city.drivers().iter().find(|driver| driver.name() == "distance_to_roads").unwrap();
    let only_north = Array2::from_shape_fn((SIDE, SIDE), |(row, _)| if row < 32 { 0.0 } else { 1e5 });
    let north = cells(|row, _| row < 32);
    let incentive = Incentive::new("", north, 50.0).during(Some(2026), None);
    let scenarios = vec![
        Scenario::new(""),
        Scenario { incentives: vec![Arc::new(incentive)], ..Scenario::new("incentive") },
        Scenario { drivers: vec![roads.clone().with_version(2025, only_north)], ..Scenario::new("road") },
    ];

    let result = forecast(&city, OutlookSettings { scenarios, ..OutlookSettings::new(2030) }, &logistic());
    let in_north = |steps: &[landca::Step]| {
        steps.iter().flat_map(|step| &step.changes).filter(|change| change.cell < 32 * 64).count()
    };
    for future in &result.results()[1..] {
        assert_eq!(future.steps[..5], result.baseline().steps[..5]);
        assert!(in_north(&future.steps[5..]) > in_north(&result.baseline().steps[5..]), "{}", future.name);
    }
    assert!(result.baseline().unfamiliar.is_none());
    let far_from_roads = result.results()[2].unfamiliar.as_ref().unwrap();
    let is_open_in_south = |(row, _): (usize, usize), class: u8| row >= 32 && class <= FOREST;
    assert!(
        Zip::indexed(&far_from_roads.drivers)
            .and(city.map(2020).unwrap())
            .all(|at, &count, &class| (count == 1) == is_open_in_south(at, class))
    );
}
