//! What can go wrong, each with its remedy.

use crate::{Scope, Task, Year};

/// A result whose error is this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a grid, a history or a simulation was refused.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A setting is outside its range.
    #[error("`{name}` is {value}, but must be {expected}")]
    Setting {
        /// The setting.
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

    /// A setting was given that the other settings leave without effect.
    #[error("`{name}` has no effect {reason}; remove it, or change that")]
    NoEffect {
        /// The setting.
        name: String,
        /// What makes it so, starting with a word such as "with" or "unless".
        reason: String,
    },

    /// The calibration period shows too little to learn from.
    #[error(
    "there is no change to learn from: from {} to {}, {changed} cells {} and {stayed} did not, and at least {} of \
     each are needed; check the maps and class roles, or calibrate on other years",
    period.0, period.1, if *scope == Scope::Urban { "became urban" } else { "changed class" }, Task::FEWEST_CELLS
)]
    NoChange {
        /// The first and last year of the period.
        period: (Year, Year),
        /// The change that was looked for.
        scope: Scope,
        /// Cells that changed.
        changed: usize,
        /// Cells that could have changed and did not.
        stayed: usize,
    },

    /// A model that reads a sequence of dates has too few.
    #[error(
        "the model needs {needed} maps up to {year}, but there are only {found:?}; add earlier maps, start later or \
     choose another model"
    )]
    TooFewDates {
        /// How many maps it needs.
        needed: usize,
        /// The latest year it may use.
        year: Year,
        /// The years that have a map.
        found: Vec<Year>,
    },

    /// A model needs a driver that the landscape lacks.
    #[error("driver `{name}` has no layer for {year} or earlier; add one, or fit the model without it")]
    NoDriver {
        /// The driver.
        name: String,
        /// The date it was needed for.
        year: Year,
    },

    /// A model file cannot be used.
    #[error("not a usable landca model: {0}; fit the model again")]
    DamagedModel(String),

    /// A model file is from a later release.
    #[error("the model file has format version {found}, but this landca reads up to {known}; upgrade landca")]
    ModelVersion {
        /// The file's version.
        found: u32,
        /// The latest that this release reads.
        known: u32,
    },

    /// A model file holds a [`StoredModel`](crate::StoredModel) of this kind, and was read as something else.
    #[error(
        "the file holds `{0}`, a model whose code is in the program that stored it; load it there with \
         `StoredModel::from_bytes` and that model's type"
    )]
    OwnModel(String),

    /// A model file holds one of landca's models, and was read as a [`StoredModel`](crate::StoredModel).
    #[error(
        "the file holds one of landca's own models; load it with `FittedModel::from_bytes` of `ca-models`"
    )]
    BuiltInModel,

    /// A map has a class that a stored model never saw.
    #[error(
        "the model was fitted on the classes {fitted:?}, and none is like `{class}`; give that class one of those names"
    )]
    UnknownClass {
        /// The class in the map.
        class: String,
        /// The names of the model's classes.
        fitted: Vec<String>,
    },

    /// Urban growth was asked of a legend with no urban class.
    #[error("no class is urban; give one the role `urban`, or use scope `all`")]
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

    /// A scenario's demand cannot be met, or one of its settings is wrong.
    #[error("{}from {from} to {to}, {cause}", name.as_ref().map(|name| format!("in scenario `{name}`, ")).unwrap_or_default())]
    Scenario {
        /// The scenario, if there are several.
        name: Option<String>,
        /// The start of the period in which it fails.
        from: Year,
        /// The end of that period.
        to: Year,
        /// The class, zone and rule, or the setting.
        cause: Box<Error>,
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

    /// Checks that the setting called `name` is within `range`. NaN is in none.
    ///
    /// # Errors
    /// [`Error::Setting`] if it is not.
    pub fn check_range<T: PartialOrd + std::fmt::Display>(
        name: &str,
        value: T,
        range: std::ops::RangeInclusive<T>,
    ) -> Result<()> {
        if range.contains(&value) {
            return Ok(());
        }
        Err(Self::setting(name, value, format!("from {} to {}", range.start(), range.end())))
    }
}
