//! Whole layers as single operations of Burn's flex backend, with their gradients, on our own kernel.
//!
//! A batch is worked on in groups of maps whose size does not depend on the threads, so neither does the result.

use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::{Flex, FlexTensor};
use burn::backend::{Autodiff, TensorMetadata};
use burn::tensor::{Tensor, TensorData};
use rayon::prelude::*;

use super::native::convolution::{self, add};
use super::native::{Packed, pool};
use super::{Activation, BurnWeights, Footprint, Maps, Pooling, Shape};

/// A group has about this many output pixels or more, and a batch has no more than so many groups.
const GROUP_PIXELS: usize = 400;
const MOST_GROUPS: usize = 10;

/// The groups of a batch with this many output pixels.
pub(super) fn group_count(pixels: usize) -> usize {
    (pixels / GROUP_PIXELS).clamp(1, MOST_GROUPS)
}

/// `None` if the tensors are not flex's.
pub(super) fn convolve(
    maps: &Maps<Tensor<2>>,
    footprint: &Footprint,
    layer: &BurnWeights,
    activation: Activation,
) -> Option<Tensor<2>> {
    let outputs = layer.weights.dims()[1];
    let groups = Groups::new(maps.shape, footprint, outputs);
    let forward = |[input, weights, bias]: [&[f32]; 3]| {
        let packed = Packed::of_rows(bias, weights.chunks(outputs));
        groups.forward(input, |maps, values| {
            convolution::forward(maps, footprint, &packed, activation, None, values)
        })
    };
    let footprint = footprint.clone();
    let backward = move |[input, weights, _]: [&[f32]; 3],
                         results: [&[f32]; 2],
                         [is_wanted, ..]: [bool; 3]| {
        let (of_input, parts) =
            groups.backward(input, results, is_wanted, |maps, [values, gradient], of_input| {
                let sums = convolution::activation_backward(activation, values, gradient);
                let mut bias = vec![0.0; outputs];
                sums.chunks(outputs).for_each(|row| add(&mut bias, row));
                if is_wanted {
                    convolution::input_gradient(maps.shape, &footprint, weights, &sums, outputs, of_input);
                }
                [convolution::weight_gradient(maps, &footprint, &sums, outputs), bias]
            });
        let total = parts.into_iter().reduce(|mut total, part| {
            total.iter_mut().zip(&part).for_each(|(total, part)| add(total, part));
            total
        });
        let [of_weights, of_bias] = total.expect("a batch has a group");
        [of_input, of_weights, of_bias]
    };
    operation([&maps.values, &layer.weights, &layer.bias], outputs, forward, Arc::new(backward))
}

/// `None` if the tensor is not flex's.
pub(super) fn pool(maps: &Maps<Tensor<2>>, footprint: &Footprint, pooling: Pooling) -> Option<Tensor<2>> {
    let groups = Groups::new(maps.shape, footprint, maps.shape.channels);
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
    operation([&maps.values], maps.shape.channels, forward, Arc::new(backward))
}

#[derive(Clone, Copy)]
struct Groups {
    batch: Shape,
    /// The maps in a full group.
    maps: usize,
    /// The values in one map's input, and in its output.
    sizes: [usize; 2],
}

impl Groups {
    fn new(batch: Shape, footprint: &Footprint, outputs: usize) -> Self {
        let after = batch.after(footprint, None).with_channels(outputs);
        let groups = group_count(after.pixels());
        let sizes = [batch, after].map(|shape| shape.rows * shape.cols * shape.channels);
        Self { batch, maps: batch.count.div_ceil(groups).max(1), sizes }
    }

    fn of(self, input: &[f32]) -> impl IndexedParallelIterator<Item = Maps<&[f32]>> {
        let shape = move |values: &[f32]| Shape { count: values.len() / self.sizes[0], ..self.batch };
        input.par_chunks(self.maps * self.sizes[0]).map(move |values| Maps { values, shape: shape(values) })
    }

    /// The output, which `work` fills for each group.
    fn forward(self, input: &[f32], work: impl Fn(Maps<&[f32]>, &mut [f32]) + Sync) -> Vec<f32> {
        let mut output = vec![0.0; self.batch.count * self.sizes[1]];
        self.of(input)
            .zip(output.par_chunks_mut(self.maps * self.sizes[1]))
            .for_each(|(maps, values)| work(maps, values));
        output
    }

    /// The input's gradient if it `is_wanted`, which `work` fills for each group given the group's output and its
    /// gradient; and what else `work` gives.
    fn backward<T: Send>(
        self,
        input: &[f32],
        results: [&[f32]; 2],
        is_wanted: bool,
        work: impl Fn(Maps<&[f32]>, [&[f32]; 2], &mut [f32]) -> T + Sync,
    ) -> (Vec<f32>, Vec<T>) {
        let mut of_input = vec![0.0; if is_wanted { input.len() } else { 0 }];
        let mut parts: Vec<_> = of_input.chunks_mut(self.maps * self.sizes[0]).collect();
        parts.resize_with(self.batch.count.div_ceil(self.maps), Default::default);
        let [values, gradient] = results.map(|values| values.par_chunks(self.maps * self.sizes[1]));
        let groups = self.of(input).zip(values.zip(gradient)).zip(parts);
        let found = groups.map(|((maps, results), part)| work(maps, results.into(), part)).collect();
        (of_input, found)
    }
}

