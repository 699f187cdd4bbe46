//! How many new patches there are to be, how large, and how far from older land.

use ndarray::ArrayView2;
use rayon::prelude::*;

use super::rings::Rings;
use crate::{ClassSet, Connectivity, NODATA, Patches, Result, row_major};

/// A patch's mean size, less one cell, rises with this power of the new cells for each cell that touches older land, as
/// patches run together. Fitted on 118 pairs of consecutive periods; see `docs/back-tests.md`.
const MERGING: f64 = 0.8;
/// Cells that are compared together.
const BATCH: usize = 1 << 14;

/// One patch of new land.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Patch {
    pub(super) cells: u32,
    /// The lowest [ring](Rings) of its cells. Above 0 it is outlying.
    pub(super) ring: u8,
    /// In ring 0, whether it is infill or edge growth, if that is known.
    pub(super) is_infill: Option<bool>,
}

/// The patches of the cells that are of `classes` in `after` and were not in `before`, each with its places,
/// rising.
pub(super) fn new_patches(
    [before, after]: [ArrayView2<'_, u8>; 2],
    classes: &ClassSet,
    rings: &Rings,
) -> Result<Vec<(Patch, Vec<u32>)>> {
    let shape = before.dim();
    let [before, after] = [before, after].map(row_major);
    let mut is_new = vec![0; before.len()];
    let maps = before.par_chunks(BATCH).zip(after.par_chunks(BATCH));
    is_new.par_chunks_mut(BATCH).zip(maps).for_each(|(is_new, (before, after))| {
        let marks = classes.marks(before).into_iter().zip(classes.marks(after));
        for ((is_new, &then), (was, is)) in is_new.iter_mut().zip(before).zip(marks) {
            *is_new = u8::from(then != NODATA) & !was & is;
        }
    });
    let layer = ArrayView2::from_shape(shape, &is_new).expect("it has the maps' shape");
    let patches = Patches::find(layer, Connectivity::Eight, |&is_new| is_new == 1)?;
    let mut places: Vec<_> =
        patches.sizes().iter().map(|&cells| Vec::with_capacity(cells as usize)).collect();
    for (row, run) in patches.runs() {
        places[run.patch()].extend(run.cols().map(|col| rings.grid.place_at(row, col) as u32));
    }
    let is_inside = |place: usize| rings.of[place] != NODATA && is_new[rings.grid.cell(place) as usize] == 1;
    let describe = |places: Vec<u32>| {
        let each = || places.iter().map(|&place| place as usize);
        let ring = each().map(|place| rings.of[place]).min().expect("a patch has a cell");
        let is_infill = (ring == 0).then(|| rings.is_infill(each(), is_inside));
        (Patch { cells: places.len() as u32, ring, is_infill }, places)
    };
    Ok(places.into_par_iter().map(describe).collect())
}

/// The form of one target's growth in some period.
#[derive(Clone, Debug)]
pub(super) struct Form {
    /// The patches of ring 0 and the outlying ones, each smallest first.
    patches: [Vec<Patch>; 2],
    /// The share of the cells that is in outlying patches.
    outlying: f64,
    /// The mean size of a patch, less one cell, is `scale * intensity.powf(power)`.
    scale: f64,
    power: f64,
}

impl Form {
    /// That of the growth between two maps, if there was any.
    pub(super) fn observed(maps: [ArrayView2<'_, u8>; 2], classes: &ClassSet) -> Result<Option<Self>> {
        let rings = Rings::new(&row_major(maps[0]), &row_major(maps[0]), maps[0].ncols(), classes);
        let patches = new_patches(maps, classes, &rings)?.into_iter().map(|(patch, _)| patch).collect();
        let patches = by_kind(patches);
        let [attached, outlying] = patches.each_ref().map(|patches| cells_in(patches));
        let (cells, count) = (attached + outlying, patches.iter().map(Vec::len).sum::<usize>());
        let frontier = rings.frontier();
        // With no older land, there is no intensity to go by.
        let power = if frontier == 0 { 0.0 } else { MERGING };
        let scale = (cells / count as f64 - 1.0) / (cells / frontier.max(1) as f64).powf(power);
        Ok((count > 0).then_some(Self { patches, outlying: outlying / cells, scale, power }))
    }

    /// That of many cities, for a start map that has so many older patches for each cell that touches them.
    ///
    /// The counts are medians, and the mean size is a regression, over the 27 openly licensed series of
    /// `docs/back-tests.md`.
    pub(super) fn typical(patches_per_frontier: f64) -> Self {
        /// Of 10,000 patches, those of 1 cell, of 2 to 3, of 4 to 7, and so on.
        const ATTACHED: [u32; 10] = [3890, 2464, 1351, 683, 288, 155, 61, 33, 5, 2];
        const OUTLYING: [u32; 5] = [264, 219, 131, 49, 11];
        const OUTLYING_RINGS: [u8; 10] = [1, 2, 2, 2, 3, 3, 3, 4, 4, 5];
        let spread = |counts: &'static [u32]| {
            (0..).zip(counts).flat_map(|(doublings, &count)| {
                (0..count)
                    .map(move |i| (f64::from(doublings) + f64::from(i) / f64::from(count)).exp2() as u32)
            })
        };
        let attached = spread(&ATTACHED).map(|cells| (cells, 0));
        let all = attached.chain(spread(&OUTLYING).zip(OUTLYING_RINGS.into_iter().cycle()));
        Self {
            patches: by_kind(all.map(|(cells, ring)| Patch { cells, ring, is_infill: None }).collect()),
            outlying: 0.05,
            scale: 1.46 * patches_per_frontier.clamp(0.002, 0.25).powf(-0.52),
            power: 0.43,
        }
    }

    /// Patches that add up to `cells`, where `frontier` cells touch older land. The factors scale the
    /// mean size and the odds that a cell is outlying.
    pub(super) fn patches(&self, cells: u64, frontier: usize, [size, outlying]: [f64; 2]) -> Vec<Patch> {
        let intensity = (cells as f64 / frontier.max(1) as f64).min(20.0);
        let count = cells as f64 / (1.0 + size * self.scale * intensity.powf(self.power));
        let share = outlying * self.outlying / (outlying * self.outlying + 1.0 - self.outlying);
        let apart = (share * cells as f64).round() as u64;
        let kinds = [(cells - apart, 1.0 - self.outlying), (apart, self.outlying)];
        // Each kind keeps its number of patches for a cell, in proportion to the other's.
        let weights = [0, 1]
            .map(|kind| self.patches[kind].len() as f64 * kinds[kind].0 as f64 / kinds[kind].1.max(1e-12));
        let mut patches = Vec::new();
        for kind in (0..2).filter(|&kind| kinds[kind].0 > 0) {
            let own = (count * weights[kind] / (weights[0] + weights[1])).round() as u64;
            patches.extend(stretch(&self.patches[kind], own.clamp(1, kinds[kind].0) as usize, kinds[kind].0));
        }

        patches
    }
}

fn by_kind(mut patches: Vec<Patch>) -> [Vec<Patch>; 2] {
    patches.sort_unstable();
    let (attached, outlying) = patches.into_iter().partition(|patch| patch.ring == 0);
    [attached, outlying]
}

fn cells_in(patches: &[Patch]) -> f64 {
    patches.iter().map(|patch| f64::from(patch.cells)).sum()
}

/// `count` even quantiles of `observed`, with their sizes raised to the one power that makes them add up to `cells`.
/// Single cells stay so and the largest patches change most, as in real cities.
fn stretch(observed: &[Patch], count: usize, cells: u64) -> Vec<Patch> {
    let mut patches: Vec<_> =
        (0..count).map(|i| observed[(2 * i + 1) * observed.len() / (2 * count)]).collect();
    let sizes: Vec<_> = patches
        .chunk_by(|a, b| a.cells == b.cells)
        .map(|run| (f64::from(run[0].cells), run.len() as f64))
        .collect();
    let sum = |power: f64| sizes.iter().map(|(size, count)| count * size.powf(power)).sum::<f64>();
    let (mut low, mut high) = (0.0, 2.0);
    for _ in 0..30 {
        let middle = (low + high) / 2.0;
        (low, high) = if sum(middle) < cells as f64 { (middle, high) } else { (low, middle) };
    }
    // Where no power is enough, as with single cells only, all grow alike.
    let scale = cells as f64 / sum(low);
    let (mut exact, mut given) = (0.0, 0.0);
    for alike in patches.chunk_by_mut(|a, b| a.cells == b.cells) {
        let size = scale * f64::from(alike[0].cells).powf(low);
        for patch in alike {
            exact += size;
            patch.cells = (exact.round() - given).max(1.0) as u32;
            given += f64::from(patch.cells);
        }
    }
    patches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_past_is_repeated_for_its_own_quantity_and_coarsened_for_more() {
        let city = crate::synthetic_city(128, 1).unwrap();
        let maps = [2000, 2010].map(|year| city.map(year).unwrap());
        let urban = city.legend().classes_of(crate::Role::Urban);
        let form = Form::observed(maps, &urban).unwrap().unwrap();
        let frontier = Rings::new(&row_major(maps[0]), &row_major(maps[0]), 128, &urban).frontier();
        let past = form.patches.concat();
        let cells = cells_in(&past) as u64;
        assert_eq!(by_kind(form.patches(cells, frontier, [1.0; 2])), form.patches);

        let more = form.patches(4 * cells, frontier, [1.0; 2]);
        assert_eq!(cells_in(&more), 4.0 * cells as f64);
        assert!(past.len() < more.len() && more.len() < 3 * past.len());
        assert!((cells_in(&by_kind(more)[1]) / (4.0 * cells as f64) - form.outlying).abs() < 1e-3);
    }
}
