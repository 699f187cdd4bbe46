//! The land on which the patches of one target grow, cell by cell.

use std::collections::BinaryHeap;

use super::form::Patch;
use super::rings::Rings;
use crate::Pool;
use crate::allocate::select;

/// The ranks by which potential doubles.
pub(super) const DOUBLING: u32 = 1 << 22;
/// Each side that a cell shares with a growing patch adds this to its rank, so that patches fill out.
const SIDE_BONUS: u32 = DOUBLING / 4;

/// In or beside a finished patch. Such a cell would join two patches.
const CLOSED: u8 = 1;
/// In a patch of an earlier step.
const EARLIER: u8 = 2;
/// Beside one.
const BESIDE_EARLIER: u8 = 4;
/// While a patch grows: in it, or queued. The top three bits count the sides that the cell shares with it.
const INSIDE: u8 = 8;
const QUEUED: u8 = 16;
const SIDE: u8 = 32;

/// A patch of an earlier step. It can grow, or be taken into another, until it is finished.
pub(super) struct Earlier {
    pub(super) patch: Patch,
    places: Vec<u32>,
    pub(super) is_finished: bool,
}

/// Where a patch starts.
#[derive(Clone, Copy)]
pub(super) enum Seed {
    Place(u32),
    Earlier(usize),
}

/// A patch as it would grow.
#[derive(Default)]
pub(super) struct Growth {
    /// Its places that are to change, in the order in which they join it.
    pub(super) places: Vec<u32>,
    earlier: Vec<usize>,
    /// Its cells, with those of earlier steps.
    pub(super) cells: u32,
    pub(super) is_infill: bool,
}

pub(super) struct Site {
    pub(super) rings: Rings,
    /// For each place, a number that rises with the logarithm of its potential, or 0 if it may not change.
    pub(super) ranks: Vec<u32>,
    /// For each place, its number among the members of all pools, or its patch if it is [`EARLIER`].
    owners: Vec<u32>,
    /// The number of each pool's first member.
    firsts: Vec<u32>,
    flags: Vec<u8>,
    /// What is left of each pool's quota.
    pub(super) left: Vec<u64>,
    pub(super) earlier: Vec<Earlier>,
    queue: BinaryHeap<u64>,
    touched: Vec<u32>,
}

