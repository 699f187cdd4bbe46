//! Connected patches of cells, held as runs along rows.

use std::ops::Range;

use ndarray::{Array2, ArrayView1, ArrayView2, s};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Error, Grid, Result};

/// Which neighbours join a cell to a patch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Connectivity {
    /// Those that share a side.
    Four,
    /// Those that share a side or a corner, as FRAGSTATS does by default.
    Eight,
}

/// An unbroken stretch of one patch along a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatchRun {
    start: u32,
    end: u32,
    /// During labelling, an earlier run of the same patch, or this run itself.
    patch: u32,
}

impl PatchRun {
    /// The columns it covers.
    #[inline]
    pub fn cols(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The patch it belongs to: an index into [`Patches::sizes`].
    #[inline]
    pub fn patch(&self) -> usize {
        self.patch as usize
    }
}

/// The connected patches of a layer, numbered from 0 in the row-major order of their first cells.
///
/// It holds 12 bytes for each run and nothing for each cell; [`Patches::paint`] makes a raster when one is needed.
///
/// ```
/// use ca_core::{Connectivity, Patches};
/// use ndarray::array;
///
/// let map = array![[1, 1, 0], [0, 0, 1]];
/// assert_eq!(Patches::find(map.view(), Connectivity::Eight, |&class| class == 1)?.sizes(), [3]);
///
/// let patches = Patches::find(map.view(), Connectivity::Four, |&class| class == 1)?;
/// assert_eq!(patches.patch_at(1, 2), Some(1));
/// assert_eq!(patches.paint(0, |patch| patches.sizes()[patch]), array![[2, 2, 0], [0, 0, 1]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Patches {
    cols: usize,
    /// Where each row's runs begin, and after the last row, where they end.
    row_starts: Vec<usize>,
    runs: Vec<PatchRun>,
    sizes: Vec<u32>,
}

impl Patches {
    /// Labels the cells of `layer` for which `is_member` holds, in time linear in the cells.
    ///
    /// # Errors
    /// If the layer is larger than a [`Grid`] may be.
    pub fn find<T: Sync>(
        layer: ArrayView2<'_, T>,
        connectivity: Connectivity,
        is_member: impl Fn(&T) -> bool + Sync,
    ) -> Result<Self> {
        let (rows, cols) = layer.dim();
        if layer.len() > Grid::MAX_CELLS || rows.max(cols) > Grid::MAX_SIDE {
            let limit = format!("at most {} cells a side and {} in all", Grid::MAX_SIDE, Grid::MAX_CELLS);
            return Err(Error::setting("layer", format!("{rows} rows by {cols} columns"), limit));
        }
        // One bit past the last column closes a run that reaches the edge.
        let words = cols / 64 + 1;
        let mut ends = vec![0; rows * words];
        ends.par_chunks_mut(words)
            .enumerate()
            .for_each(|(row, ends)| mark_run_ends(layer.row(row), ends, &is_member));

        let count = ends.iter().map(|word| word.count_ones() as usize).sum::<usize>() / 2;
        let mut runs = Vec::with_capacity(count);
        let mut row_starts = vec![0];
        let mut above = 0..0;
        for ends in ends.chunks(words) {
            push_runs(ends, &mut runs);
            let here = above.end..runs.len();
            join_rows(&mut runs, above, here.clone(), connectivity);
            row_starts.push(here.end);
            above = here;
        }
        let sizes = number_patches(&mut runs);
        Ok(Self { cols, row_starts, runs, sizes })
    }

    /// The number of patches.
    pub fn len(&self) -> usize {
        self.sizes.len()
    }

    /// Whether no cell is in a patch.
    pub fn is_empty(&self) -> bool {
        self.sizes.is_empty()
    }

    /// The cells in each patch.
    pub fn sizes(&self) -> &[u32] {
        &self.sizes
    }

    /// The runs of one row, west to east. A row outside the layer has none.
    #[inline]
    pub fn row(&self, row: usize) -> &[PatchRun] {
        match self.row_starts.get(row..) {
            Some(&[first, end, ..]) => &self.runs[first..end],
            _ => &[],
        }
    }

    /// Every run with its row, in row-major order.
    pub fn runs(&self) -> impl Iterator<Item = (usize, PatchRun)> + '_ {
        (0..self.rows()).flat_map(|row| self.row(row).iter().map(move |&run| (row, run)))
    }

    /// The patch that a cell is in, if any, by a binary search of its row.
    #[inline]
    pub fn patch_at(&self, row: usize, col: usize) -> Option<usize> {
        let runs = self.row(row);
        let run = runs.get(runs.partition_point(|run| run.cols().end <= col))?;
        run.cols().contains(&col).then(|| run.patch())
    }

    /// A raster that holds `value(patch)` in each patch's cells and `background` elsewhere.
    pub fn paint<V: Clone + Send + Sync>(
        &self,
        background: V,
        value: impl Fn(usize) -> V + Sync,
    ) -> Array2<V> {
        let mut raster = Array2::from_elem((self.rows(), self.cols), background);
        raster.outer_iter_mut().into_par_iter().enumerate().for_each(|(row, mut line)| {
            if let Some(line) = line.as_slice_mut() {
                self.row(row).iter().for_each(|run| line[run.cols()].fill(value(run.patch())));
            }
        });
        raster
    }

    fn rows(&self) -> usize {
        self.row_starts.len() - 1
    }
}

