//! Growing one symmetric tree from the gradients of a sample of rows.

use ca_core::Stream;
use ca_features::{update, vectorised};
use rayon::prelude::*;

use super::boosted::{Boosting, Rows, Tree};
use super::{BINS, Binned};
use crate::kernel::sigmoid;

/// Columns whose histograms are counted in one pass, so that the additions do not wait for each other.
const GROUP: usize = 4;

/// A gradient and a Hessian in fixed point, as the high and low halves of one integer. One addition sums both, exactly.
type Sums = i64;

fn unpack(sums: Sums) -> [f32; 2] {
    [(sums >> 32) as i32 as f32, sums as i32 as f32]
}

/// A row that a tree is grown on.
#[derive(Clone, Copy, Default)]
struct Sampled {
    row: u32,
    leaf: u32,
    sums: Sums,
}

/// For each leaf, the sums in each bin of a group of columns.
type Histogram = Vec<[[Sums; BINS]; GROUP]>;

/// The gradient and Hessian of a row's log loss.
#[inline(always)]
fn derivatives(odds: f32, side: f32, weight: f32) -> [f32; 2] {
    let probability = sigmoid(odds);
    [weight * (probability - side), weight * probability * (1.0 - probability)]
}

/// About `wanted` rows, drawn in proportion to their gradient and Hessian and weighted to stand for all; and what 1 is in
/// their fixed point.
fn sample(rows: &Rows, wanted: usize, stream: Stream) -> (Vec<Sampled>, f32) {
    const BLOCK: usize = 4096;
    let count = rows.odds.len();
    let size = |[gradient, hessian]: [f32; 2]| gradient.abs() + hessian;
    let stride = count / 1024 + 1;
    let sizes = (0..count)
        .step_by(stride)
        .map(|row| size(derivatives(rows.odds[row], rows.sides[row], rows.weights[row])));
    let scale = wanted.min(count / 2 + 1) as f32 / (sizes.sum::<f32>() * stride as f32).max(1e-12);
    let block = |first: usize| {
        let length = BLOCK.min(count - first);
        let [odds, sides, weights] =
            [&rows.odds, &rows.sides, &rows.weights].map(|all| &all[first..][..length]);
        let mut weighted = [[0.0; BLOCK]; 2];
        let mut is_kept = [0u8; BLOCK];
        let [gradients, hessians] = weighted.each_mut().map(|part| &mut part[..length]);
        let flags = &mut is_kept[..length];
        vectorised(
            #[inline(always)]
            move || {
                let [odds, sides, weights] = [&odds[..length], &sides[..length], &weights[..length]];
                let (gradients, hessians, flags) =
                    (&mut gradients[..length], &mut hessians[..length], &mut flags[..length]);
                for i in 0..length {
                    let sums = derivatives(odds[i], sides[i], weights[i]);
                    let probability = (size(sums) * scale).min(1.0);
                    let weight = 1.0 / probability;
                    [gradients[i], hessians[i]] = [sums[0] * weight, sums[1] * weight];
                    flags[i] = u8::from(stream.uniform((first + i) as u64) <= probability);
                }
            },
        );
        let mut places = [0u16; BLOCK];
        let mut kept = 0;
        for (place, &is_kept) in is_kept[..length].iter().enumerate() {
            places[kept % BLOCK] = place as u16;
            kept += usize::from(is_kept);
        }
        let row = |&place: &u16| {
            (first as u32 + u32::from(place), [0, 1].map(|part| weighted[part][usize::from(place)]))
        };
        let drawn = Vec::from_iter(places[..kept].iter().map(row));
        (drawn.iter().map(|&(_, sums)| size(sums)).sum::<f32>(), drawn)
    };
    let blocks: Vec<_> = (0..count).into_par_iter().step_by(BLOCK).map(block).collect();
    // No sum can then overflow its half.
    let unit = (1 << 30) as f32 / blocks.iter().map(|(total, _)| total).sum::<f32>().max(1.0);
    let fixed = |&(row, [gradient, hessian]): &(u32, [f32; 2])| Sampled {
        row,
        leaf: 0,
        sums: (((gradient * unit) as Sums) << 32) + (hessian * unit) as Sums,
    };
    let mut sampled = Vec::with_capacity(blocks.iter().map(|(_, drawn)| drawn.len()).sum());
    blocks.iter().for_each(|(_, drawn)| sampled.extend(drawn.iter().map(fixed)));
    (sampled, unit)
}

