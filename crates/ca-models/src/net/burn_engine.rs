//! Networks on any Burn backend, with or without gradients.
//!
//! A convolution is a gather of rows and a matrix product, channels last, which on the CPU backends is several
//! times faster than their own convolutions.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use burn::tensor::activation::{relu, sigmoid};
use burn::tensor::module::linear;
use burn::tensor::{Device, Int, Tensor, TensorData};

use super::{Activation, Dense, Engine, Footprint, Maps, Place, Pooling, Shape, fused, read};
use crate::Result;

/// Values are `[pixels, channels]`.
type BurnMaps = Maps<Tensor<2>>;

pub(crate) struct BurnWeights {
    pub(crate) weights: Tensor<2>,
    /// `[1, outputs]`.
    pub(crate) bias: Tensor<2>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Order {
    ByOutput,
    ByTap,
}

type IndexCache = HashMap<(Shape, Footprint, Order), Tensor<1, Int>>;

pub(crate) struct BurnEngine {
    device: Device,
    is_fused: bool,
    indices: Mutex<IndexCache>,
}

impl BurnEngine {
    pub(crate) fn new(device: &crate::Device) -> Self {
        Self { device: device.burn().clone(), is_fused: device.has_own_kernel(), indices: Mutex::default() }
    }

    pub(crate) fn device(&self) -> &Device {
        &self.device
    }

    pub(crate) fn matrix(&self, values: Vec<f32>, cols: usize) -> Tensor<2> {
        let rows = values.len() / cols;
        Tensor::from_data(TensorData::new(values, [rows, cols]), &self.device)
    }

    pub(crate) fn index(&self, indices: impl Iterator<Item = usize>) -> Tensor<1, Int> {
        let indices: Vec<i32> = indices.map(|index| index as i32).collect();
        let length = indices.len();
        Tensor::from_data(TensorData::new(indices, [length]), &self.device)
    }

    /// The pixels under every tap of every output, as `[outputs * taps, channels]`.
    fn gather(
        &self,
        maps: &BurnMaps,
        footprint: &Footprint,
        places: Option<&[Place]>,
        order: Order,
    ) -> Tensor<2> {
        let build = || self.index(pixels(maps.shape, footprint, places, order).into_iter());
        let indices = if places.is_some() {
            build()
        } else {
            let mut cache = self.indices.lock().unwrap_or_else(PoisonError::into_inner);
            if cache.len() > 40 {
                cache.clear();
            }
            cache.entry((maps.shape, footprint.clone(), order)).or_insert_with(build).clone()
        };
        let mut values = maps.values.clone();
        if footprint.pad > 0 {
            values = Tensor::cat(vec![values, Tensor::zeros([1, maps.shape.channels], &self.device)], 0);
        }
        values.select(0, indices)
    }
}

/// Padding is the pixel one past the last.
fn pixels(shape: Shape, footprint: &Footprint, places: Option<&[Place]>, order: Order) -> Vec<usize> {
    if footprint.pad > 0 {
        let output = shape.after(footprint, None);
        let size = shape.rows * shape.cols;
        let places = (0..output.rows * output.cols).map(|pixel| (pixel / output.cols, pixel % output.cols));
        let one_map: Vec<_> = places.flat_map(|place| shape.under(footprint, place)).collect();
        let of_map = |map: usize| {
            one_map.iter().map(move |pixel| pixel.map_or(shape.pixels(), |pixel| map * size + pixel))
        };
        return (0..shape.count).flat_map(of_map).collect();
    }
    let taps: Vec<_> = shape.under(footprint, (0, 0)).flatten().collect();
    let corners = shape.corners(footprint, places);
    let (outer, inner) = if order == Order::ByTap { (&taps, &corners) } else { (&corners, &taps) };
    outer.iter().flat_map(|a| inner.iter().map(move |b| a + b)).collect()
}

impl Engine for BurnEngine {
    type Values = Tensor<2>;
    type Weights = BurnWeights;

    const BATCH: usize = 4096;

    fn weights(&self, dense: &Dense) -> BurnWeights {
        let [weights, bias] =
            [&dense.weights, &dense.bias].map(|values| self.matrix(values.clone(), dense.outputs()));
        BurnWeights { weights, bias }
    }

    fn upload(&self, maps: Maps) -> BurnMaps {
        Maps { values: self.matrix(maps.values, maps.shape.channels), shape: maps.shape }
    }

