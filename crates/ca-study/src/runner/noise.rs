//! The random field by which one run departs from the model's odds.

use ca_core::{Cell, Landscape, Stream, row_major};
use ca_features::vectorised;
use ndarray::{Array2, Axis, aview1, s};
use rayon::prelude::*;

/// The cells between the nodes of each lattice that the field is a sum of.
const SPACINGS: [usize; 4] = [4, 16, 64, 256];
/// Columns before and after a row, into which the shifted lattices run.
const MARGIN: usize = 256;

/// Multiplies odds by `exp(L)`, where `L` is a smooth random field.
///
/// The field is a Gaussian one, mapped to the logistic distribution. With a variance of 1, a cell's odds then pass 1 with
/// just the probability that they stand for, while neighbours do so together, as real building comes in blocks.
#[derive(Clone, Copy)]
pub(crate) struct Noise {
    draws: Stream,
    /// Standard deviations: of each cell's own draw, of each start class's, and of each lattice's.
    cell: f32,
    class: f32,
    lattices: [f32; 4],
}

impl Noise {
    /// That of a realisation, which keeps near the model's ranking.
    pub(crate) fn slight(seed: u64) -> Self {
        Self { draws: Stream::new(seed, "noise"), cell: 0.03, class: 0.0, lattices: [0.06, 0.06, 0.0, 0.0] }
    }

    /// That of a run of an ensemble, which is as far from the model as real growth was in back-tests. The field of one
    /// seed times a `sign` of -1 is its opposite.
    pub(crate) fn full(seed: u64, sign: f32) -> Self {
        Self {
            draws: Stream::new(seed, "noise"),
            cell: 0.5 * sign,
            class: 0.35 * sign,
            lattices: [0.6, 0.45, 0.3, 0.2].map(|deviation| deviation * sign),
        }
    }

    /// Perturbs the `odds`, `[cells, targets]`.
    pub(super) fn apply(&self, odds: &mut Array2<f32>, cells: &[Cell], land: &Landscape) {
        let (map, cols) = (row_major(land.map()), land.grid().cols());
        let fields: Vec<_> = (0..odds.ncols()).map(|target| Field::new(self, target)).collect();
        let batch = (8 * cols).max(1 << 14);
        let batches = odds.axis_chunks_iter_mut(Axis(0), batch).into_par_iter().zip(cells.par_chunks(batch));
        batches.for_each(|(mut odds, cells)| {
            let mut start = 0;
            while let Some(row) = cells.get(start).map(|&cell| cell as usize / cols) {
                let end = cells.partition_point(|&cell| (cell as usize) < (row + 1) * cols);
                for (target, field) in fields.iter().enumerate() {
                    let factors = field.factors(row, &map[row * cols..][..cols]);
                    odds.slice_mut(s![start..end, target]).zip_mut_with(
                        &aview1(&cells[start..end]),
                        |odds, &cell| {
                            *odds *= factors[cell as usize - row * cols];
                        },
                    );
                }
                start = end;
            }
        });
    }
}

/// The noise of one target.
struct Field {
    draws: Stream,
    /// The standard deviation of each cell's own draw.
    deviation: f32,
    by_class: [f32; 256],
    lattices: Vec<Lattice>,
}

impl Field {
    fn new(noise: &Noise, target: usize) -> Self {
        let draws = noise.draws.split(target as u64);
        let lattices = (2..).zip(SPACINGS).zip(noise.lattices).filter(|(_, deviation)| *deviation != 0.0);
        Self {
            draws: draws.split(0),
            deviation: noise.cell,
            by_class: std::array::from_fn(|class| noise.class * normal(draws.split(1), class as u64)),
            lattices: lattices
                .map(|((key, spacing), deviation)| Lattice::new(draws.split(key), spacing, deviation))
                .collect(),
        }
    }

    /// The factor of the odds for each cell of a `row`, which has these `classes`.
    fn factors(&self, row: usize, classes: &[u8]) -> Vec<f32> {
        let mut line = vec![0.0; classes.len() + 2 * MARGIN];
        let mut factors: Vec<_> = classes.iter().map(|&class| self.by_class[usize::from(class)]).collect();
        vectorised(
            #[inline(always)]
            || {
                for lattice in &self.lattices {
                    lattice.add(row, &mut line);
                }
                let (draws, deviation, first) = (self.draws, self.deviation, row * classes.len());
                for (col, (factor, smooth)) in factors.iter_mut().zip(&line[MARGIN..]).enumerate() {
                    let z = smooth + deviation * normal(draws, (first + col) as u64) + *factor;
                    // Page's (1977) approximation of the logit of the normal distribution function.
                    *factor = rough_exp(1.5958 * z + 0.0714 * z * z * z);
                }
            },
        );
        factors
    }
}

