//! Runs of an ensemble that are made apart from its forecast, as on another machine.

use std::ops::Range;

use ca_core::{Cell, Change, Error, Method, Progress, Result};
use serde::{Deserialize, Serialize};

use super::{Outlook, Surroundings, ensemble};
use crate::Step;
use crate::runner::fit;
use crate::runner::{RandomRuns, Runner, Timeline};

/// Some of the runs of every scenario's ensemble. It serialises, but only for the same release to read.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{Outlook, OutlookSettings};
///
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let outlook = Outlook::new(&synthetic_city(64, 1)?, OutlookSettings::new(2030))?;
/// let part = outlook.ensemble_part(&method, 0..5, Progress::NONE)?;
///
/// let shared = outlook.clone().forecast_with_parts(&method, &|first| Ok((first == 0).then(|| part.clone())), Progress::NONE)?;
/// let alone = outlook.forecast(&method, Progress::NONE)?;
/// let farmland = |forecast: &ca_study::Forecast| forecast.baseline().ensemble.as_ref().unwrap().taken_by_class[0].mean;
/// assert_eq!(farmland(&shared), farmland(&alone));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct EnsemblePart(Vec<Vec<Member>>);

/// Gives the part that starts with the run of this number, if there is one.
pub(super) type Parts<'a> = &'a (dyn Fn(u16) -> Result<Option<EnsemblePart>> + Sync);

/// What is kept of a run until it is added up.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Member {
    /// Each step's changes, as `(cell, from, to)`.
    changes: Vec<Vec<(Cell, u8, u8)>>,
    /// Its accounts, and then the form of its new land.
    pub(super) figures: Vec<f64>,
}

impl Member {
    pub(super) fn new(steps: &[Step], figures: Vec<f64>) -> Self {
        let changes = |step: &Step| step.changes.iter().map(|own| (own.cell, own.from, own.to)).collect();
        Self { changes: steps.iter().map(changes).collect(), figures }
    }

    pub(super) fn steps(&self) -> impl Iterator<Item = impl Iterator<Item = Change>> {
        self.changes.iter().map(|step| step.iter().map(|&(cell, from, to)| Change { cell, from, to }))
    }
}

impl EnsemblePart {
    /// The runs of the scenario of `timeline`, if there are 1 to `most` and they fit its map.
    pub(super) fn into_runs(self, timeline: &Timeline<'_>, most: u16) -> Result<Vec<Member>> {
        let cells = timeline.outlook.start.grid().cell_count();
        let fits = |run: &Member| run.steps().flatten().all(|change| (change.cell as usize) < cells);
        let runs = self.0.into_iter().nth(timeline.number);
        runs.filter(|runs| (1..=most.into()).contains(&runs.len()) && runs.iter().all(fits))
            .ok_or_else(|| Error::setting("a part of the ensemble", "of another forecast", "of this one"))
    }
}

impl Outlook {
    /// Fits the method's model, unless it is ready, and makes only the ensemble's runs of these `numbers`, counted from 0.
    ///
    /// # Errors
    /// As [`Outlook::forecast`], or if the ensemble has no such runs.
    pub fn ensemble_part(
        &self,
        method: &Method,
        numbers: Range<u16>,
        progress: Progress<'_>,
    ) -> Result<EnsemblePart> {
        Error::check_range(
            "the end of the runs",
            numbers.end,
            numbers.start.saturating_add(1)..=self.settings.runs,
        )?;
        self.check(method)?;
        let fit = fit(method, self.task.as_ref(), progress)?;
        let mut runner = Runner::new(self, method, fit.model.as_ref(), self.task.as_ref(), progress)?;
        let surroundings = Surroundings::of(&self.start)?;
        let of_scenario = |number| {
            let (timeline, surfaces, likeliest) = self.simulate(&mut runner, number)?;
            let runs = RandomRuns::new(&runner, &timeline, &surfaces, &likeliest, self.settings.seed)?;
            let mut members = Vec::new();
            while members.len() < numbers.len() {
                let left = numbers.start + members.len() as u16..numbers.end;
                members.extend(ensemble::next_members(&runs, &surroundings, left, progress)?);
            }
            Ok(members)
        };
        (0..self.settings.scenarios.len()).map(of_scenario).collect::<Result<_>>().map(EnsemblePart)
    }
}
