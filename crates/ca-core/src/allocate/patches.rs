//! Growing new land in patches of the sizes and kinds seen in the past.

use std::collections::{BinaryHeap, HashMap};

use ndarray::{ArrayView2, Zip};
use rayon::prelude::*;

use super::{Allocator, Pick, Pool, select};
use crate::{Cell, ClassSet, Connectivity, Patches, Result, Task, row_major};

/// For each cell of a quota, how many of the best cells of each kind may be tried as seeds.
const SEEDS: usize = 8;

/// One patch of cells that became a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Observed {
    cells: u32,
    /// Whether it touched none of the target's older land.
    is_outlying: bool,
}

/// Places change as patches whose sizes, and whose share standing apart from older land, are those of the
/// calibration period. Where demand is greater than that period's change, they are somewhat larger.
///
/// Patches are laid largest first. Each starts on the best free cell of its kind that has room, and takes its best
/// neighbours until it has its size, keeping clear of other new patches. It gives more lifelike form than
/// [`Ranked`](super::Ranked), and somewhat fewer hits. Patches are 8-connected.
///
/// ```
/// use std::sync::Arc;
/// use ca_core::{Automaton, PatchGrower, Scope, Task};
///
/// let task = Task::new(&ca_core::synthetic_city(64, 1)?, 2010, 10, Scope::Urban, 1)?;
/// let automaton = Automaton { allocator: Arc::new(PatchGrower::calibrate(&task)?), ..Automaton::default() };
/// assert!(automaton.allocator.meets_demand());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PatchGrower {
    /// For each target, its classes and its new patches, smallest first.
    targets: Vec<(ClassSet, Vec<Observed>)>,
}

impl PatchGrower {
    /// Measures the new patches of each target in the task's calibration period.
    ///
    /// # Errors
    /// If the task's maps cannot be read.
    pub fn calibrate(task: &Task) -> Result<Self> {
        let history = task.history();
        let (before, after) = (history.map(task.period().0)?, history.map(task.period().1)?);
        let targets = task.scope().targets(history.legend())?.into_iter().map(|classes| {
            let is_new = Zip::from(before).and(after).par_map_collect(|&from, &to| {
                from != crate::NODATA && !classes.contains(from) && classes.contains(to)
            });
            let patches = Patches::find(is_new.view(), Connectivity::Eight, |&is_new| is_new)?;
            let mut observed: Vec<_> =
                patches.sizes().iter().map(|&cells| Observed { cells, is_outlying: true }).collect();
            for (row, run) in patches.runs() {
                let touches = |col| {
                    around((row * before.ncols() + col) as Cell, before.dim())
                        .any(|cell| classes.contains(at(before, cell)))
                };
                observed[run.patch()].is_outlying &= !run.cols().any(touches);
            }
            observed.sort_unstable();
            Ok((classes, observed))
        });
        Ok(Self { targets: targets.collect::<Result<_>>()? })
    }
}

impl Allocator for PatchGrower {
    fn allocate(&self, pool: &Pool<'_>) -> Vec<Pick> {
        let (before, now) = (row_major(pool.start().map()), row_major(pool.landscape().map()));
        let mut taken = vec![false; pool.size()];
        let mut picks = Vec::new();
        for (target, &quota) in pool.quotas().iter().enumerate().filter(|(_, quota)| **quota > 0) {
            let rank = |member| pool.rank(member, target, pool.potential(member, target));
            let best = |count: usize, is_wanted: &(dyn Fn(usize) -> bool + Sync)| -> Vec<usize> {
                let mut ranked =
                    select::top(pool.size(), count, |member| is_wanted(member).then(|| rank(member)));
                ranked.par_sort_unstable();
                ranked.into_iter().map(|(_, member)| member as usize).collect()
            };
            let goal = picks.len() + quota as usize;
            if let Some((classes, observed)) = self.targets.get(target) {
                let mut site = Site {
                    pool,
                    before: &before,
                    now: &now,
                    classes,
                    taken: &mut taken,
                    owners: HashMap::new(),
                    room: HashMap::new(),
                };
                let seeds = [false, true]
                    .map(|kind| best(SEEDS * quota as usize, &|member| site.is_outlying(member) == kind));
                let members = site.lay(&draw(observed, quota, pool.totals[target]), &seeds, rank);
                picks.extend(members.into_iter().map(|member| Pick { member, target }));
            }
            // Where patches find no room, demand is still met.
            let rest = best(goal - picks.len(), &|member| !taken[member]);
            rest.iter().for_each(|&member| taken[member] = true);
            picks.extend(rest.into_iter().map(|member| Pick { member, target }));
        }
        picks
    }
}

/// The mean size of new patches rises with this power of the quantity of change, as the more there are, the more
/// of them run together. It lies between 0.2 and 0.35 in most periods of the Wuhan maps before 2010.
const MERGING: f64 = 0.3;

