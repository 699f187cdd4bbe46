//! Many random runs, summed as they finish.

use ca_core::{Cell, Census, Progress, Result, Role, Stage, row_major};
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::chances::{Chances, Counts};
use super::estimate::{Estimate, Moments};
use super::new_land::{NewLand, Surroundings};
use super::result::HECTARE;
use crate::Outlook;
use crate::demand::PROJECTION_ERROR;
use crate::runner::{RandomRuns, Run};

/// Runs go side by side only while their scores number this many between them, at about 25 bytes each.
const SCORES_AT_ONCE: usize = 16_000_000;

/// The figures of a scenario's random runs, each with its 80% range. Tables are `[zones, classes]`, with one zone if there
/// are none.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{Outlook, OutlookSettings};
///
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let forecast = Outlook::new(&synthetic_city(96, 1)?, OutlookSettings::new(2030))?.forecast(&method, Progress::NONE)?;
/// let farmland = forecast.baseline().ensemble.as_ref().unwrap().taken_by_class[0];
/// assert!(farmland.low < farmland.mean && farmland.mean < farmland.high);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Ensemble {
    /// The hectares of each class at the start that are urban at the end, and were not.
    pub hectares_taken: Array2<Estimate>,
    /// The same, for each zone over all classes.
    pub taken_by_zone: Array1<Estimate>,
    /// The same, for each class over all zones.
    pub taken_by_class: Array1<Estimate>,
    /// The same, in all.
    pub taken: Estimate,
    /// The hectares of each class at the end.
    pub hectares: Array2<Estimate>,
    /// The form of the new urban land.
    pub new_land: NewLand<Estimate>,
}

/// What is kept of a run until it is added up.
struct Member {
    run: Run,
    taken: Array2<f64>,
    /// The hectares that each class gained, less those that it lost.
    gained: Array2<f64>,
    new_land: NewLand,
}

/// The outlook's ensemble of one scenario, if it asks for one, and its probabilities, if some class is urban.
pub(super) fn run(
    runs: &RandomRuns<'_>,
    surroundings: &Surroundings<'_>,
    progress: Progress<'_>,
) -> Result<Option<(Ensemble, Option<Chances>)>> {
    let outlook = runs.timeline.outlook;
    let (start, settings) = (&outlook.start, &outlook.settings);
    if settings.runs < 2 {
        return Ok(None);
    }
    let timeline = runs.ensemble_timeline()?;
    let at_start = Census::take(start, settings.zones.as_ref(), None)?.square_metres / HECTARE;
    let member = |&number: &u16| {
        let varied = settings
            .vary_demand
            .then(|| timeline.clone().at_pace(pace(number, settings.runs)))
            .transpose()?;
        Member::new(
            runs.member(varied.as_ref().unwrap_or(&timeline), number)?,
            outlook,
            at_start.dim(),
            surroundings,
        )
    };
    let has_urban = !start.legend().classes_of(Role::Urban).is_empty();
    let mut counts = has_urban.then(|| Counts::new(&timeline));
    let mut sums = Sums::new(at_start.dim());
    let scores = start.grid().cell_count() * outlook.transitions.targets().len();
    let at_once = rayon::current_num_threads().min(SCORES_AT_ONCE / scores).max(1);
    for batch in Vec::from_iter(0..settings.runs).chunks(at_once) {
        progress.report(Stage::Ensemble(&timeline.scenario.name), batch[0].into(), settings.runs.into())?;
        // They are added in their own order, so that the sums do not depend on the threads.
        for member in batch.par_iter().map(member).collect::<Vec<Result<_>>>() {
            let member = member?;
            counts.iter_mut().for_each(|counts| counts.add(&member.run));
            sums.add(member, &at_start);
        }
    }
    Ok(Some((sums.ensemble(), counts.map(|counts| counts.chances(runs)))))
}

/// The factor of projected demand in one of so many `runs`: even quantiles of a log-normal distribution, with the normal
/// ones by Tukey's approximation.
fn pace(number: u16, runs: u16) -> f64 {
    let quantile = (f64::from(number) + 0.5) / f64::from(runs);
    (PROJECTION_ERROR * 4.91 * (quantile.powf(0.14) - (1.0 - quantile).powf(0.14))).exp()
}

impl Member {
    fn new(
        run: Run,
        outlook: &Outlook,
        shape: (usize, usize),
        surroundings: &Surroundings<'_>,
    ) -> Result<Self> {
        let (grid, urban) = (outlook.start.grid(), outlook.start.legend().classes_of(Role::Urban));
        let changed: Vec<Cell> = run.changed(outlook.start.map());
        let (mut taken, mut gained) = (Array2::zeros(shape), Array2::zeros(shape));
        let (before, after) = (row_major(outlook.start.map()), row_major(run.map.view()));
        for cell in changed.iter().map(|&cell| cell as usize) {
            let place = (cell / grid.cols(), cell % grid.cols());
            let zone = outlook.settings.zones.as_ref().map_or(0, |zones| zones.cells()[place].into());
            let (from, to, hectares) = (before[cell], after[cell], grid.cell_shape(place).area() / HECTARE);
            gained[(zone, from.into())] -= hectares;
            gained[(zone, to.into())] += hectares;
            if urban.contains(to) && !urban.contains(from) {
                taken[(zone, from.into())] += hectares;
            }
        }
        let new_land = surroundings.measure(run.map.view(), &changed)?;
        Ok(Self { run, taken, gained, new_land })
    }
}

struct Sums {
    hectares_taken: Array2<Moments>,
    taken_by_zone: Array1<Moments>,
    taken_by_class: Array1<Moments>,
    taken: Moments,
    hectares: Array2<Moments>,
    new_land: NewLand<Moments>,
}

impl Sums {
    fn new(shape @ (zones, classes): (usize, usize)) -> Self {
        Self {
            hectares_taken: Array2::default(shape),
            taken_by_zone: Array1::default(zones),
            taken_by_class: Array1::default(classes),
            taken: Moments::default(),
            hectares: Array2::default(shape),
            new_land: NewLand::default(),
        }
    }

    fn add(&mut self, mut member: Member, at_start: &Array2<f64>) {
        let add = |moments: &mut Moments, value: &f64| moments.add(*value);
        self.hectares_taken.zip_mut_with(&member.taken, add);
        self.taken_by_zone.zip_mut_with(&member.taken.sum_axis(Axis(1)), add);
        self.taken_by_class.zip_mut_with(&member.taken.sum_axis(Axis(0)), add);
        self.taken.add(member.taken.sum());
        self.hectares.zip_mut_with(&(member.gained + at_start), add);
        self.new_land
            .each_mut()
            .into_iter()
            .zip(member.new_land.each_mut())
            .for_each(|(moments, value)| moments.add(*value));
    }

    fn ensemble(&self) -> Ensemble {
        let estimate = |moments: &Moments| moments.estimate(f64::MAX);
        Ensemble {
            hectares_taken: self.hectares_taken.map(estimate),
            taken_by_zone: self.taken_by_zone.map(estimate),
            taken_by_class: self.taken_by_class.map(estimate),
            taken: estimate(&self.taken),
            hectares: self.hectares.map(estimate),
            new_land: self.new_land.map(Moments::estimate),
        }
    }
}
