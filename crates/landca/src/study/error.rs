//! What can be wrong with a study.

use std::fmt::Display;
use std::path::PathBuf;

/// Why a study could not be opened or drafted.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum StudyError {
    /// The study file is not TOML.
    #[error("{} is not valid TOML: {cause}", path.display())]
    Syntax {
        /// The study file.
        path: PathBuf,
        /// The line, and what is wrong on it.
        cause: String,
    },

    /// A key is not one that its table takes.
    #[error("{section}: unknown key `{key}`; {remedy}")]
    UnknownKey {
        /// The table, such as ``driver `roads` ``.
        section: String,
        /// The key found.
        key: String,
        /// The known key of which it could be a misspelling, or else the known keys.
        remedy: String,
    },

    /// A setting is missing or wrong, or a layer holds what it should not.
    #[error("{section}: {problem}")]
    Invalid {
        /// The table or layer.
        section: String,
        /// The value, and the remedy.
        problem: String,
    },

    /// A map holds a code that is neither a class nor nodata.
    #[error(
        "the map of {year}: {cells} cells of {file} have code {code}, which is not a listed class; under \
         [classes] add the line `{code} = \"name\"`, or at the top `nodata = {code}`"
    )]
    UnknownCode {
        /// The map's year.
        year: ca_core::Year,
        /// Its file, as the study writes it.
        file: String,
        /// The code.
        code: i64,
        /// How many cells have it.
        cells: u64,
    },

    /// A file could not be read or aligned.
    #[error("{section}: {cause}")]
    File {
        /// What the file is for.
        section: String,
        /// Why it failed.
        cause: ca_io::Error,
    },

    /// Two or more of the above, one to a line.
    #[error("the study has {} problems:{}", .0.len(), .0.iter().map(|p| format!("\n- {p}")).collect::<String>())]
    Several(Vec<StudyError>),
}

impl StudyError {
    pub(crate) fn invalid(section: &str, problem: impl Display) -> Self {
        Self::Invalid { section: section.to_owned(), problem: problem.to_string() }
    }

    /// Each problem by itself.
    pub(crate) fn into_problems(self) -> Vec<Self> {
        match self {
            Self::Several(problems) => problems,
            problem => vec![problem],
        }
    }
}

pub(crate) type Result<T, E = StudyError> = std::result::Result<T, E>;

/// Says what a failed file was for.
pub(crate) trait Within<T> {
    fn within(self, section: &str) -> Result<T>;
}

impl<T, E: Into<ca_io::Error>> Within<T> for Result<T, E> {
    fn within(self, section: &str) -> Result<T> {
        self.map_err(|cause| StudyError::File { section: section.to_owned(), cause: cause.into() })
    }
}

/// Problems gathered so that the user sees them all at once.
#[derive(Debug, Default)]
pub(crate) struct Problems(pub(crate) Vec<StudyError>);

impl Problems {
    pub(crate) fn add(&mut self, error: StudyError) {
        self.0.extend(error.into_problems());
    }

    /// The value, or else `None` with the problem noted.
    pub(crate) fn keep<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.add(error)).ok()
    }

    pub(crate) fn into_error(mut self) -> StudyError {
        if self.0.len() == 1 { self.0.remove(0) } else { StudyError::Several(self.0) }
    }

    pub(crate) fn into_result(self) -> Result<()> {
        if self.0.is_empty() { Ok(()) } else { Err(self.into_error()) }
    }
}
