//! The promises of `validate`, on the synthetic city.

use landca::core::{History, NODATA, Progress, Scope, Stream, class_totals, synthetic_city};
use landca::models::{AllocatorKind, AutomatonSettings, ModelSettings, Preset, Rule};
use landca::{Evaluation, Method, Protocol, Standing, Trial, TrialSettings};
use ndarray::{Array2, s};

fn method(kind: &str) -> Method {
    let settings = ModelSettings::new(kind, Preset::Default).unwrap().with("samples", 1500).unwrap();
    let settings = settings.clone().with("least_steps", 0).unwrap_or(settings);
    Method::from(settings).with_recipe(Rule::Mscnn.into())
}

fn validate(history: &History, settings: TrialSettings, method: &Method) -> Evaluation {
    Trial::new(history, settings).unwrap().validate(method, Progress::NONE).unwrap()
}

/// The map of 2020 with its cells shuffled among those that had one class in 2010, so quantities are kept.
fn shuffled(city: &History) -> Array2<u8> {
    let (start, mut map) = (city.map(2010).unwrap(), city.map(2020).unwrap().to_owned());
    for class in 0..4 {
        let places: Vec<_> =
            start.indexed_iter().filter(|(_, found)| **found == class).map(|(place, _)| place).collect();
        for last in 1..places.len() {
            map.swap(places[last], places[Stream::new(1, "shuffle").bits(last as u64) as usize % (last + 1)]);
        }
    }
    map
}

#[test]
fn out_of_time_the_later_maps_and_the_thread_count_change_nothing() {
    let city = synthetic_city(96, 1).unwrap();
    let other =
        city.clone().with_map(2020, shuffled(&city)).unwrap().with_map(2015, shuffled(&city)).unwrap();
    for (kind, scope) in
        [("mscnn", Scope::Urban), ("auto", Scope::Urban), ("auto", Scope::All), ("deep-ca", Scope::Urban)]
    {
        let run = |history, threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| {
                validate(history, TrialSettings { scope, ..TrialSettings::new(2010, 2020) }, &method(kind))
            })
        };
        let (true_future, false_future) = (run(&city, 1), run(&other, 3));
        assert_eq!(true_future.best().simulated, false_future.best().simulated, "{kind}");
        assert!(
            true_future.best().scores.fom > false_future.best().scores.fom.map(|fom| 1.5 * fom),
            "{kind}"
        );
    }
}

#[test]
fn under_spatial_blocks_a_block_is_blind_to_its_own_change() {
    let full = synthetic_city(160, 1).unwrap();
    let two_dates = |last: Array2<u8>| full.until(2000).with_map(2020, last).unwrap();
    let mut altered = full.map(2020).unwrap().to_owned();
    altered.slice_mut(s![..72, ..72]).assign(&full.map(2005).unwrap().slice(s![..72, ..72]));
    // The paper preset's scores are not scaled to the demand, which the alteration changes.
    let logistic = Method::from(ModelSettings::new("logistic", Preset::Paper).unwrap());
    let [first, second] = [full.map(2020).unwrap().to_owned(), altered].map(|last| {
        let evaluation = validate(&two_dates(last), TrialSettings::new(2000, 2020), &logistic);
        assert_eq!(evaluation.trial.protocol(), Protocol::SpatialBlocks);
        evaluation.best().detail.as_ref().unwrap().suitability[0].mapv(f32::to_bits)
    });
    assert_eq!(first.slice(s![..72, ..72]), second.slice(s![..72, ..72]));
    assert_ne!(first.slice(s![72..144, ..72]), second.slice(s![72..144, ..72]));
}

