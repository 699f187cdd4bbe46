//! Host weights to trainable Burn parameters, and back.

use burn::module::Param;
use burn::tensor::Tensor;

use super::{BurnEngine, BurnWeights, Dense, Engine, Stack};
use crate::{Error, Result};

/// The weights and bias of each layer, as a Burn module. They are drawn by us, since Burn's own generator is
/// shared by the whole process.
pub(crate) type Params = Vec<[Param<Tensor<2>>; 2]>;

impl BurnEngine {
    pub(crate) fn params<'a>(&self, layers: impl IntoIterator<Item = &'a Dense>) -> Params {
        let param = |dense| {
            let BurnWeights { weights, bias } = self.weights(dense);
            [weights, bias].map(|tensor| Param::from_tensor(tensor.autodiff()))
        };
        layers.into_iter().map(param).collect()
    }
}

impl BurnWeights {
    pub(crate) fn of([weights, bias]: &[Param<Tensor<2>>; 2]) -> Self {
        Self { weights: weights.val(), bias: bias.val() }
    }

    pub(crate) fn to_host(&self) -> Result<Dense> {
        Ok(Dense { weights: read(self.weights.clone())?, bias: read(self.bias.clone())? })
    }
}

impl Stack {
    /// The same layers with `params` for weights.
    pub(crate) fn bind(&self, params: &[[Param<Tensor<2>>; 2]]) -> Stack<BurnWeights> {
        let mut layer = 0;
        self.map_weights(|_| {
            layer += 1;
            BurnWeights::of(&params[layer - 1])
        })
    }
}

impl Stack<BurnWeights> {
    pub(crate) fn to_host(&self) -> Result<Stack> {
        let mut layers = self.weights().map(BurnWeights::to_host).collect::<Result<Vec<_>>>()?;
        Ok(self.map_weights(|_| layers.remove(0)))
    }
}

pub(crate) fn read<const D: usize>(tensor: Tensor<D>) -> Result<Vec<f32>> {
    tensor.try_into_vec_as().map_err(|error| Error::Backend(error.to_string()))
}
