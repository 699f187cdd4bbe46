//! Each patch's distance to its nearest neighbour, by a k-d tree of runs.
//!
//! A search skips any branch that lies wholly in its own patch, or beyond the best that any run of the patch has
//! found. So neither many small patches nor a few huge, distant ones make it quadratic.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use ca_core::Patches;
use rayon::prelude::*;

use crate::Grid;

const LEAF_RUNS: usize = 16;
const SEVERAL_PATCHES: u32 = u32::MAX;

/// A run, with both ends included.
#[derive(Clone, Copy)]
struct Span {
    row: u32,
    west: u32,
    east: u32,
    patch: u32,
}

/// The box around a branch's runs.
#[derive(Clone, Copy, Default)]
struct Bounds {
    north: u32,
    south: u32,
    west: u32,
    east: u32,
    patch: u32,
    /// The least cell width among them, in metres.
    narrowest: f64,
}

impl Bounds {
    #[inline]
    fn of(&Span { row, west, east, patch }: &Span, grid: &Grid) -> Self {
        Self { north: row, south: row, west, east, patch, narrowest: grid.cell_width(row as usize) }
    }

    fn join(self, other: Self) -> Self {
        Self {
            north: self.north.min(other.north),
            south: self.south.max(other.south),
            west: self.west.min(other.west),
            east: self.east.max(other.east),
            patch: if self.patch == other.patch { self.patch } else { SEVERAL_PATCHES },
            narrowest: self.narrowest.min(other.narrowest),
        }
    }

    /// The least squared metres from `span`, whose cells are `width` wide; infinity if all inside is its own patch.
    #[inline]
    fn gap(&self, span: &Span, width: f64, height: f64) -> f64 {
        if self.patch == span.patch {
            return f64::INFINITY;
        }
        let rows = self.north.saturating_sub(span.row).max(span.row.saturating_sub(self.south));
        let cols = self.west.saturating_sub(span.east).max(span.west.saturating_sub(self.east));
        (f64::from(rows) * height).powi(2) + (f64::from(cols) * (width + self.narrowest) / 2.0).powi(2)
    }
}

/// Metres between the centres of the closest cells of each patch and any other; `None` with under two patches.
///
/// Where cell width varies by row, a pair of cells measures with the mean of their two widths.
pub(crate) fn nearest_neighbours(patches: &Patches, grid: &Grid) -> Option<Vec<f64>> {
    if patches.len() < 2 {
        return None;
    }
    let mut spans = Vec::with_capacity((0..grid.rows()).map(|row| patches.row(row).len()).sum());
    spans.extend(patches.runs().map(|(row, run)| {
        let (west, east) = (run.cols().start as u32, run.cols().end as u32 - 1);
        Span { row: row as u32, west, east, patch: run.patch() as u32 }
    }));
    let mut nodes = vec![Bounds::default(); 2 * spans.len().div_ceil(LEAF_RUNS).next_power_of_two() - 1];
    build(&mut spans, &mut nodes, grid);

    let narrowest = (0..grid.rows()).map(|row| grid.cell_width(row)).fold(f64::INFINITY, f64::min);
    let height = grid.cell_height();
    // Two patches can be no closer than across a corner, or across one cell.
    let floor = (narrowest.powi(2) + height.powi(2)).min((2.0 * narrowest.min(height)).powi(2));
    // Positive floats order as their bits do, and a minimum does not depend on the order of the threads.
    let best: Vec<_> = (0..patches.len()).map(|_| AtomicU64::new(f64::INFINITY.to_bits())).collect();
    spans.par_iter().for_each(|span| {
        let best = &best[span.patch as usize];
        let known = f64::from_bits(best.load(Relaxed));
        if known > floor {
            let found = closest(span, &spans, &nodes, grid, known);
            if found < known {
                best.fetch_min(found.to_bits(), Relaxed);
            }
        }
    });
    Some(best.into_iter().map(|bits| f64::from_bits(bits.into_inner()).sqrt()).collect())
}

