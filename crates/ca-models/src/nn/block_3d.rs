//! A plain and a dilated 3-D convolution over dates, with batch normalisation.

use burn::module::Module;
use burn::nn::conv::Conv3d;
use burn::nn::{BatchNorm, BatchNormConfig, PaddingConfig3d};
use burn::tensor::Tensor;
use burn::tensor::activation::relu;

use super::{Activation, Initialiser, Maps};
use crate::kernel::{Filters, Footprint, PackedWeights, untracked};

/// The dates, rows and columns under a kernel.
const KERNEL: usize = 3;
/// The rows and columns that the dilated kernel spans.
const SPAN: usize = 5;

/// The sum of two 3x3x3 [`Conv3d`], one dilated by 2 in space, then [`BatchNorm`] and ReLU: a block of Deep-CA. Time is
/// padded, and space is not. [`Initialiser::block_3d`] makes one.
///
/// # Shapes
/// `[batch, rows, cols, dates · inputs]` in, the earliest date first. `[batch, rows - 4, cols - 4, dates · outputs]` out.
#[derive(Module, Debug)]
pub struct Block3d {
    plain: Conv3d,
    dilated: Conv3d,
    norm: BatchNorm,
    #[module(skip)]
    packed: PackedWeights,
}

impl Initialiser {
    /// A block with these channels for each date.
    pub fn block_3d(&mut self, [inputs, outputs]: [usize; 2]) -> Block3d {
        // Each has half the variance that ReLU needs.
        let [plain, dilated] = [1, 2].map(|dilation| Conv3d {
            weight: self.weights([outputs, inputs, KERNEL, KERNEL, KERNEL], 0, Activation::Linear).0,
            bias: None,
            stride: [1; 3],
            kernel_size: [KERNEL; 3],
            dilation: [1, dilation, dilation],
            groups: 1,
            padding: PaddingConfig3d::Explicit(1, 0, 0),
        });
        Block3d {
            plain,
            dilated,
            norm: BatchNormConfig::new(outputs).init(&self.device),
            packed: PackedWeights::default(),
        }
    }
}

impl Block3d {
    /// Applies it. With gradients it normalises by the batch's own statistics, and else by their running means.
    pub fn forward(&self, mut maps: Maps) -> Maps {
        if maps.dilation() > 1 {
            maps = maps.separate();
        }
        let input = maps.values.clone();
        let values = if maps.device.has_own_kernel() { self.on_kernel(input) } else { self.on_burn(input) };
        maps.after(SPAN, 1, values)
    }

    fn on_burn(&self, input: Tensor<4>) -> Tensor<4> {
        let [count, rows, cols, channels] = input.dims();
        let inputs = self.plain.weight.dims()[1];
        let volumes = input.reshape([count, rows, cols, channels / inputs, inputs]).permute([0, 4, 3, 1, 2]);
        let inner = volumes.clone().narrow(3, 1, rows - 2).narrow(4, 1, cols - 2);
        let sums = self.plain.forward(inner) + self.dilated.forward(volumes);
        relu(self.norm.forward(sums)).permute([0, 3, 4, 2, 1]).flatten(3, 4)
    }

    /// With dates along the channels, both convolutions are one 2-D convolution whose weights repeat along a band.
    fn on_kernel(&self, input: Tensor<4>) -> Tensor<4> {
        let [outputs, inputs, ..] = self.plain.weight.dims();
        let dates = input.dims()[3] / inputs;
        let mut footprint = Footprint::square(KERNEL).dilated(2);
        footprint.taps.extend(Footprint::square(KERNEL).taps.iter().map(|(row, col)| (row + 1, col + 1)));
        let BatchNorm { gamma, beta, running_mean, running_var, epsilon, .. } = &self.norm;
        let statistics = [gamma.val(), beta.val(), running_mean.value(), running_var.value()];
        let kernels = [&self.dilated, &self.plain].map(|conv| conv.weight.val());
        let is_training = input.is_autodiff() || kernels[0].is_autodiff();
        let weights = || {
            let banded = banded(kernels.clone(), dates);
            if is_training {
                return (banded, Tensor::zeros([dates * outputs], &input.device()));
            }
            let [gamma, beta, mean, variance] =
                statistics.clone().map(|row| Tensor::cat(vec![row; dates], 0));
            let scale = gamma / (variance + *epsilon).sqrt();
            (banded * scale.clone().unsqueeze(), beta - mean * scale)
        };
        let parameters = kernels.clone().map(untracked).into_iter().chain(statistics.clone().map(untracked));
        let activation = if is_training { Activation::Linear } else { Activation::Relu };
        let filters = Filters {
            footprint,
            activation,
            weights: &weights,
            parameters: &Vec::from_iter(parameters),
            packed: &self.packed,
        };
        let sums = filters.apply(input.clone(), None);
        if !is_training {
            return sums;
        }
        // Burn normalises long rows much faster than short ones.
        let dims = sums.dims();
        let by_channel = sums.reshape([-1, outputs as i32]).transpose().reshape([1, outputs as i32, -1]);
        relu(self.norm.forward(by_channel)).reshape([outputs as i32, -1]).transpose().reshape(dims)
    }
}

/// `[taps · dates read · inputs, dates written · outputs]`, from kernels `[outputs, inputs, dates, rows, cols]`.
fn banded(kernels: [Tensor<5>; 2], dates: usize) -> Tensor<2> {
    let [outputs, inputs, ..] = kernels[0].dims();
    let taps = 2 * KERNEL * KERNEL;
    let device = kernels[0].device();
    let [dilated, plain] =
        kernels.map(|kernel| kernel.permute([3, 4, 2, 1, 0]).reshape([-1, outputs as i32]));
    let rows = Tensor::cat(vec![dilated, plain, Tensor::zeros([1, outputs], &device)], 0);
    let band =
        ndarray::indices((taps, dates, inputs, dates)).into_iter().map(|(tap, read, input, written)| {
            let depth = (read + KERNEL / 2).checked_sub(written).filter(|depth| *depth < KERNEL);
            depth.map_or(taps * KERNEL * inputs, |depth| (tap * KERNEL + depth) * inputs + input) as i32
        });
    let band = Tensor::from_ints(Vec::from_iter(band).as_slice(), &device);
    rows.select(0, band).reshape([taps * dates * inputs, dates * outputs])
}
