//! The slow, obvious way to run a network: one window at a time, on Burn's own convolutions and pools.

use burn::tensor::module::{avg_pool2d, conv2d, max_pool2d};
use burn::tensor::ops::{AvgPoolOptions, ConvOptions, MaxPoolOptions};
use burn::tensor::{Device, Tensor, TensorData, activation};

use super::{Activation, Layer, Maps, Shape, Stack, read};

pub(crate) fn run(stack: &Stack, windows: &Maps) -> Maps {
    let device = Device::flex();
    let Shape { count, rows, cols, channels } = windows.shape;
    let mut x = Tensor::<4>::from_data(
        TensorData::new(windows.values.clone(), [count, rows, cols, channels]),
        &device,
    )
    .permute([0, 3, 1, 2]);
    for layer in &stack.0 {
        x = match layer {
            Layer::Max(f) => max_pool2d(x, MaxPoolOptions::new([f.span; 2]).with_stride([f.stride; 2])),
            Layer::Mean(f) => avg_pool2d(x, AvgPoolOptions::new([f.span; 2]).with_stride([f.stride; 2])),
            Layer::Convolve(f, dense, activation) => {
                let inputs = x.dims()[1];
                let outputs = dense.outputs();
                let mut kernel = ndarray::Array4::<f32>::zeros((outputs, inputs, f.span, f.span));
                for (i, weight) in dense.weights.iter().enumerate() {
                    let (row, col) = f.taps[i / outputs / inputs];
                    kernel[(i % outputs, i / outputs % inputs, row, col)] += weight;
                }
                let kernel = Tensor::from_data(
                    TensorData::new(kernel.iter().copied().collect(), [outputs, inputs, f.span, f.span]),
                    &device,
                );
                let bias = Tensor::from_data(TensorData::new(dense.bias.clone(), [outputs]), &device);
                let sums =
                    conv2d(x, kernel, Some(bias), ConvOptions::new([f.stride; 2], [f.pad; 2], [1; 2], 1));
                match activation {
                    Activation::Linear => sums,
                    Activation::Relu => activation::relu(sums),
                    Activation::Sigmoid => activation::sigmoid(sums),
                    Activation::Tanh => sums.tanh(),
                    Activation::Exp => sums.exp(),
                }
            }
        };
    }
    let [count, channels, rows, cols] = x.dims();
    Maps { values: read(x.permute([0, 2, 3, 1])).unwrap(), shape: Shape { count, rows, cols, channels } }
}
