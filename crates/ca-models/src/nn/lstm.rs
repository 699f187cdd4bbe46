//! The peephole ConvLSTM.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use burn::tensor::activation::sigmoid;

use super::{Activation, Convolution, Initialiser, Maps};
use crate::kernel;

/// The peephole ConvLSTM of [Shi et al. (2015)](https://arxiv.org/abs/1506.04214), with padded 3x3 kernels.
/// [`Initialiser::conv_lstm`] makes one.
///
/// # Shapes
/// `[batch, side, side, dates · inputs]` in, the earliest date first. The last hidden state,
/// `[batch, side, side, units]`, out.
#[derive(Module, Debug)]
pub struct ConvLstm {
    /// Over the input and the hidden state side by side. Its outputs are the input, forget, candidate and output sums.
    gates: Convolution,
    /// `[3, side, side, units]`, for the input, forget and output gates.
    peepholes: Param<Tensor<4>>,
    inputs: usize,
}

impl Initialiser {
    /// A ConvLSTM over maps of this `side`.
    pub fn conv_lstm(&mut self, [inputs, units]: [usize; 2], side: usize) -> ConvLstm {
        // An open forget gate lets the early dates matter from the first step.
        let bias =
            self.parameter([4 * units], move || (0..4 * units).map(|i| f32::from(i / units == 1)).collect());
        ConvLstm {
            gates: self
                .convolution([inputs + units, 4 * units], 3, Activation::Linear)
                .padded()
                .with_bias(bias),
            peepholes: self.normal([3, side, side, units], 0.0),
            inputs,
        }
    }
}

impl ConvLstm {
    /// Applies it.
    pub fn forward(&self, sequence: Maps) -> Maps {
        let sequence = sequence.separate();
        let [count, rows, cols, channels] = sequence.dims();
        let peepholes = self.peepholes.val();
        let mut cell = Tensor::zeros([count, rows, cols, peepholes.dims()[3]], sequence.device.burn());
        let mut hidden = cell.clone();
        for first in (0..channels).step_by(self.inputs) {
            let both = Tensor::cat(vec![sequence.values.clone().narrow(3, first, self.inputs), hidden], 3);
            let gates = self.gates.forward(sequence.with_separate(both)).values;
            let fused =
                sequence.device.has_own_kernel().then(|| kernel::lstm_step(&gates, &cell, &peepholes));
            [hidden, cell] = fused.flatten().unwrap_or_else(|| step(&gates, &cell, &peepholes));
        }
        sequence.with_separate(hidden)
    }
}

/// The next hidden state and cell state.
fn step(gates: &Tensor<4>, cell: &Tensor<4>, peepholes: &Tensor<4>) -> [Tensor<4>; 2] {
    let shape @ [.., units] = cell.dims();
    let flat = |values: Tensor<4>| values.reshape([0, -1]);
    let sums = |gate: usize| flat(gates.clone().narrow(3, gate * units, units));
    let open = |gate, peephole, cell: &Tensor<2>| {
        sigmoid(sums(gate) + flat(peepholes.clone().narrow(0, peephole, 1)) * cell.clone())
    };
    let before = flat(cell.clone());
    let cell = open(1, 1, &before) * before.clone() + open(0, 0, &before) * sums(2).tanh();
    let hidden = open(3, 2, &cell) * cell.clone().tanh();
    [hidden, cell].map(|values| values.reshape(shape))
}
