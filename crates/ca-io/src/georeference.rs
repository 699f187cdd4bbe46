//! Where a raster's cells lie on the ground.

use std::ops::Range;
use std::sync::Arc;

use ca_core::{CellShape, Grid};
use ndarray::Array2;

use crate::affine::{Affine, Point};
use crate::crs::{Crs, Projection, Reprojection};
use crate::error::Result;
use crate::ground;
use crate::window::Window;

/// Grids whose corners are within this share of a cell are the same grid.
pub(crate) const TOLERANCE: f64 = 0.01;
/// A projection whose lengths and areas are within this share of those on the ground is taken at its word.
const MAX_DISTORTION: f64 = 0.01;
/// Cells are measured at this many places along each side to find whether there is distortion, and then to follow it.
const SAMPLES: [usize; 2] = [5, 33];

/// A raster's size, position and coordinate system.
///
/// Arrays that go with it have row 0 in the north. A file stored south-up is turned over when read, and turned
/// back when written with its georeference.
///
/// ```
/// use ca_io::Georeference;
///
/// let arc_second = 1.0 / 3600.0;
/// let transform = [10.0, arc_second, 0.0, 60.0, 0.0, -arc_second];
/// let grid = Georeference::new(2, 2, transform, Some("EPSG:4326".parse()?))?.grid()?;
/// assert_eq!((grid.cell_width(0) * 10.0).round(), 155.0);
/// # Ok::<(), ca_io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Georeference {
    shape: (usize, usize),
    /// As the file has it.
    stored: Affine,
    pub(crate) south_up: bool,
    pub(crate) crs: Option<Crs>,
    /// If it is a chunk, the whole region in coarse cells.
    pub(crate) region: Option<Arc<Self>>,
}

impl Georeference {
    /// A grid of `rows` by `cols` cells. `transform` is in GDAL's order: for a north-up grid,
    /// `[west, cell width, 0, north, 0, -cell height]` in the units of `crs`.
    ///
    /// # Errors
    /// If the grid is empty, or the transform is not finite or gives cells no area.
    pub fn new(rows: usize, cols: usize, transform: [f64; 6], crs: Option<Crs>) -> Result<Self> {
        let stored = Affine(transform);
        if rows == 0 || cols == 0 || !stored.is_invertible() {
            let value = format!("{rows} rows by {cols} columns at {transform:?}");
            return Err(ca_core::Error::setting("grid", value, "finite, with cells that have an area").into());
        }
        let south_up = stored != Affine::IDENTITY && !stored.is_rotated() && transform[5] > 0.0;
        Ok(Self { shape: (rows, cols), stored, south_up, crs, region: None })
    }

    /// `(rows, columns)`.
    pub fn shape(&self) -> (usize, usize) {
        self.shape
    }

    /// The transform as GDAL reports it. A file with no position has `[0, 1, 0, 0, 0, 1]`.
    pub fn transform(&self) -> [f64; 6] {
        self.stored.0
    }

    /// The `[x, y]` of the middle of the cell at `(row, column)`, with row 0 in the north.
    pub fn centre_of(&self, (row, col): (usize, usize)) -> [f64; 2] {
        self.locate([col as f64 + 0.5, row as f64 + 0.5])
    }

    /// The `(row, column)` of the cell that holds the point `[x, y]`, unless it is off the grid.
    pub fn cell_holding(&self, point: [f64; 2]) -> Option<(usize, usize)> {
        let [col, row] = self.cell_at(point);
        let index = |place: f64, size: usize| (0.0..size as f64).contains(&place).then_some(place as usize);
        index(row, self.shape.0).zip(index(col, self.shape.1))
    }

    /// The coordinate system, if the file names one.
    pub fn crs(&self) -> Option<&Crs> {
        self.crs.as_ref()
    }

    /// Whether the file says where its cells lie.
    pub fn is_located(&self) -> bool {
        self.stored != Affine::IDENTITY
    }

    /// Whether coordinates are longitude and latitude. With no coordinate system, they are taken to be if they
    /// fit that range and cells are under a tenth of a unit wide.
    pub fn is_in_degrees(&self) -> bool {
        let on_globe = |[x, y]: Point| x.abs() <= 361.0 && y.abs() <= 91.0;
        match &self.crs {
            Some(crs) => crs.metres_per_unit().is_none() && self.is_located(),
            None => {
                self.stored.cell_size()[0] < 0.1
                    && self.corners().map(|c| self.locate(c)).into_iter().all(on_globe)
            }
        }
    }

