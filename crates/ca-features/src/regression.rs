//! Linear models, fitted by Newton's method.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};
use rayon::prelude::*;

/// The loss of a linear classifier.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Margin {
    /// Logistic regression.
    Logistic,
    /// A support vector machine with the squared hinge loss.
    SquaredHinge,
}

impl Margin {
    /// The loss and its first two derivatives, where `margin` is positive on the right side of the boundary.
    fn at(self, margin: f64) -> [f64; 3] {
        match self {
            Self::Logistic => {
                let wrong = 1.0 / (1.0 + margin.exp());
                [(-margin).max(0.0) + (-margin.abs()).exp().ln_1p(), -wrong, wrong * (1.0 - wrong)]
            }
            Self::SquaredHinge if margin < 1.0 => [(1.0 - margin).powi(2), 2.0 * (margin - 1.0), 2.0],
            Self::SquaredHinge => [0.0; 3],
        }
    }
}

/// Coefficients for the columns of `table`, then the intercept, that minimise the weighted loss plus
/// `ridge / 2` times the squared coefficients. `truth` is each row's side and weight; a row without one is left out.
///
/// ```
/// use ca_features::{Margin, fit_classifier};
///
/// let truth = [(true, 100.0), (false, 400.0), (true, 300.0), (false, 100.0)];
/// let line = fit_classifier(ndarray::array![[0.0], [0.0], [1.0], [1.0]].view(), &truth, Margin::Logistic, 1e-6);
/// assert!((line[0].exp() - 12.0).abs() < 0.01, "the odds ratio");
/// ```
pub fn fit_classifier(
    table: ArrayView2<'_, f32>,
    truth: &[(bool, f32)],
    margin: Margin,
    ridge: f64,
) -> Vec<f32> {
    let table = table.slice(s![..truth.len().min(table.nrows()), ..]);
    let width = table.ncols();
    let penalty = penalties(width, ridge);
    let terms = |coefficients: &Array1<f64>| -> (f64, Vec<[f64; 3]>) {
        let sums = table.dot(&coefficients.slice(s![..width]).mapv(|c| c as f32));
        let term = |(&sum, &(side, weight)): (&f32, &(bool, f32))| {
            let sign = if side { 1.0 } else { -1.0 };
            let weight = f64::from(weight);
            let [loss, gradient, curvature] = margin.at(sign * (f64::from(sum) + coefficients[width]));
            [weight * loss, weight * sign * gradient, weight * curvature]
        };
        let terms: Vec<_> = sums.iter().zip(truth).map(term).collect();
        (
            terms.iter().map(|term| term[0]).sum::<f64>() + (coefficients * coefficients).dot(&penalty) / 2.0,
            terms,
        )
    };
    let mut coefficients = Array1::zeros(width + 1);
    let (mut loss, mut current) = terms(&coefficients);
    for _ in 0..40 {
        let (gradient, hessian) = derivatives(table, &current);
        let step = solve(hessian + Array2::from_diag(&penalty), (gradient + &coefficients * &penalty).view());
        let tries = (0..20)
            .map(|halvings| &coefficients - &step * 0.5f64.powi(halvings))
            .map(|next| (terms(&next), next));
        let Some(((lower, next_terms), next)) = { tries }.find(|((tried, _), _)| *tried < loss) else {
            break;
        };
        let settled = loss - lower < 1e-5 * loss;
        (loss, current, coefficients) = (lower, next_terms, next);
        if settled {
            break;
        }
    }
    coefficients.iter().map(|&c| c as f32).collect()
}

/// The standard errors of the `coefficients` that [`fit_classifier`] gave with [`Margin::Logistic`] for the same
/// `table`, `truth` and `ridge`. They are the sandwich estimate, in which rows with the same number in `clusters`
/// need not be independent ([Liang and Zeger 1986](https://doi.org/10.1093/biomet/73.1.13)).
///
/// ```
/// use ca_features::{Margin, fit_classifier, standard_errors};
///
/// // A two-by-two table, for whose log odds ratio Woolf's formula holds.
/// let counts = [(0.0, true, 100), (0.0, false, 400), (1.0, true, 300), (1.0, false, 100)];
/// let rows = counts.into_iter().flat_map(|(x, side, count)| vec![([x], (side, 1.0)); count]);
/// let (table, truth): (Vec<_>, Vec<_>) = rows.unzip();
/// let table = ndarray::aview2(&table);
/// let line = fit_classifier(table, &truth, Margin::Logistic, 1e-6);
/// let errors = standard_errors(table, &truth, &line, 1e-6, &Vec::from_iter(0..900));
/// assert!((errors[0] - f64::sqrt(1.0 / 100.0 + 1.0 / 400.0 + 1.0 / 300.0 + 1.0 / 100.0)).abs() < 1e-3);
/// ```
pub fn standard_errors(
    table: ArrayView2<'_, f32>,
    truth: &[(bool, f32)],
    coefficients: &[f32],
    ridge: f64,
    clusters: &[usize],
) -> Vec<f64> {
    let table = table.slice(s![..truth.len().min(clusters.len()).min(table.nrows()), ..]);
    let width = table.ncols();
    let mut gradients = std::collections::BTreeMap::new();
    let mut terms = Vec::new();
    for ((row, &(side, weight)), &cluster) in table.outer_iter().zip(truth).zip(clusters) {
        let inputs = || row.iter().chain(&[1.0]).map(|&input| f64::from(input));
        let sum: f64 = inputs().zip(coefficients).map(|(input, &own)| input * f64::from(own)).sum();
        let sign = if side { 1.0 } else { -1.0 };
        let [_, gradient, curvature] = Margin::Logistic.at(sign * sum).map(|part| part * f64::from(weight));
        let total = gradients.entry(cluster).or_insert_with(|| Array1::<f64>::zeros(width + 1));
        total.iter_mut().zip(inputs()).for_each(|(total, input)| *total += sign * gradient * input);
        terms.push([0.0, 0.0, curvature]);
    }
    let factor = cholesky(derivatives(table, &terms).1 + Array2::from_diag(&penalties(width, ridge)));
    let count = gradients.len() as f64;
    let error = |column: ArrayView1<'_, f64>| {
        let inverse = substitute(&factor, column);
        (gradients.values().map(|total| total.dot(&inverse).powi(2)).sum::<f64>() * count / (count - 1.0))
            .sqrt()
    };
    Array2::eye(width + 1).outer_iter().map(error).collect()
}

