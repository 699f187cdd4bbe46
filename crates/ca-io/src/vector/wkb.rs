//! Well-known binary geometry (ISO 13249-3), read without trusting the counts in it.

use std::f64::consts::TAU;

use super::shape::{FillRule, Shape};
use crate::affine::Point;

/// No real geometry has collections nested this deep.
const MAX_DEPTH: usize = 16;
/// Arcs become straight segments of at most this angle, which stray from them by 0.004% of the radius.
const ARC_STEP: f64 = TAU / 360.0;

/// `None` if it is malformed.
pub(super) fn read(bytes: &[u8]) -> Option<Vec<Shape>> {
    Reader { bytes, little_endian: true, dimensions: 2 }.geometry(0)
}

struct Reader<'a> {
    bytes: &'a [u8],
    little_endian: bool,
    dimensions: usize,
}

impl Reader<'_> {
    fn geometry(&mut self, depth: usize) -> Option<Vec<Shape>> {
        self.little_endian = self.take::<1>().filter(|_| depth < MAX_DEPTH)? == [1];
        let code = self.count()?;
        // PostGIS's dialect marks heights, measures and a system's code by the top three bits.
        let kind = code & 0x1fff_ffff;
        self.dimensions = [2, 3, 3, 4].get(kind as usize / 1000)? + (code >> 30).count_ones() as usize;
        if code & 0x2000_0000 != 0 {
            self.count()?;
        }
        let shape = match kind % 1000 {
            1 => Shape::Point(self.point()?),
            2 => Shape::Line(self.path()?),
            3 | 17 => Shape::Polygon(
                (0..self.count()?).map(|_| self.path()).collect::<Option<_>>()?,
                FillRule::EvenOdd,
            ),
            4..=7 | 11 | 12 | 15 | 16 => return self.parts(depth),
            8 => {
                Shape::Line(self.path()?.array_windows().step_by(2).flat_map(|&points| arc(points)).collect())
            }
            9 => Shape::Line(self.parts(depth)?.iter().flat_map(Shape::points).copied().collect()),
            10 => {
                let rings = self.parts(depth)?.into_iter().map(|ring| ring.points().copied().collect());
                Shape::Polygon(rings.collect(), FillRule::EvenOdd)
            }
            _ => return None,
        };
        Some(vec![shape])
    }

    fn parts(&mut self, depth: usize) -> Option<Vec<Shape>> {
        let parts: Option<Vec<_>> = (0..self.count()?).map(|_| self.geometry(depth + 1)).collect();
        Some(parts?.into_iter().flatten().collect())
    }

    /// The next bytes, lowest first.
    fn take<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (&(mut taken), rest) = self.bytes.split_first_chunk::<N>()?;
        self.bytes = rest;
        if !self.little_endian {
            taken.reverse();
        }
        Some(taken)
    }

    fn count(&mut self) -> Option<u32> {
        self.take().map(u32::from_le_bytes)
    }

    fn point(&mut self) -> Option<Point> {
        let point = [self.take()?, self.take()?].map(f64::from_le_bytes);
        self.bytes = self.bytes.get(8 * (self.dimensions - 2)..)?;
        Some(point)
    }

    fn path(&mut self) -> Option<Vec<Point>> {
        (0..self.count()?).map(|_| self.point()).collect()
    }
}

/// Points along the circle that runs from the first point through the second to the third.
fn arc([start, middle, end]: [Point; 3]) -> Vec<Point> {
    let [b, c] = [middle, end].map(|point| [point[0] - start[0], point[1] - start[1]]);
    let [b_squared, c_squared] = [b, c].map(|[x, y]| x * x + y * y);
    let cross = b[0] * c[1] - b[1] * c[0];
    // The centre, from the start. A whole circle has the middle point opposite.
    let centre = if start == end {
        b.map(|length| length / 2.0)
    } else if cross.abs() > 1e-9 * (b_squared + c_squared) {
        [c[1] * b_squared - b[1] * c_squared, b[0] * c_squared - c[0] * b_squared]
            .map(|part| part / (2.0 * cross))
    } else {
        return vec![start, middle, end];
    };
    let radius = centre[0].hypot(centre[1]);
    let [from, to] = [[0.0; 2], c].map(|point| (point[1] - centre[1]).atan2(point[0] - centre[0]));
    let anticlockwise = if start == end { TAU } else { (to - from).rem_euclid(TAU) };
    let sweep = if cross < 0.0 { anticlockwise - TAU } else { anticlockwise };
    let steps = (sweep.abs() / ARC_STEP).ceil();
    let between = (1..steps as usize).map(|step| {
        let (sin, cos) = (from + sweep * step as f64 / steps).sin_cos();
        [start[0] + centre[0] + radius * cos, start[1] + centre[1] + radius * sin]
    });
    [start].into_iter().chain(between).chain([end]).collect()
}
