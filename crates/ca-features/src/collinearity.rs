//! How far drivers say the same thing.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};

use crate::regression::solve;

/// Correlations and variance inflation among the columns of a table. NaN stands for a column that is constant.
///
/// ```
/// let table = ndarray::array![[1.0, 1.0, 0.0], [2.0, 4.0, 1.0], [3.0, 9.0, 1.0], [4.0, 16.0, 0.0]];
/// let found = ca_features::Collinearity::new(table.view());
/// assert!((found.pearson[(0, 1)] - 0.984374).abs() < 1e-6 && (found.spearman[(0, 1)] - 1.0).abs() < 1e-12);
/// assert!(found.pearson[(0, 2)].abs() < 1e-12);
/// assert_eq!(found.variance_inflation[0], f64::INFINITY, "the first column is a sum of the others");
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Collinearity {
    /// Pearson's correlation of each pair of columns.
    pub pearson: Array2<f64>,
    /// Spearman's: that of their ranks, with ties given their mean rank.
    pub spearman: Array2<f64>,
    /// For each column, `1 / (1 - R²)` of its least-squares fit on the others. Above a million it is infinite.
    pub variance_inflation: Vec<f64>,
}

impl Collinearity {
    /// Measures `table`, `[cells, columns]`, whose values should be finite.
    pub fn new(table: ArrayView2<'_, f32>) -> Self {
        let pearson = correlations(table.mapv(f64::from));
        let mut ranked = Array2::zeros(table.dim());
        ranked
            .columns_mut()
            .into_iter()
            .zip(table.columns())
            .for_each(|(mut to, values)| to.assign(&ranks(values)));
        let varying: Vec<_> =
            (0..table.ncols()).filter(|&column| pearson[(column, column)].is_finite()).collect();
        let inflation = |column: usize| {
            let others: Vec<_> = varying.iter().copied().filter(|&other| other != column).collect();
            let among = pearson.select(Axis(0), &others).select(Axis(1), &others)
                + Array2::<f64>::eye(others.len()) * 1e-9;
            let with = pearson.row(column).select(Axis(0), &others);
            let unexplained = pearson[(column, column)] - solve(among, with.view()).dot(&with);
            if unexplained < 1e-6 { f64::INFINITY } else { 1.0 / unexplained }
        };
        Self {
            variance_inflation: (0..table.ncols()).map(inflation).collect(),
            spearman: correlations(ranked),
            pearson,
        }
    }
}

fn correlations(mut table: Array2<f64>) -> Array2<f64> {
    for mut column in table.columns_mut() {
        let is_constant = column.iter().all(|value| *value == column[0]);
        column -= column.mean().unwrap_or(0.0);
        column /= if is_constant { f64::NAN } else { column.dot(&column).sqrt() };
    }
    table.t().dot(&table)
}

fn ranks(values: ArrayView1<'_, f32>) -> Array1<f64> {
    let mut order: Vec<(f32, usize)> = values.iter().copied().zip(0..).collect();
    order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut ranks = Array1::zeros(values.len());
    let mut below = 0.0;
    for tied in order.chunk_by(|a, b| a.0 == b.0) {
        tied.iter().for_each(|&(_, row)| ranks[row] = below + tied.len() as f64 / 2.0);
        below += tied.len() as f64;
    }
    ranks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn variance_inflation_matches_a_regression_on_the_other_columns() {
        let draw =
            |row: usize, column: u64| ca_core::Stream::new(1, "table").split(column).uniform(row as u64);
        let table = Array2::from_shape_fn((500, 4), |(row, column)| match column {
            2 => 1000.0 * (draw(row, 0) - draw(row, 1) + 0.3 * draw(row, 2)),
            3 => 0.1,
            _ => draw(row, column as u64),
        });
        let found = Collinearity::new(table.view()).variance_inflation;
        for (column, others) in [(0, [1, 2]), (1, [0, 2]), (2, [0, 1])] {
            let explained = crate::explained_variance(
                table.select(Axis(1), &others).view(),
                &table.column(column).to_vec(),
            );
            assert!(
                (found[column] * (1.0 - explained) - 1.0).abs() < 1e-4 && found[column] > 5.0,
                "{found:?}"
            );
        }
        assert!(found[3].is_nan());
    }
}
