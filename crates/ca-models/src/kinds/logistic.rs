//! Logistic regression: one for each class against the rest.

use burn::module::Module;
use ca_core::{Coefficient, Landscape, Stage, row_major};
use ca_features::{
    Cover, Feature, HoldoutBlocks, Inputs, Margin, Mask, Samples, fit_classifier, standard_errors,
};
use ndarray::{Array2, ArrayView2};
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
/// [Wu (2002)](https://doi.org/10.1080/13658810210157769). With more than 12 classes, each regression reads the
/// inputs of its own class and of the 11 with which that exchanged most land.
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

    /// The `estimates` of a `label`, fitted on the `table` of the training samples, with their errors. `names` are those of
    /// its columns.
    fn terms(
        &self,
        fitting: &Fitting<'_>,
        (samples, label): (&Samples, u8),
        (table, names): (ArrayView2<'_, f32>, impl Iterator<Item = String>),
        estimates: &[f32],
    ) -> Vec<Coefficient> {
        let blocks = HoldoutBlocks::new(fitting.task.history().grid().shape(), fitting.task.seed());
        let blocks: Vec<_> = samples.training.iter().map(|&i| blocks.number(samples.cells[i])).collect();
        let errors =
            standard_errors(table, &samples.truth(&samples.training, label), estimates, self.ridge, &blocks);
        let term = |((input, &estimate), standard_error): ((String, &f32), f64)| Coefficient {
            target: fitting.transitions().names()[usize::from(label)].clone(),
            input,
            estimate: estimate.into(),
            standard_error,
        };
        let terms = names.chain(["intercept".to_owned()]).zip(estimates).zip(errors).map(term);
        // An input that never varies has no effect to report.
        terms.filter(|term| term.standard_error != 0.0).collect()
    }
}

/// The most classes whose inputs one regression reads. Its cost is their square, and there is one for each class.
const MOST_CLASSES: usize = 12;

/// The positions of the inputs that the regression of `label` reads: all but those of the classes with which it exchanged
/// least land in the `samples` of `landscape`.
fn columns(
    fitting: &Fitting<'_>,
    (samples, landscape): (&Samples, &Landscape),
    inputs: &Inputs,
    label: u8,
) -> Vec<usize> {
    let labels = fitting.labels();
    if labels <= MOST_CLASSES {
        return (0..inputs.len()).collect();
    }
    let map = row_major(landscape.map());
    let mut exchanged = vec![0; labels];
    for &i in &samples.training {
        match [map[samples.cells[i] as usize], samples.labels[i]] {
            [own, other] | [other, own] if own == label => exchanged[usize::from(other)] += 1,
            _ => {}
        }
    }
    exchanged[usize::from(label)] = usize::MAX;
    let mut classes = Vec::from_iter(0..labels);
    classes.sort_by_key(|&class| std::cmp::Reverse(exchanged[class]));
    let features = Vec::from_iter(inputs.features());
    let class_of = |(number, same): (usize, &[&Feature])| match same[number] {
        Feature::Cell(mask) | Feature::Sides(mask) | Feature::Count(mask, _) | Feature::Share(mask, _) => {
            match mask {
                Mask::Is(Cover::Class(class)) => Some(usize::from(*class)),
                _ => None,
            }
        }
        // A driver of categories has an input for each class.
        _ => (same.len() == labels).then_some(number),
    };
    let each =
        features.chunk_by(|a, b| a == b).flat_map(|same| (0..same.len()).map(move |number| (number, same)));
    let is_read = |class: &Option<usize>| class.is_none_or(|class| classes[..MOST_CLASSES].contains(&class));
    each.map(class_of).enumerate().filter(|(_, class)| is_read(class)).map(|(column, _)| column).collect()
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
        let inputs = reader.inputs();
        let table = reader.table(&samples.cells)?;
        let names = inputs.names(fitting.transitions());
        let mut terms = Vec::new();
        let coefficients = linear::one_against_rest(fitting.labels(), |label| -> Result<_> {
            fitting.progress.report(
                Stage::Training("logistic regression"),
                label.into(),
                fitting.labels(),
            )?;
            let columns = columns(fitting, (&samples, &landscape), inputs, label);
            let table = Array2::from_shape_fn((samples.training.len(), columns.len()), |(row, column)| {
                table[(samples.training[row], columns[column])]
            });
            let truth = samples.truth(&samples.training, label);
            let estimates = fit_classifier(table.view(), &truth, Margin::Logistic, self.ridge);
            let names = columns.iter().map(|&column| names[column].clone());
            terms.push(self.terms(fitting, (&samples, label), (table.view(), names), &estimates));
            let mut all = vec![0.0; inputs.len() + 1];
            columns
                .iter()
                .chain([&inputs.len()])
                .zip(estimates)
                .for_each(|(&column, estimate)| all[column] = estimate);
            Ok(all)
        })?;
        if let ([of_second], [first, _]) = (&terms[..], fitting.transitions().target_names()) {
            let opposite = |term: &Coefficient| Coefficient {
                target: first.clone(),
                estimate: -term.estimate,
                ..term.clone()
            };
            terms.insert(0, of_second.iter().map(opposite).collect());
        }
        fitting.coefficients = terms.concat();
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
