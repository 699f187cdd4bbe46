//! The layers that every network here is made of.

use rand::Rng;
use rand_distr::{Distribution, StandardNormal};
use serde::{Deserialize, Serialize};

use super::{Engine, Maps, Place, Pooling};
use crate::{Error, Result};

/// The cells that one output of a layer looks at.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Footprint {
    /// Rows and columns from the top left, in the order of the weights.
    pub(crate) taps: Vec<(usize, usize)>,
    pub(crate) span: usize,
    pub(crate) stride: usize,
    /// Zeros added on each side.
    pub(crate) pad: usize,
}

impl Footprint {
    pub(crate) fn square(side: usize) -> Self {
        Self {
            taps: (0..side * side).map(|tap| (tap / side, tap % side)).collect(),
            span: side,
            stride: 1,
            pad: 0,
        }
    }

    /// A square that moves by its own side.
    pub(crate) fn tiling(side: usize) -> Self {
        Self { stride: side, ..Self::square(side) }
    }

    /// An odd square that keeps the map's size.
    pub(crate) fn padded(side: usize) -> Self {
        Self { pad: side / 2, ..Self::square(side) }
    }

    pub(crate) fn dilated(mut self, factor: usize) -> Self {
        self.taps.iter_mut().for_each(|(row, col)| (*row, *col) = (*row * factor, *col * factor));
        self.span = (self.span - 1) * factor + 1;
        self
    }

    /// The side of the output, given that of the input.
    pub(crate) fn output(&self, side: usize) -> usize {
        (side + 2 * self.pad).checked_sub(self.span).map_or(0, |room| room / self.stride + 1)
    }

    fn is_sound(&self) -> bool {
        let inside = self.taps.iter().all(|(row, col)| *row.max(col) < self.span);
        inside
            && !self.taps.is_empty()
            && self.span < 1000
            && self.pad < self.span
            && (1..=self.span).contains(&self.stride)
    }
}

/// The function that a layer applies to each of its sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Activation {
    /// `x`.
    Linear,
    /// `max(x, 0)`.
    Relu,
    /// `1 / (1 + e^-x)`.
    Sigmoid,
    /// `tanh(x)`.
    Tanh,
    /// `e^x`, of which the SVM's kernel is made.
    Exp,
}

/// Weights `[inputs, outputs]` and a bias. A convolution's inputs run over taps, then channels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dense {
    pub(crate) weights: Vec<f32>,
    pub(crate) bias: Vec<f32>,
}

impl Dense {
    /// Normal weights whose standard deviation keeps the variance of the signal through `activation` (He et al. 2015).
    pub(crate) fn random(inputs: usize, outputs: usize, activation: Activation, rng: &mut impl Rng) -> Self {
        let gain = match activation {
            Activation::Relu => 2.0f32.sqrt(),
            Activation::Sigmoid => 4.0,
            _ => 1.0,
        };
        let spread = gain / (inputs as f32).sqrt();
        let draw = |_| spread * Distribution::<f32>::sample(&StandardNormal, rng);
        let mut dense = Self { weights: (0..inputs * outputs).map(draw).collect(), bias: vec![0.0; outputs] };
        if activation == Activation::Sigmoid {
            // Its inputs lie around a half, and would otherwise start it saturated.
            for (i, weight) in dense.weights.iter().enumerate() {
                dense.bias[i % outputs] -= 0.5 * weight;
            }
        }
        dense
    }

