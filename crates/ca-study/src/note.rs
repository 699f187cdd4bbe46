//! What a run or a check has to tell its user.

use std::fmt::{self, Display, Formatter};

use ca_core::{Driver, FitNote, History, Year};
use serde::{Serialize, Serializer};

use crate::{DemandGap, DemandNote, DriverDoubt, MapDoubt, Roughly, Suspect, grouped};

/// Something that was assumed, left out or found doubtful. It displays, and serialises, as a sentence.
///
/// ```
/// let note = ca_study::Note::LateDrivers(vec!["metro".into()], 2010);
/// assert!(note.is_warning() && note.to_string().contains("`metro`"));
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Note {
    /// From fitting the model.
    Fit(FitNote),
    /// On where the demand came from.
    Demand(DemandNote),
    /// On maps that may not show real change.
    Maps(MapDoubt),
    /// On the driver of this name.
    Driver(String, DriverDoubt),
    /// These drivers have no date.
    UndatedDrivers(Vec<String>),
    /// These drivers have no layer by this year, and were dropped.
    LateDrivers(Vec<String>, Year),
    /// The protected area of this name was not known at the start of a validation, and was left out.
    LateArea(String),
    /// This layer seems to know the change of this period.
    Suspect(Suspect, (Year, Year)),
    /// This share, 0 to 1, of the real urban growth of this period was on land that may not be built on.
    BarredGrowth(f64, (Year, Year)),
    /// Each of these drivers lies outside the range learned from, in so many cells.
    Extrapolation(Vec<(String, u64)>),
    /// These drivers lie outside that range on these shares, 0 to 1, of the land that may change and of that which does.
    WideExtrapolation(Vec<String>, [f64; 2]),
    /// A scenario moves the first number of cells, where the baseline changes the second, for these reasons.
    LittleEffect([u64; 2], Vec<String>),
    /// The class of this name falls from the first to the second number of hectares.
    Depleted(String, [f64; 2]),
    /// The allocator left demand unmet, or went past it.
    Unmet(DemandGap),
    /// To meet demand, land that is protected later was used first.
    ProtectedLandFirst,
    /// It cannot be told which years the suitability was made from.
    MadeElsewhere,
    /// The model's scores are not probabilities.
    NotCalibrated,
    /// The start that was set for the calibration period is not used, as the protocol learns from the scored one.
    CalibrationNotUsed,
    /// With no earlier period, patch sizes come from the scored one.
    PatchesFromScoredPeriod,
    /// With no earlier period, the pattern of change comes from the scored one.
    PatternFromScoredPeriod,
    /// Spatial blocks of these rows and columns were held out, with a gap of so many cells.
    SpatialBlocks((usize, usize), usize),
    /// A note that holds only for the scenario or method of this name.
    Of(String, Box<Note>),
}

impl Note {
    /// Whether it may mean that the result is not what the user takes it for.
    pub fn is_warning(&self) -> bool {
        match self {
            Self::Fit(note) => note.is_warning(),
            Self::Demand(note) => note.is_warning(),
            Self::Of(_, note) => note.is_warning(),
            Self::BarredGrowth(share, _) => *share >= 0.05,
            Self::UndatedDrivers(_) | Self::NotCalibrated | Self::SpatialBlocks(..) => false,
            Self::PatchesFromScoredPeriod | Self::PatternFromScoredPeriod | Self::LateArea(_) => false,
            _ => true,
        }
    }

    /// Whether it says that a scenario cannot be taken at face value.
    pub(crate) fn is_on_effect(&self) -> bool {
        match self {
            Self::Of(_, note) => note.is_on_effect(),
            note => matches!(note, Self::WideExtrapolation(..) | Self::LittleEffect(..)),
        }
    }

    /// On the drivers that are taken as known in `year`, and on those that are not yet.
    pub(crate) fn on_drivers(history: &History, year: Year) -> Vec<Self> {
        let names = |test: &dyn Fn(&Driver) -> bool| {
            let chosen = history.drivers().iter().filter(|driver| test(driver));
            Some(Vec::from_iter(chosen.map(|driver| driver.name().to_owned())))
                .filter(|names| !names.is_empty())
        };
        let undated = names(&|driver| driver.at(Year::MIN).is_some()).map(Self::UndatedDrivers);
        let late = names(&|driver| driver.at(year).is_none()).map(|names| Self::LateDrivers(names, year));
        undated.into_iter().chain(late).collect()
    }
}

