//! MSCNN-CA (Xie, Wang et al. 2020): three LeNet branches with different kernels, joined by an SVM.

use ca_core::{Stage, TrainingCurve};
use ca_features::{InputReader, Orientation};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::networks::Networks;
use crate::config::Config;
use crate::fitting::{Fitting, Sizes};
use crate::net::{Activation, Architecture, Engine, Footprint, Loss, Native, Stack, Training};
use crate::review::Review;
use crate::side_by_side::side_by_side;
use crate::svm::{Svm, SvmSettings};
use crate::{InputSet, Preset, Result, Samples, Sampling};

/// The sides of each branch's two kernels.
const KERNELS: [[usize; 2]; 3] = [[2, 3], [4, 2], [6, 3]];

/// MSCNN-CA (Xie, Wang et al. 2020, *Acta Geodaetica et Cartographica Sinica* 49(3), 375-385): three [`Lenet`] branches
/// with kernels of 2 and 3, 4 and 2, and 6 and 3 cells. They are trained apart, and an SVM classifies their joined
/// features.
///
/// The paper leaves open the activation, the loss, the SVM's RBF kernel and Platt's scaling of its margin.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{ModelSettings, MscnnConfig};
///
/// let mut config = MscnnConfig::paper();
/// config.network.sampling.samples = 200;
/// config.network.training.epochs = 1;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!(fit.curves.len(), 3, "one for each branch");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "MSCNN-CA")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MscnnConfig {
    /// The SVM's cost of an error, 1e-6 to 1e6. Default and paper: 1.
    pub svm_c: f64,
    /// The most support vectors, up to 2,048, or 0 for the exact SVM. Default: 128. Paper: 0.
    pub svm_vectors: usize,
    /// What the branches share.
    #[serde(flatten)]
    pub network: Lenet,
    #[serde(default)]
    pub(super) preset: Preset,
}

/// One branch of [MSCNN-CA](MscnnConfig) alone, which is one of that paper's baselines.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{LenetConfig, ModelSettings};
///
/// let mut config = LenetConfig::paper();
/// config.branch = 3;
/// config.network.sampling.samples = 200;
/// config.network.training.epochs = 1;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!(fit.curves[0].name, "branch 3");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LenetConfig {
    /// Whose kernels it has: 1, 2 or 3. Default and paper: 2.
    pub branch: usize,
    /// The rest of the network.
    #[serde(flatten)]
    pub network: Lenet,
    #[serde(default)]
    pub(super) preset: Preset,
}

/// A branch of MSCNN-CA, after LeNet ([LeCun et al. 1998](https://doi.org/10.1109/5.726791)): a convolution, a 2x2 mean
/// pool, a convolution, a 2x2 max pool and two dense layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Lenet {
    /// The features of the map. Default: `Context`. Paper: distance to urban land.
    pub inputs: InputSet,
    /// The side of the window in cells: odd, 13 to 63. Default and paper: 21.
    pub window: usize,
    /// The channels of each convolution, 1 to 4,096. Default and paper: 16, 32.
    pub channels: [usize; 2],
    /// The units of each dense layer, 1 to 4,096. Default and paper: 120, 84.
    pub dense: [usize; 2],
    /// Default: ReLU. Paper: sigmoid.
    pub activation: Activation,
    /// Default: cross-entropy. Paper: squared error.
    pub loss: Loss,
    /// Whether training rotates and mirrors windows at random. Default: true. Paper: false.
    pub augment: bool,
    /// Default: 75,000 cells, focused. Paper: 35,000, plain, a seventh of them changed.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Default: Adam at 0.002 for 2 epochs, and at least 800 steps. Paper: 110 epochs of SGD at 1, with momentum 0.5.
    /// Both have batches of 50.
    #[serde(flatten)]
    pub training: Training,
}

impl Default for MscnnConfig {
    fn default() -> Self {
        Self { svm_c: 1.0, svm_vectors: 128, network: Lenet::tuned(), preset: Preset::Default }
    }
}

impl MscnnConfig {
    /// The published settings and rule.
    pub fn paper() -> Self {
        Self { svm_c: 1.0, svm_vectors: 0, network: Lenet::paper(), preset: Preset::Paper }
    }

    fn svm(&self) -> SvmSettings {
        SvmSettings { c: self.svm_c, budget: (self.svm_vectors > 0).then_some(self.svm_vectors) }
    }
}

