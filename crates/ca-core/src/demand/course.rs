//! The way from one date's class totals to the next.

use ndarray::{Array2, ArrayView2, Axis};

use super::flows;
use super::network::Network;
use crate::{Constraints, Error, Legend, Result};

/// Class totals that move evenly from one date to the next, by allowed transitions alone.
///
/// It interpolates the cells that go from each class to each other, not the totals, so that rounding never asks
/// for a forbidden change on the way.
///
/// ```
/// use ca_core::{Class, Constraints, Course, Legend, Role};
/// use ndarray::Array2;
///
/// let roles = [("farm", Role::Open), ("wood", Role::Open), ("lake", Role::Water), ("town", Role::Urban)];
/// let legend = Legend::new((0..).zip(roles).map(|(code, (name, role))| Class::new(code, name, role)))?;
/// let (have, rules, nothing) = ([600, 200, 100, 100], Constraints::default(), Array2::zeros((4, 4)));
///
/// // The classes that may be built on share what the town takes.
/// let want = Course::complete(&have, &[None, None, None, Some(180)], nothing.view(), &legend, &rules)?;
/// assert_eq!(want, [540, 180, 100, 180]);
/// assert_eq!(Course::new(&have, &want, nothing.view(), &legend, &rules)?.totals(0.5), [570, 190, 100, 140]);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Course {
    start: Vec<u64>,
    /// `[from, to]` tables, one after another.
    rounds: Vec<Array2<u64>>,
}

impl Course {
    /// The course from the totals `have` to the totals `want`, in cells by class index.
    ///
    /// `pattern` holds the cells that are expected to go `[from, to]`, and gives the change that the totals hide.
    /// Of `constraints`, only the allowed transitions count.
    ///
    /// # Errors
    /// If the arguments do not fit the legend, the sums differ, or the allowed transitions cannot fill a class.
    pub fn new(
        have: &[u64],
        want: &[u64],
        pattern: ArrayView2<'_, u64>,
        legend: &Legend,
        constraints: &Constraints,
    ) -> Result<Self> {
        check(have, &want.iter().copied().map(Some).collect::<Vec<_>>(), pattern, legend)?;
        let rounds = flows::tables(
            have,
            want,
            constraints.transitions(legend)?.view(),
            &legend.classes_of(crate::Role::Water),
            pattern,
        )
        .map_err(|short| unmet(legend, short.class, short.cells, TOO_FEW_DONORS))?;
        Ok(Self { start: have.to_vec(), rounds })
    }

    /// Totals for every class, given `named` ones for some. The others share the rest, as nearly as may be in the
    /// way that `expected` says cells go `[from, to]`; where it is silent, in proportion to their size.
    ///
    /// # Errors
    /// As [`Course::new`].
    pub fn complete(
        have: &[u64],
        named: &[Option<u64>],
        expected: ArrayView2<'_, u64>,
        legend: &Legend,
        constraints: &Constraints,
    ) -> Result<Vec<u64>> {
        let rest = check(have, named, expected, legend)?;
        let allowed = constraints.transitions(legend)?;
        let (classes, reachable) =
            (have.len(), flows::reachable(allowed.view(), &legend.classes_of(crate::Role::Water)));
        let seed = Array2::from_shape_fn(allowed.dim(), |pair @ (from, to)| {
            // A change never seen gets a trace, so that it is used if the totals leave no other way.
            let trace = match (allowed[pair], named[from].or(named[to])) {
                _ if from == to => 1.0,
                (_, None) => 0.0,
                (true, _) => 1e-6,
                (false, _) => 1e-12,
            };
            let seen = if from == to && expected[pair] > 0 { 0.0 } else { trace * have[from] as f64 };
            if reachable[pair] { expected[pair] as f64 + seen } else { 0.0 }
        });
        let (source, others, sink) = (2 * classes, 2 * classes + 1, 2 * classes + 2);
        let mut network = Network::new(sink + 1);
        network.connect(others, sink, rest, 0);
        let supplies: Vec<_> =
            (0..classes).map(|from| network.connect(source, from, have[from], 0)).collect();
        let ends: Vec<_> = (0..classes)
            .map(|to| {
                let (end, room) = named[to].map_or((others, rest), |total| (sink, total));
                network.connect(classes + to, end, room, 0)
            })
            .collect();
        for ((from, to), &cells) in scale(seed, have, named, rest).indexed_iter() {
            for (room, cost) in
                flows::rounding(cells, from != to).into_iter().filter(|_| reachable[(from, to)])
            {
                network.connect(from, classes + to, room, cost);
            }
        }
        network.saturate(source, sink);
        let totals: Vec<_> = ends.into_iter().map(|edge| network.flow(edge)).collect();
        let short = |class: usize| named[class].map_or(0, |total| total - totals[class]);
        let stuck = |class: usize| have[class] - network.flow(supplies[class]);
        match ((0..classes).find(|&class| short(class) > 0), (0..classes).find(|&class| stuck(class) > 0)) {
            (Some(class), _) => Err(unmet(legend, class, short(class), TOO_FEW_DONORS)),
            (_, Some(class)) => Err(unmet(legend, class, stuck(class), TOO_FEW_TAKERS)),
            _ => Ok(totals),
        }
    }

