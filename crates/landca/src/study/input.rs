//! The files that a study names, and the checksums of those that it was read from.

use std::path::{Path, PathBuf};

use ca_io::Raster;
use rayon::prelude::*;
use toml::{Table, Value};

use super::error::{Result, StudyError};
use crate::{Input, Study};

/// The checksum of each of `files`, which are relative to `folder`.
pub(crate) fn checksums(folder: &Path, files: impl IntoIterator<Item = String>) -> Result<Vec<Input>> {
    let input = |path: String| match ca_io::sha256(folder.join(&path)) {
        Ok(sha256) => Ok(Input::new(path, sha256)),
        Err(cause) => Err(StudyError::invalid(&path, format!("cannot be read to its end: {cause}"))),
    };
    Vec::from_iter(files).into_par_iter().map(input).collect()
}

impl Study {
    /// The files that its settings name but that have not been read, such as those of other models.
    pub(crate) fn unread_files(&self) -> Vec<PathBuf> {
        let is_unread = |text: &String| self.inputs.iter().all(|input| input.path != *text);
        let paths = texts(&self.settings).into_iter().filter(is_unread).map(|text| self.folder.join(text));
        let files = paths.flat_map(Raster::matching).flatten().filter(|path| path.is_file());
        // A VRT names more files.
        let with_parts =
            |path: PathBuf| Raster::open(&path).map_or(vec![path], |raster| raster.files().to_vec());
        files.flat_map(with_parts).collect()
    }
}

/// Every text in `table` that may be a path. A layer's shorthand puts one under any key.
fn texts(table: &Table) -> Vec<String> {
    fn within(value: &Value) -> Vec<String> {
        match value {
            Value::String(text) => vec![text.trim().replace('\\', "/")],
            Value::Array(items) => items.iter().flat_map(within).collect(),
            Value::Table(table) => texts(table),
            _ => Vec::new(),
        }
    }
    table.iter().filter(|(key, _)| *key != "description").flat_map(|(_, value)| within(value)).collect()
}