impl Default for LenetConfig {
    fn default() -> Self {
        Self { branch: 2, network: Lenet::tuned(), preset: Preset::Default }
    }
}

impl LenetConfig {
    /// The paper's best branch, with its rule.
    pub fn paper() -> Self {
        Self { branch: 2, network: Lenet::paper(), preset: Preset::Paper }
    }
}

impl Lenet {
    fn paper() -> Self {
        Self {
            inputs: InputSet::Paper,
            window: 21,
            channels: [16, 32],
            dense: [120, 84],
            activation: Activation::Sigmoid,
            loss: Loss::SquaredError,
            augment: false,
            sampling: Sampling::plain(35_000, 1.0 / 7.0, 0.2),
            training: Training::sgd(110, 50, 1.0, 0.5),
        }
    }

    fn tuned() -> Self {
        Self {
            inputs: InputSet::Context,
            activation: Activation::Relu,
            loss: Loss::CrossEntropy,
            augment: true,
            sampling: Sampling::focused(75_000),
            training: Training {
                epochs: 2,
                least_steps: 800,
                batch: 50,
                learning_rate: 0.002,
                ..Training::default()
            },
            ..Self::paper()
        }
    }

    fn review(&self, review: &mut Review) {
        review.odd_within("window", self.window, 13..=63);
        review.widths("channels", &self.channels);
        review.widths("dense", &self.dense);
        review.add(self.sampling.check());
        self.training.review(review);
    }

    /// The sizes of the fit, and the bytes that these `branches` need together.
    fn dry_run(
        &self,
        branches: &[usize],
        fitting: &Fitting<'_>,
        review: &mut Review,
    ) -> Result<(Sizes, usize)> {
        let (features, _) = self.inputs.for_window(fitting.transitions());
        let sizes = fitting.sizes(&self.sampling, fitting.task.period(), features)?;
        let batch = self.training.dry_run(sizes.training, review);
        let mut bytes = sizes.memory(1);
        for &branch in branches {
            bytes +=
                self.architecture(branch, sizes.inputs, fitting.labels()).memory(batch, fitting.device)?;
        }
        Ok((sizes, bytes))
    }

    fn architecture(&self, branch: usize, inputs: usize, labels: usize) -> Architecture {
        let [first, second] = KERNELS[branch - 1].map(Footprint::square);
        Architecture::new(self.window, inputs)
            .convolve(first, self.channels[0], self.activation)
            .mean_pool(Footprint::tiling(2))
            .convolve(second, self.channels[1], self.activation)
            .max_pool(Footprint::tiling(2))
            .dense(self.dense[0], self.activation)
            .dense(self.dense[1], self.activation)
            .dense(labels, Activation::Linear)
    }

    fn prepare<'l>(
        &self,
        fitting: &mut Fitting<'_>,
        landscape: &'l ca_core::Landscape,
    ) -> Result<(Samples, InputReader<'l>)> {
        fitting.prepare(landscape, &self.sampling, self.inputs.for_window(fitting.transitions()))
    }

    fn train(
        &self,
        branch: usize,
        fitting: &Fitting<'_>,
        samples: &Samples,
        reader: &InputReader<'_>,
    ) -> Result<(Stack, TrainingCurve)> {
        let rng = fitting.stream("weights").split(branch as u64).rng();
        let network = self.architecture(branch, reader.inputs().len(), fitting.labels()).initialise(rng);
        fitting.train(
            &format!("branch {branch}"),
            &network,
            (&self.training, self.loss),
            samples,
            |batch, phase| {
                reader.windows(
                    batch.iter().map(|&i| (samples.cells[i], phase.orientation(i, self.augment))),
                    self.window,
                )
            },
        )
    }
}

impl Config for LenetConfig {
    type Fitted = Networks;

    fn review(&self, review: &mut Review) {
        review.within("branch", self.branch, 1..=3);
        self.network.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        Ok(self.network.dry_run(&[self.branch], fitting, review)?.1)
    }

