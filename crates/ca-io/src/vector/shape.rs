//! Geometry as plain lists of points.

use geo_types::{Geometry, LineString, Polygon};

use crate::affine::Point;

#[derive(Clone, Debug)]
pub(super) enum Shape {
    Point(Point),
    Line(Vec<Point>),
    /// Rings in any order.
    Polygon(Vec<Vec<Point>>, FillRule),
}

/// Which points are inside a polygon's rings.
#[derive(Clone, Copy, Debug)]
pub(super) enum FillRule {
    /// Those that an odd number of rings go round.
    EvenOdd,
    /// Those that more rings go round one way than the other. A shapefile tells inner rings only by direction.
    NonZero,
}

impl Shape {
    pub(super) fn from_geometry(geometry: Geometry) -> Vec<Self> {
        let points = |line: &LineString| line.coords().map(|point| [point.x, point.y]).collect::<Vec<_>>();
        let rings = |polygon: &Polygon| {
            Self::Polygon(
                [polygon.exterior()].into_iter().chain(polygon.interiors()).map(points).collect(),
                FillRule::EvenOdd,
            )
        };
        match geometry {
            Geometry::Point(point) => vec![Self::Point(point.into())],
            Geometry::MultiPoint(parts) => parts.into_iter().map(|point| Self::Point(point.into())).collect(),
            Geometry::Line(line) => vec![Self::Line(points(&line.into()))],
            Geometry::LineString(line) => vec![Self::Line(points(&line))],
            Geometry::MultiLineString(parts) => parts.iter().map(|line| Self::Line(points(line))).collect(),
            Geometry::Rect(rectangle) => vec![rings(&rectangle.into())],
            Geometry::Triangle(triangle) => vec![rings(&triangle.into())],
            Geometry::Polygon(polygon) => vec![rings(&polygon)],
            Geometry::MultiPolygon(parts) => parts.iter().map(rings).collect(),
            Geometry::GeometryCollection(parts) => parts.into_iter().flat_map(Self::from_geometry).collect(),
        }
    }

    fn paths(&self) -> impl Iterator<Item = &[Point]> {
        let (single, rings): (_, &[_]) = match self {
            Self::Point(point) => (Some(std::slice::from_ref(point)), &[]),
            Self::Line(points) => (Some(points.as_slice()), &[]),
            Self::Polygon(rings, _) => (None, rings),
        };
        single.into_iter().chain(rings.iter().map(Vec::as_slice))
    }

    pub(super) fn points(&self) -> impl Iterator<Item = &Point> {
        self.paths().flatten()
    }

    /// Its straight pieces. A point is one of no length, and rings are closed.
    pub(super) fn segments(&self) -> impl Iterator<Item = [Point; 2]> {
        self.paths().flat_map(|path| {
            let closing = path.last().zip(path.first()).filter(|_| !matches!(self, Self::Line(_)));
            path.windows(2).map(|pair| [pair[0], pair[1]]).chain(closing.map(|(&last, &first)| [last, first]))
        })
    }
}

/// The point a `share` of the way along a segment.
pub(super) fn along([from, to]: [Point; 2], share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

/// The shares of a segment between which it lies on a grid of this shape.
pub(super) fn clip([from, to]: [Point; 2], (rows, cols): (usize, usize)) -> Option<[f64; 2]> {
    let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
    for (axis, size) in [cols as f64, rows as f64].into_iter().enumerate() {
        let run = to[axis] - from[axis];
        if run != 0.0 {
            let (near, far) = (-from[axis] / run, (size - from[axis]) / run);
            (enter, leave) = (enter.max(near.min(far)), leave.min(near.max(far)));
        } else if !(0.0..size).contains(&from[axis]) {
            return None;
        }
    }
    (enter < leave).then_some([enter, leave])
}
