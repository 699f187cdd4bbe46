//! The first map, and the random process that changes it.
//!
//! It shares nothing with the crate's rules and allocators, so none of them is favoured on the result.

use ndarray::{Array2, ArrayView2, Zip};
use rayon::prelude::*;

use super::network::Road;
use super::noise::Noise;
use super::{CELL_METRES, FARMLAND, FOREST, Point, SyntheticCity, URBAN, WATER, disc};
use crate::Stream;

/// A step's probability of building on the best land: when surrounded by urban land, beside a road, and anywhere.
const EDGE_CHANCE: f32 = 2.0;
const RIBBON_CHANCE: f32 = 0.03;
const OUTLYING_CHANCE: f32 = 0.006;
/// A step's probability that a cell surrounded by the other of forest and farmland joins it, on ground that suits.
const EXCHANGE_CHANCE: f32 = 0.12;

/// What a cell's ground is good for, from 0 to 255.
#[derive(Clone, Copy, Default)]
struct Site {
    /// Stored as a square root, to keep small values apart.
    building: u8,
    forest: u8,
}

pub(super) struct Growth<'a> {
    city: &'a SyntheticCity,
    sites: Array2<Site>,
}

impl<'a> Growth<'a> {
    pub(super) fn new(city: &'a SyntheticCity) -> Self {
        let (terrain, cols) = (&city.terrain, city.terrain.side());
        let side = cols as f32;
        // No driver shows these two, as none shows a real city's zoning or soils.
        let zoning = Noise::new(city.seed, "zoning", (side / 8.0).min(40.0), 2);
        let soil = Noise::new(city.seed, "soil", (side / 6.0).min(24.0), 3);
        let mut sites = Array2::from_elem((cols, cols), Site::default());
        sites.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, mut line)| {
            let (zoning, soil) = (zoning.row(row, cols), soil.row(row, cols));
            for (col, site) in line.iter_mut().enumerate() {
                let (here, gradient) = (Point::of(row, col), terrain.gradient(row, col));
                let building = fade(gradient / 0.06)
                    * (0.15 + 0.85 * fade(city.road_distance[(row, col)] / 170.0))
                    * (0.2 + 0.8 * fade(terrain.centre.distance(here) / (0.3 * side)))
                    * (0.75 + 0.9 * zoning[col]).clamp(0.02, 1.0);
                let forest =
                    0.08 + terrain.height(here) / side.min(1000.0) + 2.2 * gradient + 0.42 * soil[col];
                *site = Site { building: (255.0 * building.sqrt()) as u8, forest: (255.0 * forest) as u8 };
            }
        });
        Self { city, sites }
    }

    /// Land cover with only the highways and the old cores of settlements built.
    pub(super) fn founding_map(&self) -> Array2<u8> {
        let SyntheticCity { terrain, network, seed, .. } = self.city;
        let plots = Stream::new(*seed, "first plots");
        let cover = Zip::indexed(&self.sites).and(&network.roads);
        let mut map = cover.par_map_collect(|(row, col), site, &road| match road {
            _ if terrain.is_water(row, col) => WATER,
            Road::Highway => URBAN,
            _ if site.forest > 128 => FOREST,
            _ => FARMLAND,
        });
        for settlement in &network.settlements {
            for (row, col) in disc(settlement.at, 1.8 * settlement.radius, terrain.side()) {
                let appeal = f32::from(self.sites[(row, col)].building) / 255.0;
                let reach =
                    settlement.radius * (0.1 + appeal * (0.8 + 0.9 * plots.uniform(plot(row, col)).powi(2)));
                if map[(row, col)] != WATER && settlement.at.distance(Point::of(row, col)) < reach {
                    map[(row, col)] = URBAN;
                }
            }
        }
        map
    }

    pub(super) fn step(&self, map: ArrayView2<'_, u8>, step: u64) -> Array2<u8> {
        let [build, exchange] =
            ["build", "exchange"].map(|purpose| Stream::new(self.city.seed, purpose).split(step));
        let mut next = map.to_owned();
        next.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, mut line)| {
            let [urban, forest, farmland] =
                [URBAN, FOREST, FARMLAND].map(|class| window_counts(map, row, class));
            let (sites, road_distance) = (self.sites.row(row), self.city.road_distance.row(row));
            for (col, class) in line.iter_mut().enumerate() {
                let wild = f32::from(sites[col].forest) / 255.0;
                let (ease, other, pull) = match *class {
                    FARMLAND => (1.0, FOREST, wild * f32::from(forest[col])),
                    FOREST => (0.4, FARMLAND, (1.0 - wild) * f32::from(farmland[col])),
                    _ => continue,
                };
                let ribbon = if road_distance[col] <= 2.0 * CELL_METRES { RIBBON_CHANCE } else { 0.0 };
                // A highway alone puts five cells in the window, and is no reason to build.
                let edge = EDGE_CHANCE * f32::from(urban[col].saturating_sub(5).max(urban[col] / 4)) / 19.0;
                let appeal = ease * (f32::from(sites[col].building) / 255.0).powi(2);
                let plot = plot(row, col);
                if build.uniform(plot) < appeal * (edge + ribbon + OUTLYING_CHANCE) {
                    *class = URBAN;
                } else if pull > 0.0 && exchange.uniform(plot) < EXCHANGE_CHANCE * pull / 24.0 {
                    *class = other;
                }
            }
        });
        next
    }
}

/// 1 at 0, a half at 1, then falling away.
#[inline]
fn fade(x: f32) -> f32 {
    1.0 / (1.0 + x * x)
}

/// The plot of land that a cell is part of. Plots share their draws, so land changes in lots and not in specks.
///
/// They lie in slanting strips three cells wide, and each strip has its own length of plot.
#[inline]
fn plot(row: usize, col: usize) -> u64 {
    let along = 16 * col + 5 * row;
    let strip = (16 * row + 5 * (crate::Grid::MAX_SIDE - col)) / 50;
    let (along, strip) = (along as u32, strip as u32);
    let shuffled = strip.wrapping_mul(0x9e37_79b9) >> 24;
    u64::from(strip) << 32 | u64::from((along + shuffled) / (40 + shuffled % 48))
}

/// The cells of `class` in the 5x5 window around each cell of a row.
fn window_counts(map: ArrayView2<'_, u8>, row: usize, class: u8) -> Vec<u8> {
    let mut columns = vec![0_u8; map.ncols() + 4];
    for row in row.saturating_sub(2)..map.nrows().min(row + 3) {
        let line = map.row(row);
        let cells = line.as_slice().expect("the map is in row-major order");
        columns[2..].iter_mut().zip(cells).for_each(|(count, &cell)| *count += u8::from(cell == class));
    }
    columns.windows(5).map(|five| five[0] + five[1] + five[2] + five[3] + five[4]).collect()
}
