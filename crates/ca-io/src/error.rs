//! What can go wrong with a file, each with its remedy.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file could not be read, aligned or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The system would not open the file.
    #[error("cannot read {}: {cause}; check the path", path.display())]
    Open {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: std::io::Error,
    },

    /// The file could not be written. An earlier file of that name is untouched.
    #[error("cannot write {}: {cause}; check that the folder exists and has room", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system or the encoder said.
        cause: String,
    },

    /// The file breaks the rules of its format.
    #[error("{} is damaged or cut off ({cause}); copy or export it again", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// The first fault met.
        cause: String,
    },

    /// The file is sound, but of a kind or size that is not read.
    #[error("{} {problem}", path.display())]
    Unsupported {
        /// The file.
        path: PathBuf,
        /// What it is, and what to save it as.
        problem: String,
    },

    /// The file lacks a band, field or value that was asked for, or holds one that makes no sense there.
    #[error("{} {problem}", path.display())]
    Content {
        /// The file.
        path: PathBuf,
        /// What it holds, and the remedy.
        problem: String,
    },

    /// The file does not lie on the grid it is needed on.
    #[error("{} {problem}", path.display())]
    Misaligned {
        /// The file.
        path: PathBuf,
        /// The property that differs, both values and the remedy.
        problem: String,
    },

    /// A coordinate system was not understood.
    #[error("`{text}` is not a known coordinate system; give an EPSG code such as \"EPSG:4326\", or WKT")]
    Crs {
        /// The text given.
        text: String,
    },

    /// An array, grid or legend was refused.
    #[error(transparent)]
    Core(#[from] ca_core::Error),
}

impl Error {
    pub(crate) fn open(path: &Path, cause: std::io::Error) -> Self {
        Self::Open { path: path.to_owned(), cause }
    }

    pub(crate) fn write(path: &Path, cause: impl Display) -> Self {
        Self::Write { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn damaged(path: &Path, cause: impl Display) -> Self {
        Self::Damaged { path: path.to_owned(), cause: cause.to_string() }
    }

    pub(crate) fn unsupported(path: &Path, problem: impl Into<String>) -> Self {
        Self::Unsupported { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn content(path: &Path, problem: impl Into<String>) -> Self {
        Self::Content { path: path.to_owned(), problem: problem.into() }
    }

    pub(crate) fn misaligned(path: &Path, problem: impl Into<String>) -> Self {
        Self::Misaligned { path: path.to_owned(), problem: problem.into() }
    }
}
