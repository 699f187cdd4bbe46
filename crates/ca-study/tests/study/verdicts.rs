//! What a verdict may claim.

use std::sync::Arc;

use ca_core::{
    Driver, DriverKind, Fit, Learner, NODATA, Neighbourhood, Stream, Surface, Task, synthetic_city,
};
use ca_study::{Incentive, Note, Protected, Standing, Suspect};

use super::*;

/// The urban share around each cell in `year`, as night lights would show it.
fn lights(city: &History, year: Year, radius: usize) -> Array2<f32> {
    let map = city.map(year).unwrap();
    Neighbourhood::moore(radius).unwrap().share(map, &[URBAN].into_iter().collect())
        + map.mapv(|class| f32::from(class == URBAN) / 8.0)
}

/// Goes by the driver `lights` if there is one, and else by its seed.
struct Credulous;

impl Learner for Credulous {
    fn fit(&self, task: &Task, _: Progress<'_>) -> ca_core::Result<Fit> {
        let (land, draws) = (task.history().landscape(task.period().0)?, Stream::new(task.seed(), "test"));
        let noise = || {
            Array2::from_shape_fn(land.grid().shape(), |(row, col)| draws.uniform((row << 16 | col) as u64))
        };
        Ok(Fit::new(Surface::new(vec![
            land.driver("lights").map_or_else(|_| noise(), |layer| layer.to_owned()),
        ])?))
    }
}

#[test]
fn a_driver_made_from_the_scored_map_is_named_first_with_the_score_without_it() {
    let (city, method) = (synthetic_city(200, 1).unwrap(), Method::learned("credulous", Credulous));
    let verdict = |year, radius| {
        let history = city.clone().with_driver(Driver::timeless(
            "lights",
            DriverKind::Quantity,
            lights(&city, year, radius),
        ));
        validate(&history.unwrap(), TrialSettings::new(2010, 2020), &method).best().verdict.clone()
    };
    let honest = validate(&city, TrialSettings::new(2010, 2020), &method);
    for radius in [1, 3] {
        assert_eq!(verdict(2010, radius).suspicion, None);
        let leaky = verdict(2020, radius);
        assert!(leaky.to_string().starts_with("This may be no true test: driver `lights`"), "{leaky}");
        let suspicion = leaky.suspicion.unwrap();
        assert_eq!(
            (suspicion.suspects, leaky.standing),
            (vec![Suspect::Driver("lights".into())], Standing::NotAhead)
        );
        assert!((suspicion.fom_without.unwrap() - honest.best().fom().unwrap()).abs() < 1e-12);
    }
}

#[test]
fn so_are_an_area_and_a_boundary_drawn_round_the_scored_city() {
    let city = synthetic_city(200, 1).unwrap();
    let beyond = city.map(2020).unwrap().mapv(|class| class != URBAN);
    let west = Array2::from_shape_fn((200, 200), |(_, col)| col < 90);
    let suspects = |history: &History, settings| {
        let suspicion = validate(history, settings, &nearby(Scope::Urban)).best().verdict.suspicion.clone();
        suspicion.inspect(|found| assert!(found.fom_without < found.fom_with)).map(|found| found.suspects)
    };
    let mut settings = TrialSettings::new(2010, 2020);
    settings.scenario.protected = [("west", &west), ("rural", &beyond)]
        .map(|(name, cells)| Arc::new(Protected::new(name, cells.clone())))
        .to_vec();
    assert_eq!(suspects(&city, settings), Some(vec![Suspect::Protected("rural".into())]));
    let strip = |number: usize| {
        Arc::new(Protected::new(
            number.to_string(),
            Array2::from_shape_fn((200, 200), |cell| beyond[cell] && cell.0 % 8 == number),
        ))
    };
    let mut settings = TrialSettings::new(2010, 2020);
    settings.scenario.protected = (0..8).map(strip).collect();
    assert_eq!(suspects(&city, settings).map(|suspects| suspects.len()), Some(8));
    let mut settings = TrialSettings::new(2010, 2020);
    settings.scenario.incentives.push(Arc::new(Incentive::new("plan", !&beyond, 100.0)));
    assert_eq!(suspects(&city, settings), Some(vec![Suspect::Incentive("plan".into())]));

    let in_part = &beyond | &west;
    for (outside, expected) in
        [(&beyond, Some(vec![Suspect::Boundary])), (&in_part, Some(vec![Suspect::Boundary])), (&west, None)]
    {
        let cut = |year| {
            ndarray::Zip::from(city.map(year).unwrap())
                .and(outside)
                .map_collect(|&class, &out| if out { NODATA } else { class })
        };
        let bounded = city
            .years()
            .into_iter()
            .fold(city.clone(), |history, year| history.with_map(year, cut(year)).unwrap());
        assert_eq!(
            suspects(
                &bounded,
                TrialSettings { unbounded: Some(city.clone()), ..TrialSettings::new(2010, 2020) }
            ),
            expected
        );
    }
}

