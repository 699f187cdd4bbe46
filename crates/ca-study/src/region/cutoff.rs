//! The best cells of a region, found without holding all its scores at once.

use std::collections::BTreeMap;

use ca_core::Stream;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::Window;

/// A rank is a cell's score, then the draw that breaks ties, and then its number, so that no two are equal.
const SCORE_SHIFT: u32 = 80;
const DRAW_SHIFT: u32 = 48;
const RANK_BITS: u32 = 112;
/// The bits of the rank that each round settles.
const DIGIT_BITS: u32 = 16;

/// The scores of one chunk.
#[derive(Clone, Debug)]
pub struct ScoredCells {
    /// Where they lie.
    pub core: Window,
    /// Each cell's score, row by row; NaN if it cannot change.
    pub scores: Vec<f32>,
    /// Each cell's zone, row by row. It is empty if demand is for the whole region.
    pub zones: Vec<u16>,
}

/// The undecided cells of some chunks, counted by zone and by the next digit of their rank.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Histogram(BTreeMap<(u16, u16), u64>);

impl Histogram {
    /// Adds the counts of other chunks.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(bin, cells)| *self.0.entry(bin).or_default() += cells);
    }
}

/// The rank above which each zone's cells are built on. It is found by radix selection: each round counts the cells that are
/// still undecided by one more digit of their rank. Two or three rounds are usual.
///
/// ```
/// use ca_study::region::{Cutoff, ScoredCells, Window};
///
/// let chunk = ScoredCells { core: Window { rows: 0..1, cols: 0..4 }, scores: vec![0.2, f32::NAN, 0.7, 0.2001], zones: Vec::new() };
/// let mut cutoff = Cutoff::new(&[2], 4, 1);
/// while !cutoff.is_settled() {
///     cutoff.narrow(&cutoff.count(&chunk));
/// }
/// assert_eq!(cutoff.taken(&chunk), ndarray::array![[false, false, true, true]]);
/// ```
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cutoff {
    zones: Vec<Bounds>,
    /// The bits of a rank that are not yet settled.
    open_bits: u32,
    cols: usize,
    seed: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Bounds {
    /// The lowest rank that is undecided or, once none is wanted, taken.
    lowest: u128,
    /// How many of the undecided cells are to be taken.
    wanted: u64,
}

impl Cutoff {
    /// A cutoff that is to take so many `cells` in each zone, of a region that is `cols` cells wide. Ties break as in a
    /// forecast with this `seed`.
    pub fn new(cells: &[u64], cols: usize, seed: u64) -> Self {
        let bounds = |&wanted: &u64| Bounds { lowest: if wanted == 0 { 1 << RANK_BITS } else { 0 }, wanted };
        Self { zones: cells.iter().map(bounds).collect(), open_bits: RANK_BITS, cols, seed }
    }

    /// Whether every cell is decided.
    pub fn is_settled(&self) -> bool {
        self.open_bits == 0 || self.zones.iter().all(|zone| zone.wanted == 0)
    }

    /// Calls `visit` with the position, zone and rank of each cell of `chunk` that is not below its zone's lowest rank.
    fn for_each(&self, chunk: &ScoredCells, mut visit: impl FnMut(usize, u16, u128)) {
        let ties = Stream::ties(self.seed);
        let Window { rows, cols } = &chunk.core;
        for (position, score) in chunk.scores.iter().enumerate().filter(|(_, score)| !score.is_nan()) {
            let zone = chunk.zones.get(position).copied().unwrap_or(0);
            let Some(bounds) = self.zones.get(usize::from(zone)) else { continue };
            // The bits of a float that is not negative order as the float does.
            let merit = u128::from(score.abs().to_bits());
            if merit >= bounds.lowest >> SCORE_SHIFT {
                let width = cols.len().max(1);
                let cell =
                    ((rows.start + position / width) * self.cols + cols.start + position % width) as u64;
                let rank =
                    merit << SCORE_SHIFT | u128::from(ties.bits(cell) >> 32) << DRAW_SHIFT | u128::from(cell);
                if rank >= bounds.lowest {
                    visit(position, zone, rank);
                }
            }
        }
    }

    /// Counts the undecided cells of one chunk.
    pub fn count(&self, chunk: &ScoredCells) -> Histogram {
        let mut bins = Vec::new();
        self.for_each(chunk, |_, zone, rank| {
            let bounds = self.zones[usize::from(zone)];
            let digit = u16::try_from((rank - bounds.lowest) >> self.open_bits.saturating_sub(DIGIT_BITS));
            bins.extend(
                digit
                    .ok()
                    .filter(|_| bounds.wanted > 0)
                    .map(|digit| u32::from(zone) << 16 | u32::from(digit)),
            );
        });
        bins.sort_unstable();
        let count = |alike: &[u32]| (((alike[0] >> 16) as u16, alike[0] as u16), alike.len() as u64);
        Histogram(bins.chunk_by(|a, b| a == b).map(count).collect())
    }

    /// Settles one more digit, given the counts of every chunk. A zone with too few cells takes them all.
    pub fn narrow(&mut self, counts: &Histogram) {
        self.open_bits = self.open_bits.saturating_sub(DIGIT_BITS);
        for (bounds, zone) in self.zones.iter_mut().zip(0..=u16::MAX) {
            let mut wanted = std::mem::take(&mut bounds.wanted);
            for (&(_, digit), &cells) in counts.0.range((zone, 0)..=(zone, u16::MAX)).rev() {
                if cells >= wanted {
                    bounds.lowest += u128::from(digit) << self.open_bits;
                    bounds.wanted = if cells == wanted { 0 } else { wanted };
                    break;
                }
                wanted -= cells;
            }
        }
    }

    /// The cells of a chunk that are built on, once it is settled.
    pub fn taken(&self, chunk: &ScoredCells) -> Array2<bool> {
        let mut taken = Array2::from_elem(chunk.core.shape(), false);
        let flat = taken.as_slice_mut().expect("a new array is contiguous");
        self.for_each(chunk, |position, _, _| {
            flat.get_mut(position).into_iter().for_each(|cell| *cell = true)
        });
        taken
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_what_sorting_would_with_any_number_of_ties() {
        let draws = Stream::new(3, "scores");
        let zones = Array2::from_shape_fn((40, 50), |(row, col)| ((row + col) / 30) as u16);
        for levels in [1.0, 7.0, 1e7] {
            let score = |cell: u64| {
                if cell.is_multiple_of(11) {
                    f32::NAN
                } else {
                    (draws.uniform(cell) * levels).ceil() / levels
                }
            };
            let scores = Array2::from_shape_fn((40, 50), |(row, col)| score((row * 50 + col) as u64));
            let chunk = |core: Window| ScoredCells {
                scores: core.of(scores.view()).iter().copied().collect(),
                zones: core.of(zones.view()).iter().copied().collect(),
                core,
            };
            let chunks = Vec::from_iter(Window::covering((40, 50), 16).into_iter().map(chunk));
            let wanted = [0, 333, 2];
            let mut cutoff = Cutoff::new(&wanted, 50, 9);
            while !cutoff.is_settled() {
                let mut counts = Histogram::default();
                chunks.iter().for_each(|chunk| counts.merge(cutoff.count(chunk)));
                cutoff.narrow(&counts);
            }

            let mut order = Vec::from_iter((0..2000).filter(|&cell| !score(cell).is_nan()));
            order.sort_by_key(|&cell| std::cmp::Reverse((score(cell).to_bits(), Stream::ties(9).bits(cell))));
            let mut left = wanted;
            let mut slow = Array2::from_elem((40, 50), false);
            for place in order.into_iter().map(|cell| (cell as usize / 50, cell as usize % 50)) {
                let left = &mut left[usize::from(zones[place])];
                slow[place] = *left > 0;
                *left = left.saturating_sub(1);
            }
            chunks.iter().for_each(|chunk| assert_eq!(cutoff.taken(chunk), chunk.core.of(slow.view())));
        }
    }
}
