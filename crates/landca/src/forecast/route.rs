//! One scenario's way through time, in legs that each have one demand, policy and set of drivers.

use ca_core::{
    Automaton, Cell, Change, Constraints, Driver, Landscape, Plan, Progress, Role, Scope, SuitabilityModel,
    Year, Zones,
};
use ndarray::{ArcArray2, Array2, Zip};

use super::demand::Schedule;
use super::steering::Steered;
use super::{Outlook, Scenario};
use crate::{Error, Result};

pub(super) struct Route<'a> {
    pub(super) outlook: &'a Outlook,
    pub(super) scenario: &'a Scenario,
    pub(super) schedule: &'a Schedule,
    drivers: Vec<Driver>,
    /// The start, and each later year in which a driver that was known then has a new version.
    pub(super) epochs: Vec<Year>,
}

/// How the legs of one run are simulated.
pub(super) struct Walk<'a> {
    pub(super) automaton: &'a Automaton,
    /// One for each epoch.
    pub(super) models: &'a [&'a dyn SuitabilityModel],
    /// The moment, in years, at which each step ends.
    pub(super) step_ends: &'a [f64],
    /// The seed of each step.
    pub(super) seed: &'a (dyn Fn(usize) -> u64 + Sync),
}

/// A stretch of time within one step.
#[derive(Clone, Copy)]
pub(super) struct Leg {
    pub(super) from: f64,
    pub(super) to: f64,
    pub(super) step: usize,
}

impl<'a> Route<'a> {
    pub(super) fn new(outlook: &'a Outlook, scenario: &'a Scenario, schedule: &'a Schedule) -> Self {
        let (first, mut drivers) = (outlook.start.year(), scenario.all_drivers(&outlook.history));
        drivers.retain(|driver| driver.at(first).is_some());
        let versions = drivers.iter().flat_map(|driver| driver.versions().filter_map(|(year, _)| year));
        let mut epochs: Vec<_> =
            versions.filter(|year| (first..outlook.settings.to).contains(year)).chain([first]).collect();
        epochs.sort_unstable();
        epochs.dedup();
        Self { outlook, scenario, schedule, drivers, epochs }
    }

    /// The start map, with the drivers of `year`.
    pub(super) fn landscape(&self, year: Year) -> Result<Landscape> {
        Ok(self.outlook.start.clone().with_drivers_of(&self.drivers, year)?)
    }

    /// Whether the scenario's drivers in `year` are not the history's.
    pub(super) fn has_own_drivers(&self, year: Year) -> bool {
        let address = |driver: &Driver| driver.at(year).map(|layer| layer.as_ptr());
        let known =
            |own: &Driver| self.outlook.history.drivers().iter().find(|known| known.name() == own.name());
        self.scenario.drivers.iter().any(|own| known(own).is_some_and(|known| address(known) != address(own)))
    }

    fn legs(&self, step_ends: &[f64]) -> Vec<Leg> {
        let years =
            self.scenario.turning_points().chain(self.epochs.clone()).chain(self.schedule.dates.clone());
        let horizon = self.outlook.start.year()..=self.outlook.settings.to;
        let mut moments: Vec<_> = years.filter(|year| horizon.contains(year)).map(f64::from).collect();
        moments.extend(step_ends);
        moments.sort_by(f64::total_cmp);
        moments.dedup();
        let leg = |ends: &[f64]| Leg {
            from: ends[0],
            to: ends[1],
            step: step_ends.partition_point(|&end| end < ends[1]),
        };
        moments.windows(2).map(leg).collect()
    }

    fn plan(&self, land: &Landscape, leg: Leg, built: &[u64]) -> Result<Plan> {
        let constraints = Constraints {
            protected: self.held(land, leg),
            zones: self.schedule.zones.clone(),
            ..self.outlook.settings.rules()
        };
        Plan::new(land, &self.schedule.between(leg.from, leg.to, built), &constraints).map_err(|cause| {
            Error::scenario(&self.outlook.settings, self.scenario, (leg.from, leg.to), cause)
        })
    }

