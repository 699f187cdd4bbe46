//! Crops of many cities' maps, each with what was built there afterwards.

use std::ops::RangeInclusive;

use ca_core::{Cell, Grid, History, Landscape, NODATA, Scope, Stream, Transitions, Year, row_major};
use ca_features::{Cover, Feature, FeatureMaps, InputReader, Inputs, Mask, Orientation, Tile};
use ndarray::{Array2, Array4, ArrayView2, s};
use rayon::prelude::*;

use super::inputs::OF_THE_PRESENT;
use super::place::cell_size;
use crate::networks::GrowthNetwork;
use crate::{Field, Result};

/// What one example is.
pub(super) const CROP: Field = Field::Raster { margin: GrowthNetwork::MARGIN, crop: 24 };
/// The lengths of the periods that are learned from, beside those between consecutive maps.
const YEARS: RangeInclusive<Year> = 3..=16;
/// Maps of cells up to this side, in metres, are also shown with cells so many times as wide.
const FINE_CELLS: f64 = 110.0;
const COARSENING: usize = 3;
/// The most cells at the urban edge that are kept for each map.
const CENTRES: usize = 8192;
/// The shares of examples that are of coarsened maps, that hide the past, and that lie anywhere and not at the edge.
const COARSE_SHARE: f32 = 0.2;
const NO_PAST_SHARE: f32 = 0.25;
const ANYWHERE_SHARE: f32 = 0.1;

/// The widest cells that a city with cells of this `size` is shown with.
pub(super) fn largest_size(size: f64) -> f64 {
    if size <= FINE_CELLS { size * COARSENING as f64 } else { size }
}

/// A city's maps with cells [`COARSENING`] times as wide, each of its commonest class. `None` if they are coarse already.
pub(super) fn coarsened(city: &History) -> Result<Option<History>> {
    let shape = (city.grid().rows() / COARSENING, city.grid().cols() / COARSENING);
    if cell_size(city) > FINE_CELLS || shape.0.min(shape.1) < CROP.side() {
        return Ok(None);
    }
    let [width, height] = city.grid().cell_size().map(|side| side * COARSENING as f64);
    let mut coarse = History::new(Grid::new(shape.0, shape.1, width, height)?, city.legend().clone());
    for year in city.years() {
        let commonest = |block: ArrayView2<'_, u8>| {
            *block
                .iter()
                .max_by_key(|&class| block.iter().filter(|&other| other == class).count())
                .expect("a block has cells")
        };
        let map: Array2<u8> = ndarray::Zip::from(city.map(year)?.exact_chunks((COARSENING, COARSENING)))
            .par_map_collect(commonest);
        coarse = coarse.with_map(year, map)?;
    }
    Ok(Some(coarse))
}

/// The years in which the periods from `start` that are learned from end.
pub(super) fn later_years(city: &History, start: Year) -> Vec<Year> {
    let later = city.years().into_iter().filter(|&year| year > start).enumerate();
    later
        .filter(|(number, year)| *number == 0 || YEARS.contains(&(year - start)))
        .map(|(_, year)| year)
        .collect()
}

/// A map, and the periods that start with it.
pub(super) struct Start<'a> {
    landscape: &'a Landscape,
    pub(super) reader: InputReader<'a>,
    transitions: Transitions,
    /// Some open cells that touch urban land.
    edge: Vec<Cell>,
    /// Each later map, with `ln(cells gained / open cells that touch urban land)`.
    ends: Vec<(ArrayView2<'a, u8>, f32)>,
}

