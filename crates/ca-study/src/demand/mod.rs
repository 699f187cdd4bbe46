//! How much land each class is to have, by date and zone.

mod figures;
mod note;
mod past;
mod population;
mod rates;
mod trajectory;
mod zone;

use ca_core::Year;
pub use note::DemandNote;
pub(crate) use past::{MappedPast, PastLand};
pub(crate) use rates::cross_table_outside;
use serde::Serialize;
pub(crate) use trajectory::{Goals, Pattern, Trajectory, reachable_totals};

/// The standard deviation, in back-tests, of the logarithm of the real urban gain over the projected one.
pub(crate) const PROJECTION_ERROR: f64 = 0.45;

/// How the past is carried forward, where no [`Total`] says otherwise.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Projection {
    /// Urban land keeps its yearly gain, with recent years counting most, and less of it where that is over 3% a year.
    /// Other classes share the rest as in [`Projection::Markov`]. It did best in back-tests.
    #[default]
    Damped,
    /// Each class keeps its past yearly rates of the changes that are allowed: a [`Markov`](ca_core::Markov) chain.
    Markov,
    /// Urban land keeps the slope of the least-squares line through its past totals, or through its allowed gains if
    /// that is less.
    Trend,
}

/// What a [`Total`] counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Amount {
    /// Cells of the grid.
    Cells(f64),
    /// Land, in square metres.
    SquareMetres(f64),
    /// People, who each need [`DemandSettings::land_per_person`]. If that is not set and figures give the people of
    /// earlier maps too, urban land is regressed on those, as in FUTURES (Meentemeyer et al. 2013). If they need less than there is, nothing is built.
    People(f64),
}

/// The total, not the gain, that some classes are to have at a date.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Total {
    /// The date.
    pub year: Year,
    /// The zone's position in [`Zones::names`](ca_core::Zones::names), or `None` for the whole area.
    pub zone: Option<u16>,
    /// Class indices. Several classes share the total in proportion to their size.
    pub classes: Vec<u8>,
    /// The total.
    pub amount: Amount,
}

/// The demand of a forecast. The default is a damped projection over the whole area and all its maps.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct DemandSettings {
    /// Totals that are met exactly. Between their dates and beyond the last, totals lie on straight lines as far as land allows.
    /// Either all are for zones, or none is.
    pub figures: Vec<Total>,
    /// What gives the totals of a zone that has no figure.
    pub projection: Projection,
    /// The first year that the projection learns from. By default, that of the first map.
    pub since: Option<Year>,
    /// Whether each zone is projected by itself. Figures for zones imply it.
    pub by_zone: bool,
    /// Square metres of urban land for each person. By default it comes from a regression of urban land on the
    /// populations of earlier maps or, failing that, is as at the start.
    pub land_per_person: Option<f64>,
    /// The factor, 0 to 100, of the urban gain that figures or the projection give. 1.2 is growth that is 20% faster.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pace: Option<f64>,
    /// Factors, 0 to 100, of the rates of transitions, as `(from, to, factor)` by class index. 0.3 is 70% less. Projected
    /// totals follow them; totals from figures stay, and other transitions make up the difference.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rates: Vec<(u8, u8, f64)>,
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
}

impl DemandSettings {
    pub(crate) fn is_by_zone(&self) -> bool {
        self.by_zone || self.figures.iter().any(|figure| figure.zone.is_some())
    }
}
