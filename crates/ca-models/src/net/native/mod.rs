//! Networks on the CPU without a framework.

pub(super) mod convolution;
mod kernel;
pub(super) mod pool;
mod winograd;

use ca_features::vectorised;
use std::ops::Range;

pub(super) use kernel::Packed;
use winograd::Winograd;

use super::{Activation, Dense, Engine, Footprint, Maps, Place, Pooling, Shape, sigmoid, tanh};
use crate::Result;

pub(crate) struct Native;

pub(crate) struct NativeWeights {
    direct: Packed,
    by_bands: Option<Winograd>,
}

impl Engine for Native {
    type Values = Vec<f32>;
    type Weights = NativeWeights;

    /// Small enough for a dense layer's output to stay in the cache.
    const BATCH: usize = 384;

    fn weights(&self, dense: &Dense) -> NativeWeights {
        NativeWeights { direct: Packed::new(dense), by_bands: None }
    }

    fn weights_for_bands(&self, footprint: &Footprint, dense: &Dense) -> NativeWeights {
        NativeWeights { by_bands: Winograd::new(footprint, dense), ..self.weights(dense) }
    }

    fn upload(&self, maps: Maps) -> Maps {
        maps
    }

    fn download(&self, maps: Maps) -> Result<Vec<f32>> {
        Ok(maps.values)
    }

    fn convolve(
        &self,
        maps: &Maps,
        footprint: &Footprint,
        weights: &NativeWeights,
        activation: Activation,
        places: Option<&[Place]>,
    ) -> Maps {
        let shape = maps.shape.after(footprint, places).with_channels(weights.direct.outputs);
        let mut values = vec![0.0; shape.pixels() * shape.channels];
        match weights.by_bands.as_ref().zip(places) {
            Some((winograd, places)) => {
                winograd.add_sums(maps, places, &mut values);
                convolution::activate(&mut values, activation);
            }
            None => convolution::forward(
                maps.borrowed(),
                footprint,
                &weights.direct,
                activation,
                places,
                &mut values,
            ),
        }
        Maps { values, shape }
    }

    fn pool(&self, maps: &Maps, footprint: &Footprint, pooling: Pooling) -> Maps {
        let shape = maps.shape.after(footprint, None);
        let mut values = vec![0.0; shape.pixels() * shape.channels];
        pool::forward(maps.borrowed(), footprint, pooling, &mut values);
        Maps { values, shape }
    }

    fn cut(&self, maps: &Maps, side: usize, places: &[Place]) -> Maps {
        let Shape { cols, channels, .. } = maps.shape;
        let mut values = Vec::with_capacity(places.len() * side * side * channels);
        for (top, col) in places {
            for row in *top..top + side {
                values.extend_from_slice(&maps.values[(row * cols + col) * channels..][..side * channels]);
            }
        }
        Maps { values, shape: Shape::squares(places.len(), side, channels) }
    }

    fn join(&self, parts: &[Maps]) -> Maps {
        let shape = parts[0].shape.with_channels(parts.iter().map(|part| part.shape.channels).sum());
        let mut values = Vec::with_capacity(shape.pixels() * shape.channels);
        for pixel in 0..shape.pixels() {
            for Maps { values: part, shape } in parts {
                values.extend_from_slice(&part[pixel * shape.channels..][..shape.channels]);
            }
        }
        Maps { values, shape }
    }

    fn channels(&self, maps: &Maps, range: Range<usize>) -> Maps {
        let mut values = Vec::with_capacity(maps.shape.pixels() * range.len());
        maps.values
            .chunks(maps.shape.channels)
            .for_each(|pixel| values.extend_from_slice(&pixel[range.clone()]));
        Maps { values, shape: maps.shape.with_channels(range.len()) }
    }

    fn offsets_from(&self, maps: &Maps, origin: &Maps) -> Maps {
        let shape = maps.shape.with_channels(maps.shape.channels + 1);
        let mut values = Vec::with_capacity(shape.pixels() * shape.channels);
        for pixel in maps.values.chunks(maps.shape.channels) {
            values.extend(pixel.iter().zip(&origin.values).map(|(value, origin)| value - origin));
            let offset = ndarray::aview1(&values[values.len() - pixel.len()..]);
            values.push(offset.dot(&offset));
        }
        Maps { values, shape }
    }

    fn lstm_step(&self, gates: &Maps, cell: &Maps, peepholes: &Maps) -> [Maps; 2] {
        let units = cell.shape.channels;
        let size = peepholes.values.len() / 3;
        let [input, forget, candidate, output] =
            [0, 1, 2, 3].map(|gate| self.channels(gates, gate * units..(gate + 1) * units).values);
        let [peep_input, peep_forget, peep_output] =
            [0, 1, 2].map(|gate| &peepholes.values[gate * size..][..size]);
        let (mut hidden, mut cell) = (cell.clone(), cell.clone());
        vectorised(
            #[inline(always)]
            || {
                for (map, (hidden, cell)) in
                    hidden.values.chunks_exact_mut(size).zip(cell.values.chunks_exact_mut(size)).enumerate()
                {
                    let [input, forget, candidate, output] =
                        [&input, &forget, &candidate, &output].map(|sums| &sums[map * size..][..size]);
                    for i in 0..size {
                        let kept = sigmoid(forget[i] + peep_forget[i] * cell[i]) * cell[i];
                        cell[i] = kept + sigmoid(input[i] + peep_input[i] * cell[i]) * tanh(candidate[i]);
                        hidden[i] = sigmoid(output[i] + peep_output[i] * cell[i]) * tanh(cell[i]);
                    }
                }
            },
        );
        [hidden, cell]
    }
}
