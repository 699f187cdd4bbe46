//! One runner serves validations and forecasts, with any rule and allocator.

use std::sync::Arc;

use ca_core::{
    Allocator, AllocatorKind, AutomatonSettings, Candidates, Neighbourhood, Pick, Pool, Rule, TransitionRule,
    class_totals, cross_table, synthetic_city,
};
use ca_study::{Amount, DemandSource, Incentive, Protected, Scenario, Total};

use super::*;

fn west() -> Array2<bool> {
    Array2::from_shape_fn((96, 96), |(_, col)| col < 40)
}

#[test]
fn a_forecast_from_an_earlier_year_gives_the_map_that_validation_scored() {
    let city = synthetic_city(96, 1).unwrap();
    let policy = Scenario {
        protected: vec![Arc::new(Protected::new("west", west()).during(Some(2016), None))],
        incentives: vec![Arc::new(Incentive::new("west", west(), 3.0).during(None, Some(2013)))],
        ..Scenario::new("policy")
    };
    let automata = [
        AutomatonSettings::default(),
        AutomatonSettings { allocator: AllocatorKind::Patches, ..Rule::Plain.into() },
        AutomatonSettings { neighbourhood: Neighbourhood::moore(1).ok(), ..Rule::Plain.into() },
        AutomatonSettings { steps: Some(3), ..Rule::Mscnn.into() },
    ];
    for (scope, automaton) in
        [Scope::Urban, Scope::All].into_iter().flat_map(|scope| automata.clone().map(|own| (scope, own)))
    {
        let method = nearby(scope).with_recipe(automaton);
        let observed = class_totals(city.map(2020).unwrap(), city.legend());
        let figure = |class: u8| Total {
            year: 2020,
            zone: None,
            classes: vec![class],
            amount: Amount::Cells(observed[usize::from(class)] as f64),
        };
        let mut figures = Scenario::new("figures");
        figures.demand.figures = [FARM, FOREST, WATER, URBAN].map(figure).to_vec();

        let maps = [(policy.clone(), DemandSource::Study), (figures, DemandSource::Observed)].map(
            |(scenario, quantity)| {
                let trial = TrialSettings {
                    scope,
                    seed: 5,
                    quantity,
                    scenario: scenario.clone(),
                    ..TrialSettings::new(2010, 2020)
                };
                let outlook = OutlookSettings {
                    scope,
                    seed: 5,
                    scenarios: vec![scenario],
                    ..OutlookSettings::new(2020)
                };
                let scored = validate(&city, trial, &method).best().codes(-1);
                assert_eq!(
                    forecast(&city.until(2010), outlook, &method).baseline().codes(-1),
                    scored,
                    "{scope} {method:?}"
                );
                scored
            },
        );
        assert_ne!(maps[0], maps[1]);
    }
}

/// Draws at random in the west, and nowhere else.
struct Westward;

impl TransitionRule for Westward {
    fn potentials(&self, candidates: &Candidates<'_>, potentials: &mut [f32]) -> ca_core::Result<()> {
        for (potential, &cell) in potentials.iter_mut().zip(candidates.cells) {
            *potential = if cell % 96 < 40 { 1000.0 + candidates.random(cell) } else { 999.0 };
        }
        Ok(())
    }

    fn is_stochastic(&self) -> bool {
        true
    }
}

impl Allocator for Westward {
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
        pool.best(|member, target| (pool.cell(member) % 96 < 40).then(|| pool.potential(member, target)))
    }
}

#[test]
fn a_rule_and_an_allocator_of_ones_own_run_as_they_are() {
    let city = synthetic_city(96, 1).unwrap();
    let east = ndarray::s![.., 40..];
    let method = nearby(Scope::Urban).with_allocator(Westward);
    let scored = validate(&city, TrialSettings::new(2010, 2015), &method);
    assert_eq!(scored.best().simulated.slice(east), city.map(2010).unwrap().slice(east));

    // Roulette would give the east nearly as much as the west.
    let settings = OutlookSettings { runs: 8, ..OutlookSettings::new(2023) };
    let result = forecast(&city, settings, &nearby(Scope::Urban).with_rule(Westward));
    let probabilities = &result.baseline().chances.as_ref().unwrap().urban;
    assert_eq!(
        probabilities.slice(east),
        city.map(2020).unwrap().slice(east).mapv(|class| f32::from(class == URBAN))
    );
    assert!(probabilities.iter().any(|&probability| 0.0 < probability && probability < 1.0));
}

#[test]
fn a_conversion_cost_spares_its_class_and_a_setting_with_no_effect_is_refused() {
    let city = synthetic_city(96, 1).unwrap();
    for scope in [Scope::Urban, Scope::All] {
        let taken = |costs| {
            let method = nearby(scope).with_recipe(AutomatonSettings { costs, ..Rule::Plain.into() });
            let result = forecast(&city, OutlookSettings { scope, ..OutlookSettings::new(2030) }, &method);
            cross_table(city.map(2020).unwrap(), result.baseline().simulated.view(), city.legend()).unwrap()
                [(FARM.into(), URBAN.into())]
        };
        assert!(taken(vec![(FARM, URBAN, 0.9)]) < taken(Vec::new()), "{scope}");
    }
    let outlook = Outlook::new(&city, OutlookSettings::new(2030)).unwrap();
    let plain = AutomatonSettings::default;
    for (name, automaton) in [
        ("floor", AutomatonSettings { floor: Some(0.5), ..plain() }),
        ("threshold", AutomatonSettings { threshold: Some(0.5), ..plain() }),
        (
            "threshold",
            AutomatonSettings { threshold: Some(0.5), allocator: AllocatorKind::Threshold, ..plain() },
        ),
        ("top_up", AutomatonSettings { top_up: Some(false), ..plain() }),
        ("weights", AutomatonSettings { weights: vec![(URBAN, 2.0)], ..plain() }),
        ("costs", AutomatonSettings { costs: vec![(FARM, FOREST, 0.5)], ..plain() }),
    ] {
        let refusal = outlook.check(&nearby(Scope::Urban).with_recipe(automaton)).unwrap_err().to_string();
        assert!(refusal.starts_with(&format!("`{name}` has no effect")), "{refusal}");
    }
}