    /// Whether the projection makes any cell's sides or area differ from those on the ground by over 1%.
    pub fn is_distorted(&self) -> bool {
        let nominal = self.nominal_cell();
        let differs = |cell: &CellShape| {
            let ratios =
                [cell.width / nominal.width, cell.height / nominal.height, cell.area() / nominal.area()];
            ratios.into_iter().any(|ratio| (ratio - 1.0).abs() > MAX_DISTORTION)
                || (cell.shear - nominal.shear).abs() > MAX_DISTORTION * cell.height
        };
        !self.is_in_degrees() && self.sample_cells(SAMPLES[0]).iter().any(differs)
    }

    /// The grid with its cells in metres on the ground.
    ///
    /// Cells in degrees, or on a [distorted](Georeference::is_distorted) projection, are measured on the WGS 84
    /// ellipsoid. Otherwise only feet are converted. With no coordinate system, other units are taken to be metres.
    ///
    /// # Errors
    /// If the grid is past [`Grid`]'s limits or runs over a pole.
    pub fn grid(&self) -> Result<Grid> {
        Ok(self.with_its_extent(self.measured_grid()?))
    }

    /// A grid of another `shape` that stands for this one, whatever its size: its cells are all as the middle one is, and it has
    /// the same extent.
    ///
    /// # Errors
    /// If `shape` is past [`Grid`]'s limits.
    pub fn typical_grid(&self, (rows, cols): (usize, usize)) -> ca_core::Result<Grid> {
        Ok(self.with_its_extent(Grid::with_shapes(
            rows,
            cols,
            Array2::from_elem((1, 1), self.middle_cell()),
        )?))
    }

    fn with_its_extent(&self, grid: Grid) -> Grid {
        let Some(degrees) = self.degrees() else { return grid };
        let corners = self.corners().map(degrees);
        let extreme = |axis: usize, pick: fn(f64, f64) -> f64| {
            corners.iter().map(|corner| corner[axis]).fold(f64::NAN, pick)
        };
        let extent = [extreme(0, f64::min), extreme(1, f64::min), extreme(0, f64::max), extreme(1, f64::max)];
        if extent.iter().all(|side| side.is_finite()) { grid.with_extent(extent) } else { grid }
    }

    fn measured_grid(&self) -> Result<Grid> {
        let (rows, cols) = self.frame()?.shape();
        let [width, height] = self.stored.cell_size();
        if self.is_in_degrees() {
            let mut latitudes = self.corners().into_iter().map(|corner| self.locate(corner)[1]);
            if let Some(latitude) = latitudes.find(|latitude| latitude.abs() > 90.0 + height) {
                let expected = "within 90 degrees of the equator; the coordinate system is probably wrong";
                return Err(ca_core::Error::setting("latitude", latitude, expected).into());
            }
            if !self.stored.is_rotated() {
                let at_row = |row: f64| ground::metres_per_degree(self.locate([0.0, row])[1]);
                let widths = (0..rows).map(|row| width * at_row(row as f64 + 0.5)[0]).collect();
                return Ok(Grid::with_row_widths(widths, cols, height * at_row(rows as f64 / 2.0)[1])?);
            }
        } else if !self.is_distorted() {
            return Ok(Grid::with_shapes(rows, cols, Array2::from_elem((1, 1), self.nominal_cell()))?);
        }
        let mut cells = self.sample_cells(SAMPLES[1]);
        let is_alike = |a: &CellShape, b: &CellShape| {
            [a.width - b.width, a.height - b.height, a.shear - b.shear]
                .iter()
                .all(|gap| gap.abs() < 1e-5 * a.height)
        };
        if cells.rows().into_iter().all(|row| row.iter().all(|cell| is_alike(cell, &row[0]))) {
            cells = cells.slice_move(ndarray::s![.., ..1]);
        }
        Ok(Grid::with_shapes(rows, cols, cells)?)
    }

    /// The middle cell in metres, measured as [`Georeference::grid`] does, for a grid of any size.
    pub fn middle_cell(&self) -> CellShape {
        let is_measured = self.is_in_degrees() || self.is_distorted();
        if is_measured { self.sample_cells(3)[(1, 1)] } else { self.nominal_cell() }
    }

