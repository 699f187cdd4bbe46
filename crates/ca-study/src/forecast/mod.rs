//! Simulating on from the latest map: demand, policy, scenarios and uncertainty.

mod account;
mod chances;
mod effect;
mod ensemble;
mod estimate;
mod new_land;
mod outlook;
mod part;
mod result;

use std::sync::Arc;

pub use account::{LandAccount, LandFigures};
use ca_core::{Fit, Method, ModelSource, Progress, Result, Surface};
pub use chances::Chances;
pub use ensemble::Ensemble;
pub use estimate::Estimate;
use ndarray::Array2;
pub use new_land::NewLand;
use new_land::Surroundings;
pub use outlook::{Outlook, OutlookSettings};
pub use part::EnsemblePart;
use result::Runs;
pub use result::{LandSummary, Realisation, ScenarioResult};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::check::barred_growth;
use crate::extrapolation::TrainingRange;
use crate::leaks::Growth;
use crate::runner::fit;
use crate::runner::{self, RandomRuns, Run, Runner, Steps, Timeline};
use crate::seconds::timed;
use crate::{DemandNote, Note, Seconds};

/// Every scenario of an [`Outlook`], simulated with one model. It serialises without its rasters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Forecast {
    /// What was asked.
    pub outlook: Outlook,
    /// The method's name.
    pub name: String,
    /// The model, with its notes and training curves.
    pub fit: Fit,
    /// Suitability at the start, before any incentive: one raster for each target. In scope `Urban` it is NaN where
    /// a cell can never change, and scores that are probabilities are scaled to add up to the baseline's demand.
    pub suitability: Vec<Array2<f32>>,
    results: Vec<ScenarioResult>,
    /// What was assumed, left out or found doubtful, in any scenario. Warnings come first.
    pub notes: Vec<Note>,
    /// Where the time went.
    pub seconds: Seconds,
    /// The method, with its settings.
    pub method: Method,
}

impl Forecast {
    /// One for each scenario, in their order.
    pub fn results(&self) -> &[ScenarioResult] {
        &self.results
    }

    /// The result of the first scenario.
    pub fn baseline(&self) -> &ScenarioResult {
        &self.results[0]
    }
}

impl Serialize for Forecast {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let settings = self.outlook.settings();
        let record = json!({
            "protocol": "forecast",
            "scope": settings.scope,
            "from": self.outlook.start().year(),
            "to": settings.to,
            "calibration": self.outlook.calibration(),
            "demand": self.baseline().steps.iter().map(|step| step.changes.len()).sum::<usize>(),
            "runs": settings.runs,
            "vary_demand": settings.vary_demand,
            "zones": settings.zones.as_ref().map(|zones| zones.names()),
            "method": self.method,
            "scenarios": self.results,
            "notes": self.notes,
        });
        record.serialize(serializer)
    }
}

impl Outlook {
    /// Fits the method's model, unless it is ready, and simulates every scenario.
    ///
    /// # Errors
    /// As [`Outlook::check`], or if the model cannot be fitted or run, or `progress` cancels.
    pub fn forecast(self, method: &Method, progress: Progress<'_>) -> Result<Forecast> {
        self.forecast_with_parts(method, &|_| Ok(None), progress)
    }

    /// The timeline of the scenario of this `number`, its suitability in each epoch, and its likeliest run.
    fn simulate(
        &self,
        runner: &mut Runner<'_>,
        number: usize,
    ) -> Result<(Timeline<'_>, Vec<Arc<Surface>>, Run)> {
        let timeline = Timeline::new(self, number, runner.steps().unwrap_or(Steps::DatedYearly))?;
        let surfaces = runner.surfaces(&timeline, self.start.clone())?;
        let run = runner.run(&timeline, &surfaces, self.settings.seed)?;
        Ok((timeline, surfaces, run))
    }

    /// A note for each undated driver that seems to know the change which `method` learns from.
    fn suspect_drivers(&self, method: &Method) -> Result<Vec<Note>> {
        let (ModelSource::Learned(_), Some(task)) = (method.source(), &self.task) else {
            return Ok(Vec::new());
        };
        let Some(growth) = Growth::of(&self.history, task.period())? else { return Ok(Vec::new()) };
        Ok(growth
            .suspect_drivers()?
            .into_iter()
            .map(|suspect| Note::Suspect(suspect, task.period()))
            .collect())
    }

