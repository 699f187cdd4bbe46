//! A fall in AUC and a response curve, with intervals that allow for the likeness of cells in one block.

use super::ResponsePoint;

/// Points on the response curve of a quantity.
const POINTS: usize = 10;
/// The most categories on a response curve; the commonest are kept.
const CATEGORIES: usize = 20;
const FEWEST_BLOCKS: usize = 8;

/// The block of each cell, numbered from 0 without gaps.
pub(super) struct Blocks {
    of: Vec<u32>,
    count: usize,
}

impl Blocks {
    /// From any number that only the cells of one block share.
    pub(super) fn new(numbers: impl Iterator<Item = usize> + Clone) -> Self {
        let mut distinct = Vec::from_iter(numbers.clone());
        distinct.dedup();
        distinct.sort_unstable();
        distinct.dedup();
        let of = numbers.map(|number| distinct.partition_point(|&other| other < number) as u32).collect();
        Self { of, count: distinct.len() }
    }

    /// Those of the cells at these positions.
    pub(super) fn select(&self, cells: &[usize]) -> Self {
        Self { of: cells.iter().map(|&i| self.of[i]).collect(), count: self.count }
    }

    /// The sum of the `terms` of each block that has any. Each term comes with its cell.
    fn sums(&self, terms: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
        let mut sums = vec![(false, 0.0); self.count];
        for (cell, term) in terms {
            let sum = &mut sums[self.of[cell] as usize];
            *sum = (true, sum.1 + term);
        }
        sums.into_iter().filter(|(has_any, _)| *has_any).map(|(_, sum)| sum).collect()
    }
}

/// The positions of `values` from the lowest value to the highest, and in their own order where values are equal.
pub(super) fn rising(values: &[f32]) -> Vec<u32> {
    const DIGIT: u32 = 11;
    // These bits order as `f32::total_cmp` does.
    let key = |value: f32| value.to_bits() ^ ((value.to_bits() as i32 >> 31) as u32 | 1 << 31);
    let mut order: Vec<(u32, u32)> = values.iter().map(|&value| key(value)).zip(0..).collect();
    let mut sorted = order.clone();
    // A radix sort, as scope `All` sorts the cells for each transition and driver.
    for shift in (0..32).step_by(DIGIT as usize) {
        let digit = |key: u32| (key >> shift) as usize % (1 << DIGIT);
        let mut starts = [0u32; 1 << DIGIT];
        order.iter().for_each(|&(key, _)| starts[digit(key)] += 1);
        starts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
        for &entry in &order {
            sorted[starts[digit(entry.0)] as usize] = entry;
            starts[digit(entry.0)] += 1;
        }
        std::mem::swap(&mut order, &mut sorted);
    }
    order.into_iter().map(|(_, position)| position).collect()
}

/// For each cell, the share of the cells of the other outcome against which it is ranked rightly, ties counting half
/// ([DeLong et al. 1988](https://doi.org/10.2307/2531595)). Their mean over either outcome is the AUC.
pub(super) struct Placements {
    pub(super) auc: f64,
    shares: Vec<f32>,
    /// The unchanged and the changed cells.
    counts: [f64; 2],
}

impl Placements {
    /// `None` unless some cells changed and some did not.
    pub(super) fn new(scores: &[f32], changed: &[bool]) -> Option<Self> {
        let count = |cells: &mut dyn Iterator<Item = bool>| {
            cells.fold(
                [0.0; 2],
                |[stayed, moved], own| if own { [stayed, moved + 1.0] } else { [stayed + 1.0, moved] },
            )
        };
        let counts = count(&mut changed.iter().copied());
        if counts.contains(&0.0) {
            return None;
        }
        let order: Vec<_> = rising(scores).into_iter().map(|i| (scores[i as usize], i as usize)).collect();
        let mut shares = vec![0.0; scores.len()];
        let mut below = [0.0; 2];
        let mut auc = 0.0;
        for tied in order.chunk_by(|a, b| a.0 == b.0) {
            let here = count(&mut tied.iter().map(|&(_, i)| changed[i]));
            let [stayed, moved] =
                [0, 1].map(|outcome| (below[outcome] + here[outcome] / 2.0) / counts[outcome]);
            tied.iter().for_each(|&(_, i)| shares[i] = if changed[i] { stayed } else { 1.0 - moved } as f32);
            auc += stayed * here[1] / counts[1];
            below = [below[0] + here[0], below[1] + here[1]];
        }
        Some(Self { auc, shares, counts })
    }

    /// This AUC less that of `other` scores for the same cells, with the 95% interval for clustered samples of
    /// [Obuchowski (1997)](https://doi.org/10.2307/2533958).
    pub(super) fn fall_to(&self, other: &Self, changed: &[bool], blocks: &Blocks) -> (f64, Option<[f64; 2]>) {
        let fall = self.auc - other.auc;
        let terms = (0..changed.len()).map(|i| {
            let difference = f64::from(self.shares[i] - other.shares[i]) - fall;
            (i, difference / self.counts[usize::from(changed[i])])
        });
        let with_change = blocks.sums((0..changed.len()).filter(|&i| changed[i]).map(|i| (i, 0.0))).len();
        (fall, margin(&blocks.sums(terms), with_change).map(|margin| [fall - margin, fall + margin]))
    }
}

