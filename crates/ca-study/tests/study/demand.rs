//! How much is asked for.

use std::sync::Arc;

use ca_core::{class_totals, synthetic_city};
use ca_study::{Amount, DemandNote, Note, Projection, Protected, Total};

use super::*;

const PROJECTIONS: [Projection; 3] = [Projection::Damped, Projection::Markov, Projection::Trend];

fn projected(history: &History, scope: Scope, projection: Projection, to: Year) -> Forecast {
    let mut settings = OutlookSettings { scope, ..OutlookSettings::new(to) };
    settings.scenarios[0].demand.projection = projection;
    forecast(history, settings, &nearby(scope))
}

fn urban(forecast: &Forecast) -> usize {
    count(forecast.baseline().simulated.view(), URBAN)
}

/// In ten years 900 cells of water were filled, and 100 of 1,000 farm cells built on.
fn reclaiming() -> History {
    town(&[
        (2000, &[(URBAN, 500), (WATER, 2000), (FARM, 1000)]),
        (2010, &[(URBAN, 1400), (WATER, 1100), (URBAN, 100), (FARM, 900)]),
    ])
}

#[test]
fn growth_on_water_or_protected_land_is_not_moved_onto_farmland() {
    for scope in [Scope::Urban, Scope::All] {
        assert_eq!(urban(&projected(&reclaiming(), scope, Projection::Markov, 2020)), 1500 + 90);
        assert_eq!(urban(&projected(&reclaiming(), scope, Projection::Trend, 2020)), 1500 + 100);

        // Half of the farmland's growth was in what is now a reserve, which leaves 50 of 950 and then 47 of 900.
        let reserve = Array2::from_shape_fn((100, 100), |(row, col)| row == 25 && col < 50);
        let mut settings = OutlookSettings { scope, ..OutlookSettings::new(2020) };
        settings.scenarios[0].protected.push(Arc::new(Protected::new("reserve", reserve)));
        settings.scenarios[0].demand.projection = Projection::Markov;
        assert_eq!(urban(&forecast(&reclaiming(), settings, &nearby(scope))), 1500 + 47);
    }
}

#[test]
fn a_validation_places_only_the_gain_that_was_reachable_and_says_so() {
    for scope in [Scope::Urban, Scope::All] {
        let evaluation = validate(
            &reclaiming(),
            TrialSettings { scope, ..TrialSettings::new(2000, 2010) },
            &nearby(scope),
        );
        let scores = &evaluation.best().scores;
        assert_eq!((scores.hits + scores.false_alarms, scores.hits + scores.misses), (100, 1000));
        assert_eq!(evaluation.notes()[0], Note::BarredGrowth(0.9, (2000, 2010)));
        assert!(evaluation.nulls.iter().all(|null| null.fom <= Some(0.1)));
    }
}

#[test]
fn urban_land_that_shrank_is_not_projected_to_grow() {
    let history =
        town(&[(2000, &[(URBAN, 1000), (FARM, 3000)]), (2010, &[(FARM, 400), (URBAN, 900), (FARM, 2700)])]);
    for (scope, projection) in
        [Scope::Urban, Scope::All].into_iter().flat_map(|scope| PROJECTIONS.map(|own| (scope, own)))
    {
        let result = projected(&history, scope, projection, 2030);
        assert!(urban(&result) <= 900, "{scope} {projection:?}");
        assert!(result.notes.contains(&Note::Demand(DemandNote::Shrinking(Vec::new()))));
    }
}

#[test]
fn the_totals_of_a_year_do_not_depend_on_the_last_year() {
    let city = synthetic_city(96, 3).unwrap();
    for (scope, projection) in
        [Scope::Urban, Scope::All].into_iter().flat_map(|scope| PROJECTIONS.map(|own| (scope, own)))
    {
        let in_2024 = |to| {
            let mut map = city.map(2020).unwrap().to_owned();
            projected(&city, scope, projection, to).baseline().steps[..4]
                .iter()
                .for_each(|step| step.apply(&mut map));
            class_totals(map.view(), city.legend())
        };
        assert_eq!([in_2024(2031), in_2024(2050)], [in_2024(2024), in_2024(2024)], "{scope} {projection:?}");
    }
}

