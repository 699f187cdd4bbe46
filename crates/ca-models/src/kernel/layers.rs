//! Whole layers on tensors of the flex backend, with their gradients. Maps are `[count, rows, cols, channels]`.

use std::sync::{Arc, Mutex, PoisonError};

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;
use ca_features::vectorised;

use super::convolution;
use super::geometry::Batch;
use super::groups::Groups;
use super::lanes::add_rows;
use super::operation::{operation, tensor, untracked, values};
use super::product::Packed;
use super::winograd::Winograd;
use super::{Footprint, Place, Pooling, Shape, pool, sigmoid, tanh};
use crate::Activation;

/// A layer's weights as the kernel last needed them, so that they are not packed again for each tile.
#[derive(Clone, Default)]
pub(crate) struct PackedWeights(Arc<Mutex<Option<Arc<Packing>>>>);

impl std::fmt::Debug for PackedWeights {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("..")
    }
}

struct Packing {
    /// While they are held here, their memory is neither changed nor freed, so its address identifies them.
    parameters: Vec<FlexTensor>,
    footprint: Footprint,
    is_for_places: bool,
    direct: Packed,
    by_bands: Option<Winograd>,
}

/// A convolution or a dense layer.
pub(crate) struct Filters<'a> {
    pub(crate) footprint: Footprint,
    pub(crate) activation: Activation,
    /// Gives the weights `[taps · inputs, outputs]` and the bias.
    pub(crate) weights: &'a dyn Fn() -> (Tensor<2>, Tensor<1>),
    /// Each parameter that those are made from, as [`untracked`] gives it.
    pub(crate) parameters: &'a [Option<FlexTensor>],
    pub(crate) packed: &'a PackedWeights,
}

impl Filters<'_> {
    /// With `places` of a single map, whose outputs fill whole bands, there is one output for each of them.
    pub(crate) fn apply(self, maps: Tensor<4>, places: Option<&[Place]>) -> Tensor<4> {
        let parameters: Option<Vec<_>> = self.parameters.iter().cloned().collect();
        let Some((input, parameters)) = untracked(maps.clone()).zip(parameters) else {
            return self.tracked(maps);
        };
        let packing = self.packing(parameters, places.is_some());
        let maps = Batch { values: values(&input), shape: Shape::of(maps.dims()) };
        let shape = maps.shape.after(&self.footprint, places).with_channels(packing.direct.outputs);
        let mut output = vec![0.0; shape.pixels() * shape.channels];
        match packing.by_bands.as_ref().zip(places) {
            Some((winograd, places)) => {
                winograd.sums(maps, places, &mut output);
                convolution::activate(&mut output, self.activation);
            }
            None => convolution::forward(
                maps,
                &self.footprint,
                &packing.direct,
                self.activation,
                places,
                &mut output,
            ),
        }
        tensor(output, shape.dims())
    }

    fn packing(&self, parameters: Vec<FlexTensor>, is_for_places: bool) -> Arc<Packing> {
        let slot = || self.packed.0.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |known: &Arc<Packing>| {
            let mut pairs = known.parameters.iter().zip(&parameters);
            (&known.footprint, known.is_for_places) == (&self.footprint, is_for_places)
                && pairs.all(|(a, b)| std::ptr::eq(values(a), values(b)))
        };
        if let Some(known) = slot().clone().filter(is_current) {
            return known;
        }
        let (weights, bias) = (self.weights)();
        let tensors =
            [untracked(weights), untracked(bias)].map(|tensor| tensor.expect("no parameter has gradients"));
        let [weights, bias] = tensors.each_ref().map(values);
        let packing = Packing {
            parameters,
            footprint: self.footprint.clone(),
            is_for_places,
            direct: Packed::new(weights, bias),
            by_bands: is_for_places.then(|| Winograd::new(&self.footprint, weights, bias)).flatten(),
        };
        slot().insert(Arc::new(packing)).clone()
    }

    fn tracked(self, maps: Tensor<4>) -> Tensor<4> {
        let Self { footprint, activation, .. } = self;
        let (weights, bias) = (self.weights)();
        let [outputs] = bias.dims();
        let from = Shape::of(maps.dims());
        let groups = Groups::new(from, &footprint, outputs);
        let forward = |[input, weights, bias]: [&[f32]; 3]| {
            let packed = Packed::new(weights, bias);
            groups.forward(input, |maps, values| {
                convolution::forward(maps, &footprint, &packed, activation, None, values)
            })
        };
        let footprint = footprint.clone();
        let shape = from.after(&footprint, None).with_channels(outputs);
        let backward = move |[input, weights, _]: [&[f32]; 3],
                             results: [&[f32]; 2],
                             [is_wanted, ..]: [bool; 3]| {
            let transposed = is_wanted.then(|| convolution::transposed(from, &footprint, weights, outputs));
            let (of_input, parts) =
                groups.backward(input, results, is_wanted, |maps, [values, gradient], of_input| {
                    let sums = convolution::activation_backward(activation, values, gradient);
                    let mut bias = vec![0.0; outputs];
                    add_rows(&mut bias, sums.chunks(outputs).map(|row| (0, row)));
                    if let Some(transposed) = &transposed {
                        convolution::input_gradient(
                            maps.shape, &footprint, transposed, &sums, outputs, of_input,
                        );
                    }
                    [convolution::weight_gradient(maps, &footprint, &sums, outputs), bias]
                });
            let total = parts.into_iter().reduce(|mut total, part| {
                total.iter_mut().zip(&part).for_each(|(total, part)| add_rows(total, [(0, &part[..])]));
                total
            });
            let [of_weights, of_bias] = total.expect("a batch has a group");
            [of_input, of_weights, of_bias]
        };

        operation(
            [maps.reshape([-1]), weights.reshape([-1]), bias],
            shape.dims(),
            forward,
            Arc::new(backward),
        )
    }
}