impl Site {
    /// The members of `pools` that are not `taken`, which has an entry for each cell of the map.
    pub(super) fn new(
        pools: &[Pool<'_>],
        target: usize,
        taken: &[bool],
        rings: Rings,
        earlier: Vec<(Patch, Vec<u32>)>,
    ) -> Self {
        let places = rings.of.len();
        let left: Vec<_> = pools.iter().map(|pool| pool.quotas()[target]).collect();
        let (mut ranks, mut owners, mut flags) = (vec![0; places], vec![0; places], vec![0; places]);
        // The top 20 bits order by potential, and 11 more break ties.
        let narrow = |rank: u64| ((rank >> 32) as u32 & !0xfff | rank as u32 & 0xfff) >> 1;
        let are_several = left.iter().filter(|&&quota| quota > 0).count() > 1;
        let firsts =
            pools.iter().scan(0, |next, pool| Some(std::mem::replace(next, *next + pool.size() as u32)));
        let firsts: Vec<_> = firsts.collect();
        for (first, pool) in firsts.iter().zip(pools).filter(|(_, pool)| pool.quotas()[target] > 0) {
            // Ranks count from the last that would fill the pool's quota, so that pools share patches of all sizes.
            let filling = are_several.then(|| {
                select::top(pool.size(), pool.quotas()[target] as usize, |member| {
                    Some(pool.own_rank(member, target))
                })
            });
            let cutoff = filling.into_iter().flatten().map(|(rank, _)| narrow(rank.0)).min();
            let mut places = rings.rising_places();
            let offset = (1 << 31) - cutoff.unwrap_or(1 << 30);
            for member in (0..pool.size()).filter(|&member| !taken[pool.cell(member) as usize]) {
                let place = places.of(pool.cell(member));
                ranks[place] = narrow(pool.own_rank(member, target)) + offset;
                owners[place] = first + member as u32;
            }
        }
        for (number, (_, places)) in (0..).zip(&earlier) {
            for place in places.iter().map(|&place| place as usize) {
                (owners[place], ranks[place]) = (number, 0);
                flags[place] |= EARLIER;
                rings.around(place).into_iter().for_each(|other| flags[other] |= BESIDE_EARLIER);
            }
        }
        let earlier = earlier
            .into_iter()
            .map(|(patch, places)| Earlier { patch, places, is_finished: false })
            .collect();
        Self {
            rings,
            ranks,
            owners,
            firsts,
            flags,
            left,
            earlier,
            queue: BinaryHeap::new(),
            touched: Vec::new(),
        }
    }

    /// The pool of a place that has a rank, and its number in that pool.
    pub(super) fn member_at(&self, place: u32) -> (usize, usize) {
        let owner = self.owners[place as usize];
        let pool = self.firsts.partition_point(|&first| first <= owner) - 1;
        (pool, (owner - self.firsts[pool]) as usize)
    }

    fn pool_of(&self, place: u32) -> usize {
        if self.firsts.len() == 1 { 0 } else { self.member_at(place).0 }
    }

    fn left_at(&mut self, place: u32) -> &mut u64 {
        let pool = self.pool_of(place);
        &mut self.left[pool]
    }

    /// Whether a patch may start at this place, which has a rank.
    pub(super) fn is_open(&self, place: u32) -> bool {
        self.flags[place as usize] & CLOSED == 0 && self.left[self.pool_of(place)] > 0
    }

    /// Grows a patch from `seed` by its best neighbours, to `most` cells if there is room, and no nearer to older land
    /// than `ring`. The site is left as it was.
    pub(super) fn grow(&mut self, seed: Seed, ring: u8, most: u32) -> Growth {
        let mut growth = Growth::default();
        match seed {
            Seed::Place(place) => self.queue.push(place.into()),
            Seed::Earlier(number) => self.take_in(number, ring, &mut growth),
        }
        while growth.cells < most
            && let Some(place) = self.queue.pop().map(|bid| bid as u32)
        {
            if self.flags[place as usize] & INSIDE != 0 || !self.is_open(place) {
                continue;
            }
            let beside = self.earlier_beside(place as usize);
            let patches = || beside.iter().map(|&number| self.earlier[number].patch);
            let cells = 1 + patches().map(|patch| patch.cells).sum::<u32>();
            if growth.cells + cells > most || patches().any(|patch| patch.ring < ring) {
                continue;
            }
            *self.left_at(place) -= 1;
            growth.places.push(place);
            growth.cells += 1;
            self.enter(place as usize, ring, growth.cells < most);
            beside.into_iter().for_each(|number| self.take_in(number, ring, &mut growth));
        }
        growth.is_infill = ring == 0
            && self.rings.is_infill(self.places_of(&growth), |place| self.flags[place] & INSIDE != 0);

        self.queue.clear();
        self.touched.drain(..).for_each(|place| self.flags[place as usize] &= INSIDE - 1);
        growth.places.iter().for_each(|&place| *self.left_at(place) += 1);
        growth
    }

    /// Makes `growth` a finished patch, which no other may touch.
    pub(super) fn finish(&mut self, growth: &Growth) {
        let mut flags = std::mem::take(&mut self.flags);
        for place in self.places_of(growth) {
            self.rings.around(place).into_iter().chain([place]).for_each(|place| flags[place] |= CLOSED);
        }
        self.flags = flags;
        growth.places.iter().for_each(|&place| *self.left_at(place) -= 1);
        growth.earlier.iter().for_each(|&number| self.earlier[number].is_finished = true);
    }

    fn places_of<'a>(&'a self, growth: &'a Growth) -> impl Iterator<Item = usize> + 'a {
        let earlier = growth.earlier.iter().flat_map(|&number| &self.earlier[number].places);
        growth.places.iter().chain(earlier).map(|&place| place as usize)
    }

    /// The earlier patches that touch `place`, and are not yet in the growing one.
    fn earlier_beside(&self, place: usize) -> Vec<usize> {
        if self.flags[place] & BESIDE_EARLIER == 0 {
            return Vec::new();
        }
        let around = self
            .rings
            .around(place)
            .into_iter()
            .filter(|&other| self.flags[other] & (EARLIER | INSIDE) == EARLIER);
        let mut numbers: Vec<_> = around.map(|other| self.owners[other] as usize).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    fn take_in(&mut self, number: usize, ring: u8, growth: &mut Growth) {
        growth.earlier.push(number);
        growth.cells += self.earlier[number].patch.cells;
        for index in 0..self.earlier[number].places.len() {
            self.enter(self.earlier[number].places[index] as usize, ring, true);
        }
    }

    /// Puts `place` in the growing patch and, if that `goes_on`, its neighbours in the queue.
    fn enter(&mut self, place: usize, ring: u8, goes_on: bool) {
        self.flags[place] |= INSIDE;
        self.touched.push(place as u32);
        for (direction, other) in self.rings.around(place).into_iter().enumerate().filter(|_| goes_on) {
            let (flags, is_side) = (self.flags[other], direction < 4);
            let is_barred =
                flags & (CLOSED | INSIDE) != 0 || self.ranks[other] == 0 || self.rings.of[other] < ring;
            if is_barred || (!is_side && flags & QUEUED != 0) {
                continue;
            }
            self.flags[other] = (flags | QUEUED) + SIDE * u8::from(is_side);
            self.touched.push(other as u32);
            let rank = self.ranks[other].saturating_add(SIDE_BONUS * u32::from(self.flags[other] / SIDE));
            self.queue.push(u64::from(rank) << 32 | other as u64);
        }
    }
}