impl Display for Note {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fit(note) => note.fmt(f),
            Self::Demand(note) => note.fmt(f),
            Self::Maps(doubt) => doubt.fmt(f),
            Self::Unmet(gap) => gap.fmt(f),
            Self::Driver(name, doubt) => write!(f, "Driver `{name}` {doubt}."),
            Self::Of(name, note) => match **note {
                // Each scenario has a range, and only the baseline's is explained.
                Self::Demand(DemandNote::Range(hectares, _)) => {
                    let [low, high] = hectares.map(Roughly);
                    write!(f, "{name}: the 80% range of demand is {low} to {high} hectares of new urban land.")
                }
                _ => write!(f, "{name}: {note}"),
            },
            Self::UndatedDrivers(names) => {
                write!(f, "Undated drivers are assumed known at every date: `{}`.", names.join("`, `"))
            }
            Self::LateDrivers(names, year) => {
                write!(f, "Drivers with no layer by {year} were dropped: `{}`.", names.join("`, `"))
            }
            Self::LateArea(name) => write!(f, "Protected area `{name}` was left out: it is made from a later map."),
            Self::Suspect(suspect, (from, to)) => write!(
                f,
                "The change of {from} to {to} is predicted suspiciously well by {suspect}. If that was made after \
                 {from}, it knows the answer: date it or remove it."
            ),
            Self::BarredGrowth(share, (from, to)) => write!(
                f,
                "{:.0}% of the real urban growth of {from} to {to} fell on land that this study lets no model build \
                 on, such as water or protected land. A validation counts it as missed and a projection leaves it \
                 out, so check the roles of the classes and the changes allowed.",
                100.0 * share
            ),
            Self::Extrapolation(drivers) => {
                let ending = |cells| if cells == 1 { "" } else { "s" };
                let drivers: Vec<_> =
                    drivers.iter().map(|(name, cells)| format!("`{name}` in {cells} cell{}", ending(*cells))).collect();
                write!(f, "Drivers lie outside the range that the model learned from: {}.", drivers.join(", "))
            }
            Self::WideExtrapolation(drivers, [open, changed]) => write!(
                f,
                "The model is guessing on {:.0}% of the land that may change, and {:.0}% of that which does: there `{}` has \
                 values that it never learned from. Check that the later layer has the units of the earlier.",
                100.0 * open,
                100.0 * changed,
                drivers.join("` or `")
            ),
            Self::LittleEffect([moved, changed], reasons) => {
                let why = if reasons.is_empty() { "it sets nothing that bears on the cells that change".into() } else { reasons.join("; ") };
                write!(f, "This scenario does almost nothing. It moves {moved} of the {changed} cells that change: {why}.")
            }
            Self::Depleted(class, [before, after]) => write!(
                f,
                "`{class}` falls from {} to {} hectares. Check that the demand is plausible, and protect any of it \
                 that will be kept.",
                grouped(*before, 0),
                grouped(*after, 0)
            ),
            Self::ProtectedLandFirst => f.write_str(
                "The demand fits only if land is used before it becomes protected, so that land was taken first, by rank.",
            ),
            Self::CalibrationNotUsed => f.write_str("`calibrate_from` is not used, as this protocol learns from the scored period."),
Self::MadeElsewhere => {
                f.write_str("This suitability was made elsewhere, so landca cannot tell which years it saw.")
            }
            Self::NotCalibrated => {
                f.write_str("This model's scores are only a ranking, so each rank is given the probability that it has had in other cities.")
            }
            Self::PatchesFromScoredPeriod => {
                f.write_str("With no earlier period, the sizes of new patches come from the scored one.")
            }
            Self::PatternFromScoredPeriod => {
                f.write_str("With no earlier period, how much goes from each class to each other comes from the scored one.")
            }
            Self::SpatialBlocks((rows, cols), gap) => write!(
                f,
                "With no map before the start, blocks of {cols} by {rows} cells were each predicted by a fit on the \
                 others, {gap} cells clear of them."
            ),
        }
    }
}

impl Serialize for Note {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
