//! Logistic regression: one for each class against the rest.

use burn::module::Module;
use ca_core::{Coefficient, Stage};
use ca_features::{HoldoutBlocks, Inputs, Margin, Samples, fit_classifier, standard_errors};
use ndarray::{ArrayView2, Axis};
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

    /// Each target's `coefficients`, fitted on the `table` of the training samples, with their names and errors.
    fn terms(
        &self,
        fitting: &Fitting<'_>,
        (samples, inputs): (&Samples, &Inputs),
        table: ArrayView2<'_, f32>,
        coefficients: ArrayView2<'_, f32>,
    ) -> Vec<Coefficient> {
        let transitions = fitting.transitions();
        let blocks = HoldoutBlocks::new(fitting.task.history().grid().shape(), fitting.task.seed());
        let blocks: Vec<_> = samples.training.iter().map(|&i| blocks.number(samples.cells[i])).collect();
        let names = [inputs.names(transitions), vec!["intercept".to_owned()]].concat();
        let of_target = |(label, target): (u8, &String)| {
            let estimates = coefficients.column(label.into()).to_vec();
            let errors = standard_errors(
                table,
                &samples.truth(&samples.training, label),
                &estimates,
                self.ridge,
                &blocks,
            );
            let term = |((input, estimate), standard_error): ((&String, f32), f64)| Coefficient {
                target: target.clone(),
                input: input.clone(),
                estimate: estimate.into(),
                standard_error,
            };
            // An input that never varies has no effect to report.
            Vec::from_iter(
                names.iter().zip(estimates).zip(errors).map(term).filter(|term| term.standard_error != 0.0),
            )
        };
        transitions.target_labels().zip(transitions.target_names()).flat_map(of_target).collect()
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
        review.sampling(&self.sampling);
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
        fitting.coefficients =
            self.terms(fitting, (&samples, reader.inputs()), table.view(), coefficients.view());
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