pub(crate) fn pooled(maps: Tensor<4>, footprint: &Footprint, pooling: Pooling) -> Tensor<4> {
    let from = Shape::of(maps.dims());
    let shape = from.after(footprint, None);
    let groups = Groups::new(from, footprint, from.channels);
    let forward = |[input]: [&[f32]; 1]| {
        groups.forward(input, |maps, values| pool::forward(maps, footprint, pooling, values))
    };
    let footprint = footprint.clone();
    let backward = move |[input]: [&[f32]; 1], results: [&[f32]; 2], _| {
        let (of_input, _) = groups.backward(input, results, true, |maps, [values, gradient], of_input| {
            pool::input_gradient(maps, &footprint, pooling, values, gradient, of_input)
        });
        [of_input]
    };

    operation([maps.reshape([-1])], shape.dims(), forward, Arc::new(backward))
}

/// The channels of `first` and then those of `second`, for maps of one size.
pub(crate) fn joined(first: Tensor<4>, second: Tensor<4>) -> Tensor<4> {
    let [own, other] = [&first, &second].map(|maps| Shape::of(maps.dims()));
    assert_eq!(own, other.with_channels(own.channels), "maps that are joined are of one size");
    let shape = own.with_channels(own.channels + other.channels);
    let forward = |[first, second]: [&[f32]; 2]| {
        let mut values = Vec::with_capacity(first.len() + second.len());
        for (first, second) in first.chunks(own.channels).zip(second.chunks(other.channels)) {
            values.extend_from_slice(first);
            values.extend_from_slice(second);
        }
        values
    };
    let backward = move |_: [&[f32]; 2], [_, gradient]: [&[f32]; 2], wanted: [bool; 2]| {
        [(0..own.channels, wanted[0]), (own.channels..shape.channels, wanted[1])].map(
            |(channels, is_wanted)| {
                let pixels = if is_wanted { shape.pixels() } else { 0 };
                let mut part = Vec::with_capacity(pixels * channels.len());
                for pixel in gradient.chunks(shape.channels).take(pixels) {
                    part.extend_from_slice(&pixel[channels.clone()]);
                }
                part
            },
        )
    };
    operation([first.reshape([-1]), second.reshape([-1])], shape.dims(), forward, Arc::new(backward))
}

