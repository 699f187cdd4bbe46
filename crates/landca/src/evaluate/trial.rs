//! What a validation asks: which years, under which protocol, for how much change.

use ca_core::{Constraints, Demand, History, NODATA, Plan, Role, Scope, Task, Year, cross_table};
use ca_metrics::Comparison;
use ndarray::{ArrayView2, Axis, Zip};
use serde::Serialize;

use crate::Result;
use crate::memory::{self, Job};
use crate::method::{Method, Origin};

/// What a model was allowed to learn from. Scores of different protocols cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    /// Only what was known at the start. This is a true test of forecasting.
    OutOfTime,
    /// With no map before the start, each block of the scored period is predicted by a fit on the others.
    SpatialBlocks,
    /// The scored period itself, as in some papers. It flatters.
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
    /// Whether to fit on the scored period.
    pub in_sample: bool,
    /// Where the calibration period starts. By default it is as near the scored period's length as may be.
    pub calibrate_from: Option<Year>,
    /// What may not change.
    pub constraints: Constraints,
    /// How much is to change, over the cells that have data at `from`. By default, the quantity observed.
    pub demand: Option<Demand>,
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
        }
    }
}

/// A period to simulate and score, with demand that is known to be feasible.
///
/// Out of time, a simulation is told of the scored map only the quantity of change and which cells have no data.
///
/// ```
/// use landca::core::{Progress, synthetic_city};
/// use landca::models::{ModelSettings, Preset};
/// use landca::{Protocol, Trial, TrialSettings};
///
/// let trial = Trial::new(&synthetic_city(96, 1)?, TrialSettings::new(2010, 2020))?;
/// assert_eq!(trial.protocol(), Protocol::OutOfTime);
///
/// let evaluation = trial.validate(&ModelSettings::new("logistic", Preset::Default)?.into(), Progress::NONE)?;
/// let scores = &evaluation.best().scores;
/// assert_eq!(scores.misses, scores.false_alarms);
/// # Ok::<(), landca::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Trial {
    /// What was known at the start, and the scored map.
    pub(super) history: History,
    pub(super) settings: TrialSettings,
    protocol: Protocol,
    pub(super) plan: Plan,
    observed: ndarray::ArcArray2<u8>,
    /// Sentences for the user about what was assumed or left out.
    pub notes: Vec<String>,
}

impl Trial {
    /// Chooses the protocol, and works out the demand.
    ///
    /// # Errors
    /// If a year has no map, the years are out of order, the constraints leave the demand unmet, or the run would
    /// not fit in memory.
    pub fn new(history: &History, settings: TrialSettings) -> Result<Self> {
        let TrialSettings { from, to, .. } = settings;
        let (start, observed) = (history.landscape(from)?, history.shared_map(to)?.clone());
        if to <= from {
            return Err(ca_core::Error::setting("to", to, format!("later than `from`, {from}")).into());
        }
        if let Some(scope) =
            settings.demand.as_ref().map(Demand::scope).filter(|scope| *scope != settings.scope)
        {
            return Err(ca_core::Error::setting(
                "scope",
                settings.scope,
                format!("{scope}, as the demand's is"),
            )
            .into());
        }
        memory::check(Job::of(history, settings.scope))?;
        let protocol = match (settings.in_sample, start.past().years().len()) {
            (true, _) => Protocol::InSample,
            (false, 1) => Protocol::SpatialBlocks,
            (false, _) => Protocol::OutOfTime,
        };
        let known = history.until(from).with_map(to, observed.clone())?;
        let plan = match &settings.demand {
            Some(demand) => Plan::new(&start, demand, &settings.constraints)?,
            None => {
                let pattern = if protocol == Protocol::OutOfTime {
                    out_of_time(&known, &settings)?.period()
                } else {
                    (from, to)
                };
                let (demand, constraints) = observed_demand(&known, &settings, pattern)?;
                Plan::new(&start, &demand, &constraints)?
            }
        };
        let mut notes = crate::notes::on_drivers(history, from);
        if (protocol, settings.scope) == (Protocol::SpatialBlocks, Scope::All) && settings.demand.is_none() {
            notes.push("With no earlier period, how much goes from each class to each other comes from the scored one.".into());
        }
        Ok(Self { history: known, settings, protocol, plan, observed, notes })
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
        self.plan.scope()
    }

    /// The seed of every random draw.
    pub fn seed(&self) -> u64 {
        self.settings.seed
    }

