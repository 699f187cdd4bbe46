//! Taking the best few of very many, without sorting or even storing the rest.

use std::ops::Range;

use rayon::prelude::*;

use super::{Pick, Pool};
use crate::bits::BitSet;

/// Items that are offered together, so that their scores for all groups stay in the cache.
const BATCH: usize = 1 << 11;
/// At most about this many items are sampled to find the floors.
const SAMPLES: usize = 1 << 15;

/// A member's claim to a target. Bids order by merit, then by a random draw, and then the lower member and target first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Bid(u128);

impl Bid {
    #[inline(always)]
    fn new(merit: u32, draw: u32, Pick { member, target }: Pick) -> Self {
        let parts = [merit, draw, !(member as u32), !(target as u32)];
        Self(parts.into_iter().fold(0, |bits, part| bits << 32 | u128::from(part)))
    }

    pub(super) fn merit(self) -> u32 {
        (self.0 >> 96) as u32
    }

    pub(super) fn draw(self) -> u32 {
        (self.0 >> 64) as u32
    }

    pub(super) fn pick(self) -> Pick {
        Pick { member: !(self.0 >> 32) as u32 as usize, target: !self.0 as u32 as usize }
    }
}

/// Fills the quotas greedily, highest bid first, and gives the picks in that order. `top` is [`top_by`] or [`top_own`].
pub(super) fn best(pool: &Pool<'_>, top: impl Fn(&[usize]) -> Vec<Vec<Bid>>) -> Vec<Pick> {
    // A target can lose to the others at most what they take, so it never looks further down than this.
    let deepest = pool.size().min(pool.quotas().iter().sum::<u64>() as usize);
    // It seldom loses nearly so many.
    let usual =
        |&quota: &u64| if quota == 0 { 0 } else { deepest.min(quota as usize * 3 / 2 + deepest / 16) };
    let mut depths: Vec<_> = pool.quotas().iter().map(usual).collect();
    loop {
        let tops = top(&depths);
        let has_more: Vec<_> =
            tops.iter().zip(&depths).map(|(top, &depth)| top.len() == depth && depth < deepest).collect();
        let mut bids = tops.into_iter().reduce(joined).unwrap_or_default();
        crate::sort_in_parallel(&mut bids);

        let mut left = pool.quotas().to_vec();
        let mut taken = BitSet::new(pool.size());
        let mut picks = Vec::with_capacity(deepest);
        for pick in bids.into_iter().rev().map(Bid::pick) {
            if left[pick.target] > 0 && taken.insert(pick.member) {
                left[pick.target] -= 1;
                picks.push(pick);
            }
        }
        let short: Vec<_> = (0..left.len()).filter(|&target| left[target] > 0 && has_more[target]).collect();
        if short.is_empty() {
            return picks;
        }
        short.into_iter().for_each(|target| depths[target] = deepest.min(4 * depths[target]));
    }
}

/// For each target, as many of its highest bids by `merit(member, target)` as `counts` says, in no order. `None` is no bid.
pub(super) fn top_by(
    pool: &Pool<'_>,
    counts: &[usize],
    merit: impl Fn(usize, usize) -> Option<u32> + Sync,
) -> Vec<Vec<Bid>> {
    let reaching = |members, stride, target, floor| {
        passing(members, stride, |member| merit(member, target) >= Some(floor))
    };
    top_bids(pool, counts, reaching, &merit)
}

/// The same by the members' own potentials, which is faster, among those for which `is_free` holds.
pub(super) fn top_own(
    pool: &Pool<'_>,
    counts: &[usize],
    is_free: impl Fn(usize) -> bool + Sync,
) -> Vec<Vec<Bid>> {
    top_bids(
        pool,
        counts,
        |members, stride, target, floor| pool.reaching(members, stride, target, floor),
        |member, target| is_free(member).then(|| pool.own_merit(member, target)),
    )
}

