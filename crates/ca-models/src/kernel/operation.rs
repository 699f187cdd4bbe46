//! A function of slices, with its gradient, as one operation of Burn's flex backend.

use std::sync::Arc;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::{Flex, FlexTensor};
use burn::backend::{Autodiff, TensorMetadata};
use burn::tensor::{Tensor, TensorData};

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

pub(super) fn values(contiguous: &FlexTensor) -> &[f32] {
    contiguous.as_slice().expect("the tensor is contiguous, and of f32")
}

fn contiguous(tensor: FlexTensor) -> FlexTensor {
    if tensor.is_contiguous() { tensor } else { tensor.to_contiguous() }
}

/// Its values in row-major order, unless it is of another backend or has gradients.
pub(crate) fn untracked<const D: usize>(tensor: Tensor<D>) -> Option<FlexTensor> {
    (!tensor.is_autodiff()).then(|| tensor.try_into_primitive::<Flex>().ok()).flatten().map(contiguous)
}

pub(super) fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D]) -> Tensor<D> {
    Tensor::from_primitive::<Flex>(FlexTensor::from_data(TensorData::new(values, shape)))
}

/// The tensor of this `shape` that `forward` makes of `inputs`, joined to their graph if they have one.
pub(super) fn operation<const N: usize, const D: usize>(
    inputs: [Tensor<1>; N],
    shape: [usize; D],
    forward: impl FnOnce([&[f32]; N]) -> Vec<f32>,
    backward: Arc<Pullback<N>>,
) -> Tensor<D> {
    const FLEX: &str = "the tensors of device `cpu` are flex's";
    if !inputs.iter().any(Tensor::is_autodiff) {
        let inputs = inputs.map(|input| untracked(input).expect(FLEX));
        return tensor(forward(inputs.each_ref().map(values)), shape);
    }
    let parts =
        inputs.map(|input| input.autodiff().try_into_primitive::<Autodiff<Flex>>().expect(FLEX).into_parts());
    let inputs = parts.each_ref().map(|(input, _)| contiguous(input.clone()));
    let output = FlexTensor::from_data(TensorData::new(forward(inputs.each_ref().map(values)), shape));
    let step = Operation(backward)
        .prepare::<NoCheckpointing>(parts.map(|(_, node)| node))
        .compute_bound()
        .stateful();
    Tensor::from_primitive::<Autodiff<Flex>>(match step {
        OpsKind::Tracked(step) => step.finish((inputs, output.clone()), output),
        OpsKind::UnTracked(step) => step.finish(output),
    })
}
