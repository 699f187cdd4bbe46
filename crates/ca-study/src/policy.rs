//! Areas in which change is barred or weighted, and the years in which they are.

use std::ops::RangeInclusive;

use ca_core::{ClassSet, Error, Grid, Legend, Result, Role, Year, distance_to, row_major};
use ndarray::Array2;
use serde::Serialize;

/// An area whose cells may not change, or may not make some changes.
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
    /// The only `(from, to)` changes, by class index, that it stops. `None` stops all.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stops: Option<Vec<(u8, u8)>>,
    /// The year of the land-use map that it was made from, if any. A validation that starts earlier leaves it out.
    #[serde(skip)]
    pub known_from: Option<Year>,
}

impl Protected {
    /// An area that is always protected.
    pub fn new(name: impl Into<String>, cells: Array2<bool>) -> Self {
        Self { name: name.into(), cells, from: None, until: None, stops: None, known_from: None }
    }

    /// Stops only building in it, as beyond a growth boundary. Farmland there may still become forest.
    #[must_use]
    pub fn from_building(self, legend: &Legend) -> Self {
        let urban = legend.classes_of(Role::Urban);
        let others = (0..legend.classes().len() as u8).filter(|&class| !urban.contains(class));
        Self { stops: Some(others.flat_map(|from| urban.iter().map(move |to| (from, to))).collect()), ..self }
    }

    /// Protects it only `from` a first year, `until` a last one, or both.
    #[must_use]
    pub fn during(self, from: Option<Year>, until: Option<Year>) -> Self {
        Self { from, until, ..self }
    }
}

/// How an [`Incentive`] fades with the distance `d`, up to its radius.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Decay {
    /// `w = 1`.
    None,
    /// `w = 1 - d / radius`.
    #[default]
    Linear,
    /// `w = exp(-3 d / radius)`.
    Exponential,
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
    /// If the effect fades, the power of `factor` in each cell, from 0 to 1.
    #[serde(skip)]
    pub(crate) strength: Option<Array2<f32>>,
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
        Self {
            name: name.into(),
            cells,
            factor,
            strength: None,
            classes: Vec::new(),
            from: None,
            until: None,
        }
    }

    /// Extends it to `radius` metres around its cells, such as those of a station or a road. At a distance `d`,
    /// suitability is multiplied by `factor^w`, where `w` is given by `decay`.
    ///
    /// # Errors
    /// If the cells do not fit the grid, or `radius` is not 1 mm to 1,000 km.
    pub fn within(self, radius: f64, decay: Decay, grid: &Grid) -> Result<Self> {
        Error::check_range("radius", radius, 0.001..=1e6)?;
        let strength = distance_to(self.cells.view(), grid, |&inside| inside)?.mapv_into(|metres| {
            match (f64::from(metres) / radius, decay) {
                (1.0.., _) => 0.0,
                (_, Decay::None) => 1.0,
                (share, Decay::Linear) => 1.0 - share as f32,
                (share, Decay::Exponential) => (-3.0 * share).exp() as f32,
            }
        });
        Ok(Self { cells: strength.mapv(|strength| strength > 0.0), strength: Some(strength), ..self })
    }

    /// Gives the factor of a cell, counted along the rows.
    pub(crate) fn factors(&self) -> impl Fn(usize) -> f32 + Sync + '_ {
        let cells = row_major(self.cells.view());
        let strength = self.strength.as_ref().map(|strength| row_major(strength.view()));
        move |cell| match (cells[cell], &strength) {
            (false, _) => 1.0,
            (true, None) => self.factor,
            (true, Some(strength)) => self.factor.powf(strength[cell]),
        }
    }

    /// Applies it only `from` a first year, `until` a last one, or both.
    #[must_use]
    pub fn during(self, from: Option<Year>, until: Option<Year>) -> Self {
        Self { from, until, ..self }
    }

    /// Whether it scales the suitability for a target of these classes.
    pub(crate) fn is_for(&self, target: &ClassSet, legend: &Legend) -> bool {
        let is_urban = |class: u8| legend.classes()[usize::from(class)].role == Role::Urban;
        target.iter().any(|class| {
            if self.classes.is_empty() { is_urban(class) } else { self.classes.contains(&class) }
        })
    }
}

/// Whether the years `from` to `until` affect any of the change between the maps of `period`.
pub(crate) fn overlaps(from: Option<Year>, until: Option<Year>, period: (Year, Year)) -> bool {
    from.is_none_or(|year| year <= period.1) && until.is_none_or(|year| year > period.0)
}
