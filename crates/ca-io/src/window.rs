//! Parts of a grid.

use std::ops::Range;

use crate::affine::{Point, bounds};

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

    pub(crate) fn shape(&self) -> (usize, usize) {
        (self.rows.len(), self.cols.len())
    }

    /// The part of `to` that lies in it as this part lies in `from`.
    pub(crate) fn moved(&self, from: &Self, to: &Self) -> Self {
        let span = |own: &Range<usize>, from: &Range<usize>, to: &Range<usize>| {
            own.start - from.start + to.start..own.end - from.start + to.start
        };
        Self { rows: span(&self.rows, &from.rows, &to.rows), cols: span(&self.cols, &from.cols, &to.cols) }
    }

    pub(crate) fn intersection(&self, other: &Self) -> Self {
        let both = |a: &Range<usize>, b: &Range<usize>| a.start.max(b.start)..a.end.min(b.end);
        Self { rows: both(&self.rows, &other.rows), cols: both(&self.cols, &other.cols) }
    }

    /// Its part in each block of a grid that is cut into blocks of this shape, row by row.
    pub(crate) fn blocks(&self, (height, width): (usize, usize)) -> impl Iterator<Item = Self> {
        let cut = |span: &Range<usize>, size: usize| {
            let Range { start, end } = *span;
            let firsts = (start / size * size..end).step_by(size);
            firsts.map(move |first| first.max(start)..end.min(first + size))
        };
        cut(&self.rows, height)
            .flat_map(move |rows| cut(&self.cols, width).map(move |cols| Self { rows: rows.clone(), cols }))
    }

    /// Up to 8 by 8 windows spread over a grid of `shape`, none of which decodes a `block` that another does.
    pub(crate) fn spread(shape: (usize, usize), block: (usize, usize)) -> Vec<Self> {
        let spans = |length: usize, block: usize| {
            let size = 128_usize.next_multiple_of(block);
            let parts = length.div_ceil(size);
            let count = parts.min(8);
            let starts = (0..count).map(move |index| (2 * index + 1) * parts / (2 * count) * size);
            starts.map(move |start| start..length.min(start + size.min(2048 / count)))
        };
        let windows = spans(shape.0, block.0)
            .flat_map(|rows| spans(shape.1, block.1).map(move |cols| Self { rows: rows.clone(), cols }));
        windows.collect()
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
