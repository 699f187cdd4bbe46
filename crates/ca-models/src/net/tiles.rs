//! Running networks over whole tiles.

use ca_core::{Cell, Landscape, Progress, Transitions, row_major};
use ca_features::{Tile, score_by_tile};
use ndarray::Array2;

use super::{Engine, Layer, Maps, Place, Readout, Stack};
use crate::Result;

/// The cells to score, and where to report progress.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) landscape: &'a Landscape,
    pub(crate) cells: &'a [Cell],
    pub(crate) progress: Progress<'a>,
}

impl Request<'_> {
    /// Scores by tile. `outputs` gives the raw outputs of a tile's cells, one after another.
    pub(crate) fn by_tile(
        self,
        readout: Readout,
        outputs: impl Fn(&Tile) -> Result<Vec<f32>> + Sync,
    ) -> Result<Array2<f32>> {
        let transitions = Transitions::new(readout.scope, self.landscape.legend())?;
        let map = row_major(self.landscape.map());
        let size = (Tile::SIDE, transitions.targets().len());
        Ok(score_by_tile(self.landscape, self.cells, size, self.progress, |tile| {
            let classes = tile.cells().iter().map(|&cell| map[cell as usize]);
            Ok(readout.scores(&transitions, classes, outputs(tile)?))
        })?)
    }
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
        for places in places.chunk_by(|a, b| a.0 / Tile::BAND == b.0 / Tile::BAND) {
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
