//! The `[zones]` table.

use std::collections::BTreeMap;

use ca_core::{NODATA, Zones};
use ndarray::{Array2, Zip};

use crate::Study;
use crate::study::error::Result;
use crate::study::layers::{self, Layers, ZoneLayer};
use crate::study::section::Section;
use crate::study::source::Source;

/// The zone of the land that is in no other.
const OUTSIDE: &str = "outside";
/// Demand is worked out, and reported, for each.
const MAX_ZONES: usize = 5000;

pub(super) struct ZoneSpec {
    source: Source,
    field: Option<String>,
    /// What to call each code.
    names: BTreeMap<String, String>,
}

/// The zones, with the codes that they have in their file.
pub(super) struct Districts {
    pub(super) zones: Zones,
    /// Each code of the file that is on the map, with its zone.
    codes: Vec<(String, u16)>,
    /// The codes and names of those that are not.
    off_the_map: Vec<String>,
    /// The attribute that they were read from, which may head their column in a table.
    pub(super) field: Option<String>,
}

impl ZoneSpec {
    pub(super) fn parse(section: Section) -> Result<Self> {
        section.allow(&[&["names"], Source::KEYS])?;
        let names = section.get("names", "a table such as { 1 = \"North\" }")?.unwrap_or_default();
        Ok(Self { source: Source::parse(&section)?, field: section.text("field")?, names })
    }

    pub(super) fn read(&self, layers: &mut Layers<'_>, study: &Study) -> Result<Districts> {
        let ZoneLayer { labels: mut codes, mut cells } = layers.zones(&self.source)?;
        if layers.is_chunk() {
            // Its zones are named once the codes of the whole region are known. Land in no zone has no code.
            cells.mapv_inplace(|zone| zone.min(codes.len() as u16));
            codes.push(String::new());
            let zones = Zones::new(codes, cells).map_err(|error| self.source.invalid(error))?;
            return Ok(Districts { zones, codes: Vec::new(), off_the_map: Vec::new(), field: None });
        }
        let mut has_land = vec![false; usize::from(ZoneLayer::NONE) + 1];
        for map in study.history.years().into_iter().flat_map(|year| study.history.map(year)) {
            Zip::from(&cells)
                .and(map)
                .for_each(|&zone, &class| has_land[usize::from(zone)] |= class != NODATA);
        }
        self.districts(ZoneLayer { labels: codes, cells }, &has_land)
    }

    /// Those of a region whose chunks had these codes, each with whether it has land; and the zone of each code.
    pub(super) fn of_region(
        &self,
        found: &BTreeMap<String, bool>,
    ) -> Result<(Districts, BTreeMap<String, u16>)> {
        let mut labels = Vec::from_iter(found.keys().filter(|code| !code.is_empty()).cloned());
        labels.sort_by(|a, b| layers::order(a).cmp(&layers::order(b)));
        let numbered = Vec::from_iter(
            labels.iter().cloned().zip(0..ZoneLayer::NONE).chain([(String::new(), ZoneLayer::NONE)]),
        );
        let mut has_land = vec![false; usize::from(ZoneLayer::NONE) + 1];
        numbered
            .iter()
            .for_each(|(code, number)| has_land[usize::from(*number)] = found.get(code) == Some(&true));
        // One cell stands for each code.
        let cells = Array2::from_shape_fn((1, numbered.len()), |(_, at)| numbered[at].1);
        let districts = self.districts(ZoneLayer { labels, cells }, &has_land)?;
        let zone_of =
            numbered.into_iter().map(|(code, _)| code).zip(districts.zones.cells().iter().copied()).collect();
        Ok((districts, zone_of))
    }

    /// `has_land` has an entry for each value that a cell of the layer may have.
    fn districts(
        &self,
        ZoneLayer { labels: codes, mut cells }: ZoneLayer,
        has_land: &[bool],
    ) -> Result<Districts> {
        let file = &self.source.file;
        let count = codes.len();
        if !(1..=MAX_ZONES).contains(&count) {
            return Err(self
                .source
                .invalid(format!("{file} has {count} zones on the grid; it needs 1 to {MAX_ZONES}")));
        }
        let mut names = codes.clone();
        for (code, name) in &self.names {
            let unknown =
                || self.source.invalid(format!("{file} has no zone `{code}`; remove it from `names`"));
            names[ca_io::match_labels(&[code], &codes)[0].ok_or_else(unknown)?].clone_from(name);
        }
        let outside = (usize::from(ZoneLayer::NONE), (OUTSIDE.to_owned(), OUTSIDE.to_owned()));
        let mut zone_names = Vec::<String>::new();
        let mut known = Vec::new();
        let mut off_the_map = Vec::new();
        let mut zone_of = vec![0; has_land.len()];
        for (index, (code, name)) in codes.into_iter().zip(names).enumerate().chain([outside]) {
            if !has_land[index] {
                off_the_map.extend([code, name]);
                continue;
            }
            // Codes of one name are one zone.
            let zone = zone_names
                .iter()
                .position(|other| other.trim().to_lowercase() == name.trim().to_lowercase())
                .unwrap_or(zone_names.len());
            zone_names.extend((zone == zone_names.len()).then_some(name));
            zone_of[index] = zone as u16;
            known.push((code, zone as u16));
        }
        cells.mapv_inplace(|index| zone_of[usize::from(index)]);
        let zones = Zones::new(zone_names, cells).map_err(|error| self.source.invalid(error))?;
        Ok(Districts { zones, codes: known, off_the_map, field: self.field.clone() })
    }
}

fn is_same(name: &str, other: &str) -> bool {
    ca_io::label(name).to_lowercase() == ca_io::label(other).to_lowercase()
}

impl Districts {
    /// The position of the zone with this name or code, or else what is wrong.
    pub(super) fn find(districts: Option<&Self>, label: &str) -> Result<u16, String> {
        let Self { zones, codes, off_the_map, .. } = districts.ok_or_else(|| {
            format!("it has a figure for zone `{label}`, but the study has no zones; add [zones]")
        })?;
        let known = || zones.names().iter().zip(0..).chain(codes.iter().map(|(code, zone)| (code, *zone)));
        let found = known()
            .find(|(name, _)| *name == label.trim())
            .or_else(|| known().find(|(name, _)| is_same(name, label)));
        found.map(|(_, zone)| zone).ok_or_else(|| {
            if off_the_map.iter().any(|name| is_same(name, label)) {
                return format!("zone `{label}` lies off the map, with no mapped cell; remove its figures");
            }
            let remedy = ca_core::suggest_name(label, zones.names().iter().map(String::as_str));
            format!(
                "there is no zone `{label}` on the map; remove it if it lies off the map, or else {remedy}"
            )
        })
    }
}
