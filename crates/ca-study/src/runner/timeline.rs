//! One scenario's way through time, in intervals that each have one policy and one set of drivers.

use std::collections::BTreeSet;
use std::sync::Arc;

use ca_core::{
    Allocator, Automaton, Constraints, Driver, Error, Goal, Landscape, PatchGrower, Plan, Progress, Result,
    Role, Stage, SuitabilityModel, Supply, Year,
};
use ndarray::{ArcArray2, Array2, Zip};

use super::noise::Noise;
use super::rationing::Rationing;
use super::weighted::WeightedModel;
use super::{DemandGap, RandomRuns, Run, Step};
use crate::demand::{Goals, reachable_totals};
use crate::policy::overlaps;
use crate::{DemandNote, Incentive, Note, Outlook, Protected, Scenario};

/// A run has a map for each year up to this many, and beyond that for round years.
const MOST_YEARLY_MAPS: Year = 30;

/// How the time of a run is cut.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Steps {
    /// Each interval is placed at once, and only the last map is wanted.
    Undated,
    /// Each interval is placed at once, and its changes are then dated by their priority.
    DatedYearly,
    /// The automaton takes a step a year.
    Yearly,
    /// The automaton takes this many equal steps.
    Equal(usize),
}

/// How one run places change.
#[derive(Clone, Copy)]
pub(crate) struct Simulation<'a> {
    pub(crate) automaton: &'a Automaton,
    /// One for each epoch.
    pub(crate) models: &'a [&'a dyn SuitabilityModel],
    /// Conversion costs, as `(from, to, cost)` by class.
    pub(crate) costs: &'a [(u8, u8, f64)],
    pub(crate) seed: u64,
    /// What makes it a random run, if it is one.
    pub(crate) growth: Option<Growth<'a>>,
}

impl<'a> Simulation<'a> {
    /// One with no costs, that is not a random run.
    pub(crate) fn plain(automaton: &'a Automaton, models: &'a [&'a dyn SuitabilityModel], seed: u64) -> Self {
        Self { automaton, models, costs: &[], seed, growth: None }
    }
}

/// How a random run departs from the likeliest one.
#[derive(Clone, Copy)]
pub(crate) struct Growth<'a> {
    pub(super) noise: Option<Noise>,
    /// It takes the place of the automaton's allocator.
    pub(super) grower: Option<&'a PatchGrower>,
    pub(super) likeliest: &'a Run,
    /// Where suitability comes from in each interval but the first, if it is taken again then.
    pub(super) refreshed_by: Option<&'a RandomRuns<'a>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Usual,
    /// Land that is protected later is used first, by rank.
    ProtectedFirst,
    /// The same, and the last interval is only planned.
    DryRun,
}

#[derive(Clone)]
pub(crate) struct Timeline<'a> {
    pub(crate) outlook: &'a Outlook,
    pub(crate) scenario: &'a Scenario,
    /// The scenario's place among the outlook's.
    pub(crate) number: usize,
    drivers: Vec<Driver>,
    /// The start, and each later year in which a driver that was known then has a new version.
    pub(crate) epochs: Vec<Year>,
    /// The years that end an interval: those of figures, of changes in policy or drivers, and the last.
    breaks: Vec<Year>,
    /// The years whose totals every run has, whatever its steps.
    years: Vec<Year>,
    steps: Steps,
    /// The moment, in years, at which each step ends.
    step_ends: Vec<f64>,
    /// The goals at each of those years and moments, in order.
    goals: Vec<(f64, Goals)>,
    /// That of the first interval, which is the same in every run.
    pub(crate) first_supply: Supply,
    /// The scenario's, with one for its compactness.
    pub(crate) incentives: Vec<Arc<Incentive>>,
    /// The factor of projected demand.
    pace: f64,
}

