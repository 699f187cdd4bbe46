//! `auto`'s small fully convolutional network, trained on tiles.

use burn::module::Module;
use ca_core::{Stream, TrainingCurve, Transitions};
use ca_features::{ln, update};

use crate::fitting::Fitting;
use crate::kernel::exp;
use crate::network::Examples;
use crate::nn::{Convolution, Initialiser, Maps};
use crate::{Activation, Channels, Field, Loss, Network, Phase, Result, Samples, Training};

/// The side of the window behind one output.
pub(super) const WINDOW: usize = 7;
/// What a training example is: 13x13 cells, each with its window.
pub(super) const TILE: Field = Field::Raster { margin: WINDOW / 2, crop: 13 };
const EPOCHS: usize = 4;

/// A 3x3 convolution, a dilated one, and two of 1x1.
#[derive(Module, Debug)]
pub(crate) struct LocalNetwork {
    near: Convolution,
    far: Convolution,
    hidden: Convolution,
    output: Convolution,
}

impl Network for LocalNetwork {
    type Config = ();

    fn new(_: &(), channels: Channels, layers: &mut Initialiser) -> Self {
        Self {
            near: layers.convolution([channels.inputs, 16], 3, Activation::Relu),
            far: layers.convolution([16, 32], 3, Activation::Relu).dilated(2),
            hidden: layers.convolution([32, 16], 1, Activation::Relu),
            output: layers.convolution([16, channels.labels], 1, Activation::Linear),
        }
    }

    fn field(_: &()) -> Field {
        Field::Window(WINDOW)
    }

    fn forward(&self, inputs: Maps) -> Maps {
        Maps::by_rows([self.near.forward(inputs)], |[maps]| {
            self.output.forward(self.hidden.forward(self.far.forward(maps)))
        })
    }
}

/// Trains `network` on so many `tiles`, centred on `samples` in proportion to their `weights`.
pub(super) fn train(
    network: LocalNetwork,
    examples: &Examples<'_, '_>,
    (samples, weights): (&Samples, &[f64]),
    tiles: usize,
    fitting: &Fitting<'_>,
) -> Result<(LocalNetwork, TrainingCurve)> {
    let [training, validation] =
        [&samples.training, &samples.validation].map(|part| WeightedSampler::new(part, weights));
    let objective = |network: &LocalNetwork, tiles: &[usize], phase: Phase| {
        let draw = |&tile: &usize| match phase {
            Phase::Training(stream) => training.draw(stream, tile),
            Phase::Validation => validation.draw(fitting.stream("validation tiles"), tile),
        };
        examples.loss(network, Loss::CrossEntropy, &Vec::from_iter(tiles.iter().map(draw)), phase)
    };
    let numbers: Vec<usize> = (0..tiles.div_ceil(EPOCHS)).collect();
    let held_out = &numbers[..numbers.len().min(samples.validation.len()).min(128)];
    let settings =
        Training { epochs: EPOCHS, batch: 16, learning_rate: 0.01, patience: 0, ..Training::default() };
    settings.run_on(
        (fitting.device, "the network"),
        network.train(),
        &objective,
        [&numbers, held_out],
        fitting.stream("tiles"),
        fitting.progress,
    )
}

/// Draws samples in proportion to their weights.
struct WeightedSampler<'a> {
    samples: &'a [usize],
    cumulative: Vec<f64>,
}

impl<'a> WeightedSampler<'a> {
    fn new(samples: &'a [usize], weights: &[f64]) -> Self {
        let cumulative = samples.iter().scan(0.0, |sum, &i| {
            *sum += weights[i];
            Some(*sum)
        });
        Self { samples, cumulative: cumulative.collect() }
    }

    fn draw(&self, stream: Stream, key: usize) -> usize {
        let draw = f64::from(stream.split(u64::MAX).uniform(key as u64))
            * self.cumulative[self.cumulative.len() - 1];
        self.samples[self.cumulative.partition_point(|&sum| sum < draw).min(self.samples.len() - 1)]
    }
}

/// The log odds of each target for so many `cells`, from their raw `outputs`: one for each label, or the lone target's log
/// odds already. Without outputs, they are 0.
pub(super) fn odds(outputs: &[f32], cells: usize, transitions: &Transitions) -> Vec<Vec<f32>> {
    let width = outputs.len() / cells.max(1);
    let of_label = |label| Vec::from_iter(outputs.chunks_exact(width).map(|outputs| outputs[label]));
    let mut labels: Vec<_> = (0..width).map(of_label).collect();
    if width == 0 {
        return vec![vec![0.0; cells]; transitions.targets().len()];
    }
    if width > 1 {
        let mut largest = labels[0].clone();
        labels.iter().for_each(|own| update(&mut largest, own, f32::max));
        // The largest outputs are counted apart, so that taking one from the sum loses no digits.
        let mut ties = vec![-1.0; cells];
        let mut others = vec![0.0; cells];
        for own in &mut labels {
            update(own, &largest, |own, largest| own - largest);
            update(&mut ties, own, |ties, own| ties + f32::from(own == 0.0));
            update(&mut others, own, |sum, own| sum + if own == 0.0 { 0.0 } else { exp(own) });
        }
        update(&mut others, &ties, |sum, ties| sum + ties);
        for own in &mut labels {
            update(own, &others, |own, others| own - ln((others + (1.0 - exp(own))).max(1e-9)));
        }
    }
    labels.split_off(width - transitions.targets().len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_odds_of_a_label_are_against_the_sum_of_the_rest() {
        let legend = ca_core::synthetic_city(48, 1).unwrap().legend().clone();
        let transitions = ca_core::Transitions::new(ca_core::Scope::All, &legend).unwrap();
        let cells = [[0.0, 1.0, -2.0, 0.5], [3.0, 3.0, 0.0, -30.0], [-4.0, 12.0, -5.0, -3.0f32]];
        for (label, odds) in super::odds(cells.as_flattened(), 3, &transitions).into_iter().enumerate() {
            for (outputs, odds) in cells.iter().zip(odds) {
                let rest: f32 =
                    (0..4).filter(|&other| other != label).map(|other| outputs[other].exp()).sum();
                assert!((odds - (outputs[label] - rest.ln())).abs() < 1e-4);
            }
        }
    }
}
