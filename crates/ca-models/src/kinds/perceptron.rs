//! ANN-CA (Zhan, Huang and Wu 2009) and BP-CA and GA-BP-CA (Wei et al. 2014): one hidden layer over one cell.

use ca_core::Transitions;
use ca_features::{Cover, Feature, Mask, Scaling, cell_context};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;
use crate::network::{Examples, Trained, memory};
use crate::networks::Perceptron;
use crate::review::Review;
use crate::{
    Activation, FittedNetwork, GeneticSearch, InputSet, Loss, Network, Preset, Result, Sampling, Training,
};

/// ANN-CA (Zhan, Huang and Wu 2009, *Journal of Wuhan University of Technology* 31(1), 86-90), which follows
/// [Li and Yeh (2002)](https://doi.org/10.1080/13658810210137004): a [`Perceptron`] of sigmoid units.
///
/// The paper leaves open the inputs, the sample and the training.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{AnnConfig, ModelSettings};
///
/// let mut config = AnnConfig::paper();
/// config.network.window = 5;
/// config.network.training.epochs = 2;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!(fit.model.reach(), ca_core::Reach::Radius(2));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "ANN-CA")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AnnConfig {
    /// The network.
    #[serde(flatten)]
    pub network: PerceptronConfig,
    #[serde(default)]
    pub(crate) preset: Preset,
}

/// BP-CA (Wei, Zheng, Meng, Wang and Liu 2014, *Engineering of Surveying and Mapping* 23(1), 45-49): a [`Perceptron`] of
/// tanh units, trained by back-propagation from random weights.
///
/// The paper leaves open the learning rate, the epochs and the rule, which is ANN-CA's.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{BpConfig, ModelSettings};
///
/// let mut config = BpConfig::paper();
/// config.network.training.epochs = 20;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!(fit.curves[0].training.len(), 20);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "BP-CA")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BpConfig {
    /// The network.
    #[serde(flatten)]
    pub network: PerceptronConfig,
    #[serde(default)]
    pub(crate) preset: Preset,
}

/// GA-BP-CA: the network of [`BpConfig`], from the same paper, with initial weights from a genetic algorithm.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{GaBpConfig, ModelSettings};
///
/// let mut config = GaBpConfig::paper();
/// config.search.generations = 10;
/// config.network.training.epochs = 20;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!([0, 1].map(|part| fit.curves[part].training.len()), [10, 20]);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "GA-BP-CA")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GaBpConfig {
    /// The network.
    #[serde(flatten)]
    pub network: PerceptronConfig,
    /// The search for its initial weights.
    #[serde(flatten)]
    pub search: GeneticSearch,
    #[serde(default)]
    pub(crate) preset: Preset,
}

/// The settings of a [`Perceptron`] over a cell's drivers and neighbours. Cells are scored again as the map changes.

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PerceptronConfig {
    /// The features of the map. Default: `Context`. Papers: the count of each class among the neighbours.
    pub inputs: InputSet,
    /// The side, in cells, of the widest window in which neighbours are counted: odd, 3 to 101. Default and ANN-CA: 7.
    /// BP-CA: 3.
    pub window: usize,
    /// Whether the cell's own class is an input. Default and ANN-CA: true. BP-CA: false.
    pub own_class: bool,
    /// Default: 32 units. ANN-CA: two thirds of the inputs. BP-CA: the root of the samples.
    pub hidden: HiddenUnits,
    /// That of the hidden units: sigmoid for `ann`, and tanh for `bp` and `ga-bp`.
    pub activation: Activation,
    /// Default: cross-entropy. ANN-CA: squared error. BP-CA: root mean square.
    pub loss: Loss,
    /// Default: 120,000 cells, focused. ANN-CA: 10,000, random. BP-CA: 300, random, with two thirds held out.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Default: Adam at 0.01 for 20 epochs in batches of 256, and at least 500 steps. ANN-CA: up to 200 epochs of SGD at
    /// 1, with momentum 0.5. BP-CA: up to 5,000, with none.
    #[serde(flatten)]
    pub training: Training,
}

/// How many hidden units a [`Perceptron`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(
    rename_all = "kebab-case",
    expecting = "a number of units, \"two-thirds-of-inputs\" or \"root-of-samples\""
)]
#[non_exhaustive]
pub enum HiddenUnits {
    /// Two thirds of the number of inputs, rounded up.
    TwoThirdsOfInputs,
    /// The square root of the number of samples, rounded.
    RootOfSamples,
    /// This many, 1 to 4,096.
    #[serde(untagged)]
    Exactly(usize),
}

