//! Sharing out cells to be scored, a tile at a time.

use ca_core::Stage;
use std::sync::atomic::{AtomicUsize, Ordering};

use ca_core::{Cell, Landscape, Progress};
use ndarray::Array2;
use rayon::prelude::*;

use super::{Engine, Layer, Maps, Place, Readout, Stack};
use crate::Result;
use crate::inputs::Reader;

/// Cells along the side of a tile.
const TILE: usize = 128;
/// A tile is made of whole bands of this many rows of the grid, so that a cell's score has the same rounding
/// whichever other cells are asked for.
pub(crate) const BAND: usize = 16;

/// The cells to score, and whom to tell.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) landscape: &'a Landscape,
    pub(crate) cells: &'a [Cell],
    pub(crate) progress: Progress<'a>,
}

/// The smallest rectangle of whole bands around the wanted cells of one tile, and their places in it.
pub(crate) struct Tile {
    top: usize,
    left: usize,
    rows: usize,
    cols: usize,
    pub(crate) cells: Vec<Cell>,
    pub(crate) places: Vec<Place>,
}

impl Tile {
    /// The inputs under every window of this side that is centred on a cell of the tile.
    pub(crate) fn read(&self, reader: &Reader<'_>, window: usize) -> Maps {
        let corner = |place: usize| place as isize - (window / 2) as isize;
        reader.patch(corner(self.top), corner(self.left), self.rows + window - 1, self.cols + window - 1)
    }
}

impl Request<'_> {
    /// Scores by tile. `outputs` gives the raw outputs of a tile's places, one after another.
    pub(crate) fn by_tile(
        self,
        readout: Readout,
        outputs: impl Fn(&Tile) -> Result<Vec<f32>> + Sync,
    ) -> Result<Array2<f32>> {
        let cols = self.landscape.grid().cols();
        let place = |cell: Cell| (cell as usize / cols, cell as usize % cols);
        let done = AtomicUsize::new(0);
        readout.scores(self.landscape, self.cells, |mut scores, targets, convert| {
            let bands =
                self.cells.chunk_by(|&a, &b| a as usize / (cols * TILE) == b as usize / (cols * TILE));
            let bands: Vec<_> = bands
                .filter_map(|cells| Some((cells, scores.split_off_mut(..cells.len() * targets)?)))
                .collect();
            bands.into_par_iter().with_max_len(1).try_for_each(|(cells, scores)| {
                let mut tiles: Vec<Vec<(Cell, &mut [f32])>> =
                    (0..cols.div_ceil(TILE)).map(|_| Vec::new()).collect();
                for (&cell, scores) in cells.iter().zip(scores.chunks_mut(targets)) {
                    tiles[place(cell).1 / TILE].push((cell, scores));
                }
                tiles.into_par_iter().filter(|tile| !tile.is_empty()).try_for_each(|members| {
                    let mut outputs =
                        outputs(&bound(members.iter().map(|(cell, _)| *cell).collect(), place))?;
                    let (count, width) = (members.len(), outputs.len() / members.len());
                    for ((cell, scores), outputs) in members.into_iter().zip(outputs.chunks_mut(width)) {
                        convert(cell, outputs, scores);
                    }
                    let done = done.fetch_add(count, Ordering::Relaxed) + count;
                    Ok(self.progress.report(Stage::Predicting, done, self.cells.len())?)
                })
            })
        })
    }
}

fn bound(cells: Vec<Cell>, place: impl Fn(Cell) -> Place) -> Tile {
    let mut places: Vec<_> = cells.iter().copied().map(place).collect();
    let (top, end) = (places[0].0 / BAND * BAND, (places[places.len() - 1].0 + 1).next_multiple_of(BAND));
    let (left, right) =
        places.iter().fold((usize::MAX, 0), |(left, right), &(_, col)| (left.min(col), right.max(col)));
    places.iter_mut().for_each(|(row, col)| (*row, *col) = (*row - top, *col - left));
    Tile { top, left, rows: end - top, cols: right - left + 1, cells, places }
}

/// Unpadded networks that see the same window, in their whole-raster form, with their outputs joined.
pub(crate) struct WholeRaster<'a, E: Engine> {
    engine: &'a E,
    /// Layers that run over a whole tile, and those that run only at the wanted cells.
    parts: Vec<[Stack<E::Weights>; 2]>,
}

impl<'a, E: Engine> WholeRaster<'a, E> {
    pub(crate) fn new(engine: &'a E, networks: &[Stack]) -> Self {
        let parts = networks.iter().map(|network| {
            let (front, back) = network.clone().over_whole_raster().split_at_last_wide();
            let mut loaded = back.load(engine);
            if let (Some(Layer::Convolve(footprint, dense, _)), Some(Layer::Convolve(_, weights, _))) =
                (back.0.first(), loaded.0.first_mut())
            {
                *weights = engine.weights_for_bands(footprint, dense);
            }
            [front.load(engine), loaded]
        });
        Self { engine, parts: parts.collect() }
    }

    /// What `head` makes of the joined outputs at each place.
    pub(crate) fn run(
        &self,
        inputs: Maps,
        places: &[Place],
        head: impl Fn(Maps<E::Values>) -> Maps<E::Values>,
    ) -> Result<Vec<f32>> {
        let inputs = self.engine.upload(inputs);
        let fronts: Vec<_> = self.parts.iter().map(|[front, _]| front.run(self.engine, &inputs)).collect();
        let mut outputs = Vec::new();
        for places in places.chunk_by(|a, b| a.0 / BAND == b.0 / BAND) {
            let backs = self
                .parts
                .iter()
                .zip(&fronts)
                .map(|([_, back], front)| back.run_at(self.engine, front, Some(places)));
            outputs.append(&mut self.engine.download(head(self.engine.join(&backs.collect::<Vec<_>>())))?);
        }
        Ok(outputs)
    }
}
