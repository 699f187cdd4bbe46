//! Slope and aspect from elevation, by Horn's method (1981), which is GDAL's.

use ndarray::{Array2, ArrayView2, Zip};

use crate::{Grid, Result};

/// The slope in degrees of an elevation layer in metres.
///
/// Nodata stays NaN but does not spread: beside it, and at the border, differences are one-sided.
///
/// # Errors
/// If `elevation` does not fit the grid.
///
/// ```
/// let rising_east = ndarray::array![[0.0, 30.0, 60.0], [0.0, 30.0, 60.0]];
/// let grid = ca_core::Grid::new(2, 3, 30.0, 30.0)?;
/// assert_eq!(ca_core::slope(rising_east.view(), &grid)?[(0, 0)], 45.0);
/// assert_eq!(ca_core::aspect(rising_east.view(), &grid)?[(0, 0)], 270.0);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn slope(elevation: ArrayView2<'_, f32>, grid: &Grid) -> Result<Array2<f32>> {
    from_gradient(elevation, grid, |east, north| east.hypot(north).atan().to_degrees())
}

/// The direction downhill, in degrees clockwise from the perpendicular to the rows, which is north on most
/// grids. Flat cells are NaN.
///
/// Nodata and the border are treated as by [`slope`].
///
/// # Errors
/// If `elevation` does not fit the grid.
pub fn aspect(elevation: ArrayView2<'_, f32>, grid: &Grid) -> Result<Array2<f32>> {
    from_gradient(elevation, grid, |east, north| {
        if east == 0.0 && north == 0.0 { f64::NAN } else { (east.atan2(north).to_degrees() + 180.0) % 360.0 }
    })
}

fn from_gradient(
    elevation: ArrayView2<'_, f32>,
    grid: &Grid,
    measure: impl Fn(f64, f64) -> f64 + Sync,
) -> Result<Array2<f32>> {
    grid.check("the elevation", elevation.dim())?;
    Ok(Zip::indexed(elevation).par_map_collect(|(row, col), centre| {
        if centre.is_nan() {
            return f32::NAN;
        }
        let at = |down: usize, across: usize| {
            let cell = ((row + down).wrapping_sub(1), (col + across).wrapping_sub(1));
            elevation.get(cell).map_or(f64::NAN, |&height| height.into())
        };
        let east = rise([0, 1, 2].map(|down| [at(down, 0), at(down, 1), at(down, 2)]));
        let north = rise([0, 1, 2].map(|across| [at(2, across), at(1, across), at(0, across)]));
        let cell = grid.cell_shape((row, col));
        let east = east / cell.width;
        // A step up a column also moves back along the row, by the shear.
        measure(east, (north + east * cell.shear) / cell.height) as f32
    }))
}

/// The rise over one cell along three parallel lines, of which the middle one counts twice.
fn rise(lines: [[f64; 3]; 3]) -> f64 {
    let (mut sum, mut total) = (0.0, 0.0);
    for ([before, here, after], weight) in lines.into_iter().zip([1.0, 2.0, 1.0]) {
        if let Some(rise) =
            [(after - before) / 2.0, after - here, here - before].iter().find(|rise| !rise.is_nan())
        {
            (sum, total) = (sum + weight * rise, total + weight);
        }
    }
    if total > 0.0 { sum / total } else { 0.0 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plane_has_one_slope_and_aspect_up_to_its_border_and_nodata() {
        let grid = Grid::new(5, 5, 10.0, 20.0).unwrap();
        let mut plane = Array2::from_shape_fn((5, 5), |(row, col)| 3.0 * col as f32 + 8.0 * row as f32);
        plane[(2, 2)] = f32::NAN;
        let (slope, aspect) = (slope(plane.view(), &grid).unwrap(), aspect(plane.view(), &grid).unwrap());
        assert!(slope[(2, 2)].is_nan() && aspect[(2, 2)].is_nan());
        // It rises 0.3 eastward and 0.4 southward, so it faces north-west.
        assert_eq!(slope.iter().filter(|&&degrees| (degrees - 26.565).abs() < 1e-3).count(), 24);
        assert_eq!(aspect.iter().filter(|&&degrees| (degrees - 323.130).abs() < 1e-3).count(), 24);
    }

    #[test]
    fn shear_changes_neither() {
        let cell = crate::CellShape { width: 10.0, height: 20.0, shear: 15.0 };
        let grid = Grid::with_shapes(3, 3, ndarray::array![[cell]]).unwrap();
        let plane = Array2::from_shape_fn((3, 3), |(row, col)| {
            0.3 * (10.0 * col as f32 + 15.0 * row as f32) + 0.4 * 20.0 * row as f32
        });
        assert!((slope(plane.view(), &grid).unwrap()[(1, 1)] - 26.565).abs() < 1e-3);
        assert!((aspect(plane.view(), &grid).unwrap()[(1, 1)] - 323.130).abs() < 1e-3);
    }

    #[test]
    fn flat_land_faces_nowhere() {
        let flat = Array2::ones((2, 2));
        let grid = Grid::new(2, 2, 1.0, 1.0).unwrap();
        assert!(aspect(flat.view(), &grid).unwrap().iter().all(|degrees| degrees.is_nan()));
    }
}
