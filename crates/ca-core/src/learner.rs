//! From a history to a fitted model.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{
    Error, FitNote, History, Progress, Result, Scope, SuitabilityModel, Transitions, Year, row_major,
};

/// Something that fits a [`SuitabilityModel`].
pub trait Learner: Send + Sync {
    /// Learns from the task's history.
    ///
    /// # Errors
    /// If a setting is bad, there is nothing to learn from, or `progress` cancels.
    fn fit(&self, task: &Task, progress: Progress<'_>) -> Result<Fit>;

    /// Refuses, quickly, a task that [`Learner::fit`] would. Runs and input checks call it before any work.
    ///
    /// # Errors
    /// If a setting is bad or has no effect, or there is nothing to learn from.
    fn check(&self, task: &Task) -> Result<()> {
        task.check_change(task.period())
    }

    /// About how many bytes fitting and predicting take, beyond those that grow with the map, on any number of threads.
    fn memory(&self, _task: &Task) -> u64 {
        0
    }

    /// How many cells from its centre a training sample looks. Spatial blocks are kept this far apart.
    fn sample_radius(&self) -> usize {
        0
    }
}

/// What a [`Learner`] is given. It holds nothing later than the end of the calibration period.
///
/// ```
/// use ca_core::{Scope, Task};
///
/// let city = ca_core::synthetic_city(64, 1)?;
/// let task = Task::new(&city, 2010, 10, Scope::Urban, 1)?;
/// assert_eq!(task.period(), (2000, 2010));
/// assert!(task.history().map(2015).is_err());
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Task {
    history: History,
    period: (Year, Year),
    horizon: u32,
    transitions: Transitions,
    seed: u64,
}

impl Task {
    /// The fewest cells that changed, and that did not, from which a model can learn.
    pub const FEWEST_CELLS: usize = 5;

    /// Learn from `history` as known in `year`, in order to simulate `horizon` years.
    ///
    /// The calibration period ends in `year`. It starts at an earlier map since which [enough has
    /// changed](Task::check_change). Maps at whose date the most drivers were known are preferred, and then the one
    /// whose period is nearest `horizon` in length.
    ///
    /// # Errors
    /// If `year` has no map or none before it, `horizon` is not 1 to 1,000, or the scope needs an urban class
    /// that the legend lacks.
    pub fn new(history: &History, year: Year, horizon: u32, scope: Scope, seed: u64) -> Result<Self> {
        history.map(year)?;
        let transitions = Transitions::new(scope, history.legend())?;
        if !(1..=1000).contains(&horizon) {
            return Err(Error::setting("horizon", horizon, "1 to 1000 years"));
        }
        let mut starts: Vec<_> = history.years().into_iter().filter(|&date| date < year).collect();
        let lacking =
            |date: Year| history.drivers().iter().filter(|driver| driver.at(date).is_none()).count();
        starts.sort_by_key(|&date| (lacking(date), date.abs_diff(year).abs_diff(horizon)));
        let preferred = *starts.first().ok_or_else(|| {
            Error::setting("start year", year, "later than the first map, as change is learned from two maps")
        })?;
        let mut task =
            Self { history: history.until(year), period: (preferred, year), horizon, transitions, seed };
        task.period.0 =
            starts.into_iter().find(|&from| task.check_change((from, year)).is_ok()).unwrap_or(preferred);
        Ok(task)
    }

    /// Checks that enough cells changed between the maps of `period`, and enough did not.
    ///
    /// # Errors
    /// [`Error::NoChange`] if there are fewer than [`Task::FEWEST_CELLS`] of either, or [`Error::NoMap`].
    pub fn check_change(&self, period: (Year, Year)) -> Result<()> {
        let before = row_major(self.history.map(period.0)?);
        let after = row_major(self.history.map(period.1)?);
        let outcomes =
            || before.iter().zip(&*after).filter_map(|(&from, &to)| self.transitions.outcome(from, to));
        let count = |changed: bool, most| outcomes().filter(|&outcome| outcome == changed).take(most).count();
        if count(true, Self::FEWEST_CELLS).min(count(false, Self::FEWEST_CELLS)) == Self::FEWEST_CELLS {
            return Ok(());
        }
        let (changed, stayed) = (count(true, usize::MAX), count(false, usize::MAX));
        Err(Error::NoChange { period, scope: self.scope(), changed, stayed })
    }

