//! Intensity analysis against the figures that OpenLand prints for the São Lourenço basin, in its reference page for
//! `intensityAnalysis` (Exavier and Zeilhofer). Classes that it does not print in full are merged into a last one.

use ca_metrics::{Class, Grid, Intensities, Legend, Role, TransitionMatrix};
use ndarray::{Array2, array};

use crate::drawn;

/// The basin, in square kilometres.
const AREA: f64 = 22_418.0;

/// With the land that `amounts` leaves over staying in the last class.
fn intensities(mut amounts: Array2<f64>, years: u32) -> Intensities {
    let last = amounts.nrows() - 1;
    amounts[(last, last)] = AREA - amounts.sum();
    Intensities::new(&TransitionMatrix::from_amounts(amounts).unwrap(), years.try_into().unwrap())
}

/// OpenLand prints three significant digits of a percentage.
#[track_caller]
fn assert_printed(found: Option<f64>, percent: f64) {
    assert!((100.0 * found.unwrap() / percent - 1.0).abs() < 0.005, "{found:?} against {percent}%");
}

#[test]
fn transitions_match_openland_for_2002_to_2008() {
    // Pasture, forest, grassy savanna and the rest. The savanna's size is that which its printed R implies.
    let savanna_lost = [48.3, 244.0 + 13.1 + 0.0999];
    let found = intensities(
        array![
            [6543.0, 0.0, 0.0, 1.56 + 55.2 + 23.9],
            [37.5, 2133.0, 0.0, 155.0 + 7.48 + 0.356 + 0.081],
            [savanna_lost[0], 0.0, 48.3 / 6.0 / 0.00198 - savanna_lost[0] - savanna_lost[1], savanna_lost[1]],
            [24.8 + 65.8 + 130.0, 0.0, 0.0, 0.0],
        ],
        6,
    );
    assert_printed(found.transition_gain[(1, 0)], 0.268);
    assert_printed(found.uniform_gain[0], 0.323);
    assert_printed(found.transition_loss[(2, 0)], 0.118);
    assert_printed(found.uniform_loss[2], 0.273);
}

#[test]
fn categories_match_openland_for_2012_to_2014() {
    // Pasture and the rest. Pasture's size is that which its printed loss intensity implies.
    let found = intensities(array![[111.0 / 2.0 / 0.00759 - 111.0, 111.0], [612.0, 0.0]], 2);
    assert_printed(found.gain[0], 3.92);
    assert_printed(found.uniform_gain[0], 2.03);

    // The printed losses of all seven classes, as one class's.
    let lost = 15.4 + 3.49 + 25.3 + 46.9 + 541.0 + 111.0 + 1.26;
    assert_printed(intensities(array![[0.0, lost], [0.0, 0.0]], 2).interval, 1.66);
}

#[test]
fn a_matrix_has_each_cell_s_own_area_and_leaves_out_nodata() {
    let legend = Legend::new((0..4).map(|code| Class::new(code, "", Role::Open))).unwrap();
    let grid = Grid::with_row_widths(vec![100.0, 200.0], 5, 100.0).unwrap();
    let (start, end) = (drawn(&["0012x", "11200"]), drawn(&["01201", "1020x"]));
    let matrix = TransitionMatrix::new(&grid, &legend, start.view(), end.view()).unwrap();
    assert_eq!(
        matrix.amounts(),
        array![[3., 1., 0., 0.], [2., 2., 1., 0.], [1., 0., 2., 0.], [0., 0., 0., 0.]]
    );
    let parts = matrix.overall_components();
    assert_eq!([parts.quantity, parts.exchange, parts.shift], [2.0, 2.0, 1.0]);
    let found = Intensities::new(&matrix, 1.try_into().unwrap());
    assert_eq!((found.gain[3], found.loss[3], found.transition_gain[(0, 0)]), (None, None, None));
}
