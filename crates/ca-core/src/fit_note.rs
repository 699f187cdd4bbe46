//! What a learner has to tell of a fit.

use serde::Serialize;

use crate::Year;

/// Something that happened while a model was fitted. It displays as a sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FitNote {
    /// A driver was left out, as it was not yet known when calibration starts.
    DriverDropped {
        /// Its name.
        driver: String,
        /// The year that it was needed for.
        year: Year,
    },
    /// The learner chose to do without the driver of this name.
    DriverNotSelected(String),
    /// Fewer cells exist than the sample asked for.
    FewSamples {
        /// The first and last year of the period.
        period: (Year, Year),
        /// The changed and the unchanged cells asked for.
        asked: [usize; 2],
        /// Those drawn.
        drawn: [usize; 2],
    },
    /// The periods whose change was learned, if they are not just the calibration period.
    Periods(Vec<(Year, Year)>),
    /// The sequence of maps that was read.
    Sequence {
        /// Their years.
        inputs: Vec<Year>,
        /// The year up to which change was learned.
        outcome: Year,
    },
    /// The weights in log odds of the parts of an ensemble.
    Weights {
        /// The target that they are for.
        target: String,
        /// Each part's name and weight.
        parts: Vec<(String, f32)>,
        /// Whether they come from a back-test on an earlier period, as well as from held-out blocks.
        is_back_tested: bool,
    },
    /// A note on one of several fits of a cross-validation, numbered from 1.
    Fold(usize, Box<FitNote>),
    /// The model was read from this file, and not trained.
    Stored(String),
    /// The sides, in metres, of the cells that the model was fitted on and of those that it is run on differ.
    OtherCellSize([f64; 2]),
    /// A class has the code of one that the model was fitted on, but the name of none.
    ClassMatchedByCode {
        /// The class in the map.
        class: String,
        /// The class that the model takes it for.
        fitted: String,
    },
    /// Pretrained weights were trained on maps of this place up to this year, which is after the start.
    SeenLater(String, Year),
    /// The main pretrained weights saw this place up to this year, so others that never saw it were used.
    HeldOut(String, Year),
    /// Every set of pretrained weights saw this place up to this year, so the model does without them.
    PretrainedLeftOut(String, Year),
    /// Cells of this side are outside the range, in metres, that pretrained weights learned from.
    UntrainedCellSize(f64, [f64; 2]),
    /// A sentence from a learner of one's own.
    Other(String),
}

impl FitNote {
    /// Whether the fit is less than what was asked for.
    pub fn is_warning(&self) -> bool {
        match self {
            Self::Fold(_, note) => note.is_warning(),
            _ => matches!(
                self,
                Self::DriverDropped { .. }
                    | Self::OtherCellSize(_)
                    | Self::SeenLater(..)
                    | Self::UntrainedCellSize(..)
                    | Self::ClassMatchedByCode { .. }
            ),
        }
    }
}

impl std::fmt::Display for FitNote {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::DriverDropped { driver, year } => {
                write!(
                    f,
                    "Driver `{driver}` was dropped: it has no layer for {year}, when calibration starts."
                )
            }
            Self::DriverNotSelected(driver) => write!(f, "The search for drivers left out `{driver}`."),
            Self::FewSamples { period: (from, to), asked, drawn } => write!(
                f,
                "{} changed and {} unchanged cells were asked for, but {from} to {to} gives {} and {}; where there \
                 are too few, all were taken.",
                asked[0], asked[1], drawn[0], drawn[1]
            ),
            Self::Periods(periods) => {
                let periods: Vec<_> = periods.iter().map(|(from, to)| format!("{from} to {to}")).collect();
                write!(f, "The model learned from the change of {}.", periods.join(", "))
            }
            Self::Sequence { inputs, outcome } => {
                write!(f, "The model read the maps of {inputs:?} to learn the change up to {outcome}.")
            }
            Self::Weights { target, parts, is_back_tested } => {
                let parts: Vec<_> =
                    parts.iter().map(|(part, weight)| format!("{part} {weight:.2}")).collect();
                let earlier = if *is_back_tested { " and a back-test on an earlier period" } else { "" };
                write!(f, "For {target}, held-out blocks{earlier} weighted {}.", parts.join(", "))
            }
            Self::Fold(fold, note) => write!(f, "Fold {fold}: {note}"),
            Self::Stored(file) => write!(f, "The model was read from {file}, and not trained."),
            Self::OtherCellSize([fitted, now]) => write!(
                f,
                "The model was fitted on cells of {fitted:.0} m, and these are {now:.0} m, so its windows cover other \
                 distances."
            ),
            Self::ClassMatchedByCode { class, fitted } => write!(
                f,
                "The model knows no class `{class}`, and takes it for `{fitted}`, which had its code. If that is right, \
                 give it that name."
            ),
            Self::SeenLater(place, year) => write!(
                f,
                "The pretrained weights saw {place} up to {year}, so a score there before then is in-sample."
            ),
            Self::HeldOut(place, year) => write!(
                f,
                "The main pretrained weights saw {place} up to {year}, which would make this run in-sample, so weights \
                 trained without that place were used."
            ),
            Self::PretrainedLeftOut(place, year) => write!(
                f,
                "The pretrained weights saw {place} up to {year}, which would make this run in-sample, so they were left out."
            ),
            Self::UntrainedCellSize(size, [least, most]) => write!(
                f,
                "The pretrained weights know cells of {least:.0} to {most:.0} m, and take these of {size:.0} m for the nearer \
                 of those. Resample the maps into that range, or check the result against the null models."
            ),
            Self::Other(sentence) => f.write_str(sentence),
        }
    }
}

impl<S: Into<String>> From<S> for FitNote {
    fn from(sentence: S) -> Self {
        Self::Other(sentence.into())
    }
}
