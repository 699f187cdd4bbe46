//! What a forecast asks, checked before any model is fitted.

use ca_core::{
    Automaton, Constraints, Error, History, Landscape, Method, Result, Scope, Task, Transitions, Year, Zones,
};

use crate::demand::{Pattern, Trajectory};
use crate::runner::{self, Steps, Timeline};
use crate::{ClassValues, ExposureLayer, Scenario, Workload};

/// The settings of an [`Outlook`].
#[derive(Clone, Debug)]
pub struct OutlookSettings {
    /// The last year, up to 1,000 after the latest map.
    pub to: Year,
    /// Which changes are simulated.
    pub scope: Scope,
    /// The seed of every random draw.
    pub seed: u64,
    /// Where the calibration period starts. By default, [`Task::new`] chooses.
    pub calibrate_from: Option<Year>,
    /// The only `(from, to)` pairs of class indices that may happen. `None` allows all that the roles permit.
    pub allow: Option<Vec<(u8, u8)>>,
    /// Areas by which results are counted, and for which demand may be given.
    pub zones: Option<Zones>,
    /// How many equal steps the time is cut into, for a method that does not say. By default there is a map a year.
    pub steps: Option<usize>,
    /// How many runs the ensemble has, up to [`OutlookSettings::MAX_RUNS`]. With 0 or 1 there is no ensemble.
    pub runs: u16,
    /// Whether each run of the ensemble draws its projected demand from the range that back-tests give.
    pub vary_demand: bool,
    /// One or more. The first is the baseline, with which the others are compared.
    pub scenarios: Vec<Scenario>,
    /// Areas in which new urban land is counted.
    pub exposure: Vec<ExposureLayer>,
    /// Amounts a hectare by class, whose stocks are counted.
    pub values: Vec<ClassValues>,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

impl OutlookSettings {
    /// The most runs that may be asked for.
    pub const MAX_RUNS: u16 = 10_000;

    /// The runs of an ensemble, unless another number is asked for.
    pub const DEFAULT_RUNS: u16 = 12;

    /// Urban growth until `to` at the rate of the past, with seed 1 and no policy.
    pub fn new(to: Year) -> Self {
        Self {
            to,
            scope: Scope::Urban,
            seed: 1,
            calibrate_from: None,
            allow: None,
            zones: None,
            steps: None,
            runs: Self::DEFAULT_RUNS,
            vary_demand: false,
            scenarios: vec![Scenario::new("baseline")],
            exposure: Vec::new(),
            values: Vec::new(),
            non_exhaustive: (),
        }
    }

    pub(crate) fn check(&self, history: &History, start: Year) -> Result<()> {
        if self.to <= start || self.to > start + 1000 {
            let expected =
                format!("later than {start}, the year of the map it starts from, by up to 1000 years");
            return Err(Error::setting("to", self.to, expected));
        }
        if self.scenarios.is_empty() {
            return Err(Error::setting("scenarios", "empty", "one or more"));
        }
        Error::check_range("runs", self.runs, 0..=Self::MAX_RUNS)?;
        Error::check_range("steps", self.steps.unwrap_or(1), 1..=Automaton::MAX_STEPS)?;
        self.zones.iter().try_for_each(|zones| history.grid().check("the zones", zones.cells().dim()))?;
        self.exposure.iter().try_for_each(|layer| history.grid().check(&layer.name, layer.cells.dim()))?;
        self.values.iter().try_for_each(|values| values.check(history.legend()))?;
        for scenario in &self.scenarios {
            scenario.check(history, start).map_err(|cause| self.locate(scenario, (start, self.to), cause))?;
        }
        Workload::of(history, self.scope).check()
    }

    /// What a model is fitted on, if `history` has two maps up to `start`.
    pub(crate) fn task(&self, history: &History, start: Year) -> Result<Option<Task>> {
        if history.years().first() == Some(&start) {
            return Ok(None);
        }
        let task = Task::new(history, start, self.to.abs_diff(start), self.scope, self.seed)?;
        self.calibrate_from.map_or(Ok(task.clone()), |year| task.calibrated_from(year)).map(Some)
    }

    /// Says in which scenario and years demand cannot be met, or a setting is wrong.
    pub(crate) fn locate(&self, scenario: &Scenario, (from, to): (Year, Year), cause: Error) -> Error {
        if !matches!(cause, Error::Demand { .. } | Error::Setting { .. }) {
            return cause;
        }
        let name = (self.scenarios.len() > 1).then(|| scenario.name.clone());
        Error::Scenario { name, from, to, cause: Box::new(cause) }
    }
}

/// Futures to simulate from the latest map, with demand that a dry run has shown to be feasible.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{Amount, Outlook, OutlookSettings, Total};
///
/// let (city, urban) = (synthetic_city(96, 1)?, 3);
/// let mut settings = OutlookSettings::new(2030);
/// let total = Total { year: 2030, zone: None, classes: vec![urban], amount: Amount::Cells(4000.0) };
/// settings.scenarios[0].demand.figures.push(total);
///
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let forecast = Outlook::new(&city, settings)?.forecast(&method, Progress::NONE)?;
/// assert_eq!(forecast.baseline().simulated.iter().filter(|&&class| class == urban).count(), 4000);
/// assert_eq!(forecast.baseline().steps.len(), 10);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "ForecastPlan")]
pub struct Outlook {
    pub(crate) history: History,
    pub(crate) start: Landscape,
    pub(crate) settings: OutlookSettings,
    pub(crate) transitions: Transitions,
    pub(crate) task: Option<Task>,
    /// One of each for each scenario.
    pub(crate) patterns: Vec<Pattern>,
    pub(crate) trajectories: Vec<Trajectory>,
    /// The changes that the baseline asks for.
    pub(crate) change_count: u64,
}

impl Outlook {
    /// Works out each scenario's demand, and tries it on the map with no model.
    ///
    /// # Errors
    /// If a setting is out of range, or a figure cannot be met: [`Error::Scenario`] then names the years, class, zone
    /// and rule. A projected, interpolated or extrapolated total never fails; it stops where no land is left.
    pub fn new(history: &History, settings: OutlookSettings) -> Result<Self> {
        Self::with(history, settings, None, true)
    }

