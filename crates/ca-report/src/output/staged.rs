//! Files that are written but not yet in place.

use std::path::{Path, PathBuf};

use ca_core::{Fit, FitNote, Method, Progress, Stage, Transitions};
use ca_study::Dataset;
use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use super::contents::MODEL;
use super::error::failure;
use super::manifest::is_inside;
use super::replacement::{Inputs, Replacement};
use super::transaction::{NEW, Transaction};
use super::{Contents, Result};

/// Files that are being written, and are not yet in their folder. Dropping it discards them.
///
/// ```
/// use ca_core::Progress;
/// use ca_report::{Contents, ResultFolder};
///
/// let place = tempfile::tempdir()?;
/// let folder = ResultFolder::new(place.path())?;
/// let write = |text: &str| {
///     let staged = folder.stage(Contents::Demo, &Default::default(), Progress::NONE)?;
///     staged.bytes("study.toml", text)?;
///     staged.commit()
/// };
/// write("first")?;
/// write("second")?;
/// std::fs::write(place.path().join("study.toml"), "edited")?;
/// assert!(write("third").is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Staged<'a> {
    pub(super) folder: &'a Path,
    pub(super) contents: Contents<'a>,
    pub(super) inputs: Inputs,
    pub(super) transaction: Transaction,
    pub(super) progress: Progress<'a>,
    pub(super) has_plain_figures: bool,
}

impl Staged<'_> {
    /// Where to write the file `name`, which may be in a subfolder.
    ///
    /// # Errors
    /// If `name` leads out of the folder, its subfolder cannot be made, or the work is cancelled.
    pub fn path(&self, name: &str) -> Result<PathBuf> {
        self.progress.report(Stage::Writing, 0, 1)?;
        if !is_inside(name) {
            return Err(ca_core::Error::setting("the file name", name, "a path within the folder").into());
        }
        let path = self.folder.join(NEW).join(name);
        path.parent().map_or(Ok(()), std::fs::create_dir_all).map_err(failure(&self.folder.join(name)))?;
        Ok(path)
    }

    /// Writes the file `name`.
    ///
    /// # Errors
    /// As [`Staged::path`], or if it cannot be written.
    pub fn bytes(&self, name: &str, bytes: impl AsRef<[u8]>) -> Result<()> {
        std::fs::write(self.path(name)?, bytes).map_err(failure(&self.folder.join(name)))
    }

    /// Moves every file into the folder, in place of earlier contents of the same kind.
    ///
    /// # Errors
    /// If there is no file, one is [in the way](crate::WriteError::InTheWay), a move fails, or the work is cancelled.
    /// The folder is then as it was.
    pub fn commit(self) -> Result<()> {
        self.commit_run(None)
    }

    /// `run` is what its stored model will be called once a later run has taken its place.
    pub(super) fn commit_run(self, run: Option<String>) -> Result<()> {
        let with_checksum = |name: String| {
            let sha256 = ca_io::sha256(self.folder.join(NEW).join(&name));
            Ok((name.clone(), sha256.map_err(failure(&self.folder.join(name)))?))
        };
        let new = self.names()?.into_par_iter().map(with_checksum).collect::<Result<_>>()?;
        self.progress.report(Stage::Writing, 1, 1)?;
        let moves = Replacement::new(self.folder, self.contents, &self.inputs)?.moves(new, run)?;
        self.transaction.commit(&moves)
    }

    /// The files so far, relative to the folder, with forward slashes and sorted.
    pub(super) fn names(&self) -> Result<Vec<String>> {
        let root = self.folder.join(NEW);
        let mut names = Vec::new();
        for entry in walkdir::WalkDir::new(&root).sort_by_file_name() {
            let entry = entry.map_err(|cause| failure(self.folder)(cause.into()))?;
            if entry.file_type().is_file() {
                let parts = entry.path().iter().skip(root.iter().count());
                names.push(Vec::from_iter(parts.map(|part| part.to_string_lossy())).join("/"));
            }
        }
        Ok(names)
    }

    /// Stores the model, if it can be stored and was not read from that very file.
    pub(crate) fn model(&self, method: &Method, fit: &Fit) -> Result<()> {
        let was_read = method.notes().iter().any(|note| matches!(note, FitNote::Stored(_)));
        if was_read && self.inputs.is_read(&self.folder.join(MODEL)) {
            return Ok(());
        }
        fit.model.to_bytes().map_or(Ok(()), |bytes| self.bytes(MODEL, bytes))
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
    pub(crate) fn page(&self, mut page: crate::Page) -> Result<()> {
        page.plain_figures(self.has_plain_figures);
        let (text, binary) = rayon::join(
            || page.render().into_iter().try_for_each(|file| self.bytes(&file.name, file.text)),
            || page.render_binary(|name, bytes| self.bytes(name, bytes)),
        );
        text.and(binary)
    }
}
