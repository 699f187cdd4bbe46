//! CNN-CA (Kong, Liu, Ge, Wang and Zhang): three padded convolutions over a small window.

use ca_core::Transitions;
use ca_features::{Cover, Feature, Mask, Scaling};
use serde::{Deserialize, Serialize};

use super::networks::Networks;
use crate::config::Config;
use crate::fitting::Fitting;
use crate::net::{Activation, Architecture, Footprint, Loss, Training};
use crate::review::Review;
use crate::{InputSet, Preset, Result, Sampling};

/// CNN-CA (Kong, Liu, Ge, Wang and Zhang, on land cover in Shangyu): three convolutions over a window, each with a 2x2
/// max pool, then one output for each class.
///
/// The paper leaves open the padding, ReLU, the learning rate and the balance of the sample.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{CnnConfig, ModelSettings};
///
/// let mut config = CnnConfig::default();
/// config.window = 17;
/// config.sampling.samples = 200;
/// config.training = config.training.with_epochs(2);
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert_eq!(fit.curves[0].training.len(), 2);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "CNN-CA")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct CnnConfig {
    /// The features of the map. Default: `Context`. Paper: the cell's class, with drivers divided by their maximum.
    pub inputs: InputSet,
    /// The side of the window in cells: odd, 9 to 63. Default and paper: 9.
    pub window: usize,
    /// The side of each kernel in cells: odd, 3 to 9. Default: 3. Paper: 5.
    pub kernel: usize,
    /// The channels of each convolution, 1 to 4,096. Default: 16, 32, 32. Paper: 55, 275, 1,375.
    pub channels: [usize; 3],
    /// Whether training rotates and mirrors windows at random. Default: true. Paper: false.
    pub augment: bool,
    /// Default: 90,000 cells, focused. Paper: 212,790, plain, half of them changed.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Default: Adam for 3 epochs, and at least 1,000 steps. Paper: 15 epochs of SGD at 0.01, in batches of 30.
    #[serde(flatten)]
    pub training: Training,
    #[serde(default)]
    pub(super) preset: Preset,
}

impl Default for CnnConfig {
    fn default() -> Self {
        Self {
            inputs: InputSet::Context,
            window: 9,
            kernel: 3,
            channels: [16, 32, 32],
            augment: true,
            sampling: Sampling::focused(90_000),
            training: Training { epochs: 3, least_steps: 1000, ..Training::default() },
            preset: Preset::Default,
        }
    }
}

impl CnnConfig {
    /// The best of the paper's six networks, with its rule.
    pub fn paper() -> Self {
        Self {
            inputs: InputSet::Paper,
            window: 9,
            kernel: 5,
            channels: [55, 275, 1375],
            augment: false,
            sampling: Sampling::plain(212_790, 0.5, 0.2),
            training: Training::sgd(15, 30, 0.01, 0.0),
            preset: Preset::Paper,
        }
    }

    fn features(&self, transitions: &Transitions) -> (Vec<Feature>, Scaling) {
        let classes = Cover::each_class(transitions.legend()).map(|class| Feature::Cell(Mask::Is(class)));
        match self.inputs {
            InputSet::Paper => (classes.collect(), Scaling::ByMaximum),
            InputSet::Context => self.inputs.for_window(transitions),
        }
    }

    fn architecture(&self, inputs: usize, labels: usize) -> Architecture {
        let block = |layers: Architecture, channels| {
            layers
                .convolve(Footprint::padded(self.kernel), channels, Activation::Relu)
                .max_pool(Footprint::tiling(2))
        };
        self.channels
            .into_iter()
            .fold(Architecture::new(self.window, inputs), block)
            .dense(labels, Activation::Linear)
    }
}

impl Config for CnnConfig {
    type Fitted = Networks;

    fn review(&self, review: &mut Review) {
        review.odd_within("window", self.window, 9..=63);
        review.odd_within("kernel", self.kernel, 3..=9);
        review.widths("channels", &self.channels);
        review.add(self.sampling.check());
        self.training.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let sizes =
            fitting.sizes(&self.sampling, fitting.task.period(), self.features(fitting.transitions()).0)?;
        let batch = self.training.dry_run(sizes.training, review);
        Ok(sizes.memory(1)
            + self.architecture(sizes.inputs, fitting.labels()).memory(batch, fitting.device)?)
    }

    fn window(&self) -> usize {
        self.window
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let landscape = fitting.landscape()?;
        let (samples, reader) =
            fitting.prepare(&landscape, &self.sampling, self.features(fitting.transitions()))?;
        let network = self
            .architecture(reader.inputs().len(), fitting.labels())
            .initialise(fitting.stream("weights").rng());
        let (network, curve) = fitting.train(
            "the network",
            &network,
            (&self.training, Loss::CrossEntropy),
            &samples,
            |batch, phase| {
                reader.windows(
                    batch.iter().map(|&i| (samples.cells[i], phase.orientation(i, self.augment))),
                    self.window,
                )
            },
        )?;
        fitting.curves.push(curve);
        Ok(Networks::single(
            reader.inputs().clone(),
            self.window,
            network,
            fitting.readout(true, &self.sampling, &samples),
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fit, ragged_city};

    #[test]
    fn the_paper_preset_has_the_published_shapes_and_settings() {
        let paper = CnnConfig::paper();
        let shapes =
            paper.architecture(11, 7).initialise(ca_core::Stream::new(1, "").rng()).shapes(9, 11).unwrap();
        assert_eq!(shapes, [(9, 55), (4, 55), (4, 275), (2, 275), (2, 1375), (1, 1375), (1, 7)]);
        assert_eq!(
            (paper.kernel, paper.training.batch, paper.training.epochs, paper.sampling.samples),
            (5, 30, 15, 212_790)
        );
    }

    #[test]
    fn all_six_window_and_kernel_pairs_equal_their_slow_twins() {
        let city = ragged_city();
        for (window, kernel) in [9, 17, 23].into_iter().flat_map(|window| [(window, 3), (window, 5)]) {
            let training = Training::sgd(1, 30, 0.01, 0.0);
            let small = CnnConfig {
                window,
                kernel,
                channels: [5, 18, 7],
                sampling: Sampling::plain(40, 0.5, 0.2),
                training,
                ..CnnConfig::paper()
            };
            fit(&small, &city, ca_core::Scope::All)
                .assert_equals_window_by_window(&city.landscape(2015).unwrap());
        }
    }
}
