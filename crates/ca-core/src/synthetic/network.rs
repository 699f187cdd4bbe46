//! Settlements and the roads between them.

use std::f32::consts::TAU;

use ndarray::Array2;

use super::Point;
use super::terrain::Terrain;
use crate::Stream;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Road {
    None,
    /// Too narrow to show in a land-use map.
    Lane,
    /// Wide enough to be mapped as urban.
    Highway,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Settlement {
    pub(super) at: Point,
    /// Of its old core, in cells.
    pub(super) radius: f32,
}

#[derive(Clone, Debug)]
pub(super) struct Network {
    pub(super) settlements: Vec<Settlement>,
    pub(super) roads: Array2<Road>,
}

impl Network {
    pub(super) fn new(terrain: &Terrain, seed: u64) -> Self {
        let side = terrain.side() as f32;
        let mut network = Self {
            settlements: vec![Settlement { at: terrain.centre, radius: 0.105 * side }],
            roads: Array2::from_elem(terrain.elevation.dim(), Road::None),
        };
        network.add_towns(terrain, Stream::new(seed, "towns"));
        network.add_villages(terrain, Stream::new(seed, "villages"));
        network
    }

    /// Highways out through satellite towns, and a ring road across them.
    fn add_towns(&mut self, terrain: &Terrain, draw: Stream) {
        const HIGHWAYS: u64 = 6;
        let (side, centre) = (terrain.side() as f32, terrain.centre);
        let mut ring = Vec::new();
        for spoke in 0..HIGHWAYS {
            let own = draw.split(spoke + 1);
            let heading = TAU * (draw.uniform(0) + (spoke as f32 + 0.5 * own.uniform(0)) / HIGHWAYS as f32);
            let near = centre.towards(heading, side * (0.29 + 0.12 * own.uniform(1)));
            let town = best_site(terrain, near, 0.05 * side, own.split(2));
            let junction =
                best_site(terrain, centre.towards(heading, 0.19 * side), 0.02 * side, own.split(3));
            self.settlements.push(Settlement { at: town, radius: side * (0.022 + 0.03 * own.uniform(4)) });
            for (from, to) in
                [(centre, junction), (junction, town), (town, town.towards(heading, 0.6 * side))]
            {
                self.add_road(terrain, from, to, Road::Highway);
            }
            ring.push(junction);
        }
        for (&from, &to) in ring.iter().zip(ring.iter().cycle().skip(1)) {
            self.add_road(terrain, from, to, Road::Lane);
        }
    }

    /// A village in each square of a lattice, so that a larger map has more of them, with lanes to its neighbours.
    fn add_villages(&mut self, terrain: &Terrain, draw: Stream) {
        let side = terrain.side() as f32;
        let across = (terrain.side() / 45).max(3);
        let spacing = side / across as f32;
        let own = |row, col| draw.split((row * across + col) as u64);
        let sites = Array2::from_shape_fn((across, across), |(row, col)| {
            let middle = Point { x: (col as f32 + 0.5) * spacing, y: (row as f32 + 0.5) * spacing };
            best_site(terrain, middle, 0.42 * spacing, own(row, col).split(0))
        });
        for ((row, col), &at) in sites.indexed_iter() {
            let own = own(row, col);
            if terrain.gradient(at.y as usize, at.x as usize) < 0.15 {
                self.settlements
                    .push(Settlement { at, radius: spacing * (0.05 + 0.1 * own.uniform(1).powi(3)) });
            }
            // Lanes lead towards the middle of the map. A second one from a village makes a loop.
            let inward = |index: usize| if index < across / 2 { index + 1 } else { index - 1 };
            let mut neighbours = [(inward(row), col), (row, inward(col))];
            if col == across / 2 || (row != across / 2 && own.uniform(2) < 0.5) {
                neighbours.reverse();
            }
            for &neighbour in &neighbours[usize::from(own.uniform(3) < 0.55)..] {
                let to = sites[neighbour];
                let wet =
                    (0..=8).filter(|&eighth| terrain.height(at.between(to, eighth as f32 / 8.0)) == 0.0);
                // A lane may bridge the river, but not the lake.
                if wet.count() < 3 {
                    self.add_road(terrain, at, to, Road::Lane);
                }
            }
        }
    }

    /// Bends a road by moving its midpoint to the easiest ground nearby, again and again.
    fn add_road(&mut self, terrain: &Terrain, from: Point, to: Point, road: Road) {
        let length = from.distance(to);
        let middle = from.between(to, 0.5);
        if length < 1.0 {
            if let Some(cell) = middle.cell().and_then(|cell| self.roads.get_mut(cell)) {
                *cell = road.max(*cell);
            }
            return;
        }
        let sideways = (to.y - from.y).atan2(to.x - from.x) + TAU / 4.0;
        let bend = if length < 10.0 {
            0.0
        } else if road == Road::Highway {
            0.05
        } else {
            0.09
        };
        let middle =
            easiest(terrain, [0.0, -1.0, 1.0].map(|way| middle.towards(sideways, way * bend * length)));
        self.add_road(terrain, from, middle, road);
        self.add_road(terrain, middle, to, road);
    }
}

fn best_site(terrain: &Terrain, near: Point, reach: f32, draw: Stream) -> Point {
    let jitter = |key| reach * (2.0 * draw.uniform(key) - 1.0);
    easiest(terrain, [0, 2, 4].map(|key| Point { x: near.x + jitter(key), y: near.y + jitter(key + 1) }))
}

/// The lowest of some places that is dry, or failing that the first.
fn easiest(terrain: &Terrain, places: [Point; 3]) -> Point {
    let dry = places.into_iter().filter(|&place| terrain.height(place) > 0.0);
    let lowest = dry.min_by_key(|&place| (terrain.height(place).max(8.0) / 3.0) as u32);
    lowest.unwrap_or(places[0])
}