/// For each of `width` coefficients, and the intercept.
fn penalties(width: usize, ridge: f64) -> Array1<f64> {
    Array1::from_shape_fn(width + 1, |i| if i < width { ridge } else { 1e-3 })
}

/// The share, 0 to 1, of the variance of `values` that least squares on the columns of `table` explains: R².
/// It is 0 if the values are constant. A row without a value is left out.
///
/// ```
/// let table = ndarray::array![[0.0], [0.0], [1.0], [1.0]];
/// assert!((ca_features::explained_variance(table.view(), &[0.0, 2.0, 2.0, 4.0]) - 0.5).abs() < 1e-6);
/// ```
pub fn explained_variance(table: ArrayView2<'_, f32>, values: &[f32]) -> f64 {
    let rows = values.len().min(table.nrows());
    let mean = values[..rows].iter().map(|&value| f64::from(value)).sum::<f64>() / rows as f64;
    let terms: Vec<_> = values[..rows].iter().map(|&value| [0.0, f64::from(value) - mean, 1.0]).collect();
    let total: f64 = terms.iter().map(|term| term[1].powi(2)).sum();
    let (moments, gram) = derivatives(table.slice(s![..rows, ..]), &terms);
    let ridge = Array2::from_diag(&(&gram.diag() * 1e-9 + 1e-9));
    let explained = solve(gram + ridge, moments.view()).dot(&moments);
    if total > 0.0 { (explained / total).clamp(0.0, 1.0) } else { 0.0 }
}

/// Summed over fixed chunks in a fixed order, so that the thread count cannot change the result.
fn derivatives(table: ArrayView2<'_, f32>, terms: &[[f64; 3]]) -> (Array1<f64>, Array2<f64>) {
    let width = table.ncols();
    let chunk = terms.len().div_ceil(16).max(1);
    let parts = table.axis_chunks_iter(Axis(0), chunk).into_par_iter().zip(terms.par_chunks(chunk)).map(
        |(rows, terms)| {
            let mut padded = Array2::ones((terms.len(), width + 1));
            padded.slice_mut(s![.., ..width]).assign(&rows.mapv(f64::from));
            let gradient = Array1::from_iter(terms.iter().map(|term| term[1])).dot(&padded);
            padded *= &Array2::from_shape_fn((terms.len(), 1), |(row, _)| terms[row][2].sqrt());
            (gradient, padded.t().dot(&padded))
        },
    );
    let zero = (Array1::zeros(width + 1), Array2::zeros((width + 1, width + 1)));
    parts.collect::<Vec<_>>().into_iter().fold(zero, |sum, part| (sum.0 + part.0, sum.1 + part.1))
}

/// Solves a positive definite system by Cholesky's method.
pub(crate) fn solve(matrix: Array2<f64>, right: ArrayView1<'_, f64>) -> Array1<f64> {
    substitute(&cholesky(matrix), right)
}

/// The factor is the lower triangle of the result.
fn cholesky(mut matrix: Array2<f64>) -> Array2<f64> {
    for row in 0..matrix.nrows() {
        for col in 0..=row {
            let rest = matrix[(row, col)] - matrix.slice(s![row, ..col]).dot(&matrix.slice(s![col, ..col]));
            matrix[(row, col)] = if row == col { rest.max(1e-12).sqrt() } else { rest / matrix[(col, col)] };
        }
    }
    matrix
}

fn substitute(matrix: &Array2<f64>, right: ArrayView1<'_, f64>) -> Array1<f64> {
    let size = right.len();
    let mut x = right.to_owned();
    for i in 0..size {
        x[i] = (x[i] - matrix.slice(s![i, ..i]).dot(&x.slice(s![..i]))) / matrix[(i, i)];
    }
    for i in (0..size).rev() {
        x[i] = (x[i] - matrix.slice(s![i + 1.., i]).dot(&x.slice(s![i + 1..]))) / matrix[(i, i)];
    }
    x
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn logistic_regression_gives_the_log_odds_of_a_two_by_two_table() {
        let table = ndarray::array![[0.0], [0.0], [1.0], [1.0]];
        let found = fit_classifier(
            table.view(),
            &[(true, 100.0), (false, 400.0), (true, 300.0), (false, 100.0)],
            Margin::Logistic,
            1e-6,
        );
        assert!(
            (found[0] - 12.0f32.ln()).abs() < 1e-3 && (found[1] - 0.25f32.ln()).abs() < 1e-3,
            "{found:?}"
        );
    }

    #[test]
    fn the_hinge_puts_the_boundary_midway_and_ignores_far_points() {
        let table = ndarray::array![[1.0], [3.0], [50.0]];
        let found = fit_classifier(
            table.view(),
            &[(false, 1e3), (true, 1e3), (true, 1e3)],
            Margin::SquaredHinge,
            1e-2,
        );
        assert!((found[0] - 1.0).abs() < 1e-2 && (found[1] + 2.0).abs() < 1e-2, "{found:?}");
    }
}
