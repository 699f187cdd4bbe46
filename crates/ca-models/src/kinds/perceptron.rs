//! ANN-CA (Zhan, Huang and Wu 2009) and BP-CA and GA-BP-CA (Wei et al. 2014): one hidden layer over one cell.

use ca_features::{Cover, Feature, Mask, Scaling};
use serde::{Deserialize, Serialize};

use super::genetic::Search;
use super::networks::Networks;
use crate::InputSet;
use crate::check::within;
use crate::fitting::{Fitting, rows};
use crate::method::Method;
use crate::net::{Activation, Loss, StackBuilder, Training};
use crate::{Preset, Result, Sampling};

/// How many hidden units there are.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(
    rename_all = "kebab-case",
    expecting = "a number of units, \"two-thirds-of-inputs\" or \"root-of-samples\""
)]
enum Hidden {
    TwoThirdsOfInputs,
    RootOfSamples,
    #[serde(untagged)]
    Units(usize),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Perceptron {
    inputs: InputSet,
    /// With the paper's inputs, the side of the window in which each class is counted.
    window: usize,
    /// With the paper's inputs, whether the cell's own class is one.
    own_class: bool,
    hidden: Hidden,
    activation: Activation,
    loss: Loss,
    #[serde(flatten)]
    sampling: Sampling,
    #[serde(flatten)]
    training: Training,
}

#[derive(Serialize, Deserialize)]
pub(super) struct GaBp {
    #[serde(flatten)]
    network: Perceptron,
    #[serde(flatten)]
    search: Search,
}

fn tuned(activation: Activation, hidden: usize) -> Perceptron {
    Perceptron {
        inputs: InputSet::Context,
        window: 7,
        own_class: true,
        hidden: Hidden::Units(hidden),
        activation,
        loss: Loss::CrossEntropy,
        sampling: Sampling::focused(120_000),
        training: Training {
            epochs: 20,
            least_steps: 500,
            batch: 256,
            learning_rate: 0.01,
            ..Training::default()
        },
    }
}

pub(super) fn ann(preset: Preset) -> Perceptron {
    match preset {
        Preset::Default => tuned(Activation::Sigmoid, 32),
        Preset::Paper => Perceptron {
            inputs: InputSet::Paper,
            hidden: Hidden::TwoThirdsOfInputs,
            loss: Loss::SquaredError,
            sampling: Sampling::plain(10_000, 0.5, 0.2),
            training: Training { patience: 20, ..Training::sgd(200, 50, 1.0, 0.5) },
            ..tuned(Activation::Sigmoid, 0)
        },
    }
}

pub(super) fn bp(preset: Preset) -> Perceptron {
    match preset {
        Preset::Default => tuned(Activation::Tanh, 32),
        Preset::Paper => Perceptron {
            inputs: InputSet::Paper,
            window: 3,
            own_class: false,
            hidden: Hidden::RootOfSamples,
            activation: Activation::Tanh,
            loss: Loss::RootMeanSquare,
            sampling: Sampling::plain(300, 0.5, 2.0 / 3.0),
            training: Training { patience: 100, ..Training::sgd(5000, 100, 1.0, 0.0) },
        },
    }
}

pub(super) fn ga_bp(preset: Preset) -> GaBp {
    GaBp { network: bp(preset), search: Search::default() }
}

impl Perceptron {
    fn features(&self, fitting: &Fitting<'_>) -> (Vec<Feature>, Scaling) {
        if self.inputs == InputSet::Context {
            return (ca_features::cell_context(fitting.transitions(), 3), Scaling::Rank);
        }
        let of_class = |mask| {
            std::iter::once(Feature::Count(mask, (self.window / 2) as u8))
                .chain(self.own_class.then_some(Feature::Cell(mask)))
        };
        (Cover::each_class(fitting.legend()).map(Mask::Is).flat_map(of_class).collect(), Scaling::MinMax)
    }

    fn fit_from(&self, fitting: &mut Fitting<'_>, search: Option<&Search>) -> Result<Networks> {
        let landscape = fitting.landscape()?;
        let (samples, mut reader) = fitting.prepare(&landscape, &self.sampling, self.features(fitting))?;
        let units = match self.hidden {
            Hidden::TwoThirdsOfInputs => (2 * reader.inputs().len()).div_ceil(3),
            Hidden::RootOfSamples => (samples.cells.len() as f64).sqrt().round() as usize,
            Hidden::Units(units) => units,
        };
        let (inputs, labels, weights) = (reader.inputs().len(), fitting.labels(), fitting.stream("weights"));
        let random = |draw| {
            let hidden =
                StackBuilder::new(1, inputs, weights.split(draw).rng()).dense(units, self.activation)?;
            Ok(hidden.dense(labels, Activation::Linear)?.build())
        };
        let network = match search {
            Some(search) => search.run(fitting, &samples, &mut reader, random)?,
            None => random(0)?,
        };
        let table = reader.table(&samples.cells)?.as_standard_layout().into_owned();
        let (network, curve) =
            fitting.train("the network", &network, (&self.training, self.loss), &samples, |batch, _| {
                rows(table.view(), batch)
            })?;
        fitting.curves.push(curve);
        let readout = fitting.readout(self.loss == Loss::CrossEntropy, &self.sampling, &samples);
        Ok(Networks { follows_map: true, ..Networks::single(reader.inputs().clone(), 1, network, readout) })
    }
}

impl Method for Perceptron {
    type Fitted = Networks;

    fn check(&self) -> Result<()> {
        crate::check::odd_within("window", self.window, 3..=101)?;
        if let Hidden::Units(units) = self.hidden {
            within("hidden", units, 1..=4096)?;
        }
        self.sampling.check()?;
        self.training.check()
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        self.fit_from(fitting, None)
    }
}

impl Method for GaBp {
    type Fitted = Networks;

    fn check(&self) -> Result<()> {
        self.network.check().and(self.search.check())
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        self.network.fit_from(fitting, Some(&self.search))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::method::Scorer;
    use crate::testing::{fit, ragged_city};
    use ca_core::{Reach, Scope};

    fn shapes(fitted: &Networks) -> Vec<(usize, usize)> {
        fitted.networks[0].shapes(1, fitted.inputs.len()).unwrap()
    }

    #[test]
    fn ann_has_two_thirds_as_many_sigmoid_units_as_inputs_and_follows_the_map() {
        let (mut paper, city) = (ann(Preset::Paper), ragged_city());
        assert_eq!((paper.window, paper.activation), (7, Activation::Sigmoid));
        (paper.own_class, paper.training.epochs) = (false, 2);
        let fitted = fit(&paper, &city, Scope::All);
        assert_eq!((fitted.inputs.len(), shapes(&fitted)), (8, vec![(1, 6), (1, 4)]));
        assert_eq!(fitted.reach(), Reach::Radius(3));
        fitted.assert_equals_window_by_window(&city.landscape(2015).unwrap());
    }

    #[test]
    fn bp_has_the_root_of_300_tanh_units_and_trains_on_a_third() {
        let (mut paper, city) = (ga_bp(Preset::Paper), ragged_city());
        assert_eq!(
            (paper.network.activation, paper.network.loss, paper.search.population),
            (Activation::Tanh, Loss::RootMeanSquare, 30)
        );
        assert_eq!(
            paper.network.sampling.draw(&city, (2000, 2015), Scope::All, 1).unwrap().training.len(),
            100
        );
        paper.network.training.epochs = 2;
        let fitted = fit(&paper, &city, Scope::All);
        assert_eq!((shapes(&fitted), fitted.reach()), (vec![(1, 17), (1, 4)], Reach::Radius(1)));
    }
}