#[test]
fn a_projection_or_an_extrapolation_stops_where_land_runs_out_and_a_figure_fails() {
    let history = town(&[(2000, &[(WATER, 1000), (URBAN, 2000)]), (2010, &[(WATER, 1000), (URBAN, 6000)])]);
    for scope in [Scope::Urban, Scope::All] {
        let result = projected(&history, scope, Projection::Trend, 2030);
        assert_eq!(urban(&result), 9000);
        assert!(result.notes.contains(&Note::Demand(DemandNote::OutOfLand(Vec::new()))));
        assert!(
            result.notes.contains(&Note::Depleted("forest".into(), [3000.0, 0.0])),
            "{scope} {:?}",
            result.notes
        );

        let with_figure = |cells| {
            let mut settings = OutlookSettings { scope, ..OutlookSettings::new(2030) };
            settings.scenarios[0].demand.figures.push(Total {
                year: 2011,
                zone: None,
                classes: vec![URBAN],
                amount: Amount::Cells(cells),
            });
            Outlook::new(&history, settings)
        };
        assert_eq!(
            urban(&with_figure(7000.0).unwrap().forecast(&nearby(scope), Progress::NONE).unwrap()),
            9000
        );
        let refusal = with_figure(10_001.0).unwrap_err().to_string();
        assert!(refusal.contains("from 2010 to 2011") && refusal.contains("falls short"), "{refusal}");
    }
}

#[test]
fn a_falling_population_builds_nothing_and_stops_nothing() {
    for scope in [Scope::Urban, Scope::All] {
        let mut settings = OutlookSettings { scope, ..OutlookSettings::new(2040) };
        let people = [(2010, 1000.0), (2020, 1200.0), (2030, 900.0)];
        let figure =
            |(year, people)| Total { year, zone: None, classes: vec![URBAN], amount: Amount::People(people) };
        settings.scenarios[0].demand.figures = people.map(figure).to_vec();
        assert_eq!(urban(&forecast(&reclaiming(), settings, &nearby(scope))), 1800);
    }
}

#[test]
fn demand_that_needs_land_before_it_is_protected_gets_it() {
    // The model prefers the north, and the south is protected from 2016.
    let history = town(&[(2000, &[(URBAN, 500)]), (2010, &[(URBAN, 1000)])]);
    let south = Protected::new("south", Array2::from_shape_fn((100, 100), |(row, _)| row >= 50))
        .during(Some(2016), None);
    let mut settings = OutlookSettings::new(2020);
    settings.scenarios[0].protected.push(Arc::new(south));
    settings.scenarios[0].demand.figures.push(Total {
        year: 2020,
        zone: None,
        classes: vec![URBAN],
        amount: Amount::Cells(7000.0),
    });
    let result = forecast(&history, settings, &nearby(Scope::Urban));
    assert_eq!(urban(&result), 7000);
    assert!(result.notes.contains(&Note::ProtectedLandFirst));
}

#[test]
fn water_that_was_filled_and_dug_again_does_not_drown_the_town() {
    // 600 cells of water were built on, while 100 of the town and 500 of farmland became water.
    let history = town(&[
        (2000, &[(WATER, 2000), (URBAN, 1000), (FARM, 3000)]),
        (2010, &[(URBAN, 600), (WATER, 1500), (URBAN, 900), (WATER, 500), (URBAN, 300), (FARM, 2200)]),
    ]);
    let result = projected(&history, Scope::All, Projection::Markov, 2040);
    let table = ca_core::cross_table(
        history.map(2010).unwrap(),
        result.baseline().simulated.view(),
        history.legend(),
    )
    .unwrap();
    assert_eq!((table.column(WATER.into()).sum(), table[(URBAN.into(), WATER.into())]), (2000, 0));
}

#[test]
fn protection_that_ends_delays_growth_and_does_not_lessen_it() {
    let mut settings = OutlookSettings::new(2020);
    let moratorium =
        Protected::new("moratorium", Array2::from_elem((100, 100), true)).during(Some(2010), Some(2012));
    settings.scenarios[0].protected.push(Arc::new(moratorium));
    assert_eq!(urban(&forecast(&reclaiming(), settings, &nearby(Scope::Urban))), 1500 + 100);
}
