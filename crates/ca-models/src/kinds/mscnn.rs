//! MSCNN-CA (Xie, Wang et al. 2020): three LeNet branches with different kernels, joined by an SVM.

use ca_core::Stage;
use ca_core::TrainingCurve;
use ca_features::{InputReader, Orientation, Scaling};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::networks::Networks;
use crate::InputSet;
use crate::check::{odd_within, widths, within};
use crate::fitting::Fitting;
use crate::method::Method;
use crate::net::{Activation, Engine, Footprint, Layer, Loss, Native, Stack, StackBuilder, Training};
use crate::side_by_side::side_by_side;
use crate::svm::{Svm, SvmSettings};
use crate::{Preset, Result, Samples, Sampling};

/// The sides of each branch's two kernels.
const KERNELS: [[usize; 2]; 3] = [[2, 3], [4, 2], [6, 3]];

/// What the branches share.
#[derive(Serialize, Deserialize)]
struct Branches {
    inputs: InputSet,
    window: usize,
    channels: [usize; 2],
    dense: [usize; 2],
    activation: Activation,
    loss: Loss,
    augment: bool,
    #[serde(flatten)]
    sampling: Sampling,
    #[serde(flatten)]
    training: Training,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Lenet {
    branch: usize,
    #[serde(flatten)]
    shared: Branches,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Mscnn {
    svm_c: f64,
    /// The budget of support vectors, or 0 for the exact machine.
    svm_vectors: usize,
    #[serde(flatten)]
    shared: Branches,
}

fn branches(preset: Preset) -> Branches {
    let paper = Branches {
        inputs: InputSet::Paper,
        window: 21,
        channels: [16, 32],
        dense: [120, 84],
        activation: Activation::Sigmoid,
        loss: Loss::SquaredError,
        augment: false,
        sampling: Sampling::plain(35_000, 1.0 / 7.0, 0.2),
        training: Training::sgd(110, 50, 1.0, 0.5),
    };
    match preset {
        Preset::Paper => paper,
        Preset::Default => Branches {
            inputs: InputSet::Context,
            activation: Activation::Relu,
            loss: Loss::CrossEntropy,
            augment: true,
            sampling: Sampling::focused(75_000),
            training: Training {
                epochs: 2,
                least_steps: 800,
                batch: 50,
                learning_rate: 0.002,
                ..Training::default()
            },
            ..paper
        },
    }
}

pub(super) fn lenet(preset: Preset) -> Lenet {
    Lenet { branch: 2, shared: branches(preset) }
}

pub(super) fn mscnn(preset: Preset) -> Mscnn {
    Mscnn { svm_c: 1.0, svm_vectors: if preset == Preset::Paper { 0 } else { 128 }, shared: branches(preset) }
}

impl Branches {
    fn check(&self) -> Result<()> {
        odd_within("window", self.window, 13..=63)?;
        widths("channels", &self.channels).and(widths("dense", &self.dense))?;
        self.sampling.check()?;
        self.training.check()
    }

    fn network(&self, branch: usize, inputs: usize, labels: usize, rng: impl rand::Rng) -> Result<Stack> {
        let [first, second] = KERNELS[branch - 1].map(Footprint::square);
        let layers = StackBuilder::new(self.window, inputs, rng)
            .convolve(first, self.channels[0], self.activation)?
            .then(Layer::Mean(Footprint::tiling(2)))
            .convolve(second, self.channels[1], self.activation)?
            .then(Layer::Max(Footprint::tiling(2)))
            .dense(self.dense[0], self.activation)?
            .dense(self.dense[1], self.activation)?
            .dense(labels, Activation::Linear)?;
        Ok(layers.build())
    }

    fn prepare<'l>(
        &self,
        fitting: &mut Fitting<'_>,
        landscape: &'l ca_core::Landscape,
    ) -> Result<(Samples, InputReader<'l>)> {
        let features = match self.inputs {
            InputSet::Paper => (ca_features::distance_to_urban(fitting.transitions()), Scaling::MinMax),
            InputSet::Context => (ca_features::window_context(fitting.transitions()), Scaling::Rank),
        };
        fitting.prepare(landscape, &self.sampling, features)
    }

    fn train(
        &self,
        branch: usize,
        fitting: &Fitting<'_>,
        samples: &Samples,
        reader: &InputReader<'_>,
    ) -> Result<(Stack, TrainingCurve)> {
        let rng = fitting.stream("weights").split(branch as u64).rng();
        let network = self.network(branch, reader.inputs().len(), fitting.labels(), rng)?;
        fitting.train(
            &format!("branch {branch}"),
            &network,
            (&self.training, self.loss),
            samples,
            |batch, phase| {
                reader.windows(
                    batch.iter().map(|&i| (samples.cells[i], phase.orientation(i, self.augment))),
                    self.window,
                )
            },
        )
    }
}

impl Method for Lenet {
    type Fitted = Networks;

