//! The network of Deep-CA.

use burn::module::Module;

use crate::config::Config;
use crate::nn::{Block3d, ConvLstm, Dense, Dropout, Initialiser, Maps, Pool};
use crate::{Activation, Channels, DeepCaConfig, Field, Network, Result};

/// The side of each block's max pool. They have stride 1, which keeps the window small.
const POOLS: [usize; 3] = [2, 2, 3];
/// The side of the map that the LSTM keeps.
const SIDE: usize = 3;

/// The 3DCNN-ConvLSTM of [Deep-CA](DeepCaConfig). Its inputs are those of each of the config's `dates` in turn.
///
/// # Shapes
/// With the paper's settings:
///
/// | After | Rows and columns | Channels |
/// |---|---|---|
/// | the input | 19 | 3 dates of the inputs |
/// | `blocks[0]`, `pools[0]` | 15, 14 | 3 dates of 8 |
/// | `blocks[1]`, `pools[1]` | 10, 9 | 3 dates of 16 |
/// | `blocks[2]`, `pools[2]` | 5, 3 | 3 dates of 16 |
/// | `lstm` | 3 | 16 |
/// | `dense[0]`, `dense[1]` | 1 | 512, 64 |
/// | `output` | 1 | labels |
#[derive(Module, Debug)]
pub struct DeepCa {
    /// Plain and dilated 3-D convolutions, with batch normalisation.
    pub blocks: [Block3d; 3],
    /// A max pool in space after each block.
    pub pools: [Pool; 3],
    /// Over the dates.
    pub lstm: ConvLstm,
    /// With ReLU, each after its dropout. The first also reads the centre cell's inputs, if the config has `centre`.
    pub dense: Vec<(Dropout, Dense)>,
    /// Linear, after its dropout.
    pub output: (Dropout, Dense),
    centre: bool,
}

impl DeepCa {
    /// Each block takes 4 from the side, and its pool one less than its own side.
    pub(crate) const WINDOW: usize = SIDE + 3 * 4 + (POOLS[0] + POOLS[1] + POOLS[2] - 3);
}

impl Network for DeepCa {
    type Config = DeepCaConfig;

    fn new(config: &DeepCaConfig, channels: Channels, layers: &mut Initialiser) -> Self {
        let mut inputs = channels.inputs / config.dates;
        let blocks = config
            .channels
            .map(|outputs| layers.block_3d([std::mem::replace(&mut inputs, outputs), outputs]));
        let lstm = layers.conv_lstm([inputs, config.memory], SIDE);
        let mut inputs = SIDE * SIDE * config.memory + usize::from(config.centre) * channels.inputs;
        let mut layer = |units, activation| {
            (
                layers.dropout(config.dropout as f32),
                layers.dense([std::mem::replace(&mut inputs, units), units], activation),
            )
        };
        Self {
            blocks,
            pools: POOLS.map(|side| Pool::max(side).with_stride(1)),
            lstm,
            dense: config.dense.iter().map(|&units| layer(units, Activation::Relu)).collect(),
            output: layer(channels.labels, Activation::Linear),
            centre: config.centre,
        }
    }

    fn field(_: &DeepCaConfig) -> Field {
        Field::Window(Self::WINDOW)
    }

    fn forward(&self, windows: Maps) -> Maps {
        let blocks = self.blocks.iter().zip(&self.pools);
        let sequences = blocks.fold(windows.clone(), |maps, (block, pool)| pool.forward(block.forward(maps)));
        Maps::by_windows([sequences, windows], |[sequences, windows]| {
            let features =
                self.lstm.forward(sequences).flattened().joined(self.centre.then(|| windows.centre()));
            let head = self.dense.iter().chain([&self.output]);
            head.fold(features, |maps, (dropout, dense)| dense.forward(dropout.forward(maps)))
        })
    }

    fn check(config: &DeepCaConfig) -> Result<()> {
        config.check_ranges()
    }
}
