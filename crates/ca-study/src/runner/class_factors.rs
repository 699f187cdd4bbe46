//! Rates of transitions in scope `Urban`, where all open classes compete for one demand.

use ca_core::{Cell, Landscape, Progress, Result, SuitabilityModel, row_major};
use ndarray::{ArcArray2, Array2};

/// What makes a run keep to the rates.
#[derive(Default)]
pub(super) struct Rationing {
    /// The factor of suitability for cells of each class.
    pub(super) factors: Vec<f32>,
    /// The changes with a rate below 1, as `(from, to)`.
    pub(super) slowed: Vec<(u8, u8)>,
    /// Where those changes are barred. A patch takes its neighbours even if they score low, so
    /// factors alone do not hold it back.
    pub(super) barred: Option<ArcArray2<bool>>,
}

/// The whole grid but for the best `gain` of `cells`.
pub(super) fn beyond_ranking(
    model: &dyn SuitabilityModel,
    (land, cells): (&Landscape, &[Cell]),
    gain: u64,
) -> Result<ArcArray2<bool>> {
    let scores = model.predict(land, cells, Progress::NONE)?;
    let mut ranked: Vec<_> = scores.iter().zip(cells).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(a.0));
    let (mut beyond, cols) = (Array2::from_elem(land.map().dim(), true), land.grid().cols());
    for (_, &cell) in ranked.into_iter().take(gain as usize) {
        beyond[(cell as usize / cols, cell as usize % cols)] = false;
    }
    Ok(beyond.into())
}

/// For each class, the factor of suitability under which a ranking builds on it at its rate.
///
/// Ranking the `cells` as they are would build on the best `usual` of them. With the factors it builds on `gain`, and
/// takes from each class in `rates` that many times as much as before. The other classes give the rest.
pub(super) fn class_factors(
    model: &dyn SuitabilityModel,
    (land, cells): (&Landscape, &[Cell]),
    rates: &[(u8, u8, f64)],
    [usual, gain]: [u64; 2],
) -> Result<Vec<f32>> {
    let map = row_major(land.map());
    let scores = model.predict(land, cells, Progress::NONE)?;
    let rate = |class: u8| rates.iter().find(|(from, ..)| *from == class).map(|&(.., rate)| rate);
    let classes = land.legend().classes().len();
    // Classes with no rate are one group, the last.
    let group = |class: u8| if rate(class).is_some() { usize::from(class) } else { classes };
    let mut ranked: Vec<_> =
        scores.iter().zip(cells).map(|(&score, &cell)| (score, group(map[cell as usize]) as u16)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut wanted = vec![0.0; classes + 1];
    for &(_, group) in ranked.iter().take(usual as usize) {
        wanted[usize::from(group)] += rate(group as u8).unwrap_or(0.0);
    }
    wanted[classes] = gain as f64 - wanted[..classes].iter().sum::<f64>();
    // The score of the last cell that each group is to give.
    let mut cutoffs = vec![f32::INFINITY; classes + 1];
    for &(score, group) in ranked.iter().take_while(|(score, _)| *score > 0.0) {
        let group = usize::from(group);
        if wanted[group] >= 0.5 {
            (cutoffs[group], wanted[group]) = (score, wanted[group] - 1.0);
        }
    }
    let lowest = cutoffs.iter().copied().fold(f32::MAX, f32::min);
    // A group that is to give nothing comes last, in its own order.
    Ok((0..classes).map(|class| (lowest / cutoffs[group(class as u8)]).max(1e-12)).collect())
}
