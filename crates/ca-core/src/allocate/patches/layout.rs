//! Which seed each planned patch grows from.

use std::cmp::Reverse;

use super::form::Patch;
use super::seeds::{SEEDS, seeds};
use super::site::{Growth, Seed, Site};
use crate::Stream;

/// For each planned patch, at least how many places are compared.
const PLACES: usize = 2;
/// An earlier patch grows to at most this many times its size in one step.
const MOST_GROWTH: u32 = 8;

/// Lays the `planned` patches, which come largest first and stand for those of earlier steps too. Gives the new places
/// of each.
///
/// Sizes are taken a doubling at a time. The largest earlier patches grow into the largest planned ones, and the rest
/// start from seeds. What one patch falls short by goes to the next, and in the end to further, smaller ones.
pub(super) fn lay(site: &mut Site<'_>, planned: &[Patch], draws: Stream) -> Vec<Vec<u32>> {
    let mut rings: Vec<_> = (0..)
        .zip(seeds(site, planned, draws))
        .map(|(number, seeds)| Ring::new(site, number, seeds))
        .collect();
    let mut layout = Layout { room: vec![u8::MAX; site.rings.of.len()], site, laid: Vec::new() };
    let largest =
        planned.iter().chain(layout.site.earlier.iter().map(|own| &own.patch)).map(|patch| patch.cells).max();
    for doublings in (0..=largest.unwrap_or(1).ilog2()).rev() {
        let larger = planned.partition_point(|patch| patch.cells.ilog2() > doublings);
        let sized = &planned[larger..planned.partition_point(|patch| patch.cells.ilog2() >= doublings)];
        let mut passed = 0;
        for ring in rings.iter_mut().rev() {
            let alike = sized.iter().filter(|patch| patch.ring == ring.number);
            ring.owed += std::mem::take(&mut passed);
            layout.fill(ring, 1 << doublings, &Vec::from_iter(alike.copied()));
            // Cells that find no room far out are tried nearer in.
            if doublings == 0 || (ring.number > 2 && ring.owed >= 1 << doublings) {
                passed = std::mem::take(&mut ring.owed);
            }
        }
    }
    layout.laid
}

/// The patches at one distance from older land.
struct Ring {
    number: u8,
    /// Places, best first.
    seeds: Vec<u32>,
    /// Earlier patches, largest first, each with the most cells that it may have room for.
    earlier: Vec<(usize, u32)>,
    /// The cells planned so far, less those laid.
    owed: i64,
}

impl Ring {
    fn new(site: &Site<'_>, number: u8, seeds: Vec<u32>) -> Self {
        let earlier = (0..site.earlier.len()).filter(|&own| site.earlier[own].patch.ring == number);
        let mut earlier: Vec<_> = earlier.map(|own| (own, u32::MAX)).collect();
        earlier.sort_by_key(|&(own, _)| Reverse(site.earlier[own].patch.cells));
        Self { number, seeds, earlier, owed: 0 }
    }
}

struct Layout<'a, 's> {
    site: &'a mut Site<'s>,
    /// For each place, the doublings of the largest patch that it may have room for.
    room: Vec<u8>,
    laid: Vec<Vec<u32>>,
}

