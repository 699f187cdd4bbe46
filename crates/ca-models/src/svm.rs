//! The RBF support vector machine that joins MSCNN's branches, with Platt's scaling.

use ca_core::Stage;
use ca_core::Stream;
use libsvm_rs::{KernelType, SvmNode, SvmParameter, SvmProblem};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::fitting::CONCURRENT_JOBS;
use crate::linear;
use crate::net::{Activation, Dense, Engine, Footprint, Layer, Maps, Native, Shape, Stack};
use crate::{Result, Samples};
use ca_features::{Margin, fit_classifier};

/// The machine as two layers: the kernel of each support vector, then their weighted sums as log odds.
///
/// `exp(-g |x - s|^2)` is `exp(2g s.x - g |x|^2 - g |s|^2)`, so the first is a matrix product on `x` and `|x|^2`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Svm {
    /// The mean of the features. Measuring from it keeps those three terms small, and their sum precise.
    origin: Vec<f32>,
    layers: Stack,
}

pub(crate) struct SvmSettings {
    pub(crate) c: f64,
    /// With `Some`, a reduced machine (Lee and Mangasarian 2001) on this many vectors. Else the exact one.
    pub(crate) budget: Option<usize>,
}

/// The most bytes that the exact solver keeps of the kernel matrix.
const KERNEL_CACHE: usize = 500 << 20;

impl SvmSettings {
    /// About the bytes that fitting on a table of this shape, or predicting, takes.
    pub(crate) fn memory(&self, samples: usize, features: usize) -> usize {
        let vectors = self.budget.map_or(samples, |budget| budget.min(samples));
        let solver = match self.budget {
            Some(_) => 16 * vectors * samples + 128 * vectors * vectors,
            None => 32 * samples * features + KERNEL_CACHE.min(4 * samples * samples),
        };
        12 * samples * features + solver.max(4 * CONCURRENT_JOBS * Native::BATCH * vectors)
    }
}

impl Svm {
    /// Fits on the training rows of `features`, and scales on the held-out ones.
    pub(crate) fn fit(
        features: ArrayView2<'_, f32>,
        samples: &Samples,
        labels: usize,
        settings: &SvmSettings,
        stream: Stream,
        progress: ca_core::Progress<'_>,
    ) -> Result<Self> {
        let origin = features
            .select(Axis(0), &samples.training)
            .mean_axis(Axis(0))
            .expect("there are training samples");
        let training = features.select(Axis(0), &samples.training) - &origin;
        // Half the inverse of the mean squared distance from the centre: the kernel spans the data's spread.
        let gamma = 0.5 / training.var_axis(Axis(0), 0.0).sum().max(1e-6);
        let report = |label: u8| progress.report(Stage::Training("the SVM"), label.into(), labels);
        let (vectors, sums) = match settings.budget {
            Some(budget) => {
                let chosen = rand::seq::index::sample(
                    &mut stream.rng(),
                    training.nrows(),
                    budget.min(training.nrows()),
                );
                let vectors = training.select(Axis(0), &chosen.into_vec());
                let kernels = Self::kernels(vectors.view(), gamma).apply(training.view());
                let fit = |label| {
                    let truth = samples.truth(&samples.training, label);
                    report(label).map(|()| {
                        fit_classifier(kernels.view(), &truth, Margin::SquaredHinge, 1.0 / settings.c)
                    })
                };
                (vectors, linear::one_against_rest(labels, fit)?)
            }
            None => {
                let fit = |label| {
                    report(label).map(|()| {
                        exact(training.view(), &samples.truth(&samples.training, label), gamma, settings.c)
                    })
                };
                let mut sums = linear::one_against_rest(labels, fit)?;
                let supports = |&row: &usize| {
                    row == 0 || sums.weights[row * labels..][..labels].iter().any(|&w| w != 0.0)
                };
                let rows: Vec<usize> = (0..training.nrows()).filter(supports).collect();
                sums.weights =
                    rows.iter().flat_map(|row| &sums.weights[row * labels..][..labels]).copied().collect();
                (training.select(Axis(0), &rows), sums)
            }
        };
        let machine = |sums| {
            let mut layers = Self::kernels(vectors.view(), gamma).layers;
            layers.0.push(Layer::Convolve(Footprint::square(1), sums, Activation::Linear));
            Self { origin: origin.to_vec(), layers }
        };
        let rows = if samples.validation.len() < 50 { &samples.training } else { &samples.validation };
        let margins = machine(sums.clone()).apply(features.select(Axis(0), rows).view());
        progress.report(Stage::Training("the SVM"), labels, labels)?;
        Ok(machine(platt(sums, margins.view(), |label| samples.truth(rows, label))))
    }