/// Burn's weights `[outputs, inputs, rows, cols]` as the kernel's `[taps · inputs, outputs]`.
pub(crate) fn taps_first(weights: Tensor<4>) -> Tensor<2> {
    let [outputs, inputs, rows, cols] = weights.dims();
    let taps = rows * cols;
    // Outputs are moved a cache line at a time.
    let reorder = move |from: &[f32], is_forward: bool| {
        let mut to = vec![0.0; from.len()];
        for first in (0..outputs).step_by(16) {
            for (input, tap) in (0..inputs).flat_map(|input| (0..taps).map(move |tap| (input, tap))) {
                for output in first..outputs.min(first + 16) {
                    let burns = (output * inputs + input) * taps + tap;
                    let ours = (tap * inputs + input) * outputs + output;
                    if is_forward { to[ours] = from[burns] } else { to[burns] = from[ours] }
                }
            }
        }
        to
    };
    let backward = move |_: [&[f32]; 1], [_, gradient]: [&[f32]; 2], _| [reorder(gradient, false)];
    operation(
        [weights.reshape([-1])],
        [taps * inputs, outputs],
        |[weights]| reorder(weights, true),
        Arc::new(backward),
    )
}

/// The square of this `side`, with its pixels `dilation` apart, at each place of a single map, as a batch of small maps.
pub(crate) fn cut(
    map: Tensor<4>,
    side: usize,
    dilation: usize,
    places: impl ExactSizeIterator<Item = Place>,
) -> Tensor<4> {
    let [_, _, cols, channels] = map.dims();
    let map = untracked(map).expect("overlapping windows are only predicted");
    let map = values(&map);
    let shape = [places.len(), side, side, channels];
    let run = if dilation == 1 { side } else { 1 };
    let mut windows = Vec::with_capacity(shape.iter().product());
    for (top, left) in places {
        for row in (top..).step_by(dilation).take(side) {
            for col in (left..).step_by(dilation).take(side / run) {
                windows.extend_from_slice(&map[(row * cols + col) * channels..][..run * channels]);
            }
        }
    }
    tensor(windows, shape)
}

/// One step of a [`ConvLstm`](crate::nn::ConvLstm), in one pass. `None` if gradients are needed.
pub(crate) fn lstm_step(
    gates: &Tensor<4>,
    cell: &Tensor<4>,
    peepholes: &Tensor<4>,
) -> Option<[Tensor<4>; 2]> {
    let shape @ [_, rows, cols, units] = cell.dims();
    let size = rows * cols * units;
    let [gates, cell, peepholes] =
        [untracked(gates.clone())?, untracked(cell.clone())?, untracked(peepholes.clone())?];
    let [input, forget, candidate, output] = [0, 1, 2, 3].map(|gate| {
        let mut sums = Vec::with_capacity(values(&cell).len());
        values(&gates)
            .chunks(4 * units)
            .for_each(|pixel| sums.extend_from_slice(&pixel[gate * units..][..units]));
        sums
    });
    let [peep_input, peep_forget, peep_output] =
        [0, 1, 2].map(|gate| &values(&peepholes)[gate * size..][..size]);
    let mut cell = values(&cell).to_vec();
    let mut hidden = vec![0.0; cell.len()];
    vectorised(
        #[inline(always)]
        || {
            for (map, (hidden, cell)) in
                hidden.chunks_exact_mut(size).zip(cell.chunks_exact_mut(size)).enumerate()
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
    Some([hidden, cell].map(|values| tensor(values, shape)))
}