/// `reaching(members, stride, target, floor)` has at least those whose merit reaches the floor.
fn top_bids(
    pool: &Pool<'_>,
    counts: &[usize],
    reaching: impl Fn(Range<usize>, usize, usize, u32) -> Vec<u32> + Sync,
    merit: impl Fn(usize, usize) -> Option<u32> + Sync,
) -> Vec<Vec<Bid>> {
    top(pool.size(), counts, |members, stride, shortlist: &mut Shortlist<'_, Bid>| {
        for target in (0..counts.len()).filter(|&target| counts[target] > 0) {
            let members = reaching(members.clone(), stride, target, shortlist.floor(target).merit());
            for member in members.into_iter().map(|member| member as usize) {
                let Some(merit) = merit(member, target) else { continue };
                let draw = pool.tie_break(pool.cell(member), target);
                shortlist.offer(target, Bid::new(merit, draw, Pick { member, target }));
            }
        }
    })
}

/// Those of every `stride`th of `items` that pass `test`. It takes no branch on the test, which would be mispredicted.
#[inline(always)]
pub(super) fn passing(items: Range<usize>, stride: usize, mut test: impl FnMut(usize) -> bool) -> Vec<u32> {
    let mut kept = vec![0; items.len().div_ceil(stride)];
    let mut count = 0;
    for item in (0..kept.len()).map(|step| items.start + step * stride) {
        kept[count] = item as u32;
        count += usize::from(test(item));
    }
    kept.truncate(count);
    kept
}

/// The keys of each group that reach its floor.
pub(super) struct Shortlist<'a, K> {
    floors: &'a [K],
    keys: Vec<Vec<K>>,
}

impl<'a, K: Copy + Ord> Shortlist<'a, K> {
    fn new(floors: &'a [K]) -> Self {
        Self { floors, keys: vec![Vec::new(); floors.len()] }
    }

    /// A lower key need not be offered.
    #[inline(always)]
    pub(super) fn floor(&self, group: usize) -> K {
        self.floors[group]
    }

    #[inline(always)]
    pub(super) fn offer(&mut self, group: usize, key: K) {
        if key >= self.floors[group] {
            self.keys[group].push(key);
        }
    }
}

