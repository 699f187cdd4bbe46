//! Rectangles of a grid. The values of one are a slice in row-major order.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;

/// A rectangle of cells, which may reach beyond the grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rect {
    pub(crate) top: isize,
    pub(crate) left: isize,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
}

impl Rect {
    pub(crate) fn new(rows: Range<usize>, cols: Range<usize>) -> Self {
        Self { top: rows.start as isize, left: cols.start as isize, rows: rows.len(), cols: cols.len() }
    }

    /// Rectangles of up to `size`, as `(rows, columns)`, that cover a grid of `shape` in row-major order.
    pub(crate) fn covering(shape: (usize, usize), size: (usize, usize)) -> impl Iterator<Item = Self> {
        let spans =
            |length: usize, step: usize| (0..length).step_by(step).map(move |at| at..length.min(at + step));
        spans(shape.0, size.0)
            .flat_map(move |rows| spans(shape.1, size.1).map(move |cols| Self::new(rows.clone(), cols)))
    }

    pub(crate) fn len(self) -> usize {
        self.rows * self.cols
    }

    /// With `margin` more cells on each side.
    pub(crate) fn grown(self, margin: usize) -> Self {
        Self {
            top: self.top - margin as isize,
            left: self.left - margin as isize,
            rows: self.rows + 2 * margin,
            cols: self.cols + 2 * margin,
        }
    }

    /// The same land on a grid whose cells are half as wide.
    pub(crate) fn doubled(self) -> Self {
        Self { top: 2 * self.top, left: 2 * self.left, rows: 2 * self.rows, cols: 2 * self.cols }
    }

    /// The cells of a grid of `shape` that are nearest to its own. It must have a cell.
    pub(crate) fn clamped(self, shape: (usize, usize)) -> Self {
        let onto = |first: isize, length: usize, size: usize| {
            let [first, last] = [first, first.saturating_add(length as isize - 1)]
                .map(|place| place.clamp(0, size as isize - 1) as usize);
            first..last + 1
        };
        Self::new(onto(self.top, self.rows, shape.0), onto(self.left, self.cols, shape.1))
    }

    /// Its values in `layer`, and `beyond` where it is off the grid. It must overlap the grid.
    pub(crate) fn cut<T: Copy>(self, layer: ArrayView2<'_, T>, beyond: T) -> Vec<T> {
        let inside = self.clamped(layer.dim());
        let (top, left) = (inside.top as usize, inside.left as usize);
        match layer.as_slice() {
            Some(flat) => self.padded(inside, &flat[top * layer.ncols() + left..], layer.ncols(), beyond),
            None => {
                let part = layer.slice(s![top..top + inside.rows, left..left + inside.cols]);
                self.padded(inside, &ca_core::row_major(part), inside.cols, beyond)
            }
        }
    }

    /// The `values` of a rectangle `inside` it, whose rows are `stride` apart, with `beyond` around them.
    pub(crate) fn padded<T: Copy>(self, inside: Self, values: &[T], stride: usize, beyond: T) -> Vec<T> {
        let mut padded = Vec::with_capacity(self.len());
        let first = (inside.top - self.top) as usize * self.cols + (inside.left - self.left) as usize;
        for row in 0..inside.rows {
            padded.resize(first + row * self.cols, beyond);
            padded.extend_from_slice(&values[row * stride..][..inside.cols]);
        }
        padded.resize(self.len(), beyond);
        padded
    }

    /// Its values, each that of the nearest cell of `known`, which is it [clamped](Rect::clamped). The rows of those
    /// `values` are `stride` apart.
    pub(crate) fn with_edges_repeated(self, known: Self, values: &[f32], stride: usize) -> Vec<f32> {
        let before = (known.left.saturating_sub(self.left).max(0) as usize).min(self.cols - known.cols);
        let mut repeated = Vec::with_capacity(self.len());
        for row in 0..self.rows {
            let nearest = self.top.saturating_add(row as isize - known.top).clamp(0, known.rows as isize - 1);
            let line = &values[nearest as usize * stride..][..known.cols];
            repeated.resize(row * self.cols + before, line[0]);
            repeated.extend_from_slice(line);
            repeated.resize((row + 1) * self.cols, line[known.cols - 1]);
        }
        repeated
    }
}

/// A whole layer, from the `values` of rectangles of up to `size`, in parallel.
pub(crate) fn assemble<T: Copy + Default + Send + Sync>(
    shape: (usize, usize),
    size: (usize, usize),
    values: impl Fn(Rect) -> Vec<T> + Sync,
) -> Array2<T> {
    let mut layer = vec![T::default(); shape.0 * shape.1];
    layer.par_chunks_mut(size.0 * shape.1).enumerate().for_each(|(band, lines)| {
        for rect in Rect::covering((lines.len() / shape.1, shape.1), size) {
            let values = values(Rect { top: (band * size.0) as isize, ..rect });
            for (line, values) in lines.chunks_mut(shape.1).zip(values.chunks(rect.cols)) {
                line[rect.left as usize..][..rect.cols].copy_from_slice(values);
            }
        }
    });
    Array2::from_shape_vec(shape, layer).expect("it has a value for each cell")
}
