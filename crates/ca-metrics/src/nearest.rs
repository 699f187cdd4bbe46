//! Each patch's distance to its nearest neighbour.
//!
//! Most neighbours are a few cells away, and are found by looking along the rows around each run. A run for which that
//! takes too long searches a k-d tree of runs. That search skips any branch that lies wholly in its own patch, or beyond
//! the best that any run of the patch has found. So neither many small patches nor a few huge, distant ones make it
//! quadratic.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use ca_core::{CellShape, Connectivity, PatchRun, Patches};
use rayon::prelude::*;

use crate::Grid;

const LEAF_RUNS: usize = 16;
/// The most rows and runs that one run looks at before it is left to the tree.
const MOST_STEPS: usize = 300;
/// After so many of those, the rest go straight to the tree, which gives the same distances.
const MOST_FAILURES: usize = 5000;
const SEVERAL_PATCHES: u32 = u32::MAX;

/// A run, with both ends included.
#[derive(Clone, Copy)]
struct Span {
    row: u32,
    west: u32,
    east: u32,
    patch: u32,
}

impl Span {
    #[inline]
    fn of(row: usize, run: &PatchRun) -> Self {
        Self {
            row: row as u32,
            west: run.cols().start as u32,
            east: run.cols().end as u32 - 1,
            patch: run.patch() as u32,
        }
    }
}

/// The box around a branch's runs.
#[derive(Clone, Copy, Default)]
struct Bounds {
    north: u32,
    south: u32,
    west: u32,
    east: u32,
    patch: u32,
}

impl Bounds {
    #[inline]
    fn of(&Span { row, west, east, patch }: &Span) -> Self {
        Self { north: row, south: row, west, east, patch }
    }

    fn join(self, other: Self) -> Self {
        Self {
            north: self.north.min(other.north),
            south: self.south.max(other.south),
            west: self.west.min(other.west),
            east: self.east.max(other.east),
            patch: if self.patch == other.patch { self.patch } else { SEVERAL_PATCHES },
        }
    }

    /// A lower bound on the squared metres from `span`; infinity if all inside is its own patch.
    #[inline(always)]
    fn gap(&self, span: &Span, [least, most]: &[CellShape; 2]) -> f64 {
        let rows = self.north.saturating_sub(span.row).max(span.row.saturating_sub(self.south));
        let across = match (least.shear, most.shear) == (0.0, 0.0) {
            true => {
                f64::from(self.west.saturating_sub(span.east).max(span.west.saturating_sub(self.east)))
                    * least.width
            }
            false => self.sheared_gap(span, [least, most]),
        };
        // A look-up, as a branch here would often be mispredicted.
        let if_own = [0.0, f64::INFINITY][usize::from(self.patch == span.patch)];
        (f64::from(rows) * least.height).powi(2) + across.powi(2) + if_own
    }

    /// That bound on the metres along a row, but for its sign.
    fn sheared_gap(&self, span: &Span, [least, most]: [&CellShape; 2]) -> f64 {
        // Interval arithmetic on `columns * width + rows * shear`.
        let [top, bottom] = [self.north, self.south].map(|row| f64::from(row) - f64::from(span.row));
        let shifts = [top * least.shear, top * most.shear, bottom * least.shear, bottom * most.shear];
        let beyond = |cols: f64| if cols > 0.0 { cols * least.width } else { cols * most.width };
        let east =
            beyond(f64::from(self.west) - f64::from(span.east)) + shifts.into_iter().fold(f64::MAX, lesser);
        let west = beyond(f64::from(span.west) - f64::from(self.east))
            + shifts.into_iter().fold(f64::MAX, |least, shift| lesser(least, -shift));
        lesser(lesser(-east, -west), 0.0)
    }
}

/// Quicker than `f64::min`, which must handle NaN.
#[inline]
fn lesser(a: f64, b: f64) -> f64 {
    if b < a { b } else { a }
}

