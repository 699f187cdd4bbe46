//! One fit on a trial, run under many settings of the automaton.

use std::sync::Arc;

use ca_core::{AutomatonSettings, Fit, Method, Progress, Result, Role, Surface, Task, TrainingCurve};
use serde::{Deserialize, Serialize};

use super::{Conditions, NullScore, Trial, gap_for};
use crate::Note;
use crate::runner::{Runner, Steps, Timeline};
use crate::seconds::timed;

/// The scores of one run of a sweep or a calibration. Rates are fractions of 1, and `None` is undefined.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunScores {
    /// The figure of merit.
    pub fom: Option<f64>,
    /// Cohen's Kappa.
    pub kappa: Option<f64>,
    /// The overall accuracy.
    pub overall_accuracy: Option<f64>,
    /// The cells that were simulated as changing.
    pub changed: u64,
    /// How [like the observed growth](ca_metrics::GrowthPattern::similarity_to) the new urban land is.
    pub pattern: Option<f64>,
    /// The patches of new urban land.
    pub new_patches: Option<u64>,
    /// How the model's networks trained, if it has any.
    pub training: Option<TrainingSummary>,
    /// The wall-clock seconds of the fit, which other runs may share.
    pub fit_seconds: f64,
    /// The wall-clock seconds of predicting, which other runs may share too, and of the automaton.
    pub simulate_seconds: f64,
}

/// The training of a model's networks, as means over them.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrainingSummary {
    /// The epochs that were run.
    pub epochs: f64,
    /// The epoch, counted from 1, of the lowest held-out loss.
    pub best_epoch: f64,
    /// The last epoch's accuracy, 0 to 1, on the samples trained on.
    pub training_accuracy: f64,
    /// The same accuracy on the held-out samples. `None` if there were none.
    pub held_out_accuracy: Option<f64>,
    /// The wall-clock seconds of an epoch.
    pub epoch_seconds: f64,
}

impl TrainingSummary {
    /// The means over the `curves` that record accuracy; `None` if none does.
    pub fn of(curves: &[TrainingCurve]) -> Option<Self> {
        let mean = |measure: fn(&TrainingCurve) -> Option<f32>| {
            let networks = curves.iter().filter(|curve| !curve.training_accuracy.is_empty());
            ndarray::Array1::from_iter(networks.filter_map(measure).map(f64::from)).mean()
        };
        Some(Self {
            epochs: mean(|curve| Some(curve.training.len() as f32))?,
            best_epoch: mean(|curve| {
                Some((1u32..).zip(&curve.validation).min_by(|a, b| a.1.total_cmp(b.1))?.0 as f32)
            })?,
            training_accuracy: mean(|curve| curve.training_accuracy.last().copied())?,
            held_out_accuracy: mean(|curve| curve.validation_accuracy.last().copied()),
            epoch_seconds: mean(|curve| ndarray::aview1(&curve.seconds).mean())?,
        })
    }
}

/// A method's model, fitted as [`Trial::validate`] would with the same seed.
pub(crate) struct FittedTrial<'a> {
    trial: &'a Trial,
    method: &'a Method,
    task: Option<Task>,
    fit: Fit,
    /// Suitability, once a run has needed it. It does not depend on the automaton.
    surfaces: Vec<Arc<Surface>>,
    fit_seconds: f64,
    predict_seconds: f64,
}

impl Trial {
    pub(crate) fn fitted<'a>(
        &'a self,
        method: &'a Method,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<FittedTrial<'a>> {
        let conditions = Conditions { gap: gap_for(&[method]), is_detailed: false, progress };
        let mut fit_seconds = 0.0;
        let (fit, _) = timed(&mut fit_seconds, || self.fit(method, seed, conditions))?;
        let task = self.automaton_task(seed)?;
        Ok(FittedTrial {
            trial: self,
            method,
            task,
            fit,
            surfaces: Vec::new(),
            fit_seconds,
            predict_seconds: 0.0,
        })
    }

    pub(crate) fn best_null(&self, progress: Progress<'_>) -> Result<NullScore> {
        Ok(NullScore::best(&self.nulls(progress)?).clone())
    }

    /// Its notes, after one for each layer that seems to know the scored change.
    pub(crate) fn notes_with_suspects(&self) -> Result<Vec<Note>> {
        let suspects = self.suspects()?.into_iter().map(|suspect| Note::Suspect(suspect, self.period()));
        Ok(suspects.chain(self.notes.iter().cloned()).collect())
    }

    /// What tells it from other trials on the same files.
    pub(crate) fn fingerprint(&self) -> String {
        format!(
            "{} {:?} {:?}",
            serde_json::json!(self),
            self.settings.quantity,
            self.history.grid().cell_size()
        )
    }
}

impl FittedTrial<'_> {
    pub(crate) fn run(
        &mut self,
        automaton: &AutomatonSettings,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<RunScores> {
        let outlook = &self.trial.outlook;
        let method = self.method.clone().with_recipe(automaton.clone());
        let mut runner =
            Runner::new(outlook, &method, self.fit.model.as_ref(), self.task.as_ref(), progress)?;
        let timeline = Timeline::new(outlook, 0, runner.steps().unwrap_or(Steps::Undated))?;
        if self.surfaces.is_empty() {
            self.surfaces =
                timed(&mut self.predict_seconds, || runner.surfaces(&timeline, outlook.start.clone()))?;
        }
        let run = runner.run(&timeline, &self.surfaces, seed)?;

        let maps = self.trial.comparison(run.map.view())?;
        let change = maps.change();
        let confusion = maps.confusion();
        let urban = outlook.start.legend().classes_of(Role::Urban);
        let growth = (!urban.is_empty()).then(|| maps.growth_scores(&urban)).transpose()?;
        Ok(RunScores {
            fom: change.figure_of_merit(),
            kappa: confusion.kappa(),
            overall_accuracy: confusion.overall_accuracy(),
            changed: change.simulated(),
            pattern: growth.as_ref().and_then(|growth| growth.simulated.similarity_to(&growth.observed)),
            new_patches: growth.map(|growth| growth.simulated.patches),
            training: TrainingSummary::of(&self.fit.curves),
            fit_seconds: self.fit_seconds,
            simulate_seconds: self.predict_seconds + runner.seconds.allocate,
        })
    }
}
