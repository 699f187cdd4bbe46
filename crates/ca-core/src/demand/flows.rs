//! From class totals to whole from-to tables.

use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::network::Network;
use crate::ClassSet;

const UNLIMITED: u64 = u64::MAX / 2;

/// A class that the allowed transitions cannot fill.
#[derive(Debug, PartialEq)]
pub(crate) struct Shortfall {
    pub(crate) class: usize,
    pub(crate) cells: u64,
}

/// `[from, to]` tables that lead from the totals `have` to the totals `want`, which have the same sum.
///
/// One table, in which a cell moves once at most, nearly always does. There are more only when cells must pass
/// through a chain of classes. Cells of `water` move in the last table only, so that no chain builds on them.
pub(crate) fn tables(
    have: &[u64],
    want: &[u64],
    allowed: ArrayView2<'_, bool>,
    water: &ClassSet,
    pattern: ArrayView2<'_, u64>,
) -> Result<Vec<Array2<u64>>, Shortfall> {
    waypoints(have, want, &[reachable(allowed, water).view()])?;
    let early = Array2::from_shape_fn(allowed.dim(), |(from, to)| {
        allowed[(from, to)] && (from == to || !water.contains(from as u8))
    });
    let mut rounds = vec![allowed.view()];
    let path = loop {
        match waypoints(have, want, &rounds) {
            Ok(path) => break path,
            Err(shortfall) if rounds.len() >= have.len() => return Err(shortfall),
            Err(_) => rounds.insert(0, early.view()),
        }
    };
    let table = |(ends, allowed): (&[Vec<u64>], _)| {
        round(scale(pattern, &ends[0], &ends[1], allowed), &ends[0], &ends[1], allowed)
    };
    Ok(path.windows(2).zip(rounds).map(table).collect())
}

/// Whether some chain of allowed transitions leads `[from, to]`. Leaving `water` ends a chain.
pub(super) fn reachable(allowed: ArrayView2<'_, bool>, water: &ClassSet) -> Array2<bool> {
    let mut reachable = allowed.to_owned();
    let (wet, dry): (Vec<_>, Vec<_>) = (0..allowed.nrows()).partition(|&class| water.contains(class as u8));
    for &via in dry.iter().chain(&wet) {
        let onward = reachable.row(via).to_owned();
        for &from in dry.iter() {
            if reachable[(from, via)] {
                reachable.row_mut(from).zip_mut_with(&onward, |reached, onward| *reached |= onward);
            }
        }
    }
    reachable
}

