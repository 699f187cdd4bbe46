//! A fitted support vector machine as two layers.

use burn::module::{Module, Param};
use burn::tensor::Tensor;
use ndarray::{ArrayView1, ArrayView2, Axis, concatenate};

use crate::nn::{Dense, Initialiser, Maps};
use crate::{Activation, Device, linear};

/// A support vector machine with the RBF kernel, whose margins are scaled to log odds.
///
/// `exp(-g |x - s|²)` is `exp(2g s·x - g |x|² - g |s|²)`, so the kernels of all vectors `s` are one dense layer over `x`
/// and `|x|²`.
///
/// # Shapes
/// `[batch, 1, 1, features]` in, `[batch, 1, 1, labels]` out.
#[derive(Module, Debug)]
pub struct Svm {
    /// The mean of the features. Measuring from it keeps those three terms small, and their sum precise.
    pub origin: Param<Tensor<1>>,
    /// The kernel of each support vector.
    pub kernels: Dense,
    /// Their weighted sums.
    pub sums: Dense,
}

impl Svm {
    pub(super) fn new([features, vectors, labels]: [usize; 3], layers: &mut Initialiser) -> Self {
        Self {
            origin: layers.normal([features], 0.0),
            kernels: layers.dense([features + 1, vectors], Activation::Exp),
            sums: layers.dense([vectors, labels], Activation::Linear),
        }
    }

    /// `vectors` are `[vectors, features]`, measured from `origin`. `sums` are `[vectors + 1, labels]`, intercepts last.
    pub(crate) fn of(
        origin: ArrayView1<'_, f32>,
        (vectors, gamma): (ArrayView2<'_, f32>, f32),
        sums: ArrayView2<'_, f32>,
        device: &Device,
    ) -> Self {
        let lengths = vectors.map_axis(Axis(1), |vector| vector.dot(&vector)).insert_axis(Axis(0));
        let terms = concatenate![Axis(0), &vectors.t() * -2.0, lengths.mapv(|_| 1.0), lengths] * -gamma;
        Self {
            origin: Param::from_tensor(device.upload(origin.to_vec(), [origin.len()])),
            kernels: linear::layer(terms.view(), Activation::Exp, device),
            sums: linear::layer(sums, Activation::Linear, device),
        }
    }

    /// The log odds of each label.
    pub fn forward(&self, features: Maps) -> Maps {
        self.sums.forward(self.similarities(features))
    }

    pub(crate) fn similarities(&self, features: Maps) -> Maps {
        let offsets = features.map(|values| values - self.origin.val().unsqueeze());
        let lengths = offsets.clone().map(|values| (values.clone() * values).sum_dim(3));
        self.kernels.forward(offsets.joined([lengths]))
    }
}