/// Gives the inputs' gradients from the inputs, the output and its gradient, and which of them are wanted.
type Pullback<const N: usize> = dyn Fn([&[f32]; N], [&[f32]; 2], [bool; N]) -> [Vec<f32>; N] + Send + Sync;

struct Operation<const N: usize>(Arc<Pullback<N>>);

impl<const N: usize> std::fmt::Debug for Operation<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a fused layer")
    }
}

impl<const N: usize> Backward<Flex, N> for Operation<N> {
    type State = ([FlexTensor; N], FlexTensor);

    fn backward(self, ops: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (inputs, output) = ops.state;
        let gradient = gradients.consume::<Flex>(&ops.node).to_contiguous();
        let wanted = ops.parents.each_ref().map(Option::is_some);
        let found = (self.0)(inputs.each_ref().map(values), [&output, &gradient].map(values), wanted);
        for ((parent, input), found) in ops.parents.into_iter().zip(inputs).zip(found) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(
                    parent.id,
                    FlexTensor::from_data(TensorData::new(found, input.shape())),
                );
            }
        }
    }
}

fn values(contiguous: &FlexTensor) -> &[f32] {
    contiguous.as_slice().expect("the tensor is contiguous, and of f32")
}

/// The matrix of `cols` columns that `forward` makes of `inputs`, joined to their graph if they have one.
fn operation<const N: usize>(
    inputs: [&Tensor<2>; N],
    cols: usize,
    forward: impl FnOnce([&[f32]; N]) -> Vec<f32>,
    backward: Arc<Pullback<N>>,
) -> Option<Tensor<2>> {
    let tracked = |tensor: Tensor<2>| tensor.try_into_primitive::<Autodiff<Flex>>().ok();
    let is_tracked = inputs.iter().any(|&input| tracked(input.clone()).is_some());
    let parts = inputs.iter().map(|&input| Some(tracked(input.clone().autodiff())?.into_parts()));
    let (inputs, nodes): (Vec<_>, Vec<_>) = parts.collect::<Option<_>>()?;
    let inputs = <[FlexTensor; N]>::try_from(inputs).ok()?.map(|input| input.to_contiguous());
    let output = forward(inputs.each_ref().map(values));
    let shape = [output.len() / cols, cols];
    let output = FlexTensor::from_data(TensorData::new(output, shape));
    if !is_tracked {
        return Some(Tensor::from_primitive::<Flex>(output));
    }
    let step =
        Operation(backward).prepare::<NoCheckpointing>(nodes.try_into().ok()?).compute_bound().stateful();
    Some(Tensor::from_primitive::<Autodiff<Flex>>(match step {
        OpsKind::Tracked(step) => step.finish((inputs, output.clone()), output),
        OpsKind::UnTracked(step) => step.finish(output),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Device;
    use crate::net::{Architecture, BurnEngine, Engine, read};

    #[test]
    fn outputs_and_gradients_equal_those_that_burn_derives() {
        let stream = ca_core::Stream::new(1, "fused");
        let network = Architecture::new(15, 3)
            .convolve(Footprint::square(2), 5, Activation::Sigmoid)
            .max_pool(Footprint::square(2))
            .convolve(Footprint::square(3).dilated(2), 19, Activation::Relu)
            .mean_pool(Footprint::tiling(2))
            .convolve(Footprint::padded(5), 7, Activation::Tanh)
            .max_pool(Footprint::tiling(2))
            .dense(2, Activation::Exp)
            .initialise(stream.rng());
        let shape = Shape::squares(23, 15, 3);
        let windows =
            Maps { values: (0..3 * shape.pixels() as u64).map(|i| stream.uniform(i)).collect(), shape };
        let [fused, derived] = [Device::cpu(), Device::flex()].map(|device| {
            let engine = BurnEngine::new(&device);
            let params = engine.params(network.weights());
            let outputs = network.bind(&params).run(&engine, &engine.upload(windows.clone())).values;
            let gradients = (outputs.clone() * outputs.clone()).mean().backward();
            let gradients = params.as_flattened().iter().map(|param| param.val().grad(&gradients).unwrap());
            gradients.chain([outputs]).map(|tensor| read(tensor).unwrap()).collect::<Vec<_>>()
        });
        for (fused, derived) in fused.iter().zip(&derived) {
            let size = derived.iter().fold(0.0f32, |size, value| size.max(value.abs()));
            assert!(size > 0.0 && fused.len() == derived.len());
            assert!(
                fused.iter().zip(derived).all(|(a, b)| (a - b).abs() < 1e-4 * size),
                "{fused:?}, {derived:?}"
            );
        }
    }
}
