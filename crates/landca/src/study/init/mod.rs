//! Drafting a study file from the files in a folder.

mod classes;
mod drivers;
mod found;
mod maps;
mod names;
mod survey;
mod values;

use std::io::Write;
use std::path::{Path, PathBuf};

use ca_core::Year;

use super::error::{Problems, Result, StudyError};
use super::{document, load};

/// What [`init`] wrote.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Draft {
    /// The study file.
    pub path: PathBuf,
    /// The years of the maps that were found.
    pub years: Vec<Year>,
    /// How they are read, as a phrase, unless each is one file of class codes.
    pub form: Option<String>,
    /// The product whose legend they were found to have.
    pub legend: Option<ca_io::Product>,
    /// The urban code that grows most.
    pub urban: i64,
    /// The drivers that it uses.
    pub drivers: Vec<String>,
    /// Each file that it does not use, with the reason.
    pub left_out: Vec<String>,
    /// What is likely to be a mistake in the maps, such as a missing tile.
    pub warnings: Vec<String>,
}

const HOW_TO_RUN: &str = "
# [model]
# kind = \"mscnn\"

# [simulation]
# scope = \"urban\"    # only gains of urban land; \"all\" simulates every class
";

/// Drafts a commented study file for the layers in `folder` and its subfolders, and never overwrites one.
///
/// The maps are the class rasters, or the bands of one, whose names differ only by a year. Failing that they are
/// made from built-up amounts by a threshold, or from a raster of the year first built. Tiles are joined.
///
/// Classes take their names, roles and colours from a [product's legend](ca_io::Product) or from the files.
/// Otherwise the urban class is a guess: the one that grows most while keeping its cells, or of a single map the
/// rarest. Other layers become drivers, or comments if they are doubtful.
///
/// It is written to `out`, which is a `.toml` file or a folder, or else to `study.toml` in `folder`.
///
/// # Errors
/// If there is no map that can be read, the maps cannot be aligned, or the file exists or cannot be written.
pub fn init(folder: impl AsRef<Path>, out: Option<&Path>) -> Result<Draft, StudyError> {
    let (folder, out) = (folder.as_ref(), out.unwrap_or(folder.as_ref()));
    let path = if out.extension().is_some_and(|kind| kind == "toml") {
        out.to_owned()
    } else {
        out.join("study.toml")
    };
    let name = path.display().to_string();
    let home = path.parent().unwrap_or(Path::new(""));
    if path.exists() {
        return Err(StudyError::invalid(&name, "it exists already; rename it, or choose another place"));
    }
    let mut survey = survey::survey(folder, home)?;
    let maps = maps::choose(&mut survey)?;
    let classes = classes::guess(&maps)?;
    let mut text = format!(
        "# Drafted by `landca init`. Correct its guesses, then run `landca check`.\n\n\
         version = 1\ntitle = {}\n{}{}\n{}",
        quoted(&load::folder_name(folder)),
        classes.nodata_line(),
        maps.table(),
        classes.table(),
    );
    let mut problems = Problems::default();
    let loaded = load::load_from(document::parse(&text, &path)?, home, None, &mut problems);
    let (study, _) = loaded.filter(|_| problems.0.is_empty()).ok_or_else(|| problems.into_error())?;
    let (tables, drivers) = drivers::draft(&study, &survey.layers, &mut survey.left_out);
    text += &tables;
    if let [year] = study.history.years()[..] {
        text += &format!(
            "\n# One map shows no rate of growth, so a forecast needs the urban land of some later year.\n# [demand.{}]\n# unit = \"hectares\"\n# urban = 1000    # the total then, not the gain\n",
            year + 10
        );
    }
    text += HOW_TO_RUN;

    let written = std::fs::create_dir_all(home)
        .and_then(|()| std::fs::File::create_new(&path)?.write_all(text.as_bytes()));
    written.map_err(|cause| StudyError::invalid(&name, format!("{cause}; choose another place")))?;
    Ok(Draft {
        path,
        years: maps.by_year.keys().copied().collect(),
        form: maps.describe(),
        legend: classes.product,
        urban: classes.urban,
        drivers,
        left_out: survey.left_out,
        warnings: study.warnings,
    })
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
