//! Past change, sweeps and calibration.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use ca_core::{
    AutomatonSettings, Class, Error, Fit, Grid, History, Learner, Legend, Method, Progress, Result, Role,
    Rule, Task, synthetic_city,
};
use ca_features::Null;
use ca_study::{
    Calibrator, ChangeAnalysis, ChangeSettings, Objective, Sweep, SweepCase, Trial, TrialSettings, Variation,
};
use ndarray::Array2;

#[test]
fn rings_and_directions_match_each_cell_s_own_distance_and_bearing() -> Result<()> {
    let legend = Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "town", Role::Urban)])?;
    let start = Array2::from_shape_fn((40, 50), |(row, col)| {
        u8::from(row.abs_diff(15) <= 2 && col.abs_diff(30) <= 3)
    });
    let end = Array2::from_shape_fn((40, 50), |(row, col)| {
        start[(row, col)] | u8::from((row * row + 3 * col) % 7 == 0)
    });
    let history = History::new(Grid::new(40, 50, 100.0, 200.0)?, legend)
        .with_map(2000, start.clone())?
        .with_map(2004, end.clone())?;
    let settings = ChangeSettings { ring_width: Some(750.0), ..Default::default() };
    let regions = ChangeAnalysis::new(&history, &settings, Progress::NONE)?.regions.unwrap();
    assert_eq!(regions.centre, (15, 30));

    let mut rings = vec![0.0; regions.rings.len()];
    let mut directions = vec![0.0; 8];
    for ((row, col), _) in end.indexed_iter().filter(|&(place, &now)| now > start[place]) {
        let (east, north) = (100.0 * (col as f64 - 30.0), 200.0 * (15.0 - row as f64));
        rings[(east.hypot(north) / 750.0) as usize] += 2.0;
        directions[(east.atan2(north).to_degrees() / 45.0).round().rem_euclid(8.0) as usize] += 2.0;
    }
    for (found, expected) in [(&regions.rings, rings), (&regions.directions, directions)] {
        assert_eq!(Vec::from_iter(found.iter().map(|region| region.new_urban[0])), expected);
    }
    Ok(())
}

/// Counts its fits, and fails under seed 3.
struct Counted(Arc<AtomicUsize>);

impl Learner for Counted {
    fn fit(&self, task: &Task, _: Progress<'_>) -> Result<Fit> {
        self.0.fetch_add(1, Ordering::Relaxed);
        if task.seed() == 3 {
            Err(Error::Model("it diverged".into()))
        } else {
            Ok(Fit::new(Null::Share(task.scope())))
        }
    }
}

#[test]
fn a_sweep_fits_once_a_seed_scores_as_validation_does_and_goes_on_after_a_stop() -> Result<()> {
    let city = synthetic_city(64, 1)?;
    let fits = Arc::new(AtomicUsize::new(0));
    let method = Method::learned("counted", Counted(fits.clone()));
    let rules = [Rule::Plain, Rule::Mscnn, Rule::Cnn];
    let points = (0..).zip(rules).map(|(at, rule)| (vec![at], rule.into())).collect();
    let case = SweepCase {
        trial: Trial::new(&city, TrialSettings::new(2010, 2020))?.into(),
        method: method.clone(),
        points,
    };
    let variation = Variation { key: "rule".into(), values: rules.map(|rule| format!("{rule:?}")).into() };
    let sweep = Sweep::new(vec![variation], vec![case], vec![1, 2, 3])?;

    let mut finished = HashMap::new();
    let keep_four = |hash, scores: &_| {
        if finished.len() == 4 {
            Err(Error::Cancelled)
        } else {
            Ok(_ = finished.insert(hash, Clone::clone(scores)))
        }
    };
    assert!(matches!(sweep.clone().run(&HashMap::new(), keep_four, Progress::NONE), Err(Error::Cancelled)));
    assert_eq!(fits.swap(0, Ordering::Relaxed), 2);
    let result = sweep.run(&finished, |_, _| Ok(()), Progress::NONE)?;
    assert_eq!((result.runs.len(), result.resumed, fits.load(Ordering::Relaxed)), (9, 4, 2));

    for run in &result.runs {
        let trial = Trial::new(&city, TrialSettings { seed: run.seed, ..TrialSettings::new(2010, 2020) })?;
        let alone = trial.compare(&[method.clone().with_recipe(rules[run.point[0]].into())], Progress::NONE);
        assert_eq!(run.failure, alone.as_ref().err().map(Error::to_string));
        assert_eq!(run.scores.fom, alone.ok().and_then(|alone| alone.best().scores.fom));
    }
    Ok(())
}