    /// The same forecast, with runs that [`Outlook::ensemble_part`] made. `parts` gives the part that starts with the run of
    /// a number, if there is one, and the other runs are made here.
    ///
    /// # Errors
    /// As [`Outlook::forecast`], or if `parts` fails or gives one that does not fit.
    pub fn forecast_with_parts(
        self,
        method: &Method,
        parts: &(dyn Fn(u16) -> Result<Option<EnsemblePart>> + Sync),
        progress: Progress<'_>,
    ) -> Result<Forecast> {
        self.check(method)?;
        let mut seconds = Seconds::default();
        let mut notes = Note::on_drivers(&self.history, self.start.year());
        let projected = |note: &DemandNote| {
            if let DemandNote::Projected(.., period) = note { Some(*period) } else { None }
        };
        if let Some(period) = self.trajectories[0].notes.iter().find_map(projected) {
            notes.extend(barred_growth(&self.history, period, self.trajectories[0].constraints())?);
        }
        let (fit, suspects) = self.both(
            || timed(&mut seconds.fit, || fit(method, self.task.as_ref(), progress)),
            || self.suspect_drivers(method),
        );
        notes.extend(suspects?);
        let fit = fit?;
        let range = TrainingRange::of(method, self.task.as_ref(), &self)?;
        let mut runner = Runner::new(&self, method, fit.model.as_ref(), self.task.as_ref(), progress)?;
        let mut results = Vec::<ScenarioResult>::new();
        let surroundings = timed(&mut seconds.score, || Surroundings::of(&self.start))?;
        let mut baseline = None;
        for number in 0..self.settings.scenarios.len() {
            let (timeline, surfaces, run) = self.simulate(&mut runner, number)?;
            let (first_surface, _) = baseline.get_or_insert_with(|| (surfaces[0].clone(), run.gap.demanded));
            let (realisation, ensemble) = timed(&mut seconds.allocate, || -> Result<_> {
                let random = RandomRuns::new(&runner, &timeline, &surfaces, &run, self.settings.seed)?;
                let (realisation, ensemble) = self.both(
                    || random.realisation(progress),
                    || ensemble::run(&random, &surroundings, parts, progress),
                );
                Ok((realisation?, ensemble?))
            })?;
            let runs = Runs { likeliest: run, realisation, ensemble };
            let mut result = timed(&mut seconds.score, || {
                ScenarioResult::new(&timeline, &self.trajectories[number], runs, &range, &surroundings)
            })?;
            result.notes.splice(..0, effect::wide_extrapolation(&timeline, &result));
            if let Some(first) = results.first() {
                result.cells_moved =
                    effect::cells_moved(self.start.map(), first.simulated.view(), result.simulated.view());
                let surfaces = [&*first_surface, &surfaces[surfaces.len() - 1]].map(AsRef::as_ref);
                result.notes.splice(..0, effect::little_effect(&timeline, [first, &result], surfaces));
            }
            notes.extend(result.notes.iter().filter_map(|note| match results.first() {
                None => Some(note.clone()),
                Some(first) => {
                    // Sentences are compared, as figures that round alike may differ.
                    let is_new = first.notes.iter().all(|known| known.to_string() != note.to_string());
                    is_new.then(|| Note::Of(result.name.clone(), note.clone().into()))
                }
            }));
            results.push(result);
        }
        seconds = seconds + runner.seconds;
        let (surface, demanded) = baseline.expect("an outlook has a scenario");
        let suitability = runner.into_suitability(surface, demanded);

        notes.extend(
            (results[0].chances.is_some() && !fit.model.is_probability()).then_some(Note::NotCalibrated),
        );
        notes.extend(runner::notes(method, &fit, self.start()));
        notes.sort_by_key(|note| (!note.is_on_effect(), !note.is_warning()));
        let name = method.name().to_owned();
        let method = method.as_fitted(&fit);
        Ok(Forecast { outlook: self, name, fit, suitability, results, notes, seconds, method })
    }
}
