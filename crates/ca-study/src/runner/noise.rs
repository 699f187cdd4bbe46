//! The random field by which one run departs from the model's odds.

use ca_core::{Cell, Landscape, Stream, row_major};
use ndarray::{ArrayViewMut1, Axis};
use rayon::prelude::*;

/// The cells between the nodes of each lattice that the field is a sum of.
const SPACINGS: [usize; 4] = [4, 16, 64, 256];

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

    /// Perturbs the `odds` that `cells` become one `target`.
    pub(super) fn apply(
        &self,
        mut odds: ArrayViewMut1<'_, f32>,
        cells: &[Cell],
        land: &Landscape,
        target: usize,
    ) {
        const BATCH: usize = 1 << 16;
        let draws = self.draws.split(target as u64);
        let (own, map, cols) = (draws.split(0), row_major(land.map()), land.grid().cols());
        let by_class: [f32; 256] =
            std::array::from_fn(|class| self.class * normal(draws.split(1), class as u64));
        let lattices = (2..).zip(SPACINGS).zip(self.lattices).filter(|(_, deviation)| *deviation != 0.0);
        let lattices: Vec<_> = lattices
            .map(|((key, spacing), deviation)| Lattice::new(draws.split(key), spacing, deviation))
            .collect();
        odds.axis_chunks_iter_mut(Axis(0), BATCH).into_par_iter().zip(cells.par_chunks(BATCH)).for_each(
            |(mut odds, cells)| {
                let (mut line, mut span) = (vec![0.0; cols], 0..0);
                for (odds, cell) in odds.iter_mut().zip(cells.iter().map(|&cell| cell as usize)) {
                    if !span.contains(&cell) {
                        span = cell / cols * cols..(cell / cols + 1) * cols;
                        line.fill(0.0);
                        lattices.iter().for_each(|lattice| lattice.add(cell / cols, &mut line));
                    }
                    let z = line[cell - span.start]
                        + self.cell * normal(own, cell as u64)
                        + by_class[usize::from(map[cell])];
                    // Page's (1977) approximation of the logit of the normal distribution function.
                    *odds *= rough_exp(1.5958 * z + 0.0714 * z * z * z);
                }
            },
        );
    }
}

/// `exp(x)` to within 4% (Schraudolph 1999), for `x` held to 30 either way.
fn rough_exp(x: f32) -> f32 {
    f32::from_bits(((12_102_203.0 * x.clamp(-30.0, 30.0)) as i32 + 1_064_866_805) as u32)
}

/// A nearly normal draw: the sum of four uniform ones, with a mean of 0 and a variance of 1.
#[inline]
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
    /// For each step from one node to the next, the weights of both.
    weights: Vec<(f32, f32)>,
    deviation: f32,
}

impl Lattice {
    fn new(draws: Stream, spacing: usize, deviation: f32) -> Self {
        let angle = |step: usize| std::f32::consts::FRAC_PI_2 * step as f32 / spacing as f32;
        Self {
            draws,
            shift: [1, 2].map(|key| draws.bits(u64::MAX - key) as u32 as usize % spacing),
            weights: (0..spacing).map(|step| (angle(step).cos(), angle(step).sin())).collect(),
            deviation,
        }
    }

    fn add(&self, row: usize, line: &mut [f32]) {
        let (spacing, row) = (self.weights.len(), row + self.shift[0]);
        let (upper, lower) = self.weights[row % spacing];
        let node = |col: usize| {
            let draw = |row: usize| normal(self.draws, (row as u64) << 32 | col as u64);
            self.deviation * (upper * draw(row / spacing) + lower * draw(row / spacing + 1))
        };
        let (first, rest) = line.split_at_mut((spacing - self.shift[1]).min(line.len()));
        let mut left = node(0);
        for (col, values) in [first].into_iter().chain(rest.chunks_mut(spacing)).enumerate() {
            let right = node(col + 1);
            let weights = &self.weights[if col == 0 { self.shift[1] } else { 0 }..];
            values
                .iter_mut()
                .zip(weights)
                .for_each(|(value, (own, next))| *value += own * left + next * right);
            left = right;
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
                let mut odds = ndarray::Array1::from_elem(cells.len(), probability / (1.0 - probability));
                noise.apply(odds.view_mut(), &cells, &land, 0);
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