impl HiddenUnits {
    pub(crate) fn count(self, samples: usize, inputs: usize) -> usize {
        match self {
            Self::TwoThirdsOfInputs => (2 * inputs).div_ceil(3),
            Self::RootOfSamples => (samples as f64).sqrt().round() as usize,
            Self::Exactly(units) => units,
        }
    }
}

impl Default for AnnConfig {
    fn default() -> Self {
        Self { network: PerceptronConfig::tuned(Activation::Sigmoid), preset: Preset::Default }
    }
}

impl AnnConfig {
    /// The published settings and rule.
    pub fn paper() -> Self {
        let network = PerceptronConfig {
            inputs: InputSet::Paper,
            hidden: HiddenUnits::TwoThirdsOfInputs,
            loss: Loss::SquaredError,
            sampling: Sampling::random(10_000, 0.2),
            training: Training { patience: 20, ..Training::sgd(200, 50, 1.0, 0.5) },
            ..PerceptronConfig::tuned(Activation::Sigmoid)
        };
        Self { network, preset: Preset::Paper }
    }
}

impl Default for BpConfig {
    fn default() -> Self {
        Self { network: PerceptronConfig::tuned(Activation::Tanh), preset: Preset::Default }
    }
}

impl BpConfig {
    /// The published settings, with ANN-CA's rule.
    pub fn paper() -> Self {
        let network = PerceptronConfig {
            inputs: InputSet::Paper,
            window: 3,
            own_class: false,
            hidden: HiddenUnits::RootOfSamples,
            activation: Activation::Tanh,
            loss: Loss::RootMeanSquare,
            sampling: Sampling::random(300, 2.0 / 3.0),
            training: Training { patience: 100, ..Training::sgd(5000, 100, 1.0, 0.0) },
        };
        Self { network, preset: Preset::Paper }
    }
}

impl Default for GaBpConfig {
    fn default() -> Self {
        Self {
            network: BpConfig::default().network,
            search: GeneticSearch::default(),
            preset: Preset::Default,
        }
    }
}

impl GaBpConfig {
    /// The published settings, with ANN-CA's rule.
    pub fn paper() -> Self {
        Self { network: BpConfig::paper().network, search: GeneticSearch::default(), preset: Preset::Paper }
    }
}

impl PerceptronConfig {
    fn tuned(activation: Activation) -> Self {
        Self {
            inputs: InputSet::Context,
            window: 7,
            own_class: true,
            hidden: HiddenUnits::Exactly(32),
            activation,
            loss: Loss::CrossEntropy,
            sampling: Sampling::focused(120_000),
            training: Training {
                epochs: 20,
                least_steps: 500,
                batch: 256,
                learning_rate: 0.01,
                ..Training::default()
            },
        }
    }

    fn features(&self, transitions: &Transitions) -> (Vec<Feature>, Scaling) {
        let radius = (self.window / 2) as u8;
        let counts = Cover::each_class(transitions.legend())
            .flat_map(|class| [Feature::Count(Mask::Is(class), radius), Feature::Cell(Mask::Is(class))]);
        let (mut features, scaling) = match self.inputs {
            InputSet::Paper => (counts.collect(), Scaling::MinMax),
            InputSet::Context => (cell_context(transitions, radius), Scaling::Rank),
        };
        features.retain(|feature| self.own_class || !matches!(feature, Feature::Cell(_)));
        (features, scaling)
    }

    /// With the number of hidden units that so many `samples` and `inputs` give.
    fn sized(&self, samples: usize, inputs: usize) -> Self {
        Self { hidden: HiddenUnits::Exactly(self.hidden.count(samples, inputs)), ..self.clone() }
    }

    pub(crate) fn review(&self, search: Option<&GeneticSearch>, review: &mut Review) {
        review.odd_within("window", self.window, 3..=101);
        if let HiddenUnits::Exactly(units) = self.hidden {
            review.widths("hidden", &[units]);
        }
        review.sampling(&self.sampling);
        self.training.review(review);
        if let Some(search) = search {
            search.review(review);
        }
    }

