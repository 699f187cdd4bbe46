//! A classifier of tables from another library, as a model of land change.

use ca_core::{
    Cell, Error, Fit, Landscape, Learner, Progress, Result, Stage, SuitabilityModel, Task, Transitions,
};
use ca_features::{Inputs, Tile};
use ndarray::Array2;

use crate::fitting::Fitting;
use crate::network::Readout;
use crate::scorer::Request;
use crate::{Device, InputSet, Sampling};

const SAMPLES: usize = 30_000;

/// What a [`ClassifierLearner`] gives its classifier to learn from.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TrainingTable {
    /// `[samples, inputs]`: the features of `forest` and the drivers, scaled by rank, with no NaN.
    pub inputs: Array2<f32>,
    /// Each sample's [label](Transitions::label) at the end of the period.
    pub labels: Vec<u8>,
    /// Each sample's weight. They average 1.
    pub weights: Vec<f32>,
    /// How many labels there are. Some may have no sample.
    pub label_count: usize,
    /// The seed for the classifier's own draws.
    pub seed: u64,
}

/// A [`Learner`] made of a function that fits any classifier to a [`TrainingTable`] of 30,000 cells. The function
/// returns another, from inputs `[cells, inputs]` to probabilities `[cells, labels]`. Those are corrected for the
/// sampling, so scores are probabilities of change on the map.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{ClassifierLearner, TrainingTable};
/// use ndarray::Array2;
///
/// // It gives every cell the weighted share of the samples that changed.
/// let learner = ClassifierLearner(|table: TrainingTable| {
///     let changed = table.labels.iter().zip(&table.weights).map(|(&label, weight)| f32::from(label) * weight);
///     let share = changed.sum::<f32>() / table.labels.len() as f32;
///     Ok(move |inputs: Array2<f32>| Ok(Array2::from_shape_fn((inputs.nrows(), 2), |(_, label)| [1.0 - share, share][label])))
/// });
/// let city = ca_core::synthetic_city(64, 1)?;
/// let task = Task::new(&city, 2010, 10, Scope::Urban, 1)?;
/// let score = learner.fit(&task, Progress::NONE)?.model.predict(&city.landscape(2010)?, &[0], Progress::NONE)?[(0, 0)];
///
/// // So its score is the share of the open land that was built on.
/// let pairs = city.map(2000)?.into_iter().zip(city.map(2010)?);
/// let outcomes = Vec::from_iter(pairs.filter_map(|(&from, &to)| task.transitions().outcome(from, to)));
/// let rate = outcomes.iter().filter(|&&changed| changed).count() as f32 / outcomes.len() as f32;
/// assert!((score - rate).abs() < 1e-3);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct ClassifierLearner<F>(pub F);

struct Fitted<P> {
    probabilities: P,
    inputs: Inputs,
    readout: Readout,
}

impl<F, P> Learner for ClassifierLearner<F>
where
    F: Fn(TrainingTable) -> Result<P> + Send + Sync,
    P: Fn(Array2<f32>) -> Result<Array2<f32>> + Send + Sync + 'static,
{
    fn fit(&self, task: &Task, progress: Progress<'_>) -> Result<Fit> {
        let device = Device::cpu();
        let mut fitting = Fitting::new(task, &device, progress);
        let sampling = Sampling { validation_share: 0.0, ..Sampling::focused(SAMPLES) };
        let landscape = fitting.landscape()?;
        let (samples, reader) =
            fitting.prepare(&landscape, &sampling, InputSet::Context.for_cell(task.transitions()))?;
        let readout = fitting.readout(true, &sampling, &samples);
        progress.report(Stage::Training("the classifier"), 0, 1)?;
        let probabilities = (self.0)(TrainingTable {
            inputs: reader.table(&samples.cells)?,
            labels: samples.labels,
            weights: samples.weights,
            label_count: fitting.labels(),
            seed: task.seed(),
        })?;
        let mut fit = Fit::new(Fitted { probabilities, inputs: reader.inputs().clone(), readout });
        fit.notes = fitting.notes;
        Ok(fit)
    }
}

impl<P: Fn(Array2<f32>) -> Result<Array2<f32>> + Send + Sync> SuitabilityModel for Fitted<P> {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(landscape)?;
        let labels = Transitions::new(self.readout.scope, landscape.legend())?.groups().len();
        // Tiles are large, as a call into another language is dear.
        Ok(Request { landscape, cells, progress }.by_tile(self.readout, 2 * Tile::SIDE, |tile| {
            let probabilities = (self.probabilities)(reader.table(tile.cells())?)?;
            let wanted = (tile.cells().len(), labels);
            if probabilities.dim() != wanted {
                let problem = format!("it gave {:?} probabilities, and not {wanted:?}", probabilities.dim());
                return Err(Error::Contract { part: "model", problem }.into());
            }
            Ok(probabilities.iter().map(|probability| (probability + 1e-6).ln()).collect())
        })?)
    }

    fn is_probability(&self) -> bool {
        true
    }
}