/// Halves `spans` until `nodes`, a full binary tree with its root in the middle, runs out.
fn build(spans: &mut [Span], nodes: &mut [Bounds], grid: &Grid) -> Bounds {
    let root = nodes.len() / 2;
    nodes[root] = if root == 0 {
        spans.iter().map(|span| Bounds::of(span, grid)).reduce(Bounds::join).unwrap_or_default()
    } else {
        let spread = |key: fn(&Span) -> u32| {
            let (low, high) = spans.iter().map(key).fold((u32::MAX, 0), |(l, h), k| (l.min(k), h.max(k)));
            high - low
        };
        let half = spans.len() / 2;
        if spread(|span| 2 * span.row) > spread(|span| span.west + span.east) {
            spans.select_nth_unstable_by_key(half, |span| span.row);
        } else {
            spans.select_nth_unstable_by_key(half, |span| span.west + span.east);
        }
        let (first, second) = spans.split_at_mut(half);
        let (left, right) = nodes.split_at_mut(root);
        let (left, right) = rayon::join(|| build(first, left, grid), || build(second, &mut right[1..], grid));
        left.join(right)
    };
    nodes[root]
}

/// The lesser of `best` and the squared metres from `span` to a run of another patch in this branch.
fn closest(span: &Span, spans: &[Span], nodes: &[Bounds], grid: &Grid, mut best: f64) -> f64 {
    let (width, height) = (grid.cell_width(span.row as usize), grid.cell_height());
    let root = nodes.len() / 2;
    if root == 0 {
        let gaps = spans.iter().map(|other| Bounds::of(other, grid).gap(span, width, height));
        return gaps.fold(best, |best, gap| if gap < best { gap } else { best });
    }
    let (first, second) = spans.split_at(spans.len() / 2);
    let mut halves = [(first, &nodes[..root]), (second, &nodes[root + 1..])]
        .map(|(spans, nodes)| (nodes[root / 2].gap(span, width, height), spans, nodes));
    if halves[1].0 < halves[0].0 {
        halves.swap(0, 1);
    }
    for (gap, spans, nodes) in halves {
        if gap < best {
            best = closest(span, spans, nodes, grid, best);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use ca_core::{Connectivity, Stream};
    use ndarray::Array2;

    #[test]
    fn equals_a_search_of_every_pair_of_cells() {
        for seed in 0..24 {
            let draw = Stream::new(seed, "members");
            let density = [0.01, 0.08, 0.25, 0.4][seed as usize % 4];
            let members =
                Array2::from_shape_fn((27, 35), |(r, c)| draw.uniform((r * 35 + c) as u64) < density);
            let widths = (0..27).map(|row| [30.0, 11.0, 5.0 + f64::from(row)][seed as usize % 3]).collect();
            let grid = Grid::with_row_widths(widths, 35, 30.0).unwrap();
            let connectivity = if seed < 12 { Connectivity::Eight } else { Connectivity::Four };
            let patches = Patches::find(members.view(), connectivity, |&member| member).unwrap();

            let cells: Vec<_> = patches
                .runs()
                .flat_map(|(row, run)| run.cols().map(move |col| (row, col, run.patch())))
                .collect();
            let mut slow = vec![f64::INFINITY; patches.len()];
            for (a, b) in
                cells.iter().flat_map(|a| cells.iter().map(move |b| (a, b))).filter(|(a, b)| a.2 != b.2)
            {
                let width = (grid.cell_width(a.0) + grid.cell_width(b.0)) / 2.0;
                let metres = (a.0.abs_diff(b.0) as f64 * 30.0).hypot(a.1.abs_diff(b.1) as f64 * width);
                slow[a.2] = slow[a.2].min(metres);
            }
            for (fast, slow) in nearest_neighbours(&patches, &grid).unwrap().into_iter().zip(slow) {
                assert!((fast - slow).abs() < 1e-9, "seed {seed}: {fast} against {slow}");
            }
        }
    }
}
