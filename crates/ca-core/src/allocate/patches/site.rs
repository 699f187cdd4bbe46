//! Where in a pool the patches of one target go.

use std::collections::{BinaryHeap, HashMap, HashSet};

use super::sizes::Observed;
use super::{around, best};
use crate::{Cell, ClassSet, Pool};

/// For each cell of a quota, how many of the best cells of each kind may be tried as seeds.
const SEEDS: usize = 8;
/// For each patch of several cells, at least how many places are surveyed.
const PLACES: usize = 4;

pub(super) struct Site<'a> {
    pool: &'a Pool<'a>,
    target: usize,
    classes: &'a ClassSet,
    /// The maps at the start of the simulation and of this step.
    maps: [&'a [u8]; 2],
    taken: &'a mut [bool],
    /// The cells of the patches laid so far.
    laid: HashSet<Cell>,
    /// For members that are known to be hemmed in, the most cells that a patch there can have.
    room: HashMap<usize, usize>,
}

impl<'a> Site<'a> {
    pub(super) fn new(
        pool: &'a Pool<'a>,
        target: usize,
        classes: &'a ClassSet,
        maps: [&'a [u8]; 2],
        taken: &'a mut [bool],
    ) -> Self {
        Self { pool, target, classes, maps, taken, laid: HashSet::new(), room: HashMap::new() }
    }

    /// The members of `patches`, which come largest first. Each grows in the best place of its kind that has room
    /// for it, or else of the other kind.
    pub(super) fn lay(mut self, patches: &[Observed]) -> Vec<usize> {
        let quota = self.pool.quotas()[self.target] as usize;
        let ranked = [false, true].map(|kind| {
            best(self.pool, self.target, SEEDS * quota, |member| self.is_outlying(member) == kind)
        });
        let mut members = Vec::new();
        // Seeds that were too cramped are tried again each time that sizes halve.
        for alike in patches.chunk_by(|a, b| a.cells.ilog2() == b.cells.ilog2()) {
            let (least, typical) = (1 << alike[0].cells.ilog2(), alike[alike.len() / 2]);
            let mut seeds = [false, true].map(|kind| {
                let wanted = alike.iter().filter(|patch| patch.is_outlying == kind).count();
                let seeds = &ranked[usize::from(kind)];
                // Large patches are few, so they can afford more.
                let places =
                    if wanted == 0 || least == 1 { 0 } else { (PLACES * wanted).max(quota / least / PLACES) };
                self.survey(seeds, typical.cells as usize, places).into_iter().chain(seeds.iter().copied())
            });
            // What one patch falls short by goes to the next, and at the end to further ones.
            let mut owed = 0;
            for patch in alike.iter().copied().chain(std::iter::repeat(Observed { cells: 0, ..typical })) {
                owed += patch.cells as usize;
                if owed < least {
                    break;
                }
                let [beside, apart] = &mut seeds;
                let mut seeds = if patch.is_outlying { apart.chain(beside) } else { beside.chain(apart) };
                let size = owed.min(2 * least - 1);
                let Some(grown) = seeds.find_map(|seed| self.grow(seed, least, size)) else { break };
                for &member in &grown {
                    self.taken[member] = true;
                    self.laid.insert(self.pool.cell(member));
                }
                owed -= grown.len();
                members.extend(grown);
            }
        }
        members
    }

    /// Tries a patch of `size` in up to `places` separate places, and gives their seeds, best patch first. The best
    /// cell is often not where the best patch is.
    fn survey(&mut self, seeds: &[usize], size: usize, places: usize) -> Vec<usize> {
        let (mut seen, pool, target) = (HashSet::new(), self.pool, self.target);
        let trial = |&seed: &usize| {
            let grown = (!seen.contains(&seed)).then(|| self.grow(seed, 1 << size.ilog2(), size))??;
            let merit =
                grown.iter().map(|&member| pool.potential(member, target)).sum::<f32>() / grown.len() as f32;
            seen.extend(grown);
            Some((merit, seed))
        };
        let mut found: Vec<_> = seeds.iter().filter_map(trial).take(places).collect();
        found.sort_by(|a, b| b.0.total_cmp(&a.0));
        found.into_iter().map(|(_, seed)| seed).collect()
    }

    /// `seed` and its best neighbours, up to `most` cells. `None` if there is no room for `least`.
    fn grow(&mut self, seed: usize, least: usize, most: usize) -> Option<Vec<usize>> {
        if self.taken[seed] || self.room.get(&seed).is_some_and(|&room| room < least) {
            return None;
        }
        let (mut members, mut frontier) = (Vec::new(), BinaryHeap::from([(0, seed)]));
        while let Some((_, member)) = frontier.pop() {
            if !self.is_free(member) {
                continue;
            }
            self.taken[member] = true;
            members.push(member);
            if members.len() == most {
                break;
            }
            let next = self.around(member).filter_map(|cell| self.pool.member_at(cell));
            frontier.extend(
                next.filter(|&next| !self.taken[next])
                    .map(|next| (self.pool.own_rank(next, self.target), next)),
            );
        }
        members.iter().for_each(|&member| self.taken[member] = false);
        if members.len() < least {
            self.room.extend(members.iter().map(|&member| (member, members.len())));
            return None;
        }
        Some(members)
    }

    fn around(&self, member: usize) -> impl Iterator<Item = Cell> + use<> {
        around(self.pool.cell(member), self.pool.landscape().grid().shape())
    }

    fn is_outlying(&self, member: usize) -> bool {
        !self.around(member).any(|cell| self.classes.contains(self.maps[0][cell as usize]))
    }

    /// Whether it is not taken, and touches no new land of this step or an earlier one.
    fn is_free(&self, member: usize) -> bool {
        let is_new = |cell: Cell| {
            let [was, is] = self.maps.map(|map| self.classes.contains(map[cell as usize]));
            is && !was || self.laid.contains(&cell)
        };
        !self.taken[member] && !self.around(member).any(is_new)
    }
}
