//! Activation functions.

use burn::tensor::Tensor;
use burn::tensor::activation::{relu, sigmoid};
use serde::{Deserialize, Serialize};

/// The function that a layer applies to each of its sums.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Activation {
    /// `x`.
    Linear,
    /// `max(x, 0)`.
    Relu,
    /// `1 / (1 + e^-x)`.
    Sigmoid,
    /// `tanh(x)`.
    Tanh,
    /// `e^x`, of which the SVM's kernel is made.
    Exp,
}

impl Activation {
    pub(crate) fn apply<const D: usize>(self, sums: Tensor<D>) -> Tensor<D> {
        match self {
            Self::Linear => sums,
            Self::Relu => relu(sums),
            Self::Sigmoid => sigmoid(sums),
            Self::Tanh => sums.tanh(),
            Self::Exp => sums.exp(),
        }
    }
}