    pub(crate) fn outputs(&self) -> usize {
        self.bias.len()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Layer<W = Dense> {
    /// A dense layer is one whose footprint covers its whole input.
    Convolve(Footprint, W, Activation),
    Max(Footprint),
    Mean(Footprint),
}

impl<W> Layer<W> {
    pub(super) fn footprint(&self) -> &Footprint {
        let (Self::Convolve(footprint, ..) | Self::Max(footprint) | Self::Mean(footprint)) = self;
        footprint
    }
}

/// Layers in order, with weights on the host or, after [`Stack::load`], where an engine wants them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Stack<W = Dense>(pub(crate) Vec<Layer<W>>);

impl<W> Stack<W> {
    pub(crate) fn weights(&self) -> impl Iterator<Item = &W> {
        self.0
            .iter()
            .filter_map(|layer| if let Layer::Convolve(_, weights, _) = layer { Some(weights) } else { None })
    }

    pub(crate) fn is_padded(&self) -> bool {
        self.0.iter().any(|layer| layer.footprint().pad > 0)
    }

    pub(crate) fn map_weights<V>(&self, mut map: impl FnMut(&W) -> V) -> Stack<V> {
        let layers = self.0.iter().map(|layer| match layer {
            Layer::Convolve(footprint, weights, activation) => {
                Layer::Convolve(footprint.clone(), map(weights), *activation)
            }
            Layer::Max(footprint) => Layer::Max(footprint.clone()),
            Layer::Mean(footprint) => Layer::Mean(footprint.clone()),
        });
        Stack(layers.collect())
    }

    pub(crate) fn run<E: Engine<Weights = W>>(&self, engine: &E, maps: &Maps<E::Values>) -> Maps<E::Values> {
        self.run_at(engine, maps, None)
    }

    /// With `places`, the first layer, a convolution, gives just one output for each of them.
    pub(crate) fn run_at<E: Engine<Weights = W>>(
        &self,
        engine: &E,
        maps: &Maps<E::Values>,
        mut places: Option<&[Place]>,
    ) -> Maps<E::Values> {
        let mut last = None;
        for layer in &self.0 {
            let input = last.as_ref().unwrap_or(maps);
            last = Some(match layer {
                Layer::Convolve(footprint, weights, activation) => {
                    engine.convolve(input, footprint, weights, *activation, places.take())
                }
                Layer::Max(footprint) => engine.pool(input, footprint, Pooling::Max),
                Layer::Mean(footprint) => engine.pool(input, footprint, Pooling::Mean),
            });
        }
        last.unwrap_or_else(|| maps.clone())
    }

    /// The same unpadded network, giving an output for every window of a raster at once: strides are dropped,
    /// and each layer is dilated by those dropped before it.
    pub(crate) fn over_whole_raster(mut self) -> Self {
        let mut dilation = 1;
        for layer in &mut self.0 {
            let (Layer::Convolve(footprint, ..) | Layer::Max(footprint) | Layer::Mean(footprint)) = layer;
            let stride = footprint.stride;
            *footprint = Footprint { stride: 1, ..footprint.clone().dilated(dilation) };
            dilation *= stride;
        }
        self
    }

    /// Splits before the last convolution that looks at more than one place, or after the last pool if that comes
    /// later. From there on, only the cells that are wanted need any work.
    pub(crate) fn split_at_last_wide(mut self) -> (Self, Self) {
        let start = |(index, layer): (usize, &Layer<W>)| match layer {
            Layer::Convolve(footprint, ..) => (footprint.span > 1).then_some(index),
            _ => Some(index + 1),
        };
        let back = self.0.split_off(self.0.iter().enumerate().filter_map(start).max().unwrap_or(0));
        (self, Self(back))
    }
}

impl Stack {
    pub(crate) fn load<E: Engine>(&self, engine: &E) -> Stack<E::Weights> {
        self.map_weights(|dense| engine.weights(dense))
    }

    /// The side and channels after each layer, or an error if the layers do not fit together.
    pub(crate) fn shapes(&self, mut side: usize, mut channels: usize) -> Result<Vec<(usize, usize)>> {
        let shapes = self.0.iter().map(|layer| {
            let footprint = layer.footprint();
            Error::damaged_unless(footprint.is_sound() && side < 1000, "a layer has an impossible shape")?;
            side = footprint.output(side);
            let fits = match layer {
                Layer::Convolve(_, dense, _) => {
                    let inputs = footprint.taps.len() * std::mem::replace(&mut channels, dense.outputs());
                    dense.weights.len() == inputs * channels
                        && dense.weights.iter().chain(&dense.bias).all(|w| w.is_finite())
                }
                _ => footprint.pad == 0,
            };
            Error::damaged_unless(fits && side > 0 && channels > 0, "its layers do not fit together")?;
            Ok((side, channels))
        });
        shapes.collect()
    }

    /// Checks that it turns a window into one row of `outputs` values.
    pub(crate) fn check(&self, window: usize, channels: usize, outputs: usize) -> Result<()> {
        let ends_well = self.shapes(window, channels)?.last() == Some(&(1, outputs));
        Error::damaged_unless(
            ends_well && matches!(self.0.last(), Some(Layer::Convolve(..))),
            "a network has the wrong outputs",
        )
    }
}
