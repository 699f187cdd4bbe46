//! The totals that can be reached and come nearest to those wanted.

use ndarray::{Array2, ArrayView2};

use super::flows::{self, Allowed, UNLIMITED};
use super::network::Network;

/// How many cells a [label](crate::Transitions::label) is to have, and with what priority. Where not all goals can be
/// met, `Required` comes first and `Remainder` last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// A figure that the user set.
    Required(u64),
    /// One that follows from such figures, or that a projection is about.
    Named(u64),
    /// A share of what the others leave.
    Remainder(u64),
}

impl Goal {
    /// The number of cells, whatever the priority.
    pub fn cells(self) -> u64 {
        let (Self::Required(cells) | Self::Named(cells) | Self::Remainder(cells)) = self;
        cells
    }

    pub(crate) fn less(mut self, held: u64) -> Self {
        let (Self::Required(cells) | Self::Named(cells) | Self::Remainder(cells)) = &mut self;
        *cells = cells.saturating_sub(held).min(1 << 40);
        self
    }

    /// The cost of missing it by a cell. Each is beyond any sum of rounding costs, or of two lesser misses.
    fn penalty(self) -> i64 {
        match self {
            Self::Required(_) => 1 << 40,
            Self::Named(_) => 1 << 30,
            Self::Remainder(_) => 1 << 20,
        }
    }
}

/// See [`Supply::nearest_totals`](crate::Supply::nearest_totals). All cells of `have` are free to change.
pub(crate) fn totals(
    have: &[u64],
    goals: &[Option<Goal>],
    probabilities: ArrayView2<'_, f64>,
    allowed: &Allowed,
) -> Vec<u64> {
    let labels = have.len();
    let reachable = allowed.reachable();

    let expected = Array2::from_shape_fn((labels, labels), |pair @ (from, to)| {
        // A change never seen gets a trace, so that it is used if the totals leave no other way.
        let trace = match (allowed.direct[pair], goals[from].or(goals[to])) {
            _ if from == to => 1e-9,
            (_, None) => 0.0,
            (true, _) => 1e-6,
            (false, _) => 1e-12,
        };
        let probability = if (0.0..=2.0).contains(&probabilities[pair]) { probabilities[pair] } else { 0.0 };
        if reachable[pair] { (probability + trace) * have[from] as f64 } else { 0.0 }
    });
    let solve = |ideal: &Array2<f64>| {
        let (source, sink) = (2 * labels, 2 * labels + 1);
        let mut network = Network::new(sink + 1);
        for (label, goal) in goals.iter().enumerate() {
            network.connect(source, label, have[label], 0);
            let (cells, penalty) = goal.map_or((0, 0), |goal| (goal.cells(), goal.penalty()));
            network.connect(labels + label, sink, cells, -penalty);
            network.connect(labels + label, sink, UNLIMITED, penalty);
        }
        flows::round(network, ideal.view(), allowed.room_for(&reachable).view())
            .sum_axis(ndarray::Axis(0))
            .to_vec()
    };
    let reached = solve(&expected);
    if !goals.contains(&None) {
        return reached;
    }
    // Proportions are fitted to what can be reached, as they would not settle on more.
    let named: Vec<_> = goals.iter().zip(reached).map(|(goal, cells)| goal.and(Some(cells))).collect();
    solve(&flows::fit_proportions(expected, have, &named))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    #[test]
    fn the_labels_that_may_be_built_on_share_what_the_town_takes() {
        let direct = Array2::from_shape_fn((4, 4), |pair| pair != (2, 3));
        let allowed = Allowed::anywhere(direct, vec![false, false, true, false]);
        let goals = [None, None, None, Some(Goal::Required(180))];
        assert_eq!(
            totals(&[600, 200, 100, 100], &goals, Array2::eye(4).view(), &allowed),
            [540, 180, 100, 180]
        );
    }

    #[test]
    fn a_lesser_goal_gives_way() {
        let allowed = Allowed::anywhere(Array2::from_elem((3, 3), true), vec![false; 3]);
        let goals = [Goal::Remainder(20), Goal::Required(22), Goal::Named(11)].map(Some);
        assert_eq!(totals(&[10; 3], &goals, Array2::eye(3).view(), &allowed), [0, 22, 8]);
    }

    #[test]
    fn whatever_the_goals_the_totals_can_be_planned() {
        for case in 0..300 {
            let draw = |key: usize, below: u64| Stream::new(case, "goals").bits(key as u64) % below;
            let direct =
                Array2::from_shape_fn((5, 5), |(from, to)| from == to || draw(5 * from + to, 4) == 0);
            let allowed = Allowed::anywhere(direct, (25..30).map(|key| draw(key, 4) == 0).collect());
            let have: Vec<_> = (30..35).map(|key| draw(key, 40)).collect();
            let goals: Vec<_> =
                (35..40).map(|key| (draw(key, 2) == 0).then(|| Goal::Named(draw(key + 5, 80)))).collect();
            let want = totals(&have, &goals, Array2::from_elem((5, 5), 0.2).view(), &allowed);
            assert!(flows::tables(&have, &want, &allowed, Array2::zeros((5, 5)).view()).is_some(), "{case}");
        }
    }
}
