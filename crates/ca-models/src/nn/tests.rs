//! The kernel against Burn's own layers, and the LSTM against its equations.

use burn::module::{Module, ModuleVisitor, Param};
use burn::tensor::{Gradients, Tensor};
use ca_core::Stream;
use ndarray::ArrayD;

use super::*;
use crate::network::Weights;
use crate::{Device, Phase};

#[derive(Module, Debug)]
struct EveryLayer {
    block: Block3d,
    convolutions: [Convolution; 4],
    lstm: ConvLstm,
    dropout: Dropout,
    dense: Dense,
}

impl EveryLayer {
    fn new(device: &Device) -> Self {
        let mut layers = Initialiser::new(Stream::new(1, "weights"), device);
        Self {
            block: layers.block_3d([2, 3]),
            convolutions: [
                layers.convolution([9, 5], 3, Activation::Sigmoid).padded(),
                layers.convolution([5, 19], 3, Activation::Relu).dilated(2),
                layers.convolution([19, 7], 5, Activation::Tanh).padded(),
                layers.convolution([7, 6], 2, Activation::Linear),
            ],
            lstm: layers.conv_lstm([2, 4], 3),
            dropout: layers.dropout(0.3),
            dense: layers.dense([36, 2], Activation::Exp),
        }
    }

    fn forward(&self, maps: Maps) -> Tensor<4> {
        let [first, second, third, fourth] = &self.convolutions;
        let maps = Pool::max(2).with_stride(1).forward(first.forward(self.block.forward(maps)));
        let maps = third.forward(Pool::mean(2).forward(second.forward(maps)));
        let maps = fourth.forward(Pool::max(2).forward(maps).upsampled());
        self.dense.forward(self.dropout.forward(self.lstm.forward(maps))).into_tensor()
    }
}

struct GradientsOf(Gradients, Vec<Vec<f32>>);

impl ModuleVisitor for GradientsOf {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let gradient = param.val().is_require_grad().then(|| param.val().grad(&self.0).unwrap());
        self.1.extend(gradient.map(|gradient| gradient.try_into_vec_as().unwrap()));
    }
}

#[test]
fn outputs_and_gradients_of_the_kernel_equal_those_of_burns_layers() {
    let dims = [23, 19, 19, 6];
    let noise: Vec<_> =
        (0..dims.iter().product::<usize>()).map(|i| Stream::new(1, "noise").uniform(i as u64)).collect();
    let [ours, burns] = [Device::cpu(), Device::flex()].map(|device| {
        let network = EveryLayer::new(&device).train();
        let maps = Maps::new(device.upload(noise.clone(), dims), &device);
        let outputs = network.forward(maps.clone().in_phase(Phase::Training(Stream::new(1, "step"))));
        let mut found = GradientsOf((outputs.clone() * outputs.clone()).mean().backward(), Vec::new());
        network.visit(&mut found);
        found.1.extend([outputs, network.valid().forward(maps)].map(|outputs| device.read(outputs).unwrap()));
        found.1
    });
    assert_eq!(ours.len(), 19);
    for (ours, burns) in ours.iter().zip(&burns) {
        let size = burns.iter().fold(0.0f32, |size, value| size.max(value.abs()));
        assert!(size > 0.0 && ours.len() == burns.len());
        assert!(ours.iter().zip(burns).all(|(a, b)| (a - b).abs() < 2e-3 * size), "{ours:?}, {burns:?}");
    }
}

#[test]
fn packed_weights_follow_a_change_of_the_weights() {
    let device = Device::cpu();
    let [first, second] =
        [1, 2].map(|seed| Initialiser::new(Stream::new(seed, ""), &device).dense([3, 2], Activation::Linear));
    let outputs = |layer: &Dense| {
        device
            .read(layer.forward(Maps::new(Tensor::ones([1, 1, 1, 3], device.burn()), &device)).into_tensor())
            .unwrap()
    };
    assert_ne!(outputs(&first), outputs(&second));
    assert_eq!(outputs(&first.load_record(second.clone().into_record())), outputs(&second));
}

/// The paper's equations in NumPy, with `scipy.signal.correlate2d(mode="same")` for `*`, on the inputs
/// below: `scripts/conv_lstm_reference.py`.
#[test]
fn three_lstm_steps_equal_the_equations_worked_elsewhere() {
    let expected = [-0.031045, 0.378314, 0.664608, 0.4181, 0.408274, -0.147954, 0.818922, 0.753695, 0.344823];
    let wave = |shape: &[usize], frequency: f32| {
        let values = (0..shape.iter().product::<usize>()).map(|i| (frequency * i as f32).sin());
        ArrayD::from_shape_vec(shape, values.collect()).unwrap()
    };
    let weights = Weights::from_iter([
        ("gates.conv.weight", wave(&[3, 3, 2, 4], 0.7).permuted_axes(&[3, 2, 0, 1][..])),
        ("gates.conv.bias", wave(&[4], 0.3)),
        ("peepholes", wave(&[3, 3, 3, 1], 1.1)),
    ]);
    for device in [Device::cpu(), Device::flex()] {
        let lstm = weights
            .load(Initialiser::new(Stream::new(1, ""), &device).conv_lstm([1, 1], 3), &device)
            .unwrap();
        let sequence = device.upload(wave(&[27], 0.9).into_iter().collect(), [1, 3, 3, 3]);
        let found = device.read(lstm.forward(Maps::new(sequence, &device)).into_tensor()).unwrap();
        assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-5), "{found:?}");
    }
}
