//! The whole-map work behind features, done once for all that share it.

use std::sync::Arc;

use ca_core::{Connectivity, Error, Landscape, Result, Year, distance_to};
use ndarray::Array2;
use rayon::prelude::*;

use super::growth_ratio::ExpectedGain;
use super::patch_sizes::PatchSizes;
use super::pyramid::{FIRST_KEPT, LEVELS, halve, pyramid};
use super::source::{divide_by_land, land};
use super::{Cover, Feature, Lookback, Marks, Mask, Source};
use crate::rect::assemble;

pub(super) fn sources(landscape: &Landscape, features: &[Feature], lookback: u32) -> Result<Vec<Source>> {
    let dated = features.iter().map(|feature| {
        let years = match feature {
            Feature::Since(Lookback::Short, _) => lookback / 3,
            Feature::Since(Lookback::Whole, _) => u32::MAX,
            _ => lookback,
        };
        (feature.innermost(), earlier_year(landscape, years))
    });
    let dated: Vec<_> = dated.collect();
    let mut cache = Cache {
        landscape,
        patches: find_patches(landscape, &dated)?,
        expected: Vec::new(),
        shares: None,
        growth_ratios: None,
        land: None,
    };
    let mut sources: Vec<Source> = Vec::new();
    for (position, &(feature, year)) in dated.iter().enumerate() {
        // In a short record, several lookbacks lead to one map.
        sources.push(match dated[..position].iter().position(|known| *known == (feature, year)) {
            Some(known) => sources[known].clone(),
            None => cache.source(feature, year)?.unwrap_or(Source::Constant(f32::NAN)),
        });
    }
    Ok(sources)
}

fn earlier_year(landscape: &Landscape, lookback: u32) -> Option<Year> {
    let earlier = landscape.past().years().into_iter().filter(|&date| date < landscape.year());
    earlier.min_by_key(|date| date.abs_diff(landscape.year()).abs_diff(lookback))
}

type PatchKind = (Marks, Connectivity);

/// The patches that a feature reads, with the `earlier` map of this year.
fn patch_kinds(landscape: &Landscape, feature: &Feature, earlier: Option<Year>) -> Vec<PatchKind> {
    let (masks, connectivity) = match *feature {
        Feature::PatchSize(mask) => (vec![mask], Connectivity::Four),
        Feature::LargestPatch(mask, _) => (vec![mask], Connectivity::Eight),
        Feature::OwnPatchSize => {
            (Cover::each_class(landscape.legend()).map(Mask::Is).collect(), Connectivity::Four)
        }
        _ => return Vec::new(),
    };
    masks
        .into_iter()
        .filter_map(|mask| Some((Marks::new(mask, landscape.legend(), earlier)?, connectivity)))
        .collect()
}

/// Labelling one mask is serial, so the masks are labelled side by side.
fn find_patches(
    landscape: &Landscape,
    features: &[(&Feature, Option<Year>)],
) -> Result<Vec<(PatchKind, Arc<PatchSizes>)>> {
    let mut kinds = Vec::new();
    for kind in features.iter().flat_map(|&(feature, year)| patch_kinds(landscape, feature, year)) {
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    let find = |kind: PatchKind| {
        let sizes =
            landscape.cached(kind.clone(), || PatchSizes::new(landscape, &kind.0, kind.1).map(Arc::new))?;
        Ok((kind, sizes))
    };
    kinds.into_par_iter().with_max_len(1).map(find).collect()
}

/// The levels of a pyramid that are kept.
type Levels = Vec<Arc<Array2<f32>>>;

/// Keeps only the latest pyramid of each kind: features of one mask are listed together, and memory stays low.
struct Cache<'a> {
    landscape: &'a Landscape,
    patches: Vec<(PatchKind, Arc<PatchSizes>)>,
    expected: Vec<Arc<ExpectedGain>>,
    shares: Option<(Marks, Levels)>,
    growth_ratios: Option<(Marks, Levels)>,
    land: Option<Vec<Array2<f32>>>,
}

