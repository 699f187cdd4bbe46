//! Deep-CA's settings.

use serde::{Deserialize, Serialize};

use crate::{InputSet, Optimiser, Preset, Sampling, Training};

/// Deep-CA ([*Acta Geodaetica et Cartographica Sinica* 2023](https://doi.org/10.11947/j.AGCS.2023.20220244)): three
/// blocks of plain and dilated 3-D convolutions over a sequence of dates, then the peephole ConvLSTM of
/// [Shi et al. (2015)](https://arxiv.org/abs/1506.04214) and dense layers: a [`DeepCa`](crate::networks::DeepCa).
///
/// The paper leaves open the window, which is 19 cells, the kernels, the channels and all but the first dense layer.
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{DeepCaConfig, ModelSettings};
///
/// let mut config = DeepCaConfig::paper();
/// config.sampling.samples = 100;
/// config.training.epochs = 1;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// let sequence = ca_core::FitNote::Sequence { inputs: vec![2000, 2005, 2010], outcome: 2015 };
/// assert!(fit.notes.contains(&sequence));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[doc(alias = "Deep-CA")]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct DeepCaConfig {
    /// The features of the map. Default: `Context`. Paper: distance to urban land.
    pub inputs: InputSet,
    /// How many dates are read, 2 to 12. It needs one more map than that, to learn from. Default and paper: 3.
    pub dates: usize,
    /// The fewest dates that will do where the record is too short for `dates`, 2 to 12. Default: 2. Paper: 3.
    pub fewest_dates: usize,
    /// The channels of each block, 1 to 4,096. Default: 5, 5, 8. Paper: 8, 16, 16.
    pub channels: [usize; 3],
    /// The channels of the LSTM's state, 1 to 4,096. Default: 8. Paper: 16.
    #[doc(alias = "hidden_channels")]
    pub memory: usize,
    /// The units of up to 16 dense layers, 1 to 4,096. Default: 64, 32. Paper: 512, 64.
    pub dense: Vec<usize>,
    /// The probability that an input of a dense layer is dropped in training, 0 to 0.95. Default: 0. Paper: 0.5.
    pub dropout: f64,
    /// Whether the centre cell's inputs also go straight to the first dense layer. Without that, pooling blurs a driver that
    /// changes from one cell to the next, such as zoning. Default: true. Paper: false.
    pub centre: bool,
    /// Whether training rotates and mirrors windows at random. Default: true. Paper: false.
    pub augment: bool,
    /// Default: 60,000 cells, focused. Paper: 30,000, plain, half of them changed.
    #[serde(flatten)]
    pub sampling: Sampling,
    /// Adam, in batches of 32. Default: 2 epochs at 0.003, and at least 800 steps. Paper: up to 110 at 0.0001.
    #[serde(flatten)]
    pub training: Training,
    #[serde(default)]
    pub(crate) preset: Preset,
}

impl Default for DeepCaConfig {
    fn default() -> Self {
        Self {
            inputs: InputSet::Context,
            dates: 3,
            fewest_dates: 2,
            channels: [5, 5, 8],
            memory: 8,
            dense: vec![64, 32],
            dropout: 0.0,
            centre: true,
            augment: true,
            sampling: Sampling::focused(60_000),
            training: Training { epochs: 2, least_steps: 800, batch: 32, ..Training::default() },
            preset: Preset::Default,
        }
    }
}

impl DeepCaConfig {
    /// The published settings and rule.
    pub fn paper() -> Self {
        Self {
            inputs: InputSet::Paper,
            dates: 3,
            fewest_dates: 3,
            channels: [8, 16, 16],
            memory: 16,
            dense: vec![512, 64],
            dropout: 0.5,
            centre: false,
            augment: false,
            sampling: Sampling::plain(30_000, 0.5, 0.2),
            training: Training {
                optimiser: Optimiser::Adam,
                patience: 10,
                ..Training::sgd(110, 32, 1e-4, 0.0)
            },
            preset: Preset::Paper,
        }
    }
}