#[test]
fn calibration_follows_its_objective_and_the_tested_map_has_no_say() -> Result<()> {
    let city = synthetic_city(96, 1)?;
    let method = Method::ready("nearby", Null::Share(ca_core::Scope::Urban));
    let calibrate = |city: &History, objective, (from, to)| {
        let trial = |(from, to)| Trial::new(city, TrialSettings::new(from, to));
        let trials =
            Calibrator::periods(&city.years(), 2010, 10).into_iter().map(trial).collect::<Result<_>>()?;
        let mut calibrator = Calibrator::new(trials, objective);
        calibrator.test = Some(trial((from, to))?);
        calibrator.run(&method, Progress::NONE)
    };
    let by_pattern = calibrate(&city, Objective::Pattern, (2010, 2020))?;
    let by_hits = calibrate(&city, Objective::FigureOfMerit, (2010, 2020))?;
    let [lifelike, accurate] = [&by_pattern, &by_hits].map(|own| &own.candidates[own.chosen]);
    assert!(lifelike.pattern > accurate.pattern && accurate.fom > lifelike.fom);
    assert_ne!(*by_pattern.method.recipe(), AutomatonSettings::default());

    let other_future = city.clone().with_map(2020, city.map(2015)?.to_owned())?;
    let again = calibrate(&other_future, Objective::Pattern, (2010, 2020))?;
    assert_eq!(serde_json::json!(again.candidates), serde_json::json!(by_pattern.candidates));
    assert!(
        calibrate(&city, Objective::Pattern, (2005, 2020))
            .unwrap_err()
            .to_string()
            .contains("no later than 2005")
    );
    Ok(())
}

#[test]
fn periods_of_calibration_are_out_of_time_where_the_maps_allow() {
    assert_eq!(
        Calibrator::periods(&[1990, 1995, 2000, 2005, 2010, 2020], 2010, 10),
        [(1995, 2000), (2000, 2010)]
    );
    assert_eq!(Calibrator::periods(&[1985, 1991, 1999], 1991, 8), [(1985, 1991)]);
    assert_eq!(Calibrator::periods(&[1985, 1991, 1999], 1985, 8), []);
}

#[test]
fn with_no_cap_every_cell_that_passes_changes_whatever_the_demand_but_not_water_or_protected_land()
-> Result<()> {
    let city = synthetic_city(64, 1)?;
    let (start, urban) = (city.map(2010)?, 3);
    let water = city.legend().classes_of(Role::Water);
    // Urban land is likeliest in the east, and each cell's own class in the west.
    let layer = |class: u8| {
        Array2::from_shape_fn((64, 64), |(row, col)| match class == urban && col >= 32 {
            true => 0.8,
            false => {
                if start[(row, col)] == class {
                    0.6
                } else {
                    0.1
                }
            }
        })
    };
    let likeliest = AutomatonSettings {
        allocator: ca_core::AllocatorKind::Threshold,
        threshold: Some(0.0),
        cap: Some(false),
        ..Default::default()
    };
    let method =
        Method::ready("east", ca_core::Surface::new((0..4).map(layer).collect())?).with_recipe(likeliest);
    let mut settings = TrialSettings { scope: ca_core::Scope::All, ..TrialSettings::new(2010, 2020) };
    settings.constraints.protected = Some(Array2::from_shape_fn((64, 64), |(row, _)| row < 10).into());
    let evaluation = Trial::new(&city, settings)?.validate(&method, Progress::NONE)?;

    let expected = Array2::from_shape_fn((64, 64), |place @ (row, col)| {
        if row >= 10 && col >= 32 && !water.contains(start[place]) { urban } else { start[place] }
    });
    let attempt = evaluation.best();
    assert_eq!(attempt.simulated, expected);
    assert_eq!(attempt.detail.as_ref().unwrap().realisation, expected);
    let gap = attempt.demand_gap.unwrap();
    assert!(gap.demanded == evaluation.trial.change_count() && gap.placed > gap.demanded, "{gap}");
    Ok(())
}

#[test]
fn the_patch_settings_change_the_number_and_the_place_of_new_patches() -> Result<()> {
    let trial = Trial::new(&synthetic_city(128, 1)?, TrialSettings::new(2010, 2020))?;
    let growth = |patch_size, outlying| -> Result<_> {
        let settings = AutomatonSettings {
            allocator: ca_core::AllocatorKind::Patches,
            patch_size,
            outlying,
            ..Default::default()
        };
        let method = Method::ready("nearby", Null::Share(ca_core::Scope::Urban)).with_recipe(settings);
        Ok(trial.clone().compare(&[method], Progress::NONE)?.best().scores.growth.clone().unwrap().simulated)
    };
    let usual = growth(None, None)?;
    assert!(
        growth(Some(4.0), None)?.patches < usual.patches
            && growth(None, Some(4.0))?.outlying.cells > usual.outlying.cells
    );
    Ok(())
}