impl Cache<'_> {
    /// `None` if the feature needs an `earlier` map and there is none.
    fn source(&mut self, feature: &Feature, earlier: Option<Year>) -> Result<Option<Source>> {
        let landscape = self.landscape;
        let grid = landscape.grid();
        let marks = |mask| Marks::new(mask, landscape.legend(), earlier);
        Ok(match *feature {
            Feature::Driver(ref name) => {
                landscape.driver(name).map(|_| Some(Source::Driver(name.clone())))?
            }
            Feature::Since(_, ref feature) => self.source(feature, earlier)?,
            Feature::Tenure(cover) => marks(Mask::Was(cover)).map(|marks| Source::Tenure(marks.classes)),
            Feature::CellSize => Some(Source::Constant(grid.cell_area(grid.rows() / 2).sqrt() as f32)),
            Feature::HasPast => Some(Source::Constant(earlier.is_some().into())),
            Feature::Cell(mask) => marks(mask).map(Source::Cell),
            Feature::Sides(mask) => marks(mask).map(Source::Sides),
            Feature::Count(mask, radius) => marks(mask).map(|marks| Source::Count(marks, radius)),
            Feature::Enclosure(mask, radius) => marks(mask).map(|marks| Source::Enclosure(marks, radius)),
            Feature::Gap(mask, radius) => marks(mask).map(|marks| Source::Gap(marks, radius)),
            Feature::Share(mask, level) => {
                Error::check_range("level", level, 1..=LEVELS)?;
                marks(mask).map(|marks| self.share(marks, level))
            }
            Feature::GrowthRatio(cover, level) => {
                Error::check_range("level", level, 1..=LEVELS)?;
                marks(Mask::Gained(cover)).map(|gained| self.growth_ratio(gained, level))
            }
            Feature::Distance(mask) => {
                let Some(marks) = marks(mask) else { return Ok(None) };
                let layer = assemble(grid.shape(), (16, 4096), |rect| marks.read(landscape, rect));
                Some(Source::Values(Arc::new(distance_to(layer.view(), grid, |&mark| mark == 1)?)))
            }
            Feature::PatchSize(_) | Feature::OwnPatchSize => self.patch_sizes(feature, earlier, 0),
            Feature::LargestPatch(_, radius) => self.patch_sizes(feature, earlier, radius),
        })
    }

    fn patch_sizes(&self, feature: &Feature, earlier: Option<Year>, radius: u8) -> Option<Source> {
        let kinds = patch_kinds(self.landscape, feature, earlier);
        let found = self.patches.iter().filter(|(kind, _)| kinds.contains(kind));
        (!kinds.is_empty())
            .then(|| Source::PatchSizes(found.map(|(_, sizes)| sizes.clone()).collect(), radius))
    }

    fn share(&mut self, marks: Marks, level: u8) -> Source {
        let landscape = self.landscape;
        if level < FIRST_KEPT {
            return Source::FirstShare(marks);
        }
        self.shares.take_if(|(known, _)| *known != marks);
        let (_, levels) = self.shares.get_or_insert_with(|| {
            let land = self
                .land
                .get_or_insert_with(|| pyramid(landscape.grid().shape(), |rect| land(landscape, rect)));
            let levels = compared(landscape, &marks, land, divide_by_land);
            (marks, levels)
        });
        Source::Level(levels[usize::from(level - FIRST_KEPT)].clone(), level)
    }

    fn growth_ratio(&mut self, gained: Marks, level: u8) -> Source {
        let landscape = self.landscape;
        let known = self.expected.iter().find(|known| known.gained == gained).cloned();
        let expected = known.unwrap_or_else(|| {
            self.expected.push(Arc::new(ExpectedGain::new(landscape, gained.clone())));
            self.expected[self.expected.len() - 1].clone()
        });
        if level < FIRST_KEPT {
            return Source::FirstGrowthRatio(expected);
        }
        self.growth_ratios.take_if(|(known, _)| *known != gained);
        let (_, levels) = self.growth_ratios.get_or_insert_with(|| {
            let smoothed =
                pyramid(landscape.grid().shape(), |rect| halve(rect, |fine| expected.read(landscape, fine)));
            let levels =
                compared(landscape, &gained, &smoothed, |gains, smoothed| expected.compare(gains, smoothed));
            (gained, levels)
        });
        Source::Level(levels[usize::from(level - FIRST_KEPT)].clone(), level)
    }
}

/// The pyramid of `marks`, after `compare` has combined each level with that of another pyramid.
fn compared(
    landscape: &Landscape,
    marks: &Marks,
    others: &[Array2<f32>],
    compare: impl Fn(&mut [f32], &[f32]),
) -> Levels {
    const ORDER: &str = "a level is in row-major order";
    let levels = pyramid(landscape.grid().shape(), |rect| halve(rect, |fine| marks.read(landscape, fine)));
    let level = |(mut own, other): (Array2<f32>, &Array2<f32>)| {
        compare(own.as_slice_mut().expect(ORDER), other.as_slice().expect(ORDER));
        Arc::new(own)
    };
    levels.into_iter().zip(others).map(level).collect()
}
