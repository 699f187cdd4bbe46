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
    /// For members that are known to have little free land around them, the most cells that a patch there can have.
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

    /// The members of each of `patches`, which come largest first. Each grows in the best place of its kind that has room
    /// for it, or else of the other kind.
    pub(super) fn lay(mut self, patches: &[Observed]) -> Vec<Vec<usize>> {
        let quota = self.pool.quotas()[self.target] as usize;
        let ranked = [false, true].map(|kind| {
            best(self.pool, self.target, SEEDS * quota, |member| self.is_outlying(member) == kind)
        });
        // What one patch falls short by goes to the next, and in the end to further, smaller ones.
        let mut members = Vec::new();
        let mut owed = 0;
        let doublings = patches.first().map_or(0, |largest| largest.cells.ilog2() + 1);
        // Seeds that had too little room are tried again each time that sizes halve.
        for doubling in (0..doublings).rev() {
            let least = 1 << doubling;
            let alike: Vec<_> = patches.iter().filter(|patch| patch.cells.ilog2() == doubling).collect();
            let typical = alike.get(alike.len() / 2).map_or(least, |patch| patch.cells as usize);
            let [mut beside, mut apart] = [false, true].map(|kind| {
                let wanted = alike.iter().filter(|patch| patch.is_outlying == kind).count();
                let seeds = &ranked[usize::from(kind)];
                // Large patches are few, so they can afford more.
                let places =
                    if wanted == 0 || least == 1 { 0 } else { (PLACES * wanted).max(quota / least / PLACES) };
                self.survey(seeds, typical, places).into_iter().chain(seeds.iter().copied())
            });
            let mut planned = alike.into_iter();
            for patch in planned.by_ref().chain(std::iter::repeat(&Observed { cells: 0, is_outlying: false }))
            {
                owed += patch.cells as usize;
                if owed < least {
                    break;
                }
                let (own, other) =
                    if patch.is_outlying { (&mut apart, &mut beside) } else { (&mut beside, &mut apart) };
                let size = owed.min(2 * least - 1);
                let Some(grown) = own.chain(other).find_map(|seed| self.grow(seed, least, size)) else {
                    break;
                };
                for &member in &grown {
                    self.taken[member] = true;
                    self.laid.insert(self.pool.cell(member));
                }
                owed -= grown.len();
                members.push(grown);
            }
            owed += planned.map(|patch| patch.cells as usize).sum::<usize>();
        }
        members
    }

    /// Tries a patch of `size` from up to `places` seeds, none inside an earlier try, and gives them best patch
    /// first. The best cell is often not where the best patch is.
    fn survey(&mut self, seeds: &[usize], size: usize, places: usize) -> Vec<usize> {
        let mut seen = HashSet::new();
        let pool = self.pool;
        let target = self.target;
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
        let mut members = Vec::new();
        let mut frontier = BinaryHeap::from([(0, seed)]);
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