/// The squared metres between the closest cells of two runs, measured with the mean of their shapes.
#[inline]
fn separation(from: &Span, from_shape: CellShape, to: &Span, grid: &Grid) -> f64 {
    let cell =
        from_shape.lerp(grid.cell_shape((to.row as usize, from.west.clamp(to.west, to.east) as usize)), 0.5);
    let rows = f64::from(to.row) - f64::from(from.row);
    let level = if cell.shear == 0.0 { 0 } else { (-rows * cell.shear / cell.width).round() as i64 };
    let cols =
        level.clamp(i64::from(to.west) - i64::from(from.east), i64::from(to.east) - i64::from(from.west));
    (cols as f64 * cell.width + rows * cell.shear).powi(2) + (rows * cell.height).powi(2)
}

/// Metres between the centres of the closest cells of each patch and any other; `None` with under two patches.
///
/// Where cells vary, a pair of them measures with the mean of their two shapes.
pub(crate) fn nearest_neighbours(
    patches: &Patches,
    grid: &Grid,
    connectivity: Connectivity,
) -> Option<Vec<f64>> {
    if patches.len() < 2 {
        return None;
    }
    let range @ [least, most] = grid.shape_range();
    // Two patches can be no closer than across one cell, or than their nearest cells in neighbouring rows.
    let apart = if connectivity == Connectivity::Four { 1.0 } else { 2.0 };
    let corner = (apart * least.width - most.shear.max(-least.shear)).max(0.0).powi(2) + least.height.powi(2);
    let floor = corner.min((2.0 * least.width.min(least.height)).powi(2));
    // Positive floats order as their bits do, and a minimum does not depend on the order of the threads.
    let best: Vec<_> = (0..patches.len()).map(|_| AtomicU64::new(f64::INFINITY.to_bits())).collect();
    let known = |span: &Span| {
        Some(f64::from_bits(best[span.patch as usize].load(Relaxed))).filter(|&known| known > floor)
    };
    let improve = |span: &Span, known: f64, found: f64| {
        if found < known {
            best[span.patch as usize].fetch_min(found.to_bits(), Relaxed);
        }
    };
    let failures = AtomicUsize::new(0);
    let is_unsettled = |span: &Span| {
        known(span).is_some_and(|known| {
            let mut found = known;
            let is_worth_trying = failures.load(Relaxed) < MOST_FAILURES;
            let is_settled =
                is_worth_trying && search_rows(span, patches, grid, &range, &mut found).is_some();
            if is_worth_trying && !is_settled {
                failures.fetch_add(1, Relaxed);
            }
            improve(span, known, found);
            !is_settled
        })
    };
    let spans_of = |row| patches.row(row).iter().map(move |run| Span::of(row, run));
    let mut unsettled: Vec<_> =
        (0..grid.rows()).into_par_iter().flat_map_iter(spans_of).filter(is_unsettled).collect();
    // Other runs of a patch may since have found a neighbour, which shortens the search.
    unsettled = unsettled.into_par_iter().filter(is_unsettled).collect();
    if !unsettled.is_empty() {
        let mut spans: Vec<_> = (0..grid.rows()).flat_map(spans_of).collect();
        let mut nodes = vec![Bounds::default(); 2 * spans.len().div_ceil(LEAF_RUNS).next_power_of_two() - 1];
        build(&mut spans, &mut nodes);
        unsettled.par_iter().filter_map(|span| Some((span, known(span)?))).for_each(|(span, known)| {
            improve(span, known, closest(span, &spans, &nodes, grid, &range, known));
        });
    }
    Some(best.into_iter().map(|bits| f64::from_bits(bits.into_inner()).sqrt()).collect())
}

/// Lowers `best` to the squared metres from `span` to the nearest run of another patch, row by row outwards. `None` if it
/// gives up, as it does at once where rows are shifted against each other.
fn search_rows(
    span: &Span,
    patches: &Patches,
    grid: &Grid,
    [least, most]: &[CellShape; 2],
    best: &mut f64,
) -> Option<()> {
    let mut steps = if (least.shear, most.shear) == (0.0, 0.0) { MOST_STEPS } else { 0 };
    let cell = grid.cell_shape((span.row as usize, span.west as usize));
    for down in (0..).flat_map(|rows: isize| [rows, -rows - 1]) {
        let rise = (down as f64 * least.height).powi(2);
        if rise >= *best {
            break;
        }
        steps = steps.checked_sub(1)?;
        let row = (span.row as usize).wrapping_add_signed(down);
        let runs = patches.row(row);
        let (west, east) = runs.split_at(runs.partition_point(|run| run.cols().end <= span.west as usize));
        // Whether runs beyond this one may still be nearer.
        let mut look_at = |run: &PatchRun| {
            let other = Span::of(row, run);
            let cols = other.west.saturating_sub(span.east).max(span.west.saturating_sub(other.east));
            let bound = rise + (f64::from(cols) * least.width).powi(2);
            let is_near = bound < *best && steps > 0;
            if is_near && other.patch != span.patch {
                *best =
                    lesser(*best, if least == most { bound } else { separation(span, cell, &other, grid) });
            }
            steps -= usize::from(is_near);
            is_near
        };
        _ = (west.iter().rev().all(&mut look_at), east.iter().all(look_at));
    }
    (steps > 0).then_some(())
}