    /// The machine as a function on an engine's values.
    pub(crate) fn load<'a, E: Engine>(
        &self,
        engine: &'a E,
    ) -> impl Fn(&Maps<E::Values>) -> Maps<E::Values> + Sync + use<'a, E> {
        let origin = engine
            .upload(Maps { values: self.origin.clone(), shape: Shape::squares(1, 1, self.origin.len()) });
        let layers = self.layers.load(engine);
        move |features| layers.run(engine, &engine.offsets_from(features, &origin))
    }

    pub(crate) fn check(&self, features: usize, labels: usize) -> Result<()> {
        crate::Error::damaged_unless(
            self.origin.len() == features && !self.layers.is_padded(),
            "its SVM does not fit its branches",
        )?;
        self.layers.check(1, features + 1, labels)
    }

    /// The first layer alone.
    fn kernels(vectors: ArrayView2<'_, f32>, gamma: f32) -> Self {
        let weights = vectors
            .t()
            .iter()
            .map(|value| 2.0 * gamma * value)
            .chain(vec![-gamma; vectors.nrows()])
            .collect();
        let bias = vectors.rows().into_iter().map(|vector| -gamma * vector.dot(&vector)).collect();
        let layer = Layer::Convolve(Footprint::square(1), Dense { weights, bias }, Activation::Exp);
        Self { origin: vec![0.0; vectors.ncols()], layers: Stack(vec![layer]) }
    }

    fn apply(&self, features: ArrayView2<'_, f32>) -> Array2<f32> {
        let machine = self.load(&Native);
        let width = self.layers.weights().last().expect("an SVM has a layer").outputs();
        let batches = features.axis_chunks_iter(Axis(0), Native::BATCH).into_par_iter().map(|rows| {
            machine(&Maps {
                values: rows.iter().copied().collect(),
                shape: Shape::squares(rows.nrows(), 1, rows.ncols()),
            })
            .values
        });
        Array2::from_shape_vec((features.nrows(), width), batches.collect::<Vec<_>>().concat())
            .expect("each row has every output")
    }
}

/// The dual coefficient of every row, then the intercept, from LIBSVM's solver.
fn exact(features: ArrayView2<'_, f32>, truth: &[(bool, f32)], gamma: f32, c: f64) -> Vec<f32> {
    let mut coefficients = vec![0.0; truth.len() + 1];
    if truth.iter().all(|(side, _)| *side == truth[0].0) {
        coefficients[truth.len()] = if truth[0].0 { 1.0 } else { -1.0 };
        return coefficients;
    }
    let nodes = |row: ndarray::ArrayView1<'_, f32>| {
        row.iter().zip(1..).map(|(&value, index)| SvmNode { index, value: value.into() }).collect()
    };
    let problem = SvmProblem {
        labels: truth.iter().map(|(side, _)| if *side { 1.0 } else { -1.0 }).collect(),
        instances: features.rows().into_iter().map(nodes).collect(),
    };
    libsvm_rs::set_quiet(true);
    let parameters = SvmParameter {
        kernel_type: KernelType::Rbf,
        gamma: gamma.into(),
        c,
        cache_size: (KERNEL_CACHE >> 20) as f64,
        ..SvmParameter::default()
    };
    let model = libsvm_rs::train::svm_train(&problem, &parameters);
    let sign = f64::from(model.label[0]);
    model
        .sv_indices
        .iter()
        .zip(&model.sv_coef[0])
        .for_each(|(row, alpha)| coefficients[row - 1] = (sign * alpha) as f32);
    coefficients[truth.len()] = (-sign * model.rho[0]) as f32;
    coefficients
}

/// Folds a logistic regression on each label's margin into the layer that gives the margins.
fn platt(mut sums: Dense, margins: ArrayView2<'_, f32>, truth: impl Fn(u8) -> Vec<(bool, f32)>) -> Dense {
    let labels = sums.outputs();
    for (label, margins) in margins.axis_chunks_iter(Axis(1), 1).enumerate() {
        let line = fit_classifier(margins, &truth(label as u8), Margin::Logistic, 1.0);
        sums.weights.iter_mut().skip(label).step_by(labels).for_each(|weight| *weight *= line[0]);
        sums.bias[label] = sums.bias[label] * line[0] + line[1];
    }
    sums
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_two_layers_equal_the_kernel_formula() {
        let vectors = ndarray::array![[1.0, 2.0], [0.0, -1.0]];
        let points = ndarray::array![[0.5, 0.5]];
        let kernels = Svm::kernels(vectors.view(), 0.3).apply(points.view());
        assert!(
            (kernels[(0, 0)] - (-0.3f32 * 2.5).exp()).abs() < 1e-6
                && (kernels[(0, 1)] - (-0.3f32 * 2.5).exp()).abs() < 1e-6
        );
    }

    #[test]
    fn both_solvers_separate_a_disc_that_no_line_can() {
        let points = Array2::from_shape_fn((600, 2), |(i, j)| {
            Stream::new(1, "disc").uniform((2 * i + j) as u64) * 2.0 - 1.0
        });
        let inside: Vec<bool> = points.rows().into_iter().map(|point| point.dot(&point) < 0.5).collect();
        let samples = Samples {
            cells: (0..600).collect(),
            labels: inside.iter().map(|&inside| inside.into()).collect(),
            changed: inside.clone(),
            weights: vec![1.0; 600],
            training: (0..400).collect(),
            validation: (400..600).collect(),
            stay_weight: 1.0,
            note: None,
        };
        for budget in [None, Some(30)] {
            let settings = SvmSettings { c: 10.0, budget };
            let svm = Svm::fit(
                points.view(),
                &samples,
                2,
                &settings,
                Stream::new(1, "svm"),
                ca_core::Progress::NONE,
            )
            .unwrap();
            let right = svm
                .apply(points.view())
                .column(1)
                .iter()
                .zip(&inside)
                .filter(|(odds, inside)| (**odds > 0.0) == **inside)
                .count();
            assert!(right > 570, "{right} right with {budget:?}");
        }
    }
}
