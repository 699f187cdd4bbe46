//! A random forest, whose score is the mean of its leaves' shares.

use std::sync::atomic::{AtomicUsize, Ordering};

use ca_core::Stage;
use ca_features::{Inputs, Scaling};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;

use crate::network::Readout;
use crate::review::Review;
use crate::scorer::{Request, Scorer};
use crate::trees::Binned;
use crate::trees::random::{Growth, RandomTree};
use crate::{Device, Error, InputSet, LogisticConfig, Preset, Result, Sampling};

/// A random forest ([Breiman 2001](https://doi.org/10.1023/A:1010933404324)), split by the Gini index on inputs in 64
/// bins of rank.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{ForestConfig, ModelSettings};
///
/// let mut config = ForestConfig::default();
/// config.trees = 10;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert!(fit.model.is_probability());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "RandomForest")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ForestConfig {
    /// The features of the map. Default: `Context`. Paper: distance to urban land.
    pub inputs: InputSet,
    /// How many trees, 1 to 5,000. Default: 60. Paper: 50.
    pub trees: usize,
    /// The most splits above a leaf, 1 to 100. Default: 14. Paper: 40.
    pub depth: usize,
    /// The fewest samples in a leaf, 1 to 100,000. Default: 25. Paper: 1.
    pub leaf: usize,
    /// The share of the inputs that each split may choose from, 0.001 to 1. Default: 0.3. Paper: 1.
    pub input_share: f64,
    /// As for [`LogisticConfig`].
    #[serde(flatten)]
    pub sampling: Sampling,
    #[serde(default)]
    pub(crate) preset: Preset,
}

impl Default for ForestConfig {
    fn default() -> Self {
        let LogisticConfig { inputs, sampling, preset, .. } = LogisticConfig::default();
        Self { inputs, trees: 60, depth: 14, leaf: 25, input_share: 0.3, sampling, preset }
    }
}

impl ForestConfig {
    /// Fully grown trees on the inputs and sample of [`LogisticConfig::paper`], with Deep-CA's rule. None of the five
    /// papers runs a forest.
    pub fn paper() -> Self {
        let LogisticConfig { inputs, sampling, preset, .. } = LogisticConfig::paper();
        Self { inputs, trees: 50, depth: 40, leaf: 1, input_share: 1.0, sampling, preset }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Fitted {
    inputs: Inputs,
    labels: usize,
    trees: Vec<RandomTree>,
    readout: Readout,
}

impl Config for ForestConfig {
    type Fitted = Fitted;

    fn review(&self, review: &mut Review) {
        review.within("trees", self.trees, 1..=5000);
        review.within("depth", self.depth, 1..=100);
        review.within("leaf", self.leaf, 1..=100_000);
        review.within("input_share", self.input_share, 0.001..=1.0);
        review.sampling(&self.sampling);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let (features, _) = self.inputs.for_cell(fitting.transitions());
        let sizes = fitting.sizes(&self.sampling, fitting.task.period(), features)?;
        review.inactive_if(sizes.inputs == 1, "input_share", "with only one input");
        // Splitting stops at pure nodes, so a tree is taken to have a quarter of the leaves that it could.
        let leaves = (sizes.training / self.leaf / 4).min(1 << self.depth.min(32));
        // A leaf has two nodes and a share of each label, both in the model and in its file.
        Ok(sizes.memory(2) + self.trees * leaves * 2 * (32 + 4 * fitting.labels()))
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Fitted> {
        let landscape = fitting.landscape()?;
        let (samples, reader) = fitting.prepare(
            &landscape,
            &self.sampling,
            (self.inputs.for_cell(fitting.transitions()).0, Scaling::Rank),
        )?;
        let table = Binned::new(reader.table(&samples.cells)?.view());
        let tried = (self.input_share * reader.inputs().len() as f64).ceil() as usize;
        let growth = Growth { labels: fitting.labels(), depth: self.depth, leaf: self.leaf, tried };
        let done = AtomicUsize::new(0);
        let trees = (0..self.trees as u64).into_par_iter().map(|tree| {
            fitting.progress.report(
                Stage::Training("the forest"),
                done.fetch_add(1, Ordering::Relaxed),
                self.trees,
            )?;
            Ok(RandomTree::grow(&table, &samples, &growth, fitting.stream("forest").split(tree).rng()))
        });
        let trees = trees.collect::<Result<_>>()?;
        let readout = fitting.readout(true, &self.sampling, &samples);
        Ok(Fitted { inputs: reader.inputs().clone(), labels: growth.labels, trees, readout })
    }
}

impl Scorer for Fitted {
    fn score(&self, _: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        let reader = self.inputs.open(request.landscape)?;
        request.by_tile(self.readout, ca_features::Tile::SIDE, |tile| {
            let table = Binned::new(reader.table(tile.cells())?.view());
            let mut votes = vec![1e-6; table.rows() * self.labels];
            self.trees.iter().for_each(|tree| tree.vote(&table, self.labels, &mut votes));
            Ok(votes.into_iter().map(f32::ln).collect())
        })
    }

    fn check(&self, transitions: &ca_core::Transitions) -> Result<()> {
        let labels = transitions.groups().len();
        let trees = self.trees.iter().all(|tree| tree.is_sound(self.inputs.len(), labels));
        Error::damaged_unless(
            trees && self.labels == labels && self.readout.is_sound(transitions.scope()),
            "a tree is impossible",
        )
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn is_probability(&self) -> bool {
        self.readout.stay_weight.is_some()
    }
}
