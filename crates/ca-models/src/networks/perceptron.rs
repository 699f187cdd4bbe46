//! The network of ANN-CA, BP-CA and GA-BP-CA.

use burn::module::Module;

use crate::nn::{Dense, Initialiser, Maps};
use crate::review::Review;
use crate::{Activation, Channels, Field, Network, PerceptronConfig, Result};

/// One hidden layer over one cell: the network of [ANN-CA](crate::AnnConfig), [BP-CA](crate::BpConfig) and
/// [GA-BP-CA](crate::GaBpConfig).
///
/// # Shapes
/// `[batch, 1, 1, inputs]` in, `[batch, 1, 1, labels]` out.
#[doc(alias = "MLP")]
#[derive(Module, Debug)]
pub struct Perceptron {
    /// The hidden units, with the config's activation.
    pub hidden: Dense,
    /// Linear.
    pub output: Dense,
}

impl Network for Perceptron {
    type Config = PerceptronConfig;

    fn new(config: &PerceptronConfig, channels: Channels, layers: &mut Initialiser) -> Self {
        let units = config.hidden.count(config.sampling.samples, channels.inputs);
        Self {
            hidden: layers.dense([channels.inputs, units], config.activation),
            output: layers.dense([units, channels.labels], Activation::Linear),
        }
    }

    fn field(_: &PerceptronConfig) -> Field {
        Field::Window(1)
    }

    fn forward(&self, cells: Maps) -> Maps {
        Maps::by_rows([cells], |[cells]| self.output.forward(self.hidden.forward(cells)))
    }

    fn check(config: &PerceptronConfig) -> Result<()> {
        let mut review = Review::default();
        config.review(None, &mut review);
        review.into_result()
    }
}