    /// The cells that have gone `[from, to]` when `share`, 0 to 1, of the time has passed. The diagonal is 0.
    pub fn moved(&self, share: f64) -> Array2<u64> {
        let mut moved = Array2::zeros((self.start.len(), self.start.len()));
        for (before, table) in self.rounds.iter().enumerate() {
            let done = (share * self.rounds.len() as f64 - before as f64).clamp(0.0, 1.0);
            moved += &table.mapv(|cells| (cells as f64 * done) as u64);
        }
        moved.diag_mut().fill(0);
        moved
    }

    /// The class totals when `share`, 0 to 1, of the time has passed.
    pub fn totals(&self, share: f64) -> Vec<u64> {
        let moved = self.moved(share);
        let total =
            |(class, start): (usize, &u64)| start + moved.column(class).sum() - moved.row(class).sum();
        self.start.iter().enumerate().map(total).collect()
    }
}

const TOO_FEW_DONORS: &str = "the class roles and `allow` leave too few cells that may become it; lower its total \
                              or allow more transitions";
const TOO_FEW_TAKERS: &str = "it must shrink, but the class roles and `allow` let too few of its cells become \
                              anything else; raise its total or allow more transitions";

fn unmet(legend: &Legend, class: usize, shortfall: u64, cause: &str) -> Error {
    Error::Demand {
        class: legend.classes()[class].name.clone(),
        zone: None,
        shortfall,
        cause: cause.to_owned(),
    }
}

/// Checks shapes and sums, and gives the cells that are left for the classes not named.
fn check(have: &[u64], named: &[Option<u64>], table: ArrayView2<'_, u64>, legend: &Legend) -> Result<u64> {
    let classes = legend.classes().len();
    let cells = have.iter().fold(0, |sum: u64, &cells| sum.saturating_add(cells));
    if [have.len(), named.len(), table.nrows(), table.ncols()] != [classes; 4] || cells > 1 << 48 {
        return Err(Error::setting(
            "totals",
            format!("{have:?}"),
            format!("cells of each of {classes} classes"),
        ));
    }
    let asked = named.iter().flatten().fold(0, |sum: u64, &cells| sum.saturating_add(cells));
    let rest = cells.checked_sub(asked).filter(|&rest| rest == 0 || named.contains(&None));
    rest.ok_or_else(|| {
        Error::setting("the sum of class totals", asked, format!("{cells}, the cells with data"))
    })
}

/// Iterative proportional fitting, in which the columns that are not named count as one.
fn scale(mut table: Array2<f64>, have: &[u64], named: &[Option<u64>], rest: u64) -> Array2<f64> {
    let factor = |total: u64, sum: f64| if sum > 1e-200 { total as f64 / sum } else { 0.0 };
    for _ in 0..5000 {
        for (mut row, &total) in table.rows_mut().into_iter().zip(have) {
            row *= factor(total, row.sum());
        }
        let sums = table.sum_axis(Axis(0));
        if sums
            .iter()
            .zip(named)
            .all(|(sum, total)| total.is_none_or(|total| (sum - total as f64).abs() < 0.01))
        {
            break;
        }
        let others = sums.iter().zip(named).filter(|(_, total)| total.is_none()).map(|(sum, _)| sum).sum();
        for ((mut column, total), sum) in table.columns_mut().into_iter().zip(named).zip(sums) {
            column *= total.map_or(factor(rest, others), |total| factor(total, sum));
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Class, Role, Stream};

    fn legend(classes: i64) -> Legend {
        Legend::new((0..classes).map(|code| Class::new(code, format!("c{code}"), Role::Open))).unwrap()
    }

    #[test]
    fn every_part_of_a_course_can_be_reached_from_the_part_before() {
        let legend = legend(5);
        for case in 0..200 {
            let draw = |key: u64, below: u64| Stream::new(case, "course").bits(key) % below;
            let allow = (0..25u8).filter(|&pair| draw(pair.into(), 4) == 0).map(|pair| (pair / 5, pair % 5));
            let rules = Constraints { allow: Some(allow.collect()), ..Constraints::default() };
            let have: Vec<_> = (30..35).map(|key| draw(key, 40)).collect();
            let expected = Array2::from_shape_fn((5, 5), |(from, to)| draw(40 + (5 * from + to) as u64, 9));
            let want = Course::complete(&have, &[None; 5], expected.view(), &legend, &rules).unwrap();
            let course = Course::new(&have, &want, expected.view(), &legend, &rules).unwrap();
            let path: Vec<_> = (0..=7).map(|part| course.totals(f64::from(part) / 7.0)).collect();
            assert_eq!((&path[0], &path[7]), (&have, &want));
            for ends in path.windows(2) {
                assert!(Course::new(&ends[0], &ends[1], expected.view(), &legend, &rules).is_ok(), "{case}");
            }
        }
    }

    #[test]
    fn a_class_that_can_neither_grow_nor_shrink_is_named() {
        let rules = Constraints { allow: Some(vec![(0, 1)]), ..Constraints::default() };
        for (total, problem) in
            [(15, "`c2` falls short by 5 cells: the class"), (7, "`c2` falls short by 3 cells: it")]
        {
            let named = [None, None, Some(total)];
            let refusal =
                Course::complete(&[10; 3], &named, Array2::zeros((3, 3)).view(), &legend(3), &rules);
            assert!(refusal.unwrap_err().to_string().contains(problem));
        }
    }
}
