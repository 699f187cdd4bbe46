//! What any network shares: training examples, the training loop, tiled prediction and stored weights.

mod examples;
mod fitted;
mod learner;
mod memory;
mod readout;
mod sequence;
mod trained;
mod training;
mod weights;

use burn::module::Module;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub(crate) use examples::Examples;
pub use fitted::FittedNetwork;
pub use learner::NetworkLearner;
pub(crate) use memory::memory;
pub(crate) use readout::{Readout, staying_label};
pub(crate) use sequence::{Sequence, join_channels};
pub(crate) use trained::Trained;
pub use training::{Loss, Objective, Optimiser, Phase, Training};
pub(crate) use weights::Weights;

use crate::Result;
use crate::nn::{Initialiser, Maps};

/// A Burn module that scores land change. A [`NetworkLearner`] trains it, runs it over a map and stores it.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::burn::{self, module::Module};
/// use ca_models::nn::{Convolution, Dense, Initialiser, Maps};
/// use ca_models::{Activation, Channels, Field, Network, NetworkLearner, Sampling};
///
/// #[derive(Module, Debug)]
/// struct Small {
///     convolution: Convolution,
///     output: Dense,
/// }
///
/// impl Network for Small {
///     /// The channels of the convolution.
///     type Config = usize;
///
///     fn new(&width: &usize, channels: Channels, layers: &mut Initialiser) -> Self {
///         let convolution = layers.convolution([channels.inputs, width], 3, Activation::Relu);
///         Self { convolution, output: layers.dense([3 * 3 * width, channels.labels], Activation::Linear) }
///     }
///
///     fn field(_: &usize) -> Field {
///         Field::Window(5)
///     }
///
///     fn forward(&self, windows: Maps) -> Maps {
///         self.output.forward(self.convolution.forward(windows))
///     }
/// }
///
/// let mut learner = NetworkLearner::<Small>::new("small", 8);
/// learner.sampling = Sampling::focused(2000);
/// let task = Task::new(&ca_core::synthetic_city(96, 1)?, 2010, 10, Scope::Urban, 1)?;
/// let losses = &learner.fit(&task, Progress::NONE)?.curves[0].training;
/// assert!(losses[losses.len() - 1] < losses[0]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub trait Network: Module + Sync + 'static {
    /// Its sizes. They are stored with its weights.
    type Config: Clone + std::fmt::Debug + Serialize + DeserializeOwned + Send + Sync + 'static;

    /// The network, with random weights.
    fn new(config: &Self::Config, channels: Channels, layers: &mut Initialiser) -> Self;

    /// What it sees of the map.
    fn field(config: &Self::Config) -> Field;

    /// From `[batch, rows, cols, inputs]`, the raw output for each label: `[batch, 1, 1, labels]` for a
    /// [`Field::Window`], and `[batch, rows, cols, labels]` for a [`Field::Raster`], which may lack the margin.
    fn forward(&self, inputs: Maps) -> Maps;

    /// Refuses a config that [`Network::new`] cannot build, such as one from a damaged file.
    ///
    /// # Errors
    /// With the setting that is out of range.
    fn check(_config: &Self::Config) -> Result<()> {
        Ok(())
    }
}

/// What goes into a [`Network`] and comes out, for each cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Channels {
    /// The scaled features and drivers.
    pub inputs: usize,
    /// The [labels](ca_core::Transitions): other land and urban land, or in scope `All` each class.
    pub labels: usize,
}

/// What a [`Network`] sees of the map. Sizes are in cells. Beyond the map's edges, the nearest cell repeats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A square of this odd side, up to 255, for which it scores the centre cell.
    Window(usize),
    /// A rectangle of any size, for which it scores every cell: it is fully convolutional, as a U-Net is.
    ///
    /// A tile's rows and columns start and end on multiples of 16, before the margin is added, so pools of up to 16 cells
    /// in all may be used if they divide `margin` and `crop`.
    Raster {
        /// How far an output depends on the cells around it, up to 256. That much is read around each tile.
        margin: usize,
        /// The side of the square, around each sample, that one training example scores: 1 to 512.
        crop: usize,
    },
}

impl Field {
    /// The cells read beyond each edge of those that are scored.
    pub(crate) fn margin(self) -> usize {
        match self {
            Self::Window(side) => side / 2,
            Self::Raster { margin, .. } => margin,
        }
    }

    /// The side of the square that a training example scores.
    pub(crate) fn crop(self) -> usize {
        if let Self::Raster { crop, .. } = self { crop } else { 1 }
    }

    /// The side of the square that a training example reads.
    pub(crate) fn side(self) -> usize {
        self.crop() + 2 * self.margin()
    }

    pub(crate) fn check(self) -> Result<()> {
        let mut review = crate::review::Review::default();
        match self {
            Self::Window(side) => review.odd_within("window", side, 1..=255),
            Self::Raster { margin, crop } => {
                review.within("margin", margin, 0..=256);
                review.within("crop", crop, 1..=512);
            }
        }
        review.into_result()
    }

    /// The outputs of `network` without their margin, or an error if they are of the wrong shape.
    pub(crate) fn outputs(self, network: &impl Network, inputs: Maps, labels: usize) -> Result<Maps> {
        let given @ [count, rows, cols, _] = inputs.dims();
        let margin = self.margin();
        let wanted = [count, rows - 2 * margin, cols - 2 * margin, labels];
        let outputs = network.forward(inputs);
        match outputs.dims() {
            found if found == wanted => Ok(outputs),
            found if found == [count, rows, cols, labels] => Ok(outputs.cropped(margin)),
            found => {
                let problem = format!("it gave {found:?} for {given:?}, and not {wanted:?}");
                Err(ca_core::Error::Contract { part: "network", problem }.into())
            }
        }
    }
}
