//! From totals to whole from-to tables.

use ndarray::{Array2, ArrayView2, Axis};

use super::network::Network;

pub(crate) const UNLIMITED: u64 = u64::MAX / 2;

/// The changes that may happen between labels.
pub(crate) struct Allowed {
    /// `[from, to]`, in one change.
    pub(crate) direct: Array2<bool>,
    /// The most cells that may go `[from, to]`, where some are in an area that bars it.
    pub(crate) room: Array2<u64>,
    /// Cells that leave these labels go no further, so that no chain builds on water.
    pub(crate) is_water: Vec<bool>,
}

impl Allowed {
    #[cfg(test)]
    pub(super) fn anywhere(direct: Array2<bool>, is_water: Vec<bool>) -> Self {
        Self { room: direct.map(|_| UNLIMITED), direct, is_water }
    }

    /// The most cells that may go `[from, to]`, if only the changes in `pairs` may happen.
    pub(super) fn room_for(&self, pairs: &Array2<bool>) -> Array2<u64> {
        &self.room * &pairs.mapv(u64::from)
    }

    /// Whether some chain of changes leads `[from, to]`.
    pub(super) fn reachable(&self) -> Array2<bool> {
        let mut reachable = self.direct.clone();
        let (wet, dry): (Vec<_>, Vec<_>) = (0..self.is_water.len()).partition(|&label| self.is_water[label]);
        let join = |reachable: &mut Array2<bool>, via: usize, so_far: &Array2<bool>| {
            for &from in dry.iter().filter(|&&from| so_far[(from, via)]) {
                reachable.row_mut(from).zip_mut_with(&so_far.row(via), |reached, onward| *reached |= onward);
            }
        };
        for &via in &dry {
            let so_far = reachable.clone();
            join(&mut reachable, via, &so_far);
        }
        let by_dry_land = reachable.clone();
        wet.iter().for_each(|&via| join(&mut reachable, via, &by_dry_land));
        reachable
    }
}

/// `[from, to]` tables that lead from the totals `have` to the totals `want`, which have the same sum, if any do.
///
/// One table, in which a cell moves once at most, nearly always does. There are more only when cells must pass
/// through a chain of classes. Water then moves in the last table only.
pub(crate) fn tables(
    have: &[u64],
    want: &[u64],
    allowed: &Allowed,
    pattern: ArrayView2<'_, f64>,
) -> Option<Vec<Array2<u64>>> {
    totals_by_round(have, want, &[allowed.room_for(&allowed.reachable()).view()])?;
    let early = Array2::from_shape_fn(pattern.dim(), |(from, to)| {
        allowed.direct[(from, to)] && (from == to || !allowed.is_water[from])
    });
    let [early, last] = [&early, &allowed.direct].map(|pairs| allowed.room_for(pairs));
    let mut rounds = vec![last.view()];
    let path = loop {
        match totals_by_round(have, want, &rounds) {
            Some(path) => break path,
            None if rounds.len() >= have.len() => return None,
            None => rounds.insert(0, early.view()),
        }
    };
    Some(
        path.array_windows()
            .zip(rounds)
            .map(|([have, want], room)| table(have, want, room, pattern))
            .collect(),
    )
}

