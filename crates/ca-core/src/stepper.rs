//! The simulation, one step at a time.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ndarray::{Array2, ArrayView2, s};
use rayon::prelude::*;
use serde::Serialize;

use crate::bits::BitSet;
use crate::members::Members;
use crate::neighbourhood::Counts;
use crate::surface::check_scores;
use crate::urban_class::UrbanClass;
use crate::{
    Automaton, Candidates, Cell, Error, Landscape, Plan, Pool, Progress, Reach, Result, Stage, Stream,
    SuitabilityModel, row_major,
};

/// How many candidates a rule is given at a time.
const BATCH: usize = 1 << 13;

/// One cell that changed class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Change {
    /// Where.
    pub cell: Cell,
    /// Its class index before.
    pub from: u8,
    /// Its class index after.
    pub to: u8,
}

/// A running simulation, made by [`Automaton::stepper`]. It yields each step's changes, in the order picked.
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
    /// For each pool, its cells that are still unchanged in this round.
    pools: Vec<Members>,
    /// `[pools, labels]`, in this round.
    placed: Array2<u64>,
    step: usize,
    steps: usize,
    /// What the rule and the random draws call the first step.
    first_step: usize,
}

impl<'a> Stepper<'a> {
    pub(crate) fn new(
        automaton: &'a Automaton,
        model: &'a dyn SuitabilityModel,
        plan: &'a Plan,
        seed: u64,
        progress: Progress<'a>,
    ) -> Result<Self> {
        Error::check_range("steps", automaton.steps, 1..=Automaton::MAX_STEPS)?;
        let landscape = plan.start().clone();
        let transitions = plan.supply.transitions();
        let targets = transitions.targets();
        let mut suitability = model.predict(&landscape, plan.cells(), progress)?;
        check_scores(suitability.view(), plan.cells().len(), targets.len())?;
        if !suitability.is_standard_layout() {
            suitability = suitability.as_standard_layout().into_owned();
        }
        let counts = |classes| Some(Counts::new(automaton.rule.neighbourhood()?, landscape.map(), classes));
        Ok(Self {
            neighbours: targets.iter().cloned().filter_map(counts).collect(),
            urban_class: UrbanClass::new(&landscape, &plan.supply.constraints)?,
            pools: Vec::new(),
            placed: Array2::default((0, 0)),
            step: 0,
            steps: if plan.milestones.is_empty() {
                automaton.steps.max(plan.rounds.len())
            } else {
                plan.milestones.len()
            },
            first_step: 0,
            automaton,
            model,
            plan,
            seed,
            progress,
            landscape,
            suitability,
        })
    }

    /// Numbers the steps from `step`, for a simulation that goes on from another and should not repeat its draws.
    #[must_use]
    pub fn counting_from(self, step: u32) -> Self {
        Self { first_step: step as usize, ..self }
    }

