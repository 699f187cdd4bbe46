//! The network of `pretrained`.

use burn::module::Module;

use crate::nn::{Convolution, Initialiser, Maps};
use crate::{Activation, Channels, Field, Network};

/// The network of [`Pretrained`](crate::Pretrained). It is small because its inputs already describe the land up to about
/// 64 cells away: a U-Net of 12 times its size was no more accurate.
///
/// # Shapes
/// No layer is padded or strided, so it scores a crop of any size, less 4 cells along each edge. For one window:
///
/// | After | Rows and columns | Channels |
/// |---|---|---|
/// | the input | 9 | inputs |
/// | `near`, `middle` | 7, 5 | 16 |
/// | `far` | 1 | 32 |
/// | `hidden[0]`, `hidden[1]` | 1 | 32, 16 |
/// | `output` | 1 | labels |
#[derive(Module, Debug)]
pub struct GrowthNetwork {
    /// 3x3, with ReLU as all but the last layer have.
    pub near: Convolution,
    /// 3x3.
    pub middle: Convolution,
    /// 3x3, dilated by 2.
    pub far: Convolution,
    /// 1x1. The first also reads the centre cell's inputs.
    pub hidden: [Convolution; 2],
    /// 1x1, and linear.
    pub output: Convolution,
}

impl GrowthNetwork {
    /// The cells that it sees to each side of the one that it scores.
    pub(crate) const MARGIN: usize = 4;
}

impl Network for GrowthNetwork {
    type Config = ();

    fn new(_: &(), channels: Channels, layers: &mut Initialiser) -> Self {
        Self {
            near: layers.convolution([channels.inputs, 16], 3, Activation::Relu),
            middle: layers.convolution([16, 16], 3, Activation::Relu),
            far: layers.convolution([16, 32], 3, Activation::Relu).dilated(2),
            hidden: [[32 + channels.inputs, 32], [32, 16]]
                .map(|channels| layers.convolution(channels, 1, Activation::Relu)),
            output: layers.convolution([16, channels.labels], 1, Activation::Linear),
        }
    }

    fn field(_: &()) -> Field {
        Field::Window(2 * Self::MARGIN + 1)
    }

    fn forward(&self, inputs: Maps) -> Maps {
        let maps = self.middle.forward(self.near.forward(inputs.clone()));
        Maps::by_rows([maps, inputs], |[maps, inputs]| {
            let features = self.far.forward(maps).joined([inputs.cropped(Self::MARGIN)]);
            self.output.forward(self.hidden[1].forward(self.hidden[0].forward(features)))
        })
    }
}
