//! Layers with random weights.

use burn::module::{Param, ParamId};
use burn::tensor::{Tensor, TensorData};
use ca_core::Stream;
use rand_distr::{Distribution, StandardNormal};

use super::Activation;
use crate::Device;

/// Makes layers whose weights are drawn from one [`Stream`].
///
/// Weights are normal, with the standard deviation that keeps the variance of the signal through the layer's activation
/// ([He et al. 2015](https://arxiv.org/abs/1502.01852)). They are drawn when first used, so a network's size can be
/// checked, or stored weights loaded, at no cost.
#[derive(Debug)]
pub struct Initialiser {
    stream: Stream,
    drawn: u64,
    pub(super) device: burn::tensor::Device,
}

impl Initialiser {
    /// For layers on `device`.
    pub fn new(stream: Stream, device: &Device) -> Self {
        Self { stream, drawn: 0, device: device.burn().clone() }
    }

    /// A parameter of any shape, normal with this standard `deviation`: for Burn's own layers, or a layer of one's own.
    pub fn normal<const D: usize>(&mut self, shape: [usize; D], deviation: f32) -> Param<Tensor<D>> {
        let stream = self.next_stream();
        self.parameter(shape, move || normal(stream, shape.iter().product(), deviation))
    }

    /// Weights of this `shape`, whose outputs lie along `axis`, which is the first or the last; and their bias.
    pub(super) fn weights<const D: usize>(
        &mut self,
        shape: [usize; D],
        axis: usize,
        activation: Activation,
    ) -> (Param<Tensor<D>>, Param<Tensor<1>>) {
        let gain = match activation {
            Activation::Relu => 2.0f32.sqrt(),
            Activation::Sigmoid => 4.0,
            _ => 1.0,
        };
        let outputs = shape[axis];
        let inputs = shape.iter().product::<usize>() / outputs.max(1);
        let stream = self.next_stream();
        let draw = move || normal(stream, inputs * outputs, gain / (inputs as f32).sqrt());
        let bias = move || {
            let mut bias = vec![0.0; outputs];
            // A sigmoid layer's inputs lie around a half, and would otherwise start it saturated.
            for (i, weight) in
                (activation == Activation::Sigmoid).then(draw).into_iter().flatten().enumerate()
            {
                bias[if axis == 0 { i / inputs } else { i % outputs }] -= 0.5 * weight;
            }
            bias
        };
        (self.parameter(shape, draw), self.parameter([outputs], bias))
    }

    pub(crate) fn parameter<const D: usize>(
        &self,
        shape: [usize; D],
        values: impl FnOnce() -> Vec<f32> + Send + Sync + 'static,
    ) -> Param<Tensor<D>> {
        let make = move |device: &burn::tensor::Device, is_tracked| {
            Tensor::from_data(TensorData::new(values(), shape), device).set_require_grad(is_tracked)
        };
        Param::uninitialized(ParamId::new(), make, self.device.clone(), true, shape.into())
    }

    pub(super) fn next_stream(&mut self) -> Stream {
        self.drawn += 1;
        self.stream.split(self.drawn)
    }
}

fn normal(stream: Stream, count: usize, deviation: f32) -> Vec<f32> {
    StandardNormal.sample_iter(stream.rng()).take(count).map(|draw: f32| deviation * draw).collect()
}
