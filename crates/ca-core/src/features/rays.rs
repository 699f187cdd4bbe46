//! How far it is from a cell to a mask, along each of the eight points of the compass.

use std::ops::Range;

use super::Marks;

/// Columns worked at once.
const PIECE: usize = 64;
/// Rows down and columns across. Opposite points are four apart.
const POINTS: [(isize, isize); 8] = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1), (-1, 0), (-1, 1)];

impl Marks {
    /// Writes `measure` of each cell's steps to the nearest mark along each point: `radius + 1` if none is that near.
    pub(super) fn rays(
        &self,
        row: usize,
        span: Range<usize>,
        radius: u8,
        values: &mut [f32],
        measure: impl Fn([u16; 8]) -> u16,
    ) {
        let (rows, cols) = self.0.dim();
        for (values, first) in values.chunks_mut(PIECE).zip(span.step_by(PIECE)) {
            // Counted back from the ray's end, so that 0 is no mark and the greatest is the nearest.
            let mut nearness = [[0u8; PIECE]; 8];
            for (nearness, (down, across)) in nearness.iter_mut().zip(POINTS) {
                for (steps, weight) in (1..).zip((1..=radius).rev()) {
                    let Some(row) = row.checked_add_signed(down * steps).filter(|&row| row < rows) else {
                        break;
                    };
                    let start = first as isize + across * steps;
                    let outside = start.min(0).unsigned_abs().min(values.len());
                    let marks = &self.row(row)[start.clamp(0, cols as isize) as usize..];
                    for (near, &mark) in nearness[outside..values.len()].iter_mut().zip(marks) {
                        *near = (*near).max(mark.wrapping_neg() & weight);
                    }
                }
            }
            for (place, value) in values.iter_mut().enumerate() {
                let steps = |point: usize| u16::from(radius) + 1 - u16::from(nearness[point][place]);
                *value = measure(std::array::from_fn(steps)).into();
            }
        }
    }
}
