//! The output folder, which a failed run leaves as it was.

use std::path::{Path, PathBuf};

use ca_core::{Progress, Stage, Transitions};
use ndarray::{Array2, ArrayView2};
use tempfile::TempDir;

use ca_study::Dataset;

use super::{Result, WriteError};

/// A folder that is known to take files, so that a bad path fails before any training.
///
/// Files are written beside it under a temporary name, and moved in only when all are whole. Results of an
/// earlier run there that would pass for the new one's are then removed.
#[derive(Clone, Debug)]
pub struct ResultFolder(PathBuf);

/// Files that are being written, and are not yet in their folder.
pub struct Staged<'a> {
    pub(super) folder: &'a Path,
    scratch: TempDir,
    progress: Progress<'a>,
}

fn failure(path: &Path) -> impl Fn(std::io::Error) -> WriteError {
    move |cause| WriteError::Output { path: path.to_owned(), cause }
}

impl ResultFolder {
    /// Checks that files can be written at `path`, which need not exist yet. Nothing is left behind.
    ///
    /// # Errors
    /// If they cannot.
    pub fn new(path: impl Into<PathBuf>) -> Result<Self> {
        let path = path.into();
        let existing = path.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(existing).map_err(failure(&path))?;
        Ok(Self(path))
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Starts a set of files that will be moved in together.
    ///
    /// # Errors
    /// If the folder cannot be made.
    pub fn stage<'a>(&'a self, progress: Progress<'a>) -> Result<Staged<'a>> {
        std::fs::create_dir_all(&self.0).map_err(failure(&self.0))?;
        let scratch =
            tempfile::Builder::new().prefix(".landca-").tempdir_in(&self.0).map_err(failure(&self.0))?;
        Ok(Staged { folder: &self.0, scratch, progress })
    }
}

impl Staged<'_> {
    /// Where to write the file `name`, which may be in a subfolder.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        self.progress.report(Stage::Writing, 0, 1)?;
        let path = self.scratch.path().join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failure(&self.folder.join(name)))?;
        Ok(path)
    }

    /// Writes the file `name`.
    pub fn bytes(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        std::fs::write(self.path(name)?, bytes).map_err(failure(&self.folder.join(name)))
    }

    pub(crate) fn json(&self, name: &str, value: &serde_json::Value) -> Result<()> {
        self.bytes(name, format!("{value:#}\n"))
    }

    pub(crate) fn map(&self, name: &str, dataset: &Dataset, map: ArrayView2<'_, u8>) -> Result<()> {
        let legend = crate::palette::coloured(dataset.history.legend());
        Ok(ca_io::write_map(self.path(name)?, &dataset.georeference, map, &legend)?)
    }

    pub(crate) fn suitability(
        &self,
        dataset: &Dataset,
        transitions: &Transitions,
        layers: &[Array2<f32>],
    ) -> Result<()> {
        let bands: Vec<_> = transitions
            .target_names()
            .iter()
            .map(String::as_str)
            .zip(layers.iter().map(|layer| layer.view()))
            .collect();
        Ok(ca_io::write_bands(self.path("suitability.tif")?, &dataset.georeference, &bands)?)
    }

    /// Writes `report.html`, with its figures and tables.
    pub(crate) fn page(&self, page: &crate::Page) -> Result<()> {
        page.render().into_iter().try_for_each(|file| self.bytes(&file.name, file.text))
    }

    /// The files so far, relative to the folder and sorted.
    pub fn names(&self) -> Result<Vec<PathBuf>> {
        let (mut names, mut folders) = (Vec::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            for entry in std::fs::read_dir(self.scratch.path().join(&folder)).map_err(failure(self.folder))? {
                let entry = entry.map_err(failure(self.folder))?;
                if entry.path().is_dir() { &mut folders } else { &mut names }
                    .push(folder.join(entry.file_name()));
            }
        }
        names.sort();
        Ok(names)
    }

    /// Moves every file into the folder, after making sure that none would replace a folder or one of `inputs`,
    /// which are canonical paths.
    pub fn commit(self, inputs: &[PathBuf]) -> Result<()> {
        self.progress.report(Stage::Writing, 1, 1)?;
        let moves: Vec<_> = self
            .names()?
            .into_iter()
            .map(|name| (self.scratch.path().join(&name), self.folder.join(name)))
            .collect();
        for (from, to) in &moves {
            let replaces_input = to.canonicalize().is_ok_and(|to| inputs.contains(&to))
                && std::fs::read(from).ok() != std::fs::read(to).ok();
            if replaces_input || to.is_dir() {
                let cause =
                    if replaces_input { "the study reads that file" } else { "a folder has that name" };
                return Err(failure(to)(std::io::Error::other(cause)));
            }
            to.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failure(to))?;
        }
        moves.iter().try_for_each(|(from, to)| std::fs::rename(from, to).map_err(failure(to)))
    }
}
