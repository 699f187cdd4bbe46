//! Carrying shapes from their own system into the columns and rows of a grid.
//!
//! A projection is only sound near its own area, so shapes go by way of longitude and latitude, where they are moved
//! onto the grid's turn of longitude and cut to its surroundings.

use ca_core::Grid;

use super::shape::{Shape, along};
use crate::affine::{Point, bounds};
use crate::crs::{Crs, Reprojection, wrap_longitude};
use crate::georeference::Georeference;
use crate::window::Window;

/// The grid's surroundings reach this many degrees of latitude past it, and as far on the ground to east and west.
const MARGIN: f64 = 10.0;
const METRES_PER_DEGREE: f64 = 111_000.0;
/// Near the grid, a reprojected edge is cut into pieces of at most this many cells, so that it bends as it should.
const PIECE_CELLS: f64 = 32.0;
/// Farther off, a piece is at most this share of its distance from the grid.
const PIECE_SHARE: f64 = 1.0 / 16.0;
const MAX_HALVINGS: u32 = 20;
/// An edge that spans more longitude than this, but less than a whole turn, is meant to cross the antimeridian.
const MAX_EDGE_DEGREES: f64 = 300.0;
/// Positions past this many cells are not real.
const MAX_POSITION: f64 = 1e8;

pub(super) struct Projector<'a> {
    reprojection: &'a Reprojection,
    target: &'a Georeference,
    /// The lowest and highest longitude and latitude of the grid.
    extent: [Point; 2],
    /// The same of its surroundings.
    surroundings: [Point; 2],
    /// The shortest piece, in metres.
    piece: f64,
    /// Of the shapes' coordinates; `None` for degrees.
    metres_per_unit: Option<f64>,
}

impl<'a> Projector<'a> {
    pub(super) fn new(
        crs: Option<&Crs>,
        reprojection: &'a Reprojection,
        target: &'a Georeference,
        grid: &Grid,
    ) -> Self {
        let meridian = reprojection.meridian().unwrap_or(0.0);
        let degrees = Window::whole(grid.shape()).samples().map(|cell| {
            let point = target.locate(cell);
            let [lon, lat] = reprojection.projections().map_or(point, |[_, own]| own.inverse(point));
            [wrap_longitude(lon, meridian), lat]
        });
        let extent @ [[west, south], [east, north]] = bounds(degrees);
        let across = MARGIN / north.max(-south).min(90.0).to_radians().cos();
        let surroundings = [
            [(west - across).max(meridian - 180.0), (south - MARGIN).max(-90.0)],
            [(east + across).min(meridian + 180.0), (north + MARGIN).min(90.0)],
        ];
        let piece = (PIECE_CELLS * grid.cell_height()).min(METRES_PER_DEGREE);
        Self {
            reprojection,
            target,
            extent,
            surroundings,
            piece,
            metres_per_unit: crs.and_then(Crs::metres_per_unit),
        }
    }

    /// What becomes of a shape: nothing if it is far away, and several if it leaves the surroundings and returns.
    pub(super) fn project(&self, shape: &Shape) -> Vec<Shape> {
        match shape {
            Shape::Point(point) => {
                let copies = self.copies(&[*point], false).into_iter().flatten();
                self.cells(copies.filter(|&point| self.is_near(point)))
                    .into_iter()
                    .map(Shape::Point)
                    .collect()
            }
            Shape::Line(points) => {
                let copies = self.copies(points, false);
                let parts = copies.iter().flat_map(|copy| copy.split(|&point| !self.is_near(point)));
                parts
                    .filter(|part| !part.is_empty())
                    .map(|part| Shape::Line(self.cells(part.iter().copied())))
                    .collect()
            }
            Shape::Polygon(rings, rule) => {
                let copies = rings.iter().flat_map(|ring| self.copies(ring, true));
                // Moving a ring's far points onto the edge of the surroundings changes nothing inside them.
                let rings: Vec<_> =
                    copies.map(|ring| self.cells(ring.into_iter().map(|point| self.clamp(point)))).collect();
                Vec::from_iter((!rings.is_empty()).then_some(Shape::Polygon(rings, *rule)))
            }
        }
    }

