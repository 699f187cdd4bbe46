//! Sharing out cells to be scored, a tile at a time.

use std::sync::atomic::{AtomicUsize, Ordering};

use ca_core::{Cell, Error, Landscape, Progress, Result, Stage, check_cells};
use ndarray::{Array2, Array3};
use rayon::prelude::*;

use crate::InputReader;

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

    fn around(cells: Vec<Cell>, cols: usize) -> Self {
        let mut places: Vec<_> =
            cells.iter().map(|&cell| (cell as usize / cols, cell as usize % cols)).collect();
        let top = places[0].0 / Self::BAND * Self::BAND;
        let end = (places[places.len() - 1].0 + 1).next_multiple_of(Self::BAND);
        let (left, right) =
            places.iter().fold((usize::MAX, 0), |(left, right), &(_, col)| (left.min(col), right.max(col)));
        places.iter_mut().for_each(|(row, col)| (*row, *col) = (*row - top, *col - left));
        Self { top, left, shape: (end - top, right - left + 1), cells, places }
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

/// A table `[cells, width]` for `cells` in rising order, made in parallel from tiles of `side` cells. `score` gives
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
    let strips = cells.chunk_by(|&a, &b| a as usize / (cols * side) == b as usize / (cols * side));
    let strips: Vec<_> = strips
        .map(|cells| (cells, rest.split_off_mut(..cells.len() * width).expect("a row for each cell")))
        .collect();
    strips.into_par_iter().with_max_len(1).try_for_each(|(strip, rows)| {
        let mut tiles: Vec<Vec<(Cell, &mut [f32])>> = (0..cols.div_ceil(side)).map(|_| Vec::new()).collect();
        for (&cell, row) in strip.iter().zip(rows.chunks_mut(width)) {
            tiles[cell as usize % cols / side].push((cell, row));
        }
        tiles.into_par_iter().filter(|members| !members.is_empty()).try_for_each(|members| {
            let count = members.len();
            let values = score(&Tile::around(members.iter().map(|(cell, _)| *cell).collect(), cols))?;
            if values.len() != count * width {
                let problem = format!("it gave {} values for {count} cells of {width} each", values.len());
                return Err(Error::Contract { part: "model", problem });
            }
            members
                .into_iter()
                .zip(values.chunks(width))
                .for_each(|((_, row), values)| row.copy_from_slice(values));
            progress.report(Stage::Predicting, done.fetch_add(count, Ordering::Relaxed) + count, cells.len())
        })
    })?;
    Ok(table)
}
