//! Areas in which change is barred or weighted, and the years in which they are.

use std::ops::RangeInclusive;

use ca_core::Year;
use ndarray::Array2;
use serde::Serialize;

/// An area whose cells may not change.
///
/// ```
/// let north = ndarray::Array2::from_shape_fn((64, 64), |(row, _)| row < 32);
/// assert_eq!(ca_study::Protected::new("green belt", north).during(Some(2025), None).from, Some(2025));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Protected {
    /// Its name in reports.
    pub name: String,
    /// True for its cells, indexed `(row, column)`.
    #[serde(skip)]
    pub cells: Array2<bool>,
    /// The first year of protection, if there is one.
    pub from: Option<Year>,
    /// The last year of protection, if there is one.
    pub until: Option<Year>,
    /// The year of the land-use map that it was made from, if any. A validation that starts earlier leaves it out.
    #[serde(skip)]
    pub known_from: Option<Year>,
}

impl Protected {
    /// An area that is always protected.
    pub fn new(name: impl Into<String>, cells: Array2<bool>) -> Self {
        Self { name: name.into(), cells, from: None, until: None, known_from: None }
    }

    /// Protects it only `from` a first year, `until` a last one, or both.
    #[must_use]
    pub fn during(self, from: Option<Year>, until: Option<Year>) -> Self {
        Self { from, until, ..self }
    }
}

/// An area in which suitability is scaled, to draw change in or to keep it away.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Incentive {
    /// Its name in reports.
    pub name: String,
    /// True for its cells, indexed `(row, column)`.
    #[serde(skip)]
    pub cells: Array2<bool>,
    /// What suitability is multiplied by, within [`Incentive::FACTORS`]. Where areas overlap, their factors multiply.
    pub factor: f32,
    /// The indices of the classes whose suitability is scaled. With none, that of all urban classes is.
    pub classes: Vec<u8>,
    /// The first year whose change it affects, if there is one.
    pub from: Option<Year>,
    /// The last such year, if there is one.
    pub until: Option<Year>,
}

impl Incentive {
    /// The factors that may be set.
    pub const FACTORS: RangeInclusive<f32> = 0.001..=1000.0;

    /// An area in which suitability for urban land is always multiplied by `factor`.
    pub fn new(name: impl Into<String>, cells: Array2<bool>, factor: f32) -> Self {
        Self { name: name.into(), cells, factor, classes: Vec::new(), from: None, until: None }
    }

    /// Applies it only `from` a first year, `until` a last one, or both.
    #[must_use]
    pub fn during(self, from: Option<Year>, until: Option<Year>) -> Self {
        Self { from, until, ..self }
    }

    /// Whether it scales the suitability for a target of these classes.
    pub(crate) fn is_for(&self, target: &ca_core::ClassSet, legend: &ca_core::Legend) -> bool {
        let is_urban = |class: u8| legend.classes()[usize::from(class)].role == ca_core::Role::Urban;
        target.iter().any(|class| {
            if self.classes.is_empty() { is_urban(class) } else { self.classes.contains(&class) }
        })
    }
}

/// Whether the years `from` to `until` affect any of the change between the maps of `period`.
pub(crate) fn overlaps(from: Option<Year>, until: Option<Year>, period: (Year, Year)) -> bool {
    from.is_none_or(|year| year <= period.1) && until.is_none_or(|year| year > period.0)
}