    fn check(&self) -> Result<()> {
        within("branch", self.branch, 1..=3).and(self.shared.check())
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let (shared, landscape) = (&self.shared, fitting.landscape()?);
        let (samples, reader) = shared.prepare(fitting, &landscape)?;
        let (network, curve) = shared.train(self.branch, fitting, &samples, &reader)?;
        fitting.curves.push(curve);
        let readout = fitting.readout(shared.loss == Loss::CrossEntropy, &shared.sampling, &samples);
        Ok(Networks::single(reader.inputs().clone(), shared.window, network, readout))
    }
}

impl Method for Mscnn {
    type Fitted = Networks;

    fn check(&self) -> Result<()> {
        within("svm_c", self.svm_c, 1e-6..=1e6)?;
        within("svm_vectors", self.svm_vectors, 0..=2048).and(self.shared.check())
    }

    fn fit(&self, fitting: &mut Fitting<'_>) -> Result<Networks> {
        let (shared, landscape) = (&self.shared, fitting.landscape()?);
        let (samples, reader) = shared.prepare(fitting, &landscape)?;
        // The slowest branch goes first, so that two threads finish together.
        let trained = side_by_side(3, |job| shared.train(3 - job, fitting, &samples, &reader))?;
        let (mut networks, curves): (Vec<Stack>, Vec<_>) = trained.into_iter().rev().unzip();
        fitting.curves.extend(curves);
        for network in &mut networks {
            network.0.pop();
        }
        let loaded: Vec<_> = networks.iter().map(|network| network.load(&Native)).collect();
        let features = samples.cells.par_chunks(48).map(|cells| {
            fitting.progress.report(Stage::Training("the SVM"), 0, 1)?;
            let windows = reader
                .windows(cells.iter().map(|&cell| (cell, Orientation::default())), shared.window)
                .into();
            Ok(Native
                .join(&loaded.iter().map(|network| network.run(&Native, &windows)).collect::<Vec<_>>())
                .values)
        });
        let features = features.collect::<Result<Vec<_>>>()?.concat();
        let features = Array2::from_shape_vec((samples.cells.len(), 3 * shared.dense[1]), features)
            .expect("each sample has the outputs of three branches");
        let settings =
            SvmSettings { c: self.svm_c, budget: (self.svm_vectors > 0).then_some(self.svm_vectors) };
        let svm = Svm::fit(
            features.view(),
            &samples,
            fitting.labels(),
            &settings,
            fitting.stream("svm"),
            fitting.progress,
        )?;
        let readout = fitting.readout(false, &shared.sampling, &samples);
        Ok(Networks {
            inputs: reader.inputs().clone(),
            window: shared.window,
            networks,
            svm: Some(svm),
            readout,
            follows_map: false,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{fit, ragged_city};

    #[test]
    fn the_paper_preset_has_the_published_shapes_and_settings() {
        let paper = branches(Preset::Paper);
        for (branch, sides) in [(1, [20, 10, 8, 4]), (2, [18, 9, 8, 4]), (3, [16, 8, 6, 3])] {
            let shapes = paper
                .network(branch, 8, 2, ca_core::Stream::new(1, "").rng())
                .unwrap()
                .shapes(21, 8)
                .unwrap();
            assert_eq!(
                shapes,
                [(sides[0], 16), (sides[1], 16), (sides[2], 32), (sides[3], 32), (1, 120), (1, 84), (1, 2)]
            );
        }
        let Training { epochs, batch, learning_rate, momentum, .. } = paper.training;
        assert_eq!((epochs, batch, learning_rate, momentum), (110, 50, 1.0, 0.5));
        let samples = paper
            .sampling
            .draw(&ca_core::synthetic_city(420, 1).unwrap(), (2000, 2020), ca_core::Scope::Urban, 1)
            .unwrap();
        assert_eq!(
            (
                samples.changed.iter().filter(|&&changed| changed).count(),
                samples.training.len(),
                samples.validation.len()
            ),
            (5000, 28_000, 7000)
        );
    }

    #[test]
    fn the_whole_raster_equals_window_by_window() {
        let city = ragged_city();
        for (preset, window) in [
            (Preset::Paper, 21),
            (Preset::Default, 21),
            (Preset::Default, 15),
            (Preset::Default, 13),
            (Preset::Default, 27),
        ] {
            let mut small = mscnn(preset);
            (small.shared.window, small.shared.sampling.samples, small.shared.training.epochs) =
                (window, 300, 1);
            small.shared.training.least_steps = 0;
            fit(&small, &city, ca_core::Scope::Urban)
                .assert_equals_window_by_window(&city.landscape(2015).unwrap());
        }
    }
}
