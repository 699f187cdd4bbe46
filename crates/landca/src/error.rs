//! What can stop a run.

use std::path::PathBuf;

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

    /// A setting is out of range, demand cannot be met, a model failed, or the run was cancelled.
    #[error(transparent)]
    Core(#[from] ca_core::Error),

    /// A forecast's demand cannot be met, or one of its settings is wrong.
    #[error("{}from {from} to {to}, {cause}", name.as_ref().map(|name| format!("in scenario `{name}`, ")).unwrap_or_default())]
    Scenario {
        /// The scenario, if there are several.
        name: Option<String>,
        /// The start of the period in which it fails.
        from: ca_core::Year,
        /// The end of that period.
        to: ca_core::Year,
        /// The class, zone and rule, or the setting.
        cause: Box<ca_core::Error>,
    },

    /// A raster could not be read or written.
    #[error(transparent)]
    Io(#[from] ca_io::Error),

    /// The output folder could not be written to.
    #[error("cannot write {}: {cause}; choose another output folder", path.display())]
    Output {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },
}

impl Error {
    /// The cause, if it lies in one of landca's own models, such as too few dates or no change to learn from.
    pub fn as_model(&self) -> Option<&ca_models::Error> {
        if let Self::Core(ca_core::Error::Model(cause)) = self { cause.downcast_ref() } else { None }
    }
}

impl From<ca_models::Error> for Error {
    fn from(error: ca_models::Error) -> Self {
        Self::Core(error.into())
    }
}