    /// The protected cells, and those that were water at the start and have been drained, so that no later leg
    /// builds on them.
    fn held(&self, land: &Landscape, leg: Leg) -> Option<ArcArray2<bool>> {
        let (protected, water) =
            (self.scenario.protected_cells(leg.from, leg.to), land.legend().classes_of(Role::Water));
        if self.outlook.settings.scope == Scope::Urban || water.is_empty() {
            return protected;
        }
        let maps = Zip::from(self.outlook.start.map()).and(land.map());
        let drained = maps.par_map_collect(|&then, &now| water.contains(then) && !water.contains(now));
        Some(protected.iter().fold(drained, |held, protected| held | protected).into())
    }

    /// Simulates every leg and hands its changes to `visit`. Gives the last map, and the changes that it lacks.
    pub(super) fn walk(
        &self,
        walk: &Walk<'_>,
        progress: Progress<'_>,
        mut visit: impl FnMut(Leg, Vec<Change>) -> Result<()>,
    ) -> Result<(Array2<u8>, u64)> {
        let (start, zones) = (&self.outlook.start, self.schedule.zones.as_ref());
        let (mut map, mut built, mut unmet) = (start.map().to_owned(), self.schedule.nothing_built(), 0);
        for leg in self.legs(walk.step_ends) {
            let epoch = self.epochs.partition_point(|&year| f64::from(year) <= leg.from) - 1;
            let plan = self.plan(&self.landscape(self.epochs[epoch])?.with_map(map)?, leg, &built)?;
            let model = Steered {
                model: walk.models[epoch],
                incentives: self.scenario.incentives_within(leg.from, leg.to),
                origin: (plan.scope() == Scope::All).then(|| start.map()),
                targets: plan.scope().targets(start.legend())?,
            };
            let mut stepper = walk.automaton.stepper(&model, &plan, (walk.seed)(leg.step), progress)?;
            let changes = stepper.by_ref().collect::<Result<Vec<_>, _>>()?.concat();
            changes.iter().for_each(|change| built[zone_of(zones, change.cell)] += 1);
            (map, unmet) = (stepper.into_map(), plan.change_count() - changes.len() as u64);
            visit(leg, changes)?;
        }
        Ok((map, unmet))
    }

    /// Fails if the demand cannot be met even by first using the land that will be protected later.
    pub(super) fn dry_run(&self) -> Result<()> {
        let (start, settings) = (&self.outlook.start, &self.outlook.settings);
        let (first, last) = (f64::from(start.year()), f64::from(settings.to));
        if let [leg] = self.legs(&[last])[..] {
            return self.plan(start, leg, &self.schedule.nothing_built()).map(drop);
        }
        let model =
            Doomed(self.scenario.protected_cells(first, last), settings.scope.targets(start.legend())?.len());
        let models = vec![&model as &dyn SuitabilityModel; self.epochs.len()];
        let walk =
            Walk { automaton: &Automaton::default(), models: &models, step_ends: &[last], seed: &|_| 0 };
        self.walk(&walk, Progress::NONE, |_, _| Ok(())).map(drop)
    }
}

pub(super) fn zone_of(zones: Option<&Zones>, cell: Cell) -> usize {
    zones
        .map(Zones::cells)
        .map_or(0, |zones| zones[(cell as usize / zones.ncols(), cell as usize % zones.ncols())].into())
}

/// Prefers the marked cells, for each of a number of targets.
struct Doomed(Option<ndarray::ArcArray2<bool>>, usize);

impl SuitabilityModel for Doomed {
    fn predict(&self, _: &Landscape, cells: &[Cell], _: Progress<'_>) -> ca_core::Result<Array2<f32>> {
        let marked = self.0.as_ref().map(|marked| ca_core::row_major(marked.view()));
        let score = |index: usize| marked.as_ref().is_some_and(|marked| marked[cells[index] as usize]);
        Ok(Array2::from_shape_fn((cells.len(), self.1), |(index, _)| f32::from(score(index))))
    }
}
