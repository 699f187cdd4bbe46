//! The sizes of patches that run from one chunk into another.

use std::collections::BTreeMap;
use std::ops::Range;

use ca_core::{Connectivity, Legend, Patches, RegionPatches, Result, Role};
use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::Window;

/// The patches of some classes that reach the edges of chunks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct EdgePatches {
    /// The code of each class, and whether the patches are of it.
    classes: Vec<(i64, bool)>,
    connectivity: Connectivity,
    /// The cells of each within its own chunk or, once they are joined, in the region.
    sizes: Vec<u64>,
    runs: Vec<Run>,
}

/// Cells of one patch along an edge of a chunk.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Run {
    seam: Seam,
    /// Whether the chunk lies after the seam: below it, or to its right.
    is_after: bool,
    span: Range<usize>,
    patch: usize,
}

/// The line before a row, or before a column, of the region.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Seam {
    Row(usize),
    Column(usize),
}

impl Run {
    /// The region's `(row, column)` of its cell at this `place` along the seam.
    fn cell(&self, place: usize) -> (usize, usize) {
        let before = usize::from(!self.is_after);
        match self.seam {
            Seam::Row(row) => (row - before, place),
            Seam::Column(col) => (place, col - before),
        }
    }
}

impl EdgePatches {
    /// Those of each kind that models of urban growth read, on the `map` of one `core`.
    pub(super) fn of_each_kind(map: ArrayView2<'_, u8>, legend: &Legend, core: &Window) -> Result<Vec<Self>> {
        let classes = legend.classes();
        let each = |test: &dyn Fn(&ca_core::Class) -> bool| {
            Vec::from_iter(classes.iter().map(|own| (own.code, test(own))))
        };
        let mut kinds = vec![
            (each(&|class| class.role == Role::Urban), Connectivity::Eight),
            (each(&|class| class.role != Role::Urban), Connectivity::Four),
        ];
        for class in classes {
            let kind = (each(&|other| other.code == class.code), Connectivity::Four);
            kinds.extend((!kinds.contains(&kind)).then_some(kind));
        }
        let map = map.as_standard_layout();
        kinds
            .into_iter()
            .map(|(classes, connectivity)| Self::find(map.view(), classes, connectivity, core))
            .collect()
    }

    fn find(
        map: ArrayView2<'_, u8>,
        classes: Vec<(i64, bool)>,
        connectivity: Connectivity,
        core: &Window,
    ) -> Result<Self> {
        let is_member: [bool; 256] = std::array::from_fn(|class| classes.get(class).is_some_and(|own| own.1));
        let patches = Patches::find(map, connectivity, |&class| is_member[usize::from(class)])?;
        let edges = [
            (Seam::Row(core.rows.start), true, &core.cols),
            (Seam::Row(core.rows.end), false, &core.cols),
            (Seam::Column(core.cols.start), true, &core.rows),
            (Seam::Column(core.cols.end), false, &core.rows),
        ];
        let mut found = Self { classes, connectivity, sizes: Vec::new(), runs: Vec::new() };
        let mut numbers = BTreeMap::new();
        for (seam, is_after, span) in edges {
            let edge = Run { seam, is_after, span: span.clone(), patch: 0 };
            let patch_at =
                |place| core.place_of(edge.cell(place)).and_then(|(row, col)| patches.patch_at(row, col));
            let mut start = span.start;
            for alike in Vec::from_iter(span.clone().map(patch_at)).chunk_by(|a, b| a == b) {
                if let Some(own) = alike[0] {
                    let patch = *numbers.entry(own).or_insert_with(|| {
                        found.sizes.push(patches.sizes()[own].into());
                        found.sizes.len() - 1
                    });
                    found.runs.push(Run { span: start..start + alike.len(), patch, ..edge });
                }
                start += alike.len();
            }
        }
        Ok(found)
    }

    pub(super) fn merge(&mut self, other: Self) {
        let first = self.sizes.len();
        self.sizes.extend(other.sizes);
        self.runs.extend(other.runs.into_iter().map(|run| Run { patch: first + run.patch, ..run }));
    }

    /// Adds up the sizes of the patches that touch across a seam. It is done once, when every chunk has been merged.
    pub(super) fn join(&mut self) {
        fn root(parents: &mut [usize], mut patch: usize) -> usize {
            while parents[patch] != patch {
                parents[patch] = parents[parents[patch]];
                patch = parents[patch];
            }
            patch
        }
        let reach = usize::from(self.connectivity == Connectivity::Eight);
        let mut parents = Vec::from_iter(0..self.sizes.len());
        self.runs.sort_unstable_by_key(|run| (run.seam, run.is_after, run.span.start));
        for seam in self.runs.chunk_by(|a, b| a.seam == b.seam) {
            let (before, after) = seam.split_at(seam.partition_point(|run| !run.is_after));
            for run in before {
                let near = &after[after.partition_point(|other| other.span.end + reach <= run.span.start)..];
                for other in near.iter().take_while(|other| other.span.start < run.span.end + reach) {
                    let [own, theirs] = [run, other].map(|run| root(&mut parents, run.patch));
                    parents[own] = theirs;
                }
            }
        }
        let roots = Vec::from_iter((0..parents.len()).map(|patch| root(&mut parents, patch)));
        let mut totals = vec![0; roots.len()];
        roots.iter().zip(&self.sizes).for_each(|(&root, size)| totals[root] += size);
        self.sizes = roots.into_iter().map(|root| totals[root]).collect();
    }

    /// The sizes of the joined patches that meet a seam within `window`.
    pub(super) fn within(&self, window: &Window) -> RegionPatches {
        let seams = [
            (Seam::Row(window.rows.start), Seam::Row(window.rows.end), window.cols.start),
            (Seam::Column(window.cols.start), Seam::Column(window.cols.end), window.rows.start),
        ];
        let sizes = seams.into_iter().flat_map(|(first, last, start)| {
            let near = self.runs[self.runs.partition_point(|run| run.seam < first)..].iter();
            near.take_while(move |run| run.seam <= last).filter(move |run| run.span.end > start).filter_map(
                move |run| {
                    Some((window.place_of(run.cell(run.span.start.max(start)))?, self.sizes[run.patch]))
                },
            )
        });
        RegionPatches {
            classes: self.classes.clone(),
            connectivity: self.connectivity,
            sizes: sizes.collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use ca_core::{Class, Stream};
    use ndarray::Array2;

    use super::*;

    #[test]
    fn joined_sizes_are_those_of_the_whole_map() {
        let legend =
            Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "town", Role::Urban)]).unwrap();
        let draws = Stream::new(1, "map");
        let map = Array2::from_shape_fn((47, 61), |(row, col)| {
            u8::from(draws.uniform((row * 61 + col) as u64) < 0.4)
        });
        let of_chunk = |core: &Window| EdgePatches::of_each_kind(core.of(map.view()), &legend, core).unwrap();
        for kind in 0..3 {
            let mut chunks =
                Window::covering(map.dim(), 6).into_iter().map(|core| of_chunk(&core).swap_remove(kind));
            let mut all = chunks.next().unwrap();
            chunks.for_each(|chunk| all.merge(chunk));
            all.join();
            let whole =
                Patches::find(map.view(), all.connectivity, |&class| all.classes[usize::from(class)].1)
                    .unwrap();
            let sizes = all.within(&Window { rows: 9..40, cols: 4..50 }).sizes;
            assert!(sizes.len() > 100);
            for ((row, col), size) in sizes {
                assert_eq!(size, u64::from(whole.sizes()[whole.patch_at(row + 9, col + 4).unwrap()]));
            }
        }
    }
}
