//! Rates of transitions in scope `Urban`, where all open classes compete for one demand.

use ca_core::{Cell, Landscape, Progress, Result, SuitabilityModel, row_major};

/// What makes a run keep to the rates.
#[derive(Default)]
pub(super) struct Rationing {
    /// The factor of suitability for cells of each class.
    pub(super) factors: Vec<f32>,
    /// The share of the new urban land that each class with a rate is to give. A patch takes its neighbours even if they
    /// score low, so factors alone do not hold it to the rates.
    pub(super) shares: Vec<(u8, f64)>,
}

impl Rationing {
    /// Ranking the `cells` as they are would build on the best `usual` of them. With the factors it builds on `gain`, and
    /// takes from each class in `rates` that many times as much as before. The other classes give the rest.
    pub(super) fn new(
        model: &dyn SuitabilityModel,
        (land, cells): (&Landscape, &[Cell]),
        rates: &[(u8, u8, f64)],
        [usual, gain]: [u64; 2],
    ) -> Result<Self> {
        let map = row_major(land.map());
        let scores = model.predict(land, cells, Progress::NONE)?;
        let rate = |class: u8| rates.iter().find(|(from, ..)| *from == class).map(|&(.., rate)| rate);
        let classes = land.legend().classes().len();
        // Classes with no rate are one group, the last.
        let groups: [usize; 256] = std::array::from_fn(|class| rate(class as u8).map_or(classes, |_| class));
        let each = || {
            scores.iter().zip(cells).map(|(&score, &cell)| (score, groups[usize::from(map[cell as usize])]))
        };

        let last = lowest_of_best(&mut Vec::from_iter(scores.iter().copied()), usual as usize);
        let best =
            each().filter(|&(score, _)| score > last).chain(each().filter(|&(score, _)| score == last));
        let mut wanted = vec![0.0; classes + 1];
        best.take(usual as usize).for_each(|(_, group)| wanted[group] += 1.0);
        (0..classes).for_each(|class| wanted[class] *= rate(class as u8).unwrap_or(0.0));
        wanted[classes] = gain as f64 - wanted[..classes].iter().sum::<f64>();

        let mut by_group = vec![Vec::new(); classes + 1];
        each().filter(|&(score, _)| score > 0.0).for_each(|(score, group)| by_group[group].push(score));
        let cutoff =
            |(scores, wanted): (&mut Vec<f32>, &f64)| lowest_of_best(scores, wanted.round() as usize);
        let cutoffs: Vec<_> = by_group.iter_mut().zip(&wanted).map(cutoff).collect();
        let lowest = cutoffs.iter().copied().fold(f32::MAX, f32::min);
        let share =
            |class: usize| (wanted[class].min(by_group[class].len() as f64) / gain.max(1) as f64).min(1.0);
        let rated = (0..classes).filter(|&class| groups[class] == class);
        Ok(Self {
            // A group that is to give nothing comes last, in its own order.
            factors: groups[..classes].iter().map(|&group| (lowest / cutoffs[group]).max(1e-12)).collect(),
            shares: rated.map(|class| (class as u8, share(class))).collect(),
        })
    }
}

/// The lowest of the `count` highest `scores`, or infinity if that is none.
fn lowest_of_best(scores: &mut [f32], count: usize) -> f32 {
    let position = count.min(scores.len()).checked_sub(1);
    position
        .map_or(f32::INFINITY, |position| *scores.select_nth_unstable_by(position, |a, b| b.total_cmp(a)).1)
}
