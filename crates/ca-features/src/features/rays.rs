//! How far it is from a cell to a mask, along each of the eight points of the compass.

use std::ops::Range;

use super::ByteLayer;

/// Columns worked at once.
const PIECE: usize = 32;
/// Rows down and columns across. Opposite points are four apart.
const POINTS: [(isize, isize); 8] = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)];

impl ByteLayer {
    /// Along how many points a mark lies within `radius` steps.
    pub(super) fn enclosure(&self, row: usize, span: Range<usize>, radius: u8, values: &mut [f32]) {
        for (values, first) in values.chunks_mut(PIECE).zip(span.step_by(PIECE)) {
            let mut met = [0u8; PIECE];
            for point in POINTS {
                let nearness = self.nearness(row, first, point, radius);
                (0..PIECE).for_each(|col| met[col] += nearness[col].min(1));
            }
            values.iter_mut().zip(met).for_each(|(value, met)| *value = met.into());
        }
    }

    /// The least sum of the steps to a mark along two opposite points, each at most `radius + 1`.
    pub(super) fn gap(&self, row: usize, span: Range<usize>, radius: u8, values: &mut [f32]) {
        for (values, first) in values.chunks_mut(PIECE).zip(span.step_by(PIECE)) {
            let mut nearest = [0i16; PIECE];
            for axis in 0..4 {
                let [on, back] =
                    [axis, axis + 4].map(|point| self.nearness(row, first, POINTS[point], radius));
                (0..PIECE).for_each(|col| {
                    nearest[col] = nearest[col].max(i16::from(on[col]) + i16::from(back[col]))
                });
            }
            let widest = 2 * i16::from(radius) + 2;
            values.iter_mut().zip(nearest).for_each(|(value, nearest)| *value = (widest - nearest).into());
        }
    }

    /// For each cell of a piece, `radius + 1` less its steps to the first mark along a point; 0 if none is that near.
    #[inline(never)]
    fn nearness(&self, row: usize, first: usize, (down, across): (isize, isize), radius: u8) -> [u8; PIECE] {
        let mut nearness = [0; PIECE];
        let (rows, cols) = self.0.dim();
        let flat = self.0.as_slice().expect("the array is in row-major order");
        for steps in 1..radius as isize + 1 {
            let Some(row) = row.checked_add_signed(down * steps).filter(|&row| row < rows) else { break };
            let line = &flat[row * cols..][..cols];
            let start = first.wrapping_add_signed(across * steps);
            let marks = line
                .get(start..)
                .and_then(<[u8]>::first_chunk)
                .copied()
                .unwrap_or_else(|| overhanging(line, start));
            let weight = radius - (steps - 1) as u8;
            for col in 0..PIECE {
                nearness[col] = nearness[col].max(marks[col].wrapping_neg() & weight);
            }
        }
        nearness
    }
}

/// A piece that runs off an end of its line. A `start` before the line has wrapped.
#[cold]
fn overhanging(line: &[u8], start: usize) -> [u8; PIECE] {
    std::array::from_fn(|col| line.get(start.wrapping_add(col)).copied().unwrap_or(0))
}