/// A tree that splits on some of `columns`.
pub(super) fn grow(settings: Boosting, rows: &Rows, columns: &[usize], stream: Stream) -> Tree {
    let table = &rows.table;
    let (mut sampled, unit) = sample(rows, settings.rows, stream);
    let ridge = settings.ridge * unit;
    let counted = |columns: &[usize]| {
        let histogram = histogram(table, columns, &sampled, 1);
        (best_split(&histogram, columns, ridge), histogram)
    };
    let mut groups: Vec<_> = columns.par_chunks(GROUP).map(counted).collect();
    let mut fewer = vec![Sampled::default(); sampled.len()];
    let mut splits = Vec::new();
    for depth in 0..settings.depth {
        let Some(Split { column, threshold, .. }) =
            groups.iter().map(|(split, _)| *split).reduce(Split::better)
        else {
            break;
        };
        splits.push((column, threshold));
        let bins = table.column(column);
        let mut above = 0;
        for own in &mut sampled {
            let is_above = u32::from(bins[own.row as usize] > threshold);
            own.leaf |= is_above << depth;
            above += is_above as usize;
        }
        if depth + 1 == settings.depth {
            break;
        }
        // Only the smaller side is counted; the other is what remains.
        let leaves = 1 << depth;
        let side = u32::from(2 * above < sampled.len());
        let mut kept = 0;
        for own in &sampled {
            fewer[kept] = Sampled { leaf: own.leaf & (leaves - 1), ..*own };
            kept += usize::from(own.leaf >> depth == side);
        }
        groups.par_iter_mut().zip(columns.par_chunks(GROUP)).for_each(|((split, parent), columns)| {
            let counted = histogram(table, columns, &fewer[..kept], leaves as usize);
            let parts = counted.as_flattened().as_flattened();
            update(parent.as_flattened_mut().as_flattened_mut(), parts, |whole, part| whole - part);
            *parent = if side == 1 { [&parent[..], &counted] } else { [&counted, &parent[..]] }.concat();
            *split = best_split(parent, columns, ridge);
        });
    }
    let mut sums = vec![0; 1 << splits.len()];
    sampled.iter().for_each(|own| sums[own.leaf as usize] += own.sums);
    let value = |[gradient, hessian]: [f32; 2]| -settings.rate * gradient / (hessian + ridge);
    Tree { splits, leaves: sums.into_iter().map(unpack).map(value).collect() }
}

/// A group of fewer than [`GROUP`] `columns` repeats its last.
fn histogram(table: &Binned, columns: &[usize], sampled: &[Sampled], leaves: usize) -> Histogram {
    let bins: [&[u8]; GROUP] = std::array::from_fn(|i| table.column(columns[i.min(columns.len() - 1)]));
    let mut histogram = vec![[[0; BINS]; GROUP]; leaves];
    for &Sampled { row, leaf, sums } in sampled {
        let found = bins.map(|bins| usize::from(bins[row as usize]) % BINS);
        for (counts, bin) in histogram[leaf as usize].iter_mut().zip(found) {
            counts[bin] += sums;
        }
    }
    histogram
}

#[derive(Clone, Copy)]
struct Split {
    gain: f32,
    column: usize,
    threshold: u8,
}

impl Split {
    /// Of equal gains, the later.
    fn better(self, later: Self) -> Self {
        if self.gain > later.gain { self } else { later }
    }
}

/// The split of a group of `columns` whose gain, summed over all leaves, is greatest.
fn best_split(histogram: &Histogram, columns: &[usize], ridge: f32) -> Split {
    let of_column = |(position, &column): (usize, &usize)| {
        let mut gains = [0.0f32; BINS];
        let mut below = [0; BINS];
        for leaf in histogram {
            let mut total = 0;
            for (below, sums) in below.iter_mut().zip(&leaf[position]) {
                total += sums;
                *below = total;
            }
            let score = move |[gradient, hessian]: [f32; 2]| gradient * gradient / (hessian + ridge);
            update(&mut gains, &below, move |gain, below| {
                gain + score(unpack(below)) + score(unpack(total - below))
            });
        }
        gains.into_iter().zip(0..).map(move |(gain, threshold)| Split { gain, column, threshold })
    };
    columns.iter().enumerate().flat_map(of_column).reduce(Split::better).expect("a group has a column")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_split_is_the_best_of_a_search_of_all_in_floating_point() {
        let draw = Stream::new(1, "rows");
        let values = ndarray::Array2::from_shape_fn((3000, 6), |(row, column)| {
            draw.uniform((6 * row + column) as u64) * 3.0 - 1.5
        });
        let side = |row: usize| 2.0 * values[(row, 5)] + values[(row, 1)] * values[(row, 2)] > 0.4;
        let rows = Rows {
            table: Binned::new(values.view()),
            sides: (0..3000).map(|row| side(row).into()).collect(),
            weights: (0..3000).map(|row| draw.split(1).uniform(row)).collect(),
            odds: vec![-0.5; 3000],
        };
        let settings = Boosting { trees: 1, depth: 4, rate: 0.5, ridge: 2.0, rows: 1000 };
        let tree = grow(settings, &rows, &[0, 1, 2, 3, 4, 5], draw.split(2));
        let (sampled, unit) = sample(&rows, settings.rows, draw.split(2));
        let sums = |splits: &[(usize, u8)]| {
            let mut sums = vec![[0.0, 2.0]; 1 << splits.len()];
            for own in &sampled {
                let is_above =
                    |&(column, bin): &(usize, u8)| rows.table.column(column)[own.row as usize] > bin;
                let leaf = splits.iter().rev().fold(0, |leaf, split| 2 * leaf + usize::from(is_above(split)));
                (0..2).for_each(|part| sums[leaf][part] += f64::from(unpack(own.sums)[part] / unit));
            }
            sums
        };
        let gain = |splits: &[(usize, u8)]| sums(splits).iter().map(|[g, h]| g * g / h).sum::<f64>();
        for depth in 0..4 {
            let all = (0..6).flat_map(|column| (0..BINS as u8).map(move |bin| (column, bin)));
            let most = all.map(|split| gain(&[&tree.splits[..depth], &[split]].concat())).fold(0.0, f64::max);
            assert!(gain(&tree.splits[..=depth]) > most * (1.0 - 1e-5));
        }
        for (&value, [gradient, hessian]) in tree.leaves.iter().zip(sums(&tree.splits)) {
            assert!((f64::from(value) + 0.5 * gradient / hessian).abs() < 1e-4);
        }
    }
}