    fn download(&self, maps: BurnMaps) -> Result<Vec<f32>> {
        read(maps.values)
    }

    fn convolve(
        &self,
        maps: &BurnMaps,
        footprint: &Footprint,
        layer: &BurnWeights,
        activation: Activation,
        places: Option<&[Place]>,
    ) -> BurnMaps {
        let [inputs, outputs] = layer.weights.dims();
        let shape = maps.shape.after(footprint, places).with_channels(outputs);
        let may_fuse = self.is_fused && places.is_none();
        if let Some(values) = may_fuse.then(|| fused::convolve(maps, footprint, layer, activation)).flatten()
        {
            return Maps { values, shape };
        }
        let is_dense = places.is_none()
            && shape.pixels() * footprint.taps.len() == maps.shape.pixels()
            && *footprint == Footprint::square(footprint.span);
        let rows = if is_dense {
            maps.values.clone()
        } else {
            self.gather(maps, footprint, places, Order::ByOutput)
        };
        let sums = linear(
            rows.reshape([shape.pixels(), inputs]),
            layer.weights.clone(),
            Some(layer.bias.clone().reshape([outputs])),
        );
        let values = match activation {
            Activation::Linear => sums,
            Activation::Relu => relu(sums),
            Activation::Sigmoid => sigmoid(sums),
            Activation::Tanh => sums.tanh(),
            Activation::Exp => sums.exp(),
        };
        Maps { values, shape }
    }

    fn pool(&self, maps: &BurnMaps, footprint: &Footprint, pooling: Pooling) -> BurnMaps {
        let shape = maps.shape.after(footprint, None);
        if let Some(values) = self.is_fused.then(|| fused::pool(maps, footprint, pooling)).flatten() {
            return Maps { values, shape };
        }
        let by_tap = self.gather(maps, footprint, None, Order::ByTap);
        let by_tap = by_tap.reshape([footprint.taps.len(), shape.pixels() * shape.channels]);
        let pooled = if pooling == Pooling::Max { by_tap.max_dim(0) } else { by_tap.mean_dim(0) };
        Maps { values: pooled.reshape([shape.pixels(), shape.channels]), shape }
    }

    fn cut(&self, maps: &BurnMaps, side: usize, places: &[Place]) -> BurnMaps {
        let values = self.gather(maps, &Footprint::square(side), Some(places), Order::ByOutput);
        Maps { values, shape: Shape::squares(places.len(), side, maps.shape.channels) }
    }

    fn join(&self, parts: &[BurnMaps]) -> BurnMaps {
        let values = Tensor::cat(parts.iter().map(|part| part.values.clone()).collect(), 1);
        Maps { shape: parts[0].shape.with_channels(values.dims()[1]), values }
    }

    fn channels(&self, maps: &BurnMaps, range: Range<usize>) -> BurnMaps {
        Maps {
            values: maps.values.clone().narrow(1, range.start, range.len()),
            shape: maps.shape.with_channels(range.len()),
        }
    }

    fn offsets_from(&self, maps: &BurnMaps, origin: &BurnMaps) -> BurnMaps {
        let offsets = maps.values.clone() - origin.values.clone();
        let lengths = (offsets.clone() * offsets.clone()).sum_dim(1);
        Maps {
            values: Tensor::cat(vec![offsets, lengths], 1),
            shape: maps.shape.with_channels(maps.shape.channels + 1),
        }
    }

    fn lstm_step(&self, gates: &BurnMaps, cell: &BurnMaps, peepholes: &BurnMaps) -> [BurnMaps; 2] {
        let shape = cell.shape;
        let flat = [shape.count, shape.rows * shape.cols * shape.channels];
        let sums =
            |gate: usize| gates.values.clone().narrow(1, gate * shape.channels, shape.channels).reshape(flat);
        let peepholes = peepholes.values.clone().reshape([3, flat[1]]);
        let open = |gate, peephole, cell: &Tensor<2>| {
            sigmoid(sums(gate) + peepholes.clone().narrow(0, peephole, 1) * cell.clone())
        };
        let before = cell.values.clone().reshape(flat);
        let cell = open(1, 1, &before) * before.clone() + open(0, 0, &before) * sums(2).tanh();
        let hidden = open(3, 2, &cell) * cell.clone().tanh();
        [hidden, cell].map(|values| Maps { values: values.reshape([shape.pixels(), shape.channels]), shape })
    }
}