impl<'a> Start<'a> {
    /// `landscape` is of `city`. `None` if no period from it to one of `years` shows growth to learn from.
    pub(super) fn new(
        city: &'a History,
        landscape: &'a Landscape,
        inputs: &Inputs,
        years: &[Year],
    ) -> Result<Option<Self>> {
        let transitions = Transitions::new(Scope::Urban, city.legend())?;
        let before = row_major(landscape.map());
        let neighbours = FeatureMaps::new(landscape, &[Feature::Count(Mask::Is(Cover::URBAN), 1)], 0)?;
        let band = Tile::SIDE * landscape.grid().cols();
        let at_edge = |(number, classes): (usize, &[u8])| {
            let cells = Vec::from_iter((number * band) as Cell..(number * band + classes.len()) as Cell);
            let counts = neighbours.at(&cells)?.into_raw_vec_and_offset().0;
            let touching = cells.iter().zip(classes).zip(counts).filter(|(_, count)| *count > 0.0);
            let open = touching.filter(|((_, class), _)| transitions.sources().contains(**class));
            Ok(Vec::from_iter(open.map(|((&cell, _), _)| cell)))
        };
        let edge = before.par_chunks(band).enumerate().map(at_edge).collect::<Result<Vec<_>>>()?.concat();
        let mut ends = Vec::new();
        for &year in years {
            let after = city.map(year)?;
            let gained = before
                .iter()
                .zip(&*row_major(after))
                .filter(|(from, to)| transitions.outcome(**from, **to) == Some(true))
                .count();
            ends.extend(
                (gained >= ca_core::Task::FEWEST_CELLS)
                    .then(|| (after, (gained as f32 / edge.len() as f32).ln())),
            );
        }
        if edge.is_empty() || ends.is_empty() {
            return Ok(None);
        }
        let edge = edge.iter().copied().step_by(edge.len().div_ceil(CENTRES)).collect();
        Ok(Some(Self { landscape, reader: inputs.open(landscape)?, transitions, edge, ends }))
    }
}

/// The starts of one city, at its own cell size and coarsened. The first list is not empty.
pub(super) struct City<'a>(pub(super) [Vec<Start<'a>>; 2]);

pub(super) struct Example {
    /// `[1, side, side, inputs]`.
    pub(super) inputs: Array4<f32>,
    /// For each cell of the crop: whether it became urban, whether it could have, and the period's log rate of growth.
    pub(super) truth: Vec<[f32; 3]>,
}

impl City<'_> {
    /// A crop at random. Where it lies depends on the start map alone, never on the outcome.
    pub(super) fn example(&self, stream: Stream) -> Example {
        let pick = |key: u64, count: usize| (stream.bits(key) % count as u64) as usize;
        let starts = &self.0[usize::from(stream.uniform(0) < COARSE_SHARE && !self.0[1].is_empty())];
        let start = &starts[pick(1, starts.len())];
        let (after, log_rate) = start.ends[pick(2, start.ends.len())];
        let before = start.landscape.map();
        let (rows, cols) = before.dim();
        let crop = CROP.crop();
        let near = if stream.uniform(3) < ANYWHERE_SHARE {
            pick(4, rows * cols)
        } else {
            start.edge[pick(4, start.edge.len())] as usize
        };
        let shifted =
            |place: usize, key, size: usize| (place + pick(key, crop)).saturating_sub(crop / 2).min(size - 1);
        let (row, col) = (shifted(near / cols, 5, rows), shifted(near % cols, 6, cols));
        let orientation = Orientation::random(stream.split(7));
        let mut inputs = start.reader.windows([((row * cols + col) as Cell, orientation)], CROP.side());
        if stream.uniform(8) < NO_PAST_SHARE {
            inputs.slice_mut(s![.., .., .., OF_THE_PRESENT..]).fill(0.0);
        }
        let truth = |pixel: usize| {
            let place =
                ((row + pixel / crop).wrapping_sub(crop / 2), (col + pixel % crop).wrapping_sub(crop / 2));
            let [from, to] =
                [before.view(), after.view()].map(|map| map.get(place).copied().unwrap_or(NODATA));
            let outcome = start.transitions.outcome(from, to);
            [(outcome == Some(true)).into(), outcome.is_some().into(), log_rate]
        };
        Example { inputs, truth: orientation.sources(crop).map(truth).collect() }
    }
}
