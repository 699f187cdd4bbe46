//! What a validation asks: which years, under which protocol, for how much change.

use std::sync::Arc;

use ca_core::{
    Census, Constraints, Demand, Error, History, Landscape, Method, ModelSource, NODATA, Plan, Provenance,
    Result, Role, Scope, Task, Transitions, Year,
};
use ca_metrics::Comparison;
use ndarray::{ArcArray2, Array2, ArrayView2, Zip};
use serde::{Serialize, Serializer};

use crate::check::barred_growth;
use crate::demand::Pattern;
use crate::{
    Amount, DemandNote, DemandSettings, Note, Outlook, OutlookSettings, Projection, Protected, Scenario,
    Total, runner,
};

/// What a model was allowed to learn from. Scores of different protocols cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// Only what was known at the start. This is a true test of forecasting.
    OutOfTime,
    /// With no map before the start, each block of the scored period is predicted by a fit on the others.
    SpatialBlocks,
    /// The scored period itself, as in some papers. Its scores overstate the skill of a forecast.
    InSample,
}

impl std::fmt::Display for Protocol {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::OutOfTime => "out-of-time",
            Self::SpatialBlocks => "spatial-blocks",
            Self::InSample => "in-sample",
        })
    }
}

/// Where a [`Trial`] gets the quantity of change from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DemandSource {
    /// The scored map, counting the changes that were allowed. Only place is tested. It is by zone if there are zones.
    #[default]
    Observed,
    /// The scored map, in each zone, of which there must be some. That gives away part of the place.
    ObservedByZone,
    /// The scenario's demand, as a forecast from the start would read it. Quantity is tested as well.
    Study,
    /// The maps up to the start, whatever figures the scenario has. Quantity is tested as well.
    Projected(Projection),
}

