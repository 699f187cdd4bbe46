//! From the cells of a raster to polygons.

use ndarray::{Array2, ArrayView2};

/// A corner of cells, as `[column, row]`.
pub(super) type Corner = [usize; 2];

/// Cells of one label that are joined by their sides.
pub(super) struct Region {
    pub(super) label: u32,
    /// Each as `(row, column)`.
    pub(super) cells: Vec<(usize, usize)>,
    /// The outer ring, clockwise on a north-up map, then the inner ones. A ring does not repeat its first corner.
    pub(super) rings: Vec<Vec<Corner>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Unvisited,
    /// In the region that is being traced.
    Current,
    /// The same, and its north side is already part of a ring.
    Traced,
    Finished,
}

/// The regions of every label but 0, in the row-major order of their first cells, in time linear in the cells.
pub(super) fn regions(labels: ArrayView2<'_, u32>) -> impl Iterator<Item = Region> {
    let mut states = Array2::from_elem(labels.dim(), State::Unvisited);
    let rows = (0..labels.nrows()).map(move |row| labels.index_axis_move(ndarray::Axis(0), row));
    let labelled = rows.enumerate().flat_map(|(row, line)| {
        line.into_iter().enumerate().filter(|(_, label)| **label != 0).map(move |(col, _)| (row, col))
    });
    labelled.filter_map(move |first| {
        if states[first] != State::Unvisited {
            return None;
        }
        let cells = flood(labels, &mut states, first);
        let mut rings = Vec::new();
        for &(row, col) in &cells {
            if states[(row, col)] == State::Current && !is_current(&states, (row.wrapping_sub(1), col)) {
                rings.push(ring(&mut states, [col, row]));
            }
        }
        cells.iter().for_each(|&cell| states[cell] = State::Finished);
        Some(Region { label: labels[first], cells, rings })
    })
}

fn is_current(states: &Array2<State>, cell: (usize, usize)) -> bool {
    matches!(states.get(cell), Some(State::Current | State::Traced))
}

fn flood(
    labels: ArrayView2<'_, u32>,
    states: &mut Array2<State>,
    first: (usize, usize),
) -> Vec<(usize, usize)> {
    let mut cells = vec![first];
    states[first] = State::Current;
    let mut done = 0;
    while let Some(&(row, col)) = cells.get(done) {
        done += 1;
        for next in [(row.wrapping_sub(1), col), (row, col.wrapping_sub(1)), (row, col + 1), (row + 1, col)] {
            if labels.get(next) == Some(&labels[first]) && states[next] == State::Unvisited {
                states[next] = State::Current;
                cells.push(next);
            }
        }
    }
    cells
}

/// Follows the region's edge eastward from `start`, with the region on the right.
///
/// Where two of its cells meet at a corner it turns left. Each ring then borders one piece of what is outside the
/// region, and never touches itself, as Simple Features require.
fn ring(states: &mut Array2<State>, start: Corner) -> Vec<Corner> {
    const EAST: usize = 0;
    const STEPS: [[isize; 2]; 4] = [[1, 0], [0, 1], [-1, 0], [0, -1]];
    // The cell ahead of a corner and to the right, for each heading.
    const RIGHT: [[isize; 2]; 4] = [[0, 0], [-1, 0], [-1, -1], [0, -1]];
    let moved = |[col, row]: Corner, [east, south]: [isize; 2]| {
        [col.wrapping_add_signed(east), row.wrapping_add_signed(south)]
    };
    let mut corners = Vec::new();
    let mut corner = start;
    let mut heading = EAST;
    loop {
        if heading == EAST {
            states[(corner[1], corner[0])] = State::Traced;
        }
        corner = moved(corner, STEPS[heading]);
        let has_region_on_right = |heading: &usize| {
            let [col, row] = moved(corner, RIGHT[*heading]);
            is_current(states, (row, col))
        };
        let next =
            [(heading + 3) % 4, heading].into_iter().find(has_region_on_right).unwrap_or((heading + 1) % 4);
        if next != heading {
            corners.push(corner);
        }
        heading = next;
        if corner == start && heading == EAST {
            return corners;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use proptest::prelude::*;

    use super::super::burn::burn;
    use super::super::shape::{FillRule, Shape};
    use super::*;

    #[test]
    fn a_hole_that_touches_the_outside_at_a_corner_is_a_ring_of_its_own() {
        let labels = ndarray::array![[1, 1, 0], [1, 0, 1], [1, 1, 1]];
        let found: Vec<_> = regions(labels.view()).map(|region| region.rings).collect();
        let outer = vec![[2, 0], [2, 1], [3, 1], [3, 3], [0, 3], [0, 0]];
        assert_eq!(found, [[outer, vec![[2, 2], [2, 1], [1, 1], [1, 2]]]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn rings_are_simple_and_burn_back_to_the_labels(cells in prop::collection::vec(0..6u32, 99)) {
            let labels = Array2::from_shape_vec((9, 11), cells).unwrap().mapv(|draw| draw.min(2));
            let mut burnt = Array2::<u32>::zeros(labels.dim());
            for region in regions(labels.view()) {
                for ring in &region.rings {
                    prop_assert_eq!(HashSet::<&Corner>::from_iter(ring).len(), ring.len());
                }
                let points = |ring: &Vec<Corner>| ring.iter().map(|corner| corner.map(|own| own as f64)).collect();
                let shape = Shape::Polygon(region.rings.iter().map(points).collect(), FillRule::EvenOdd);
                burn(&shape, labels.dim(), &mut |cell| burnt[cell] += region.label);
            }
            prop_assert_eq!(burnt, labels);
        }
    }
}
