//! What can go wrong in fitting, storing or running a model.

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be set up, fitted, read or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is out of range or has no effect, data are missing, a file is damaged, or the work was cancelled.
    #[error(transparent)]
    Core(#[from] ca_core::Error),

    /// A name is not one of those known.
    #[error("there is no {what} `{name}`; {}", ca_core::suggest_name(name, known.iter().map(String::as_str)))]
    Unknown {
        /// What it should have named.
        what: String,
        /// The name given.
        name: String,
        /// Every known name.
        known: Vec<String>,
    },

    /// A setting's value is of the wrong type.
    #[error("`{name}` cannot be {value}: {cause}")]
    Value {
        /// The setting.
        name: String,
        /// The value given.
        value: String,
        /// What was expected.
        cause: String,
    },

    /// The loss stopped being a finite number.
    #[error("training {part} diverged; set `learning_rate` below {learning_rate}")]
    Diverged {
        /// The part being trained.
        part: String,
        /// The rate that was too high.
        learning_rate: f64,
    },

    /// The backend asked for cannot be used.
    #[error("device `{device}` is not available: {cause}")]
    NoDevice {
        /// The backend.
        device: &'static str,
        /// What is missing, and how to get it.
        cause: String,
    },

    /// The backend failed while running.
    #[error("the backend failed: {0}; try device `cpu`")]
    Backend(String),

    /// A file holds pretrained weights, and was read as a fitted model.
    #[error("the file holds pretrained weights; load it with `Pretrained::from_bytes`")]
    IsPretrained,

    /// A file holds another model, and was read as pretrained weights.
    #[error("the file holds a model that was fitted to one place, and not pretrained weights")]
    NotPretrained,

    /// One of the cities to train on cannot be used.
    #[error("{name}: {cause}")]
    City {
        /// Its name.
        name: String,
        /// What is wrong with it.
        cause: Box<Error>,
    },

    /// Several settings are wrong.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Several(Vec<ca_core::Error>),
}

impl Error {
    /// `name` is not among the `known` names of a `what`.
    pub fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Self {
        let known = known.into_iter().map(|known| known.as_ref().to_owned()).collect();
        Self::Unknown { what: what.to_owned(), name: name.to_owned(), known }
    }

    pub(crate) fn damaged_unless(sound: bool, cause: &str) -> Result<()> {
        if sound { Ok(()) } else { Err(ca_core::Error::DamagedModel(cause.to_owned()).into()) }
    }

    pub(crate) fn unless_none(mut problems: Vec<ca_core::Error>) -> Result<()> {
        match problems.len() {
            0 => Ok(()),
            1 => Err(problems.remove(0).into()),
            _ => Err(Self::Several(problems)),
        }
    }
}

impl From<Error> for ca_core::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Core(error) => error,
            other => Self::Model(Box::new(other)),
        }
    }
}
