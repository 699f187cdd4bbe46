//! A fully connected layer with its activation.

use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::Tensor;

use super::{Activation, Initialiser, Maps};
use crate::kernel::{Filters, Footprint, PackedWeights, untracked};

/// A [`Linear`] layer over all of each map, then an [`Activation`]. [`Initialiser::dense`] makes one.
///
/// # Shapes
/// `[batch, rows, cols, channels]` in, where `rows · cols · channels` is its inputs. `[batch, 1, 1, outputs]` out.
#[derive(Module, Debug)]
pub struct Dense {
    linear: Linear,
    #[module(skip)]
    activation: Activation,
    #[module(skip)]
    packed: PackedWeights,
}

impl Initialiser {
    /// A dense layer from so many `inputs` to so many `outputs`.
    pub fn dense(&mut self, [inputs, outputs]: [usize; 2], activation: Activation) -> Dense {
        let (weight, bias) = self.weights([inputs, outputs], 1, activation);
        Dense { linear: Linear { weight, bias: Some(bias) }, activation, packed: PackedWeights::default() }
    }
}

impl Dense {
    /// With these weights `[inputs, outputs]` and this bias.
    pub(crate) fn of(weight: Tensor<2>, bias: Tensor<1>, activation: Activation) -> Self {
        let linear = Linear { weight: Param::from_tensor(weight), bias: Some(Param::from_tensor(bias)) };
        Self { linear, activation, packed: PackedWeights::default() }
    }

    /// Applies it.
    ///
    /// # Panics
    /// If the maps are of another shape, as Burn's layers do.
    pub fn forward(&self, maps: Maps) -> Maps {
        if !maps.device.has_own_kernel() {
            return maps.flattened().map(|values| self.activation.apply(self.linear.forward(values)));
        }
        // On overlapping windows it is a convolution as large as a window, at the wanted cells.
        let maps = if maps.overlap.is_some() { maps } else { maps.flattened() };
        let weight = self.linear.weight.val();
        let bias = self.linear.bias.as_ref().expect("it is made with a bias").val();
        let [_, side, _, channels] = maps.dims();
        assert_eq!(
            side * side * channels,
            weight.dims()[0],
            "a dense layer is given as many inputs as it has"
        );
        let filters = Filters {
            footprint: Footprint::square(side).dilated(maps.dilation()),
            activation: self.activation,
            weights: &|| (weight.clone(), bias.clone()),
            parameters: &[untracked(weight.clone()), untracked(bias.clone())],
            packed: &self.packed,
        };
        maps.with_separate(
            filters.apply(maps.values.clone(), maps.overlap.as_ref().map(|overlap| overlap.corners())),
        )
    }
}
