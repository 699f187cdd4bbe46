//! Fuzzy similarity: credit for change simulated near where it happened.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Comparison, Error, NODATA, Outcome, Result, ratio};

const WIDEST_WINDOW: usize = 101;

/// How the credit for a match falls with its distance inside the window.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decay {
    /// Full credit anywhere in the window.
    Constant,
    /// Credit halves with every two cells of Euclidean distance.
    Exponential,
}

/// The [fuzzy similarity](Comparison::fuzzy_similarity) at one size of window.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct FuzzySimilarity {
    /// The side of the window, in cells.
    pub window: usize,
    /// From 0 to 1; `None` if change was neither observed nor simulated.
    pub similarity: Option<f64>,
}

impl Comparison<'_> {
    /// The two-way fuzzy similarity of observed and simulated change (after Hagen 2003), for each of `windows`.
    ///
    /// Each cell that changed in one map earns credit for the nearest cell in its window that changed to the same
    /// class in the other. The result is the lower of the two maps' mean credits, as in Dinamica EGO. It is not
    /// corrected for chance. Time grows with the changed cells times the cells of the window.
    ///
    /// # Errors
    /// If a window is even or wider than 101 cells.
    ///
    /// ```
    /// use ca_metrics::{Comparison, Decay};
    /// use ndarray::array;
    ///
    /// let (start, observed, simulated) = (array![[0, 0, 0]], array![[1, 0, 0]], array![[0, 0, 1]]);
    /// let maps = Comparison::new(start.view(), observed.view(), simulated.view())?;
    /// let by_window = maps.fuzzy_similarity(&[3, 5], Decay::Exponential)?;
    /// assert_eq!([by_window[0].similarity, by_window[1].similarity], [Some(0.0), Some(0.5)]);
    /// # Ok::<(), ca_metrics::Error>(())
    /// ```
    pub fn fuzzy_similarity(&self, windows: &[usize], decay: Decay) -> Result<Vec<FuzzySimilarity>> {
        if let Some(window) = windows.iter().find(|&&window| window % 2 == 0 || window > WIDEST_WINDOW) {
            return Err(Error::setting("window", window, format!("an odd number from 1 to {WIDEST_WINDOW}")));
        }
        let widest = windows.iter().max().map_or(0, |window| window / 2);
        let changes = ChangeMaps::new(self, widest);
        // With constant credit, a search from ring to ring serves every window at once.
        let by_ring = (decay == Decay::Constant).then(|| changes.matches(widest, Offset::ring));
        let of_window = |&window: &usize| {
            let similarity = match &by_ring {
                Some(matches) => matches.lower_mean(|offset| f64::from(offset.ring() <= window / 2)),
                None => changes
                    .matches(window / 2, Offset::squared)
                    .lower_mean(|offset| (-(offset.squared() as f64).sqrt() / 2.0).exp2()),
            };
            FuzzySimilarity { window, similarity }
        };
        Ok(windows.iter().map(of_window).collect())
    }
}

/// Rows down and columns across.
struct Offset(isize, isize);

impl Offset {
    fn ring(&self) -> usize {
        self.0.unsigned_abs().max(self.1.unsigned_abs())
    }

    fn squared(&self) -> usize {
        (self.0.pow(2) + self.1.pow(2)).unsigned_abs()
    }
}

/// Observed and simulated change: the new class, or nodata. A margin spares the search any test for the border.
struct ChangeMaps {
    stride: usize,
    maps: [Vec<u8>; 2],
}

impl ChangeMaps {
    fn new(maps: &Comparison<'_>, margin: usize) -> Self {
        let (rows, cols) = maps.shape();
        let stride = cols + 2 * margin;
        let [mut observed, mut simulated] = [(); 2].map(|()| vec![NODATA; (rows + 2 * margin) * stride]);
        let lines = observed.par_chunks_mut(stride).zip(simulated.par_chunks_mut(stride));
        lines.skip(margin).take(rows).enumerate().for_each(|(row, (observed, simulated))| {
            let scored = maps.scored(row);
            let outcomes = maps.outcomes_of(&scored);
            for ((slot, &class), outcome) in observed[margin..].iter_mut().zip(&*scored[1]).zip(&outcomes) {
                *slot = if outcome.observed_change() { class } else { NODATA };
            }
            for ((slot, &class), outcome) in simulated[margin..].iter_mut().zip(&*scored[2]).zip(&outcomes) {
                let has_changed = matches!(outcome, Outcome::Hit | Outcome::WrongHit | Outcome::FalseAlarm);
                *slot = if has_changed { class } else { NODATA };
            }
        });
        Self { stride, maps: [observed, simulated] }
    }

    fn matches(&self, radius: usize, distance: fn(&Offset) -> usize) -> Matches {
        let reach = -(radius as isize)..=radius as isize;
        let mut offsets: Vec<_> =
            reach.clone().flat_map(|down| reach.clone().map(move |across| Offset(down, across))).collect();
        offsets.sort_by_key(distance);
        let steps: Vec<_> = offsets.iter().map(|offset| offset.0 * self.stride as isize + offset.1).collect();
        let tally = |from: &[u8], to: &[u8]| {
            let none = || vec![0; steps.len() + 1];
            let count_line = |mut counts: Vec<u64>, (row, line): (usize, &[u8])| {
                // Few cells change, so most groups are passed over.
                let groups = (row * self.stride..).step_by(16).zip(line.chunks(16));
                let cells = groups
                    .filter(|(_, group)| **group != [NODATA; 16])
                    .flat_map(|(first, group)| (first..).zip(group));
                for (cell, &class) in cells.filter(|(_, class)| **class != NODATA) {
                    let first = steps.iter().position(|&step| to[cell.wrapping_add_signed(step)] == class);
                    counts[first.unwrap_or(steps.len())] += 1;
                }
                counts
            };
            let add = |a: Vec<u64>, b: Vec<u64>| a.iter().zip(b).map(|(a, b)| a + b).collect();
            from.par_chunks(self.stride).enumerate().fold(none, count_line).reduce(none, add)
        };
        let [observed, simulated] = &self.maps;
        Matches { counts: [tally(observed, simulated), tally(simulated, observed)], offsets }
    }
}

struct Matches {
    offsets: Vec<Offset>,
    /// For each direction, the cells whose nearest match is at each offset, then those with none.
    counts: [Vec<u64>; 2],
}

impl Matches {
    fn lower_mean(&self, credit: impl Fn(&Offset) -> f64) -> Option<f64> {
        let mean = |counts: &Vec<u64>| {
            let earned =
                self.offsets.iter().zip(counts).map(|(offset, &cells)| credit(offset) * cells as f64);
            ratio(earned.sum(), counts.iter().sum::<u64>() as f64)
        };
        // If only one map has change its mean is 0, which is the lower whatever the other is taken to be.
        self.counts.iter().filter_map(mean).reduce(f64::min)
    }
}
