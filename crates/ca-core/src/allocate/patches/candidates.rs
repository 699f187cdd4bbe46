//! The members of a step's pools, as the cells of one map.

use std::ops::Range;

use super::rings::PaddedGrid;
use crate::allocate::select;
use crate::bits::{BitSet, Numbering};
use crate::{Cell, Pool};

/// The ranks by which potential doubles.
pub(super) const DOUBLING: u32 = 1 << 22;

/// The members of all pools, numbered one pool after another. Ranks are worked out when asked for, as patches visit few
/// of them.
pub(super) struct Candidates<'a> {
    pub(super) pools: &'a [Pool<'a>],
    pub(super) grid: PaddedGrid,
    /// The number of each pool's first member, and then the count of all.
    firsts: Vec<usize>,
    by_place: ByPlace,
    /// For each target and pool, what is added to ranks, if the pool has a quota. They count from the last that would
    /// fill the quota, so that pools share patches of all sizes.
    offsets: Vec<Vec<Option<u32>>>,
    /// The cells that some target has picked.
    pub(super) taken: BitSet,
}

/// Which candidate is at each place.
enum ByPlace {
    /// The members of one pool rise, so that a bit for each place is enough.
    Rising(Numbering),
    /// One more than the candidate's number, or 0.
    Listed(Vec<u32>),
}

impl ByPlace {
    fn new(pools: &[Pool<'_>], grid: PaddedGrid) -> Self {
        let places = pools.iter().flat_map(|pool| {
            let mut places = grid.rising_places();
            (0..pool.size()).map(move |member| places.of(pool.cell(member)))
        });
        if pools.len() == 1 {
            return Self::Rising(Numbering::new(grid.len(), places));
        }
        let mut numbers = vec![0; grid.len()];
        places.enumerate().for_each(|(number, place)| numbers[place] = number as u32 + 1);
        Self::Listed(numbers)
    }
}

impl<'a> Candidates<'a> {
    /// There must be a pool.
    pub(super) fn new(pools: &'a [Pool<'a>]) -> Self {
        let (rows, cols) = pools[0].landscape().grid().shape();
        let grid = PaddedGrid::new(rows, cols);
        let mut firsts = vec![0];
        pools.iter().for_each(|pool| firsts.push(firsts[firsts.len() - 1] + pool.size()));
        let (by_place, offsets) = rayon::join(|| ByPlace::new(pools, grid), || offsets(pools));
        Self { pools, grid, firsts, by_place, offsets, taken: BitSet::new(rows * cols) }
    }

    pub(super) fn count(&self) -> usize {
        self.firsts[self.pools.len()]
    }

    /// The pool of the candidate at `place`, if there is one, and its number in that pool.
    #[inline(always)]
    pub(super) fn at(&self, place: usize) -> Option<(usize, usize)> {
        let number = match &self.by_place {
            ByPlace::Rising(numbering) => return Some((0, numbering.number_of(place)?)),
            ByPlace::Listed(numbers) => numbers[place].checked_sub(1)? as usize,
        };
        Some(self.with_number(number))
    }

    #[inline(always)]
    fn with_number(&self, number: usize) -> (usize, usize) {
        let pool = self.firsts.partition_point(|&first| first <= number) - 1;
        (pool, number - self.firsts[pool])
    }

    /// Reads, without a branch on any value, the memory that [`Candidates::rank`] needs near `place`. There must be a candidate.
    #[inline(always)]
    pub(super) fn preload(&self, place: usize, target: usize) -> u32 {
        let number = match &self.by_place {
            ByPlace::Rising(numbering) => numbering.count_below(place).min(self.count() - 1),
            ByPlace::Listed(numbers) => numbers[place].saturating_sub(1) as usize,
        };
        let (pool, member) = self.with_number(number);
        self.pools[pool].potential(member, target).to_bits()
    }

    /// A number that rises with the logarithm of the potential at `place`, if that may still become `target`.
    #[inline(always)]
    pub(super) fn rank(&self, place: usize, target: usize) -> Option<u32> {
        let (pool, member) = self.at(place)?;
        let offset = self.offsets[target][pool]?;
        Some(self.rank_in(&self.pools[pool], (member, self.grid.cell(place)), target)? + offset)
    }

    #[inline(always)]
    fn rank_in(&self, pool: &Pool<'_>, (member, cell): (usize, Cell), target: usize) -> Option<u32> {
        let rank = rank(pool.own_merit(member, target), pool.tie_break(cell, target));
        (!self.taken.contains(cell as usize)).then_some(rank)
    }

    /// Calls `visit(place, rank)` for every `stride`th of the candidates with these `numbers` that may become `target`, and
    /// for which `is_wanted(place, most)` holds. `most` is cheap, and no less than the rank.
    #[inline(always)]
    pub(super) fn visit(
        &self,
        numbers: Range<usize>,
        stride: usize,
        target: usize,
        is_wanted: impl Fn(usize, u32) -> bool,
        mut visit: impl FnMut(usize, u32),
    ) {
        let lowest = self.firsts.partition_point(|&first| first <= numbers.start) - 1;
        for number in (lowest..self.pools.len()).take_while(|&pool| self.firsts[pool] < numbers.end) {
            let Some(offset) = self.offsets[target][number] else { continue };
            let (pool, first) = (&self.pools[number], self.firsts[number]);
            let start = numbers.start.max(first).next_multiple_of(stride) - first;
            let mut places = self.grid.rising_places();
            let wanted = select::passing(start..pool.size().min(numbers.end - first), stride, |member| {
                is_wanted(
                    places.of(pool.cell(member)),
                    rank(pool.own_merit(member, target), u32::MAX) + offset,
                )
            });
            let mut places = self.grid.rising_places();
            for member in wanted.into_iter().map(|member| member as usize) {
                let cell = pool.cell(member);
                if let Some(rank) = self.rank_in(pool, (member, cell), target) {
                    visit(places.of(cell), rank + offset);
                }
            }
        }
    }
}

/// The top 20 bits order by merit, and 11 more break ties.
#[inline(always)]
fn rank(merit: u32, draw: u32) -> u32 {
    (merit & !0xfff | draw & 0xfff) >> 1
}

fn offsets(pools: &[Pool<'_>]) -> Vec<Vec<Option<u32>>> {
    let targets = pools[0].quotas().len();
    let is_shared = |target: usize| pools.iter().filter(|pool| pool.quotas()[target] > 0).count() > 1;
    let is_shared: Vec<_> = (0..targets).map(is_shared).collect();
    let mut offsets = vec![Vec::new(); targets];
    for pool in pools {
        let counts =
            pool.quotas().iter().zip(&is_shared).map(|(&quota, &is)| quota as usize * usize::from(is));
        let filling = select::top_own(pool, &Vec::from_iter(counts), |_| true);
        for ((offsets, bids), &quota) in offsets.iter_mut().zip(filling).zip(pool.quotas()) {
            let cutoff = bids.into_iter().map(|bid| rank(bid.merit(), bid.draw())).min();
            offsets.push((quota > 0).then(|| (1 << 31) - cutoff.unwrap_or(1 << 30)));
        }
    }
    offsets
}
