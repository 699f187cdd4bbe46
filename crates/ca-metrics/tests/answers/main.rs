//! The measures against independent answers: published tables, other programs, and slow obvious twins.

mod bootstrap;
mod by_hand;
mod intensity;
mod peers;
mod twins;

use ca_metrics::{ClassSet, Comparison, Grid, NODATA};
use ndarray::Array2;

/// A map drawn a row to a string: a digit is that class, `#` is 1, `.` is 0, and anything else is nodata.
fn drawn(rows: &[impl AsRef<str>]) -> Array2<u8> {
    Array2::from_shape_fn((rows.len(), rows[0].as_ref().len()), |(row, col)| {
        match rows[row].as_ref().as_bytes()[col] {
            digit @ b'0'..=b'9' => digit - b'0',
            b'#' => 1,
            b'.' => 0,
            _ => NODATA,
        }
    })
}

fn compare([start, observed, simulated]: &[Array2<u8>; 3]) -> Comparison<'_> {
    Comparison::new(start.view(), observed.view(), simulated.view()).unwrap()
}

fn grid_of(map: &Array2<u8>) -> Grid {
    Grid::new(map.nrows(), map.ncols(), 30.0, 30.0).unwrap()
}

fn urban() -> ClassSet {
    [1].into_iter().collect()
}

#[track_caller]
fn assert_close(found: Option<f64>, expected: impl Into<Option<f64>>, tolerance: f64) {
    let expected = expected.into();
    let close = found.zip(expected).map_or(found == expected, |(a, b)| (a - b).abs() <= tolerance);
    assert!(close, "found {found:?}, expected {expected:?}");
}