    /// The map as it now stands.
    pub fn current_map(&self) -> ArrayView2<'_, u8> {
        self.landscape.map()
    }

    /// Ends the simulation, and keeps its map.
    pub fn into_map(self) -> Array2<u8> {
        self.landscape.into_map()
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
        let equal_part = || demand.mapv(|cells| cells * done as u64 / length as u64);
        let is_capped = self.automaton.allocator.is_capped();
        let due = match is_capped {
            true => self.plan.milestones.get(self.step).cloned().unwrap_or_else(equal_part) - &self.placed,
            false => self.whole_pools(),
        };
        let first_target = usize::from(self.plan.supply.transitions().target_labels().start);
        let mut quotas = due.slice_move(s![.., first_target..]);
        let mut changes = Vec::new();
        // A target that is barred somewhere chooses first, among the cells that are open to it.
        let is_barred = |&target: &usize| self.plan.supply.bars.concern(first_target + target);
        let barred: Vec<_> = (0..quotas.ncols()).filter(is_barred).collect();
        for &target in &barred {
            let mut own = Array2::zeros(quotas.dim());
            own.column_mut(target).assign(&quotas.column(target));
            quotas.column_mut(target).fill(0);
            let offer = |pool| Some(Members::Listed(self.open_to(pool, first_target + target)));
            let offered = (0..own.nrows()).map(offer).collect();
            let taken = self.allocate(offered, own, done == length, &mut changes)?;
            self.remove(&taken);
        }
        let later = if is_capped { demand - &self.placed } else { Array2::zeros(demand.dim()) };
        let offer = |pool| {
            let needs = barred.iter().map(|&target| (target, later[(pool, first_target + target)] as usize));
            self.spare(pool, needs, quotas.row(pool).sum() as usize)
        };
        let offered = (0..quotas.nrows()).map(offer).collect();
        let taken = self.allocate(offered, quotas, done == length, &mut changes)?;
        if done < length {
            self.remove(&taken);
        }
        let cols = self.landscape.grid().cols();
        let mut map = self.landscape.map_mut();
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

    /// `[pools, labels]`: the size of each pool, for each change that it is allowed.
    fn whole_pools(&self) -> Array2<u64> {
        let allowed = self.plan.supply.transitions().allowed_labels();
        Array2::from_shape_fn(self.placed.dim(), |(pool, to)| {
            let from = pool % allowed.nrows();
            if from != to && allowed[(from, to)] { self.pools[pool].len() as u64 } else { 0 }
        })
    }

    fn fill_pools(&mut self, demand: &Array2<u64>) {
        let map = row_major(self.landscape.map());
        self.placed = Array2::zeros(demand.dim());
        let sizes: Vec<_> = (0..demand.nrows() / demand.ncols())
            .flat_map(|zone| self.plan.supply.free_and_held(zone).0)
            .collect();
        let cells = self.plan.cells().len();
        if self.step == 0 && sizes.contains(&(cells as u64)) {
            self.pools = sizes.iter().map(|&size| Members::All(size as usize)).collect();
            return;
        }
        let mut pools: Vec<_> = sizes.iter().map(|&cells| Vec::with_capacity(cells as usize)).collect();
        for (position, &cell) in (0..).zip(self.plan.cells()) {
            pools[self.plan.pool_of(cell, map[cell as usize])].push(position);
        }
        self.pools = pools.into_iter().map(Members::Listed).collect();
    }

    /// Takes these positions out of their pools.
    fn remove(&mut self, taken: &BitSet) {
        let rest = |pool: &mut Members| match pool {
            Members::Listed(positions) => positions.retain(|&position| !taken.contains(position as usize)),
            Members::All(_) => *pool = Members::Listed(pool.filtered(|position| !taken.contains(position))),
        };
        self.pools.par_iter_mut().for_each(rest);
    }

    fn draws(&self, purpose: &str) -> Stream {
        Stream::new(self.seed, purpose).split((self.first_step + self.step) as u64)
    }

    /// The rule's potentials of `members` for one target.
    fn potentials(&self, members: &Members, target: usize) -> Result<Vec<f32>> {
        let map = row_major(self.landscape.map());
        let mut potentials = vec![0.0; members.len()];
        let all = self.plan.cells();
        potentials.par_chunks_mut(BATCH).enumerate().try_for_each(|(batch, potentials)| {
            let positions =
                (batch * BATCH..batch * BATCH + potentials.len()).map(|member| members.position(member));
            let cells: Vec<_> = positions.clone().map(|position| all[position]).collect();
            let share = |&cell: &Cell| self.neighbours.get(target).map_or(0.0, |counts| counts.share(cell));
            let candidates = Candidates {
                cells: &cells,
                from: &Vec::from_iter(cells.iter().map(|&cell| map[cell as usize])),
                suitability: &Vec::from_iter(positions.map(|position| self.suitability[(position, target)])),
                share: &Vec::from_iter(cells.iter().map(share)),
                target,
                to: &self.plan.supply.transitions().targets()[target],
                step: self.first_step + self.step,
                landscape: &self.landscape,
                draws: self.draws("random term"),
            };
            let outcome = self.automaton.rule.potentials(&candidates, potentials);
            potentials.iter_mut().for_each(|potential| *potential = potential.max(0.0));
            outcome
        })?;
        Ok(potentials)
    }

    /// The members of a pool that no area bars from `label`.
    fn open_to(&self, pool: usize, label: usize) -> Vec<u32> {
        let map = row_major(self.landscape.map());
        self.pools[pool].filtered(|position| {
            let cell = self.plan.cells()[position];
            !self.plan.supply.bars.bar(cell, map[cell as usize], label)
        })
    }

    /// The members of a pool without those that barred targets will need in later steps, if `others` cells for other
    /// targets could leave them too few. `needs` has each such target and its cells.
    fn spare(
        &self,
        pool: usize,
        needs: impl Iterator<Item = (usize, usize)> + Clone,
        others: usize,
    ) -> Option<Members> {
        let first_target = usize::from(self.plan.supply.transitions().target_labels().start);
        let wanted = others + needs.clone().map(|(_, cells)| cells).sum::<usize>();
        let mut kept = BTreeSet::new();
        for (target, cells) in needs.filter(|&(_, cells)| cells > 0) {
            let mut open = self.open_to(pool, first_target + target);
            if open.len() < wanted {
                open.retain(|position| !kept.contains(position));
                open.sort_by_key(|&position| {
                    Reverse(self.suitability[(position as usize, target)].abs().to_bits())
                });
                kept.extend(open.into_iter().take(cells));
            }
        }
        (!kept.is_empty()).then(|| {
            Members::Listed(self.pools[pool].filtered(|position| !kept.contains(&(position as u32))))
        })
    }

    /// Fills `quotas`, `[pools, targets]`, from the members `offered` for each pool, or else from all of them. Gives the
    /// positions that were taken.
    fn allocate(
        &mut self,
        offered: Vec<Option<Members>>,
        mut quotas: Array2<u64>,
        is_last_step: bool,
        changes: &mut Vec<Change>,
    ) -> Result<BitSet> {
        let transitions = self.plan.supply.transitions();
        let active: Vec<_> = (0..quotas.nrows()).filter(|&pool| quotas.row(pool).sum() > 0).collect();
        let members = |pool: usize| offered[pool].as_ref().unwrap_or(&self.pools[pool]);
        let inputs = |&pool: &usize| {
            let asked = (0..quotas.ncols()).filter(|_| !self.automaton.rule.is_plain());
            let potentials = asked.map(|target| self.potentials(members(pool), target));
            Ok((quotas.row(pool).to_vec(), potentials.collect::<Result<Vec<_>>>()?))
        };
        let inputs = active.iter().map(inputs).collect::<Result<Vec<_>>>()?;
        let suitability = row_major(self.suitability.view());
        let pools = active.iter().zip(&inputs).map(|(&pool, (quotas, potentials))| Pool {
            members: members(pool).listed(),
            cells: self.plan.cells(),
            suitability: &suitability,
            potentials,
            quotas,
            targets: transitions.targets(),
            start: self.plan.start(),
            landscape: &self.landscape,
            // The same in every step, so that ranking in several steps equals ranking in one.
            ties: Stream::ties(self.seed),
            stream: self.draws("allocator"),
            is_last_step,
        });
        let picks = self.automaton.allocator.allocate_together(&Vec::from_iter(pools));
        drop(inputs);

        let broken = |problem: String| Err(Error::Contract { part: "allocator", problem });
        let map = self.landscape.map();
        let only_class =
            |classes: &crate::ClassSet| classes.iter().next().filter(|_| classes.iter().count() == 1);
        let classes: Vec<_> = transitions.targets().iter().map(only_class).collect();
        let cells = self.plan.cells();
        let classes_now = row_major(map);
        let mut taken = BitSet::new(cells.len());
        changes.reserve(picks.iter().map(Vec::len).sum());
        for (&pool, picks) in active.iter().zip(picks) {
            // Picks lie all over the map. Each look-up has a short loop of its own, so that cache misses overlap.
            let own = members(pool);
            let positions = gather(&picks, |pick| {
                if pick.member < own.len() { own.position(pick.member) as u32 } else { u32::MAX }
            });
            for (pick, &position) in picks.iter().zip(&positions) {
                match quotas.get_mut((pool, pick.target)) {
                    Some(left) if *left > 0 && position < u32::MAX && taken.insert(position as usize) => {
                        *left -= 1
                    }
                    _ => {
                        return broken(format!(
                            "{pick:?} repeats a member, is out of range or exceeds its quota"
                        ));
                    }
                }
                self.placed[(pool, usize::from(transitions.target_labels().start) + pick.target)] += 1;
            }
            let picked = gather(&positions, |&position| cells[position as usize]);
            let from = gather(&picked, |&cell| classes_now[cell as usize]);
            changes.extend(picks.iter().zip(picked).zip(from).map(|((pick, cell), from)| Change {
                cell,
                from,
                to: classes[pick.target].unwrap_or_else(|| self.urban_class.choose(map, cell)),
            }));
        }
        let unmet = quotas.sum();
        if is_last_step && unmet > 0 && self.automaton.allocator.meets_demand() {
            return broken(format!(
                "it left {unmet} cells of demand unmet; if it may, `meets_demand` must say so"
            ));
        }
        Ok(taken)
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

fn gather<T: Sync, U: Send>(items: &[T], look_up: impl Fn(&T) -> U + Send + Sync) -> Vec<U> {
    items.par_iter().with_min_len(BATCH).map(look_up).collect()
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
