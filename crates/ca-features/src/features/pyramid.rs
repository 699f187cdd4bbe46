//! Wide, smooth means on grids that halve at each level.

use ndarray::Array2;

use crate::rect::{Rect, assemble};
use crate::selection::Selection;
use crate::vectorised;

pub(super) const LEVELS: u8 = 8;
/// Level 1 would take a byte for each cell of the map, so it is worked out wherever it is read.
pub(super) const FIRST_KEPT: u8 = 2;

/// The rows and columns of a level, for a map of `shape`.
fn shape_at((rows, cols): (usize, usize), level: u8) -> (usize, usize) {
    (rows.div_ceil(1 << level), cols.div_ceil(1 << level))
}

/// The cells that a rectangle of the next level is made from.
pub(super) fn under(rect: Rect) -> Rect {
    rect.grown(2).doubled()
}

/// A rectangle of the next level, from a `field` that is zero off the grid: means of 2x2 blocks, smoothed by the
/// binomial weights 1 4 6 4 1.
pub(super) fn halve<T: Copy + Into<f32>>(rect: Rect, field: impl FnOnce(Rect) -> Vec<T>) -> Vec<f32> {
    let outer = rect.grown(2);
    let fine = field(under(rect));
    let width = outer.cols;
    let mut pairs = vec![0.0; 2 * outer.len()];
    let mut columns = vec![0.0; rect.rows * width];
    vectorised(
        #[inline(always)]
        || {
            for (sum, &[a, b]) in pairs.iter_mut().zip(fine.as_chunks().0) {
                *sum = a.into() + b.into();
            }
            for (line, pairs) in
                columns.chunks_exact_mut(width).zip(pairs.windows(10 * width).step_by(2 * width))
            {
                let rows: [&[f32]; 10] = std::array::from_fn(|row| &pairs[row * width..][..width]);
                for (col, sum) in line[..width].iter_mut().enumerate() {
                    let block = |row: usize| rows[2 * row][col] + rows[2 * row + 1][col];
                    *sum = binomial([block(0), block(1), block(2), block(3), block(4)]);
                }
            }
            for (line, columns) in pairs.chunks_exact_mut(rect.cols).zip(columns.chunks_exact(width)) {
                let [a, b, c, d, e] = std::array::from_fn(|shift| &columns[shift..][..line.len()]);
                for (col, mean) in line.iter_mut().enumerate() {
                    *mean = binomial([a[col], b[col], c[col], d[col], e[col]]) / 1024.0;
                }
            }
        },
    );
    pairs.truncate(rect.len());
    pairs
}

#[inline(always)]
fn binomial([a, b, c, d, e]: [f32; 5]) -> f32 {
    (a + e) + 4.0 * (b + d) + 6.0 * c
}

/// The levels from [`FIRST_KEPT`] on, for a map of `shape`, from the rectangles of level 1 that `first` gives.
pub(super) fn pyramid(shape: (usize, usize), first: impl Fn(Rect) -> Vec<f32> + Sync) -> Vec<Array2<f32>> {
    const PIECE: (usize, usize) = (32, 124);
    let padded = |rect: Rect| {
        let inside = rect.clamped(shape_at(shape, 1));
        let values = first(inside);
        if inside == rect { values } else { rect.padded(inside, &values, inside.cols, 0.0) }
    };
    let mut levels = vec![assemble(shape_at(shape, FIRST_KEPT), PIECE, |rect| halve(rect, padded))];
    for level in FIRST_KEPT + 1..=LEVELS {
        let finer = levels[levels.len() - 1].view();
        let values = |rect| halve(rect, |fine| fine.cut(finer, 0.0));
        levels.push(assemble(shape_at(shape, level), PIECE, values));
    }
    levels
}

/// Interpolates a level bilinearly at the centres of the selected cells of a map of `shape`. `read` gives values that
/// start with a rectangle of the level, and how far apart their rows are.
pub(super) fn interpolate<V: AsRef<[f32]>>(
    (shape, level): ((usize, usize), u8),
    read: impl FnOnce(Rect) -> (V, usize),
    selection: &Selection,
    column: &mut [f32],
) {
    let factor = 1usize << level;
    let rect = selection.rect;
    // The map's cells from each coarse centre to the next make a segment. The first segment starts before the map.
    let segments = |first: isize, length: usize| {
        let shifted = first as usize + factor / 2;
        ((shifted >> level) as isize - 1, (shifted % factor + length).div_ceil(factor) + 1, shifted % factor)
    };
    let (top, rows, above) = segments(rect.top, rect.rows);
    let (left, cols, before) = segments(rect.left, rect.cols);
    let centres = Rect { top, left, rows, cols };
    let known = centres.clamped(shape_at(shape, level));
    let (values, stride) = read(known);
    let coarse = centres.with_edges_repeated(known, values.as_ref(), stride);
    let mut lines = vec![0.0; coarse.len() * factor];
    vectorised(
        #[inline(always)]
        move || {
            // Constant factors let short segments be vectorised together.
            match factor {
                2 => stretch(&coarse, 2, &mut lines),
                4 => stretch(&coarse, 4, &mut lines),
                8 => stretch(&coarse, 8, &mut lines),
                16 => stretch(&coarse, 16, &mut lines),
                32 => stretch(&coarse, 32, &mut lines),
                _ => stretch(&coarse, factor, &mut lines),
            }
            let step = 1.0 / factor as f32;
            for run in &selection.runs {
                let row = run.row + above;
                let down = ((row & (factor - 1)) as f32 + 0.5) * step;
                let upper = &lines[(row >> level) * cols * factor + before + run.col..];
                let pairs = upper.iter().zip(&upper[cols * factor..]);
                for (slot, (upper, lower)) in column[run.position..][..run.length].iter_mut().zip(pairs) {
                    *slot = upper + (lower - upper) * down;
                }
            }
        },
    );
}

/// Writes `factor` values from each of `coarse` towards the next.
#[inline(always)]
fn stretch(coarse: &[f32], factor: usize, fine: &mut [f32]) {
    let step = 1.0 / factor as f32;
    for ((segment, left), right) in fine.chunks_exact_mut(factor).zip(coarse).zip(&coarse[1..]) {
        for (place, value) in segment.iter_mut().enumerate() {
            *value = left + (right - left) * ((place as i32 as f32 + 0.5) * step);
        }
    }
}
