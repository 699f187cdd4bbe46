//! Decision trees on inputs cut into a few bins.

pub(crate) mod boosted;
mod growth;
mod leaves;
pub(crate) mod random;

use std::borrow::Cow;

use ca_features::{Scaling, update};
use ndarray::ArrayView2;

const BINS: usize = 64;

/// Rank-scaled inputs as bytes below [`BINS`], a column at a time.
pub(crate) struct Binned {
    rows: usize,
    bins: Vec<u8>,
    /// Where the first column starts. Each starts on a cache line, which makes reading them twice as fast.
    start: usize,
}

const LINE: usize = 64;

impl Binned {
    pub(crate) fn new(table: ArrayView2<'_, f32>) -> Self {
        let mut binned = Self::empty(table.nrows(), table.ncols());
        for column in table.columns() {
            binned.push(&column.to_slice().map_or_else(|| Cow::Owned(column.to_vec()), Cow::Borrowed));
        }
        binned
    }

    /// With room for so many `columns`.
    pub(crate) fn empty(rows: usize, columns: usize) -> Self {
        let mut bins = Vec::<u8>::with_capacity(rows.next_multiple_of(LINE) * columns + LINE);
        let start = bins.as_ptr().align_offset(LINE).min(LINE);
        bins.resize(start, 0);
        Self { rows, bins, start }
    }

    fn stride(&self) -> usize {
        self.rows.next_multiple_of(LINE)
    }

    /// A new last column, to be filled.
    fn new_column(&mut self) -> &mut [u8] {
        let first = self.bins.len();
        self.bins.resize(first + self.stride(), 0);
        &mut self.bins[first..][..self.rows]
    }

    /// Adds a column, which has a value for each row.
    pub(crate) fn push(&mut self, values: &[f32]) {
        update(self.new_column(), values, |_, value| {
            // Adding 2^23 leaves the rounded value in the low bits, which a cast would not vectorise.
            let place = (value + Scaling::RANK_LIMIT) * ((BINS - 1) as f32 / (2.0 * Scaling::RANK_LIMIT));
            ((place + 8_388_608.0).to_bits() as u8) % BINS as u8
        });
    }

    pub(crate) fn rows(&self) -> usize {
        self.rows
    }

    fn columns(&self) -> usize {
        (self.bins.len() - self.start) / self.stride().max(1)
    }

    fn column(&self, column: usize) -> &[u8] {
        &self.bins[self.start + column * self.stride()..][..self.rows]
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
        let mut selected = Self::empty(rows.len(), columns.len());
        for bins in columns.iter().map(|&column| self.column(column)) {
            selected.new_column().iter_mut().zip(rows).for_each(|(bin, &row)| *bin = bins[row]);
        }
        selected
    }
}
