//! Gradient boosting of symmetric trees, which have one split at each depth.
//!
//! They overfit less than ordinary trees, which matters on unseen years, and are read with vector instructions.

use ca_core::{Progress, Stage, Stream, TrainingCurve};
use ca_features::{ln, update, vectorised};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Binned;
use super::growth::grow;
use super::leaves::add_values;
use crate::Result;
use crate::kernel::sigmoid;

pub(crate) const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Tree {
    /// The nth split, whether a column is above a bin, gives the nth bit of the leaf's number.
    #[serde(alias = "questions")]
    pub(super) splits: Vec<(usize, u8)>,
    pub(super) leaves: Vec<f32>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Boosted {
    start: f32,
    trees: Vec<Tree>,
}

#[derive(Clone, Copy)]
pub(crate) struct Boosting {
    pub(crate) trees: usize,
    pub(crate) depth: usize,
    pub(crate) rate: f32,
    /// Added to each leaf's summed Hessian.
    pub(crate) ridge: f32,
    /// About how many rows each tree is grown on.
    pub(crate) rows: usize,
}

/// The training rows, or the held-out ones, with the log odds that the trees so far give them.
pub(super) struct Rows {
    pub(super) table: Binned,
    /// 1 or 0.
    pub(super) sides: Vec<f32>,
    pub(super) weights: Vec<f32>,
    pub(super) odds: Vec<f32>,
}

impl Rows {
    fn log_loss(&self) -> f32 {
        let mut losses = self.odds.clone();
        update(&mut losses, &self.sides, |odds, side| -ln(sigmoid(odds * (2.0 * side - 1.0))));
        let weighted =
            losses.iter().zip(&self.weights).map(|(loss, &weight)| [loss * weight, weight].map(f64::from));
        let [loss, weight] = weighted.fold([0.0; 2], |sums, row| [sums[0] + row[0], sums[1] + row[1]]);
        (loss / weight.max(1e-9)) as f32
    }
}

impl Boosted {
    /// Minimises weighted log loss on the `training` rows of `table`. The `validation` rows say when to stop.
    /// The trees may split on `columns`. `truth` covers every row, and so do `offsets`: log odds that are
    /// already accounted for, and that the trees are not to learn.
    pub(crate) fn fit(
        settings: Boosting,
        (table, columns): (&Binned, &[usize]),
        (truth, offsets): (&[(bool, f32)], &[f32]),
        [training, validation]: [&[usize]; 2],
        stream: Stream,
        progress: Progress<'_>,
    ) -> Result<(Self, TrainingCurve)> {
        let total = |side| {
            training.iter().map(|&row| truth[row]).filter(|row| row.0 == side).map(|row| row.1).sum::<f32>()
                + 0.5
        };
        let mut model = Self { start: (total(true) / total(false)).ln(), trees: Vec::new() };
        let [mut training, mut validation] = [training, validation].map(|rows| Rows {
            table: table.select(rows, columns),
            sides: rows.iter().map(|&row| truth[row].0.into()).collect(),
            weights: rows.iter().map(|&row| truth[row].1).collect(),
            odds: rows.iter().map(|&row| model.start + offsets[row]).collect(),
        });
        let mut curve = TrainingCurve::default();
        let mut best = (f32::INFINITY, 0);
        // Loss is measured every few trees, which is often enough to stop by.
        const ROUND: usize = 10;
        for number in 0..settings.trees {
            progress.report(Stage::Training("boosted trees"), number, settings.trees)?;
            let stream = stream.split(number as u64);
            let candidates = rand::seq::index::sample(
                &mut stream.rng(),
                columns.len(),
                (columns.len() / 3).max(8).min(columns.len()),
            )
            .into_vec();
            let tree = grow(settings, &training, &candidates, stream);
            for part in [&mut training, &mut validation] {
                add(std::slice::from_ref(&tree), &part.table, &mut part.odds);
            }
            model.trees.push(Tree {
                splits: tree.splits.iter().map(|&(column, bin)| (columns[column], bin)).collect(),
                ..tree
            });
            if (number + 1) % ROUND == 0 || number + 1 == settings.trees {
                let loss = training.log_loss();
                let held_out = if validation.odds.is_empty() { loss } else { validation.log_loss() };
                curve.training.push(loss);
                curve.validation.push(held_out);
                if held_out < best.0 {
                    best = (held_out, number + 1);
                } else if number + 1 - best.1 >= 3 * ROUND {
                    break;
                }
            }
        }
        model.trees.truncate(best.1);
        Ok((model, curve))
    }

    /// The log odds of each row.
    pub(crate) fn odds(&self, table: &Binned) -> Vec<f32> {
        let mut odds = vec![self.start; table.rows];
        add(&self.trees, table, &mut odds);
        odds
    }

    pub(crate) fn is_sound(&self, columns: usize) -> bool {
        let sound = |tree: &Tree| {
            let shaped = tree.splits.len() <= MAX_DEPTH && tree.leaves.len() == 1 << tree.splits.len();
            shaped && tree.splits.iter().all(|(column, _)| *column < columns)
        };
        self.trees.iter().all(sound)
    }
}

/// Rows that go through the trees together, in the nearest cache.
const BLOCK: usize = 2048;

#[repr(align(64))]
struct OnCacheLines<T>([T; BLOCK]);

fn add(trees: &[Tree], table: &Binned, odds: &mut [f32]) {
    odds.par_chunks_mut(BLOCK).enumerate().with_min_len(8).for_each(|(block, odds)| {
        let mut leaves = OnCacheLines([0u8; BLOCK]);
        let leaves = &mut leaves.0[..odds.len()];
        let mut sums = OnCacheLines([0.0; BLOCK]);
        let sums = &mut sums.0[..odds.len()];
        sums.copy_from_slice(odds);
        for tree in trees {
            // No bin is above the threshold of a split that a shallow tree lacks.
            let split = |depth: usize| {
                let (column, threshold) = tree.splits.get(depth).copied().unwrap_or((0, u8::MAX));
                (&table.column(column)[block * BLOCK..], threshold)
            };
            if tree.splits.len() <= 6 {
                find_leaves::<6>(std::array::from_fn(split), leaves);
            } else {
                find_leaves::<MAX_DEPTH>(std::array::from_fn(split), leaves);
            }
            add_values(&tree.leaves, leaves, sums);
        }
        odds.copy_from_slice(sums);
    });
}

/// Each row's leaf, given the bins and the threshold of each split.
#[allow(clippy::needless_range_loop, reason = "slices of one length need no bounds checks")]
fn find_leaves<const DEPTH: usize>(splits: [(&[u8], u8); DEPTH], leaves: &mut [u8]) {
    vectorised(
        #[inline(always)]
        move || {
            let mut splits = splits;
            for split in &mut splits {
                split.0 = &split.0[..leaves.len()];
            }
            for row in 0..leaves.len() {
                let mut leaf = 0;
                for depth in 0..DEPTH {
                    leaf |= if splits[depth].0[row] > splits[depth].1 { 1 << depth } else { 0 };
                }
                leaves[row] = leaf;
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn known_probabilities_are_recovered_from_an_interaction() {
        let draw = Stream::new(1, "rows");
        let table = ndarray::Array2::from_shape_fn((20_000, 3), |(row, column)| {
            draw.uniform((3 * row + column) as u64) * 3.0 - 1.5
        });
        let probability = |row: usize| if table[(row, 0)] > 0.0 && table[(row, 2)] < 0.0 { 0.8 } else { 0.1 };
        let truth: Vec<_> =
            (0..20_000).map(|row| (draw.split(1).uniform(row as u64) < probability(row), 1.0)).collect();
        let (binned, rows): (_, Vec<usize>) = (Binned::new(table.view()), (0..20_000).collect());
        let settings = Boosting { trees: 100, depth: 3, rate: 0.2, ridge: 10.0, rows: 4000 };
        let (model, _) = Boosted::fit(
            settings,
            (&binned, &[2, 1, 0]),
            (&truth, &[0.0; 20_000]),
            [&rows[..16_000], &rows[16_000..]],
            draw,
            Progress::NONE,
        )
        .unwrap();
        let error: f32 = model
            .odds(&binned)
            .iter()
            .zip(rows)
            .map(|(&odds, row)| (sigmoid(odds) - probability(row)).abs())
            .sum();
        assert!(error / 20_000.0 < 0.025, "{}", error / 20_000.0);
    }
}
