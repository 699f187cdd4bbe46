//! Each cell's probability of being urban, by date.

use std::collections::HashMap;

use ca_core::{ClassSet, NODATA, Role, Year, row_major};
use ndarray::{Array2, Zip};
use rayon::prelude::*;

use super::part::Member;
use crate::runner::{RandomRuns, Timeline};

/// At most this many dates before the last get a map.
const MOST_DATES: usize = 5;
/// Earlier maps are kept in whole parts of this, and one more marks nodata.
const PARTS: u16 = u16::MAX - 1;
/// The fewest cells that a thread takes at a time.
const BATCH: usize = 1 << 16;

/// Each cell's probability of being urban, from 0 to 1. Rasters are indexed `(row, column)`, with NaN where the map has no
/// data.
///
/// The runs of the ensemble say how much is built in each zone, start class and area of policy, so the probabilities there
/// add up to the [`Ensemble`](crate::Ensemble)'s mean. Within those, they follow the model's calibrated odds, which a few
/// runs could only sample.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[doc(alias = "Probabilities")]
pub struct Chances {
    /// At the end.
    pub urban: Array2<f32>,
    earlier: Vec<(Year, Array2<u16>)>,
}

impl Chances {
    /// At up to five round years before the end, earliest first.
    pub fn earlier(&self) -> impl Iterator<Item = (Year, Array2<f32>)> + '_ {
        let probability =
            |parts: u16| if parts > PARTS { f32::NAN } else { f32::from(parts) / f32::from(PARTS) };
        self.earlier.iter().map(move |(year, parts)| (*year, parts.mapv(probability)))
    }
}

/// How often the runs turn cells from urban to not, or the reverse. Such a cell has *switched*.
pub(super) struct Counts<'a> {
    timeline: &'a Timeline<'a>,
    urban: ClassSet,
    /// For each cell, its stratum: the cells of one zone, start class and set of areas of policy.
    strata: Vec<u32>,
    /// `[steps, strata]`: the net number that switch, over all runs.
    by_step: Array2<i64>,
    /// For each cell, the runs at whose end it has switched.
    by_cell: Vec<u16>,
}

impl<'a> Counts<'a> {
    pub(super) fn new(timeline: &'a Timeline<'a>) -> Self {
        let (start, scenario) = (&timeline.outlook.start, timeline.scenario);
        let mut strata: Vec<u32> = row_major(start.map()).iter().map(|&class| class.into()).collect();
        let mut count = 256;
        let mut split = |parts: &mut dyn Iterator<Item = u16>| {
            let (mut numbers, mut last) = (HashMap::new(), None);
            for (stratum, part) in strata.iter_mut().zip(parts) {
                let (key, next) = ((*stratum, part), numbers.len() as u32);
                *stratum = match last {
                    Some((known, number)) if known == key => number,
                    _ => *numbers.entry(key).or_insert(next),
                };
                last = Some((key, *stratum));
            }
            count = numbers.len();
        };
        if let Some(zones) = &timeline.outlook.settings.zones {
            split(&mut zones.cells().into_iter().copied());
        }
        for area in scenario
            .protected
            .iter()
            .map(|area| &area.cells)
            .chain(timeline.incentives.iter().map(|area| &area.cells))
        {
            split(&mut area.iter().map(|&inside| inside.into()));
        }
        Self {
            timeline,
            urban: start.legend().classes_of(Role::Urban),
            by_step: Array2::zeros((timeline.step_ends().len(), count)),
            by_cell: vec![0; strata.len()],
            strata,
        }
    }

    pub(super) fn add(&mut self, run: &Member) {
        let start = row_major(self.timeline.outlook.start.map());
        for (mut counts, step) in self.by_step.outer_iter_mut().zip(run.steps()) {
            for change in
                step.filter(|change| self.urban.contains(change.from) != self.urban.contains(change.to))
            {
                let cell = change.cell as usize;
                let sign =
                    if self.urban.contains(change.from) == self.urban.contains(start[cell]) { 1 } else { -1 };
                counts[self.strata[cell] as usize] += i64::from(sign);
                self.by_cell[cell] = self.by_cell[cell].wrapping_add_signed(sign);
            }
        }
    }

