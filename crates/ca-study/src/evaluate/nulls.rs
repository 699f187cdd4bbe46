//! The scores of the models that learn nothing.

use ca_core::{Automaton, Progress, Result, Stage, SuitabilityModel};
use ca_features::Null;
use ca_metrics::Interval;
use rayon::prelude::*;
use serde::Serialize;

use super::Trial;
use super::verdict::Tally;
use crate::runner::{Simulation, Steps, Timeline};

/// What a [null model](Null) scored with the same demand and policy.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NullScore {
    /// `no change`, `random`, `nearest`, `7x7 share`, `multi-scale` or `recent growth`.
    pub name: &'static str,
    /// Its figure of merit, 0 to 1.
    pub fom: Option<f64>,
    /// A 95% spatial block bootstrap interval for that.
    pub fom_interval: Option<Interval>,
    /// Its overall accuracy, 0 to 1.
    pub overall_accuracy: Option<f64>,
    /// Its Kappa.
    pub kappa: Option<f64>,
    #[serde(skip)]
    pub(super) tally: Tally,
}

impl NullScore {
    pub(super) fn best(nulls: &[Self]) -> &Self {
        nulls.iter().fold(&nulls[0], |best, null| if null.fom > best.fom { null } else { best })
    }
}

impl Trial {
    pub(super) fn nulls(&self, progress: Progress<'_>) -> Result<Vec<NullScore>> {
        let scope = self.scope();
        let nulls = [
            ("no change", None),
            ("random", Some(Null::Constant(scope))),
            ("nearest", Some(Null::Nearest(scope))),
            ("7x7 share", Some(Null::Share(scope))),
            ("multi-scale", Some(Null::MultiScale(scope))),
            ("recent growth", Some(Null::RecentGrowth(scope))),
        ];
        let timeline = Timeline::new(&self.outlook, 0, Steps::Undated)?;
        let simulate = |null: Null| {
            let models: [&dyn SuitabilityModel; 1] = [&OnStartMap(null, self)];
            timeline.run(Simulation::plain(&Automaton::default(), &models, self.seed()), Progress::NONE)
        };
        let score = |(done, (name, null)): (usize, (_, Option<Null>))| {
            progress.report(Stage::NullModels, done, nulls.len())?;
            let run = null.map(simulate).transpose()?;
            let maps = self.comparison(run.as_ref().map_or(self.start_map(), |run| run.map.view()))?;
            let tally = Tally::new(maps.blocks(), false);
            let confusion = maps.confusion();
            Ok(NullScore {
                name,
                fom: tally.fom(),
                fom_interval: tally.interval(self.seed()),
                overall_accuracy: confusion.overall_accuracy(),
                kappa: confusion.kappa(),
                tally,
            })
        };
        let numbered = Vec::from_iter(nulls.into_iter().enumerate());
        let batches = numbered.chunks(self.outlook.runs_at_once());
        batches.flat_map(|batch| batch.par_iter().copied().map(score).collect::<Vec<_>>()).collect()
    }
}

/// Scores the start map in every interval, as a model's surface does, without the memory of one.
struct OnStartMap<'a>(Null, &'a Trial);

impl SuitabilityModel for OnStartMap<'_> {
    fn predict(
        &self,
        _: &ca_core::Landscape,
        cells: &[ca_core::Cell],
        progress: Progress<'_>,
    ) -> Result<ndarray::Array2<f32>> {
        self.0.predict(self.1.start(), cells, progress)
    }
}
