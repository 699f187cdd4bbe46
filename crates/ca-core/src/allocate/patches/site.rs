//! The land on which the patches of one target grow, cell by cell.

use std::collections::BinaryHeap;

use rayon::prelude::*;

use super::candidates::{Candidates, DOUBLING};
use super::form::Patch;
use super::quotas::{Quotas, Slot};
use super::rings::{RINGS, Rings};
use crate::bits::Numbering;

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
    /// The sum of the ranks of `places`.
    pub(super) ranks: u64,
    pub(super) is_infill: bool,
}

pub(super) struct Site<'a> {
    pub(super) candidates: &'a Candidates<'a>,
    pub(super) target: usize,
    pub(super) rings: Rings,
    flags: Vec<u8>,
    pub(super) earlier: Vec<Earlier>,
    /// The places of those patches, and the patch of each by its number.
    earlier_places: (Numbering, Vec<u32>),
    quotas: &'a mut Quotas,
    /// While a patch grows: its neighbours by rank, the places whose flags it has set, and what it takes of the quotas.
    queue: BinaryHeap<u64>,
    touched: Vec<u32>,
    slots: Vec<Slot>,
}

impl<'a> Site<'a> {
    pub(super) fn new(
        candidates: &'a Candidates<'a>,
        target: usize,
        rings: Rings,
        earlier: Vec<(Patch, Vec<u32>)>,
        quotas: &'a mut Quotas,
    ) -> Self {
        let mut flags = vec![0; rings.of.len()];
        let lists = earlier.iter().map(|(_, places)| places.iter().map(|&place| place as usize));
        for place in lists.clone().flatten() {
            flags[place] |= EARLIER;
            rings.grid.around(place).into_iter().for_each(|other| flags[other] |= BESIDE_EARLIER);
        }
        let numbering =
            Numbering::new(if earlier.is_empty() { 0 } else { flags.len() }, lists.clone().flatten());
        let mut owners = vec![0; lists.clone().map(|places| places.len()).sum()];
        for (patch, places) in (0..).zip(lists) {
            places.filter_map(|place| numbering.number_of(place)).for_each(|number| owners[number] = patch);
        }
        let earlier_places = (numbering, owners);
        let earlier = earlier
            .into_iter()
            .map(|(patch, places)| Earlier { patch, places, is_finished: false })
            .collect();
        Self {
            candidates,
            target,
            rings,
            flags,
            earlier,
            earlier_places,
            quotas,
            queue: BinaryHeap::new(),
            touched: Vec::new(),
            slots: Vec::new(),
        }
    }

    /// Whether a patch may start at this place, which has a rank.
    #[inline]
    pub(super) fn is_open(&self, place: u32) -> bool {
        self.flags[place as usize] & CLOSED == 0
            && self.quotas.has_room(self.quotas.slot(self.candidates, place as usize))
    }

    /// Those of `seeds` that are clear of finished patches: the ones that would be edge growth as single cells, and the ones
    /// that would be infill.
    pub(super) fn by_kind(&self, seeds: &[u32]) -> [Vec<u32>; 2] {
        // All are looked up before any is tested, so that their cache misses overlap.
        let kind = |place: usize| {
            (self.flags[place] & CLOSED) << 1
                | u8::from(self.rings.is_infill(std::iter::once(place), |_| false))
        };
        let kinds: Vec<_> = seeds.par_iter().with_min_len(1 << 12).map(|&seed| kind(seed as usize)).collect();
        [0, 1].map(|kind| {
            seeds.iter().zip(&kinds).filter(|(_, own)| **own == kind).map(|(&seed, _)| seed).collect()
        })
    }