#[test]
fn several_seeds_each_get_a_fit_and_the_best_of_many_says_that_it_was_picked() {
    let city = synthetic_city(96, 1).unwrap();
    let methods = ["a", "b"].map(|name| Method::learned(name, Credulous));
    let compare = |seed, seeds| {
        Trial::new(&city, TrialSettings { seed, seeds, ..TrialSettings::new(2010, 2020) })
            .unwrap()
            .compare(&methods, Progress::NONE)
            .unwrap()
    };
    assert_eq!(
        compare(1, 3).best().fom_by_seed(),
        [1, 2, 3].map(|seed| compare(seed, 1).best().fom().unwrap())
    );
    let said = compare(1, 1).conclusions().unwrap().concat();
    assert!(
        said.contains("one seed cannot rank two trained models") && said.contains("picked as the best of 2"),
        "{said}"
    );
}

/// Looks so many cells around it.
struct Wide(usize);

impl Learner for Wide {
    fn fit(&self, task: &Task, progress: Progress<'_>) -> ca_core::Result<Fit> {
        Credulous.fit(task, progress)
    }

    fn sample_radius(&self) -> usize {
        self.0
    }
}

#[test]
fn spatial_blocks_are_the_same_for_every_model_and_any_scored_change() {
    let city = synthetic_city(200, 1).unwrap();
    let mut corner = city.map(2000).unwrap().to_owned();
    corner.slice_mut(ndarray::s![..15, ..15]).fill(URBAN);
    let methods = [0, 12].map(|radius| Method::learned(radius.to_string(), Wide(radius)));
    let blocks = [city.map(2020).unwrap().to_owned(), corner].map(|scored| {
        let trial =
            Trial::new(&city.until(2000).with_map(2020, scored).unwrap(), TrialSettings::new(2000, 2020))
                .unwrap();
        Vec::from_iter(
            trial
                .compare(&methods, Progress::NONE)
                .unwrap()
                .attempts()
                .iter()
                .map(|attempt| attempt.notes[0].clone()),
        )
    });
    assert!(matches!(blocks[0][0], Note::SpatialBlocks(_, 12)));
    assert_eq!(blocks.concat(), vec![blocks[0][0].clone(); 4]);
}

#[test]
fn a_cause_of_growth_is_not_suspect_however_well_it_predicts() {
    let wave = |(row, col): (usize, usize)| {
        (row as f32 / 5.0).sin() * (col as f32 / 7.0).cos() + (col as f32 / 3.0 + row as f32 / 11.0).sin()
    };
    let access = Array2::from_shape_fn((100, 100), wave);
    let map = |least: f32| {
        Array2::from_shape_fn((100, 100), |(row, col)| {
            let draw = Stream::new(1, "growth").uniform((row * 100 + col) as u64);
            if row < 5 || access[(row, col)] + 0.8 * draw > least { URBAN } else { FARM }
        })
    };
    let history =
        town(&[(2000, &[(URBAN, 400)])]).with_map(2010, map(9.0)).unwrap().with_map(2020, map(1.9)).unwrap();
    let history =
        history.with_driver(Driver::timeless("lights", DriverKind::Quantity, access + 2.0)).unwrap();
    let verdict = validate(&history, TrialSettings::new(2010, 2020), &Method::learned("", Credulous))
        .best()
        .verdict
        .clone();
    assert_eq!((verdict.suspicion, verdict.standing), (None, Standing::Ahead));
}

#[test]
fn noise_does_not_hide_a_leak_and_models_are_ranked_without_it() {
    let city = synthetic_city(200, 1).unwrap();
    let noise = Array2::from_shape_fn((200, 200), |(row, col)| {
        Stream::new(1, "noise").uniform((row * 200 + col) as u64)
    });
    let driver = Driver::timeless("lights", DriverKind::Quantity, lights(&city, 2020, 1) + noise * 0.7);
    let trial = Trial::new(&city.with_driver(driver).unwrap(), TrialSettings::new(2010, 2020)).unwrap();
    let evaluation = trial
        .compare(&[Method::learned("credulous", Credulous), nearby(Scope::Urban)], Progress::NONE)
        .unwrap();
    let [credulous, nearby] = evaluation.attempts() else { panic!() };
    assert!(credulous.fom() > nearby.fom());
    assert_eq!(evaluation.best().name, "nearby");
    assert_eq!(evaluation.between(credulous, nearby).unwrap().standing, Standing::NotAhead);
}
