//! The river, the lake and the hills.

use std::f32::consts::TAU;

use ndarray::Array2;
use rayon::prelude::*;

use super::noise::{Noise, ease};
use super::{CELL_METRES, Point, disc};
use crate::{Grid, Result, Stream, distance_to};

/// The elevation of all water, in metres. Land is higher.
const WATER_LEVEL: f32 = 20.0;

#[derive(Clone, Debug)]
pub(super) struct Terrain {
    pub(super) elevation: ndarray::ArcArray2<f32>,
    /// The middle of the city.
    pub(super) centre: Point,
}

impl Terrain {
    pub(super) fn new(grid: &Grid, seed: u64) -> Result<Self> {
        let (cols, side) = (grid.cols(), grid.cols() as f32);
        let draw = Stream::new(seed, "city centre");
        let centre =
            Point { x: side * (0.42 + 0.12 * draw.uniform(0)), y: side * (0.40 + 0.08 * draw.uniform(1)) };
        let mut elevation = distance_to(water(cols, seed).view(), grid, |&wet| wet)?;

        let wavelength = (0.4 * side).min(400.0);
        let hills = Noise::new(seed, "hills", wavelength, 5);
        elevation.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, mut line)| {
            for ((col, metres), noise) in line.iter_mut().enumerate().zip(hills.row(row, cols)) {
                let from_water = *metres / CELL_METRES / wavelength;
                let from_centre = centre.distance(Point::of(row, col)) / wavelength;
                let rise = (noise + ease(-0.45, 0.25, from_centre / 1.3)).max(0.0);
                let height = ease(
                    0.0,
                    wavelength * (1.9 * rise.powf(1.4) + 0.1 * (noise + 2.0).max(0.1)),
                    from_water * 3.5,
                );
                *metres = if from_water == 0.0 { WATER_LEVEL } else { WATER_LEVEL + 1.0 + height };
            }
        });
        Ok(Self { elevation: elevation.into(), centre })
    }

    pub(super) fn side(&self) -> usize {
        self.elevation.ncols()
    }

    pub(super) fn is_water(&self, row: usize, col: usize) -> bool {
        self.elevation[(row, col)] == WATER_LEVEL
    }

    /// Metres above the water, at the cell nearest to `point`.
    pub(super) fn height(&self, point: Point) -> f32 {
        let last = self.side() - 1;
        self.elevation[((point.y as usize).min(last), (point.x as usize).min(last))] - WATER_LEVEL
    }

    /// Metres of rise for each metre along the steepest way up.
    #[inline]
    pub(super) fn gradient(&self, row: usize, col: usize) -> f32 {
        let around = |at: usize| (at.saturating_sub(1), (at + 1).min(self.side() - 1));
        let ((north, south), (west, east)) = (around(row), around(col));
        let down = (self.elevation[(south, col)] - self.elevation[(north, col)]) / (south - north) as f32;
        let across = (self.elevation[(row, east)] - self.elevation[(row, west)]) / (east - west) as f32;
        (down * down + across * across).sqrt() / CELL_METRES
    }
}

/// A river from west to east that passes south of the centre, and a lake on it downstream.
fn water(cols: usize, seed: u64) -> Array2<bool> {
    let side = cols as f32;
    let draw = Stream::new(seed, "river");
    let mut water = Array2::from_elem((cols, cols), false);
    let mut flood = |centre, radius| disc(centre, radius, cols).for_each(|cell| water[cell] = true);

    // A sine-generated curve, the shape of real meanders, drawn back towards its valley.
    let meander = 5.5 * side.sqrt();
    let wander = |purpose| Noise::new(seed, purpose, 2.0 * meander, 2).row(0, 8 * cols);
    let tilt = 0.7 * draw.uniform(0) - 0.35;
    let valley = |x: f32| 0.56 * side + tilt * (x - 0.5 * side);
    let mut at = Point { x: -0.05 * side, y: valley(0.0) };
    let mut phase = TAU * draw.uniform(1);
    let mut lake = at;
    for (swing, pace) in wander("river swing").into_iter().zip(wander("river pace")) {
        phase += 0.5 * TAU / meander * (1.0 + 0.8 * pace);
        let heading = (1.05 + 0.7 * swing) * phase.sin() + ((valley(at.x) - at.y) / meander + tilt).atan();
        at = at.towards(heading, 0.5);
        flood(at, (side.sqrt() * (0.10 + 0.05 * at.x.min(side) / side)).max(1.0));
        if at.x < 0.8 * side {
            lake = at;
        }
    }

    let reach = 0.075 * side;
    let shore = Noise::new(seed, "shore", 1.1 * reach, 3);
    let mut noise = (usize::MAX, Vec::new());
    lake.y += 0.5 * reach;
    for (row, col) in disc(lake, 2.0 * reach, cols) {
        if noise.0 != row {
            noise = (row, shore.row(row, cols));
        }
        water[(row, col)] |= lake.distance(Point::of(row, col)) < reach * (1.0 + 0.6 * noise.1[col]);
    }
    water
}
