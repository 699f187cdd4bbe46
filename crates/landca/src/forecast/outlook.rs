//! What a forecast asks, checked before any model is fitted.

use ca_core::{Constraints, Error, History, Landscape, Scope, Task, Year, Zones};

use super::Scenario;
use super::demand::Schedule;
use super::route::Route;
use crate::Result;

/// The settings of an [`Outlook`].
#[derive(Clone, Debug)]
pub struct OutlookSettings {
    /// The last year, up to 1,000 after the latest map.
    pub to: Year,
    /// Which changes are simulated.
    pub scope: Scope,
    /// The seed of every random draw.
    pub seed: u64,
    /// Where the calibration period starts. By default it is as near the forecast's length as may be.
    pub calibrate_from: Option<Year>,
    /// The only `(from, to)` pairs of class indices that may happen. `None` allows all that the roles permit.
    pub allow: Option<Vec<(u8, u8)>>,
    /// Areas by which results are counted, and for which demand may be given.
    pub zones: Option<Zones>,
    /// How many equal steps the time is cut into. A method of several steps keeps its own. By default there is
    /// one for each year.
    pub steps: Option<usize>,
    /// How many random runs give each cell's chance of being urban, up to [`OutlookSettings::MAX_RUNS`].
    /// With 0 or 1 there is only the single best map.
    pub runs: u16,
    /// One or more. The first is the baseline, with which the others are compared.
    pub scenarios: Vec<Scenario>,
}

impl OutlookSettings {
    /// The most runs that may be asked for.
    pub const MAX_RUNS: u16 = 10_000;

    /// Urban growth until `to` at the pace of the past, with seed 1 and no policy.
    pub fn new(to: Year) -> Self {
        Self {
            to,
            scope: Scope::Urban,
            seed: 1,
            calibrate_from: None,
            allow: None,
            zones: None,
            steps: None,
            runs: 0,
            scenarios: vec![Scenario::new("baseline")],
        }
    }

    /// The constraints that hold at every date.
    pub(super) fn rules(&self) -> Constraints {
        Constraints { allow: self.allow.clone(), ..Constraints::default() }
    }

    /// What a model is fitted on, if `history` has two maps up to `start`.
    pub(super) fn task(&self, history: &History, start: Year) -> ca_core::Result<Option<Task>> {
        self.scope.targets(history.legend())?;
        if self.to <= start || self.to > start + 1000 {
            let expected =
                format!("later than {start}, the year of the map it starts from, by up to 1000 years");
            return Err(Error::setting("to", self.to, expected));
        }
        if history.years().first() == Some(&start) {
            return Ok(None);
        }
        let task = Task::new(history, start, self.to.abs_diff(start), self.scope, self.seed)?;
        self.calibrate_from.map_or(Ok(task.clone()), |year| task.calibrated_from(year)).map(Some)
    }
}

/// Futures to simulate from the latest map, with demand that a dry run has shown to be feasible.
///
/// ```
/// use landca::core::{Progress, synthetic_city};
/// use landca::models::{ModelSettings, Preset};
/// use landca::{Amount, Total, Outlook, OutlookSettings};
///
/// let (city, urban) = (synthetic_city(96, 1)?, 3);
/// let mut settings = OutlookSettings::new(2030);
/// let total = Total { year: 2030, zone: None, classes: vec![urban], amount: Amount::Cells(4000.0) };
/// settings.scenarios[0].demand.figures.push(total);
///
/// let method = ModelSettings::new("logistic", Preset::Default)?.into();
/// let forecast = Outlook::new(&city, settings)?.forecast(&method, Progress::NONE)?;
/// assert_eq!(forecast.baseline().simulated.iter().filter(|&&class| class == urban).count(), 4000);
/// assert_eq!(forecast.baseline().steps.len(), 10);
/// # Ok::<(), landca::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Outlook {
    pub(super) history: History,
    pub(super) start: Landscape,
    pub(super) settings: OutlookSettings,
    pub(super) task: Option<Task>,
    /// One for each scenario.
    pub(super) schedules: Vec<Schedule>,
}

impl Outlook {
    /// Works out each scenario's demand, and tries it on the map with no model.
    ///
    /// # Errors
    /// If a setting is out of range, or demand cannot be met: [`Error::Scenario`](crate::Error::Scenario) then
    /// names the years, class, zone and rule.
    pub fn new(history: &History, settings: OutlookSettings) -> Result<Self> {
        let start = history.landscape(history.years().last().copied().unwrap_or(settings.to))?;
        let task = settings.task(history, start.year())?;
        crate::memory::check(crate::memory::Job::of(history, settings.scope))?;
        if settings.scenarios.is_empty() {
            return Err(Error::setting("scenarios", "empty", "one or more").into());
        }
        if settings.runs > OutlookSettings::MAX_RUNS {
            return Err(Error::setting(
                "runs",
                settings.runs,
                format!("up to {}", OutlookSettings::MAX_RUNS),
            )
            .into());
        }
        if let Some(steps) = settings.steps {
            ca_models::Recipe { steps, ..ca_models::Rule::Plain.into() }.check()?;
        }
        settings.zones.iter().try_for_each(|zones| history.grid().check("the zones", zones.cells().dim()))?;
        let schedule = |scenario: &Scenario| {
            let schedule = scenario
                .check(history)
                .and_then(|()| Schedule::new(&start, &settings, scenario, task.as_ref().map(Task::period)));
            schedule.map_err(|cause| {
                crate::Error::scenario(&settings, scenario, (start.year().into(), settings.to.into()), cause)
            })
        };
        let schedules = settings.scenarios.iter().map(schedule).collect::<Result<_>>()?;
        let outlook = Self { history: history.clone(), start, settings, task, schedules };
        outlook.routes().try_for_each(|route| route.dry_run())?;
        Ok(outlook)
    }

    /// The landscape that every scenario starts from.
    pub fn start(&self) -> &Landscape {
        &self.start
    }

    /// What was asked.
    pub fn settings(&self) -> &OutlookSettings {
        &self.settings
    }

    /// The period that a model learns from, if there are two maps.
    pub fn calibration(&self) -> Option<(Year, Year)> {
        self.task.as_ref().map(Task::period)
    }

    pub(super) fn routes(&self) -> impl Iterator<Item = Route<'_>> {
        self.settings
            .scenarios
            .iter()
            .zip(&self.schedules)
            .map(|(scenario, schedule)| Route::new(self, scenario, schedule))
    }
}

impl crate::Error {
    /// Says in which scenario and years something went wrong.
    pub(super) fn scenario(
        settings: &OutlookSettings,
        scenario: &Scenario,
        (from, to): (f64, f64),
        cause: Error,
    ) -> Self {
        if !matches!(cause, Error::Demand { .. } | Error::Setting { .. }) {
            return cause.into();
        }
        let name = (settings.scenarios.len() > 1).then(|| scenario.name.clone());
        Self::Scenario { name, from: from.floor() as Year, to: to.ceil() as Year, cause: Box::new(cause) }
    }
}