/// For each group, as many of its highest keys as `counts` says, in no order. The default key must be the lowest.
///
/// `offer(items, stride, shortlist)` offers the keys of every `stride`th of `items`, which are among `0..size`.
pub(super) fn top<K: Copy + Default + Ord + Send + Sync>(
    size: usize,
    counts: &[usize],
    offer: impl Fn(Range<usize>, usize, &mut Shortlist<'_, K>) + Sync,
) -> Vec<Vec<K>> {
    if counts.iter().all(|&count| count == 0) {
        return vec![Vec::new(); counts.len()];
    }
    let at_least = |floors: &[K]| {
        let batches = (0..size.div_ceil(BATCH)).into_par_iter().with_min_len(8);
        let parts = batches.fold(
            || Shortlist::new(floors),
            |mut shortlist, batch| {
                offer(batch * BATCH..size.min((batch + 1) * BATCH), 1, &mut shortlist);
                shortlist
            },
        );
        parts.map(|shortlist| shortlist.keys).reduce(
            || vec![Vec::new(); floors.len()],
            |left, right| left.into_iter().zip(right).map(|(left, right)| joined(left, right)).collect(),
        )
    };
    // A sample gives each group a floor that all but surely lets enough through.
    let lowest = vec![K::default(); counts.len()];
    let stride = (size / SAMPLES).max(16) | 1;
    let mut sample = Shortlist::new(&lowest);
    offer(0..size, stride, &mut sample);
    let floor = |(mut keys, count): (Vec<K>, &usize)| {
        let expected = count / stride;
        let position = keys.len().checked_sub(expected + 5 * expected.isqrt() + 11);
        position.map_or(K::default(), |position| *keys.select_nth_unstable(position).1)
    };
    let floors: Vec<_> = sample.keys.into_iter().zip(counts).map(floor).collect();

    let mut found = at_least(&floors);
    let is_short = |group: usize| found[group].len() < counts[group] && floors[group] > K::default();
    if (0..counts.len()).any(is_short) {
        let floor = |group: usize| if is_short(group) { K::default() } else { floors[group] };
        found = at_least(&Vec::from_iter((0..counts.len()).map(floor)));
    }
    found.par_iter_mut().zip(counts).filter(|(keys, count)| keys.len() > **count).for_each(
        |(keys, &count)| {
            keys.select_nth_unstable_by(count, |a, b| b.cmp(a));
            keys.truncate(count);
        },
    );
    found
}

fn joined<K>(mut left: Vec<K>, mut right: Vec<K>) -> Vec<K> {
    if left.len() < right.len() {
        std::mem::swap(&mut left, &mut right);
    }
    left.append(&mut right);
    left
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ClassSet, Stream};

    #[test]
    fn the_top_equals_a_full_sort_even_when_the_sample_misleads() {
        let size = 60_000;
        let key = |item: usize, group: usize| match group {
            0 => Some(Stream::new(1, "rank").bits(item as u64) % 1000),
            1 => Some(u64::from(item.is_multiple_of(17)) << 32 | item as u64),
            _ => item.is_multiple_of(100).then_some(item as u64),
        };
        for count in [0, 1, 5000, size] {
            let tops = top(size, &[count; 3], |items, stride, shortlist| {
                for (item, group) in
                    items.step_by(stride).flat_map(|item| [0, 1, 2].map(|group| (item, group)))
                {
                    key(item, group).into_iter().for_each(|key| shortlist.offer(group, key));
                }
            });
            for (group, mut fast) in tops.into_iter().enumerate() {
                let mut slow: Vec<_> = (0..size).filter_map(|item| key(item, group)).collect();
                [&mut fast, &mut slow].into_iter().for_each(|keys| keys.sort_unstable_by(|a, b| b.cmp(a)));
                slow.truncate(count);
                assert_eq!(fast, slow);
            }
        }
    }

    #[test]
    fn the_best_equal_a_greedy_walk_down_every_bid_even_when_one_target_outbids_another() {
        let land = crate::synthetic_city(64, 1).unwrap().landscape(2000).unwrap();
        let cells = Vec::from_iter(0..4096);
        let draws = Stream::new(1, "scores");
        // The first target bids twice what the second does, and the third has many ties.
        let scores = |cell: u64| [2.0 * draws.uniform(cell), draws.uniform(cell), (cell % 3) as f32];
        let pool = Pool {
            members: None,
            cells: &cells,
            suitability: &Vec::from_iter((0..4096).flat_map(scores)),
            quotas: &[1500, 20, 300],
            targets: &[0, 1, 2].map(|class| ClassSet::from_iter([class])),
            potentials: &[],
            start: &land,
            landscape: &land,
            ties: draws.split(1),
            stream: draws,
            is_last_step: true,
        };
        let mut all: Vec<_> =
            (0..4096).flat_map(|member| [0, 1, 2].map(|target| Pick { member, target })).collect();
        all.sort_by_key(|&Pick { member, target }| {
            std::cmp::Reverse((pool.own_merit(member, target), pool.tie_break(pool.cell(member), target)))
        });
        let mut slow = Vec::<Pick>::new();
        for pick in all {
            let given = slow.iter().filter(|own| own.target == pick.target).count() as u64;
            if given < pool.quotas[pick.target] && slow.iter().all(|own| own.member != pick.member) {
                slow.push(pick);
            }
        }
        assert_eq!(best(&pool, |counts| top_own(&pool, counts, |_| true)), slow);
        assert_eq!(pool.best(|member, target| Some(pool.potential(member, target))), slow);
    }
}
