//! Landscape indices of one class, as FRAGSTATS defines them.

use std::ops::Range;

use ca_core::{CellShape, Patches, row_major};
use ndarray::{Array2, ArrayView2, Axis, Zip, aview1, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::nearest::nearest_neighbours;
use crate::{ClassSet, Connectivity, Grid, NODATA, Result, ratio, share};

/// The values of a *mask*, a map of one class. Only these two differ in just the lowest bit.
pub(crate) const OUTSIDE: u8 = 0;
pub(crate) const INSIDE: u8 = 1;

/// The mask of `classes` along a line of a map. Unlike a look-up, a comparison with each vectorises.
pub(crate) fn mask_of(line: &[u8], classes: &[u8]) -> Vec<u8> {
    let mut mask: Vec<u8> =
        line.iter().map(|&class| if class == NODATA { NODATA } else { OUTSIDE }).collect();
    for &wanted in classes {
        mask.iter_mut().zip(line).for_each(|(value, &class)| *value |= u8::from(class == wanted));
    }
    mask
}

/// The pattern of one class (McGarigal et al. 2012, FRAGSTATS 4). Nodata is no part of the landscape.
///
/// ```
/// use ca_metrics::{Connectivity, Grid, LandscapeIndices};
/// use ndarray::array;
///
/// let map = array![[1, 1, 0, 0, 1], [1, 1, 0, 0, 0]];
/// let (grid, urban) = (Grid::new(2, 5, 30.0, 30.0)?, [1].into_iter().collect());
/// let indices = LandscapeIndices::new(map.view(), &grid, &urban, Connectivity::Eight)?;
/// assert_eq!(indices.patches, 2);
/// assert_eq!(indices.largest_patch_index, Some(40.0));
/// assert_eq!(indices.mean_nearest_neighbour, Some(90.0));
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LandscapeIndices {
    /// The cells of the class.
    pub cells: u64,
    /// NP: the number of patches.
    pub patches: u64,
    /// LPI: the largest patch as a percentage of the valid area. `None` with no valid cell.
    pub largest_patch_index: Option<f64>,
    /// SHAPE_MN: the mean of each patch's perimeter over the least possible for its number of cells. Where cells
    /// are not square, that least perimeter is a square's, as in pylandstats. `None` with no patch.
    pub mean_shape_index: Option<f64>,
    /// ENN_MN: the mean of each patch's distance to the nearest other, in metres between cell centres. `None`
    /// with fewer than two patches.
    pub mean_nearest_neighbour: Option<f64>,
    /// ED: metres of edge per hectare of valid area. Sides on nodata or the map's border are not edge. `None` with
    /// no valid cell.
    pub edge_density: Option<f64>,
    /// AI: sides shared within the class, as a percentage of the most possible. `None` with fewer than two cells.
    pub aggregation_index: Option<f64>,
    /// COHESION, from 0 (single cells) to 100 (the class fills the map). `None` with no patch, or one valid cell.
    pub cohesion: Option<f64>,
}

impl LandscapeIndices {
    /// Measures the cells of `map` that are in any of `classes`, taken as one class.
    ///
    /// `connectivity` decides what a patch is. Perimeters and edges always follow the four sides of cells.
    ///
    /// # Errors
    /// If the map does not fit the grid.
    pub fn new(
        map: ArrayView2<'_, u8>,
        grid: &Grid,
        classes: &ClassSet,
        connectivity: Connectivity,
    ) -> Result<Self> {
        grid.check("the map", map.dim())?;
        let classes = Vec::from_iter(classes.iter());
        let mut mask = Array2::zeros(map.dim());
        Zip::from(mask.rows_mut()).and(map.rows()).par_for_each(|mut mask, line| {
            mask.assign(&aview1(&mask_of(&row_major(line.insert_axis(Axis(0))), &classes)));
        });
        Self::of_mask(mask.view(), grid, connectivity)
    }

    pub(crate) fn of_mask(mask: ArrayView2<'_, u8>, grid: &Grid, connectivity: Connectivity) -> Result<Self> {
        let patches = Patches::find(mask, connectivity, |&value| value == INSIDE)?;
        let extent = Extent::new(mask, grid);
        let cells: u64 = patches.sizes().iter().copied().map(u64::from).sum();
        let square = (0..grid.rows()).map(|row| grid.row_shape(row)).all(|cell| {
            (cell.width / cell.height - 1.0).abs() <= 1e-3 && cell.shear.abs() <= 1e-3 * cell.height
        });

        let mut largest = 0.0_f64;
        let mut shape = 0.0;
        let mut sides = 0;
        let mut weighted_sides = 0.0;
        for (outline, &size) in outlines(&patches, grid).into_iter().zip(patches.sizes()) {
            largest = largest.max(outline.area);
            shape += if square {
                outline.sides as f64 / least_sides(size.into()) as f64
            } else {
                outline.metres / (4.0 * outline.area.sqrt())
            };
            sides += outline.sides;
            weighted_sides += outline.sides as f64 * f64::from(size).sqrt();
        }
        let count = patches.len() as f64;
        let cohesion = ratio(sides as f64, weighted_sides)
            .and_then(|loose| ratio(100.0 * (1.0 - loose), 1.0 - 1.0 / (extent.cells as f64).sqrt()));
        Ok(Self {
            cells,
            patches: patches.len() as u64,
            largest_patch_index: ratio(100.0 * largest, extent.area),
            mean_shape_index: ratio(shape, count),
            mean_nearest_neighbour: nearest_neighbours(&patches, grid, connectivity)
                .map(|all| all.iter().sum::<f64>() / count),
            edge_density: ratio(10_000.0 * extent.edge, extent.area),
            aggregation_index: share(100 * (4 * cells - sides), 4 * cells - least_sides(cells)),
            cohesion,
        })
    }

    /// Deep-CA's similarity of this simulated pattern to the `observed` one: 1 minus the mean of four differences.
    ///
    /// Those in patches, mean shape and mean nearest neighbour are relative to the observed value; that in the
    /// largest patch is in percentage points over 100. It is 1 at best, has no lower bound, and is `None` if
    /// either map has fewer than two patches. Like Kappa it is high for any model, since most patches were there at the
    /// start.
    pub fn similarity_to(&self, observed: &Self) -> Option<f64> {
        let relative = |simulated: f64, observed: f64| ratio((simulated - observed).abs(), observed);
        let differences = relative(self.patches as f64, observed.patches as f64)?
            + relative(self.mean_shape_index?, observed.mean_shape_index?)?
            + relative(self.mean_nearest_neighbour?, observed.mean_nearest_neighbour?)?
            + (self.largest_patch_index? - observed.largest_patch_index?).abs() / 100.0;
        Some(1.0 - differences / 4.0)
    }
}

/// The shortest perimeter that so many cells can have: `2 ceil(2 sqrt(cells))`.
fn least_sides(cells: u64) -> u64 {
    (4 * cells).checked_sub(1).map_or(0, |below| 2 * (below.isqrt() + 1))
}

/// A patch's area, and its perimeter with holes, nodata and the border counted.
#[derive(Clone, Copy, Default)]
struct Outline {
    area: f64,
    metres: f64,
    sides: u64,
}

fn outlines(patches: &Patches, grid: &Grid) -> Vec<Outline> {
    let mut outlines = vec![Outline::default(); patches.len()];
    for row in 0..grid.rows() {
        let mut above = patches.row(row.wrapping_sub(1));
        for run in patches.row(row) {
            let cols = run.cols();
            above = &above[above.iter().take_while(|other| other.cols().end <= cols.start).count()..];
            let touching = above.iter().map(|other| other.cols()).take_while(|other| other.start < cols.end);
            let shared: usize =
                touching.map(|other| other.end.min(cols.end) - other.start.max(cols.start)).sum();
            let outline = &mut outlines[run.patch()];
            let middle = cols.start + cols.len() / 2;
            let cell = grid.cell_shape((row, middle));
            let both_widths = cell.width + grid.cell_shape((row.saturating_sub(1), middle)).width;
            outline.area += grid.area(row, cols.clone());
            outline.metres += 2.0 * (cell.distance(1.0, 0.0) + cols.len() as f64 * cell.width)
                - shared as f64 * both_widths;
            outline.sides += 2 * (1 + cols.len() - shared) as u64;
        }
    }
    outlines
}

/// Counts in bytes, which are the fastest, as far as both lines go.
fn count_pairs(a: &[u8], b: &[u8], test: impl Fn(u8, u8) -> bool) -> u32 {
    let count = |(a, b): (&[u8], &[u8])| a.iter().zip(b).map(|(&a, &b)| u8::from(test(a, b))).sum::<u8>();
    a.chunks(224).zip(b.chunks(224)).map(count).map(u32::from).sum()
}

/// The valid cells, their area, and the metres of edge between the class and the rest of them.
#[derive(Default)]
struct Extent {
    cells: u64,
    area: f64,
    edge: f64,
}

impl Extent {
    fn new(mask: ArrayView2<'_, u8>, grid: &Grid) -> Self {
        let edges = |a: &[u8], b: &[u8]| count_pairs(a, b, |a, b| a ^ b == OUTSIDE ^ INSIDE);
        let of_row = |row: usize| {
            let [above, line] =
                [row.saturating_sub(1), row].map(|row| row_major(mask.slice(s![row..=row, ..])));
            let of_span = |(cols, cell): (Range<usize>, CellShape)| {
                let span = &line[cols.clone()];
                let cells = count_pairs(span, span, |value, _| value != NODATA);
                Self {
                    cells: cells.into(),
                    area: f64::from(cells) * cell.area(),
                    edge: f64::from(edges(span, &line[cols.start + 1..])) * cell.distance(1.0, 0.0)
                        + f64::from(edges(span, &above[cols])) * cell.width,
                }
            };
            grid.spans(row, 0..grid.cols()).map(of_span).fold(Self::default(), Self::add)
        };
        // Summed in row order, so that the thread count cannot move the last digit.
        let rows: Vec<_> = (0..grid.rows()).into_par_iter().map(of_row).collect();
        rows.into_iter().fold(Self::default(), Self::add)
    }

    fn add(self, other: Self) -> Self {
        Self { cells: self.cells + other.cells, area: self.area + other.area, edge: self.edge + other.edge }
    }
}