    /// The direction of north at the middle of a picture of the grid, in degrees clockwise from the top; `None` if the
    /// grid has no position. It is true north if the projection can be computed, and otherwise the direction of its y axis.
    ///
    /// ```
    /// // Three degrees east of the central meridian, at 60 degrees north, meridians lean west by 3 sin 60.
    /// let transform = [667_200.0, 100.0, 0.0, 6_655_300.0, 0.0, -100.0];
    /// let place = ca_io::Georeference::new(2, 2, transform, Some("EPSG:32631".parse()?))?;
    /// assert!((place.north().unwrap() + 2.6).abs() < 0.05);
    /// # Ok::<(), ca_io::Error>(())
    /// ```
    pub fn north(&self) -> Option<f64> {
        let degrees = self.degrees();
        let at = |cell| degrees.as_ref().map_or_else(|| self.locate(cell), |degrees| degrees(cell));
        let [col, row] = [self.shape.1, self.shape.0].map(|cells| cells as f64 / 2.0);
        let [middle, right, below] = [[col, row], [col + 1.0, row], [col, row + 1.0]].map(at);
        let local = Affine([
            0.0,
            right[0] - middle[0],
            below[0] - middle[0],
            0.0,
            right[1] - middle[1],
            below[1] - middle[1],
        ]);
        let [cols, rows] = local.invert([0.0, 1.0]);
        let cell = self.middle_cell();
        let angle = (cols * cell.width).atan2(-rows * cell.height).to_degrees();
        (self.is_located() && angle.is_finite()).then_some(angle)
    }

    /// A cell as the coordinates give it, in metres.
    fn nominal_cell(&self) -> CellShape {
        let [_, a, b, _, c, d] = self.north_up().0.map(|length| length * self.metres_per_unit());
        ground::cell_shape([a, c, 0.0], [b, d, 0.0])
    }

    /// Cells on the ground, `count` by `count` from the first to the last. One that is off the globe is nominal.
    fn sample_cells(&self, count: usize) -> Array2<CellShape> {
        let Some(degrees) = self.degrees() else { return Array2::from_elem((1, 1), self.nominal_cell()) };
        let along = |index: usize, cells: usize| 0.5 + (index * (cells - 1)) as f64 / (count - 1) as f64;
        Array2::from_shape_fn((count, count), |(down, across)| {
            let (col, row) = (along(across, self.shape.1), along(down, self.shape.0));
            let [west, east, north, south] =
                [[col - 0.5, row], [col + 0.5, row], [col, row - 0.5], [col, row + 0.5]]
                    .map(|cell| ground::geocentric(degrees(cell)));
            let cell = ground::cell_shape(ground::step(west, east), ground::step(north, south));
            if cell.area() > 0.0 { cell } else { self.nominal_cell() }
        })
    }

    /// A function from columns and rows to longitude and latitude, if those can be computed.
    pub(crate) fn degrees(&self) -> Option<impl Fn(Point) -> Point + Sync> {
        let projection = match self.is_in_degrees() {
            true => None,
            false => Some(Projection::new(self.crs().filter(|_| self.is_located())?)?),
        };
        Some(move |cell| {
            let point = self.locate(cell);
            projection.as_ref().map_or(point, |projection| projection.inverse(point))
        })
    }

    /// The same extent and north-west corner, in cells about `metres` square on the ground.
    ///
    /// # Errors
    /// If `metres` is not positive and finite.
    pub fn with_cell_size(&self, metres: f64) -> Result<Self> {
        if !(metres.is_finite() && metres > 0.0) {
            return Err(ca_core::Error::setting("cell_size", metres, "a positive number of metres").into());
        }
        let (rows, cols) = (self.shape.0 as f64, self.shape.1 as f64);
        let cell = self.middle_cell();
        let [across, down] = [cell.width, cell.height].map(|side| metres / side);
        let [x, a, b, y, c, d] = self.north_up().0;
        let count = |cells: f64| (cells - TOLERANCE).ceil().max(1.0) as usize;
        let transform = [x, a * across, b * down, y, c * across, d * down];
        Self::new(count(rows / down), count(cols / across), transform, self.crs.clone())
    }