    fn dry_run(
        &self,
        search: Option<&GeneticSearch>,
        fitting: &Fitting<'_>,
        review: &mut Review,
    ) -> Result<usize> {
        let sizes =
            fitting.sizes(&self.sampling, fitting.task.period(), self.features(fitting.transitions()).0)?;
        let config = self.sized(sizes.samples, sizes.inputs);
        let channels = fitting.channels(sizes.inputs);
        let training = memory::<Perceptron>(
            &config,
            channels,
            [self.training.dry_run(sizes.training, review), 1],
            fitting.device,
        )?;
        let units = self.hidden.count(sizes.samples, sizes.inputs);
        Ok(sizes.memory(2)
            + training
            + search.map_or(0, |search| search.dry_run(channels, units, fitting, review)))
    }

    fn fit(
        &self,
        search: Option<&GeneticSearch>,
        fitting: &mut Fitting<'_>,
    ) -> Result<FittedNetwork<Perceptron>> {
        let landscape = fitting.landscape()?;
        let (samples, mut reader) =
            fitting.prepare(&landscape, &self.sampling, self.features(fitting.transitions()))?;
        let channels = fitting.channels(reader.inputs().len());
        let config = self.sized(samples.cells.len(), channels.inputs);
        let network = match search {
            Some(search) => search.run(&config, fitting, &samples, &mut reader)?,
            None => Perceptron::new(&config, channels, &mut fitting.initialiser(0)),
        };
        let readers = [reader];
        let examples = Examples::new(
            fitting,
            &readers,
            (&samples, fitting.task.period()),
            Perceptron::field(self),
            false,
        )?;
        let (network, curve) =
            examples.train("the network", network, (&self.training, self.loss), fitting)?;
        fitting.curves.push(curve);
        let trained = Trained::new(&config, channels, &network, fitting.device)?;
        let readout = fitting.readout(self.loss == Loss::CrossEntropy, &self.sampling, &samples);
        Ok(FittedNetwork::new(trained, readers[0].inputs().clone(), readout).following_map())
    }
}

/// The three configs differ only in their presets, and in whether they have a search.
macro_rules! config {
    ($config:ident, $search:expr) => {
        impl $config {
            const SEARCH: fn(&Self) -> Option<&GeneticSearch> = $search;
        }

        impl Config for $config {
            type Fitted = FittedNetwork<Perceptron>;

            fn review(&self, review: &mut Review) {
                self.network.review(Self::SEARCH(self), review);
            }

            fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
                self.network.dry_run(Self::SEARCH(self), fitting, review)
            }

            fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted> {
                self.network.fit(Self::SEARCH(self), fitting)
            }

            fn window(&self) -> usize {
                self.network.window
            }

            fn training(&mut self) -> Option<&mut Training> {
                Some(&mut self.network.training)
            }
        }
    };
}

config!(AnnConfig, |_| None);
config!(BpConfig, |_| None);
config!(GaBpConfig, |config| Some(&config.search));

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scorer::Scorer;
    use crate::testing::{assert_equals_window_by_window, fit, ragged_city};
    use ca_core::{Reach, Scope};

    /// The hidden units and the outputs.
    fn shapes(fitted: &FittedNetwork<Perceptron>) -> &[usize] {
        fitted.network.weights["output.linear.weight"].shape()
    }

    #[test]
    fn ann_has_two_thirds_as_many_sigmoid_units_as_inputs_and_follows_the_map() {
        let mut paper = AnnConfig::paper();
        let city = ragged_city();
        assert_eq!((paper.network.window, paper.network.activation), (7, Activation::Sigmoid));
        paper.network.own_class = false;
        paper.network.training.epochs = 2;
        let fitted = fit(&paper, &city, Scope::All);
        assert_eq!((fitted.inputs.len(), shapes(&fitted)), (8, &[6, 4][..]));
        assert_eq!(fitted.reach(), Reach::Radius(3));
        assert_equals_window_by_window(&fitted, &city);
    }

    #[test]
    fn bp_has_the_root_of_300_tanh_units_and_trains_on_a_third() {
        let mut paper = GaBpConfig::paper();
        let city = ragged_city();
        assert_eq!(
            (paper.network.activation, paper.network.loss, paper.search.population),
            (Activation::Tanh, Loss::RootMeanSquare, 30)
        );
        assert_eq!(
            paper.network.sampling.draw(&city, (2000, 2015), Scope::All, 1).unwrap().training.len(),
            100
        );
        paper.network.training.epochs = 2;
        let fitted = fit(&paper, &city, Scope::All);
        assert_eq!((shapes(&fitted), fitted.reach()), (&[17, 4][..], Reach::Radius(1)));
    }
}