/// Halves `spans` until `nodes`, a full binary tree with its root in the middle, runs out.
fn build(spans: &mut [Span], nodes: &mut [Bounds]) -> Bounds {
    let root = nodes.len() / 2;
    nodes[root] = if root == 0 {
        spans.iter().map(Bounds::of).reduce(Bounds::join).unwrap_or_default()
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
        let (left, right) = rayon::join(|| build(first, left), || build(second, &mut right[1..]));
        left.join(right)
    };
    nodes[root]
}

/// The lesser of `best` and the squared metres from `span` to a run of another patch in this branch.
fn closest(
    span: &Span,
    spans: &[Span],
    nodes: &[Bounds],
    grid: &Grid,
    range: &[CellShape; 2],
    mut best: f64,
) -> f64 {
    let root = nodes.len() / 2;
    if root == 0 {
        let cell = grid.cell_shape((span.row as usize, span.west as usize));
        let others = spans.iter().filter(|other| other.patch != span.patch);
        return others.map(|other| separation(span, cell, other, grid)).fold(best, lesser);
    }
    let (first, second) = spans.split_at(spans.len() / 2);
    let (left, right) = (&nodes[..root], &nodes[root + 1..]);
    let mut halves =
        [(left[root / 2].gap(span, range), first, left), (right[root / 2].gap(span, range), second, right)];
    if halves[1].0 < halves[0].0 {
        halves.swap(0, 1);
    }
    for (gap, spans, nodes) in halves {
        if gap < best {
            best = closest(span, spans, nodes, grid, range, best);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;
    use ca_core::Stream;
    use ndarray::Array2;

    #[test]
    fn equals_a_search_of_every_pair_of_cells() {
        for seed in 0..24 {
            let draw = Stream::new(seed, "members");
            let density = [0.01, 0.08, 0.25, 0.4][seed as usize % 4];
            let members =
                Array2::from_shape_fn((27, 35), |(r, c)| draw.uniform((r * 35 + c) as u64) < density);
            let width = |row: usize| [30.0, 11.0, 5.0 + row as f64][seed as usize % 3];
            let shear = [0.0, 0.0, 0.0, 17.0, -50.0][seed as usize % 5];
            let shapes = Array2::from_shape_fn((27, 1), |(row, _)| CellShape {
                width: width(row),
                height: 30.0,
                shear,
            });
            let grid = Grid::with_shapes(27, 35, shapes).unwrap();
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
                let (rows, cols) = (b.0 as f64 - a.0 as f64, b.1 as f64 - a.1 as f64);
                let metres = (rows * 30.0).hypot(cols * (width(a.0) + width(b.0)) / 2.0 + rows * shear);
                slow[a.2] = slow[a.2].min(metres);
            }
            for (fast, slow) in
                nearest_neighbours(&patches, &grid, connectivity).unwrap().into_iter().zip(slow)
            {
                assert!((fast - slow).abs() < 1e-9, "seed {seed}: {fast} against {slow}");
            }
        }
    }

    #[test]
    fn a_neighbour_beyond_the_search_of_rows_is_found_by_the_tree() {
        let members = Array2::from_shape_fn((900, 4), |place| [(0, 0), (0, 2), (800, 3)].contains(&place));
        let patches = Patches::find(members.view(), Connectivity::Eight, |&member| member).unwrap();
        let found =
            nearest_neighbours(&patches, &Grid::new(900, 4, 10.0, 10.0).unwrap(), Connectivity::Eight);
        assert_eq!(found, Some(vec![20.0, 20.0, 64_000_100f64.sqrt()]));
    }
}