    /// With another `pattern` than the calibration period's, or figures that are not `required`.
    pub(crate) fn with(
        history: &History,
        mut settings: OutlookSettings,
        pattern: Option<Pattern>,
        required: bool,
    ) -> Result<Self> {
        let start = history.landscape(history.years().last().copied().unwrap_or(settings.to))?;
        let allowed = Constraints { allow: settings.allow.clone(), ..Constraints::default() };
        let transitions = Transitions::new(settings.scope, history.legend())?.restricted(&allowed)?;
        settings.check(history, start.year())?;
        if transitions.sources().is_empty() && settings.allow.is_some() {
            let expected = format!(
                "a list with a change that scope `{}` and the roles of the classes permit",
                settings.scope
            );
            return Err(Error::setting("allow", "without any change that can be simulated", expected));
        }
        let task = settings.task(history, start.year())?;
        settings.scenarios.iter_mut().for_each(|scenario| scenario.resolve_stops(&start, &transitions));
        let pattern_of = |scenario: &Scenario| {
            let allow = scenario.allow.clone().or_else(|| settings.allow.clone());
            let own = Transitions::new(settings.scope, history.legend())?
                .restricted(&Constraints { allow, ..Constraints::default() })?;
            pattern.clone().map_or_else(|| Pattern::of(history, task.as_ref().map(Task::period), &own), Ok)
        };
        let patterns = settings.scenarios.iter().map(pattern_of).collect::<Result<_>>()?;
        let trajectory = |scenario: &Scenario| {
            Trajectory::new(&start, &settings, &scenario.demand, required)
                .map_err(|cause| settings.locate(scenario, (start.year(), settings.to), cause))
        };
        let trajectories: Vec<_> = settings.scenarios.iter().map(trajectory).collect::<Result<_>>()?;
        if settings.vary_demand
            && (settings.runs < 2 || !trajectories.iter().any(|own| own.is_projected()[0]))
        {
            let reason =
                "unless there are two `runs` or more, and some demand is projected and not given as figures";
            return Err(Error::NoEffect { name: "vary_demand".into(), reason: reason.into() });
        }
        let outlook = Self {
            history: history.clone(),
            start,
            settings,
            transitions,
            task,
            patterns,
            trajectories,
            change_count: 0,
        };
        let dry_run = |number| Timeline::new(&outlook, number, Steps::Undated)?.dry_run();
        let change_count = (0..outlook.trajectories.len()).map(dry_run).collect::<Result<Vec<_>>>()?[0];
        Ok(Self { change_count, ..outlook })
    }

    /// Refuses, quickly, a method that [`Outlook::forecast`] would.
    ///
    /// # Errors
    /// If a setting is wrong or has no effect, there is nothing to learn from, or the run would not fit in memory.
    pub fn check(&self, method: &Method) -> Result<()> {
        for own in self.settings.scenarios.iter().filter_map(|scenario| scenario.adjust(method)) {
            if method.has_own_rule() {
                let reason = "in a scenario, as the method has a rule of its own".into();
                return Err(Error::NoEffect { name: "costs or weights".into(), reason });
            }
            runner::check(&own, &self.history, &self.transitions, self.task.as_ref())?;
        }
        runner::check(method, &self.history, &self.transitions, self.task.as_ref())?;
        self.workload(method).check()
    }

    /// What the memory of a forecast by `method` depends on.
    pub fn workload(&self, method: &Method) -> Workload {
        runner::workload(method, &self.history, &self.transitions, self.task.as_ref())
            .with_ensemble(self.settings.runs > 1)
    }

    /// The landscape that every scenario starts from.
    pub fn start(&self) -> &Landscape {
        &self.start
    }

    /// What was asked.
    pub fn settings(&self) -> &OutlookSettings {
        &self.settings
    }

    /// The changes that are simulated and allowed.
    pub fn transitions(&self) -> &Transitions {
        &self.transitions
    }

    /// The period that a model learns from, if there are two maps.
    pub fn calibration(&self) -> Option<(Year, Year)> {
        self.task.as_ref().map(Task::period)
    }

    /// How many simulations may go side by side.
    pub(crate) fn runs_at_once(&self) -> usize {
        let scores = self.start.grid().cell_count() * self.transitions.targets().len();
        rayon::current_num_threads().min(crate::memory::MOST_CONCURRENT_SCORES / scores).max(1)
    }

    /// Does both jobs: side by side if two simulations may be, as each has steps that keep only one thread busy.
    pub(crate) fn both<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        if self.runs_at_once() > 1 { rayon::join(first, second) } else { (first(), second()) }
    }

    pub(crate) fn period(&self) -> (Year, Year) {
        (self.start.year(), self.settings.to)
    }
}
