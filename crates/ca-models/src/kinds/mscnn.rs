//! MSCNN-CA (Xie, Wang et al. 2020): three LeNet branches with different kernels, joined by an SVM.

use ca_core::{Stage, Transitions};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;
use crate::network::{Examples, Trained};
use crate::networks::{Lenet, Mscnn};
use crate::nn::Maps;
use crate::review::Review;
use crate::side_by_side::side_by_side;
use crate::svm::SvmSettings;
use crate::{
    Activation, FittedNetwork, InputSet, Loss, Network, NetworkLearner, Phase, Preset, Result, Sampling,
    Training,
};

/// MSCNN-CA (Xie, Wang et al. 2020, *Acta Geodaetica et Cartographica Sinica* 49(3), 375-385): three [branches](BranchConfig)
/// with kernels of 2 and 3, 4 and 2, and 6 and 3 cells. They are trained apart, and an SVM classifies their joined
/// features: an [`Mscnn`].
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
    pub network: BranchConfig,
    #[serde(default)]
    pub(crate) preset: Preset,
}

/// One branch of [MSCNN-CA](MscnnConfig) alone, which is one of that paper's baselines: a [`Lenet`].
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
    pub network: BranchConfig,
    #[serde(default)]
    pub(crate) preset: Preset,
}

/// A branch of MSCNN-CA, after LeNet ([LeCun et al. 1998](https://doi.org/10.1109/5.726791)): a convolution, a 2x2 mean
/// pool, a convolution, a 2x2 max pool and two dense layers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BranchConfig {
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
    /// Whether the centre cell's inputs also go straight to the second dense layer. Without that, pooling blurs a driver that
    /// changes from one cell to the next, such as zoning. Default: true. Paper: false.
    pub centre: bool,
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
        Self { svm_c: 1.0, svm_vectors: 128, network: BranchConfig::tuned(), preset: Preset::Default }
    }
}

impl MscnnConfig {
    /// The published settings and rule.
    pub fn paper() -> Self {
        Self { svm_c: 1.0, svm_vectors: 0, network: BranchConfig::paper(), preset: Preset::Paper }
    }

    fn svm(&self) -> SvmSettings {
        SvmSettings { c: self.svm_c, budget: (self.svm_vectors > 0).then_some(self.svm_vectors) }
    }
}

impl Default for LenetConfig {
    fn default() -> Self {
        Self { branch: 2, network: BranchConfig::tuned(), preset: Preset::Default }
    }
}

impl LenetConfig {
    /// The paper's best branch, with its rule.
    pub fn paper() -> Self {
        Self { branch: 2, network: BranchConfig::paper(), preset: Preset::Paper }
    }
}

impl BranchConfig {
    fn paper() -> Self {
        Self {
            inputs: InputSet::Paper,
            window: 21,
            channels: [16, 32],
            dense: [120, 84],
            activation: Activation::Sigmoid,
            loss: Loss::SquaredError,
            centre: false,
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
            centre: true,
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
        review.sampling(&self.sampling);
        self.training.review(review);
    }

    /// What fits the branch of this `number` alone.
    fn learner(&self, number: usize, transitions: &Transitions) -> NetworkLearner<Lenet> {
        let Self { sampling, training, loss, augment, .. } = self.clone();
        let config = LenetConfig { branch: number, network: self.clone(), preset: Preset::Default };
        NetworkLearner {
            sampling,
            training,
            loss,
            augment,
            ..NetworkLearner::new(format!("branch {number}"), config)
        }
        .reading(self.inputs.for_window(transitions))
    }
}

impl Config for LenetConfig {
    type Fitted = FittedNetwork<Lenet>;

    fn review(&self, review: &mut Review) {
        review.within("branch", self.branch, 1..=3);
        self.network.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        self.network.learner(self.branch, fitting.transitions()).dry_run(fitting, review)
    }