impl Layout<'_, '_> {
    /// Lays the `planned` patches of a ring, which have from `least` cells to under twice that, and any more that are owed.
    fn fill(&mut self, ring: &mut Ring, least: u32, planned: &[Patch]) {
        // How many of edge growth, and of infill, are still to come.
        let mut kinds = [false, true]
            .map(|kind| planned.iter().filter(|patch| patch.is_infill == Some(kind)).count() as i64);
        let typical = planned.get(planned.len() / 2).map_or(least, |patch| patch.cells);
        let mut surveyed = None;
        // The next to try of the earlier patches, of each surveyed kind, and of all seeds.
        let (mut next_earlier, mut next) = (0, [0; 3]);
        for number in 0.. {
            let cells = planned.get(number).map(|patch| patch.cells);
            ring.owed += i64::from(cells.unwrap_or(0));
            if ring.owed < i64::from(least) {
                match cells {
                    Some(_) => continue,
                    None => break,
                }
            }
            // A shortfall is spread over the patches that follow.
            let most = ring.owed.min((2 * least - 1).into()) as u32;
            let growth = self.grow_earlier(ring, &mut next_earlier, least, most).or_else(|| {
                let surveyed: &[_; 2] = surveyed.get_or_insert_with(|| {
                    self.survey(ring, typical, planned.len().saturating_sub(number), kinds != [0; 2])
                });
                let kind = usize::from(kinds[1] > kinds[0]);
                [(kind, &surveyed[kind]), (1 - kind, &surveyed[1 - kind]), (2, &ring.seeds)]
                    .into_iter()
                    .find_map(|(list, seeds)| {
                        seeds[next[list]..].iter().find_map(|&seed| {
                            next[list] += 1;
                            self.grow(seed, ring.number, least, most)
                        })
                    })
            });
            let Some(growth) = growth else {
                ring.owed += planned.iter().skip(number + 1).map(|patch| i64::from(patch.cells)).sum::<i64>();
                break;
            };
            kinds[usize::from(growth.is_infill)] -= i64::from(kinds != [0; 2]);
            self.finish(ring, growth);
        }
        // Earlier patches of this size that no planned one needed stay as they are.
        for index in 0..ring.earlier.len() {
            let number = ring.earlier[index].0;
            let earlier = &self.site.earlier[number];
            if earlier.patch.cells < least {
                break;
            }
            if !earlier.is_finished {
                let growth = self.site.grow(Seed::Earlier(number), ring.number, 0);
                self.finish(ring, growth);
            }
        }
    }

    fn finish(&mut self, ring: &mut Ring, growth: Growth) {
        self.site.finish(&growth);
        ring.owed -= i64::from(growth.cells);
        self.laid.push(growth.places);
    }

    /// The first of the ring's earlier patches, from `next` on, that can reach `least` cells.
    fn grow_earlier(&mut self, ring: &mut Ring, next: &mut usize, least: u32, most: u32) -> Option<Growth> {
        while let Some((number, room)) = ring.earlier.get_mut(*next) {
            let earlier = &self.site.earlier[*number];
            if earlier.patch.cells < least / MOST_GROWTH {
                break;
            }
            *next += 1;
            if !earlier.is_finished && *room >= least {
                let growth = self.site.grow(Seed::Earlier(*number), ring.number, most);
                if growth.cells >= least {
                    return Some(growth);
                }
                *room = growth.cells;
            }
        }
        None
    }

    /// The patch from `seed`, if it has room for `least` cells.
    fn grow(&mut self, seed: u32, ring: u8, least: u32, most: u32) -> Option<Growth> {
        if u32::from(self.room[seed as usize]) < least.ilog2() || !self.site.is_open(seed) {
            return None;
        }
        let growth = self.site.grow(Seed::Place(seed), ring, most);
        if growth.cells < least {
            growth.places.iter().for_each(|&place| self.room[place as usize] = growth.cells.ilog2() as u8);
            return None;
        }
        Some(growth)
    }

    /// Seeds for `count` patches of about `size`, best patch first: those of edge growth and those of infill, or if not
    /// `by_kind`, all as the first. The best cell is often not where the best patch is.
    fn survey(&mut self, ring: &Ring, size: u32, count: usize, by_kind: bool) -> [Vec<u32>; 2] {
        let mut found = [Vec::new(), Vec::new()];
        if size == 1 {
            return if by_kind { self.site.by_kind(&ring.seeds) } else { found };
        }
        // Large patches are few, so they can afford more places.
        let places =
            if count == 0 { 0 } else { (PLACES * count).max(ring.seeds.len() / SEEDS / size as usize / 16) };
        let mut tried = Vec::new();
        let mut covered = Vec::new();
        for &seed in &ring.seeds {
            if tried.len() == places {
                break;
            }
            let Some(growth) = self.grow(seed, ring.number, 1 << size.ilog2(), size) else { continue };
            tried.push((
                Reverse(growth.ranks / growth.places.len() as u64),
                seed,
                by_kind && growth.is_infill,
            ));
            // No later try starts inside this one.
            covered.extend(
                growth.places.iter().map(|&place| (place, std::mem::take(&mut self.room[place as usize]))),
            );
        }
        covered.into_iter().rev().for_each(|(place, room)| self.room[place as usize] = room);
        tried.sort_unstable();
        tried.into_iter().for_each(|(_, seed, is_infill)| found[usize::from(is_infill)].push(seed));
        found
    }
}