/// Patches that add up to `cells`, largest first, at even quantiles of those observed. Large ones are made
/// commoner or rarer to suit a simulation of `total` cells.
fn draw(observed: &[Observed], cells: u64, total: u64) -> Vec<Observed> {
    let sizes: Vec<_> = observed
        .chunk_by(|a, b| a.cells == b.cells)
        .map(|run| (f64::from(run[0].cells), run.len() as f64))
        .collect();
    let moment = |power: f64| sizes.iter().map(|(size, count)| count * size.powf(power)).sum::<f64>();
    let mean = moment(1.0) / moment(0.0) * (total as f64 / moment(1.0)).powf(MERGING);
    let tilts = (-50..=50).map(|hundredths| f64::from(hundredths) / 100.0);
    let miss = |tilt: &f64| (moment(1.0 + tilt) / moment(*tilt) - mean).abs();
    let power = 1.0 + tilts.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(0.0);
    let (mut drawn, mut due, mut placed, scale) = (Vec::new(), 0.0, 0.0, cells as f64 / moment(power));
    for patch in observed.iter().rev() {
        due += f64::from(patch.cells).powf(power) * scale;
        while placed + f64::from(patch.cells) / 2.0 <= due && placed < cells as f64 {
            let size = f64::from(patch.cells).min(cells as f64 - placed);
            drawn.push(Observed { cells: size as u32, ..*patch });
            placed += size;
        }
    }
    drawn
}

struct Site<'a> {
    pool: &'a Pool<'a>,
    before: &'a [u8],
    now: &'a [u8],
    classes: &'a ClassSet,
    taken: &'a mut [bool],
    /// The patch that each cell picked for this target belongs to.
    owners: HashMap<Cell, usize>,
    /// For members that are known to be hemmed in, the most cells that a patch there can have.
    room: HashMap<usize, usize>,
}

impl Site<'_> {
    /// The members of `patches`, each grown from the first seed of its kind that has room for it, or else of the
    /// other kind. `ranked` holds the seeds beside older land, and the outlying ones.
    fn lay(
        &mut self,
        patches: &[Observed],
        ranked: &[Vec<usize>; 2],
        rank: impl Fn(usize) -> u64,
    ) -> Vec<usize> {
        let (mut members, mut number) = (Vec::new(), 0);
        // Seeds that were too cramped are tried again each time that sizes halve.
        for alike in patches.chunk_by(|a, b| a.cells.ilog2() == b.cells.ilog2()) {
            let [mut beside, mut apart] = ranked.each_ref().map(|seeds| seeds.iter());
            for &Observed { cells, is_outlying } in alike {
                let (size, least) = (cells as usize, 1 << cells.ilog2());
                let (own, other) =
                    if is_outlying { (&mut apart, &mut beside) } else { (&mut beside, &mut apart) };
                for &seed in own.chain(other) {
                    let is_open = !self.taken[seed] && self.room.get(&seed).is_none_or(|&room| room >= least);
                    if !is_open || !self.may_take(seed, None) {
                        continue;
                    }
                    number += 1;
                    let grown = self.grow(seed, number, size, &rank);
                    if grown.len() >= least {
                        members.extend(grown);
                        break;
                    }
                    for &member in &grown {
                        self.taken[member] = false;
                        self.owners.remove(&self.pool.cell(member));
                        self.room.insert(member, grown.len());
                    }
                }
            }
        }
        members
    }

    fn around(&self, member: usize) -> impl Iterator<Item = Cell> + use<> {
        around(self.pool.cell(member), self.pool.landscape().grid().shape())
    }

    fn is_outlying(&self, member: usize) -> bool {
        !self.around(member).any(|cell| self.classes.contains(self.before[cell as usize]))
    }

    /// Whether it is free, and touches no new land but that of `patch`.
    fn may_take(&self, member: usize, patch: Option<usize>) -> bool {
        let is_foreign = |cell: Cell| {
            let grew_earlier = self.classes.contains(self.now[cell as usize])
                && !self.classes.contains(self.before[cell as usize]);
            grew_earlier || self.owners.get(&cell).is_some_and(|owner| Some(*owner) != patch)
        };
        !self.taken[member] && !self.around(member).any(is_foreign)
    }

    fn grow(&mut self, seed: usize, patch: usize, size: usize, rank: impl Fn(usize) -> u64) -> Vec<usize> {
        let (mut members, mut frontier) = (Vec::new(), BinaryHeap::from([(0, seed)]));
        while let Some((_, member)) = frontier.pop().filter(|_| members.len() < size) {
            if self.may_take(member, Some(patch)) {
                self.taken[member] = true;
                self.owners.insert(self.pool.cell(member), patch);
                members.push(member);
                let next = self
                    .around(member)
                    .filter(|_| members.len() < size)
                    .filter_map(|cell| self.pool.member_at(cell));
                frontier.extend(next.filter(|&next| !self.taken[next]).map(|next| (rank(next), next)));
            }
        }
        members
    }
}

fn at(map: ArrayView2<'_, u8>, cell: Cell) -> u8 {
    map[(cell as usize / map.ncols(), cell as usize % map.ncols())]
}

/// The cells that touch `cell` by a side or a corner.
fn around(cell: Cell, (rows, cols): (usize, usize)) -> impl Iterator<Item = Cell> {
    let span = |centre: usize, size: usize| centre.saturating_sub(1)..(centre + 2).min(size);
    let block = span(cell as usize / cols, rows)
        .flat_map(move |row| span(cell as usize % cols, cols).map(move |col| (row * cols + col) as Cell));
    block.filter(move |&other| other != cell)
}
