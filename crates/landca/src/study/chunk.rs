//! Reading one chunk of a study that is too large to hold.

use std::path::Path;

use ca_core::Legend;
use ca_io::Georeference;
use ca_study::region::Chunk;
use toml::{Table, Value};

use super::classes::Classes;
use super::document::TOP_LEVEL;
use super::error::{Problems, Result};
use super::layers::Layers;
use super::maps::{self, Boundary};
use super::section::Section;
use super::source::Source;
use super::{Study, load};
use crate::Input;

/// The grid of the study that this file describes, whatever its size, and every class that its maps may have.
pub(crate) fn outline(table: &Table, folder: &Path) -> Result<(Georeference, Legend)> {
    let top = Section { name: TOP_LEVEL.to_owned(), table: table.clone() };
    let mut problems = Problems::default();
    let classes = Classes::parse(&top, &mut problems);
    let maps = maps::parse(&top, &mut problems);
    let (Some(classes), Some(map), true) = (classes, maps.first(), problems.0.is_empty()) else {
        return Err(problems.into_error());
    };
    let place = maps::place_of(map, folder, top.metres("cell_size")?, Boundary::parse(&top)?.as_ref())?;
    if !place.is_located() {
        return Err(map
            .source
            .invalid(format!("{} has no position to cut chunks by; georeference it", map.source.file)));
    }
    Ok((place, classes.legend))
}

/// The study on `place`, which is a [chunk](Georeference::chunk) of its grid. It has the classes with these `codes` whether or
/// not the chunk does. Its inputs have no checksums.
pub(crate) fn load(mut table: Table, folder: &Path, place: Georeference, codes: &[i64]) -> Result<Study> {
    // A product's class is kept if it is listed.
    if let Value::Table(classes) = table.entry("classes").or_insert(Table::new().into()) {
        let listed: Vec<i64> = classes.keys().flat_map(|code| code.trim().parse()).collect();
        let unlisted = codes.iter().filter(|code| !listed.contains(code));
        classes.extend(unlisted.map(|code| (code.to_string(), Table::new().into())));
    }
    let mut problems = Problems::default();
    let top = Section { name: TOP_LEVEL.to_owned(), table };
    let loaded = load::load_from(top, folder, Some(place), &mut problems).filter(|_| problems.0.is_empty());
    let (study, files) = loaded.ok_or_else(|| problems.into_error())?;
    Ok(Study { inputs: files.into_iter().map(|path| Input::new(path, String::new())).collect(), ..study })
}

impl Layers<'_> {
    /// Whether the grid is a chunk, in which a layer may well have nothing.
    pub(crate) fn is_chunk(&self) -> bool {
        self.place.is_chunk()
    }

    /// In a chunk, refuses `what` a layer asks for, since its values would depend on where the chunks are cut.
    pub(crate) fn require_whole(&self, source: &Source, what: &str, remedy: &str) -> Result<()> {
        let problem = || source.invalid(format!("{what} cannot be worked out by chunks; {remedy}"));
        if self.is_chunk() { Err(problem()) } else { Ok(()) }
    }

    /// In a chunk, refuses a radius in metres that reaches beyond the halo.
    pub(crate) fn require_within_halo(&self, source: &Source, radius: f64) -> Result<()> {
        let [width, height] = self.grid.cell_size();
        let most = ((Chunk::HALO - Chunk::ALIGNMENT) as f64 * width.min(height)).floor();
        if radius <= most {
            return Ok(());
        }
        self.require_whole(source, &format!("a `radius` of {radius} m"), &format!("lower it to {most}"))
    }
}
