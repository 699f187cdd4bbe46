//! How each kind of feature is read.

use std::sync::Arc;

use ca_core::{Landscape, NODATA};
use ndarray::{Array2, ArrayView2};

use super::growth_ratio::ExpectedGain;
use super::mask::members;
use super::patch_sizes::PatchSizes;
use super::pyramid::{halve, interpolate, under};
use super::{Marks, Padded};
use crate::rect::Rect;
use crate::selection::Selection;
use crate::update;

/// A feature, with whatever had to be worked out over the whole map.
#[derive(Clone)]
pub(super) enum Source {
    Constant(f32),
    Driver(String),
    Values(Arc<Array2<f32>>),
    Cell(Marks),
    Sides(Marks),
    Count(Marks, u8),
    Enclosure(Marks, u8),
    Gap(Marks, u8),
    /// The largest size within a radius, of the patches of any of these masks.
    PatchSizes(Vec<Arc<PatchSizes>>, u8),
    Tenure(Vec<u8>),
    /// A level of a pyramid that is kept.
    Level(Arc<Array2<f32>>, u8),
    FirstShare(Marks),
    FirstGrowthRatio(Arc<ExpectedGain>),
}

impl Source {
    /// Writes the values of the selected cells to their positions in `column`.
    pub(super) fn read(&self, landscape: &Landscape, selection: &Selection, column: &mut [f32]) {
        let rect = selection.rect;
        let shape = landscape.grid().shape();
        let around =
            |marks: &Marks, radius: u8| Padded::new(rect, radius, |outer| marks.read(landscape, outer));
        let stride = |radius: u8| rect.grown(radius.into()).cols;
        let first_level = |marks: &Marks, rect| halve(rect, |fine| marks.read(landscape, fine));
        match *self {
            Self::Constant(value) => selection.fill(value, column),
            Self::Driver(ref name) => pick_from(
                landscape.driver(name).expect("it was found when it was prepared"),
                selection,
                column,
            ),
            Self::Values(ref layer) => pick_from(layer.view(), selection, column),
            Self::Cell(ref marks) => selection.pick(&marks.read(landscape, rect), rect.cols, column),
            Self::Sides(ref marks) => selection.pick(&around(marks, 1).sides(), stride(1), column),
            // Bytes are the fastest, and hold the count of a window of up to 15 by 15.
            Self::Count(ref marks, radius @ ..=7) => {
                selection.pick(&around(marks, radius).count::<u8>(), stride(radius), column)
            }
            Self::Count(ref marks, radius) => {
                selection.pick(&around(marks, radius).count::<f32>(), stride(radius), column)
            }
            Self::Enclosure(ref marks, radius) => {
                selection.pick(&around(marks, radius).enclosure(), stride(radius), column)
            }
            Self::Gap(ref marks, radius) => {
                selection.pick(&around(marks, radius).gap(), stride(radius), column)
            }
            Self::PatchSizes(ref masks, radius) => {
                let paint = |outer: Rect| {
                    let mut sizes = vec![0; outer.len()];
                    masks.iter().for_each(|patches| patches.paint(outer, &mut sizes));
                    sizes
                };
                selection.pick(&Padded::new(rect, radius, paint).largest(), stride(radius), column)
            }
            Self::Tenure(ref classes) => selection.pick(&tenure(landscape, classes, rect), rect.cols, column),
            Self::Level(ref layer, level) => {
                let flat = layer.as_slice().expect("a level is in row-major order");
                let read = |part: Rect| {
                    (&flat[part.top as usize * layer.ncols() + part.left as usize..], layer.ncols())
                };
                interpolate((shape, level), read, selection, column)
            }
            Self::FirstShare(ref marks) => {
                let read = |part: Rect| {
                    let mut shares = first_level(marks, part);
                    divide_by_land(&mut shares, &land(landscape, part));
                    (shares, part.cols)
                };
                interpolate((shape, 1), read, selection, column)
            }
            Self::FirstGrowthRatio(ref expected) => {
                let read = |part: Rect| {
                    let mut ratios = first_level(&expected.gained, part);
                    expected.compare(&mut ratios, &halve(part, |fine| expected.read(landscape, fine)));
                    (ratios, part.cols)
                };
                interpolate((shape, 1), read, selection, column)
            }
        }
    }
}

fn pick_from(layer: ArrayView2<'_, f32>, selection: &Selection, column: &mut [f32]) {
    let rect = selection.rect;
    match layer.as_slice() {
        Some(flat) => {
            let values = &flat[rect.top as usize * layer.ncols() + rect.left as usize..];
            selection.preload(values, layer.ncols());
            selection.pick(values, layer.ncols(), column)
        }
        None => selection.pick(&rect.cut(layer, 0.0), rect.cols, column),
    }
}

/// The first level of the pyramid of the cells with data.
pub(super) fn land(landscape: &Landscape, rect: Rect) -> Vec<f32> {
    let map = under(rect).cut(landscape.map(), NODATA);
    if !map.contains(&NODATA) {
        return vec![1.0; rect.len()];
    }
    let mut land = vec![0; map.len()];
    update(&mut land, &map, |_, class| u8::from(class != NODATA));
    halve(rect, |_| land)
}

pub(super) fn divide_by_land(marked: &mut [f32], land: &[f32]) {
    update(marked, land, |marked, land| marked / land.max(1e-6));
}

/// On what whole percentage of the earlier maps with data each cell was one of `classes`.
fn tenure(landscape: &Landscape, classes: &[u8], rect: Rect) -> Vec<f32> {
    let mut held = vec![0.0f32; rect.len()];
    let mut known = held.clone();
    let years = landscape.past().years().into_iter().filter(|&year| year < landscape.year());
    for map in years.flat_map(|year| landscape.past().map(year)) {
        let map = rect.cut(map, NODATA);
        update(&mut held, &members(&map, classes), |held, is| held + f32::from(is));
        update(&mut known, &map, |known, class| known + f32::from(class != NODATA));
    }
    update(&mut held, &known, |held, known| (100.0 * held / known.max(1.0)).floor());
    held
}