    /// The smallest part of this grid that holds all of `other` that it overlaps, if it overlaps any.
    pub fn cropped_to(&self, other: &Self) -> Option<Self> {
        let reprojection = self.reprojection_from(other);
        let position = |cell| self.cell_at(reprojection.apply(other.locate(cell)));
        let Window { rows, cols } = Window::whole(other.shape).project(position, -TOLERANCE, self.shape);
        self.part([cols.start as f64, rows.start as f64], (rows.len(), cols.len())).ok()
    }

    /// These `rows` and `cols` of the grid, counted from the north-west. A layer that is laid on the chunk need only overlap the
    /// whole grid.
    ///
    /// # Errors
    /// If there is no such cell.
    pub fn chunk(&self, rows: Range<usize>, cols: Range<usize>) -> Result<Self> {
        let [x, a, b, y, c, d] = self.north_up().0;
        let coarse = (self.shape.0.min(1000), self.shape.1.min(1000));
        let [down, across] = [self.shape.0 as f64 / coarse.0 as f64, self.shape.1 as f64 / coarse.1 as f64];
        let transform = [x, a * across, b * down, y, c * across, d * down];
        let region = Self::new(coarse.0, coarse.1, transform, self.crs.clone())?;
        let chunk = self.part([cols.start as f64, rows.start as f64], (rows.len(), cols.len()))?;
        Ok(Self { region: Some(Arc::new(region)), ..chunk })
    }

    /// Whether it was made by [`Georeference::chunk`].
    pub fn is_chunk(&self) -> bool {
        self.region.is_some()
    }

    /// How this grid differs from `other` by more than a hundredth of a cell: the property and both values.
    ///
    /// A grid that lacks a coordinate system, or a position, is taken to have the other's.
    pub fn difference(&self, other: &Self) -> Option<String> {
        let size = |place: &Self| format!("{} rows by {} columns", place.shape.0, place.shape.1);
        let unequal = || format!("has {}, not {}", size(self), size(other));
        self.lattice_difference(other).or_else(|| (self.shape != other.shape).then(unequal)).or_else(|| {
            let ([x, y], [other_x, other_y]) = (self.locate([0.0; 2]), other.locate([0.0; 2]));
            (self.offset_of(other) != Some([0, 0]))
                .then(|| format!("has its corner at ({x}, {y}), not ({other_x}, {other_y})"))
        })
    }

    /// Why `other`'s cells are not among this grid's cells, continued without end.
    pub(crate) fn lattice_difference(&self, other: &Self) -> Option<String> {
        if self.offset_of(other).is_some() || !(self.is_located() && other.is_located()) {
            return None;
        }
        let moved = self.reprojection_from(other).apply(other.locate([0.0; 2]));
        let [width, height] = self.stored.cell_size();
        let [other_width, other_height] = other.stored.cell_size();
        let ([x, y], [other_x, other_y]) = (self.locate([0.0; 2]), other.locate([0.0; 2]));
        let stays = (moved[0] - other_x).hypot(moved[1] - other_y) <= TOLERANCE * other_width;
        let drift = ((width / other_width - 1.0) * other.shape.1 as f64)
            .hypot((height / other_height - 1.0) * other.shape.0 as f64);
        Some(match self.crs().zip(other.crs()) {
            Some((crs, other_crs)) if !stays => format!("is in {crs}, not {other_crs}"),
            _ if drift > TOLERANCE => {
                format!("has cells of {width} by {height}, not {other_width} by {other_height}")
            }
            _ if self.stored.is_rotated() || other.stored.is_rotated() => {
                format!("has the transform {:?}, not {:?}", self.stored.0, other.stored.0)
            }
            _ => format!("has its corner at ({x}, {y}), not ({other_x}, {other_y})"),
        })
    }

    /// The `[column, row]` here of `other`'s first cell, if all its cells coincide with cells of this grid.
    pub(crate) fn offset_of(&self, other: &Self) -> Option<[isize; 2]> {
        if !(self.is_located() && other.is_located()) {
            return (self.shape == other.shape).then_some([0, 0]);
        }
        let reprojection = self.reprojection_from(other);
        let here = |corner| self.cell_at(reprojection.apply(other.locate(corner)));
        let offset = here([0.0; 2]).map(f64::round);
        let coincides = |corner: Point| {
            (0..2).all(|axis| (here(corner)[axis] - corner[axis] - offset[axis]).abs() <= TOLERANCE)
        };
        other
            .corners()
            .into_iter()
            .all(coincides)
            .then(|| offset.map(|cells| cells.clamp(-1e9, 1e9) as isize))
    }