/// Sets the bit of each column whose membership differs from that of the column before.
fn mark_run_ends<T>(line: ArrayView1<'_, T>, ends: &mut [u64], is_member: impl Fn(&T) -> bool) {
    let mut carry = 0;
    for (index, word) in ends.iter_mut().enumerate() {
        let cols = index * 64..line.len().min(index * 64 + 64);
        let mut bytes = [0; 64];
        match line.as_slice() {
            Some(line) => bytes.iter_mut().zip(&line[cols]).for_each(|(to, v)| *to = is_member(v).into()),
            None => bytes.iter_mut().zip(line.slice(s![cols])).for_each(|(to, v)| *to = is_member(v).into()),
        }
        // The product gathers the low bits of eight bytes in its top byte.
        let pack = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        let members = bytes.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | pack(eight));
        *word = members ^ (members << 1 | carry);
        carry = members >> 63;
    }
}

fn push_runs(ends: &[u64], runs: &mut Vec<PatchRun>) {
    let mut open = None;
    for (index, mut word) in (0..).zip(ends.iter().copied()) {
        while word != 0 {
            let col = index * 64 + word.trailing_zeros();
            word &= word - 1;
            match open.take() {
                Some(start) => runs.push(PatchRun { start, end: col, patch: runs.len() as u32 }),
                None => open = Some(col),
            }
        }
    }
}

fn join_rows(runs: &mut [PatchRun], above: Range<usize>, here: Range<usize>, connectivity: Connectivity) {
    let reach = u32::from(connectivity == Connectivity::Eight);
    let (mut upper, mut lower) = (above.start, here.start);
    while upper < above.end && lower < here.end {
        let (a, b) = (runs[upper], runs[lower]);
        if a.start < b.end + reach && b.start < a.end + reach {
            let (a, b) = (root(runs, upper), root(runs, lower));
            runs[a.max(b)].patch = a.min(b) as u32;
        }
        if a.end < b.end { upper += 1 } else { lower += 1 }
    }
}

fn root(runs: &mut [PatchRun], mut run: usize) -> usize {
    while runs[run].patch() != run {
        runs[run].patch = runs[runs[run].patch()].patch;
        run = runs[run].patch();
    }
    run
}

/// Replaces links by patch numbers. Every link points back, to a run that has its number already.
fn number_patches(runs: &mut [PatchRun]) -> Vec<u32> {
    let mut sizes = Vec::new();
    for index in 0..runs.len() {
        let link = runs[index].patch();
        runs[index].patch = if link == index {
            sizes.push(0);
            sizes.len() as u32 - 1
        } else {
            runs[link].patch
        };
        sizes[runs[index].patch()] += runs[index].end - runs[index].start;
    }
    sizes
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Stream;

    fn flood_fill(members: ArrayView2<'_, bool>, connectivity: Connectivity) -> Array2<Option<usize>> {
        let mut labels = Array2::from_elem(members.dim(), None);
        let mut next = 0;
        for (seed, _) in members.indexed_iter().filter(|(_, member)| **member) {
            if labels[seed].is_some() {
                continue;
            }
            let mut stack = vec![seed];
            while let Some((row, col)) = stack.pop() {
                if members.get((row, col)) != Some(&true) || labels[(row, col)].replace(next).is_some() {
                    continue;
                }
                for (down, right) in (-1..=1).flat_map(|down| (-1..=1).map(move |right| (down, right))) {
                    if connectivity == Connectivity::Eight || down * right == 0 {
                        stack.push((row.wrapping_add_signed(down), col.wrapping_add_signed(right)));
                    }
                }
            }
            next += 1;
        }
        labels
    }

    #[test]
    fn equals_a_flood_fill() {
        for seed in 0..70 {
            let draw = Stream::new(seed, "members");
            let (rows, cols) = (seed as usize % 13, [0, 1, 7, 63, 64, 65, 128][seed as usize % 7]);
            let density = [0.1, 0.4, 0.55, 0.9, 1.0][seed as usize % 5];
            let members =
                Array2::from_shape_fn((rows, cols), |(r, c)| draw.uniform((r * cols + c) as u64) <= density);
            for connectivity in [Connectivity::Four, Connectivity::Eight] {
                for view in [members.view(), members.t()] {
                    let patches = Patches::find(view, connectivity, |&member| member).unwrap();
                    let labels = flood_fill(view, connectivity);
                    assert_eq!(patches.paint(None, Some), labels);
                    let mut sizes = vec![0; patches.len()];
                    for ((row, col), &label) in labels.indexed_iter() {
                        assert_eq!(patches.patch_at(row, col), label);
                        label.into_iter().for_each(|patch| sizes[patch] += 1);
                    }
                    assert_eq!(patches.sizes(), sizes);
                }
            }
        }
    }

    #[test]
    fn cells_outside_the_layer_are_in_no_patch() {
        let patches = Patches::find(ndarray::array![[true]].view(), Connectivity::Four, |&m| m).unwrap();
        assert_eq!([(1, 0), (0, 1), (usize::MAX, 0)].map(|(r, c)| patches.patch_at(r, c)), [None; 3]);
    }
}
