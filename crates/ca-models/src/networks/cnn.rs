//! The network of CNN-CA.

use burn::module::Module;

use crate::config::Config;
use crate::nn::{Convolution, Dense, Initialiser, Maps, Pool};
use crate::{Activation, Channels, CnnConfig, Field, Network, Result};

/// The network of [CNN-CA](CnnConfig).
///
/// # Shapes
/// With the paper's settings:
///
/// | After | Rows and columns | Channels |
/// |---|---|---|
/// | the input | 9 | inputs |
/// | `convolutions[0]`, `pool` | 9, 4 | 55 |
/// | `convolutions[1]`, `pool` | 4, 2 | 275 |
/// | `convolutions[2]`, `pool` | 2, 1 | 1,375 |
/// | `output` | 1 | labels |
#[derive(Module, Debug)]
pub struct Cnn {
    /// Padded, with ReLU. Taps that could only meet padding are left out, so a 5x5 kernel on a 2x2 map is 3x3.
    pub convolutions: [Convolution; 3],
    /// A 2x2 max pool, after each convolution.
    pub pool: Pool,
    /// It also reads the centre cell's inputs, if the config has `centre`.
    pub output: Dense,
    centre: bool,
}

impl Network for Cnn {
    type Config = CnnConfig;

    fn new(config: &CnnConfig, channels: Channels, layers: &mut Initialiser) -> Self {
        let mut side = config.window;
        let mut inputs = channels.inputs;
        let convolutions = config.channels.map(|outputs| {
            let convolution =
                layers.convolution([inputs, outputs], config.kernel.min(2 * side - 1), Activation::Relu);
            (side, inputs) = (side / 2, outputs);
            convolution.padded()
        });
        let features = side * side * inputs + usize::from(config.centre) * channels.inputs;
        let output = layers.dense([features, channels.labels], Activation::Linear);
        Self { convolutions, pool: Pool::max(2), output, centre: config.centre }
    }

    fn field(config: &CnnConfig) -> Field {
        Field::Window(config.window)
    }

    fn forward(&self, windows: Maps) -> Maps {
        Maps::by_windows([windows], |[windows]| {
            let centre = self.centre.then(|| windows.centre());
            let maps = self
                .convolutions
                .iter()
                .fold(windows, |maps, convolution| self.pool.forward(convolution.forward(maps)));
            self.output.forward(maps.flattened().joined(centre))
        })
    }

    fn check(config: &CnnConfig) -> Result<()> {
        config.check_ranges()
    }
}
