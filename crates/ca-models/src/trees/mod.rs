//! Decision trees on inputs cut into a few bins.

pub(crate) mod boosted;
pub(crate) mod random;

use ca_features::{Scaling, vectorised};
use ndarray::ArrayView2;

const BINS: usize = 64;

/// Rank-scaled inputs as bytes below [`BINS`], a column at a time.
pub(crate) struct Binned {
    rows: usize,
    bins: Vec<u8>,
}

impl Binned {
    pub(crate) fn new(table: ArrayView2<'_, f32>) -> Self {
        let values = ca_core::row_major(table.t());
        let mut bins = vec![0; values.len()];
        vectorised(
            #[inline(always)]
            || {
                for (bin, value) in bins.iter_mut().zip(&*values) {
                    // Adding 2^23 leaves the rounded value in the low bits, which a cast would not vectorise.
                    let place =
                        (value + Scaling::RANK_LIMIT) * ((BINS - 1) as f32 / (2.0 * Scaling::RANK_LIMIT));
                    *bin = ((place + 8_388_608.0).to_bits() as u8) % BINS as u8;
                }
            },
        );
        Self { rows: table.nrows(), bins }
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        self.bins.len() / self.rows.max(1)
    }

    fn column(&self, column: usize) -> &[u8] {
        &self.bins[column * self.rows..][..self.rows]
    }

    /// A column's rank-scaled values again, to the nearest bin.
    pub(crate) fn values(&self, column: usize) -> Vec<f32> {
        self.column(column)
            .iter()
            .map(|&bin| (f32::from(bin) / (BINS - 1) as f32 * 2.0 - 1.0) * Scaling::RANK_LIMIT)
            .collect()
    }

    /// Only these rows and columns.
    pub(crate) fn select(&self, rows: &[usize], columns: &[usize]) -> Self {
        let pick = |&column: &usize| rows.iter().map(move |&row| self.bins[column * self.rows + row]);
        Self { rows: rows.len(), bins: columns.iter().flat_map(pick).collect() }
    }
}