/// The totals before and after each round, given what it allows, moving as few cells as possible.
fn waypoints(
    have: &[u64],
    want: &[u64],
    rounds: &[ArrayView2<'_, bool>],
) -> Result<Vec<Vec<u64>>, Shortfall> {
    let (classes, moves) = (have.len(), rounds.len());
    let (source, sink) = (classes * (moves + 1), classes * (moves + 1) + 1);
    let mut network = Network::new(sink + 1);
    let mut edges = Vec::new();
    for class in 0..classes {
        network.connect(source, class, have[class], 0);
        network.connect(moves * classes + class, sink, want[class], 0);
    }
    for (round, allowed) in rounds.iter().enumerate() {
        for ((from, to), _) in allowed.indexed_iter().filter(|(_, allowed)| **allowed) {
            let (tail, head) = (round * classes + from, (round + 1) * classes + to);
            edges.push((round + 1, to, network.connect(tail, head, UNLIMITED, i64::from(from != to))));
        }
    }
    network.saturate(source, sink);
    let mut path = vec![vec![0; classes]; moves + 1];
    path[0] = have.to_vec();
    edges.into_iter().for_each(|(round, class, edge)| path[round][class] += network.flow(edge));
    match (0..classes).find(|&class| path[moves][class] < want[class]) {
        Some(class) => Err(Shortfall { class, cells: want[class] - path[moves][class] }),
        None => Ok(path),
    }
}

/// Iterative proportional fitting of `pattern` to the row totals `have` and the column totals `want`.
fn scale(
    pattern: ArrayView2<'_, u64>,
    have: &[u64],
    want: &[u64],
    allowed: ArrayView2<'_, bool>,
) -> Array2<f64> {
    // A transition never seen gets a trace, so that it is used if the totals leave no other way.
    let mut table =
        Array2::from_shape_fn(pattern.dim(), |(from, to)| match (allowed[(from, to)], from == to) {
            (false, _) => 0.0,
            (true, true) => pattern[(from, to)].max(1) as f64,
            (true, false) => pattern[(from, to)] as f64 + 1e-6,
        });
    let factors = |sums: Array1<f64>, totals: &[u64]| -> Array1<f64> {
        sums.iter()
            .zip(totals)
            .map(|(sum, &total)| if *sum > 1e-200 { total as f64 / sum } else { 0.0 })
            .collect()
    };
    for _ in 0..5000 {
        table *= &factors(table.sum_axis(Axis(0)), want);
        table *= &factors(table.sum_axis(Axis(1)), have).insert_axis(Axis(1));
        if table.sum_axis(Axis(0)).iter().zip(want).all(|(sum, &total)| (sum - total as f64).abs() < 0.01) {
            break;
        }
    }
    table
}

/// Edges, as room and cost, for a flow that should be near `cells`: the whole part is free, rounding up costs
/// little, and going further costs much.
pub(super) fn rounding(cells: f64, is_change: bool) -> [(u64, i64); 3] {
    [(cells as u64, 0), (1, 10 - (cells.fract() * 10.0) as i64), (UNLIMITED, 100 + i64::from(is_change))]
}

/// The whole table with exactly these totals that is nearest to `ideal`.
fn round(ideal: Array2<f64>, have: &[u64], want: &[u64], allowed: ArrayView2<'_, bool>) -> Array2<u64> {
    let classes = have.len();
    let (source, sink) = (2 * classes, 2 * classes + 1);
    let mut network = Network::new(sink + 1);
    let mut edges = Vec::new();
    for class in 0..classes {
        network.connect(source, class, have[class], 0);
        network.connect(classes + class, sink, want[class], 0);
    }
    for ((from, to), cells) in ideal.indexed_iter().filter(|(pair, _)| allowed[*pair]) {
        for (room, cost) in rounding(*cells, from != to) {
            edges.push(((from, to), network.connect(from, classes + to, room, cost)));
        }
    }
    network.saturate(source, sink);
    let mut table = Array2::zeros(ideal.dim());
    edges.into_iter().for_each(|(pair, edge)| table[pair] += network.flow(edge));
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    fn dry() -> ClassSet {
        [].into_iter().collect()
    }

    fn chain() -> Array2<bool> {
        array![[true, true, false], [false, true, true], [false, false, true]]
    }

    #[test]
    fn a_pattern_that_fits_is_kept_with_its_gross_change() {
        let pattern = array![[80, 20], [10, 90]];
        let found =
            tables(&[100, 100], &[90, 110], Array2::from_elem((2, 2), true).view(), &dry(), pattern.view());
        assert_eq!(found, Ok(vec![pattern]));
    }

    #[test]
    fn a_middle_class_passes_change_along_in_one_round() {
        let found = tables(&[50, 20, 0], &[40, 20, 10], chain().view(), &dry(), Array2::zeros((3, 3)).view());
        assert_eq!(found, Ok(vec![array![[40, 10, 0], [0, 10, 10], [0, 0, 0]]]));
    }

    #[test]
    fn an_empty_middle_class_takes_two_rounds() {
        let found =
            tables(&[50, 0, 0], &[40, 0, 10], chain().view(), &dry(), Array2::zeros((3, 3)).view()).unwrap();
        assert_eq!((found.len(), found[0][(0, 1)], found[1][(1, 2)]), (2, 10, 10));
    }

    #[test]
    fn no_chain_carries_water_on_to_a_further_class() {
        let (water, none) = ([0].into_iter().collect(), Array2::zeros((3, 3)));
        assert!(tables(&[50, 10, 0], &[40, 10, 10], chain().view(), &water, none.view()).is_ok());
        let found = tables(&[50, 4, 0], &[40, 4, 10], chain().view(), &water, none.view());
        assert_eq!(found, Err(Shortfall { class: 2, cells: 6 }));
    }

    #[test]
    fn going_against_the_chain_names_the_shortfall() {
        let found = tables(&[10, 10, 10], &[17, 10, 3], chain().view(), &dry(), Array2::zeros((3, 3)).view());
        assert_eq!(found, Err(Shortfall { class: 0, cells: 7 }));
    }
}
