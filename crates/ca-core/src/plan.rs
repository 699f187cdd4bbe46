//! Demand checked against a map and its constraints, before any model is fitted.

use ndarray::{Array2, ArrayView2, s};

use crate::demand::{flows, milestones};
use crate::supply::check_shape;
use crate::{Cell, Constraints, Demand, Error, Goal, Landscape, Result, Scope, Supply};

/// Demand that is known to be feasible, and the cells that may change to meet it.
///
/// Making one needs no model, so impossible demand fails before any training.
///
/// ```
/// use ca_core::{Constraints, Demand, Plan};
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// assert_eq!(Plan::new(&start, &Demand::UrbanGain(vec![100]), &Constraints::default())?.change_count(), 100);
/// assert!(Plan::new(&start, &Demand::UrbanGain(vec![5000]), &Constraints::default()).is_err());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) supply: Supply,
    /// For each round, the cells that go `[zones * labels, labels]`. A cell changes once at most in a round.
    pub(crate) rounds: Vec<Array2<u64>>,
    /// For each step, the part of the only round that is due by its end. Without these, steps take equal parts.
    pub(crate) milestones: Vec<Array2<u64>>,
}

impl Plan {
    /// Works out how many cells go from each class to each other, in each zone.
    ///
    /// A cell changes once at most, unless the totals can be reached only by passing cells through a chain of
    /// allowed transitions. No chain builds on water.
    ///
    /// # Errors
    /// [`Error::Demand`] names the class, zone, shortfall and blocking rule of demand that cannot be met.
    pub fn new(start: &Landscape, demand: &Demand, constraints: &Constraints) -> Result<Self> {
        let supply = Supply::new(start, demand.scope(), constraints)?;
        match demand {
            Demand::Totals { totals, pattern } => {
                Self::for_totals(supply, totals.view(), pattern.mapv(|cells| cells as f64).view())
            }
            Demand::UrbanGain(gains) => {
                let mut totals = supply.totals();
                check_shape("urban gains", (gains.len(), 1), (totals.nrows(), 1))?;
                for (zone, &gain) in gains.iter().enumerate() {
                    let urban = totals[(zone, 1)];
                    let room = supply.free_and_held(zone).0[0];
                    if gain > room {
                        return Err(supply.shortfall(zone, 1, urban.saturating_add(gain), urban + room));
                    }
                    totals[(zone, 0)] -= gain;
                    totals[(zone, 1)] += gain;
                }
                Self::for_totals(supply, totals.view(), Array2::zeros((2, 2)).view())
            }
        }
    }

    /// The plan that reaches `totals`, `[zones, labels]`. `pattern` holds cells that went `[from, to]` by label, as
    /// in [`Demand::Totals`].
    ///
    /// # Errors
    /// As [`Plan::new`].
    pub fn for_totals(
        supply: Supply,
        totals: ArrayView2<'_, u64>,
        pattern: ArrayView2<'_, f64>,
    ) -> Result<Self> {
        let (zones, labels) = supply.totals().dim();
        check_shape("class totals", totals.dim(), (zones, labels))?;
        check_shape("the pattern of change", pattern.dim(), (labels, labels))?;

        let mut rounds = vec![Array2::zeros((zones * labels, labels))];
        for (zone, totals) in totals.outer_iter().enumerate() {
            let (free, held) = supply.free_and_held(zone);
            let cells: u64 = free.iter().chain(&held).sum();
            let asked = totals.fold(0, |sum: u64, &total| sum.saturating_add(total));
            if asked != cells {
                let place = supply.zone_name(zone).map_or("the map".into(), |zone| format!("zone {zone}"));
                let expected = format!("{cells}, the cells with data in {place}");
                return Err(Error::setting("the sum of class totals", asked, expected));
            }
            let want: Option<Vec<_>> =
                totals.iter().zip(held).map(|(total, held)| total.checked_sub(held)).collect();
            let Some(tables) =
                want.and_then(|want| flows::tables(&free, &want, &supply.allowed(zone), pattern))
            else {
                let goals: Vec<_> = totals.iter().map(|&total| Some(Goal::Required(total))).collect();
                let reached = supply.nearest_totals(zone, &goals, None)?;
                let worst = (0..labels).max_by_key(|&label| totals[label] as i64 - reached[label] as i64);
                let label = worst.expect("a legend has a class");
                return Err(supply.shortfall(zone, label, totals[label], reached[label]));
            };
            rounds.resize(rounds.len().max(tables.len()), Array2::zeros((zones * labels, labels)));
            for (round, mut table) in rounds.iter_mut().zip(tables) {
                table.diag_mut().fill(0);
                round.slice_mut(s![zone * labels..(zone + 1) * labels, ..]).assign(&table);
            }
        }
        Ok(Self { supply, rounds, milestones: Vec::new() })
    }