/// The settings of a [`Trial`].
#[derive(Clone, Debug)]
pub struct TrialSettings {
    /// The year of the map that the simulation starts from.
    pub from: Year,
    /// The year of the map that it is scored against.
    pub to: Year,
    /// Which changes are simulated.
    pub scope: Scope,
    /// The seed of every random draw.
    pub seed: u64,
    /// How many times each method is run, with seeds from `seed` up, to see how its score varies: 1 to 100. Maps and
    /// details are those of the first.
    pub seeds: u32,
    /// Whether to fit on the scored period.
    pub in_sample: bool,
    /// Where the calibration period starts. By default, [`Task::new`] chooses.
    pub calibrate_from: Option<Year>,
    /// What may not change.
    pub constraints: Constraints,
    /// How much is to change, over the cells that have data at `from`. By default, what `quantity` gives.
    pub demand: Option<Demand>,
    /// Where the quantity of change comes from, unless `demand` is set.
    pub quantity: DemandSource,
    /// Dated protection and incentives to back-test, and the demand for [`DemandSource::Study`]. Its drivers, which
    /// describe later years, are not used.
    pub scenario: Scenario,
    /// If the maps were cut to a boundary, the same maps uncut, so that the boundary can be tested for knowing the answer.
    pub unbounded: Option<History>,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

impl TrialSettings {
    /// Urban growth from `from` to `to`, with seed 1 and no constraints.
    pub fn new(from: Year, to: Year) -> Self {
        let constraints = Constraints::default();
        Self {
            from,
            to,
            scope: Scope::Urban,
            seed: 1,
            in_sample: false,
            calibrate_from: None,
            constraints,
            demand: None,
            seeds: 1,
            quantity: DemandSource::Observed,
            scenario: Scenario::new("baseline"),
            unbounded: None,
            non_exhaustive: (),
        }
    }
}

/// A period to simulate and score, with demand that is known to be feasible.
///
/// Out of time, a simulation is told of the scored map only the quantity of change and which cells have no data.
///
/// ```
/// use ca_core::{Method, Progress, Scope, synthetic_city};
/// use ca_study::{Protocol, Trial, TrialSettings};
///
/// let trial = Trial::new(&synthetic_city(96, 1)?, TrialSettings::new(2010, 2020))?;
/// assert_eq!(trial.protocol(), Protocol::OutOfTime);
///
/// let evaluation = trial.validate(&Method::ready("nearby", ca_features::Null::Share(Scope::Urban)), Progress::NONE)?;
/// let scores = &evaluation.best().scores;
/// assert_eq!(scores.misses, scores.false_alarms);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[doc(alias = "Hindcast", alias = "Backtest")]
pub struct Trial {
    /// What was known at the start, and the scored map.
    pub(super) history: History,
    pub(super) settings: TrialSettings,
    protocol: Protocol,
    /// The forecast from the start that is scored.
    pub(super) outlook: Outlook,
    observed: ArcArray2<u8>,
    /// What was assumed, left out or found doubtful.
    pub notes: Vec<Note>,
}

impl Trial {
    /// Chooses the protocol, and works out the demand.
    ///
    /// # Errors
    /// If a year has no map, the years are out of order, figures of demand cannot be met, or the run would not fit in
    /// memory.
    pub fn new(history: &History, mut settings: TrialSettings) -> Result<Self> {
        let period @ (from, to) = (settings.from, settings.to);
        let (start, observed) = (history.landscape(from)?, history.shared_map(to)?.clone());
        if to <= from {
            return Err(Error::setting("to", to, format!("later than `from`, {from}")));
        }
        Error::check_range("seeds", settings.seeds, 1..=100)?;
        let protocol = match (settings.in_sample, start.past().years().len()) {
            (true, _) => Protocol::InSample,
            (false, 1) => Protocol::SpatialBlocks,
            (false, _) => Protocol::OutOfTime,
        };
        let known = history.until(from).with_map(to, observed.clone())?;
        let mut notes = Note::on_drivers(history, from);

        notes.extend(
            settings
                .calibrate_from
                .filter(|_| protocol != Protocol::OutOfTime)
                .map(|_| Note::CalibrationNotUsed),
        );

        let scenario = &mut settings.scenario;
        let always = settings
            .constraints
            .protected
            .take()
            .map(|cells| Protected::new("protected", cells.into_owned()));
        scenario.protected.extend(always.map(Arc::new));
        let late = scenario.protected.extract_if(.., |area| area.known_from > Some(from));
        notes.extend(late.map(|area| Note::LateArea(area.name.clone())));
        scenario.drivers.clear();
        scenario.check(start.past(), from)?;
        scenario.resolve_stops(&start, &Transitions::new(settings.scope, history.legend())?);
        let rules =
            Constraints { protected: scenario.protected_throughout(period), ..settings.constraints.clone() };
        notes.extend(barred_growth(&known, period, &rules)?);
        let transitions = Transitions::new(settings.scope, history.legend())?.restricted(&rules)?;

        let mut scenario = scenario.clone();
        let mut pattern = None;
        let mut required = true;
        match (&settings.demand, settings.quantity) {
            (Some(demand), _) => {
                if demand.scope() != settings.scope {
                    return Err(Error::setting(
                        "scope",
                        settings.scope,
                        format!("{}, as the demand's is", demand.scope()),
                    ));
                }
                Plan::new(&start, demand, &rules)?;
                let mut totals = Census::take(&start, rules.zones.as_ref(), None)?.cells;
                match demand {
                    Demand::UrbanGain(gains) => {
                        let urban = transitions.targets()[0].iter().next().expect("a target has a class");
                        totals
                            .column_mut(urban.into())
                            .zip_mut_with(&ndarray::aview1(gains), |total, gain| *total += gain);
                    }
                    Demand::Totals { totals: given, pattern: table } => {
                        totals.assign(given);
                        pattern = Some(Pattern { table: table.clone(), years: to.abs_diff(from) });
                    }
                }
                scenario.demand = figures(&totals, to, &transitions, &rules);
            }
            (None, DemandSource::ObservedByZone) if rules.zones.is_none() => {
                return Err(Error::setting("demand", "by zone", "for the whole area, as there are no zones"));
            }
            (None, DemandSource::Observed | DemandSource::ObservedByZone) => {
                scenario.demand = figures(
                    &reachable_totals(&start, observed.view(), &transitions, &rules)?,
                    to,
                    &transitions,
                    &rules,
                );
                required = false;
                notes.extend(rules.zones.is_some().then_some(Note::Demand(DemandNote::ObservedByZone)));
                // Cells that cannot be scored are held still.
                let gaps = Zip::from(start.map())
                    .and(&observed)
                    .map_collect(|&then, &now| (then != NODATA) & (now == NODATA));
                scenario.protected.extend(
                    gaps.fold(false, |any, &gap| any | gap).then(|| Arc::new(Protected::new("nodata", gaps))),
                );
                if protocol != Protocol::OutOfTime && transitions.targets().len() > 1 {
                    pattern = Some(Pattern::of(&known, Some(period), &transitions)?);
                    notes.extend(
                        (protocol == Protocol::SpatialBlocks).then_some(Note::PatternFromScoredPeriod),
                    );
                }
            }
            (None, source) => {
                if let DemandSource::Projected(projection) = source {
                    let demand = &mut scenario.demand;
                    demand.by_zone |=
                        std::mem::take(&mut demand.figures).iter().any(|figure| figure.zone.is_some());
                    demand.projection = projection;
                }
                notes.push(Note::Demand(DemandNote::NotObserved));
            }
        }
        let forecast = OutlookSettings {
            scope: settings.scope,
            seed: settings.seed,
            calibrate_from: settings.calibrate_from.filter(|_| protocol == Protocol::OutOfTime),
            allow: rules.allow,
            zones: rules.zones,
            scenarios: vec![scenario],
            ..OutlookSettings::new(to)
        };
        let outlook = Outlook::with(start.past(), forecast, pattern, required)?;
        notes.extend(outlook.trajectories[0].notes.iter().cloned().map(Note::Demand));
        Ok(Self { history: known, settings, protocol, outlook, observed, notes })
    }

