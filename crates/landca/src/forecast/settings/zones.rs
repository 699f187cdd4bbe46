//! The `[zones]` table.

use ca_core::{NODATA, Zones};
use ndarray::Zip;

use crate::Study;
use crate::study::error::Result;
use crate::study::layers::{self, Layers};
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
    names: std::collections::BTreeMap<String, String>,
}

/// The zones, with the codes that they have in their file.
pub(super) struct Districts {
    pub(super) zones: Zones,
    codes: Vec<String>,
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
        let layers::ZoneLayer { labels: mut codes, mut cells } = layers.zones(&self.source)?;
        let (file, count) = (&self.source.file, codes.len());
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
        let is_left_out = |year| {
            let fits = |map| {
                Zip::from(&cells)
                    .and(map)
                    .all(|&zone, &class: &u8| zone != layers::ZoneLayer::NONE || class == NODATA)
            };
            study.history.map(year).is_ok_and(|map| !fits(map))
        };
        let outside = if study.history.years().into_iter().any(is_left_out) {
            names.iter().position(|name| name.eq_ignore_ascii_case(OUTSIDE)).unwrap_or_else(|| {
                names.push(OUTSIDE.to_owned());
                codes.push(OUTSIDE.to_owned());
                count
            })
        } else {
            0
        };
        cells.mapv_inplace(|zone| if zone == layers::ZoneLayer::NONE { outside as u16 } else { zone });
        let zones = Zones::new(names, cells).map_err(|error| self.source.invalid(error))?;
        Ok(Districts { zones, codes, field: self.field.clone() })
    }
}

impl Districts {
    /// The position of the zone with this name or code, or else what is wrong.
    pub(super) fn find(districts: Option<&Self>, label: &str) -> Result<u16, String> {
        let Self { zones, codes, .. } = districts.ok_or_else(|| {
            format!("it has a figure for zone `{label}`, but the study has no zones; add [zones]")
        })?;
        let wanted = ca_io::label(label);
        let matches: [&dyn Fn(&String) -> bool; 2] = [&|known| known == label.trim(), &|known| {
            ca_io::label(known).to_lowercase() == wanted.to_lowercase()
        }];
        let found = matches
            .iter()
            .find_map(|is_it| zones.names().iter().position(is_it).or(codes.iter().position(is_it)));
        found.map(|zone| zone as u16).ok_or_else(|| {
            let remedy = ca_core::suggest_name(label, zones.names().iter().map(String::as_str));
            format!(
                "there is no zone `{label}` on the map; remove it if it lies off the map, or else {remedy}"
            )
        })
    }
}
