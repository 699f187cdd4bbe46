//! Logistic regression: one for each class against the rest.

use burn::module::Module;
use ca_core::Stage;
use ca_features::{Margin, fit_classifier};
use ndarray::Axis;
use serde::{Deserialize, Serialize};

use crate::config::Config;
use crate::fitting::Fitting;
use crate::network::Trained;
use crate::nn::{Dense, Initialiser, Maps};
use crate::review::Review;
use crate::{
    Activation, Channels, Field, FittedNetwork, InputSet, Network, Preset, Result, Sampling, linear,
};

/// Ridge logistic regression, for each class against the rest: the suitability of the logistic CA of
/// [Wu (2002)](https://doi.org/10.1080/13658810210157769).
///
/// ```
/// use ca_core::{Learner, Progress, Scope, Task};
/// use ca_models::{LogisticConfig, ModelSettings};
///
/// let mut config = LogisticConfig::default();
/// config.ridge = 10.0;
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2015, 5, Scope::Urban, 1)?;
/// let fit = ModelSettings::from(config).fit(&task, Progress::NONE)?;
/// assert!(fit.model.is_probability());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LogisticConfig {
    /// The features of the map. Default: `Context`. Paper: distance to urban land.
    pub inputs: InputSet,
    /// The weight of half the squared coefficients beside the summed loss, 1e-6 to 1e9. Default and paper: 1.
    pub ridge: f64,
    /// Default: 90,000 cells, focused. Paper: 35,000, plain, a seventh of them changed.
    #[serde(flatten)]
    pub sampling: Sampling,
    #[serde(default)]
    pub(crate) preset: Preset,
}

impl Default for LogisticConfig {
    fn default() -> Self {
        Self {
            inputs: InputSet::Context,
            ridge: 1.0,
            sampling: Sampling::focused(90_000),
            preset: Preset::Default,
        }
    }
}

impl LogisticConfig {
    /// The baseline of MSCNN-CA's paper, with that paper's inputs, sample and rule.
    pub fn paper() -> Self {
        let sampling = Sampling::plain(35_000, 1.0 / 7.0, 0.2);
        Self { inputs: InputSet::Paper, ridge: 1.0, sampling, preset: Preset::Paper }
    }
}

/// The log odds of each label.
#[derive(Module, Debug)]
pub(crate) struct Regression {
    output: Dense,
}

impl Network for Regression {
    type Config = ();

    fn new(_: &(), channels: Channels, layers: &mut Initialiser) -> Self {
        Self { output: layers.dense([channels.inputs, channels.labels], Activation::Linear) }
    }

    fn field(_: &()) -> Field {
        Field::Window(1)
    }

    fn forward(&self, cells: Maps) -> Maps {
        self.output.forward(cells)
    }
}

impl Config for LogisticConfig {
    type Fitted = FittedNetwork<Regression>;

    fn review(&self, review: &mut Review) {
        review.within("ridge", self.ridge, 1e-6..=1e9);
        review.add(self.sampling.check());
    }

    fn dry_run(&self, fitting: &Fitting<'_>, _: &mut Review) -> Result<usize> {
        let (features, _) = self.inputs.for_cell(fitting.transitions());
        let sizes = fitting.sizes(&self.sampling, fitting.task.period(), features)?;
        // Newton's method sums 16 Hessians of doubles.
        Ok(sizes.memory(3) + 128 * sizes.inputs.pow(2))
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Self::Fitted> {
        let landscape = fitting.landscape()?;
        let (samples, reader) =
            fitting.prepare(&landscape, &self.sampling, self.inputs.for_cell(fitting.transitions()))?;
        let table = reader.table(&samples.cells)?.select(Axis(0), &samples.training);
        let coefficients = linear::one_against_rest(fitting.labels(), |label| {
            let report = fitting.progress.report(
                Stage::Training("logistic regression"),
                label.into(),
                fitting.labels(),
            );
            report.map(|()| {
                fit_classifier(
                    table.view(),
                    &samples.truth(&samples.training, label),
                    Margin::Logistic,
                    self.ridge,
                )
            })
        })?;
        let network =
            Regression { output: linear::layer(coefficients.view(), Activation::Linear, fitting.device) };
        let trained = Trained::new(&(), fitting.channels(reader.inputs().len()), &network, fitting.device)?;
        Ok(FittedNetwork::new(
            trained,
            reader.inputs().clone(),
            fitting.readout(false, &self.sampling, &samples),
        ))
    }
}
