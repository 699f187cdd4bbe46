//! The linear link between cells and coordinates.

/// `[x, y]`, or `[column, row]` counted from the outer corner of the first cell.
pub(crate) type Point = [f64; 2];

/// Six coefficients in GDAL's order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine(pub(crate) [f64; 6]);

impl Affine {
    pub(crate) const IDENTITY: Self = Self([0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);

    pub(crate) fn apply(self, [col, row]: Point) -> Point {
        let t = self.0;
        [t[0] + col * t[1] + row * t[2], t[3] + col * t[4] + row * t[5]]
    }

    pub(crate) fn invert(self, [x, y]: Point) -> Point {
        let t = self.0;
        let (x, y) = (x - t[0], y - t[3]);
        [(x * t[5] - y * t[2]) / self.determinant(), (y * t[1] - x * t[4]) / self.determinant()]
    }

    pub(crate) fn is_invertible(self) -> bool {
        self.0.iter().all(|value| value.is_finite()) && self.determinant().is_normal()
    }

    /// The same cells, counted from `corner`.
    pub(crate) fn starting_at(mut self, corner: Point) -> Self {
        [self.0[0], self.0[3]] = self.apply(corner);
        self
    }

    /// The same `rows` rows in the opposite order.
    pub(crate) fn flipped(self, rows: usize) -> Self {
        let t = self.starting_at([0.0, rows as f64]).0;
        Self([t[0], t[1], 0.0 - t[2], t[3], t[4], -t[5]])
    }

    /// The width and height of a cell.
    pub(crate) fn cell_size(self) -> Point {
        [self.0[1].hypot(self.0[4]), self.0[2].hypot(self.0[5])]
    }

    pub(crate) fn is_rotated(self) -> bool {
        self.0[2] != 0.0 || self.0[4] != 0.0
    }

    fn determinant(self) -> f64 {
        self.0[1] * self.0[5] - self.0[2] * self.0[4]
    }
}

/// The lowest and highest coordinates, passing over NaN.
pub(crate) fn bounds(points: impl Iterator<Item = Point>) -> [Point; 2] {
    points.fold([[f64::INFINITY; 2], [f64::NEG_INFINITY; 2]], |[low, high], point| {
        [[0, 1].map(|axis| low[axis].min(point[axis])), [0, 1].map(|axis| high[axis].max(point[axis]))]
    })
}
