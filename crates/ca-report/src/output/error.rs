//! What can go wrong in drawing or writing results.

use std::path::PathBuf;

pub(crate) type Result<T, E = WriteError> = std::result::Result<T, E>;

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
        /// What the system said, or what is in the way.
        cause: std::io::Error,
    },
}
