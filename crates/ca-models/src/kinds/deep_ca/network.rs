//! Deep-CA as it is trained: 3-D blocks with batch normalisation, the LSTM, and a head with dropout.
//!
//! Dates lie along the channel axis. A 3-D convolution that pads time is then a 2-D one whose weights repeat
//! along a band, and the trained blocks become an ordinary [`Stack`].

use burn::tensor::activation::relu;
use burn::tensor::{Int, Tensor};
use ca_core::Stream;

use super::lstm::{Lstm, SIDE};
use super::{DeepCaConfig, Layers};
use crate::net::{
    Activation, Architecture, BurnEngine, BurnWeights, Dense, Engine, Footprint, Layer, Maps, Params,
    Pooling, Shape, Stack, read,
};
use crate::{Device, Result};

/// The side of each block's max pool. They have stride 1, which keeps the window small.
const POOLS: [usize; 3] = [2, 2, 3];
/// Each block's convolutions take 4 from the side, and its pool one less than its own side.
pub(super) const WINDOW: usize = SIDE + 3 * 4 + (POOLS[0] + POOLS[1] + POOLS[2] - 3);
/// Dates under a kernel.
const DEPTH: usize = 3;

/// A plain 3x3 kernel and one dilated by 2, around one centre. Their results are summed.
fn plain_and_dilated() -> Footprint {
    let mut both = Footprint::square(3).dilated(2);
    both.taps.extend(Footprint::square(3).taps.iter().map(|(row, col)| (row + 1, col + 1)));
    both
}

fn head(settings: &DeepCaConfig, labels: usize) -> Architecture {
    let hidden = |head: Architecture, &units| head.dense(units, Activation::Relu);
    settings
        .dense
        .iter()
        .fold(Architecture::new(SIDE, settings.memory), hidden)
        .dense(labels, Activation::Linear)
}

/// As [`Architecture::memory`], for the whole network.
pub(super) fn memory(
    settings: &DeepCaConfig,
    dates: usize,
    [inputs, labels]: [usize; 2],
    batch: usize,
    device: &Device,
) -> Result<usize> {
    let mut blocks = Architecture::new(WINDOW, dates * inputs);
    for (channels, pool) in settings.channels.into_iter().zip(POOLS) {
        blocks = blocks
            .convolve(plain_and_dilated(), dates * channels, Activation::Relu)
            .max_pool(Footprint::square(pool));
    }
    let gates = Architecture::new(SIDE, settings.channels[2] + settings.memory).convolve(
        Footprint::padded(SIDE),
        4 * settings.memory,
        Activation::Linear,
    );
    // Batch normalisation and the LSTM's equations keep about as many values again.
    Ok(blocks.memory(2 * batch, device)?
        + gates.memory(2 * dates * batch, device)?
        + head(settings, labels).memory(batch, device)?)
}

/// The parameters are, in order: for each block its kernel and its normalisation, then the gates, the peepholes, the head.
pub(super) struct Network<'a> {
    engine: &'a BurnEngine,
    dates: usize,
    dropout: f32,
    /// For each block, the kernel row behind each row and date of the banded weights.
    bands: Vec<Tensor<1, Int>>,
    head: Stack,
}

impl<'a> Network<'a> {
    pub(super) fn new(
        settings: &DeepCaConfig,
        engine: &'a BurnEngine,
        dates: usize,
        [inputs, labels]: [usize; 2],
        stream: Stream,
    ) -> (Self, Params) {
        let taps = plain_and_dilated().taps.len();
        let mut rng = stream.rng();
        let mut layers = Vec::new();
        let mut bands = Vec::new();
        let mut channels = inputs;
        for outputs in settings.channels {
            layers.push(Dense::random(taps * DEPTH * channels, outputs, Activation::Relu, &mut rng));
            layers.push(Dense { weights: vec![1.0; outputs], bias: vec![0.0; outputs] });
            bands.push(engine.index(band(taps, dates, channels)));
            channels = outputs;
        }
        let units = settings.memory;
        let mut gates =
            Dense::random(SIDE * SIDE * (channels + units), 4 * units, Activation::Tanh, &mut rng);
        // An open forget gate lets the early dates matter from the first step.
        gates.bias[units..2 * units].fill(1.0);
        layers.extend([gates, Dense { weights: vec![0.0; 3 * SIDE * SIDE * units], bias: vec![0.0; units] }]);
        let head = head(settings, labels).initialise(rng);
        let params = engine.params(layers.iter().chain(head.weights()));
        (Self { engine, dates, dropout: settings.dropout as f32, bands, head }, params)
    }

