//! What can go wrong in drawing or writing results.

use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = WriteError> = std::result::Result<T, E>;

/// The most files that a message names.
const MAX_NAMED: usize = 12;

/// Why results could not be drawn or written. Earlier outputs are left as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WriteError {
    /// A raster does not fit its grid, or the work was cancelled.
    #[error(transparent)]
    Core(#[from] ca_core::Error),
    /// A raster could not be written.
    #[error(transparent)]
    Io(#[from] ca_io::Error),
    /// The folder could not be written to.
    #[error("cannot write {}: {cause}; choose another output folder", path.display())]
    Output {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
    /// These files would be replaced or removed, or shown with a new map, and are not landca's to change.
    #[error("cannot replace {}; move what you want to keep, or write elsewhere", listed(.0))]
    InTheWay(Vec<(PathBuf, Obstacle)>),
}

/// Why a file may not be replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// Nothing in the folder says that landca wrote it.
    #[error("landca has no record of writing it")]
    Foreign,
    /// It differs from what landca wrote.
    #[error("it has been edited since landca wrote it")]
    Edited,
    /// The run reads it, or its study names it.
    #[error("the study reads that file")]
    Input,
    /// It belongs with other files, as a run's map does when a layer is aligned.
    #[error("another landca command wrote it")]
    OtherCommand,
    /// It is a folder.
    #[error("a folder has that name")]
    Folder,
}

fn listed(files: &[(PathBuf, Obstacle)]) -> String {
    let named = files.iter().take(MAX_NAMED).map(|(path, why)| format!("{} ({why})", path.display()));
    let more = (files.len() > MAX_NAMED).then(|| format!("and {} more", files.len() - MAX_NAMED));
    Vec::from_iter(named.chain(more)).join(", ")
}

pub(super) fn failure(path: &Path) -> impl Fn(std::io::Error) -> WriteError {
    move |cause| WriteError::Output { path: path.to_owned(), cause }
}