impl<'a> Timeline<'a> {
    /// That of the outlook's scenario with this number.
    pub(crate) fn new(outlook: &'a Outlook, number: usize, steps: Steps) -> Result<Self> {
        let (scenario, trajectory) = (&outlook.settings.scenarios[number], &outlook.trajectories[number]);
        let (first, last) = outlook.period();
        let mut drivers = scenario.all_drivers(&outlook.history);
        drivers.retain(|driver| driver.at(first).is_some());
        let inside = |year: &Year| (first + 1..last).contains(year);
        let versions = drivers.iter().flat_map(|driver| driver.versions().filter_map(|(year, _)| year));
        let epochs = Vec::from_iter(BTreeSet::from_iter(versions.filter(inside).chain([first])));
        // An area that holds no cell that can change must not alter the random runs by cutting their time.
        let sources = outlook.settings.scope.sources(outlook.start.legend());
        let matters = |area: &Protected| {
            area.cells
                .iter()
                .zip(outlook.start.map())
                .any(|(&inside, &class)| inside && sources.contains(class))
        };
        let breaks = scenario.policy_years(matters).chain(epochs.clone()).chain(trajectory.dates.clone());
        let breaks = Vec::from_iter(BTreeSet::from_iter(breaks.filter(inside).chain([last])));

        let gap = [1, 5, 10, 50].into_iter().find(|gap| last - first <= gap * MOST_YEARLY_MAPS).unwrap_or(50);
        let is_mapped = |year: &Year| year % gap == 0 || *year == last || trajectory.dates.contains(year);
        let years: Vec<_> = (first + 1..=last).filter(is_mapped).collect();
        let step_ends = match steps {
            Steps::Undated => vec![last.into()],
            Steps::DatedYearly | Steps::Yearly => years.iter().map(|&year| year.into()).collect(),
            Steps::Equal(count) => (1..=count)
                .map(|step| f64::from(first) + f64::from(last - first) * step as f64 / count as f64)
                .collect(),
        };
        let land = outlook.start.clone().with_drivers_of(&drivers, first)?;
        let first_supply = supply(outlook, number, &land, first)?;
        let incentives = scenario
            .incentives
            .iter()
            .cloned()
            .chain(scenario.compactness_incentive(&land)?.map(Arc::new))
            .collect();
        Self {
            outlook,
            number,
            scenario,
            drivers,
            epochs,
            breaks,
            years,
            steps,
            step_ends,
            goals: Vec::new(),
            first_supply,
            incentives,
            pace: 1.0,
        }
        .with_goals()
    }

    fn with_goals(self) -> Result<Self> {
        let mut moments: Vec<f64> = self
            .years
            .iter()
            .chain(&self.breaks)
            .map(|&year| year.into())
            .chain(self.step_ends.clone())
            .collect();
        moments.sort_by(f64::total_cmp);
        moments.dedup();
        let goals = self.outlook.trajectories[self.number]
            .goals(&moments, self.pace)
            .map_err(|cause| self.outlook.settings.locate(self.scenario, self.outlook.period(), cause))?;
        Ok(Self { goals: moments.into_iter().zip(goals).collect(), ..self })
    }

    /// The same, with intervals that also end in `years`.
    pub(super) fn cut_at(self, years: impl Iterator<Item = Year>) -> Result<Self> {
        let later = years.filter(|&year| year > self.outlook.start.year());
        Self { breaks: Vec::from_iter(BTreeSet::from_iter(later.chain(self.breaks.iter().copied()))), ..self }
            .with_goals()
    }

    /// The same, with projected urban growth multiplied by `pace`.
    pub(crate) fn at_pace(self, pace: f64) -> Result<Self> {
        Self { pace, ..self }.with_goals()
    }

    /// The moment, in years, at which each step ends.
    pub(crate) fn step_ends(&self) -> &[f64] {
        &self.step_ends
    }

    /// The years that end one of its steps, and would if it had a step a year. The last is among them.
    pub(crate) fn years_with_maps(&self) -> impl Iterator<Item = Year> {
        self.years.iter().copied().filter(|&year| self.step_ends.contains(&year.into()))
    }

    /// The start map, with the drivers of `year`.
    pub(crate) fn landscape(&self, year: Year) -> Result<Landscape> {
        self.with_drivers(self.outlook.start.clone(), year)
    }

    pub(super) fn with_drivers(&self, land: Landscape, year: Year) -> Result<Landscape> {
        land.with_drivers_of(&self.drivers, year)
    }

