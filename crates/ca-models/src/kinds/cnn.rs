//! CNN-CA (Kong, Liu, Ge, Wang and Zhang): three padded convolutions over a small window.

use ca_core::Transitions;
use ca_features::{Cover, Feature, Mask, Scaling};
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;
use crate::networks::Cnn;
use crate::review::Review;
use crate::{FittedNetwork, InputSet, NetworkLearner, Preset, Result, Sampling, Training};

/// CNN-CA (Kong, Liu, Ge, Wang and Zhang, on land cover in Shangyu): three convolutions over a window, each with a 2x2
/// max pool, then one output for each class: a [`Cnn`].
///
/// The paper leaves open the padding, ReLU and the learning rate.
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
    /// Whether the centre cell's inputs also go straight to the output layer. Without that, pooling blurs a driver that
    /// changes from one cell to the next, such as zoning. Default: true. Paper: false.
    pub centre: bool,
    /// Whether training rotates and mirrors windows at random. Default: true. Paper: false.
    pub augment: bool,
    /// Default: 90,000 cells, focused. Paper: 212,790, random, which was its whole area.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Default: Adam for 3 epochs, and at least 1,000 steps. Paper: 15 epochs of SGD at 0.01, in batches of 30.
    #[serde(flatten)]
    pub training: Training,
    #[serde(default)]
    pub(crate) preset: Preset,
}

impl Default for CnnConfig {
    fn default() -> Self {
        Self {
            inputs: InputSet::Context,
            window: 9,
            kernel: 3,
            channels: [16, 32, 32],
            centre: true,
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
            centre: false,
            augment: false,
            sampling: Sampling::random(212_790, 0.2),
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

    fn learner(&self, transitions: &Transitions) -> NetworkLearner<Cnn> {
        let Self { sampling, training, augment, .. } = self.clone();
        NetworkLearner { sampling, training, augment, ..NetworkLearner::new("the network", self.clone()) }
            .reading(self.features(transitions))
    }
}

impl Config for CnnConfig {
    type Fitted = FittedNetwork<Cnn>;

    fn review(&self, review: &mut Review) {
        review.odd_within("window", self.window, 9..=63);
        review.odd_within("kernel", self.kernel, 3..=9);
        review.widths("channels", &self.channels);
        review.sampling(&self.sampling);
        self.training.review(review);
    }

    fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        self.learner(fitting.transitions()).dry_run(fitting, review)
    }

    fn window(&self) -> usize {
        self.window
    }

    fn training(&mut self) -> Option<&mut Training> {
        Some(&mut self.training)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted> {
        self.learner(fitting.transitions()).fit_network(fitting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_equals_window_by_window, fit, ragged_city, zeros};

    #[test]
    fn the_paper_preset_has_the_published_shapes_and_settings() {
        let paper = CnnConfig::paper();
        let (cnn, mut maps) = zeros::<Cnn>(&paper, 11, 7);
        for (convolution, (side, channels)) in cnn.convolutions.iter().zip([(4, 55), (2, 275), (1, 1375)]) {
            maps = cnn.pool.forward(convolution.forward(maps));
            assert_eq!(maps.dims(), [1, side, side, channels]);
        }
        assert_eq!(cnn.output.forward(maps).dims(), [1, 1, 1, 7]);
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
                centre: kernel == 3,
                sampling: Sampling::plain(40, 0.5, 0.2),
                training,
                ..CnnConfig::paper()
            };
            assert_equals_window_by_window(&fit(&small, &city, ca_core::Scope::All), &city);
        }
    }
}
