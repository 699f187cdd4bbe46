//! The layers of a network before it has weights, so that its size is known before anything is allocated.

use ca_features::Tile;
use rand::Rng;

use super::{Activation, Dense, Footprint, Layer, Stack, fused};
use crate::fitting::CONCURRENT_JOBS;
use crate::{Device, Result};

/// The most weights one layer may have.
const MAX_WEIGHTS: usize = 100_000_000;

struct LayerSize {
    inputs: usize,
    outputs: usize,
    activation: Activation,
    /// The pixels of its output, for one window.
    pixels: usize,
}

pub(crate) struct Architecture {
    layers: Stack<LayerSize>,
    /// The side and channels of the input, and then of each layer's output.
    shapes: Vec<(usize, usize)>,
}

impl Architecture {
    pub(crate) fn new(side: usize, channels: usize) -> Self {
        Self { layers: Stack(Vec::new()), shapes: vec![(side, channels)] }
    }

    pub(crate) fn convolve(self, footprint: Footprint, outputs: usize, activation: Activation) -> Self {
        let (side, channels) = self.output();
        let pixels = footprint.output(side).pow(2);
        let size = LayerSize { inputs: footprint.taps.len() * channels, outputs, activation, pixels };
        self.then(Layer::Convolve(footprint, size, activation), outputs)
    }

    pub(crate) fn dense(self, units: usize, activation: Activation) -> Self {
        let footprint = Footprint::square(self.output().0);
        self.convolve(footprint, units, activation)
    }

    pub(crate) fn max_pool(self, footprint: Footprint) -> Self {
        let channels = self.output().1;
        self.then(Layer::Max(footprint), channels)
    }

    pub(crate) fn mean_pool(self, footprint: Footprint) -> Self {
        let channels = self.output().1;
        self.then(Layer::Mean(footprint), channels)
    }

    fn then(mut self, layer: Layer<LayerSize>, channels: usize) -> Self {
        self.shapes.push((layer.footprint().output(self.output().0), channels));
        self.layers.0.push(layer);
        self
    }

    fn output(&self) -> (usize, usize) {
        *self.shapes.last().expect("the input has a shape")
    }

    /// How many weights and biases it has.
    pub(crate) fn parameters(&self) -> usize {
        self.layers.weights().map(|layer| (layer.inputs + 1) * layer.outputs).sum()
    }

    /// About the most bytes that training on `batch` windows at a time, or predicting, takes.
    ///
    /// # Errors
    /// If a layer has too many weights.
    pub(crate) fn memory(&self, batch: usize, device: &Device) -> Result<usize> {
        /// The first and the best weights, those being trained, their gradient, and the optimiser's moments and step.
        const COPIES_OF_WEIGHTS: usize = 10;
        /// The windows that a padded network predicts at a time.
        const WINDOWS: usize = 96;
        let mut gradients = 0;
        let mut gathered = 0;
        for &LayerSize { inputs, outputs, pixels, .. } in self.layers.weights() {
            if inputs * outputs > MAX_WEIGHTS {
                let expected =
                    format!("at most {MAX_WEIGHTS} weights; use fewer channels or a smaller window");
                return Err(
                    ca_core::Error::setting("a layer", format!("{inputs} by {outputs}"), expected).into()
                );
            }
            gradients = gradients.max(fused::group_count(batch * pixels) * inputs * outputs);
            // Burn's backends copy the input under each output, and our kernel does not.
            gathered += if device.has_own_kernel() { 0 } else { pixels * inputs };
        }
        let values =
            gathered + self.shapes.iter().map(|(side, channels)| side * side * channels).sum::<usize>();
        // Each value is kept for the backward pass, which adds its gradient.
        let training = gradients + 2 * batch * values;
        let over_tile = |&(side, channels): &(usize, usize)| match side {
            1 => Tile::BAND * Tile::SIDE * channels,
            _ => (Tile::SIDE + side).pow(2) * channels,
        };
        let predicting =
            if self.layers.is_padded() { WINDOWS * values } else { self.shapes.iter().map(over_tile).sum() };
        Ok(size_of::<f32>()
            * (COPIES_OF_WEIGHTS * self.parameters() + training.max(CONCURRENT_JOBS * predicting)))
    }

    /// The network, with random weights.
    pub(crate) fn initialise(&self, mut rng: impl Rng) -> Stack {
        self.layers
            .map_weights(|layer| Dense::random(layer.inputs, layer.outputs, layer.activation, &mut rng))
    }
}