    /// Whether the scenario's drivers in `year` are not the history's.
    pub(crate) fn has_own_drivers(&self, year: Year) -> bool {
        let address = |driver: &Driver| driver.at(year).map(|layer| layer.as_ptr());
        let known =
            |own: &Driver| self.outlook.history.drivers().iter().find(|known| known.name() == own.name());
        self.scenario.drivers.iter().any(|own| known(own).is_some_and(|known| address(known) != address(own)))
    }

    /// Simulates every interval. If the model leaves too little land for a figure, as land that it passed over has
    /// become protected, the run is made again as [`Timeline::dry_run`] showed that it can be.
    pub(crate) fn run(&self, simulation: Simulation<'_>, progress: Progress<'_>) -> Result<Run> {
        match self.simulate(simulation, Mode::Usual, progress) {
            Err(Error::Scenario { cause, .. }) if matches!(*cause, Error::Demand { .. }) => {
                let growth = simulation.growth.map(|growth| Growth { grower: None, ..growth });
                let simulation = Simulation { automaton: &Automaton::default(), growth, ..simulation };
                let mut run = self.simulate(simulation, Mode::ProtectedFirst, progress)?;
                run.notes.push(Note::ProtectedLandFirst);
                Ok(run)
            }
            outcome => outcome,
        }
    }

    /// How many changes the demand asks for. Fails if it cannot be met even by first using land that is protected later.
    pub(crate) fn dry_run(&self) -> Result<u64> {
        let model = ca_features::Null::Constant(self.outlook.settings.scope);
        let models = vec![&model as &dyn SuitabilityModel; self.epochs.len()];
        let automaton = Automaton::default();
        let simulation = Simulation::plain(&automaton, &models, self.outlook.settings.seed);
        Ok(self.simulate(simulation, Mode::DryRun, Progress::NONE)?.gap.demanded)
    }

    fn simulate(&self, simulation: Simulation<'_>, mode: Mode, progress: Progress<'_>) -> Result<Run> {
        let (first, last) = self.outlook.period();
        let steps = self.step_ends.iter().map(|&year| Step { year, changes: Vec::new() }).collect();
        let mut run = Run {
            map: Array2::default((0, 0)),
            steps,
            gap: DemandGap { demanded: 0, placed: 0 },
            notes: Vec::new(),
        };
        let is_stepwise = matches!(self.steps, Steps::Yearly | Steps::Equal(_));
        let rationing = self.rationing(simulation)?;
        let is_capped = simulation.automaton.allocator.is_capped();
        let mut from = first;
        while from < last {
            progress.report(
                Stage::Simulating,
                from.abs_diff(first) as usize,
                last.abs_diff(first) as usize,
            )?;
            let epoch = self.epochs.partition_point(|&year| year <= from) - 1;
            let supply = if from == first {
                self.first_supply.clone()
            } else {
                let land = self.landscape(self.epochs[epoch])?.with_map(std::mem::take(&mut run.map))?;
                supply(self.outlook, self.number, &land, from)?
            };
            let (mut plan, to) = if is_capped {
                self.plan(&supply, from, simulation.costs)?
            } else {
                self.plan_without_demand(&supply, from)?
            };
            run.gap.demanded = run.gap.placed + plan.change_count();
            if to == last && is_capped {
                run.notes.extend(
                    self.zones_out_of_land(&supply)?.map(|zones| Note::Demand(DemandNote::OutOfLand(zones))),
                );
                if mode == Mode::DryRun {
                    break;
                }
            }

            let first_step = self.step_ends.partition_point(|&end| end <= from.into());
            let inner = &self.step_ends[first_step..self.step_ends.partition_point(|&end| end < to.into())];
            let mut dated = plan.clone();
            if is_capped {
                dated.pass_through(&self.waypoints(&supply, (from, to), inner)?)?;
                plan.pass_through(&[])?;
            }
            let later = self.breaks.iter().filter(|&&year| mode != Mode::Usual && (to..last).contains(&year));
            let refreshed = simulation.growth.and_then(|growth| growth.refreshed_by).filter(|_| from > first);
            let refreshed = refreshed.map(|runs| runs.model_from(from));
            let model = WeightedModel {
                model: refreshed.as_ref().map_or(simulation.models[epoch], |model| model),
                transitions: supply.transitions(),
                incentives: self.incentives_within((from, to)),
                class_factors: &rationing.factors,
                noise: simulation.growth.and_then(|growth| growth.noise),
                origin: (from > first).then(|| self.outlook.start.map()),
                first: later.filter_map(|&year| self.scenario.protected_within((year, year + 1))).collect(),
            };
            let automaton = Automaton {
                steps: if is_stepwise { inner.len() + 1 } else { 1 },
                allocator: self.allocator(simulation, &rationing, to)?,
                ..simulation.automaton.clone()
            };
            let stepper = automaton.stepper(
                &model,
                if is_stepwise { &dated } else { &plan },
                simulation.seed,
                progress,
            )?;
            let mut stepper = stepper.counting_from(if is_stepwise { first_step as u32 } else { 0 });
            let steps = stepper.by_ref().collect::<Result<Vec<_>>>()?;
            let steps = if is_stepwise { steps } else { dated.date(steps.concat()) };
            // Steps end with the interval, which has more of them than dates only if cells change twice.
            let count = steps.len();
            for (number, changes) in steps.into_iter().enumerate() {
                run.gap.placed += changes.len() as u64;
                run.steps[first_step + (inner.len() + 1 + number).saturating_sub(count)]
                    .changes
                    .extend(changes);
            }
            (run.map, from) = (stepper.into_map(), to);
        }
        if !is_capped {
            run.gap.demanded = self.dry_run()?;
        }
        run.notes.extend((run.gap.placed != run.gap.demanded).then_some(Note::Unmet(run.gap)));
        Ok(run)
    }

