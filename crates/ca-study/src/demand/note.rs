//! Where a run's demand came from.

use std::fmt::{self, Display, Formatter};

use ca_core::Year;

use super::Projection;
use crate::Roughly;

/// Something about a run's demand. It displays as a sentence. Lists of zones are empty for the whole area.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum DemandNote {
    /// These zones follow a projection of the maps of this period.
    Projected(Vec<String>, Projection, (Year, Year)),
    /// In these zones urban land is regressed on the population of the past.
    Regressed(Vec<String>),
    /// The 80% range of new urban land in hectares, by back-tests of the projection, and whether the runs draw their
    /// demand from it.
    Range([f64; 2], bool),
    /// These zones have been losing urban land, so none is added.
    Shrinking(Vec<String>),
    /// In these zones the people need less urban land than there is, so none is added.
    FallingPopulation(Vec<String>),
    /// These zones have too little land for a projected or interpolated total.
    OutOfLand(Vec<String>),
    /// Figures are extrapolated after this year.
    Extrapolated(Year),
    /// Figures up to this year, the start, are not used.
    PastFigures(Year),
    /// Figures for classes that the scope does not simulate are not used.
    OutOfScope,
    /// Figures for single urban classes are met in sum.
    MetInSum,
    /// A validation was given the quantity observed in each zone.
    ObservedByZone,
    /// A validation was not given the observed quantity.
    NotObserved,
}

impl DemandNote {
    pub(crate) fn is_warning(&self) -> bool {
        matches!(self, Self::Shrinking(_) | Self::FallingPopulation(_) | Self::OutOfLand(_))
    }
}

impl Display for DemandNote {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Projected(zones, projection, (first, last)) => {
                let how = match projection {
                    Projection::Damped => "the damped recent growth",
                    Projection::Markov => "a Markov chain",
                    Projection::Trend => "the trend",
                };
                write!(f, "Demand{} follows {how} of the maps from {first} to {last}.", place(zones))
            }
            Self::Regressed(zones) => write!(
                f,
                "Demand{} follows a regression of urban land on the population of the past.",
                place(zones)
            ),
            Self::Range(hectares, is_drawn) => {
                let [low, high] = hectares.map(Roughly);
                let runs = if *is_drawn {
                    "The runs draw from that range"
                } else {
                    "The runs leave that doubt out, unless `vary_demand` is set"
                };
                write!(
                    f,
                    "Projected demand is uncertain: by back-tests, its 80% range is {low} to {high} hectares of new urban land. {runs}."
                )
            }
            Self::Shrinking(zones) => write!(
                f,
                "Urban land{} has been shrinking, so it is not projected to grow; check the maps, or give figures.",
                place(zones)
            ),
            Self::FallingPopulation(zones) => {
                write!(
                    f,
                    "The population{} needs less urban land than there is, so it builds nothing.",
                    place(zones)
                )
            }
            Self::OutOfLand(zones) => {
                write!(f, "Demand{} stops where no land is left that may change.", place(zones))
            }
            Self::Extrapolated(year) => {
                write!(
                    f,
                    "Demand is extrapolated after {year}: each total keeps the yearly change of its last period."
                )
            }
            Self::PastFigures(year) => {
                write!(f, "Demand for {year} or earlier is not used, as the forecast starts from that map.")
            }
            Self::OutOfScope => {
                f.write_str("Demand for classes that are not urban is not used; scope `all` meets it.")
            }
            Self::MetInSum => {
                f.write_str("The totals of the urban classes are met in sum; scope `all` meets each.")
            }
            Self::ObservedByZone => {
                f.write_str("Demand is what was observed in each zone, which gives away part of the place.")
            }
            Self::NotObserved => f.write_str(
                "Demand is forecast, not taken from the scored map, so quantity is scored as well as place.",
            ),
        }
    }
}

fn place(zones: &[String]) -> String {
    const MOST_NAMED: usize = 20;
    match zones.len() {
        0 => String::new(),
        1 => format!(" in zone {}", zones[0]),
        2..=MOST_NAMED => format!(" in zones {}", zones.join(", ")),
        count => format!(" in zones {} and {} more", zones[..MOST_NAMED].join(", "), count - MOST_NAMED),
    }
}
