//! One tree of a random forest (Breiman 2001), split by the Gini index.

use rand::{Rng, RngExt};
use serde::{Deserialize, Serialize};

use super::{BINS, Binned};
use crate::Samples;

#[derive(Clone, Debug, Serialize, Deserialize)]
enum Node {
    /// Rows above the bin go to the node after `below`.
    Split { column: u32, bin: u8, below: u32 },
    /// Where the leaf's shares start.
    Leaf(u32),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct RandomTree {
    nodes: Vec<Node>,
    /// For each leaf, the weighted share of each label.
    shares: Vec<f32>,
}

pub(crate) struct Growth {
    pub(crate) labels: usize,
    pub(crate) depth: usize,
    /// The fewest samples in a leaf.
    pub(crate) leaf: usize,
    /// How many columns each split may choose from.
    pub(crate) tried: usize,
}

impl RandomTree {
    /// Grows on a bootstrap draw of the training samples.
    pub(crate) fn grow(table: &Binned, samples: &Samples, growth: &Growth, mut rng: impl Rng) -> Self {
        let training = &samples.training;
        let mut rows: Vec<usize> =
            training.iter().map(|_| training[rng.random_range(0..training.len())]).collect();
        rows.sort_unstable();
        let mut tree = Self { nodes: vec![Node::Leaf(0)], shares: Vec::new() };
        let mut open = vec![(0, rows, 0)];
        while let Some((node, rows, depth)) = open.pop() {
            let mut totals = vec![0.0; growth.labels];
            samples.labelled(&rows).for_each(|(label, weight)| totals[usize::from(label)] += weight);
            let may_split = depth < growth.depth
                && rows.len() >= 2 * growth.leaf
                && totals.iter().filter(|&&total| total > 0.0).count() > 1;
            let columns = rand::seq::index::sample(
                &mut rng,
                table.columns(),
                if may_split { growth.tried.min(table.columns()) } else { 0 },
            );
            let splits = columns.into_iter().filter_map(|column| {
                Some((best_split(table.column(column), samples, &rows, &totals, growth.leaf)?, column))
            });
            if let Some(((_, bin), column)) = splits.max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
                let below = tree.nodes.len();
                tree.nodes[node] = Node::Split { column: column as u32, bin, below: below as u32 };
                tree.nodes.extend([Node::Leaf(0), Node::Leaf(0)]);
                let (low, high) = rows.into_iter().partition(|&row| table.column(column)[row] <= bin);
                open.extend([(below, low, depth + 1), (below + 1, high, depth + 1)]);
            } else {
                tree.nodes[node] = Node::Leaf(tree.shares.len() as u32);
                let sum: f32 = totals.iter().sum();
                tree.shares.extend(totals.iter().map(|total| total / sum));
            }
        }
        tree
    }

    /// Adds its leaf's shares to each row of `votes`, `[rows, labels]`.
    pub(crate) fn vote(&self, table: &Binned, labels: usize, votes: &mut [f32]) {
        for (row, votes) in votes.chunks_mut(labels).enumerate() {
            let mut node = &self.nodes[0];
            while let Node::Split { column, bin, below } = *node {
                node = &self.nodes[below as usize + usize::from(table.column(column as usize)[row] > bin)];
            }
            if let Node::Leaf(start) = *node {
                votes.iter_mut().zip(&self.shares[start as usize..]).for_each(|(vote, share)| *vote += share);
            }
        }
    }

    pub(crate) fn is_sound(&self, columns: usize, labels: usize) -> bool {
        let sound = |(number, node): (usize, &Node)| match *node {
            Node::Split { column, below, .. } => {
                (column as usize) < columns && (number + 1..self.nodes.len() - 1).contains(&(below as usize))
            }
            Node::Leaf(start) => start as usize + labels <= self.shares.len(),
        };
        !self.nodes.is_empty() && self.nodes.iter().enumerate().all(sound)
    }
}

/// The purity and bin of the best split on one column that leaves `leaf` rows on each side.
fn best_split(
    bins: &[u8],
    samples: &Samples,
    rows: &[usize],
    totals: &[f32],
    leaf: usize,
) -> Option<(f32, u8)> {
    let labels = totals.len();
    let (mut weights, mut counts) = (vec![0.0f32; BINS * labels], [0; BINS]);
    for &row in rows {
        weights[usize::from(bins[row]) * labels + usize::from(samples.labels[row])] += samples.weights[row];
        counts[usize::from(bins[row])] += 1;
    }
    let mut below = vec![0.0; labels];
    let mut count = 0;
    let mut best = None;
    for bin in (0..BINS).filter(|&bin| counts[bin] > 0) {
        count += counts[bin];
        below.iter_mut().zip(&weights[bin * labels..]).for_each(|(below, weight)| *below += weight);
        if count >= leaf && rows.len() - count >= leaf {
            let purity = |side: &dyn Fn(usize) -> f32| {
                (0..labels).map(|l| side(l).powi(2)).sum::<f32>()
                    / (0..labels).map(side).sum::<f32>().max(1e-9)
            };
            let purity = purity(&|label| below[label]) + purity(&|label| totals[label] - below[label]);
            if best.is_none_or(|(most, _)| purity > most) {
                best = Some((purity, bin as u8));
            }
        }
    }
    best
}
