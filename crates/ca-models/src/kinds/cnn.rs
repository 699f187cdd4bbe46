//! CNN-CA (Kong, Liu, Ge, Wang and Zhang): three padded convolutions over a small window.

use ca_features::{Cover, Feature, Mask, Scaling};
use serde::{Deserialize, Serialize};

use super::networks::Networks;
use crate::InputSet;
use crate::check::{odd_within, widths};
use crate::fitting::Fitting;
use crate::method::Method;
use crate::net::{Activation, Footprint, Layer, Loss, Stack, StackBuilder, Training};
use crate::{Preset, Result, Sampling};

#[derive(Serialize, Deserialize)]
pub(super) struct Cnn {
    inputs: InputSet,
    window: usize,
    kernel: usize,
    channels: [usize; 3],
    augment: bool,
    #[serde(flatten)]
    sampling: Sampling,
    #[serde(flatten)]
    training: Training,
}

pub(super) fn preset(preset: Preset) -> Cnn {
    match preset {
        Preset::Paper => Cnn {
            inputs: InputSet::Paper,
            window: 9,
            kernel: 5,
            channels: [55, 275, 1375],
            augment: false,
            sampling: Sampling::plain(212_790, 0.5, 0.2),
            training: Training::sgd(15, 30, 0.01, 0.0),
        },
        Preset::Default => Cnn {
            inputs: InputSet::Context,
            window: 9,
            kernel: 3,
            channels: [16, 32, 32],
            augment: true,
            sampling: Sampling::focused(90_000),
            training: Training { epochs: 3, least_steps: 1000, ..Training::default() },
        },
    }
}

impl Cnn {
    fn network(&self, inputs: usize, labels: usize, rng: impl rand::Rng) -> Result<Stack> {
        let mut layers = StackBuilder::new(self.window, inputs, rng);
        for channels in self.channels {
            layers = layers
                .convolve(Footprint::padded(self.kernel), channels, Activation::Relu)?
                .then(Layer::Max(Footprint::tiling(2)));
        }
        Ok(layers.dense(labels, Activation::Linear)?.build())
    }
}

impl Method for Cnn {
    type Fitted = Networks;

    fn check(&self) -> Result<()> {
        odd_within("window", self.window, 9..=63)?;
        odd_within("kernel", self.kernel, 3..=9)?;
        widths("channels", &self.channels)?;
        self.sampling.check()?;
        self.training.check()
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let features = match self.inputs {
            InputSet::Paper => (
                Cover::each_class(fitting.legend()).map(|class| Feature::Cell(Mask::Is(class))).collect(),
                Scaling::ByMaximum,
            ),
            InputSet::Context => (ca_features::window_context(fitting.transitions()), Scaling::Rank),
        };
        let landscape = fitting.landscape()?;
        let (samples, reader) = fitting.prepare(&landscape, &self.sampling, features)?;
        let network =
            self.network(reader.inputs().len(), fitting.labels(), fitting.stream("weights").rng())?;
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
        let paper = preset(Preset::Paper);
        let shapes = paper.network(11, 7, ca_core::Stream::new(1, "").rng()).unwrap().shapes(9, 11).unwrap();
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
            let small = Cnn {
                window,
                kernel,
                channels: [5, 18, 7],
                sampling: Sampling::plain(40, 0.5, 0.2),
                training,
                ..preset(Preset::Paper)
            };
            fit(&small, &city, ca_core::Scope::All)
                .assert_equals_window_by_window(&city.landscape(2015).unwrap());
        }
    }
}
