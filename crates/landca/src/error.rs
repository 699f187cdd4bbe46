//! What can stop a run.

use crate::StudyError;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a run failed. Earlier outputs are left as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The study file, or a file that it lists, is wrong.
    #[error(transparent)]
    Study(#[from] StudyError),

    /// A setting is out of range, demand cannot be met, a model failed, or the run was cancelled. A fault in one of
    /// landca's own models, such as training that diverged, is a [`ca_core::Error::Model`] that downcasts to
    /// [`ca_models::Error`].
    #[error(transparent)]
    Core(#[from] ca_core::Error),

    /// A raster could not be read or written.
    #[error(transparent)]
    Io(#[from] ca_io::Error),

    /// Results could not be written.
    #[error(transparent)]
    Output(#[from] ca_report::WriteError),
}

impl From<ca_models::Error> for Error {
    fn from(error: ca_models::Error) -> Self {
        Self::Core(error.into())
    }
}