    /// Makes a step for each of `waypoints`, and a last one for the rest, in place of the automaton's equal steps.
    /// Each waypoint has the share of the time that has passed, 0 to 1, and the totals `[zones, labels]` to have then.
    ///
    /// The plan's changes are only put in order, so it also returns the most cells by which a zone misses a waypoint.
    /// It returns `None` if cells must change twice, and the plan then keeps equal steps.
    ///
    /// # Errors
    /// If a waypoint does not have a total for each zone and label.
    pub fn pass_through(&mut self, waypoints: &[(f64, Array2<u64>)]) -> Result<Option<u64>> {
        let have = self.supply.totals();
        waypoints.iter().try_for_each(|(_, totals)| check_shape("a waypoint", totals.dim(), have.dim()))?;
        let [all] = &self.rounds[..] else { return Ok(None) };
        let mut due = Array2::zeros(all.dim());
        let mut worst = 0;
        let labels = have.ncols();
        self.milestones.clear();
        for (share, totals) in waypoints {
            for zone in 0..have.nrows() {
                let rows = s![zone * labels..(zone + 1) * labels, ..];
                let gains: Vec<_> = (0..labels)
                    .map(|i| totals[(zone, i)].min(1 << 40) as i64 - have[(zone, i)] as i64)
                    .collect();
                worst = worst.max(milestones::advance(due.slice_mut(rows), all.slice(rows), *share, &gains));
            }
            self.milestones.push(due.clone());
        }
        self.milestones.push(all.clone());
        Ok(Some(worst))
    }

    /// Splits `changes`, which were made for this plan and are in order of priority, among the steps of
    /// [`Plan::pass_through`]. Without such steps there is one.
    pub fn date(&self, changes: Vec<crate::Change>) -> Vec<Vec<crate::Change>> {
        let Some(last) = self.milestones.last() else { return vec![changes] };
        let transitions = self.supply.transitions();
        let mut steps = vec![Vec::new(); self.milestones.len()];
        let mut dealt = Array2::<u64>::zeros(last.dim());
        for change in changes {
            let place = (self.pool_of(change.cell, change.from), usize::from(transitions.label(change.to)));
            let Some(earlier) = dealt.get_mut(place) else { continue };
            let step = self.milestones.partition_point(|due| due[place] <= *earlier);
            steps[step.min(self.milestones.len() - 1)].push(change);
            *earlier += 1;
        }
        steps
    }

    /// The row of the quotas that a cell of this class competes for.
    #[inline]
    pub(crate) fn pool_of(&self, cell: Cell, class: u8) -> usize {
        let Supply { constraints, transitions, .. } = &self.supply;
        let zone = constraints.zones.as_ref().map_or(0, |zones| zones.zone_of(cell));
        zone * transitions.groups().len() + usize::from(transitions.label(class))
    }

    /// The landscape it starts from.
    pub fn start(&self) -> &Landscape {
        &self.supply.start
    }

    /// Which changes it makes.
    pub fn scope(&self) -> Scope {
        self.supply.transitions.scope()
    }

    /// The cells that may change, rising.
    pub fn cells(&self) -> &[Cell] {
        self.supply.cells()
    }

    /// How many changes it asks for in all.
    pub fn change_count(&self) -> u64 {
        self.rounds.iter().map(|quotas| quotas.sum()).sum()
    }
}
