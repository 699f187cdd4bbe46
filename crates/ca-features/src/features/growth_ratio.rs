//! The gain that a cover was expected to make, to compare with what it made.

use ca_core::{Landscape, NODATA, Result, Year};
use rayon::prelude::*;

use super::mask::members;
use super::{Cover, Marks, Mask, Padded};
use crate::rect::Rect;
use crate::{ln, update};

const RADIUS: u8 = 3;

/// A cell was expected to change as often as others with as many neighbours of the cover did, so that growth beside a
/// town is not counted as unusual.
pub(super) struct ExpectedGain {
    pub(super) gained: Marks,
    /// The share that changed of the cells of each [kind](kinds).
    rates: [f32; 256],
    /// Half the map's mean gain. On both sides of the ratio, it keeps land without change near zero.
    prior: f32,
}

impl ExpectedGain {
    pub(super) fn new(landscape: &Landscape, gained: Marks) -> Self {
        let is_urban = Cover::URBAN.classes(landscape.legend()).iter().eq(gained.classes.iter().copied());
        let of_region =
            landscape.region().filter(|_| is_urban).and_then(|region| region.gains.get(&gained.earlier?));
        let tally = of_region
            .and_then(|counts| counts[..].try_into().ok())
            .unwrap_or_else(|| gain_counts(landscape, &gained));
        let (tally, _) = tally.as_chunks::<2>();
        let rates = std::array::from_fn(|kind| {
            let [stayed, gained] = tally[kind];
            gained as f32 / (stayed + gained).max(1) as f32
        });
        let prior = 0.5 * tally.iter().map(|counts| counts[1]).sum::<u64>().max(1) as f32
            / tally[1..].iter().flatten().sum::<u64>().max(1) as f32;
        Self { gained, rates, prior }
    }

    /// The probability that each cell of `rect` would gain.
    pub(super) fn read(&self, landscape: &Landscape, rect: Rect) -> Vec<f32> {
        kinds(landscape, &self.gained, rect).iter().map(|&kind| self.rates[usize::from(kind)]).collect()
    }

    /// Turns smoothed `gains` into growth ratios.
    pub(super) fn compare(&self, gains: &mut [f32], expected: &[f32]) {
        let prior = self.prior;
        update(gains, expected, move |gain, expected| ln((gain + prior) / (expected + prior)));
    }
}

/// The counts on which a [growth ratio](crate::Feature::GrowthRatio) of urban land rests: the cells that stayed, and that were
/// built on, since the `earlier` map, by their urban neighbours on it. Those of the chunks of a region add up to its
/// [totals](ca_core::RegionTotals::gains).
///
/// # Errors
/// If there is no map of that year.
pub fn urban_gain_counts(landscape: &Landscape, earlier: Year) -> Result<Vec<u64>> {
    landscape.past().map(earlier)?;
    let gained = Marks::new(Mask::Gained(Cover::URBAN), landscape.legend(), Some(earlier));
    Ok(gain_counts(landscape, &gained.expect("there is an earlier map")).to_vec())
}

fn gain_counts(landscape: &Landscape, gained: &Marks) -> [u64; 512] {
    let count = |rect: Rect| {
        let mut codes = kinds(landscape, gained, rect);
        update(&mut codes, &gained.read(landscape, rect), |kind, gained| 2 * kind + gained);
        histogram(&codes)
    };
    let rects = Vec::from_iter(Rect::covering(landscape.grid().shape(), (64, 512)));

    rects.into_par_iter().map(count).reduce(|| [0; 512], |a, b| std::array::from_fn(|i| a[i] + b[i]))
}

/// 0 for a cell that could not gain; else 1 more than its neighbours of the cover on the earlier map.
fn kinds(landscape: &Landscape, gained: &Marks, rect: Rect) -> Vec<u8> {
    let then = rect.grown(RADIUS.into()).cut(gained.earlier_map(landscape), NODATA);
    let was = Padded::new(rect, RADIUS, |_| members(&then, &gained.classes));
    let mut kinds = was.count::<u8>();
    let own = &then[usize::from(RADIUS) * (was.stride + 1)..];
    update(&mut kinds, own, |count, class| if class == NODATA { 0 } else { count + 1 });
    for &cover in &gained.classes {
        update(&mut kinds, own, move |kind, class| if class == cover { 0 } else { kind });
    }
    let mut kinds = rect.padded(rect, &kinds, was.stride, 0);
    update(&mut kinds, &rect.cut(landscape.map(), NODATA), |kind, now| if now == NODATA { 0 } else { kind });
    kinds
}

fn histogram(codes: &[u8]) -> [u64; 512] {
    let mut counts = [0; 512];
    let (groups, rest) = codes.as_chunks::<16>();
    for group in groups {
        // Most land is far from the cover, and adding to one count again and again is slow.
        if *group == [group[0]; 16] {
            counts[usize::from(group[0])] += 16;
        } else {
            group.iter().for_each(|&code| counts[usize::from(code)] += 1);
        }
    }
    rest.iter().for_each(|&code| counts[usize::from(code)] += 1);
    counts
}
