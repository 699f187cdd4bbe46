//! Wide, smooth means kept on grids that halve at each level.

use std::ops::Range;

use ndarray::{Array2, Zip};
use rayon::prelude::*;

/// A smooth field whose cells are `2^level` map cells a side.
pub(super) struct PyramidLevel {
    level: u8,
    values: Array2<f32>,
}

impl PyramidLevel {
    /// Levels 1 to `levels` of the field that `read(row, values)` gives row by row.
    pub(super) fn pyramid(
        shape: (usize, usize),
        levels: u8,
        read: impl Fn(usize, &mut [f32]) + Sync,
    ) -> Vec<Self> {
        let mut pyramid = vec![Self { level: 1, values: halve(shape, &read) }];
        for level in 2..=levels {
            let finer = &pyramid[pyramid.len() - 1].values;
            let values = halve(finer.dim(), &|row, values| {
                super::copy_row(finer.view(), row, 0..values.len(), values)
            });
            pyramid.push(Self { level, values });
        }
        pyramid
    }

    /// Combines it, place by place, with another field of its level.
    pub(super) fn zip(&self, other: &Self, combine: impl Fn(f32, f32) -> f32 + Sync) -> Self {
        let values = Zip::from(&self.values).and(&other.values).par_map_collect(|&a, &b| combine(a, b));
        Self { level: self.level, values }
    }

    /// Bilinear interpolation at the centres of map cells.
    pub(super) fn read(&self, row: usize, span: Range<usize>, values: &mut [f32]) {
        let (rows, cols) = self.values.dim();
        let flat = self.values.as_slice().expect("the array is in row-major order");
        let factor = 1usize << self.level;
        let step = 0.5f32.powi(self.level.into());
        // A map cell lies between the coarse centres `next - 1` and `next`, this far towards the latter.
        let locate = |place: usize| {
            let shifted = place + factor / 2;
            (shifted >> self.level, ((shifted & (factor - 1)) as f32 + 0.5) * step)
        };
        let (next, down) = locate(row);
        let line = |row: usize| &flat[row.min(rows - 1) * cols..][..cols];
        let (above, below) = (line(next.saturating_sub(1)), line(next));
        let column = |col: usize| {
            let col = col.min(cols - 1);
            above[col] + (below[col] - above[col]) * down
        };
        let (mut next, mut across) = locate(span.start);
        let (mut left, mut right) = (column(next.saturating_sub(1)), column(next));
        for value in values {
            if across > 1.0 {
                (next, across) = (next + 1, across - 1.0);
                (left, right) = (right, column(next));
            }
            *value = left + (right - left) * across;
            across += step;
        }
    }
}

/// Means of 2x2 blocks, smoothed by the binomial weights 1 4 6 4 1. Beyond the edge is zero.
fn halve((rows, cols): (usize, usize), read: &(dyn Fn(usize, &mut [f32]) + Sync)) -> Array2<f32> {
    const WEIGHTS: [f32; 5] = [0.0625, 0.25, 0.375, 0.25, 0.0625];
    /// Rows of the result that are made together.
    const BAND: usize = 32;
    let (half_rows, half_cols) = (rows.div_ceil(2), cols.div_ceil(2));
    let add = |sums: &mut [f32], values: &[f32], weight: f32| {
        sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += weight * value);
    };
    let mut smooth = Array2::zeros((half_rows, half_cols));
    let bands =
        smooth.as_slice_mut().expect("the array is in row-major order").par_chunks_mut(BAND * half_cols);
    bands.enumerate().for_each(|(band, lines)| {
        let mut fine = vec![0.0; 2 * half_cols];
        let mut blocks = vec![0.0; half_cols + 4];
        let mut across = vec![0.0; half_cols];
        let top = band * BAND;
        for source in top.saturating_sub(2)..(top + BAND + 2).min(half_rows) {
            blocks.fill(0.0);
            for row in 2 * source..(2 * source + 2).min(rows) {
                read(row, &mut fine[..cols]);
                blocks[2..]
                    .iter_mut()
                    .zip(fine.chunks_exact(2))
                    .for_each(|(block, pair)| *block += pair[0] + pair[1]);
            }
            across.fill(0.0);
            (0..5).for_each(|shift| add(&mut across, &blocks[shift..], WEIGHTS[shift] / 4.0));
            let reached = lines.chunks_mut(half_cols).zip(top..).filter(|(_, row)| row.abs_diff(source) <= 2);
            reached.for_each(|(line, row)| add(line, &across, WEIGHTS[source + 2 - row]));
        }
    });
    smooth
}
