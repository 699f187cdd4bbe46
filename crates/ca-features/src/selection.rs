//! Some of the cells of a rectangle.

use std::collections::BTreeMap;
use std::ops::Range;

use ca_core::Cell;

use crate::rect::Rect;
use crate::{Tile, vectorised};

/// Consecutive cells along a row.
#[derive(Clone, Copy)]
pub(crate) struct Run {
    /// The place of the first, within the rectangle.
    pub(crate) row: usize,
    pub(crate) col: usize,
    /// Its position among the cells that were asked for.
    pub(crate) position: usize,
    pub(crate) length: usize,
}

/// Features are worked out over all of a rectangle, which lies on the grid, and kept for the wanted cells.
pub(crate) struct Selection {
    pub(crate) rect: Rect,
    pub(crate) runs: Vec<Run>,
}

impl Selection {
    /// Every cell, in row-major order.
    pub(crate) fn all(rect: Rect) -> Self {
        let run = |row| Run { row, col: 0, position: row * rect.cols, length: rect.cols };
        Self { rect, runs: (0..rect.rows).map(run).collect() }
    }

    /// Selections of bounded area, which together hold the rising `cells` of a grid of so many `cols`. They are wide, as
    /// each row of a rectangle has a cost of its own.
    pub(crate) fn covering(cells: &[Cell], cols: usize) -> Vec<Self> {
        let mut selections = Vec::new();
        for strip in strips(cells, cols, Tile::SIDE) {
            let rows = cells[strip.end - 1] as usize / cols + 1 - cells[strip.start] as usize / cols;
            let parts = split_every(cells, [strip], cols, 3 * Tile::SIDE * (Tile::SIDE / rows));
            let parts = parts.into_iter().flat_map(|lines| without_gaps(cells, lines, cols));
            selections.extend(parts.map(|lines| Self::around(cells, &lines, cols)));
        }
        selections
    }

    fn around(cells: &[Cell], lines: &[Range<usize>], cols: usize) -> Self {
        let rect = bounds(cells, lines, cols);
        let mut runs = Vec::new();
        for line in lines {
            let row = cells[line.start] as usize / cols;
            let mut position = line.start;
            while position < line.end {
                let first = cells[position] as usize;
                let rest = &cells[position..line.end];
                let is_in_run = |place: usize| rest[place] as usize == first + place;
                let length = match is_in_run(rest.len() - 1) {
                    true => rest.len(),
                    false => (1..).find(|&place| !is_in_run(place)).expect("the last is not"),
                };
                let col = first - row * cols - rect.left as usize;
                runs.push(Run { row: row - rect.top as usize, col, position, length });
                position += length;
            }
        }
        Self { rect, runs }
    }

    /// Writes the wanted cells' `values`, whose rows are `stride` apart, to their positions in `column`.
    pub(crate) fn pick<T: Copy + Into<f32>>(&self, values: &[T], stride: usize, column: &mut [f32]) {
        vectorised(
            #[inline(always)]
            move || {
                for run in &self.runs {
                    let values = &values[run.row * stride + run.col..];
                    for (slot, &value) in column[run.position..][..run.length].iter_mut().zip(values) {
                        *slot = value.into();
                    }
                }
            },
        );
    }

    /// Reads both ends of each run of `values`, so that [`Selection::pick`] does not wait for each row's cache misses in
    /// turn.
    pub(crate) fn preload(&self, values: &[f32], stride: usize) {
        let ends = |run: &Run| {
            let first = run.row * stride + run.col;
            values[first].to_bits() ^ values[first + run.length - 1].to_bits()
        };
        std::hint::black_box(self.runs.iter().map(ends).fold(0, |all, bits| all ^ bits));
    }

    pub(crate) fn fill(&self, value: f32, column: &mut [f32]) {
        self.runs.iter().for_each(|run| column[run.position..][..run.length].fill(value));
    }
}

/// The positions of the rising `cells` in each strip of so many `rows` that has any.
pub(crate) fn strips(cells: &[Cell], cols: usize, rows: usize) -> Vec<Range<usize>> {
    let mut strips = Vec::new();
    let mut start = 0;
    while let Some(&first) = cells.get(start) {
        let limit = (first as usize + 1).next_multiple_of(rows * cols);
        let end = start + cells[start..].partition_point(|&cell| (cell as usize) < limit);
        strips.push(start..end);
        start = end;
    }
    strips
}

/// The positions of some cells, row by row.
pub(crate) type Lines = Vec<Range<usize>>;

/// Cuts the `cells` at these `positions` every `width` columns, and gives each part that has any.
pub(crate) fn split_every(
    cells: &[Cell],
    positions: impl IntoIterator<Item = Range<usize>>,
    cols: usize,
    width: usize,
) -> Vec<Lines> {
    let mut parts = BTreeMap::<usize, Lines>::new();
    for Range { mut start, end } in positions {
        while start < end {
            let first = cells[start] as usize;
            let col = first % cols;
            let limit = first - col + (col + 1).next_multiple_of(width).min(cols);
            let length =
                cells[start..end.min(start + limit - first)].partition_point(|&cell| (cell as usize) < limit);
            parts.entry(col / width).or_default().push(start..start + length);
            start += length;
        }
    }
    parts.into_values().collect()
}

/// A part as it is, or in smaller squares if those leave out enough land between its cells to be less work.
pub(crate) fn without_gaps(cells: &[Cell], lines: Lines, cols: usize) -> Vec<Lines> {
    const SQUARE: usize = 2 * Tile::BAND;
    // The margin stands for the cells that are read around a rectangle, and for the cost of starting on one.
    let work = |lines: &Lines| bounds(cells, lines, cols).grown(SQUARE / 2).len();
    if 2 * lines.iter().map(Range::len).sum::<usize>() > bounds(cells, &lines, cols).len() {
        return vec![lines];
    }
    let whole = work(&lines);
    let band = |line: &Range<usize>| cells[line.start] as usize / cols / SQUARE;
    let mut squares = Vec::new();
    let mut total = 0;
    for band in lines.chunk_by(|a, b| band(a) == band(b)) {
        let found = split_every(cells, band.iter().cloned(), cols, SQUARE);
        total += found.iter().map(work).sum::<usize>();
        if total >= whole {
            return vec![lines];
        }
        squares.extend(found);
    }
    squares
}

/// The smallest rectangle around one of those parts.
pub(crate) fn bounds(cells: &[Cell], lines: &[Range<usize>], cols: usize) -> Rect {
    let [top, bottom] = [0, lines.len() - 1].map(|line| cells[lines[line].start] as usize / cols);
    let left = lines.iter().fold(cols, |left, line| left.min(cells[line.start] as usize % cols));
    let right = lines.iter().fold(0, |right, line| right.max(cells[line.end - 1] as usize % cols));
    Rect::new(top..bottom + 1, left..right + 1)
}