/// The totals before and after each round, given the room in it for each change, moving as few cells as possible.
fn totals_by_round(have: &[u64], want: &[u64], rounds: &[ArrayView2<'_, u64>]) -> Option<Vec<Vec<u64>>> {
    let (labels, moves) = (have.len(), rounds.len());
    let (source, sink) = (labels * (moves + 1), labels * (moves + 1) + 1);
    let mut network = Network::new(sink + 1);
    let mut edges = Vec::new();
    for label in 0..labels {
        network.connect(source, label, have[label], 0);
        network.connect(moves * labels + label, sink, want[label], 0);
    }
    for (round, room) in rounds.iter().enumerate() {
        for ((from, to), &room) in room.indexed_iter().filter(|(_, room)| **room > 0) {
            let (tail, head) = (round * labels + from, (round + 1) * labels + to);
            edges.push((round + 1, to, network.connect(tail, head, room, i64::from(from != to))));
        }
    }
    network.saturate(source, sink);
    let mut path = vec![vec![0; labels]; moves + 1];
    path[0] = have.to_vec();
    edges.into_iter().for_each(|(round, label, edge)| path[round][label] += network.flow(edge));
    (path[moves] == want).then_some(path)
}

/// The whole table with exactly these totals that is most like `pattern`.
fn table(have: &[u64], want: &[u64], room: ArrayView2<'_, u64>, pattern: ArrayView2<'_, f64>) -> Array2<u64> {
    let count = |pair| Some(pattern[pair]).filter(|cells: &f64| (0.0..=1e18).contains(cells)).unwrap_or(0.0);
    // A transition never seen gets a trace, so that it is used if the totals leave no other way.
    let seed = Array2::from_shape_fn(pattern.dim(), |pair @ (from, to)| match (room[pair] > 0, from == to) {
        (false, _) => 0.0,
        (true, true) => count(pair).max(1.0),
        (true, false) => count(pair) + 1e-6,
    });
    let ideal = fit_proportions(seed, have, &Vec::from_iter(want.iter().copied().map(Some)));
    let labels = have.len();
    let mut network = Network::new(2 * labels + 2);
    for label in 0..labels {
        network.connect(2 * labels, label, have[label], 0);
        network.connect(labels + label, 2 * labels + 1, want[label], 0);
    }
    round(network, ideal.view(), room)
}

/// Iterative proportional fitting of `table` to the row totals `have` and the column totals `want`. Columns that have
/// no total count as one, which gets what the others leave.
pub(super) fn fit_proportions(mut table: Array2<f64>, have: &[u64], want: &[Option<u64>]) -> Array2<f64> {
    let rest = have.iter().sum::<u64>().saturating_sub(want.iter().flatten().sum());
    let factor = |total: u64, sum: f64| if sum > 1e-200 { total as f64 / sum } else { 0.0 };
    for _ in 0..5000 {
        for (mut row, &total) in table.rows_mut().into_iter().zip(have) {
            row *= factor(total, row.sum());
        }
        let sums = table.sum_axis(Axis(0));
        if sums
            .iter()
            .zip(want)
            .all(|(sum, total)| total.is_none_or(|total| (sum - total as f64).abs() < 0.01))
        {
            break;
        }
        let others = sums.iter().zip(want).filter(|(_, total)| total.is_none()).map(|(sum, _)| sum).sum();
        for ((mut column, total), sum) in table.columns_mut().into_iter().zip(want).zip(sums) {
            column *= total.map_or(factor(rest, others), |total| factor(total, sum));
        }
    }
    table
}

/// The whole table nearest to `ideal` that `network` can carry. Its nodes are the rows, the columns, the source and
/// the sink, and it has the edges of the last two already.
pub(super) fn round(
    mut network: Network,
    ideal: ArrayView2<'_, f64>,
    room: ArrayView2<'_, u64>,
) -> Array2<u64> {
    let labels = ideal.nrows();
    let mut edges = Vec::new();
    for (pair @ (from, to), &cells) in ideal.indexed_iter().filter(|(pair, _)| room[*pair] > 0) {
        // The whole part is free, rounding up costs little, and going further costs much.
        let rounding_up = 10 - (cells.fract() * 10.0) as i64;
        let mut left = room[pair];
        for (most, cost) in
            [((cells as u64).min(UNLIMITED), 0), (1, rounding_up), (UNLIMITED, 100 + i64::from(from != to))]
        {
            edges.push((pair, network.connect(from, labels + to, most.min(left), cost)));
            left -= most.min(left);
        }
    }
    network.saturate(2 * labels, 2 * labels + 1);
    let mut table = Array2::zeros(ideal.dim());
    edges.into_iter().for_each(|(pair, edge)| table[pair] += network.flow(edge));
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    /// Along the chain 0, 1, 2, where 0 may be water.
    fn chained(have: [u64; 3], want: [u64; 3], is_water: bool) -> Option<Vec<Array2<u64>>> {
        let direct = array![[true, true, false], [false, true, true], [false, false, true]];
        tables(
            &have,
            &want,
            &Allowed::anywhere(direct, vec![is_water, false, false]),
            Array2::zeros((3, 3)).view(),
        )
    }

    #[test]
    fn a_pattern_that_fits_is_kept_with_its_gross_change() {
        let allowed = Allowed::anywhere(Array2::from_elem((2, 2), true), vec![false; 2]);
        let found = tables(&[100, 100], &[90, 110], &allowed, array![[80.0, 20.0], [10.0, 90.0]].view());
        assert_eq!(found, Some(vec![array![[80, 20], [10, 90]]]));
    }

    #[test]
    fn a_middle_class_passes_change_along_in_one_round() {
        assert_eq!(
            chained([50, 20, 0], [40, 20, 10], false),
            Some(vec![array![[40, 10, 0], [0, 10, 10], [0, 0, 0]]])
        );
    }

    #[test]
    fn an_empty_middle_class_takes_two_rounds() {
        let found = chained([50, 0, 0], [40, 0, 10], false).unwrap();
        assert_eq!((found.len(), found[0][(0, 1)], found[1][(1, 2)]), (2, 10, 10));
    }

    #[test]
    fn no_chain_carries_water_on_to_a_further_class_or_runs_backwards() {
        assert!(chained([50, 10, 0], [40, 10, 10], true).is_some());
        assert_eq!(chained([50, 4, 0], [40, 4, 10], true), None);
        assert_eq!(chained([10, 10, 10], [17, 10, 3], false), None);
    }
}