    /// That of the interval that ends in `to`. Where an incentive or a new road makes the likeliest run build away from the
    /// city, a random run does so too.
    fn allocator(
        &self,
        simulation: Simulation<'_>,
        rationing: &Rationing,
        to: Year,
    ) -> Result<Arc<dyn Allocator>> {
        let Some(Growth { grower: Some(grower), likeliest, .. }) = simulation.growth else {
            return Ok(simulation.automaton.allocator.clone());
        };
        let grower = grower.with_shares(&rationing.shares)?;
        if self.scenario.incentives.is_empty() && self.scenario.drivers.is_empty() && self.epochs.len() == 1 {
            return Ok(Arc::new(grower));
        }
        let mut map = self.outlook.start.map().to_owned();
        likeliest
            .steps
            .iter()
            .take_while(|step| step.year <= to.into())
            .for_each(|step| step.apply(&mut map));
        Ok(Arc::new(grower.with_outlying_of(&self.outlook.start, map.view())?))
    }

    /// With one target, how the rates of transitions are met. With several, the plan meets them.
    fn rationing(&self, simulation: Simulation<'_>) -> Result<Rationing> {
        let (rates, supply) = (&self.scenario.demand.rates, &self.first_supply);
        if rates.is_empty() || supply.transitions().targets().len() > 1 {
            return Ok(Rationing::default());
        }
        let urban: u64 =
            self.goals_at(self.outlook.settings.to.into()).iter().map(|goals| goals[1].cells()).sum();
        let gain = urban.saturating_sub(supply.totals().column(1).sum());
        let usual = gain as f64 / self.outlook.trajectories[self.number].effect_of_rates().max(1e-9);
        let incentives = self.incentives_within(self.outlook.period());
        let model = WeightedModel {
            noise: simulation.growth.and_then(|growth| growth.noise),
            ..WeightedModel::new(simulation.models[0], supply.transitions(), incentives)
        };
        let open = (&self.landscape(self.epochs[0])?, supply.cells());
        Rationing::new(&model, open, rates, [usual as u64, gain])
    }

    fn incentives_within(&self, period: (Year, Year)) -> Vec<&Incentive> {
        self.incentives
            .iter()
            .map(Arc::as_ref)
            .filter(|area| overlaps(area.from, area.until, period))
            .collect()
    }

    /// A plan of no change, for an allocator that ignores demand, and the next break.
    fn plan_without_demand(&self, supply: &Supply, from: Year) -> Result<(Plan, Year)> {
        let totals = supply.totals();
        let plan = Plan::for_totals(supply.clone(), totals.view(), Array2::eye(totals.ncols()).view())?;
        Ok((plan, self.breaks[self.breaks.partition_point(|&year| year <= from)]))
    }