    /// Starts the calibration period in `year` instead.
    ///
    /// # Errors
    /// If `year` has no map, or is not before the period's end.
    pub fn calibrated_from(mut self, year: Year) -> Result<Self> {
        if year >= self.period.1 {
            return Err(Error::setting("calibrate_from", year, format!("before {}", self.period.1)));
        }
        self.history.map(year)?;
        self.period.0 = year;
        Ok(self)
    }

    /// The same task without the drivers of these names.
    pub(crate) fn without_drivers(&self, names: &[String]) -> Self {
        let history = names.iter().fold(self.history.clone(), |history, name| history.without_driver(name));
        Self { history, ..self.clone() }
    }

    /// Everything known at the end of the calibration period.
    pub fn history(&self) -> &History {
        &self.history
    }

    /// The first and last year of the calibration period.
    pub fn period(&self) -> (Year, Year) {
        self.period
    }

    /// How many years the fitted model will be asked to simulate.
    pub fn horizon(&self) -> u32 {
        self.horizon
    }

    /// Which changes to learn.
    pub fn scope(&self) -> Scope {
        self.transitions.scope()
    }

    /// Those changes, among the history's classes.
    pub fn transitions(&self) -> &Transitions {
        &self.transitions
    }

    /// The seed of every random draw.
    pub fn seed(&self) -> u64 {
        self.seed
    }
}

/// A fitted model, and what happened while fitting it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Fit {
    /// The model.
    pub model: Arc<dyn SuitabilityModel>,
    /// What the user should know, such as that a driver was dropped.
    pub notes: Vec<FitNote>,
    /// One curve for each part that was trained.
    pub curves: Vec<TrainingCurve>,
    /// The terms of a logistic regression. Other models have none.
    pub coefficients: Vec<Coefficient>,
    /// The settings that had an effect on this fit, as a JSON object, to be recorded in place of the method's.
    pub settings: Option<serde_json::Value>,
}

impl Fit {
    /// A fit with no notes, curves or coefficients.
    pub fn new(model: impl SuitabilityModel + 'static) -> Self {
        Self {
            model: Arc::new(model),
            notes: Vec::new(),
            curves: Vec::new(),
            coefficients: Vec::new(),
            settings: None,
        }
    }
}

impl std::fmt::Debug for Fit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Fit")
            .field("notes", &self.notes)
            .field("curves", &self.curves)
            .finish_non_exhaustive()
    }
}

/// One term of a linear model of log odds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Coefficient {
    /// The target whose log odds it is part of.
    pub target: String,
    /// The driver or feature of the map, or `intercept`.
    pub input: String,
    /// The change in log odds for a unit of the scaled input.
    pub estimate: f64,
    /// Its standard error, allowing for spatial autocorrelation.
    pub standard_error: f64,
}

/// Mean loss after each epoch, or each round of boosting.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingCurve {
    /// The part that was trained, such as `branch 2`.
    pub name: String,
    /// Loss on the samples trained on.
    pub training: Vec<f32>,
    /// Loss on samples held out from the calibration period.
    pub validation: Vec<f32>,
    /// The share, 0 to 1, of the samples trained on whose likeliest label was right, as the epoch went. Only networks
    /// record this and the fields below.
    #[serde(default)]
    pub training_accuracy: Vec<f32>,
    /// The same share of the held-out samples, at the epoch's end.
    #[serde(default)]
    pub validation_accuracy: Vec<f32>,
    /// The wall-clock seconds of each epoch.
    #[serde(default)]
    pub seconds: Vec<f32>,
}