    /// The demand, and the cells that may change.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// The map that simulations start from.
    pub fn start_map(&self) -> ArrayView2<'_, u8> {
        self.plan.start().map()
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
        let (legend, maps) =
            (self.history.legend(), Comparison::new(self.start_map(), self.observed(), simulated)?);
        let urban = legend.classes_of(Role::Urban);
        let maps = match self.scope() {
            Scope::Urban => maps.urban_gain(&urban),
            Scope::All if urban.is_empty() => maps,
            Scope::All => maps.with_urban(&urban),
        };
        Ok(maps.with_legend(legend))
    }

    /// What a model is fitted on. Under spatial blocks, each fold gets this with some of the scored map hidden.
    pub(crate) fn task(&self) -> Result<Task> {
        match self.protocol {
            Protocol::OutOfTime => out_of_time(&self.history, &self.settings),
            _ => self.task_of_scored_period(&self.history),
        }
    }

    pub(super) fn task_of_scored_period(&self, history: &History) -> Result<Task> {
        let (from, to) = self.period();
        Ok(Task::new(history, to, to.abs_diff(from), self.scope(), self.seed())?.calibrated_from(from)?)
    }

    /// Refuses a stored model that has seen the years it would be scored on.
    pub(super) fn check(&self, method: &Method) -> Result<()> {
        method.recipe().check()?;
        match method.origin {
            Origin::Ready(_, Some(until))
                if until > self.settings.from && self.protocol != Protocol::InSample =>
            {
                let expected = format!(
                    "{until} or later, as {} was fitted on maps up to then; or else ask for in-sample",
                    method.name()
                );
                Err(ca_core::Error::setting("from", self.settings.from, expected).into())
            }
            _ => Ok(()),
        }
    }
}

fn out_of_time(history: &History, settings: &TrialSettings) -> Result<Task> {
    let task = Task::new(
        history,
        settings.from,
        settings.to.abs_diff(settings.from),
        settings.scope,
        settings.seed,
    )?;
    Ok(settings.calibrate_from.map_or(Ok(task.clone()), |year| task.calibrated_from(year))?)
}

/// The observed quantity in each zone, and constraints that hold still the cells that cannot be scored.
fn observed_demand(
    history: &History,
    settings: &TrialSettings,
    pattern: (Year, Year),
) -> Result<(Demand, Constraints)> {
    let (legend, start, observed) =
        (history.legend(), history.map(settings.from)?, history.map(settings.to)?);
    let mut constraints = settings.constraints.clone();
    let zones = constraints.zones.as_ref();
    for (layer, shape) in [
        ("the protected area", constraints.protected.as_ref().map(|cells| cells.dim())),
        ("the zones", zones.map(|zones| zones.cells().dim())),
    ] {
        history.grid().check(layer, shape.unwrap_or(start.dim()))?;
    }
    let (urban, classes) = (legend.classes_of(Role::Urban), legend.classes());
    let is_fixed = |class: u8| classes[usize::from(class)].role == Role::Fixed;
    let mut totals = ndarray::Array2::zeros((zones.map_or(1, |zones| zones.names().len()), classes.len()));
    let (zone_cells, mut has_gaps) = (zones.map(|zones| zones.cells()), false);
    Zip::indexed(start).and(observed).for_each(|place, &from, &to| {
        has_gaps |= from != NODATA && to == NODATA;
        let class = match settings.scope {
            _ if from == NODATA => return,
            Scope::Urban if urban.contains(from) || !urban.contains(to) => return,
            // A fixed class that the maps show changing is noise that no simulation may follow.
            Scope::All if to == NODATA || is_fixed(from) || is_fixed(to) => from,
            _ => to,
        };
        totals[(zone_cells.map_or(0, |zones| zones[place].into()), class.into())] += 1;
    });
    if has_gaps {
        let gaps = observed.mapv(|class| class == NODATA);
        constraints.protected =
            Some(constraints.protected.iter().fold(gaps, |gaps, protected| gaps | protected).into());
    }
    let demand = match settings.scope {
        Scope::Urban => Demand::UrbanGain(totals.sum_axis(Axis(1)).to_vec()),
        Scope::All => Demand::Totals {
            totals,
            pattern: cross_table(history.map(pattern.0)?, history.map(pattern.1)?, legend)?,
        },
    };
    Ok((demand, constraints))
}