    /// Raw outputs for a training batch, normalised by its own statistics and with dropout from `stream`.
    pub(super) fn outputs(&self, params: &Params, windows: Maps, stream: Stream) -> Tensor<2> {
        let (_, sequence) = self.blocks(params, self.engine.upload(windows));
        let mut maps = self.lstm(params).run(self.engine, &sequence, self.dates);
        for (layer, number) in self.head.bind(&params[8..]).0.into_iter().zip(0..) {
            if self.dropout > 0.0 {
                let keep = |i| {
                    if stream.split(number).uniform(i) > self.dropout {
                        1.0 / (1.0 - self.dropout)
                    } else {
                        0.0
                    }
                };
                let mask = (0..(maps.shape.pixels() * maps.shape.channels) as u64).map(keep).collect();
                maps.values = maps.values * self.engine.matrix(mask, maps.shape.channels);
            }
            maps = Stack(vec![layer]).run(self.engine, &maps);
        }
        maps.values
    }

    /// The network for prediction, with the statistics of the `reference` windows folded into its blocks.
    pub(super) fn freeze(&self, params: &Params, reference: Maps) -> Result<Layers> {
        let (blocks, _) = self.blocks(params, self.engine.upload(reference));
        let Lstm { gates, peepholes } = self.lstm(params);
        let gates = gates.to_host()?;
        let peepholes = read(peepholes.values)?;
        Ok(Layers {
            blocks: blocks.to_host()?,
            gates,
            peepholes,
            head: self.head.bind(&params[8..]).to_host()?,
        })
    }

    fn lstm(&self, params: &Params) -> Lstm<BurnEngine> {
        let values = params[7][0].val();
        Lstm {
            gates: BurnWeights::of(&params[6]),
            peepholes: Maps { shape: Shape::squares(3, SIDE, values.dims()[1]), values },
        }
    }

    /// The blocks' output, and the plain layers that would give the same for this batch.
    fn blocks(&self, params: &Params, mut maps: Maps<Tensor<2>>) -> (Stack<BurnWeights>, Maps<Tensor<2>>) {
        let mut folded = Vec::new();
        for ((params, band), pool) in params.chunks(2).zip(&self.bands).zip(POOLS) {
            let kernel = params[0][0].val();
            let norm = BurnWeights::of(&params[1]);
            let outputs = kernel.dims()[1];
            let device = self.engine.device();
            let banded =
                Tensor::cat(vec![kernel, Tensor::zeros([1, outputs], device)], 0).select(0, band.clone());
            let weights = banded.reshape([band.dims()[0] / self.dates, self.dates * outputs]);
            let unbiased = BurnWeights {
                weights: weights.clone(),
                bias: Tensor::zeros([1, self.dates * outputs], device),
            };
            let sums = self.engine.convolve(&maps, &plain_and_dilated(), &unbiased, Activation::Linear, None);

            // Statistics are pooled over samples, places and dates.
            let pooled = |values: Tensor<2>| values.mean_dim(0).reshape([self.dates, outputs]).mean_dim(0);
            let mean = pooled(sums.values.clone());
            let variance = (pooled(sums.values.clone() * sums.values.clone()) - mean.clone() * mean.clone())
                .clamp_min(0.0);
            let scale = norm.weights / (variance + 1e-5).sqrt();
            let [bias, scale] =
                [norm.bias - mean * scale.clone(), scale].map(|row| Tensor::cat(vec![row; self.dates], 1));
            let values = relu(sums.values * scale.clone() + bias.clone());
            maps =
                self.engine.pool(&Maps { values, shape: sums.shape }, &Footprint::square(pool), Pooling::Max);
            let weights = BurnWeights { weights: weights * scale, bias };
            folded.extend([
                Layer::Convolve(plain_and_dilated(), weights, Activation::Relu),
                Layer::Max(Footprint::square(pool)),
            ]);
        }
        (Stack(folded), maps)
    }
}

