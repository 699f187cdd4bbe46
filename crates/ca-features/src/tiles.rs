//! Sharing out cells to be scored, a tile at a time.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use ca_core::{Cell, Error, Landscape, Progress, Result, Stage, check_cells};
use ndarray::{Array2, Array3};
use rayon::prelude::*;

use crate::InputReader;
use crate::selection::{bounds, split_every, strips, without_gaps};

/// The wanted cells of one square of the grid, and the smallest rectangle of whole bands around them.
#[derive(Clone, Debug)]
pub struct Tile {
    top: usize,
    left: usize,
    shape: (usize, usize),
    cells: Vec<Cell>,
    places: Vec<(usize, usize)>,
}

impl Tile {
    /// A tile is made of whole bands of this many rows of the grid, so that a cell's score can have the same rounding
    /// whichever other cells are asked for.
    pub const BAND: usize = 16;
    /// A side, in cells, at which a small network's tile stays in a processor's cache.
    pub const SIDE: usize = 128;

    /// Around the cells at the positions of `lines`, each of which lies along a row.
    fn around(all: &[Cell], lines: &[Range<usize>], cols: usize) -> Self {
        let rect = bounds(all, lines, cols);
        let top = rect.top as usize / Self::BAND * Self::BAND;
        let end = (rect.top as usize + rect.rows).next_multiple_of(Self::BAND);
        let left = rect.left as usize;
        let count = lines.iter().map(Range::len).sum();
        let mut cells = Vec::with_capacity(count);
        let mut places = Vec::with_capacity(count);
        for line in lines.iter().map(|line| &all[line.clone()]) {
            let row = line[0] as usize / cols;
            cells.extend_from_slice(line);
            places.extend(line.iter().map(|&cell| (row - top, cell as usize - row * cols - left)));
        }
        Self { top, left, shape: (end - top, rect.cols), cells, places }
    }

    /// The same cells in a rectangle whose columns are whole bands too, so that pooling meets each cell in the same way
    /// whichever other cells are asked for.
    #[must_use]
    pub fn aligned(&self) -> Self {
        let added = self.left % Self::BAND;
        Self {
            top: self.top,
            left: self.left - added,
            shape: (self.shape.0, (self.shape.1 + added).next_multiple_of(Self::BAND)),
            cells: self.cells.clone(),
            places: self.places.iter().map(|&(row, col)| (row, col + added)).collect(),
        }
    }

    /// The wanted cells, rising.
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Their `(row, column)` within the rectangle.
    pub fn places(&self) -> &[(usize, usize)] {
        &self.places
    }

    /// The inputs under every window of this odd side that is centred in the rectangle, as `[rows + window - 1,
    /// columns + window - 1, channels]`. A cell's window starts at its [place](Tile::places).
    pub fn read(&self, reader: &InputReader<'_>, window: usize) -> Array3<f32> {
        let margin = window / 2;
        let corner = |place: usize| place as isize - margin as isize;
        reader.patch(
            corner(self.top),
            corner(self.left),
            self.shape.0 + 2 * margin,
            self.shape.1 + 2 * margin,
        )
    }
}

/// A table `[cells, width]` for `cells` in rising order, made in parallel from tiles of up to `side` cells. `score` gives
/// the `width` values of each of a tile's cells in turn. Memory follows the tile, not the map.
///
/// # Errors
/// If `score` fails or gives another number of values, the cells are out of order, or `progress` cancels.
///
/// ```
/// use ca_core::Progress;
/// use ca_features::{Tile, score_by_tile};
///
/// let land = ca_core::synthetic_city(200, 1)?.landscape(2000)?;
/// let numbers = |tile: &Tile| Ok(tile.cells().iter().map(|&cell| cell as f32).collect());
/// let table = score_by_tile(&land, &[5, 190, 30_000], (Tile::SIDE, 1), Progress::NONE, numbers)?;
/// assert_eq!(table, ndarray::array![[5.0], [190.0], [30_000.0]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn score_by_tile(
    landscape: &Landscape,
    cells: &[Cell],
    (side, width): (usize, usize),
    progress: Progress<'_>,
    score: impl Fn(&Tile) -> Result<Vec<f32>> + Sync,
) -> Result<Array2<f32>> {
    check_cells(landscape, cells)?;
    Error::check_range("the side of a tile", side, 1..=1 << 16)?;
    Error::check_range("the values for a cell", width, 1..=1 << 16)?;
    let cols = landscape.grid().cols();
    let done = AtomicUsize::new(0);
    let mut table = Array2::zeros((cells.len(), width));
    let mut rest = table.as_slice_mut().expect("a new array is contiguous");
    let strips: Vec<_> = strips(cells, cols, side)
        .into_iter()
        .map(|strip| (rest.split_off_mut(..strip.len() * width).expect("a row for each cell"), strip))
        .collect();
    strips.into_par_iter().with_max_len(1).try_for_each(|(rows, strip)| {
        let first = strip.start;
        let rows = Mutex::new(rows);
        let mut tiles = split_every(cells, [strip], cols, side);
        // A device with larger tiles has a large cost for each.
        if side <= Tile::SIDE {
            tiles = tiles.into_iter().flat_map(|lines| without_gaps(cells, lines, cols)).collect();
        }
        tiles.into_par_iter().with_max_len(1).try_for_each(|lines| {
            let tile = Tile::around(cells, &lines, cols);
            let count = tile.cells.len();
            let values = score(&tile)?;
            if values.len() != count * width {
                let problem = format!("it gave {} values for {count} cells of {width} each", values.len());
                return Err(Error::Contract { part: "model", problem });
            }
            let mut rows = rows.lock().unwrap_or_else(PoisonError::into_inner);
            let mut rest = &values[..];
            for line in lines {
                let own = rest.split_off(..line.len() * width).expect("the values were counted");
                rows[(line.start - first) * width..][..own.len()].copy_from_slice(own);
            }
            drop(rows);
            progress.report(Stage::Predicting, done.fetch_add(count, Ordering::Relaxed) + count, cells.len())
        })
    })?;
    Ok(table)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_cell_is_scored_once_and_distant_clusters_get_tiles_of_their_own() {
        let land = ca_core::synthetic_city(300, 1).unwrap().landscape(2000).unwrap();
        let clusters = |cell: &Cell| (cell / 300) % 96 < 20 && (cell % 300) % 96 < 20;
        let scattered = |cell: &Cell| ca_core::Stream::new(1, "cells").uniform((*cell).into()) < 0.3;
        for (is_wanted, widest) in [(&clusters as &dyn Fn(&Cell) -> bool, 20), (&scattered, Tile::SIDE)] {
            let cells = Vec::from_iter((0..300 * 300).filter(is_wanted));
            let place = |tile: &Tile| {
                assert!(tile.shape.1 <= widest && tile.top.is_multiple_of(Tile::BAND));
                let places = tile.places.iter().flat_map(|(row, col)| [tile.top + row, tile.left + col]);
                Ok(places.map(|place| place as f32).collect())
            };
            let table = score_by_tile(&land, &cells, (Tile::SIDE, 2), Progress::NONE, place).unwrap();
            assert!(
                table
                    .iter()
                    .copied()
                    .eq(cells.iter().flat_map(|cell| [cell / 300, cell % 300].map(|at| at as f32)))
            );
        }
    }
}