/// Half the 95% interval of an estimate whose error is about the total of `sums`, one for each block. It rests on
/// `informative` blocks.
fn margin(sums: &[f64], informative: usize) -> Option<f64> {
    let informative = informative.min(sums.len());
    let freedom = informative as f64 - 1.0;
    let variance = sums.iter().map(|sum| sum * sum).sum::<f64>() * (freedom + 1.0) / freedom;
    // The first factor is Student's t to within 1%.
    (informative >= FEWEST_BLOCKS).then(|| (1.96 + 2.7 / freedom) * variance.sqrt())
}

/// Shuffled values are independent of all else, so the mean score at each is a partial dependence. Taking it
/// relative to the same cells' usual scores removes the luck of which cells got which value. `order` has the
/// cells whose `values` are finite, from the lowest value up.
pub(super) fn response(
    values: &[f32],
    order: &[u32],
    [usual, shuffled]: [&[f32]; 2],
    blocks: &Blocks,
    is_category: bool,
) -> Vec<ResponsePoint> {
    let order: Vec<_> = order.iter().map(|&i| i as usize).collect();
    let groups = order.chunk_by(|&a, &b| values[a] == values[b]);
    let mut groups: Vec<_> = groups.take(if is_category { usize::MAX } else { POINTS + 1 }).collect();
    if is_category {
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        groups.truncate(CATEGORIES);
    } else if groups.len() > POINTS {
        groups = order.chunks(order.len().div_ceil(POINTS)).collect();
    }
    let sum = |scores: &[f32], group: &[usize]| group.iter().map(|&i| f64::from(scores[i])).sum::<f64>();
    let overall = sum(usual, &order) / order.len() as f64;
    let point = |group: &[usize]| {
        let whole = sum(usual, group).max(1e-12);
        let ratio = sum(shuffled, group) / whole;
        let terms =
            group.iter().map(|&i| (i, (f64::from(shuffled[i]) - ratio * f64::from(usual[i])) / whole));
        let scaled = |ratio: f64| (overall * ratio.max(0.0)) as f32;
        ResponsePoint {
            value: values[group[group.len() / 2]],
            suitability: scaled(ratio),
            interval: margin(&blocks.sums(terms), usize::MAX)
                .map(|margin| [ratio - margin, ratio + margin].map(scaled)),
        }
    };
    let mut points: Vec<_> = groups.into_iter().map(point).collect();
    points.sort_by(|a, b| a.value.total_cmp(&b.value));
    points.dedup_by_key(|point| point.value);
    points
}

#[cfg(test)]
mod tests {
    use ca_core::Stream;

    use super::*;

    #[test]
    fn the_radix_sort_equals_a_stable_sort() {
        let value = |key: u64| f32::from_bits(Stream::new(1, "bits").bits(key % 700) as u32);
        let values: Vec<_> = (0..2000).map(value).chain([0.0, -0.0, f32::INFINITY]).collect();
        let mut slow = Vec::from_iter(0..values.len() as u32);
        slow.sort_by(|&a, &b| values[a as usize].total_cmp(&values[b as usize]));
        assert_eq!(rising(&values), slow);
    }

    #[test]
    fn the_fall_and_its_interval_match_leaving_out_each_block_in_turn() {
        let draw = |purpose, key: usize| Stream::new(3, purpose).uniform(key as u64);
        let blocks: Vec<_> = (0..3000).map(|i| i / 50).collect();
        let changed: Vec<_> = (0..3000).map(|i| draw("cell", i) < 0.4 * draw("block", blocks[i])).collect();
        // Rounding makes ties.
        let good: Vec<_> =
            (0..3000).map(|i| (10.0 * draw("good", i) + 3.0 * f32::from(changed[i])).round()).collect();
        let poor: Vec<_> = (0..3000).map(|i| draw("poor", i) + draw("shift", blocks[i])).collect();
        let slow = |without: usize| {
            let kept = || (0..3000).filter(|&i| blocks[i] != without);
            let auc = |scores: &[f32]| {
                ca_metrics::auc(
                    &Vec::from_iter(kept().map(|i| scores[i])),
                    &Vec::from_iter(kept().map(|i| changed[i])),
                )
                .unwrap()
            };
            auc(&good) - auc(&poor)
        };
        let [good, poor] = [&good, &poor].map(|scores| Placements::new(scores, &changed).unwrap());
        let (fall, interval) = good.fall_to(&poor, &changed, &Blocks::new(blocks.iter().copied()));
        assert!((fall - slow(usize::MAX)).abs() < 1e-9);
        let jackknife = ndarray::Array1::from_iter((0..60).map(slow)).std(0.0) * 59f64.sqrt();
        assert!(
            ((interval.unwrap()[1] - fall) / (2.0 * jackknife) - 1.0).abs() < 0.05,
            "{interval:?} {jackknife}"
        );
    }
}
