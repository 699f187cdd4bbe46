//! Intervals for the figure of merit, by resampling blocks of the map.

use ca_core::{BlockGrid, Stream};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{ChangeCounts, Comparison, Error, Result, check_shape, share};

const RESAMPLES: u64 = 2000;
/// With fewer blocks to draw from, an interval would claim a certainty that it lacks.
const FEWEST_BLOCKS: usize = 8;
const MOST_BLOCKS: usize = 100_000;

/// An estimate with its 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interval {
    /// The value on the whole map.
    pub estimate: f64,
    /// The 2.5th percentile of the resampled values.
    pub low: f64,
    /// The 97.5th percentile of the resampled values.
    pub high: f64,
}

/// One simulation's hits and errors in each square block of the map, for a spatial block bootstrap.
///
/// Neighbouring cells change together, so resampling cells would give far too narrow an interval. This draws whole
/// blocks with replacement, 2,000 times, from those where change was observed or simulated. It is small, so it
/// can be kept when the simulated map is dropped.
///
/// ```
/// use ca_metrics::Comparison;
/// use ndarray::Array2;
///
/// let start = Array2::zeros((64, 64));
/// let observed = Array2::from_shape_fn((64, 64), |(row, _)| u8::from(row < 32));
/// let good = Array2::from_shape_fn((64, 64), |(row, _)| u8::from(row < 24));
/// let poor = Array2::from_shape_fn((64, 64), |(_, col)| u8::from(col < 32));
/// let good = Comparison::new(start.view(), observed.view(), good.view())?.blocks();
/// let poor = Comparison::new(start.view(), observed.view(), poor.view())?.blocks();
///
/// assert_eq!(good.figure_of_merit(1).unwrap().estimate, 0.75);
/// assert!(good.lead_over(&poor, 1)?.unwrap().low > 0.0);
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Blocks {
    grid: BlockGrid,
    tallies: Vec<ChangeCounts>,
}

impl Comparison<'_> {
    /// Tallies by block, with about 256 blocks to the map but at least 8 cells a side.
    pub fn blocks(&self) -> Blocks {
        let (rows, cols) = self.shape();
        self.tally_blocks((rows * cols).isqrt().div_ceil(16).max(8))
    }

    /// Tallies by blocks of `side` cells, which should be wider than the patches in which land changes.
    ///
    /// # Errors
    /// If `side` is 0, or makes more than 100,000 blocks.
    pub fn blocks_of(&self, side: usize) -> Result<Blocks> {
        let (rows, cols) = self.shape();
        if side == 0 || rows.div_ceil(side) * cols.div_ceil(side) > MOST_BLOCKS {
            return Err(Error::setting(
                "block side",
                side,
                format!("wide enough for at most {MOST_BLOCKS} blocks"),
            ));
        }
        Ok(self.tally_blocks(side))
    }

    fn tally_blocks(&self, side: usize) -> Blocks {
        let grid = BlockGrid::new(self.shape(), (side, side));
        let (rows, _) = self.shape();
        let (down, across) = grid.count();
        let mut tallies = vec![ChangeCounts::default(); down * across];
        tallies.par_chunks_mut(across).enumerate().for_each(|(band, tallies)| {
            for row in (band * side..rows).take(side) {
                let outcomes = self.outcomes_of(&self.scored(row));
                for (tally, outcomes) in tallies.iter_mut().zip(outcomes.chunks(side)) {
                    *tally = tally.plus(ChangeCounts::of(outcomes));
                }
            }
        });
        Blocks { grid, tallies }
    }
}

impl Blocks {
    /// The side of a block, in cells.
    pub fn side(&self) -> usize {
        self.grid.size().0
    }

    /// The counts of this simulation and of `other` together, as of two runs of one model.
    ///
    /// # Errors
    /// As [`Blocks::lead_over`].
    pub fn pooled_with(&self, other: &Self) -> Result<Self> {
        self.check_same_blocks(other)?;
        let tallies = self.tallies.iter().zip(&other.tallies).map(|(a, b)| a.plus(*b)).collect();
        Ok(Self { grid: self.grid, tallies })
    }

    fn check_same_blocks(&self, other: &Self) -> Result<()> {
        check_shape("the other simulation", other.grid.shape(), self.grid.shape())?;
        if other.side() != self.side() {
            return Err(Error::setting(
                "block side",
                other.side(),
                format!("{} for both simulations", self.side()),
            ));
        }
        Ok(())
    }

    /// The counts over the whole map.
    pub fn total(&self) -> ChangeCounts {
        self.tallies.iter().copied().fold(ChangeCounts::default(), ChangeCounts::plus)
    }

    /// The figure of merit with its interval; `None` if fewer than 8 blocks have any change.
    pub fn figure_of_merit(&self, seed: u64) -> Option<Interval> {
        let blocks = self.tallies.iter().map(|block| [block.hits, block.union()]);
        resample(blocks, seed, |[hits, union]| share(hits, union))
    }

    /// This figure of merit minus `other`'s, with its interval; `None` if fewer than 8 blocks have any change.
    ///
    /// Both are scored on the same draws of blocks, so sampling error that they share cancels. The difference is clear
    /// when [`Interval::low`] is above 0.
    ///
    /// # Errors
    /// If the two differ in the shape of their maps or the side of their blocks.
    pub fn lead_over(&self, other: &Self, seed: u64) -> Result<Option<Interval>> {
        self.check_same_blocks(other)?;
        let blocks =
            self.tallies.iter().zip(&other.tallies).map(|(a, b)| [a.hits, a.union(), b.hits, b.union()]);
        Ok(resample(blocks, seed, |[a, of_a, b, of_b]| Some(share(a, of_a)? - share(b, of_b)?)))
    }
}

/// The percentile interval of a `statistic` of counts summed over blocks.
fn resample<const N: usize>(
    blocks: impl Iterator<Item = [u64; N]>,
    seed: u64,
    statistic: impl Fn([u64; N]) -> Option<f64> + Sync,
) -> Option<Interval> {
    let blocks: Vec<_> = blocks.filter(|counts| *counts != [0; N]).collect();
    if blocks.len() < FEWEST_BLOCKS {
        return None;
    }
    let add = |sum: [u64; N], block: &[u64; N]| std::array::from_fn(|at| sum[at] + block[at]);
    let estimate = statistic(blocks.iter().fold([0; N], add))?;
    let stream = Stream::new(seed, "block bootstrap");
    let count = blocks.len() as u64;
    let resampled = |resample| {
        let draw = stream.split(resample);
        statistic((0..count).map(|key| &blocks[(draw.bits(key) % count) as usize]).fold([0; N], add))
    };
    let mut values: Vec<_> = (0..RESAMPLES).into_par_iter().filter_map(resampled).collect();
    values.sort_by(f64::total_cmp);
    let tail = values.len() / 40;
    Some(Interval { estimate, low: *values.get(tail)?, high: values[values.len() - 1 - tail] })
}
