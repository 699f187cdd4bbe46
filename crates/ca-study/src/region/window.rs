//! Rectangles of a region's grid.

use std::ops::Range;

use ndarray::{ArrayView2, s};
use serde::{Deserialize, Serialize};

/// A rectangle of cells, counted from the region's north-west corner.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Window {
    /// Its rows.
    pub rows: Range<usize>,
    /// Its columns.
    pub cols: Range<usize>,
}

impl Window {
    /// The squares of this `side` that cover a grid of `shape`, row by row. Those at its far edges are smaller.
    pub fn covering((rows, cols): (usize, usize), side: usize) -> Vec<Self> {
        let spans = |length: usize| {
            (0..length).step_by(side.max(1)).map(move |start| start..length.min(start + side))
        };
        spans(rows).flat_map(|rows| spans(cols).map(move |cols| Self { rows: rows.clone(), cols })).collect()
    }

    /// With a `margin` on each side, as far as a grid of `shape` goes.
    #[must_use]
    pub fn grown(&self, margin: usize, shape: (usize, usize)) -> Self {
        let grow = |span: &Range<usize>, length: usize| {
            span.start.saturating_sub(margin)..length.min(span.end + margin)
        };
        Self { rows: grow(&self.rows, shape.0), cols: grow(&self.cols, shape.1) }
    }

    /// `(rows, columns)`.
    pub fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.cols.len())
    }

    /// The `(row, column)` within it of a cell of the region, if it holds that.
    pub(super) fn place_of(&self, (row, col): (usize, usize)) -> Option<(usize, usize)> {
        (self.rows.contains(&row) && self.cols.contains(&col))
            .then(|| (row - self.rows.start, col - self.cols.start))
    }

    /// The same cells, counted from the corner of an `outer` window.
    pub(super) fn within(&self, outer: &Self) -> Self {
        let shift = |span: &Range<usize>, by: usize| span.start - by..span.end - by;
        Self { rows: shift(&self.rows, outer.rows.start), cols: shift(&self.cols, outer.cols.start) }
    }

    pub(super) fn of<'a, T>(&self, layer: ArrayView2<'a, T>) -> ArrayView2<'a, T> {
        layer.slice_move(s![self.rows.clone(), self.cols.clone()])
    }
}
