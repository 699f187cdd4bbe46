//! The simulation, one step at a time.

use crate::Stage;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::neighbourhood::Counts;
use crate::surface::check_scores;
use crate::urban_class::UrbanClass;
use crate::{
    Automaton, Cell, Error, Landscape, Pick, Plan, Pool, Progress, Reach, Result, Scope, Stream,
    SuitabilityModel, row_major,
};

/// One cell that changed class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// Where.
    pub cell: Cell,
    /// Its class index before.
    pub from: u8,
    /// Its class index after.
    pub to: u8,
}

/// A running simulation, made by [`Automaton::stepper`]. It yields each step's changes, in rising order of cell.
///
/// All cells of a step see the map as it was before that step. After an error it yields nothing more.
///
/// ```
/// use ca_core::{Automaton, Constraints, Demand, Plan, Progress, Surface};
///
/// let start = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let plan = Plan::new(&start, &Demand::UrbanGain(vec![10]), &Constraints::default())?;
/// let anywhere = Surface::new(vec![ndarray::Array2::ones((64, 64))])?;
/// let automaton = Automaton { steps: 3, ..Automaton::default() };
/// let steps: Vec<_> = automaton.stepper(&anywhere, &plan, 1, Progress::NONE)?.collect::<Result<_, _>>()?;
/// assert_eq!(steps.iter().map(Vec::len).collect::<Vec<_>>(), [3, 3, 4]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub struct Stepper<'a> {
    automaton: &'a Automaton,
    model: &'a dyn SuitabilityModel,
    plan: &'a Plan,
    seed: u64,
    progress: Progress<'a>,
    landscape: Landscape,
    /// `[the plan's cells, targets]`.
    suitability: Array2<f32>,
    neighbours: Vec<Counts>,
    urban_class: UrbanClass,
    /// For each pool, the positions among the plan's cells of those still unchanged in this round.
    pools: Vec<Vec<u32>>,
    /// `[pools, targets]`, in this round.
    placed: Array2<u64>,
    /// For each target, the cells that the plan makes it.
    totals: Vec<u64>,
    step: usize,
    steps: usize,
}

impl<'a> Stepper<'a> {
    pub(crate) fn new(
        automaton: &'a Automaton,
        model: &'a dyn SuitabilityModel,
        plan: &'a Plan,
        seed: u64,
        progress: Progress<'a>,
    ) -> Result<Self> {
        if !(1..=Automaton::MAX_STEPS).contains(&automaton.steps) {
            return Err(Error::setting("steps", automaton.steps, format!("1 to {}", Automaton::MAX_STEPS)));
        }
        let landscape = plan.start.clone();
        let targets = plan.scope().targets(landscape.legend())?;
        let mut suitability = model.predict(&landscape, plan.cells(), progress)?;
        check_scores(suitability.view(), plan.cells().len(), targets.len())?;
        if !suitability.is_standard_layout() {
            suitability = suitability.as_standard_layout().into_owned();
        }
        let counts = |classes| Some(Counts::new(automaton.rule.neighbourhood()?, landscape.map(), classes));
        let total = |target| plan.rounds.iter().map(|quotas| quotas.column(target).sum()).sum();
        Ok(Self {
            totals: (0..targets.len()).map(total).collect(),
            neighbours: targets.into_iter().filter_map(counts).collect(),
            urban_class: UrbanClass::new(&landscape, &plan.constraints)?,
            pools: Vec::new(),
            placed: Array2::default((0, 0)),
            step: 0,
            steps: automaton.steps.max(plan.rounds.len()),
            automaton,
            model,
            plan,
            seed,
            progress,
            landscape,
            suitability,
        })
    }

