//! Class maps that are read together, to be compared cell by cell.

use std::collections::BTreeSet;
use std::path::Path;

use ca_core::{Class, Legend, NODATA, Role};
use ndarray::{Array2, Zip};

use crate::code_map::CodeMap;
use crate::error::{Error, Result};
use crate::georeference::Georeference;
use crate::raster::Raster;

/// Class maps from any tool, on one grid and with one legend.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MapSet {
    /// That of the first map that has a position.
    pub georeference: Georeference,
    /// Every code that occurs in any map, named by its number and with role [`Role::Open`].
    pub legend: Legend,
    /// Indices into the legend, or [`NODATA`], in the order given.
    pub maps: Vec<Array2<u8>>,
    /// A sentence for each map whose nodata was read as a class, and one if the last lacks cells of the first.
    pub adjustments: Vec<String>,
}

/// Reads band 1 of each file as a class map: [`MapSet::read`] of each [`Raster::open`].
///
/// # Errors
/// As those two.
pub fn read_maps(paths: &[impl AsRef<Path>]) -> Result<MapSet> {
    MapSet::read(&paths.iter().map(Raster::open).collect::<Result<Vec<_>>>()?)
}

impl MapSet {
    /// Reads each raster as a class map. Nothing is resampled.
    ///
    /// Nodata often stands for "nothing here", and leaving it out would shrink the area that is compared. So it is
    /// read as a class if its value is a class in another map, or if the map has only one class and so is
    /// drawn on it.
    ///
    /// # Errors
    /// As [`Raster::read_codes`], if there is no raster or no valid cell, or if two grids have a
    /// [difference](Georeference::difference).
    pub fn read(rasters: &[Raster]) -> Result<Self> {
        let located = rasters.iter().find(|raster| raster.georeference().is_located());
        let reference =
            located.or(rasters.first()).ok_or_else(|| ca_core::Error::setting("maps", "empty", "given"))?;
        for raster in rasters {
            if let Some(difference) = raster.georeference().difference(reference.georeference()) {
                let other = reference.path().display();
                let problem = format!("{difference} as {other} does; resample it with `landca align`");
                return Err(Error::misaligned(raster.path(), problem));
            }
        }
        let mut coded = rasters.iter().map(Raster::read_codes).collect::<Result<Vec<_>>>()?;
        if let Some((raster, _)) = rasters.iter().zip(&coded).find(|(_, map)| map.counts().is_empty()) {
            return Err(Error::content(raster.path(), "has no valid cell; check its nodata value"));
        }
        let mut adjustments = Vec::new();
        let backgrounds: Vec<_> =
            (0..rasters.len()).map(|index| background(&rasters[index], index, &coded)).collect();
        for ((raster, map), code) in rasters.iter().zip(&mut coded).zip(backgrounds) {
            let Some(code) = code else { continue };
            *map = raster
                .clone()
                .map(move |value| if value.is_nan() { code as f64 } else { value })
                .read_codes()?;
            adjustments.push(format!("The nodata of {} was read as class {code}.", raster.path().display()));
        }
        if let [start, .., last] = &coded[..] {
            let dropped = Zip::from(start.cells())
                .and(last.cells())
                .fold(0_u32, |count, &first, &last| count + u32::from((first != NODATA) & (last == NODATA)));
            let [first, last] = [0, rasters.len() - 1].map(|index| rasters[index].path().display());
            adjustments.extend((dropped > 0).then(|| {
                format!("{last} has no data in {dropped} cells of {first}, which cannot be compared.")
            }));
        }
        let legend = Legend::new(
            codes(&coded).into_iter().map(|code| Class::new(code, code.to_string(), Role::Open)),
        )?;
        let maps = coded
            .into_iter()
            .map(|map| map.into_map(|code| legend.index_of(code).unwrap_or(NODATA)))
            .collect();
        let mut georeference = reference.georeference().clone();
        georeference.crs = rasters.iter().find_map(|raster| raster.georeference().crs.clone());
        Ok(Self { georeference, legend, maps, adjustments })
    }
}

fn codes(maps: &[CodeMap]) -> BTreeSet<i64> {
    maps.iter().flat_map(CodeMap::counts).map(|&(code, _)| code).collect()
}

/// The class that the nodata of map number `index` stands for, if it hides cells that another map has.
fn background(raster: &Raster, index: usize, maps: &[CodeMap]) -> Option<i64> {
    let map = &maps[index];
    let mut others = codes(maps);
    others.retain(|code| map.counts().iter().all(|(own, _)| own != code));
    let tag = raster.nodata().filter(|tag| tag.fract() == 0.0).map(|tag| tag as i64);
    let code = match (tag, map.counts()) {
        (Some(tag), _) if others.contains(&tag) => tag,
        (_, [_]) if others.len() == 1 => *others.first()?,
        (_, &[(own, _)]) if others.is_empty() => tag.unwrap_or(i64::from(own == 0)),
        _ => return None,
    };
    let hides = |other: &CodeMap| {
        let mut pairs = map.cells().into_iter().zip(other.cells());
        pairs.any(|(&own, &theirs)| own == NODATA && theirs != NODATA)
    };
    // Padding that one map tags and another does not is the same cells in both.
    let is_padding = || {
        maps.iter().all(|other| {
            let padding =
                other.counts().iter().position(|&(own, _)| own == code).map_or(NODATA, |at| at as u8);
            let mut pairs = map.cells().into_iter().zip(other.cells());
            pairs.all(|(&own, &theirs)| (own == NODATA) == (theirs == NODATA || theirs == padding))
        })
    };
    (maps.iter().any(hides) && !(map.counts().len() > 1 && is_padding())).then_some(code)
}
