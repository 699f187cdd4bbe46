//! The places from which new patches may start.

use rayon::prelude::*;

use super::candidates::DOUBLING;
use super::form::Patch;
use super::rings::RINGS;
use super::site::Site;
use crate::Stream;
use crate::allocate::select;

/// For each planned cell, how many of the best cells of its ring may be tried as seeds.
pub(super) const SEEDS: usize = 6;

/// For each ring, the places to try as seeds, in order. Beside older land they are the best. Further out they are drawn
/// with a probability in proportion to their potential, or outlying patches would crowd into the one best area.
pub(super) fn seeds(site: &Site<'_>, planned: &[Patch], draws: Stream) -> Vec<Vec<u32>> {
    // A ring may have to take the patches of those beyond it.
    let mut wanted = [100; RINGS];
    for patch in planned {
        wanted[..=patch.ring.into()].iter_mut().for_each(|wanted| *wanted += SEEDS * patch.cells as usize);
    }
    let (candidates, rings) = (site.candidates, &site.rings.of[..]);
    let bid = |place: usize, rank: u32| {
        // Potential over a uniform draw (Duffield et al. 2007). A float's bits rise with its logarithm.
        let doublings = (1f32.to_bits() - draws.uniform(place as u64).to_bits()) / ((1 << 23) / DOUBLING);
        let priority = rank.saturating_add(doublings * u32::from(rings[place] > 1));
        u64::from(priority) << 32 | u64::from(!(place as u32))
    };
    let bids = select::top(candidates.count(), &wanted, |numbers, stride, shortlist| {
        // No bid reaches the floor of what is in no ring.
        let floors: [u64; RINGS + 1] =
            std::array::from_fn(|ring| if ring < RINGS { shortlist.floor(ring) } else { u64::MAX });
        candidates.visit(
            numbers,
            stride,
            site.target,
            |place, most| bid(place, most) >= floors[RINGS.min(rings[place].into())],
            |place, rank| shortlist.offer(rings[place].into(), bid(place, rank)),
        );
    });
    let in_order = |mut bids: Vec<u64>| {
        crate::sort_in_parallel(&mut bids);
        bids.iter().rev().map(|&bid| !bid as u32).collect()
    };
    bids.into_par_iter().map(in_order).collect()
}
