//! Gradient boosting of symmetric trees, which have one split at each depth.
//!
//! They overfit less than ordinary trees, which matters on unseen years, and are read with vector instructions.

use ca_core::{Progress, Stage, Stream, TrainingCurve};
use ca_features::vectorised;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BINS, Binned};
use crate::Result;
use crate::kernel::sigmoid;

pub(crate) const MAX_DEPTH: usize = 8;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Tree {
    /// The nth split, whether a column is above a bin, gives the nth bit of the leaf's number.
    #[serde(alias = "questions")]
    splits: Vec<(usize, u8)>,
    leaves: Vec<f32>,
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

/// A row that a tree is grown on, with the gradient and Hessian of its loss.
#[derive(Clone, Copy)]
struct Gradient {
    row: u32,
    leaf: u32,
    sums: [f32; 2],
}

/// Gradients and Hessians summed `[leaves, BINS]`.
type Histogram = Vec<[[f32; 2]; BINS]>;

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
        let parts = [training, validation];
        let [training, validation] = parts.map(|rows| {
            (table.select(rows, columns), rows.iter().map(|&row| truth[row]).collect::<Vec<_>>())
        });
        let total = |side| training.1.iter().filter(|row| row.0 == side).map(|row| row.1).sum::<f32>() + 0.5;
        let mut model = Self { start: (total(true) / total(false)).ln(), trees: Vec::new() };
        let mut odds =
            parts.map(|rows| rows.iter().map(|&row| model.start + offsets[row]).collect::<Vec<_>>());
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
            let tree = grow(
                settings,
                &training.0,
                &candidates,
                gradients(&odds[0], &training.1, settings.rows, stream),
            );
            [&training, &validation]
                .into_iter()
                .zip(&mut odds)
                .for_each(|(part, odds)| add(std::slice::from_ref(&tree), &part.0, odds));
            model.trees.push(Tree {
                splits: tree.splits.iter().map(|&(column, bin)| (columns[column], bin)).collect(),
                ..tree
            });
            if (number + 1) % ROUND == 0 || number + 1 == settings.trees {
                curve.training.push(log_loss(&odds[0], &training.1));
                let held_out = if validation.1.is_empty() {
                    log_loss(&odds[0], &training.1)
                } else {
                    log_loss(&odds[1], &validation.1)
                };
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

fn add(trees: &[Tree], table: &Binned, odds: &mut [f32]) {
    const BLOCK: usize = 4096;
    odds.par_chunks_mut(BLOCK).enumerate().with_min_len(8).for_each(|(block, odds)| {
        vectorised(
            #[inline(always)]
            || {
                let mut values = [0.0; 1 << MAX_DEPTH];
                for tree in trees {
                    let mut leaves = [0u8; BLOCK];
                    for (depth, &(column, threshold)) in tree.splits.iter().enumerate() {
                        for (leaf, &bin) in leaves.iter_mut().zip(&table.column(column)[block * BLOCK..]) {
                            *leaf |= if bin > threshold { 1 << depth } else { 0 };
                        }
                    }
                    values[..tree.leaves.len()].copy_from_slice(&tree.leaves);
                    for (odds, &leaf) in odds.iter_mut().zip(&leaves) {
                        *odds += values[usize::from(leaf)];
                    }
                }
            },
        );
    });
}

fn log_loss(odds: &[f32], truth: &[(bool, f32)]) -> f32 {
    let loss = |(&odds, &(side, weight)): (&f32, &(bool, f32))| {
        f64::from(-weight * sigmoid(if side { odds } else { -odds }).ln())
    };
    (odds.iter().zip(truth).map(loss).sum::<f64>()
        / truth.iter().map(|row| f64::from(row.1)).sum::<f64>().max(1e-9)) as f32
}

/// About `wanted` rows, drawn in proportion to their gradient and Hessian, and weighted to stand for all.
fn gradients(odds: &[f32], truth: &[(bool, f32)], wanted: usize, stream: Stream) -> Vec<Gradient> {
    let gradient = |row: usize| {
        let probability = sigmoid(odds[row]);
        let (side, weight) = truth[row];
        let sums = [weight * (probability - f32::from(side)), weight * probability * (1.0 - probability)];
        (sums, sums[0].abs() + sums[1])
    };
    let stride = odds.len() / 4096 + 1;
    let total = (0..odds.len()).step_by(stride).map(|row| gradient(row).1).sum::<f32>() * stride as f32;
    let scale = wanted.min(odds.len() / 2 + 1) as f32 / total.max(1e-12);
    let block = |first: usize| {
        let rows = first..(first + 8192).min(odds.len());
        let mut gradients = vec![Gradient { row: 0, leaf: 0, sums: [0.0; 2] }; rows.len()];
        let mut kept = 0;
        for row in rows {
            let (sums, size) = gradient(row);
            let probability = (size * scale).min(1.0);
            gradients[kept] = Gradient { row: row as u32, leaf: 0, sums: sums.map(|sum| sum / probability) };
            kept += usize::from(stream.uniform(row as u64) <= probability);
        }
        gradients.truncate(kept);
        gradients
    };
    (0..odds.len()).into_par_iter().step_by(8192).map(block).collect::<Vec<_>>().concat()
}

fn grow(settings: Boosting, table: &Binned, columns: &[usize], mut gradients: Vec<Gradient>) -> Tree {
    let mut histograms: Vec<Histogram> =
        columns.par_iter().map(|&column| histogram(table.column(column), &gradients, 1)).collect();
    let mut splits = Vec::new();
    for depth in 0..settings.depth {
        let gains: Vec<_> =
            histograms.par_iter().map(|histogram| best_split(histogram, settings.ridge)).collect();
        let Some((&column, &(_, threshold))) =
            columns.iter().zip(&gains).max_by(|a, b| a.1.0.total_cmp(&b.1.0))
        else {
            break;
        };
        splits.push((column, threshold));
        let bins = table.column(column);
        let leaves = 1 << depth;
        let mut above = 0;
        for gradient in &mut gradients {
            let is_above = u32::from(bins[gradient.row as usize] > threshold);
            (gradient.leaf, above) = (gradient.leaf | is_above << depth, above + is_above as usize);
        }
        if depth + 1 == settings.depth {
            break;
        }
        // Only the smaller side is counted; the other is what remains.
        let side = u32::from(2 * above < gradients.len());
        let mut fewer = gradients.clone();
        let mut kept = 0;
        for gradient in &gradients {
            fewer[kept] = Gradient { leaf: gradient.leaf & (leaves - 1), ..*gradient };
            kept += usize::from(gradient.leaf >> depth == side);
        }
        histograms.par_iter_mut().zip(columns).for_each(|(parent, &column)| {
            let counted = histogram(table.column(column), &fewer[..kept], leaves as usize);
            let pairs = parent
                .as_flattened_mut()
                .as_flattened_mut()
                .iter_mut()
                .zip(counted.as_flattened().as_flattened());
            pairs.for_each(|(whole, part)| *whole -= part);
            let at = if side == 1 { parent.len() } else { 0 };
            parent.splice(at..at, counted);
        });
    }
    let mut sums = vec![[0.0f32; 2]; 1 << splits.len()];
    gradients.iter().for_each(|gradient| accumulate(&mut sums[gradient.leaf as usize], gradient.sums));
    let leaves = sums
        .iter()
        .map(|[gradient, hessian]| -settings.rate * gradient / (hessian + settings.ridge))
        .collect();
    Tree { splits, leaves }
}

#[inline(always)]
fn accumulate(sums: &mut [f32; 2], more: [f32; 2]) {
    *sums = [sums[0] + more[0], sums[1] + more[1]];
}

fn histogram(bins: &[u8], gradients: &[Gradient], leaves: usize) -> Histogram {
    let mut histogram = vec![[[0.0; 2]; BINS]; leaves];
    for gradient in gradients {
        accumulate(
            &mut histogram[gradient.leaf as usize][usize::from(bins[gradient.row as usize]) % BINS],
            gradient.sums,
        );
    }
    histogram
}

/// The gain and the bin of the best split on one column, summed over all leaves.
fn best_split(histogram: &Histogram, ridge: f32) -> (f32, u8) {
    let mut gains = [0.0f32; BINS];
    for bins in histogram {
        let mut total = [0.0; 2];
        let below = bins.map(|sums| {
            accumulate(&mut total, sums);
            total
        });
        for (gain, [gradient, hessian]) in gains.iter_mut().zip(below) {
            *gain += gradient * gradient / (hessian + ridge)
                + (total[0] - gradient).powi(2) / (total[1] - hessian + ridge);
        }
    }
    gains.into_iter().zip(0..).max_by(|a, b| a.0.total_cmp(&b.0)).expect("there are bins")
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
