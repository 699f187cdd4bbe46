//! Logistic regression: one for each class against the rest.

use ca_core::Stage;
use ca_features::{Feature, Scaling};
use ndarray::Axis;
use serde::{Deserialize, Serialize};

use super::networks::Networks;
use crate::InputSet;
use crate::check::within;
use crate::fitting::Fitting;
use crate::linear;
use crate::method::Method;
use crate::net::{Activation, Footprint, Layer, Stack};
use crate::{Preset, Result, Sampling};
use ca_features::{Margin, fit_classifier};

#[derive(Serialize, Deserialize)]
pub(super) struct Logistic {
    inputs: InputSet,
    ridge: f64,
    #[serde(flatten)]
    sampling: Sampling,
}

pub(super) fn preset(preset: Preset) -> Logistic {
    let (inputs, sampling) = baseline(preset);
    Logistic { inputs, ridge: 1.0, sampling }
}

/// The inputs and sample of a baseline: as MSCNN-CA's paper gave its own, or the best we know.
pub(super) fn baseline(preset: Preset) -> (InputSet, Sampling) {
    match preset {
        Preset::Paper => (InputSet::Paper, Sampling::plain(35_000, 1.0 / 7.0, 0.2)),
        Preset::Default => (InputSet::Context, Sampling::focused(90_000)),
    }
}

pub(super) fn baseline_inputs(inputs: InputSet, fitting: &Fitting<'_>) -> (Vec<Feature>, Scaling) {
    match inputs {
        InputSet::Paper => (ca_features::distance_to_urban(fitting.transitions()), Scaling::MinMax),
        InputSet::Context => (ca_features::cell_context(fitting.transitions(), 3), Scaling::Rank),
    }
}

impl Method for Logistic {
    type Fitted = Networks;

    fn check(&self) -> Result<()> {
        within("ridge", self.ridge, 1e-6..=1e9)?;
        Ok(self.sampling.check()?)
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let landscape = fitting.landscape()?;
        let (samples, reader) =
            fitting.prepare(&landscape, &self.sampling, baseline_inputs(self.inputs, fitting))?;
        let table = reader.table(&samples.cells)?.select(Axis(0), &samples.training);
        let layer = linear::one_against_rest(fitting.labels(), |label| {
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
        let network = Stack(vec![Layer::Convolve(Footprint::square(1), layer, Activation::Linear)]);
        Ok(Networks::single(
            reader.inputs().clone(),
            1,
            network,
            fitting.readout(false, &self.sampling, &samples),
        ))
    }
}