    /// A path in degrees, once for each turn of longitude on which it reaches the surroundings. Between two
    /// projected systems that are the same, it is left as it is.
    fn copies(&self, path: &[Point], is_ring: bool) -> Vec<Vec<Point>> {
        if self.reprojection.meridian().is_none() {
            return vec![path.to_vec()];
        }
        let path = self.in_degrees(path, is_ring);
        let [low, high] = bounds(path.iter().copied());
        let [least, most] = self.surroundings;
        let turns = [-720.0, -360.0, 0.0, 360.0, 720.0].into_iter();
        let reaching = turns.filter(|turn| {
            low[0] + turn <= most[0] && high[0] + turn >= least[0] && low[1] <= most[1] && high[1] >= least[1]
        });
        reaching.map(|turn| path.iter().map(|&[lon, lat]| [lon + turn, lat]).collect()).collect()
    }

    /// A path in short pieces, with no jump in longitude.
    fn in_degrees(&self, path: &[Point], is_ring: bool) -> Vec<Point> {
        let mut degrees: Vec<Point> = Vec::with_capacity(path.len() + 1);
        let mut last: Option<[Point; 2]> = None;
        let mut turn = 0.0;
        for &[x, y] in path.iter().chain(path.first().filter(|_| is_ring)) {
            let jump = last.map_or(0.0, |[point, _]| x + turn - point[0]);
            if self.metres_per_unit.is_none() && (MAX_EDGE_DEGREES..360.0 - 1e-6).contains(&jump.abs()) {
                turn -= 360_f64.copysign(jump);
            }
            let point = [x + turn, y];
            let next = [point, self.unproject(point)];
            if let Some(last) = last.filter(|_| self.reprojection.projections().is_some()) {
                self.subdivide(last, next, MAX_HALVINGS, &mut degrees);
            }
            degrees.push(next[1]);
            last = Some(next);
        }
        degrees.retain(|point| point.iter().all(|value| value.is_finite()));
        if self.metres_per_unit.is_some() {
            for index in 1..degrees.len() {
                degrees[index][0] = wrap_longitude(degrees[index][0], degrees[index - 1][0]);
            }
        }
        // A ring that ends a whole turn from its start goes round a pole.
        if let [[start, lat], .., [end, _]] = degrees[..]
            && is_ring
            && (end - start).abs() > 180.0
        {
            degrees.extend(
                (0..=36).map(|step| [end + (start - end) * f64::from(step) / 36.0, 90_f64.copysign(lat)]),
            );
        }
        degrees
    }

    /// Adds the points between two, each given in its own coordinates and in degrees.
    fn subdivide(&self, from: [Point; 2], to: [Point; 2], halvings: u32, degrees: &mut Vec<Point>) {
        let length = (to[0][0] - from[0][0]).hypot(to[0][1] - from[0][1])
            * self.metres_per_unit.unwrap_or(METRES_PER_DEGREE);
        // No edge is longer than the equator by much, so a longer one is damage.
        if halvings == 0
            || !(self.piece..1e8).contains(&length)
            || length < PIECE_SHARE * self.gap(from[1]).min(self.gap(to[1]))
        {
            return;
        }
        let point = along([from[0], to[0]], 0.5);
        let middle = [point, self.unproject(point)];
        self.subdivide(from, middle, halvings - 1, degrees);
        degrees.push(middle[1]);
        self.subdivide(middle, to, halvings - 1, degrees);
    }

    /// About how many metres a longitude and latitude is from the grid. Off the globe counts as far.
    fn gap(&self, [lon, lat]: Point) -> f64 {
        let [[west, south], [east, north]] = self.extent;
        let lon = wrap_longitude(lon, (west + east) / 2.0);
        let across = (west - lon).max(lon - east) * lat.to_radians().cos();
        let degrees = across.max(south - lat).max(lat - north);
        METRES_PER_DEGREE * if degrees.is_nan() { 180.0 } else { degrees }
    }

    fn unproject(&self, point: Point) -> Point {
        self.reprojection.projections().map_or(point, |[source, _]| source.inverse(point))
    }

    fn is_near(&self, point: Point) -> bool {
        self.clamp(point) == point
    }

    /// The nearest point of the surroundings. Where nothing is projected, nothing needs cutting.
    fn clamp(&self, point: Point) -> Point {
        let [least, most] = self.surroundings;
        match self.reprojection.projections() {
            Some(_) => [0, 1].map(|axis| point[axis].max(least[axis]).min(most[axis])),
            None => point,
        }
    }

    fn cells(&self, points: impl Iterator<Item = Point>) -> Vec<Point> {
        let cells = points.map(|point| self.target.cell_at(self.reprojection.project(point)));
        cells.filter(|cell| cell.iter().all(|position| position.abs() < MAX_POSITION)).collect()
    }
}
