//! The whole-map work behind features, done once for all that share it.

use std::sync::Arc;

use ndarray::ArrayView2;

use super::layers::{LEVELS, growth_ratio, log_sizes, own_patch_sizes, pyramid, tenure};
use super::{ByteLayer, Cover, Feature, Lookback, Mask, PyramidLevel, Source};
use ca_core::{Connectivity, Error, Landscape, Patches, Result, Year, distance_to};

pub(super) fn sources<'a>(
    landscape: &'a Landscape,
    features: &[Feature],
    lookback: u32,
) -> Result<Vec<Source<'a>>> {
    let mut cache = Cache::new(landscape, earlier_year(landscape, lookback))?;
    let mut made: Vec<(&Feature, Option<Year>, Source<'a>)> = Vec::new();
    for feature in features {
        let years = match feature {
            Feature::Since(Lookback::Short, _) => lookback / 3,
            Feature::Since(Lookback::Whole, _) => u32::MAX,
            _ => lookback,
        };
        let feature = feature.innermost();
        let year = earlier_year(landscape, years);
        // In a short record, several lookbacks lead to one map.
        let source = match made.iter().find(|(known, since, _)| (*known, *since) == (feature, year)) {
            Some((.., source)) => source.clone(),
            None => {
                cache.look_back_to(year)?;
                cache.source(feature)?.unwrap_or(Source::Constant(f32::NAN))
            }
        };
        made.push((feature, year, source));
    }
    Ok(made.into_iter().map(|(.., source)| source).collect())
}

fn earlier_year(landscape: &Landscape, lookback: u32) -> Option<Year> {
    let earlier = landscape.past().years().into_iter().filter(|&date| date < landscape.year());
    earlier.min_by_key(|date| date.abs_diff(landscape.year()).abs_diff(lookback))
}

/// Keeps only the latest of each kind of work: features of one mask are listed together, and memory stays low.
struct Cache<'a> {
    landscape: &'a Landscape,
    /// The year of the earlier map.
    year: Option<Year>,
    earlier: Option<ArrayView2<'a, u8>>,
    marks: Option<(Mask, Arc<ByteLayer>)>,
    shares: Option<(Mask, Vec<PyramidLevel>)>,
    growth_ratio: Option<(Cover, Vec<Arc<PyramidLevel>>)>,
    patches: Option<(Mask, Arc<ByteLayer>)>,
    land: Option<Vec<PyramidLevel>>,
}

impl<'a> Cache<'a> {
    fn new(landscape: &'a Landscape, year: Option<Year>) -> Result<Self> {
        let earlier = year.map(|year| landscape.past().map(year)).transpose()?;
        Ok(Self {
            landscape,
            year,
            earlier,
            marks: None,
            shares: None,
            growth_ratio: None,
            patches: None,
            land: None,
        })
    }

    fn look_back_to(&mut self, year: Option<Year>) -> Result<()> {
        if year != self.year {
            *self = Self { land: self.land.take(), ..Self::new(self.landscape, year)? };
        }
        Ok(())
    }

    /// `None` if the feature needs an earlier map and there is none.
    fn source(&mut self, feature: &Feature) -> Result<Option<Source<'a>>> {
        let grid = self.landscape.grid();
        Ok(match *feature {
            Feature::Driver(ref name) => Some(Source::Values(self.landscape.driver(name)?.into())),
            Feature::Since(_, ref feature) => self.source(feature)?,
            Feature::Tenure(cover) => tenure(self.landscape, cover)?.map(Arc::new).map(Source::Bytes),
            Feature::CellSize => Some(Source::Constant(grid.cell_area(grid.rows() / 2).sqrt() as f32)),
            Feature::HasPast => Some(Source::Constant(self.earlier.is_some().into())),
            Feature::Cell(mask) => self.marks(mask).map(Source::Bytes),
            Feature::Sides(mask) => self.marks(mask).map(Source::Sides),
            Feature::Count(mask, radius) => self.marks(mask).map(|marks| Source::Count(marks, radius.into())),
            Feature::Enclosure(mask, radius) => {
                self.marks(mask).map(|marks| Source::Enclosure(marks, radius))
            }
            Feature::Gap(mask, radius) => self.marks(mask).map(|marks| Source::Gap(marks, radius)),
            Feature::OwnPatchSize => Some(Source::Bytes(Arc::new(own_patch_sizes(self.landscape)?))),
            Feature::Share(mask, level) => {
                self.share(mask, position(level)?).map(Arc::new).map(Source::PyramidLevel)
            }
            Feature::GrowthRatio(cover, level) => {
                self.growth_ratio(cover, position(level)?).map(Source::PyramidLevel)
            }
            Feature::Distance(mask) => {
                let metres =
                    self.marks(mask).map(|marks| distance_to(marks.0.view(), grid, |&mark| mark == 1));
                metres.transpose()?.map(|metres| Source::Values(metres.into()))
            }
            Feature::PatchSize(mask) => self.patch_sizes(mask, Connectivity::Four)?.map(Source::Bytes),
            Feature::LargestPatch(mask, radius) => {
                if self.patches.as_ref().is_none_or(|(known, _)| *known != mask) {
                    self.patches = self.patch_sizes(mask, Connectivity::Eight)?.map(|sizes| (mask, sizes));
                }
                self.patches.as_ref().map(|(_, sizes)| Source::Largest(sizes.clone(), radius.into()))
            }
        })
    }

    fn marks(&mut self, mask: Mask) -> Option<Arc<ByteLayer>> {
        if self.marks.as_ref().is_none_or(|(known, _)| *known != mask) {
            self.marks = Some((
                mask,
                Arc::new(mask.mark(self.landscape.legend(), self.landscape.map(), self.earlier)?),
            ));
        }
        self.marks.as_ref().map(|(_, marks)| marks.clone())
    }

    fn patch_sizes(&mut self, mask: Mask, connectivity: Connectivity) -> Result<Option<Arc<ByteLayer>>> {
        let Some(marks) = self.marks(mask) else { return Ok(None) };
        let patches = Patches::find(marks.0.view(), connectivity, |&mark| mark == 1)?;
        let log_sizes = log_sizes(&patches);
        Ok(Some(Arc::new(ByteLayer(patches.paint(0, |patch| log_sizes[patch])))))
    }

    fn share(&mut self, mask: Mask, position: usize) -> Option<PyramidLevel> {
        if self.shares.as_ref().is_none_or(|(known, _)| *known != mask) {
            // Freed first, as a run's memory peaks here.
            self.shares = None;
            self.shares = Some((mask, pyramid(self.marks(mask)?.as_ref())));
        }
        let map = self.landscape.map();
        let land = self.land.get_or_insert_with(|| pyramid(&ByteLayer::of(map, map, |_, _| true)));
        Some(self.shares.as_ref()?.1[position].zip(&land[position], |marked, land| marked / land.max(1e-6)))
    }

    fn growth_ratio(&mut self, cover: Cover, position: usize) -> Option<Arc<PyramidLevel>> {
        if self.growth_ratio.as_ref().is_none_or(|(known, _)| *known != cover) {
            let gained = self.marks(Mask::Gained(cover))?;
            self.growth_ratio = Some((cover, growth_ratio(self.landscape, self.earlier?, cover, &gained)));
        }
        Some(self.growth_ratio.as_ref()?.1[position].clone())
    }
}

fn position(level: u8) -> Result<usize> {
    match level {
        1..=LEVELS => Ok(usize::from(level) - 1),
        _ => Err(Error::setting("level", level, format!("1 to {LEVELS}"))),
    }
}