    pub(super) fn chances(&self, runs: &RandomRuns<'_>) -> Chances {
        let outlook = self.timeline.outlook;
        let start = outlook.start.map();
        let urban_by = |year: Year| {
            let mut switched = Array2::from_shape_vec(start.dim(), self.switched_by(year, runs))
                .expect("each cell has a probability");
            Zip::from(&mut switched).and(start).par_for_each(|own, &class| match class {
                NODATA => *own = f32::NAN,
                _ if self.urban.contains(class) => *own = 1.0 - *own,
                _ => {}
            });
            switched
        };
        let parts = |probability: f32| {
            if probability.is_nan() { u16::MAX } else { (probability * f32::from(PARTS) + 0.5) as u16 }
        };
        let urban = urban_by(outlook.settings.to);
        let mut earlier = Vec::<(Year, Array2<u16>)>::new();
        for year in self.dates().into_iter().rev() {
            let later = earlier.first().map(|(_, later)| later);
            // A cell is no likelier to have switched by an earlier date than by a later one.
            let own = Zip::indexed(&urban_by(year)).par_map_collect(|place, &own| {
                let later = later.map_or_else(|| parts(urban[place]), |later| later[place]);
                if self.urban.contains(start[place]) { parts(own).max(later) } else { parts(own).min(later) }
            });
            earlier.insert(0, (year, own));
        }
        Chances { urban, earlier }
    }

    /// The years before the last that end a step and are multiples of the least round number that leaves few enough.
    fn dates(&self) -> Vec<Year> {
        let ends = self.timeline.step_ends().split_last().map_or(&[][..], |(_, earlier)| earlier);
        let multiples = |gap: f64| {
            Vec::from_iter(ends.iter().filter(|&&year| year % gap == 0.0).map(|&year| year as Year))
        };
        [1.0, 5.0, 10.0, 20.0, 50.0, 100.0, 200.0]
            .into_iter()
            .map(multiples)
            .find(|years| years.len() <= MOST_DATES)
            .unwrap_or_default()
    }

    /// Each cell's probability of having switched by `year`.
    fn switched_by(&self, year: Year, runs: &RandomRuns<'_>) -> Vec<f32> {
        let count = f64::from(self.timeline.outlook.settings.runs);
        let steps = self.timeline.step_ends().partition_point(|&end| end <= year.into());
        let means = self
            .by_step
            .columns()
            .into_iter()
            .map(|counts| counts.iter().take(steps).sum::<i64>() as f64 / count);
        // What a rule adds to the model shows only in the runs.
        let weight = if runs.has_own_parts() { 1.0 } else { 0.5 * f32::from(runs.has_neighbourhood()) };
        let mut odds = self.model_odds(year, runs);
        for (odds, &switched) in odds.iter_mut().zip(&self.by_cell).filter(|_| weight > 0.0) {
            let probability =
                (1.0 - weight) * *odds / (1.0 + *odds) + weight * f32::from(switched) / count as f32;
            *odds = probability / (1.0 - probability).max(1e-6);
        }
        scale_to(&mut odds, &self.strata, &Vec::from_iter(means));
        odds
    }

