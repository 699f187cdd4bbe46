//! The output folder.

use std::path::{Path, PathBuf};

use ca_core::Progress;
use ca_study::Sources;

use super::error::failure;
use super::replacement::{Inputs, Replacement};
use super::transaction::Transaction;
use super::{Contents, Result, Staged};

/// A folder for results, in which landca replaces only what it wrote itself and nobody has edited.
///
/// The file `.written-by-landca` there has the checksum of each such file. New files are moved in together once all
/// are whole, and an earlier run's are removed, but for its stored model, which goes to `earlier-models`. An error
/// leaves the folder as it was, and the next use repairs what a killed process left. Writers take turns.
#[derive(Clone, Debug)]
pub struct ResultFolder {
    path: PathBuf,
    kept: Vec<PathBuf>,
    has_plain_figures: bool,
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
        let folder = Self { path, kept: Vec::new(), has_plain_figures: false };
        // A study may read a killed run's files, so they are put back before it is opened.
        if folder.path().is_dir() {
            Transaction::try_begin(folder.path())?;
        }
        Ok(folder)
    }

    /// The same folder, in which `files` are not replaced or removed even if landca wrote them.
    #[must_use]
    pub fn keeping(mut self, files: impl IntoIterator<Item = PathBuf>) -> Self {
        self.kept.extend(files);
        self
    }

    /// The same folder, whose figures are [plain](crate::Page::plain_figures) or not.
    #[must_use]
    pub fn plain_figures(self, plain: bool) -> Self {
        Self { has_plain_figures: plain, ..self }
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        if self.path.as_os_str().is_empty() { Path::new(".") } else { &self.path }
    }

    /// Checks, before any work, that `contents` made from `sources` can be written. Writing checks again.
    ///
    /// # Errors
    /// With each file that is [in the way](crate::WriteError::InTheWay); if a subfolder cannot be written to; or if
    /// `progress` cancels the wait for another writer.
    pub fn check(&self, contents: Contents<'_>, sources: &Sources, progress: Progress<'_>) -> Result<()> {
        if self.path().is_dir() { self.stage(contents, sources, progress).map(drop) } else { Ok(()) }
    }

    /// Starts a set of files that will be moved in together. Other writers, in this process too, wait until it is
    /// committed or dropped.
    ///
    /// # Errors
    /// As [`ResultFolder::check`], or if the folder cannot be made.
    pub fn stage<'a>(
        &'a self,
        contents: Contents<'a>,
        sources: &Sources,
        progress: Progress<'a>,
    ) -> Result<Staged<'a>> {
        let folder = self.path();
        std::fs::create_dir_all(folder).map_err(failure(folder))?;
        let transaction = Transaction::begin(folder, progress)?;
        let read: Vec<_> = sources.inputs.iter().map(|input| sources.folder.join(&input.path)).collect();
        let inputs = Inputs::new(&read, &self.kept);
        Replacement::new(folder, contents, &inputs)?.check()?;
        Ok(Staged {
            folder,
            contents,
            inputs,
            transaction,
            progress,
            has_plain_figures: self.has_plain_figures,
        })
    }
}
