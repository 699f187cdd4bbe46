//! Fitting the RBF support vector machine that joins MSCNN's branches, with Platt's scaling.

use ca_core::Stage;
use ca_features::{Margin, Tile, fit_classifier};
use libsvm_rs::{KernelType, SvmNode, SvmParameter, SvmProblem};
use ndarray::{Array2, ArrayView2, Axis};
use rayon::prelude::*;

use crate::fitting::{CONCURRENT_JOBS, Fitting};
use crate::networks::Svm;
use crate::nn::Maps;
use crate::{Device, Result, Samples, linear};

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
        12 * samples * features + solver.max(4 * CONCURRENT_JOBS * Tile::BAND * Tile::SIDE * vectors)
    }

    /// Fits on the training rows of `features`, and scales on the held-out ones. Also gives the number of vectors.
    pub(crate) fn fit(
        &self,
        features: ArrayView2<'_, f32>,
        samples: &Samples,
        fitting: &Fitting<'_>,
    ) -> Result<(Svm, usize)> {
        let labels = fitting.labels();
        let device = fitting.device;
        let uncentred = features.select(Axis(0), &samples.training);
        let origin = uncentred.mean_axis(Axis(0)).expect("there are training samples");
        let training = &uncentred - &origin;
        // Half the inverse of the mean squared distance from the centre: the kernel spans the data's spread.
        let gamma = 0.5 / training.var_axis(Axis(0), 0.0).sum().max(1e-6);
        let machine = |vectors: &Array2<f32>, sums: &Array2<f32>| {
            Svm::of(origin.view(), (vectors.view(), gamma), sums.view(), device)
        };
        let truth = |label: u8| {
            let report = fitting.progress.report(Stage::Training("the SVM"), label.into(), labels);
            report.map(|()| samples.truth(&samples.training, label))
        };
        let (vectors, mut sums) = match self.budget {
            Some(budget) => {
                let chosen = rand::seq::index::sample(
                    &mut fitting.stream("svm").rng(),
                    training.nrows(),
                    budget.min(training.nrows()),
                );
                let vectors = training.select(Axis(0), &chosen.into_vec());
                let unfitted = machine(&vectors, &Array2::zeros((vectors.nrows() + 1, 1)));
                let kernels = apply(uncentred.view(), device, |features| unfitted.similarities(features))?;
                let fit = |label| {
                    truth(label).map(|truth| {
                        fit_classifier(kernels.view(), &truth, Margin::SquaredHinge, 1.0 / self.c)
                    })
                };
                (vectors, linear::one_against_rest(labels, fit)?)
            }
            None => {
                let fit = |label| truth(label).map(|truth| exact(training.view(), &truth, gamma, self.c));
                let sums = linear::one_against_rest(labels, fit)?;
                let supports = |&row: &usize| row == 0 || sums.row(row).iter().any(|&weight| weight != 0.0);
                let rows: Vec<usize> = (0..training.nrows()).filter(supports).collect();
                (
                    training.select(Axis(0), &rows),
                    sums.select(Axis(0), &[&rows[..], &[training.nrows()]].concat()),
                )
            }
        };
        let rows = if samples.validation.len() < 50 { &samples.training } else { &samples.validation };
        let unscaled = machine(&vectors, &sums);
        let margins =
            apply(features.select(Axis(0), rows).view(), device, |features| unscaled.forward(features))?;
        // Platt's scaling is a logistic regression on each label's margin, folded into the layer that gives it.
        for ((mut sums, margins), label) in
            sums.columns_mut().into_iter().zip(margins.axis_chunks_iter(Axis(1), 1)).zip(0..)
        {
            let line = fit_classifier(margins, &samples.truth(rows, label), Margin::Logistic, 1.0);
            sums *= line[0];
            sums[vectors.nrows()] += line[1];
        }
        fitting.progress.report(Stage::Training("the SVM"), labels, labels)?;
        Ok((machine(&vectors, &sums), vectors.nrows()))
    }
}

/// What `layers` make of each row of `table`.
fn apply(
    table: ArrayView2<'_, f32>,
    device: &Device,
    layers: impl Fn(Maps) -> Maps + Sync,
) -> Result<Array2<f32>> {
    let batches = table.axis_chunks_iter(Axis(0), device.batch_of_windows()).into_par_iter().map(|rows| {
        let values = device.upload(rows.iter().copied().collect(), [rows.nrows(), 1, 1, rows.ncols()]);
        Ok(layers(Maps::new(values, device)))
    });
    Maps::table(batches.collect::<Result<_>>()?, device)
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

#[cfg(test)]
mod tests {
    use ca_core::{Progress, Scope, Stream, Task};

    use super::*;

    #[test]
    fn the_two_layers_equal_the_kernel_formula() {
        let vectors = ndarray::array![[1.0, 2.0], [0.0, -1.0]];
        let points = ndarray::array![[0.5, 0.5]];
        let device = Device::cpu();
        let svm =
            Svm::of(ndarray::aview1(&[0.0; 2]), (vectors.view(), 0.3), Array2::zeros((3, 1)).view(), &device);
        let kernels = apply(points.view(), &device, |features| svm.similarities(features)).unwrap();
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
        let task = Task::new(&ca_core::synthetic_city(48, 1).unwrap(), 2010, 5, Scope::Urban, 1).unwrap();
        let device = Device::cpu();
        for budget in [None, Some(30)] {
            let settings = SvmSettings { c: 10.0, budget };
            let (svm, _) =
                settings.fit(points.view(), &samples, &Fitting::new(&task, &device, Progress::NONE)).unwrap();
            let right = apply(points.view(), &device, |features| svm.forward(features))
                .unwrap()
                .column(1)
                .iter()
                .zip(&inside)
                .filter(|(odds, inside)| (**odds > 0.0) == **inside)
                .count();
            assert!(right > 570, "{right} right with {budget:?}");
        }
    }
}