    /// The plan for the interval that starts in `from`, and its end. That is the next break, unless the changes up to
    /// then cannot be put in an order that gives each year its totals.
    fn plan(&self, supply: &Supply, from: Year, costs: &[(u8, u8, f64)]) -> Result<(Plan, Year)> {
        let mut to = self.breaks[self.breaks.partition_point(|&year| year <= from)];
        let transitions = supply.transitions();
        loop {
            let totals = self
                .totals(supply, to.into())
                .map_err(|cause| self.outlook.settings.locate(self.scenario, (from, to), cause))?;
            let [first, last] = [from, to].map(|year| year.abs_diff(self.outlook.start.year()));
            let mut pattern = self.outlook.patterns[self.number].between(first, last)?;
            let costs = costs.iter().map(|&(from, to, cost)| (from, to, 1.0 - cost));
            for (source, target, factor) in costs.chain(self.scenario.demand.rates.iter().copied()) {
                if transitions.allows(source, target) {
                    pattern[[source, target].map(|class| usize::from(transitions.label(class)))] *= factor;
                }
            }
            let mut plan = Plan::for_totals(supply.clone(), totals.view(), pattern.view())?;
            let inner: Vec<f64> = self
                .years
                .iter()
                .filter(|&&year| from < year && year < to)
                .map(|&year| year.into())
                .collect();
            let miss = plan.pass_through(&self.waypoints(supply, (from, to), &inner)?)?;
            if inner.is_empty() || miss.is_some_and(|miss| miss <= self.rounding()) {
                return Ok((plan, to));
            }
            to = inner[inner.len() / 2] as Year;
        }
    }

    /// The cells by which totals can be missed through rounding alone.
    fn rounding(&self) -> u64 {
        self.outlook.transitions.targets().len() as u64 - 1
    }

    fn goals_at(&self, moment: f64) -> &Goals {
        &self.goals[self.goals.partition_point(|(at, _)| *at < moment)].1
    }

    /// The totals `[zones, labels]` that `supply` can reach and that come nearest the goals of `moment`.
    fn totals(&self, supply: &Supply, moment: f64) -> Result<Array2<u64>> {
        reachable_totals(supply, self.goals_at(moment))
    }

    fn waypoints(
        &self,
        supply: &Supply,
        (from, to): (Year, Year),
        moments: &[f64],
    ) -> Result<Vec<(f64, Array2<u64>)>> {
        let share = |moment: f64| (moment - f64::from(from)) / f64::from(to - from);
        moments.iter().map(|&moment| Ok((share(moment), self.totals(supply, moment)?))).collect()
    }

    fn zones_out_of_land(&self, supply: &Supply) -> Result<Option<Vec<String>>> {
        let last = self.outlook.settings.to.into();
        let (goals, totals) = (self.goals_at(last), self.totals(supply, last)?);
        let is_missed = |(goal, total): (&Goal, &u64)| matches!(goal, Goal::Named(cells) if cells.abs_diff(*total) > self.rounding());
        Ok(self.outlook.trajectories[self.number].names_of(
            (0..goals.len()).filter(|&zone| goals[zone].iter().zip(totals.row(zone)).any(is_missed)),
        ))
    }
}

/// That of a scenario in the interval that starts with `land` in `year`. Cells that were water at the start and have
/// been drained are held, so that no later interval builds on them.
fn supply(outlook: &Outlook, scenario: usize, land: &Landscape, year: Year) -> Result<Supply> {
    let water = land.legend().classes_of(Role::Water);
    let own = &outlook.settings.scenarios[scenario];
    let mut protected = own.protected_within((year, year + 1));
    if year > outlook.start.year() && water.iter().any(|class| outlook.transitions.sources().contains(class))
    {
        let maps = Zip::from(outlook.start.map()).and(land.map());
        let drained = maps.par_map_collect(|&then, &now| water.contains(then) && !water.contains(now));
        protected = Some(ArcArray2::from(protected.iter().fold(drained, |held, protected| held | protected)));
    }
    let zones = outlook.trajectories[scenario].zones.clone();
    let allow = own.allow.clone().or_else(|| outlook.settings.allow.clone());
    Supply::new(land, outlook.settings.scope, &Constraints { protected, zones, allow })?
        .barring(own.barred_within((year, year + 1)))
}