    /// The years of the start map and of the scored one.
    pub fn period(&self) -> (Year, Year) {
        (self.settings.from, self.settings.to)
    }

    /// What models may learn from.
    pub fn protocol(&self) -> Protocol {
        self.protocol
    }

    /// Which changes are simulated.
    pub fn scope(&self) -> Scope {
        self.settings.scope
    }

    /// The seed of every random draw.
    pub fn seed(&self) -> u64 {
        self.settings.seed
    }

    /// How many times each method is run.
    pub fn seeds(&self) -> u32 {
        self.settings.seeds
    }

    /// The landscape that simulations start from.
    pub fn start(&self) -> &Landscape {
        &self.outlook.start
    }

    /// The protected areas and incentives under which it simulates. Cells that the scored map lacks are held still too, but
    /// are no policy.
    ///
    /// ```
    /// let city = ca_core::synthetic_city(64, 1)?;
    /// let mut scored = city.map(2020)?.to_owned();
    /// scored.row_mut(32).fill(ca_core::NODATA);
    /// let trial = ca_study::Trial::new(&city.with_map(2020, scored)?, ca_study::TrialSettings::new(2010, 2020))?;
    /// assert!(trial.policy().protected.is_empty());
    /// # Ok::<(), ca_core::Error>(())
    /// ```
    pub fn policy(&self) -> &crate::Scenario {
        &self.settings.scenario
    }

    /// The changes that are simulated and allowed.
    pub fn transitions(&self) -> &Transitions {
        &self.outlook.transitions
    }

    /// How many cells are to change.
    pub fn change_count(&self) -> u64 {
        self.outlook.change_count
    }

    /// The period that models learn from.
    pub fn calibration(&self) -> (Year, Year) {
        self.outlook.calibration().filter(|_| self.protocol == Protocol::OutOfTime).unwrap_or(self.period())
    }

    /// The map that simulations start from.
    pub fn start_map(&self) -> ArrayView2<'_, u8> {
        self.start().map()
    }