    /// The way from `other`'s coordinates to this grid's.
    pub(crate) fn reprojection_from(&self, other: &Self) -> Reprojection {
        Reprojection::new(other.crs(), Some(other.centre()), self.crs(), self.centre())
    }

    /// The coordinates of the middle.
    pub(crate) fn centre(&self) -> Point {
        self.locate([self.shape.1 as f64 / 2.0, self.shape.0 as f64 / 2.0])
    }

    /// `shape` cells of this grid, continued without end, from the column and row `corner`.
    pub(crate) fn part(&self, corner: Point, (rows, cols): (usize, usize)) -> Result<Self> {
        Self::new(rows, cols, self.north_up().starting_at(corner).0, self.crs.clone())
    }

    /// The grid in cells of no particular size, to check shapes and limits by.
    pub(crate) fn frame(&self) -> Result<Grid> {
        Ok(Grid::new(self.shape.0, self.shape.1, 1.0, 1.0)?)
    }

    /// The coordinates of a position given in columns and rows.
    pub(crate) fn locate(&self, cell: Point) -> Point {
        self.north_up().apply(cell)
    }

    /// The position of coordinates, in columns and rows.
    pub(crate) fn cell_at(&self, point: Point) -> Point {
        self.north_up().invert(point)
    }

    /// The extent and coordinate system in words.
    pub(crate) fn describe_extent(&self) -> String {
        let ([west, north], [east, south]) = (self.locate([0.0; 2]), self.locate(self.corners()[3]));
        let crs = self.crs().map_or("no stated coordinate system".to_owned(), Crs::to_string);
        format!("x {west:.2} to {east:.2}, y {south:.2} to {north:.2} in {crs}")
    }

    fn metres_per_unit(&self) -> f64 {
        self.crs.as_ref().and_then(Crs::metres_per_unit).unwrap_or(1.0)
    }

    pub(crate) fn north_up(&self) -> Affine {
        if self.south_up { self.stored.flipped(self.shape.0) } else { self.stored }
    }

    pub(crate) fn corners(&self) -> [Point; 4] {
        let (rows, cols) = (self.shape.0 as f64, self.shape.1 as f64);
        [[0.0, 0.0], [cols, 0.0], [0.0, rows], [cols, rows]]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(cols: usize, west: f64, cell: f64, crs: &str) -> Georeference {
        Georeference::new(4, cols, [west, cell, 0.0, 30.0, 0.0, -cell], crs.parse().ok()).unwrap()
    }

    #[test]
    fn a_difference_names_the_property_and_both_values() {
        let map = place(4, 600.0, 30.0, "32650");
        let differs = |other: Georeference| other.difference(&map).unwrap_or_default();
        assert_eq!(differs(place(4, 615.0, 30.0, "32650")), "has its corner at (615, 30), not (600, 30)");
        assert_eq!(differs(place(4, 630.0, 30.0, "32650")), "has its corner at (630, 30), not (600, 30)");
        assert_eq!(
            differs(place(5, 600.0, 30.0, "32650")),
            "has 4 rows by 5 columns, not 4 rows by 4 columns"
        );
        assert_eq!(differs(place(4, 600.0, 25.0, "32650")), "has cells of 25 by 25, not 30 by 30");
        assert_eq!(differs(place(4, 600.0, 30.0, "32649")), "is in EPSG:32649, not EPSG:32650");
        assert_eq!(differs(place(4, 600.2, 30.0, "none")), "");
    }

    #[test]
    fn feet_and_degrees_become_metres() {
        let feet = place(2, 0.0, 100.0, "2263").grid().unwrap();
        assert!((feet.cell_height() - 30.480_061).abs() < 1e-6);
        // A degree at 30 degrees north is 96,486 m by 110,852 m.
        for crs in ["4326", "none"] {
            let hectares = place(2, 114.0, 0.00027, crs).grid().unwrap().cell_area(0) / 1e4;
            assert!((hectares / (96_486.0 * 110_852.0 * 0.00027 * 0.00027 / 1e4) - 1.0).abs() < 1e-4);
        }
    }
}
