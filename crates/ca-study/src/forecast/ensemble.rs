//! Many random runs, summed as they finish.

use std::ops::Range;

use ca_core::{Progress, Result, Role, Stage};
use ndarray::{Array1, Array2};
use rayon::prelude::*;

use super::account::{Accountant, LandAccount};
use super::chances::{Chances, Counts};
use super::estimate::{Estimate, Moments};
use super::new_land::{NewLand, Surroundings};
use super::part::{Member, Parts};
use crate::demand::PROJECTION_ERROR;
use crate::runner::RandomRuns;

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
    /// The land at the start, at each date of demand and at the end.
    pub accounts: Vec<LandAccount<Estimate>>,
}

/// The outlook's ensemble of one scenario, if it asks for one, and its probabilities, if some class is urban.
pub(super) fn run(
    runs: &RandomRuns<'_>,
    surroundings: &Surroundings<'_>,
    parts: Parts<'_>,
    progress: Progress<'_>,
) -> Result<Option<(Ensemble, Option<Chances>)>> {
    let outlook = runs.timeline.outlook;
    let count = outlook.settings.runs;
    if count < 2 {
        return Ok(None);
    }
    let timeline = runs.ensemble_timeline()?;
    let has_urban = !outlook.start.legend().classes_of(Role::Urban).is_empty();
    let mut counts = has_urban.then(|| Counts::new(&timeline));
    let mut sums = Sums::new(&Accountant::new(runs.timeline)?.accounts(&[]));
    let mut done = 0;
    while done < count {
        let members = match parts(done)? {
            Some(part) => part.into_runs(&timeline, count - done)?,
            None => next_members(runs, surroundings, done..count, progress)?,
        };
        // They are added in their own order, so that the sums do not depend on the threads.
        for member in members {
            counts.iter_mut().for_each(|counts| counts.add(&member));
            sums.add(&member);
            done += 1;
        }
    }
    Ok(Some((sums.ensemble(), counts.map(|counts| counts.chances(runs)))))
}

/// The first of the runs of these `numbers`: as many as can be made side by side.
pub(super) fn next_members(
    runs: &RandomRuns<'_>,
    surroundings: &Surroundings<'_>,
    numbers: Range<u16>,
    progress: Progress<'_>,
) -> Result<Vec<Member>> {
    let outlook = runs.timeline.outlook;
    let (start, settings) = (&outlook.start, &outlook.settings);
    let timeline = runs.ensemble_timeline()?;
    let accountant = Accountant::new(runs.timeline)?;
    let member = |number: u16| {
        let varied = settings
            .vary_demand
            .then(|| timeline.clone().at_pace(pace(number, settings.runs)))
            .transpose()?;
        let run = runs.member(varied.as_ref().unwrap_or(&timeline), number)?;
        let mut new_land = surroundings.measure(run.map.view(), &run.changed(start.map()))?;
        let mut accounts = accountant.accounts(&run.steps);
        let figures = accounts.iter_mut().flat_map(LandAccount::each_mut).chain(new_land.each_mut());
        Ok(Member::new(&run.steps, figures.map(|figure| *figure).collect()))
    };
    progress.report(Stage::Ensemble(&timeline.scenario.name), numbers.start.into(), settings.runs.into())?;
    let members: Vec<Result<_>> = numbers.into_par_iter().take(outlook.runs_at_once()).map(member).collect();
    members.into_iter().collect()
}

/// The factor of projected demand in one of so many `runs`: even quantiles of a log-normal distribution, with the normal
/// ones by Tukey's approximation.
fn pace(number: u16, runs: u16) -> f64 {
    let quantile = (f64::from(number) + 0.5) / f64::from(runs);
    (PROJECTION_ERROR * 4.91 * (quantile.powf(0.14) - (1.0 - quantile).powf(0.14))).exp()
}

struct Sums {
    accounts: Vec<LandAccount<Moments>>,
    new_land: NewLand<Moments>,
}

impl Sums {
    /// For accounts like these.
    fn new(accounts: &[LandAccount]) -> Self {
        let none = |_: &f64| Moments::default();
        Self {
            accounts: accounts.iter().map(|own| own.map(none, none)).collect(),
            new_land: NewLand::default(),
        }
    }

    fn add(&mut self, member: &Member) {
        let sums = self.accounts.iter_mut().flat_map(LandAccount::each_mut).chain(self.new_land.each_mut());
        sums.zip(&member.figures).for_each(|(moments, &figure)| moments.add(figure));
    }

    fn ensemble(&self) -> Ensemble {
        let estimated =
            |own: &LandAccount<Moments>| own.map(|area| area.estimate(f64::MAX), Moments::signed_estimate);
        let accounts = Vec::from_iter(self.accounts.iter().map(estimated));
        let LandAccount { whole, zones, .. } = &accounts[accounts.len() - 1];
        let shape = (zones.len(), whole.taken.len());
        Ensemble {
            hectares_taken: Array2::from_shape_fn(shape, |(zone, class)| zones[zone].taken[class]),
            taken_by_zone: zones.iter().map(|zone| zone.built).collect(),
            taken_by_class: whole.taken.clone().into(),
            taken: whole.built,
            hectares: Array2::from_shape_fn(shape, |(zone, class)| zones[zone].hectares[class]),
            new_land: self.new_land.map(Moments::estimate),
            accounts,
        }
    }
}