    /// The map that they are scored against.
    pub fn observed(&self) -> ArrayView2<'_, u8> {
        self.observed.view()
    }

    /// The start, observed and `simulated` maps, to be scored as the scope asks.
    ///
    /// # Errors
    /// If `simulated` does not fit the grid.
    pub fn comparison<'a, 's: 'a>(&'a self, simulated: ArrayView2<'s, u8>) -> Result<Comparison<'a>> {
        let legend = self.history.legend();
        let maps = Comparison::new(self.start_map(), self.observed(), simulated)?;
        let urban = legend.classes_of(Role::Urban);
        let maps = match self.scope() {
            Scope::Urban => maps.urban_gain(&urban),
            Scope::All if urban.is_empty() => maps,
            Scope::All => maps.with_urban(&urban),
        };
        Ok(maps.with_legend(legend))
    }

    /// What a model is fitted on. `history` is the trial's, or under spatial blocks that with part of the scored map hidden.
    pub(super) fn task(&self, history: &History, seed: u64) -> Result<Task> {
        let ((from, to), (first, last)) = (self.period(), self.calibration());
        Task::new(history, last, to.abs_diff(from), self.scope(), seed)?.calibrated_from(first)
    }

    /// What the automaton is calibrated on. Out of time with no map before the start, there is nothing.
    pub(super) fn automaton_task(&self, seed: u64) -> Result<Option<Task>> {
        self.has_calibration().then(|| self.task(&self.history, seed)).transpose()
    }

    /// Whether there is a [period to learn from](Trial::calibration). Pretrained models need none.
    pub fn has_calibration(&self) -> bool {
        self.protocol != Protocol::OutOfTime || self.outlook.calibration().is_some()
    }

    /// The trial as it is run for `methods`. With no map before the start, it is still out of time if all are pretrained.
    #[must_use]
    pub fn for_methods(mut self, methods: &[Method]) -> Self {
        let is_pretrained = |method: &Method| matches!(method.source(), ModelSource::Ready(model) if model.provenance() == Provenance::Pretrained);
        if self.protocol == Protocol::SpatialBlocks && methods.iter().all(is_pretrained) {
            self.protocol = Protocol::OutOfTime;
        }
        self
    }

    /// Refuses a method that cannot run, and a stored model that has seen the years it would be scored on.
    pub(crate) fn check(&self, method: &Method) -> Result<()> {
        runner::check(method, &self.history, self.transitions(), self.automaton_task(self.seed())?.as_ref())?;
        if let ModelSource::Ready(model) = method.source()
            && let Provenance::Trained(record) = model.provenance()
            && record.period.1 > self.settings.from
            && self.protocol != Protocol::InSample
        {
            let until = record.period.1;
            let name = method.name();
            let expected = format!(
                "{until} or later, as {name} was fitted on maps up to then; or else ask for in-sample"
            );
            return Err(Error::setting("from", self.settings.from, expected));
        }
        if let ModelSource::Ready(model) = method.source()
            && self.protocol != Protocol::InSample
        {
            for note in model.notes(self.start()) {
                let ca_core::FitNote::SeenLater(place, until) = note else { continue };
                let expected = format!(
                    "{until} or later, as the pretrained weights of {} saw {place} up to then; or else ask for in-sample",
                    method.name()
                );
                return Err(Error::setting("from", self.settings.from, expected));
            }
        }
        Ok(())
    }
}

impl Serialize for Trial {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let record = serde_json::json!({
            "protocol": self.protocol,
            "scope": self.scope(),
            "from": self.settings.from,
            "to": self.settings.to,
            "calibration": self.has_calibration().then(|| self.calibration()),
            "demand": self.change_count(),
            "seeds": self.seeds(),
        });
        record.serialize(serializer)
    }
}

/// The cells `[zones, classes]` at the end, had only those changes happened that a simulation may make.
fn reachable_totals(
    start: &Landscape,
    observed: ArrayView2<'_, u8>,
    transitions: &Transitions,
    rules: &Constraints,
) -> Result<Array2<u64>> {
    let classes = start.legend().classes().len();
    // The class that a cell ends as, by its start and its observed class.
    let mut ends: Vec<_> = (0..=u8::MAX).map(|from| [from; 256]).collect();
    for (from, to) in ndarray::indices((classes, classes)) {
        ends[from][to] = if transitions.allows(from as u8, to as u8) { to } else { from } as u8;
    }
    let mut reached = Zip::from(start.map())
        .and(observed)
        .par_map_collect(|&from, &to| ends[usize::from(from)][usize::from(to)]);
    if let Some(protected) = &rules.protected {
        Zip::from(&mut reached)
            .and(protected)
            .and(start.map())
            .for_each(|to, &held, &from| *to = if held { from } else { *to });
    }
    Ok(Census::take(&start.clone().with_map(reached)?, rules.zones.as_ref(), None)?.cells)
}

/// A figure for each target in each zone, from `totals` by class.
fn figures(
    totals: &Array2<u64>,
    year: Year,
    transitions: &Transitions,
    rules: &Constraints,
) -> DemandSettings {
    let mut figures = Vec::new();
    for (zone, totals) in (0..=u16::MAX).zip(totals.outer_iter()) {
        figures.extend(transitions.targets().iter().map(|target| Total {
            year,
            zone: rules.zones.is_some().then_some(zone),
            classes: target.iter().collect(),
            amount: Amount::Cells(target.iter().map(|class| totals[usize::from(class)] as f64).sum()),
        }));
    }
    DemandSettings { figures, ..DemandSettings::default() }
}