    /// The map as it now stands.
    pub fn current_map(&self) -> ArrayView2<'_, u8> {
        self.landscape.map()
    }

    /// Ends the simulation, and keeps its map.
    pub fn into_map(self) -> Array2<u8> {
        self.landscape.map.into_owned()
    }

    fn advance(&mut self) -> Result<Vec<Change>> {
        self.progress.report(Stage::Simulating, self.step, self.steps)?;
        let rounds = self.plan.rounds.len();
        let round = self.step * rounds / self.steps;
        let first_step = |round: usize| (round * self.steps).div_ceil(rounds);
        let (done, length) = (self.step + 1 - first_step(round), first_step(round + 1) - first_step(round));
        let demand = &self.plan.rounds[round];
        if done == 1 {
            self.fill_pools(demand);
        }
        let mut changes = Vec::new();
        for pool in 0..self.pools.len() {
            let due = demand.row(pool).mapv(|cells| cells * done as u64 / length as u64);
            let quotas = (due - self.placed.row(pool)).to_vec();
            if quotas.iter().any(|&quota| quota > 0) {
                self.allocate(pool, quotas, done == length, &mut changes)?;
            }
        }
        changes.par_sort_unstable_by_key(|change| change.cell);
        let cols = self.landscape.grid().cols();
        let mut map = self.landscape.map.view_mut();
        changes
            .iter()
            .for_each(|change| map[(change.cell as usize / cols, change.cell as usize % cols)] = change.to);
        self.step += 1;
        if self.step < self.steps {
            self.neighbours.par_iter_mut().for_each(|counts| counts.update(self.landscape.map(), &changes));
            self.predict_again(&changes)?;
        }
        Ok(changes)
    }

    fn fill_pools(&mut self, demand: &Array2<u64>) {
        let map = row_major(self.landscape.map());
        let zones = self.plan.constraints.zones.as_ref().map(|zones| row_major(zones.cells()));
        self.placed = Array2::zeros(demand.dim());
        self.pools = vec![Vec::new(); demand.nrows()];
        if let [only] = &mut self.pools[..] {
            return only.par_extend(0..self.plan.cells().len() as u32);
        }
        for (position, &cell) in self.plan.cells().iter().enumerate() {
            let zone = zones.as_ref().map_or(0, |zones| usize::from(zones[cell as usize]));
            let pool = match self.plan.scope() {
                Scope::Urban => zone,
                Scope::All => zone * demand.ncols() + usize::from(map[cell as usize]),
            };
            self.pools[pool].push(position as u32);
        }
    }

    fn allocate(
        &mut self,
        index: usize,
        mut quotas: Vec<u64>,
        is_last_step: bool,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let stream = |purpose| Stream::new(self.seed, purpose).split(self.step as u64);
        let mut picks = self.automaton.allocator.allocate(&Pool {
            members: &self.pools[index],
            cells: self.plan.cells(),
            suitability: &row_major(self.suitability.view()),
            quotas: &quotas,
            totals: &self.totals,
            rule: self.automaton.rule.as_ref(),
            neighbours: &self.neighbours,
            start: &self.plan.start,
            landscape: &self.landscape,
            chance: stream("random term"),
            ties: stream("ties"),
            stream: stream("allocator"),
            is_last_step,
        });
        picks.par_sort_unstable_by_key(|pick| pick.member);
        let broken = |problem: String| Err(Error::Contract { part: "allocator", problem });
        let (map, members) = (self.landscape.map(), &mut self.pools[index]);
        const TAKEN: u32 = u32::MAX;
        for pick @ &Pick { member, target } in &picks {
            let position =
                members.get_mut(member).map_or(TAKEN, |position| std::mem::replace(position, TAKEN));
            if position == TAKEN || quotas.get(target).is_none_or(|&left| left == 0) {
                return broken(format!("{pick:?} repeats a member, is out of range or exceeds its quota"));
            }
            quotas[target] -= 1;
            self.placed[(index, target)] += 1;
            let cell = self.plan.cells()[position as usize];
            let to = if self.plan.scope() == Scope::Urban {
                self.urban_class.choose(map, cell)
            } else {
                target as u8
            };
            changes.push(Change {
                cell,
                from: map[(cell as usize / map.ncols(), cell as usize % map.ncols())],
                to,
            });
        }
        let unmet: u64 = quotas.iter().sum();
        if !is_last_step {
            remove(members, &picks);
        } else if unmet > 0 && self.automaton.allocator.meets_demand() {
            return broken(format!(
                "it left {unmet} cells of demand unmet; if it may, `meets_demand` must say so"
            ));
        }
        Ok(())
    }

    fn predict_again(&mut self, changes: &[Change]) -> Result<()> {
        let (rows, cols) = self.landscape.grid().shape();
        let radius = match self.model.reach() {
            Reach::Nowhere => return Ok(()),
            Reach::Radius(radius) => radius.min(rows + cols),
            Reach::Everywhere => rows + cols,
        };
        let everywhere = changes.len().saturating_mul(radius * radius) > 16 * rows * cols;
        let mut stale = vec![everywhere; rows * cols];
        for change in changes.iter().filter(|_| !everywhere) {
            let span =
                |centre: usize, size: usize| centre.saturating_sub(radius)..(centre + radius + 1).min(size);
            for row in span(change.cell as usize / cols, rows) {
                stale[row * cols..][span(change.cell as usize % cols, cols)].fill(true);
            }
        }
        let (positions, cells): (Vec<u32>, Vec<Cell>) = (0..)
            .zip(self.plan.cells())
            .filter(|(_, cell)| stale[**cell as usize])
            .map(|(i, &cell)| (i, cell))
            .unzip();
        let scores = self.model.predict(&self.landscape, &cells, self.progress)?;
        check_scores(scores.view(), cells.len(), self.suitability.ncols())?;
        for (&position, scores) in positions.iter().zip(scores.rows()) {
            self.suitability.row_mut(position as usize).assign(&scores);
        }
        Ok(())
    }
}

/// Closes the gaps that `picks`, in rising order, leave among `members`.
fn remove(members: &mut Vec<u32>, picks: &[Pick]) {
    for (gone, pick) in picks.iter().enumerate() {
        let end = picks.get(gone + 1).map_or(members.len(), |next| next.member);
        members.copy_within(pick.member + 1..end, pick.member - gone);
    }
    members.truncate(members.len() - picks.len());
}

impl Iterator for Stepper<'_> {
    type Item = Result<Vec<Change>>;

    fn next(&mut self) -> Option<Self::Item> {
        (self.step < self.steps).then(|| self.advance().inspect_err(|_| self.step = self.steps))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (0, Some(self.steps - self.step))
    }
}

impl std::fmt::Debug for Stepper<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Stepper")
            .field("step", &self.step)
            .field("steps", &self.steps)
            .finish_non_exhaustive()
    }
}
