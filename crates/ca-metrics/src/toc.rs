//! The total operating characteristic and the area under the curve.

use ca_core::sort_in_parallel;
use serde::{Deserialize, Serialize};

/// The probability that a changed cell scores above an unchanged one, with ties counted as half.
///
/// Cells whose score is NaN are left out. It is `None` unless some cells changed and some did not, or if the
/// slices differ in length. [`Toc`] takes an iterator, and gives the curve too.
///
/// ```
/// assert_eq!(ca_metrics::auc(&[0.9, 0.8, 0.8, 0.1], &[true, true, false, false]), Some(0.875));
/// ```
pub fn auc(scores: &[f32], changed: &[bool]) -> Option<f64> {
    if scores.len() != changed.len() {
        return None;
    }
    Toc::new(scores.iter().copied().zip(changed.iter().copied())).auc
}

/// The total operating characteristic (Pontius and Si 2014): hits against cells chosen, best scores first.
///
/// ```
/// use ca_metrics::Toc;
///
/// let toc = Toc::new([(0.9, true), (0.8, true), (0.8, false), (0.1, false)]);
/// let curve: Vec<_> = toc.points.iter().map(|point| (point.chosen, point.hits)).collect();
/// assert_eq!(curve, [(0, 0), (1, 1), (3, 2), (4, 2)]);
/// assert_eq!(toc.auc, Some(0.875));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Toc {
    /// The cells that have a score.
    pub cells: u64,
    /// Those of them that changed.
    pub changed: u64,
    /// The [area under the curve](auc), exact however the curve is thinned.
    pub auc: Option<f64>,
    /// At most about 600 points of the curve, from (0, 0) to (`cells`, `changed`). Straight lines between them
    /// stay within 1/150 of either axis's length of the full curve.
    pub points: Vec<TocPoint>,
}

/// The result of choosing every cell that scores at least some threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct TocPoint {
    /// The lowest score chosen; `None` at the origin.
    pub threshold: Option<f32>,
    /// Hits plus false alarms: the horizontal axis.
    pub chosen: u64,
    /// Chosen cells that changed: the vertical axis.
    pub hits: u64,
}

/// How far the curve may run between kept points, as a sum of shares of its two axes.
const SPACING: f64 = 1.0 / 150.0;

impl Toc {
    /// Ranks `(score, changed)` pairs, holding four bytes for each. Pass only the cells that could change.
    ///
    /// Pairs whose score is NaN are left out, so a suitability raster's nodata needs no filter.
    pub fn new(cells: impl IntoIterator<Item = (f32, bool)>) -> Self {
        let (mut changed, mut unchanged) = (Vec::new(), Vec::new());
        for (score, did_change) in cells.into_iter().filter(|(score, _)| !score.is_nan()) {
            // Adding zero makes -0 tie with 0.
            if did_change { &mut changed } else { &mut unchanged }.push(flip((score + 0.0).to_bits() as i32));
        }
        sort_in_parallel(&mut changed);
        sort_in_parallel(&mut unchanged);
        let (positives, negatives) = (changed.len() as u64, unchanged.len() as u64);
        let cells = positives + negatives;
        let (per_cell, per_hit) = (1.0 / cells.max(1) as f64, 1.0 / positives.max(1) as f64);

        let mut last = TocPoint { threshold: None, chosen: 0, hits: 0 };
        let (mut points, mut kept) = (vec![last], last);
        let mut twice_wins = 0;
        while let Some(&key) = changed.last().max(unchanged.last()) {
            let (hits, false_alarms) = (pop_ties(&mut changed, key), pop_ties(&mut unchanged, key));
            twice_wins += u128::from(false_alarms) * u128::from(2 * last.hits + hits);
            let next = TocPoint {
                threshold: Some(f32::from_bits(flip(key) as u32)),
                chosen: last.chosen + hits + false_alarms,
                hits: last.hits + hits,
            };
            let run =
                (next.chosen - kept.chosen) as f64 * per_cell + (next.hits - kept.hits) as f64 * per_hit;
            if run > SPACING && last.chosen > kept.chosen {
                points.push(last);
                kept = last;
            }
            last = next;
        }
        points.extend((cells > 0).then_some(last));
        let auc = crate::ratio(twice_wins as f64, 2.0 * positives as f64 * negatives as f64);
        Self { cells, changed: positives, auc, points }
    }
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
fn flip(bits: i32) -> i32 {
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

fn pop_ties(sorted: &mut Vec<i32>, key: i32) -> u64 {
    let ties = sorted.iter().rev().take_while(|&&other| other == key).count();
    sorted.truncate(sorted.len() - ties);
    ties as u64
}

#[cfg(test)]
mod tests {
    use super::*;
    use ca_core::Stream;

    fn sample(seed: u64, cells: u64, levels: f32) -> Vec<(f32, bool)> {
        let (score, draws) = (Stream::new(seed, "score"), Stream::new(seed, "chance"));
        let cell = |key| {
            let score = score.uniform(key);
            (((score - 0.5) * levels).round(), draws.uniform(key) < score.powi(4))
        };
        (0..cells).map(cell).collect()
    }

    #[test]
    fn the_area_equals_a_count_of_every_pair() {
        for (seed, levels) in [(0, 0.5), (1, 3.0), (2, 40.0), (3, 1e6)] {
            let cells = sample(seed, 300, levels);
            let (changed, unchanged): (Vec<(f32, bool)>, Vec<_>) = cells.iter().partition(|cell| cell.1);
            let pairs = changed.iter().flat_map(|a| unchanged.iter().map(move |b| (a.0, b.0)));
            let wins: f64 = pairs.map(|(a, b)| if a == b { 0.5 } else { f64::from(a > b) }).sum();
            assert_eq!(Toc::new(cells).auc, Some(wins / (changed.len() * unchanged.len()) as f64));
        }
    }

    #[test]
    fn the_thinned_curve_lies_on_the_full_one_and_keeps_its_area() {
        let cells = sample(5, 10_000, 1e6);
        let toc = Toc::new(cells.iter().copied());
        assert!((200..=602).contains(&toc.points.len()), "{}", toc.points.len());
        for point in toc.points[1..].iter().step_by(10) {
            let chosen = || cells.iter().filter(|cell| Some(cell.0) >= point.threshold);
            assert_eq!(point.chosen, chosen().count() as u64);
            assert_eq!(point.hits, chosen().filter(|cell| cell.1).count() as u64);
        }
        let twice: u64 =
            toc.points.windows(2).map(|p| (p[1].chosen - p[0].chosen) * (p[0].hits + p[1].hits)).sum();
        let area = (twice - toc.changed.pow(2)) as f64 / (2 * toc.changed * (toc.cells - toc.changed)) as f64;
        assert!((area - toc.auc.unwrap()).abs() < 1e-3);
    }

    #[test]
    fn the_area_needs_cells_of_both_kinds() {
        assert_eq!(auc(&[], &[]), None);
        assert_eq!(auc(&[0.2, 0.4], &[true, true]), None);
        assert_eq!(auc(&[0.2, f32::NAN], &[true, false]), None);
        assert_eq!(auc(&[0.2, 0.1, 0.3], &[true, false]), None);
        assert_eq!(auc(&[f32::INFINITY, f32::NEG_INFINITY], &[true, false]), Some(1.0));
    }
}
