//! What can go wrong, each with its remedy.

use crate::Year;

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a grid, a history or a simulation was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range.
    #[error("`{name}` is {value}, but must be {expected}")]
    Setting {
        /// The setting, as a study file spells it.
        name: String,
        /// The value given.
        value: String,
        /// The values that would do.
        expected: String,
    },

    /// An array does not have the shape of its grid.
    #[error(
        "{layer} has {} rows and {} columns, but {} and {} are needed; align it to the grid",
        found.0, found.1, expected.0, expected.1
    )]
    Shape {
        /// What the array holds.
        layer: String,
        /// Its rows and columns.
        found: (usize, usize),
        /// Those of the grid.
        expected: (usize, usize),
    },

    /// A map holds a class index that its legend lacks.
    #[error("{layer} holds class index {index}, but the legend has {classes} classes; use `Legend::encode`")]
    ClassIndex {
        /// Which map.
        layer: String,
        /// The index found.
        index: u8,
        /// The length of the legend.
        classes: usize,
    },

    /// A map holds a code that its legend lacks.
    #[error("{cells} cells have code {code}, which is not a listed class; add it to the legend")]
    UnknownCode {
        /// The lowest such code.
        code: i64,
        /// How many cells have it.
        cells: usize,
    },

    /// There is no map of the year asked for.
    #[error("there is no map of {year}; choose one of {available:?}")]
    NoMap {
        /// The year asked for.
        year: Year,
        /// The years that have a map.
        available: Vec<Year>,
    },

    /// A model needs a driver that the landscape lacks.
    #[error("driver `{name}` has no layer for {year} or earlier; add one, or fit the model without it")]
    NoDriver {
        /// The driver.
        name: String,
        /// The date it was needed for.
        year: Year,
    },

    /// Urban growth was asked of a legend with no urban class.
    #[error("no class is urban; give one `role = \"urban\"`, or use scope `all`")]
    NoUrbanClass,

    /// No allocation can meet the demand.
    #[error(
        "demand for `{class}`{} falls short by {shortfall} cells: {cause}",
        zone.as_ref().map(|zone| format!(" in zone {zone}")).unwrap_or_default()
    )]
    Demand {
        /// The class that cannot get its cells.
        class: String,
        /// The zone, if demand is by zone.
        zone: Option<String>,
        /// How many cells are lacking.
        shortfall: u64,
        /// The rule that blocks it, and what to relax.
        cause: String,
    },

    /// A model, rule or allocator returned something its trait forbids.
    #[error("the {part} broke its contract: {problem}")]
    Contract {
        /// `model`, `rule` or `allocator`.
        part: &'static str,
        /// What it returned, and what it should have.
        problem: String,
    },

    /// A model failed for a reason of its own.
    #[error(transparent)]
    Model(Box<dyn std::error::Error + Send + Sync>),

    /// The progress callback asked to stop.
    #[error("cancelled")]
    Cancelled,
}

impl Error {
    /// A setting called `name` has `value`, but must be `expected`.
    pub fn setting(name: &str, value: impl std::fmt::Display, expected: impl Into<String>) -> Self {
        Self::Setting { name: name.to_owned(), value: value.to_string(), expected: expected.into() }
    }
}