/// `exp(x)` to within 4% (Schraudolph 1999), for `x` held to 30 either way.
#[inline(always)]
fn rough_exp(x: f32) -> f32 {
    // Adding 1.5 * 2^52 leaves the whole part in the low bits. Unlike a cast, that vectorises.
    let scaled = f64::from(12_102_203.0 * x.clamp(-30.0, 30.0)) + 6_755_399_441_055_744.0;
    f32::from_bits((scaled.to_bits() as u32).wrapping_add(1_064_866_805))
}

/// A nearly normal draw: the sum of four uniform ones, with a mean of 0 and a variance of 1.
#[inline(always)]
pub(super) fn normal(draws: Stream, key: u64) -> f32 {
    let bits = draws.bits(key);
    let sum = (bits & 0xffff) + (bits >> 16 & 0xffff) + (bits >> 32 & 0xffff) + (bits >> 48);
    (sum as i32 - 131_070) as f32 * (1.0 / 37_837.2)
}

/// Normal draws at the nodes of a square lattice, blended between them by weights whose squares add up to 1.
struct Lattice {
    draws: Stream,
    /// The lattice's shift, in rows and columns, so that no cell is a node in every run.
    shift: [usize; 2],
    /// The weights of a node and of the next, at each step between them.
    weights: [Vec<f32>; 2],
    deviation: f32,
}

impl Lattice {
    fn new(draws: Stream, spacing: usize, deviation: f32) -> Self {
        let angle = |step: usize| std::f32::consts::FRAC_PI_2 * step as f32 / spacing as f32;
        Self {
            draws,
            shift: [1, 2].map(|key| draws.bits(u64::MAX - key) as u32 as usize % spacing),
            weights: [f32::cos, f32::sin].map(|weight| (0..spacing).map(angle).map(weight).collect()),
            deviation,
        }
    }

    /// Adds its values along a `row` to `line`, which has a margin at each end.
    #[inline(always)]
    fn add(&self, row: usize, line: &mut [f32]) {
        let [own, next] = &self.weights;
        let (spacing, row) = (own.len(), row + self.shift[0]);
        let (upper, lower) = (own[row % spacing], next[row % spacing]);
        let key = ((row / spacing) as u64) << 32;
        let mut nodes = vec![0.0; (line.len() - 2 * MARGIN) / spacing + 3];
        for (col, node) in nodes.iter_mut().enumerate() {
            let draw = |key: u64| normal(self.draws, key | col as u64);
            *node = self.deviation * (upper * draw(key) + lower * draw(key + (1 << 32)));
        }
        for (values, [left, right]) in
            line[MARGIN - self.shift[1]..].chunks_exact_mut(spacing).zip(nodes.array_windows())
        {
            let weights = own.as_chunks::<4>().0.iter().zip(next.as_chunks::<4>().0);
            for (values, (own, next)) in values.as_chunks_mut::<4>().0.iter_mut().zip(weights) {
                *values = std::array::from_fn(|i| values[i] + (own[i] * left + next[i] * right));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_field_of_unit_variance_lifts_odds_past_one_as_often_as_they_say() {
        let land = ca_core::synthetic_city(64, 1).unwrap().landscape(2000).unwrap();
        let cells: Vec<Cell> = (0..64 * 64).collect();
        for probability in [0.02f32, 0.3, 0.7] {
            let (mut passed, mut neighbours) = (0, 0);
            for seed in 0..200 {
                let noise =
                    Noise { cell: 0.6, class: 0.0, lattices: [0.8, 0.0, 0.0, 0.0], ..Noise::slight(seed) };
                let mut odds = Array2::from_elem((cells.len(), 1), probability / (1.0 - probability));
                noise.apply(&mut odds, &cells, &land);
                let odds = odds.column(0);
                passed += odds.iter().filter(|&&odds| odds > 1.0).count();
                neighbours +=
                    odds.windows(2).into_iter().filter(|pair| pair[0] > 1.0 && pair[1] > 1.0).count();
            }
            let [passed, neighbours] =
                [passed, neighbours].map(|count| count as f32 / (200 * cells.len()) as f32);
            assert!((passed - probability).abs() < 0.01, "{passed} for {probability}");
            assert!(neighbours > 1.1 * probability.powi(2));
        }
    }
}
