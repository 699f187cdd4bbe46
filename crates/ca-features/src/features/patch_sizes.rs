//! The sizes of patches, as bytes.

use ca_core::{Connectivity, Landscape, NODATA, Patches, Result};

use super::{Marks, Mask};
use crate::rect::{Rect, assemble};

/// The patches of a mask, each with `8 + 8·log2(cells)`.
pub(super) struct PatchSizes {
    patches: Patches,
    sizes: Vec<u8>,
}

impl PatchSizes {
    pub(super) fn new(landscape: &Landscape, marks: &Marks, connectivity: Connectivity) -> Result<Self> {
        let map = landscape.map();
        let patches = match (marks.mask, &marks.classes[..]) {
            (Mask::Is(_), &[only]) => Patches::find(map, connectivity, move |&class| class == only),
            (Mask::IsNot(_), &[only]) => {
                Patches::find(map, connectivity, move |&class| (class != only) & (class != NODATA))
            }
            _ => {
                let layer = assemble(map.dim(), (16, 4096), |rect| marks.read(landscape, rect));
                Patches::find(layer.view(), connectivity, |&mark| mark == 1)
            }
        }?;
        let as_byte = |size: u64| (8.5 + 8.0 * (size as f32).log2()) as u8;
        let mut sizes: Vec<_> = patches.sizes().iter().map(|&size| as_byte(size.into())).collect();
        for &((row, col), size) in sizes_in_region(landscape, marks, connectivity) {
            if let Some(patch) = patches.patch_at(row, col) {
                sizes[patch] = sizes[patch].max(as_byte(size));
            }
        }
        Ok(Self { patches, sizes })
    }

    /// Writes the size of its patch to each cell of `rect` that is in one.
    pub(super) fn paint(&self, rect: Rect, values: &mut [u8]) {
        let left = rect.left.max(0) as usize;
        let right = (rect.left + rect.cols as isize) as usize;
        for (line, row) in values.chunks_mut(rect.cols).zip(rect.top..).filter(|(_, row)| *row >= 0) {
            let line = &mut line[left.wrapping_add_signed(-rect.left)..];
            let runs = self.patches.row(row as usize);
            let runs = &runs[runs.partition_point(|run| run.cols().end <= left)..];
            for run in runs.iter().take_while(|run| run.cols().start < right) {
                let cols = run.cols();
                line[cols.start.max(left) - left..cols.end.min(right) - left].fill(self.sizes[run.patch()]);
            }
        }
    }
}

/// If the landscape is a chunk, cells of the patches of `marks` that run on beyond it, with their whole sizes.
fn sizes_in_region<'a>(
    landscape: &'a Landscape,
    marks: &Marks,
    connectivity: Connectivity,
) -> &'a [((usize, usize), u64)] {
    let is_outside = match marks.mask {
        Mask::Is(_) => false,
        Mask::IsNot(_) => true,
        _ => return &[],
    };
    let agrees = |&(code, is_member): &(i64, bool)| {
        let class = landscape.legend().index_of(code);
        class.is_none_or(|class| (marks.classes.contains(&class) != is_outside) == is_member)
    };
    let mut kinds = landscape.region().into_iter().flat_map(|region| &region.patches);
    kinds
        .find(|own| own.connectivity == connectivity && own.classes.iter().all(agrees))
        .map_or(&[], |own| &own.sizes)
}
