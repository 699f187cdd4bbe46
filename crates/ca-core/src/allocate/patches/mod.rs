//! Growing new land in patches of the sizes and kinds seen in the past.

mod site;
mod sizes;

use ndarray::{ArrayView2, Zip};
use rayon::prelude::*;

use super::{Allocator, Pick, Pool, select};
use crate::{Cell, ClassSet, Connectivity, Patches, Result, Task, row_major};
use site::Site;
use sizes::Observed;

/// Places change as patches whose sizes, and whose share standing apart from older land, are those of the
/// calibration period. Where demand is greater than that period's change, they are somewhat larger.
///
/// Patches are laid largest first. Each starts where a patch of its kind and about its size has the highest mean
/// potential among several tried, and takes its best neighbours until it has its size, keeping clear of other new
/// patches. Those that find no room become smaller ones. It gives more lifelike form than [`Ranked`](super::Ranked),
/// and somewhat fewer hits. Patches are 8-connected.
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
            let goal = picks.len() + quota as usize;
            if let Some((classes, observed)) = self.targets.get(target) {
                let patches = sizes::draw(observed, quota, pool.totals[target]);
                let mut laid = Site::new(pool, target, classes, [&before, &now], &mut taken).lay(&patches);
                // Earlier picks are dated earlier, and the largest patches should not all come first.
                laid.sort_by_cached_key(|patch| std::cmp::Reverse(pool.own_rank(patch[0], target)));
                picks.extend(laid.into_iter().flatten().map(|member| Pick { member, target }));
            }
            // Where patches find no room, demand is still met.
            if picks.len() < goal {
                for member in best(pool, target, goal - picks.len(), |member| !taken[member]) {
                    taken[member] = true;
                    picks.push(Pick { member, target });
                }
            }
        }
        picks
    }
}

/// The best `count` of the members that are wanted, best first.
fn best(
    pool: &Pool<'_>,
    target: usize,
    count: usize,
    is_wanted: impl Fn(usize) -> bool + Sync,
) -> Vec<usize> {
    let mut ranked =
        select::top(pool.size(), count, |member| is_wanted(member).then(|| pool.own_rank(member, target)));
    ranked.par_sort_unstable();
    ranked.into_iter().map(|(_, member)| member as usize).collect()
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
