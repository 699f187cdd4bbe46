//! Taking the best few of very many, without sorting or even storing the rest.

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Pick, Pool};

/// Fills the quotas greedily, highest `rank(member, target)` first, and gives the picks in that order. `None` is never taken.
pub(super) fn best(pool: &Pool<'_>, rank: impl Fn(usize, usize) -> Option<u64> + Sync) -> Vec<Pick> {
    let mut left = pool.quotas().to_vec();
    // A target can lose to the others at most what they take, so it never looks further down than this.
    let depth = pool.size().min(left.iter().sum::<u64>() as usize);
    let mut bids = Vec::new();
    for target in (0..left.len()).filter(|&target| left[target] > 0) {
        let top = top(pool.size(), depth, |member| rank(member, target));
        bids.extend(top.into_iter().map(|(rank, member)| (rank, member, target as u8)));
    }
    bids.par_sort_unstable();
    let mut taken = vec![false; pool.size()];
    let mut picks = Vec::with_capacity(depth);
    for (_, member, target) in bids {
        let member = member as usize;
        let target = usize::from(target);
        if left[target] > 0 && !taken[member] {
            (left[target], taken[member]) = (left[target] - 1, true);
            picks.push(Pick { member, target });
        }
    }
    picks
}

/// The `count` highest of `size` ranks, with their members, in no order.
pub(super) fn top(
    size: usize,
    count: usize,
    rank: impl Fn(usize) -> Option<u64> + Sync,
) -> Vec<(Reverse<u64>, u32)> {
    let at_least = |floor: u64| -> Vec<_> {
        let bid =
            |member| rank(member).filter(|&rank| rank >= floor).map(|rank| (Reverse(rank), member as u32));
        (0..size).into_par_iter().with_min_len(1 << 14).filter_map(bid).collect()
    };
    // A sample gives a floor that all but surely lets enough through.
    let stride = (size / 8192) | 1;
    let mut sample: Vec<_> = (0..size).step_by(stride).filter_map(&rank).map(Reverse).collect();
    sample.sort_unstable();
    let expected = count / stride;
    let floor = sample.get(expected + 5 * expected.isqrt() + 10).map_or(0, |rank| rank.0);
    let mut found = at_least(floor);
    if found.len() < count && floor > 0 {
        found = at_least(0);
    }
    if found.len() > count {
        found.select_nth_unstable(count);
        found.truncate(count);
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    #[test]
    fn the_top_equals_a_full_sort_even_when_the_sample_misleads() {
        let size = 60_000;
        let random = |member: usize| Some(Stream::new(1, "rank").bits(member as u64) % 1000);
        let high_where_sampled =
            |member: usize| Some(u64::from(member.is_multiple_of(7)) << 32 | member as u64);
        let sparse = |member: usize| member.is_multiple_of(100).then_some(member as u64);
        for rank in [&random as &(dyn Fn(usize) -> Option<u64> + Sync), &high_where_sampled, &sparse] {
            for count in [0, 1, 5000, size] {
                let mut fast = top(size, count, rank);
                fast.sort_unstable();
                let mut slow: Vec<_> =
                    (0..size).filter_map(|m| Some((Reverse(rank(m)?), m as u32))).collect();
                slow.sort_unstable();
                slow.truncate(count);
                assert_eq!(fast, slow);
            }
        }
    }
}