    /// The calibrated odds of switching, with each epoch and incentive counting for its share of the time up to `year`.
    fn model_odds(&self, year: Year, runs: &RandomRuns<'_>) -> Vec<f32> {
        let Timeline { outlook, epochs, incentives, .. } = self.timeline;
        let (start, first) = (row_major(outlook.start.map()), outlook.start.year());
        let share = |from: Year, until: Year| {
            (until.min(year).saturating_sub(from.max(first))).max(0) as f32 / (year - first) as f32
        };
        // The floor spreads a stratum's change over it even where the model sees none.
        let mut odds = vec![1e-12; start.len()];
        for (target, classes) in outlook.transitions.targets().iter().enumerate() {
            let is_urban = classes.iter().any(|class| self.urban.contains(class));
            let areas = incentives.iter().filter(|area| area.is_for(classes, outlook.start.legend()));
            let years = |area: &crate::Incentive| {
                share(area.from.map_or(first, |year| year.saturating_sub(1)), area.until.unwrap_or(year))
            };
            let areas: Vec<_> = areas.map(|area| (area.factors(), years(area))).collect();
            for (epoch, surface) in runs.surfaces.iter().enumerate() {
                let weight = share(epochs[epoch], epochs.get(epoch + 1).copied().unwrap_or(year));
                let layer = row_major(surface.layers()[target].view());
                let cells = odds.par_iter_mut().enumerate().with_min_len(BATCH);
                cells.filter(|&(cell, _)| self.urban.contains(start[cell]) != is_urban).for_each(
                    |(cell, odds)| {
                        let factor: f32 =
                            areas.iter().map(|(factor, share)| 1.0 + share * (factor(cell) - 1.0)).product();
                        *odds += weight * factor.min(1e15) * runs.odds(target, layer[cell]);
                    },
                );
            }
        }
        odds
    }
}

/// Turns `odds` into probabilities, after multiplying those of each stratum by the factor under which they add up to its
/// entry in `sums`. The factors are found by Newton's method on their logarithms.
fn scale_to(odds: &mut [f32], strata: &[u32], sums: &[f64]) {
    let mut factors: Vec<f64> = sums.iter().map(|&sum| f64::from(sum > 0.0)).collect();
    let probability = |odds: f32, factor: f64| factor * f64::from(odds) / (1.0 + factor * f64::from(odds));
    // The sum of the probabilities in each stratum, and its derivative.
    let sums_of = |mut odds: &[f32], strata: &[u32], factors: &[f64]| {
        let mut found = vec![[0.0; 2]; sums.len()];
        for alike in strata.chunk_by(|a, b| a == b) {
            let own = odds.split_off(..alike.len()).expect("each cell has a stratum");
            let stratum = alike[0] as usize;
            let each = own
                .iter()
                .take_while(|_| factors[stratum] > 0.0)
                .map(|&odds| probability(odds, factors[stratum]));
            found[stratum] =
                each.fold(found[stratum], |[sum, slope], own| [sum + own, slope + own * (1.0 - own)]);
        }
        Array2::from(found)
    };
    let batch = odds.len().div_ceil(32).max(BATCH);
    for _ in 0..40 {
        let parts = odds.par_chunks(batch).zip(strata.par_chunks(batch));
        let parts: Vec<_> = parts.map(|(odds, strata)| sums_of(odds, strata, &factors)).collect();
        let found = parts.into_iter().fold(Array2::<f64>::zeros((sums.len(), 2)), |sum, part| sum + part);
        let found: Vec<_> = found.outer_iter().map(|own| [own[0], own[1]]).collect();
        if found.iter().zip(sums).all(|([found, _], sum)| (found - sum).abs() <= 1e-3 + 1e-5 * sum) {
            break;
        }
        for ((factor, [found, slope]), sum) in
            factors.iter_mut().zip(found).zip(sums).filter(|((_, [_, slope]), _)| *slope > 0.0)
        {
            *factor *= ((sum / found).ln() * found / slope).clamp(-3.0, 3.0).exp();
        }
    }
    odds.par_iter_mut()
        .zip(strata)
        .for_each(|(odds, &stratum)| *odds = probability(*odds, factors[stratum as usize]) as f32);
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_stratum_gets_its_sum_with_its_odds_in_the_same_ratio() {
        let mut odds = [1.0, 9.0, 1e-12, 1e-12, 5.0, 0.01, 0.02];
        super::scale_to(&mut odds, &[0, 0, 1, 1, 2, 3, 3], &[1.0, 0.5, 0.0, 2.0]);
        let expected = [0.25, 0.75, 0.25, 0.25, 0.0, 1.0, 1.0];
        assert!(
            odds.iter().zip(expected).all(|(found, expected)| (found - expected).abs() < 2e-3),
            "{odds:?}"
        );
    }
}
