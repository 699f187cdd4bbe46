//! A 2-D convolution with its activation.

use burn::module::{Module, Param};
use burn::nn::PaddingConfig2d;
use burn::nn::conv::Conv2d;
use burn::tensor::Tensor;

use super::{Activation, Initialiser, Maps};
use crate::kernel::{self, Filters, Footprint, PackedWeights, untracked};

/// A square [`Conv2d`] of stride 1, then an [`Activation`]. [`Initialiser::convolution`] makes one.
///
/// # Shapes
/// `[batch, rows, cols, inputs]` in. `[batch, rows - shrink, cols - shrink, outputs]` out, where `shrink` is
/// `dilation · (kernel - 1)`, or 0 if it is padded.
#[derive(Module, Debug)]
pub struct Convolution {
    conv: Conv2d,
    is_padded: bool,
    #[module(skip)]
    activation: Activation,
    #[module(skip)]
    packed: PackedWeights,
}

impl Initialiser {
    /// An unpadded convolution with a `kernel` of so many pixels a side.
    pub fn convolution(
        &mut self,
        [inputs, outputs]: [usize; 2],
        kernel: usize,
        activation: Activation,
    ) -> Convolution {
        let (weight, bias) = self.weights([outputs, inputs, kernel, kernel], 0, activation);
        let conv = Conv2d {
            weight,
            bias: Some(bias),
            stride: [1; 2],
            kernel_size: [kernel; 2],
            dilation: [1; 2],
            groups: 1,
            padding: PaddingConfig2d::Valid,
        };
        Convolution { conv, is_padded: false, activation, packed: PackedWeights::default() }
    }
}

impl Convolution {
    /// With its taps `dilation` pixels apart.
    #[must_use]
    pub fn dilated(mut self, dilation: usize) -> Self {
        self.conv.dilation = [dilation; 2];
        self
    }

    /// With zeros around the input, so that an odd kernel keeps its size.
    #[must_use]
    pub fn padded(self) -> Self {
        Self { is_padded: true, ..self }
    }

    pub(super) fn with_bias(mut self, bias: Param<Tensor<1>>) -> Self {
        self.conv.bias = Some(bias);
        self
    }

    /// Applies it.
    ///
    /// # Panics
    /// If the maps are of another shape, as Burn's layers do.
    pub fn forward(&self, mut maps: Maps) -> Maps {
        /// Up to this side, the kernel skips the padding. On a larger map it is quicker to multiply it.
        const SMALL_MAP: usize = 12;
        let own = Footprint::square(self.conv.kernel_size[0]).dilated(self.conv.dilation[0]);
        assert_eq!(
            maps.dims()[3],
            self.conv.weight.lazy_shape()[1],
            "a convolution is given as many channels as it has"
        );
        let mut pad = if self.is_padded { own.span / 2 } else { 0 };
        if pad > 0 {
            maps = maps.separate();
            if maps.device.has_own_kernel() && maps.dims()[1].max(maps.dims()[2]) > SMALL_MAP {
                maps = maps.map(|values| values.pad([(0, 0), (pad, pad), (pad, pad), (0, 0)], 0.0));
                pad = 0;
            }
        }
        if !maps.device.has_own_kernel() {
            let conv = Conv2d {
                dilation: self.conv.dilation.map(|own| own * maps.dilation()),
                padding: PaddingConfig2d::Explicit(pad, pad, pad, pad),
                ..self.conv.clone()
            };
            let sums = conv.forward(maps.values.clone().permute([0, 3, 1, 2])).permute([0, 2, 3, 1]);
            return maps.after(own.span, 1, self.activation.apply(sums));
        }
        let weight = self.conv.weight.val();
        let bias = self.conv.bias.as_ref().expect("it is made with a bias").val();
        let filters = Filters {
            footprint: Footprint { pad, ..own.clone().dilated(maps.dilation()) },
            activation: self.activation,
            weights: &|| (kernel::taps_first(weight.clone()), bias.clone()),
            parameters: &[untracked(weight.clone()), untracked(bias.clone())],
            packed: &self.packed,
        };
        match maps.overlap.as_ref().filter(|overlap| overlap.side == own.span) {
            // Each window then has one output, so only the wanted cells need any work.
            Some(overlap) => maps.with_separate(filters.apply(maps.values.clone(), Some(overlap.corners()))),
            None => {
                let values = filters.apply(maps.values.clone(), None);
                maps.after(own.span, 1, values)
            }
        }
    }
}
