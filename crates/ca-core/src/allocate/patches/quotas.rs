//! How many more cells one target may take, by pool and by class.

use ndarray::ArcArray2;

use super::candidates::Candidates;
use crate::allocate::select;
use crate::{Cell, Pick, apportion};

/// What is left of one target's quotas. Each class with a share of its own is a *group*, and the others are the last.
pub(super) struct Quotas {
    by_pool: Vec<u64>,
    by_group: Vec<u64>,
    group_of_class: [u8; 256],
    /// The last observed map.
    map: ArcArray2<u8>,
}

/// The pool and group that a cell counts against.
#[derive(Clone, Copy)]
pub(super) struct Slot(usize, usize);

impl Quotas {
    /// `shares` are the parts of all new cells, with the `earlier` ones, that are to come from some classes of `map`.
    pub(super) fn new(
        by_pool: Vec<u64>,
        shares: &[(u8, f64)],
        map: ArcArray2<u8>,
        earlier: impl Iterator<Item = Cell>,
    ) -> Self {
        let mut quotas =
            Self { by_pool, by_group: vec![u64::MAX], group_of_class: [shares.len() as u8; 256], map };
        if !shares.is_empty() {
            (0..)
                .zip(shares)
                .for_each(|(group, &(class, _))| quotas.group_of_class[usize::from(class)] = group);
            let mut given = vec![0; shares.len() + 1];
            earlier.for_each(|cell| given[quotas.group_of(cell)] += 1);
            let mut parts: Vec<_> = shares.iter().map(|&(_, share)| share).collect();
            parts.push(1.0 - parts.iter().sum::<f64>());
            let due = apportion(&parts, quotas.by_pool.iter().chain(&given).sum());
            quotas.by_group =
                due.into_iter().zip(given).map(|(due, given)| due.saturating_sub(given)).collect();
        }
        quotas
    }

    #[inline]
    fn group_of(&self, cell: Cell) -> usize {
        let cols = self.map.ncols();
        self.group_of_class[usize::from(self.map[(cell as usize / cols, cell as usize % cols)])].into()
    }

    /// That of the candidate at `place`.
    #[inline]
    pub(super) fn slot(&self, candidates: &Candidates<'_>, place: usize) -> Slot {
        let pool = || candidates.at(place).expect("only candidates are queued").0;
        Slot(
            if self.by_pool.len() == 1 { 0 } else { pool() },
            if self.by_group.len() == 1 { 0 } else { self.group_of(candidates.grid.cell(place)) },
        )
    }

    #[inline]
    pub(super) fn has_room(&self, Slot(pool, group): Slot) -> bool {
        self.by_pool[pool] > 0 && self.by_group[group] > 0
    }

    #[inline]
    pub(super) fn take(&mut self, Slot(pool, group): Slot) {
        self.by_pool[pool] -= 1;
        self.by_group[group] -= 1;
    }

    #[inline]
    pub(super) fn give_back(&mut self, Slot(pool, group): Slot) {
        self.by_pool[pool] += 1;
        self.by_group[group] += 1;
    }

    /// Fills what is left of the pools' quotas by rank, keeping to the groups' as far as they have cells.
    pub(super) fn fill(mut self, candidates: &mut Candidates<'_>, target: usize, picks: &mut [Vec<Pick>]) {
        for group in (0..self.by_group.len()).map(Some).chain([None]) {
            for (number, pool) in candidates.pools.iter().enumerate() {
                let mut counts = vec![0; pool.quotas().len()];
                counts[target] =
                    self.by_pool[number].min(group.map_or(u64::MAX, |own| self.by_group[own])) as usize;
                let only = group.filter(|_| self.by_group.len() > 1);
                let is_free = |member: usize| {
                    let cell = pool.cell(member);
                    !candidates.taken.contains(cell as usize)
                        && only.is_none_or(|own| own == self.group_of(cell))
                };
                let mut bids = select::top_own(pool, &counts, is_free).swap_remove(target);
                bids.sort_unstable();
                self.by_pool[number] -= bids.len() as u64;
                group.into_iter().for_each(|own| self.by_group[own] -= bids.len() as u64);
                for pick in bids.into_iter().rev().map(select::Bid::pick) {
                    candidates.taken.insert(pool.cell(pick.member) as usize);
                    picks[number].push(pick);
                }
            }
        }
    }
}