    fn window(&self) -> usize {
        self.network.window
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.network.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted> {
        self.network.learner(self.branch, fitting.transitions()).fit_network(fitting)
    }
}

impl Config for MscnnConfig {
    type Fitted = FittedNetwork<Mscnn>;

    fn review(&self, review: &mut Review) {
        review.within("svm_c", self.svm_c, 1e-6..=1e6);
        review.within("svm_vectors", self.svm_vectors, 0..=2048);
        self.network.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let mut branches = 0;
        for number in 1..=3 {
            branches += self.network.learner(number, fitting.transitions()).dry_run(fitting, review)?;
        }
        let sizes = fitting.sizes(&self.network.sampling, fitting.task.period(), Vec::new())?;
        Ok(branches + self.svm().memory(sizes.samples, 3 * self.network.dense[1]))
    }

    fn window(&self) -> usize {
        self.network.window
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.network.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted> {
        let shared = &self.network;
        let landscape = fitting.landscape()?;
        let (samples, reader) =
            fitting.prepare(&landscape, &shared.sampling, shared.inputs.for_window(fitting.transitions()))?;
        let channels = fitting.channels(reader.inputs().len());
        let readers = [reader];
        let examples = Examples::new(
            fitting,
            &readers,
            (&samples, fitting.task.period()),
            Mscnn::field(self),
            shared.augment,
        )?;
        // The slowest branch goes first, so that two threads finish together.
        let trained = side_by_side(3, |job| {
            let number = 3 - job;
            let NetworkLearner { name, config, .. } = shared.learner(number, fitting.transitions());
            let network = Lenet::new(&config, channels, &mut fitting.initialiser(number));
            examples.train(&name, network, (&shared.training, shared.loss), fitting)
        })?;
        let (branches, curves): (Vec<_>, Vec<_>) =
            trained.into_iter().rev().map(|(lenet, curve)| (lenet.branch, curve)).unzip();
        fitting.curves.extend(curves);

        let positions = Vec::from_iter(0..samples.cells.len());
        let features = positions.par_chunks(fitting.device.batch_of_windows() / 4 + 1).map(|positions| {
            fitting.progress.report(Stage::Training("the SVM"), 0, 1)?;
            let windows = examples.inputs(positions, Phase::Validation);
            let [first, others @ ..] = [0, 1, 2].map(|branch| branches[branch].forward(windows.clone()));
            Ok(first.joined(others))
        });
        let features = Maps::table(features.collect::<Result<_>>()?, fitting.device)?;
        let (svm, svm_vectors) = self.svm().fit(features.view(), &samples, fitting)?;
        let network = Mscnn { branches: branches.try_into().expect("there are three branches"), svm };
        let trained =
            Trained::new(&Self { svm_vectors, ..self.clone() }, channels, &network, fitting.device)?;
        Ok(FittedNetwork::new(
            trained,
            readers[0].inputs().clone(),
            fitting.readout(false, &shared.sampling, &samples),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_equals_window_by_window, fit, ragged_city, zeros};

    #[test]
    fn the_paper_preset_has_the_published_shapes_and_settings() {
        let paper = BranchConfig::paper();
        for (branch, sides) in [(1, [20, 10, 8, 4]), (2, [18, 9, 8, 4]), (3, [16, 8, 6, 3])] {
            let (Lenet { branch, output }, maps) =
                zeros::<Lenet>(&LenetConfig { branch, ..LenetConfig::paper() }, 8, 2);
            let convolved = branch.conv1.forward(maps);
            let pooled = branch.pool1.forward(convolved.clone());
            let again = branch.conv2.forward(pooled.clone());
            let last = branch.pool2.forward(again.clone());
            let hidden = branch.dense1.forward(last.clone());
            let features = branch.dense2.forward(hidden.clone());
            let outputs = output.forward(features.clone());
            let shapes = [convolved, pooled, again, last, hidden, features, outputs]
                .map(|maps| (maps.dims()[1], maps.dims()[3]));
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
            assert_equals_window_by_window(&fit(&small, &city, ca_core::Scope::Urban), &city);
        }
    }
}