    /// Grows a patch from `seed` by its best neighbours, to `most` cells if there is room, and no nearer to older land
    /// than `ring`. The site is left as it was.
    pub(super) fn grow(&mut self, seed: Seed, ring: u8, most: u32) -> Growth {
        let mut growth = Growth::default();
        match seed {
            Seed::Place(place) => {
                self.preload(place as usize, most);
                // Single cells are not compared by rank, and looking it up would miss the cache.
                let rank = (most > 1)
                    .then(|| self.candidates.rank(place as usize, self.target))
                    .flatten()
                    .unwrap_or(0);
                self.queue.push(u64::from(rank) << 32 | u64::from(place));
            }
            Seed::Earlier(number) => self.take_in(number, ring, &mut growth),
        }
        while growth.cells < most
            && let Some(bid) = self.queue.pop()
        {
            let place = bid as u32;
            let flags = self.flags[place as usize];
            if flags & (CLOSED | INSIDE) != 0 {
                continue;
            }
            let slot = self.quotas.slot(self.candidates, place as usize);
            if !self.quotas.has_room(slot) {
                continue;
            }
            let beside = self.earlier_beside(place as usize);
            let patches = || beside.iter().map(|&number| self.earlier[number].patch);
            let cells = 1 + patches().map(|patch| patch.cells).sum::<u32>();
            if growth.cells + cells > most || patches().any(|patch| patch.ring < ring) {
                continue;
            }
            self.quotas.take(slot);
            self.slots.push(slot);
            growth.places.push(place);
            growth.ranks += (bid >> 32).saturating_sub((SIDE_BONUS * u32::from(flags / SIDE)).into());
            growth.cells += 1;
            self.enter(place as usize, ring, growth.cells < most);
            beside.into_iter().for_each(|number| self.take_in(number, ring, &mut growth));
        }
        growth.is_infill = ring == 0
            && self.rings.is_infill(self.places_of(&growth), |place| self.flags[place] & INSIDE != 0);

        self.queue.clear();
        self.touched.drain(..).for_each(|place| self.flags[place as usize] &= INSIDE - 1);
        self.slots.drain(..).for_each(|slot| self.quotas.give_back(slot));
        growth
    }

    /// Reads the rows that a patch of `cells` is likely to reach from `place`. Seeds lie all over the map, and growing would
    /// otherwise wait for each row's cache misses in turn.
    fn preload(&self, place: usize, cells: u32) {
        let rows = self.rings.grid.column(place, cells.isqrt().min(12) as usize).filter(|_| cells > 1);
        let read = |place| {
            u32::from(self.flags[place] ^ self.rings.of[place]) ^ self.candidates.preload(place, self.target)
        };
        std::hint::black_box(rows.map(read).fold(0, |all, bits| all ^ bits));
    }

    /// Makes `growth` a finished patch, which no other may touch.
    pub(super) fn finish(&mut self, growth: &Growth) {
        let mut flags = std::mem::take(&mut self.flags);
        for place in self.places_of(growth) {
            self.rings.grid.around(place).into_iter().chain([place]).for_each(|place| flags[place] |= CLOSED);
        }
        self.flags = flags;
        for &place in &growth.places {
            self.quotas.take(self.quotas.slot(self.candidates, place as usize));
        }
        growth.earlier.iter().for_each(|&number| self.earlier[number].is_finished = true);
    }

    fn places_of<'g>(&'g self, growth: &'g Growth) -> impl Iterator<Item = usize> + 'g {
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
            .grid
            .around(place)
            .into_iter()
            .filter(|&other| self.flags[other] & (EARLIER | INSIDE) == EARLIER);
        let (places, owners) = &self.earlier_places;
        let mut numbers: Vec<_> = around
            .filter_map(|other| places.number_of(other))
            .map(|number| owners[number] as usize)
            .collect();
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
        if !goes_on {
            return;
        }
        // The tests are combined without branches, which would be mispredicted.
        let around = self.rings.grid.around(place);
        let mut open = 0u32;
        for (direction, other) in around.into_iter().enumerate() {
            let barred = CLOSED | INSIDE | if direction < 4 { 0 } else { QUEUED };
            let is_in_rings = self.rings.of[other].wrapping_sub(ring) < RINGS as u8 - ring;
            open |= u32::from((self.flags[other] & barred == 0) & is_in_rings) << direction;
        }
        while open != 0 {
            let direction = open.trailing_zeros() as usize;
            open &= open - 1;
            let other = around[direction];
            let Some(rank) = self.candidates.rank(other, self.target) else { continue };
            self.flags[other] = (self.flags[other] | QUEUED) + SIDE * u8::from(direction < 4);
            self.touched.push(other as u32);
            let rank = rank.saturating_add(SIDE_BONUS * u32::from(self.flags[other] / SIDE));
            self.queue.push(u64::from(rank) << 32 | other as u64);
        }
    }
}