#[test]
fn demand_is_the_quantity_over_cells_with_data_at_both_dates_and_nodata_stays() {
    let city = synthetic_city(96, 1).unwrap();
    let holed = |year, rows: std::ops::Range<usize>| {
        let mut map = city.map(year).unwrap().to_owned();
        map.slice_mut(s![rows, ..]).fill(NODATA);
        map
    };
    let (start, observed) = (holed(2010, 40..45), holed(2020, 43..52));
    let city = city.clone().with_map(2010, start.clone()).unwrap().with_map(2020, observed.clone()).unwrap();
    let scored_totals = |map: &Array2<u8>| {
        let mut map = map.clone();
        map.slice_mut(s![40..52, ..]).fill(NODATA);
        class_totals(map.view(), city.legend())
    };
    for (scope, allocator) in [
        (Scope::Urban, AllocatorKind::Patches),
        (Scope::All, AllocatorKind::Roulette),
        (Scope::All, AllocatorKind::Patches),
    ] {
        let method = method("logistic").with_recipe(AutomatonSettings {
            allocator,
            steps: Some(3),
            ..Rule::Plain.into()
        });
        let evaluation = validate(&city, TrialSettings { scope, ..TrialSettings::new(2010, 2020) }, &method);
        let attempt = evaluation.best();
        assert_eq!(attempt.simulated.mapv(|class| class == NODATA), start.mapv(|class| class == NODATA));
        match scope {
            Scope::Urban => assert_eq!(attempt.scores.misses, attempt.scores.false_alarms),
            Scope::All => assert_eq!(scored_totals(&attempt.simulated), scored_totals(&observed)),
        }
    }
}

#[test]
fn a_model_that_loses_to_a_null_is_told_so() {
    let constant = Method::ready("constant", landca::models::Null::Constant(Scope::Urban));
    let evaluation = validate(&synthetic_city(160, 1).unwrap(), TrialSettings::new(2010, 2020), &constant);
    let verdict = &evaluation.best().verdict;
    assert_eq!(
        (verdict.standing, verdict.rival.as_str()),
        (Standing::NotAhead, evaluation.chief_nulls()[0].name)
    );
    assert!(verdict.to_string().starts_with("constant has not beaten the best null model"));
}

#[test]
fn auto_gains_from_drivers_that_carry_signal_and_gives_calibrated_probabilities() {
    let (city, auto) =
        (synthetic_city(320, 1).unwrap(), Method::from(ModelSettings::new("auto", Preset::Default).unwrap()));
    let bare = landca::core::SyntheticCity::new(320, 1).unwrap().history(&city.years(), &[]).unwrap();
    let [with, without] =
        [city, bare].map(|history| validate(&history, TrialSettings::new(2010, 2020), &auto));
    let [gained, bare] = [&with, &without].map(|evaluation| evaluation.best().scores.fom.unwrap());
    assert!(gained > bare + 0.005, "{gained} with drivers, {bare} without");
    assert_eq!(with.best().verdict.standing, Standing::Ahead);
    assert!(with.best().reliability.as_ref().unwrap().calibration_error < Some(0.02));
}

#[test]
fn patches_are_nearer_the_observed_number_and_sizes_than_ranking_is() {
    let city = synthetic_city(256, 1).unwrap();
    let with =
        |allocator| method("logistic").with_recipe(AutomatonSettings { allocator, ..Rule::Plain.into() });
    let trial = Trial::new(&city, TrialSettings::new(2010, 2020)).unwrap();
    let methods = [with(AllocatorKind::Ranked), with(AllocatorKind::Patches).named("patches")];
    let evaluation = trial.compare(&methods, Progress::NONE).unwrap();
    let [ranked, patches] = [0, 1].map(|i| evaluation.attempts()[i].scores.growth.as_ref().unwrap());
    assert!(
        patches.count_error < ranked.count_error && patches.size_error < ranked.size_error,
        "{patches:?} against {ranked:?}"
    );
}

#[test]
fn a_comparison_passes_over_a_model_that_lacks_dates() {
    let trial = Trial::new(&synthetic_city(96, 1).unwrap(), TrialSettings::new(2005, 2010)).unwrap();
    let evaluation = trial.compare(&[method("deep-ca"), method("logistic")], Progress::NONE).unwrap();
    assert_eq!(evaluation.attempts().len(), 1);
    assert!(evaluation.skipped[0].reason.contains("needs 3 maps up to 2005"));
}
