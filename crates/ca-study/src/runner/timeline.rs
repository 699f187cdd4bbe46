//! One scenario's way through time, in intervals that each have one policy and one set of drivers.

use std::collections::BTreeSet;

use ca_core::{
    Automaton, Constraints, Driver, Error, Goal, Landscape, Plan, Progress, Result, Role, Stage,
    SuitabilityModel, Supply, Year,
};
use ndarray::{ArcArray2, Array2, Zip};

use super::weighted::WeightedModel;
use super::{DemandGap, Run, Step};
use crate::demand::Goals;
use crate::{DemandNote, Note, Outlook, Scenario};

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
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Usual,
    /// Land that is protected later is used first, by rank.
    ProtectedFirst,
    /// The same, and the last interval is only planned.
    DryRun,
}

pub(crate) struct Timeline<'a> {
    pub(crate) outlook: &'a Outlook,
    pub(crate) scenario: &'a Scenario,
    /// The scenario's place among the outlook's.
    number: usize,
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
    first_supply: Supply,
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
        let breaks = scenario.policy_years().chain(epochs.clone()).chain(trajectory.dates.clone());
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
        let mut moments: Vec<f64> =
            years.iter().chain(&breaks).map(|&year| year.into()).chain(step_ends.clone()).collect();
        moments.sort_by(f64::total_cmp);
        moments.dedup();
        let goals = trajectory
            .goals(&moments)
            .map_err(|cause| outlook.settings.locate(scenario, (first, last), cause))?;
        let goals = moments.into_iter().zip(goals).collect();
        let land = outlook.start.clone().with_drivers_of(&drivers, first)?;
        let first_supply = supply(outlook, number, &land, first)?;
        Ok(Self {
            outlook,
            number,
            scenario,
            drivers,
            epochs,
            breaks,
            years,
            steps,
            step_ends,
            goals,
            first_supply,
        })
    }

    /// The start map, with the drivers of `year`.
    pub(crate) fn landscape(&self, year: Year) -> Result<Landscape> {
        self.outlook.start.clone().with_drivers_of(&self.drivers, year)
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
                let simulation = Simulation { automaton: &Automaton::default(), ..simulation };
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
        let simulation = Simulation {
            automaton: &Automaton::default(),
            models: &models,
            costs: &[],
            seed: self.outlook.settings.seed,
        };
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
            let (mut plan, to) = self.plan(&supply, from, simulation.costs)?;
            run.gap.demanded = run.gap.placed + plan.change_count();
            if to == last {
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
            dated.pass_through(&self.waypoints(&supply, (from, to), inner)?)?;
            plan.pass_through(&[])?;
            let later = self.breaks.iter().filter(|&&year| mode != Mode::Usual && (to..last).contains(&year));
            let model = WeightedModel {
                model: simulation.models[epoch],
                transitions: supply.transitions(),
                incentives: self.scenario.incentives_within((from, to)),
                origin: (from > first).then(|| self.outlook.start.map()),
                first: later.filter_map(|&year| self.scenario.protected_within((year, year + 1))).collect(),
            };
            let automaton = Automaton {
                steps: if is_stepwise { inner.len() + 1 } else { 1 },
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
        run.notes.extend((run.gap.placed < run.gap.demanded).then_some(Note::Unmet(run.gap)));
        Ok(run)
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
            let mut pattern = self.outlook.pattern.over(to.abs_diff(from))?;
            for &(source, target, cost) in costs.iter().filter(|(from, to, _)| transitions.allows(*from, *to))
            {
                pattern[[source, target].map(|class| usize::from(transitions.label(class)))] *= 1.0 - cost;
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
        let mut totals = supply.totals();
        for (zone, goals) in self.goals_at(moment).iter().enumerate() {
            let reached =
                supply.nearest_totals(zone, &Vec::from_iter(goals.iter().copied().map(Some)), None)?;
            let missed = (0..goals.len())
                .filter(|&label| matches!(goals[label], Goal::Required(cells) if cells != reached[label]));
            if let Some(label) = missed.max_by_key(|&label| goals[label].cells() > reached[label]) {
                return Err(supply.shortfall(zone, label, goals[label].cells(), reached[label]));
            }
            totals.row_mut(zone).assign(&ndarray::aview1(&reached));
        }
        Ok(totals)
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
    let mut protected = outlook.settings.scenarios[scenario].protected_within((year, year + 1));
    if year > outlook.start.year() && water.iter().any(|class| outlook.transitions.sources().contains(class))
    {
        let maps = Zip::from(outlook.start.map()).and(land.map());
        let drained = maps.par_map_collect(|&then, &now| water.contains(then) && !water.contains(now));
        protected = Some(ArcArray2::from(protected.iter().fold(drained, |held, protected| held | protected)));
    }
    let zones = outlook.trajectories[scenario].zones.clone();
    Supply::new(
        land,
        outlook.settings.scope,
        &Constraints { protected, zones, allow: outlook.settings.allow.clone() },
    )
}
