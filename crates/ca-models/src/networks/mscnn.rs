//! The networks of MSCNN-CA.

use burn::module::Module;

use super::Svm;
use crate::config::Config;
use crate::nn::{Convolution, Dense, Initialiser, Maps, Pool};
use crate::{Activation, BranchConfig, Channels, Field, LenetConfig, MscnnConfig, Network, Result};

/// The sides of each branch's two kernels.
const KERNELS: [[usize; 2]; 3] = [[2, 3], [4, 2], [6, 3]];

/// A branch of [MSCNN-CA](MscnnConfig), which turns a window into features.
///
/// # Shapes
/// With the paper's settings:
///
/// | After | Rows and columns in branches 1, 2 and 3 | Channels |
/// |---|---|---|
/// | the input | 21 | inputs |
/// | `conv1` | 20, 18, 16 | 16 |
/// | `pool1` | 10, 9, 8 | 16 |
/// | `conv2` | 8, 8, 6 | 32 |
/// | `pool2` | 4, 4, 3 | 32 |
/// | `dense1` | 1 | 120 |
/// | `dense2` | 1 | 84 |
#[derive(Module, Debug)]
pub struct Branch {
    /// 2x2, 4x4 or 6x6.
    pub conv1: Convolution,
    /// A 2x2 mean pool.
    pub pool1: Pool,
    /// 3x3, 2x2 or 3x3.
    pub conv2: Convolution,
    /// A 2x2 max pool.
    pub pool2: Pool,
    /// Over all that is left of the window.
    pub dense1: Dense,
    /// It also reads the centre cell's inputs, if the config has `centre`.
    pub dense2: Dense,
    centre: bool,
}

impl Branch {
    fn new(config: &BranchConfig, number: usize, inputs: usize, layers: &mut Initialiser) -> Self {
        let BranchConfig { window, channels, dense, activation, centre, .. } = *config;
        let kernels = KERNELS[number - 1];
        let side = kernels.iter().fold(window, |side, kernel| (side + 1 - kernel) / 2);
        Self {
            conv1: layers.convolution([inputs, channels[0]], kernels[0], activation),
            pool1: Pool::mean(2),
            conv2: layers.convolution(channels, kernels[1], activation),
            pool2: Pool::max(2),
            dense1: layers.dense([side * side * channels[1], dense[0]], activation),
            dense2: layers.dense([dense[0] + usize::from(centre) * inputs, dense[1]], activation),
            centre,
        }
    }

    /// The features of each window, `[batch, 1, 1, units]`.
    pub fn forward(&self, windows: Maps) -> Maps {
        Maps::by_rows([self.convolve(windows.clone()), windows], |[maps, windows]| {
            self.features(maps, &windows)
        })
    }

    fn convolve(&self, windows: Maps) -> Maps {
        self.pool2.forward(self.conv2.forward(self.pool1.forward(self.conv1.forward(windows))))
    }

    fn features(&self, convolved: Maps, windows: &Maps) -> Maps {
        self.dense2.forward(self.dense1.forward(convolved).joined(self.centre.then(|| windows.centre())))
    }
}

/// One [`Branch`] with an output layer, as each is trained.
#[derive(Module, Debug)]
pub struct Lenet {
    /// The branch.
    pub branch: Branch,
    /// Linear, with an output for each label.
    pub output: Dense,
}

impl Network for Lenet {
    type Config = LenetConfig;

    fn new(config: &LenetConfig, channels: Channels, layers: &mut Initialiser) -> Self {
        Self {
            branch: Branch::new(&config.network, config.branch, channels.inputs, layers),
            output: layers.dense([config.network.dense[1], channels.labels], Activation::Linear),
        }
    }

    fn field(config: &LenetConfig) -> Field {
        Field::Window(config.network.window)
    }

    fn forward(&self, windows: Maps) -> Maps {
        Maps::by_rows([self.branch.convolve(windows.clone()), windows], |[maps, windows]| {
            self.output.forward(self.branch.features(maps, &windows))
        })
    }

    fn check(config: &LenetConfig) -> Result<()> {
        config.check_ranges()
    }
}

/// The network of [MSCNN-CA](MscnnConfig): three branches, whose 252 features an SVM turns into log odds.
///
/// [`Network::new`] gives the SVM the config's `svm_vectors`, or one if that is 0.
#[derive(Module, Debug)]
pub struct Mscnn {
    /// With small, middle and large kernels.
    pub branches: [Branch; 3],
    /// Over their joined features.
    pub svm: Svm,
}

impl Network for Mscnn {
    type Config = MscnnConfig;

    fn new(config: &MscnnConfig, channels: Channels, layers: &mut Initialiser) -> Self {
        Self {
            branches: [1, 2, 3].map(|number| Branch::new(&config.network, number, channels.inputs, layers)),
            svm: Svm::new([3 * config.network.dense[1], config.svm_vectors.max(1), channels.labels], layers),
        }
    }

    fn field(config: &MscnnConfig) -> Field {
        Field::Window(config.network.window)
    }

    fn forward(&self, windows: Maps) -> Maps {
        let [small, middle, large] = self.branches.each_ref().map(|branch| branch.convolve(windows.clone()));
        Maps::by_rows([small, middle, large, windows], |[convolved @ .., windows]| {
            let mut features =
                self.branches.iter().zip(convolved).map(|(branch, maps)| branch.features(maps, &windows));
            self.svm.forward(features.next().expect("there are three branches").joined(features))
        })
    }

    fn check(config: &MscnnConfig) -> Result<()> {
        // The exact SVM may keep every sample.
        ca_core::Error::check_range("svm_vectors", config.svm_vectors, 0..=5_000_000)?;
        MscnnConfig { svm_vectors: 0, ..config.clone() }.check_ranges()
    }
}
