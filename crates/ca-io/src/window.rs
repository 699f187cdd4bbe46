//! Parts of a grid.

use std::ops::Range;

use crate::Result;
use crate::affine::{Point, bounds};

/// Is handed a stretch of a row: the row, the first column and the values, which it may overwrite.
pub(crate) type Take<'a> = &'a mut dyn FnMut(usize, usize, &mut [f64]) -> Result<()>;

/// A rectangle of cells.
#[derive(Clone, Debug)]
pub(crate) struct Window {
    pub(crate) rows: Range<usize>,
    pub(crate) cols: Range<usize>,
}

impl Window {
    /// Edges bend when projected, so a window is sampled in this many steps each way.
    pub(crate) const STEPS: usize = 32;

    pub(crate) fn whole((rows, cols): (usize, usize)) -> Self {
        Self { rows: 0..rows, cols: 0..cols }
    }

    pub(crate) fn cells(&self) -> usize {
        self.rows.len() * self.cols.len()
    }

    /// A lattice of positions over the window, in columns and rows.
    pub(crate) fn samples(&self) -> impl Iterator<Item = Point> + use<> {
        let along = |span: &Range<usize>, step: usize| {
            span.start as f64 + (span.len() * step) as f64 / Self::STEPS as f64
        };
        let Self { rows, cols } = self.clone();
        let lattice = ndarray::indices((Self::STEPS + 1, Self::STEPS + 1)).into_iter();
        lattice.map(move |(across, down)| [along(&cols, across), along(&rows, down)])
    }

    /// The cells of a grid of `shape` that lie within `margin` cells of where `position` puts this window.
    pub(crate) fn project(
        &self,
        position: impl Fn(Point) -> Point,
        margin: f64,
        shape: (usize, usize),
    ) -> Self {
        let [low, high] = bounds(self.samples().map(position));
        let span = |axis: usize, length: usize| {
            let end = ((high[axis] + margin).ceil() as usize).min(length);
            ((low[axis] - margin) as usize).min(end)..end
        };
        Self { rows: span(1, shape.0), cols: span(0, shape.1) }
    }
}