/// For each tap, date read, channel and date written: the row of the kernel, or the one past its last for zero.
fn band(taps: usize, dates: usize, channels: usize) -> impl Iterator<Item = usize> {
    ndarray::indices((taps, dates, channels, dates)).into_iter().map(move |(tap, read, channel, written)| {
        let depth = (read + DEPTH / 2).checked_sub(written).filter(|depth| *depth < DEPTH);
        depth.map_or(taps * DEPTH * channels, |depth| (tap * DEPTH + depth) * channels + channel)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::net::Native;
    use burn::tensor::TensorData;
    use burn::tensor::module::conv3d;
    use burn::tensor::ops::ConvOptions;

    fn noise(shape: Shape) -> Maps {
        Maps {
            values: (0..shape.pixels() * shape.channels)
                .map(|i| Stream::new(1, "noise").uniform(i as u64))
                .collect(),
            shape,
        }
    }

    #[test]
    fn banded_weights_equal_a_plain_and_a_dilated_3d_convolution() {
        let device = burn::tensor::Device::flex();
        let dates = 4;
        let channels = 2;
        let input = noise(Shape::squares(1, 7, dates * channels));
        let kernel = noise(Shape::squares(18 * DEPTH * channels, 1, 1)).values;
        let weights = band(18, dates, channels).map(|row| kernel.get(row).copied().unwrap_or(0.0)).collect();
        let layer = Native.weights(&Dense { weights, bias: vec![0.0; dates] });
        let fast = Native.convolve(&input, &plain_and_dilated(), &layer, Activation::Linear, None).values;

        let tensor = |values: &[f32], shape: [usize; 5]| {
            Tensor::<5>::from_data(TensorData::new(values.to_vec(), shape), &device).permute([0, 4, 3, 1, 2])
        };
        let half = |half: usize, dilation| {
            let kernel = tensor(&kernel[half * 54..][..54], [1, 3, 3, DEPTH, channels]);
            conv3d(
                tensor(&input.values, [1, 7, 7, dates, channels]),
                kernel,
                None,
                ConvOptions::new([1; 3], [1, 0, 0], [1, dilation, dilation], 1),
            )
        };
        let slow =
            read((half(0, 2) + half(1, 1).narrow(3, 1, 3).narrow(4, 1, 3)).permute([0, 1, 3, 4, 2])).unwrap();
        assert!(fast.len() == slow.len() && fast.iter().zip(slow).all(|(a, b)| (a - b).abs() < 1e-4));
    }

    #[test]
    fn the_frozen_network_equals_the_trained_one_on_its_reference_batch() {
        let engine = BurnEngine::new(&crate::Device::flex());
        let settings = DeepCaConfig::default();
        let (network, params) = Network::new(&settings, &engine, 3, [2, 2], Stream::new(1, "weights"));
        let windows = noise(Shape::squares(5, WINDOW, 6));
        let trained = read(network.outputs(&params, windows.clone(), Stream::new(1, "dropout"))).unwrap();
        let frozen =
            network.freeze(&params, windows.clone()).unwrap().load(&Native, 3).of_windows(&windows).values;
        assert!(
            trained.iter().zip(&frozen).all(|(a, b)| (a - b).abs() < 1e-4),
            "{trained:?} against {frozen:?}"
        );
    }
}
