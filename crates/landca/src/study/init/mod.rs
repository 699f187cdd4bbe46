//! Drafting a study file from the files in a folder.

mod classes;
mod drivers;
mod survey;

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
    /// The code that was guessed to be urban.
    pub urban: i64,
    /// The drivers that it uses.
    pub drivers: Vec<String>,
}

const HOW_TO_RUN: &str = "
# [model]
# kind = \"mscnn\"

# [simulation]
# scope = \"urban\"    # only gains of urban land; \"all\" simulates every class
";

/// Drafts a commented study file for the layers in `folder` and its subfolders, and never overwrites one.
///
/// The maps are the class rasters whose names differ only by a year. The urban class is a guess: the one that
/// grows most while keeping its cells. Other layers become drivers, or comments if they are doubtful.
///
/// It is written to `out`, which is a `.toml` file or a folder, or else to `study.toml` in `folder`.
///
/// # Errors
/// If there are not two maps that can be read and aligned, or the file exists or cannot be written.
pub fn init(folder: impl AsRef<Path>, out: Option<&Path>) -> Result<Draft, StudyError> {
    let (folder, out) = (folder.as_ref(), out.unwrap_or(folder.as_ref()));
    let path = if out.extension().is_some_and(|kind| kind == "toml") {
        out.to_owned()
    } else {
        out.join("study.toml")
    };
    let (name, home) = (path.display().to_string(), path.parent().unwrap_or(Path::new("")));
    if path.exists() {
        return Err(StudyError::invalid(&name, "it exists already; rename it, or choose another place"));
    }
    let (maps, others) = survey::survey(folder, home)?;
    let classes = classes::guess(&maps)?;
    let lines: String =
        maps.iter().map(|(year, map)| format!("{year} = {}\n", quoted(&map.written))).collect();
    let mut text = format!(
        "# Drafted by `landca init`. Correct its guesses, then run `landca check`.\n\n\
         version = 1\ntitle = {}\n{}\n[maps]    # year = file; the earliest map sets the grid\n{lines}\n{}",
        quoted(&load::folder_name(folder)),
        classes.nodata_line(),
        classes.table(),
    );
    let mut problems = Problems::default();
    let loaded = load::load_from(document::parse(&text, &path)?, home, &mut problems);
    let (study, _) = loaded.filter(|_| problems.0.is_empty()).ok_or_else(|| problems.into_error())?;
    let (tables, drivers) = drivers::draft(&study, &others);
    text += &(tables + HOW_TO_RUN);

    let written = std::fs::create_dir_all(home)
        .and_then(|()| std::fs::File::create_new(&path)?.write_all(text.as_bytes()));
    written.map_err(|cause| StudyError::invalid(&name, format!("{cause}; choose another place")))?;
    Ok(Draft { path, years: maps.into_keys().collect(), urban: classes.urban, drivers })
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}