    fn window(&self) -> usize {
        self.network.window
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.network.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let shared = &self.network;
        let landscape = fitting.landscape()?;
        let (samples, reader) = shared.prepare(fitting, &landscape)?;
        let (network, curve) = shared.train(self.branch, fitting, &samples, &reader)?;
        fitting.curves.push(curve);
        let readout = fitting.readout(shared.loss == Loss::CrossEntropy, &shared.sampling, &samples);
        Ok(Networks::single(reader.inputs().clone(), shared.window, network, readout))
    }
}

impl Config for MscnnConfig {
    type Fitted = Networks;

    fn review(&self, review: &mut Review) {
        review.within("svm_c", self.svm_c, 1e-6..=1e6);
        review.within("svm_vectors", self.svm_vectors, 0..=2048);
        self.network.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let (sizes, branches) = self.network.dry_run(&[1, 2, 3], fitting, review)?;
        Ok(branches + self.svm().memory(sizes.samples, 3 * self.network.dense[1]))
    }

    fn window(&self) -> usize {
        self.network.window
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.network.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let shared = &self.network;
        let landscape = fitting.landscape()?;
        let (samples, reader) = shared.prepare(fitting, &landscape)?;
        // The slowest branch goes first, so that two threads finish together.
        let trained = side_by_side(3, |job| shared.train(3 - job, fitting, &samples, &reader))?;
        let (mut networks, curves): (Vec<Stack>, Vec<_>) = trained.into_iter().rev().unzip();
        fitting.curves.extend(curves);
        for network in &mut networks {
            network.0.pop();
        }
        let loaded: Vec<_> = networks.iter().map(|network| network.load(&Native)).collect();
        let features = samples.cells.par_chunks(48).map(|cells| {
            fitting.progress.report(Stage::Training("the SVM"), 0, 1)?;
            let windows = reader
                .windows(cells.iter().map(|&cell| (cell, Orientation::default())), shared.window)
                .into();
            Ok(Native
                .join(&loaded.iter().map(|network| network.run(&Native, &windows)).collect::<Vec<_>>())
                .values)
        });
        let features = features.collect::<Result<Vec<_>>>()?.concat();
        let features = Array2::from_shape_vec((samples.cells.len(), 3 * shared.dense[1]), features)
            .expect("each sample has the outputs of three branches");
        let svm = Svm::fit(
            features.view(),
            &samples,
            fitting.labels(),
            &self.svm(),
            fitting.stream("svm"),
            fitting.progress,
        )?;
        let readout = fitting.readout(false, &shared.sampling, &samples);
        Ok(Networks {
            inputs: reader.inputs().clone(),
            window: shared.window,
            networks,
            svm: Some(svm),
            readout,
            follows_map: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fit, ragged_city};

    #[test]
    fn the_paper_preset_has_the_published_shapes_and_settings() {
        let paper = Lenet::paper();
        for (branch, sides) in [(1, [20, 10, 8, 4]), (2, [18, 9, 8, 4]), (3, [16, 8, 6, 3])] {
            let shapes = paper
                .architecture(branch, 8, 2)
                .initialise(ca_core::Stream::new(1, "").rng())
                .shapes(21, 8)
                .unwrap();
            assert_eq!(
                shapes,
                [(sides[0], 16), (sides[1], 16), (sides[2], 32), (sides[3], 32), (1, 120), (1, 84), (1, 2)]
            );
        }
        let Training { epochs, batch, learning_rate, momentum, .. } = paper.training;
        assert_eq!((epochs, batch, learning_rate, momentum), (110, 50, 1.0, 0.5));
        let samples = paper
            .sampling
            .draw(&ca_core::synthetic_city(420, 1).unwrap(), (2000, 2020), ca_core::Scope::Urban, 1)
            .unwrap();
        assert_eq!(
            (
                samples.changed.iter().filter(|&&changed| changed).count(),
                samples.training.len(),
                samples.validation.len()
            ),
            (5000, 28_000, 7000)
        );
    }

    #[test]
    fn the_whole_raster_equals_window_by_window() {
        let city = ragged_city();
        let defaults = [21, 15, 13, 27].map(|window| (MscnnConfig::default(), window));
        for (mut small, window) in defaults.into_iter().chain([(MscnnConfig::paper(), 21)]) {
            small.network.window = window;
            small.network.sampling.samples = 300;
            small.network.training = small.network.training.with_epochs(1);
            fit(&small, &city, ca_core::Scope::Urban)
                .assert_equals_window_by_window(&city.landscape(2015).unwrap());
        }
    }
}
