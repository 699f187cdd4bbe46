//! Fitting one model, and running every scenario with it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::Arc;

use ca_core::{
    Automaton, Demand, Fit, Progress, Reach, Role, Roulette, Scope, SuitabilityModel, Surface, Year,
};
use ca_models::AllocatorKind;
use ndarray::{Array2, Zip};

use super::ensemble::{self, Ensemble};
use super::route::{Route, Walk};
use super::unfamiliar::Experience;
use super::{Chances, Forecast, LandSummary, Outlook, ScenarioResult, Step};
use crate::method::{Method, Origin};
use crate::seconds::timed;
use crate::{Result, Seconds, suitability};

/// A forecast has a map for each year up to this many, and beyond that for round years.
const MOST_YEARLY_MAPS: Year = 30;
/// Runs whose result does not depend on their steps take this many, which date their growth well enough.
const COARSE_STEPS: usize = 5;

impl Outlook {
    /// Fits the method's model, unless it is ready, and simulates every scenario.
    ///
    /// # Errors
    /// If the model cannot be fitted or run, or `progress` cancels. Rarely, if the model's own growth has used up
    /// the land that a later protected area leaves.
    pub fn forecast(self, method: &Method, progress: Progress<'_>) -> Result<Forecast> {
        let (automaton, mut seconds) =
            (Automaton { steps: 1, ..method.automaton(self.task.as_ref())? }, Seconds::default());
        let (mut fit, experience) = timed(&mut seconds.fit, || self.fit(method, progress))?;
        fit.notes.extend(method.notes.iter().cloned().map(Into::into));
        let mut engine = Engine {
            outlook: &self,
            method,
            automaton,
            model: fit.model.as_ref(),
            surfaces: BTreeMap::new(),
            seconds,
            progress,
        };
        let results =
            self.routes().map(|route| engine.future(&route, &experience)).collect::<Result<Vec<_>>>()?;
        let (suitability, seconds) = (engine.start_suitability()?, engine.seconds);

        let mut notes = crate::notes::on_drivers(&self.history, self.start.year());
        for future in &results {
            let is_own =
                |note: &&String| std::ptr::eq(future, &results[0]) || !results[0].notes.contains(note);
            let name =
                if std::ptr::eq(future, &results[0]) { String::new() } else { format!("{}: ", future.name) };
            notes.extend(future.notes.iter().filter(is_own).map(|note| format!("{name}{note}")));
        }
        if results[0].chances.is_some() && !fit.model.is_probability() {
            notes.push(
                "This model's scores are not calibrated, so the chances of its runs are only a ranking."
                    .into(),
            );
        }
        notes.extend(fit.notes.iter().map(ToString::to_string));
        let (name, record) = (method.name().to_owned(), method.record());
        Ok(Forecast { outlook: self, name, fit, suitability, results, notes, seconds, record })
    }

    fn fit(&self, method: &Method, progress: Progress<'_>) -> Result<(Fit, Experience)> {
        match (&method.origin, &self.task) {
            (Origin::Ready(model, _), _) => {
                Ok((Fit::new(model.clone()), Experience::within(self.settings.scope, &method.driver_ranges)))
            }
            (Origin::Learned(learner), Some(task)) => {
                Ok((learner.fit(task, progress)?, Experience::of(task)?))
            }
            (Origin::Learned(_), None) => {
                let expected = "a stored .landca model or a raster, as one map shows no change to learn from";
                Err(ca_core::Error::setting("model", method.name(), expected).into())
            }
        }
    }

    fn equal_steps(&self, steps: usize) -> Vec<f64> {
        let (first, years) = (f64::from(self.start.year()), f64::from(self.settings.to - self.start.year()));
        (1..=steps).map(|step| first + years * step as f64 / steps as f64).collect()
    }
}

/// What the scenarios of one forecast share.
struct Engine<'a> {
    outlook: &'a Outlook,
    method: &'a Method,
    /// The method's, for one step.
    automaton: Automaton,
    model: &'a dyn SuitabilityModel,
    /// Suitability from the start map and each year's drivers, as the history has them.
    surfaces: BTreeMap<Year, Arc<Surface>>,
    seconds: Seconds,
    progress: Progress<'a>,
}

impl Engine<'_> {
    fn steps(&self) -> Option<usize> {
        Some(self.method.recipe().steps).filter(|&steps| steps > 1).or(self.outlook.settings.steps)
    }

    /// Whether the model is asked again as the map changes. A method that is validated in one step is not.
    fn follows_map(&self) -> bool {
        self.model.reach() != Reach::Nowhere && self.steps().is_some()
    }

    fn step_ends(&self, route: &Route<'_>) -> Vec<f64> {
        let (first, last) = (self.outlook.start.year(), self.outlook.settings.to);
        let gap = [1, 5, 10, 50].into_iter().find(|gap| last - first <= gap * MOST_YEARLY_MAPS).unwrap_or(50);
        let years = (first + 1..=last).filter(|year| year % gap == 0 || route.schedule.dates.contains(year));
        self.steps().map_or_else(|| years.map(f64::from).collect(), |steps| self.outlook.equal_steps(steps))
    }

    fn surface(&mut self, route: &Route<'_>, year: Year) -> Result<Arc<Surface>> {
        let settings = &self.outlook.settings;
        let mut predict = || -> Result<_> {
            let land = route.landscape(year)?;
            timed(&mut self.seconds.predict, || {
                let cells = suitability::cells(&land, settings.scope, &settings.rules())?;
                Ok(Arc::new(Surface::predict_from(self.model, &land, &cells, self.progress)?))
            })
        };
        if route.has_own_drivers(year) {
            return predict();
        }
        Ok(match self.surfaces.entry(year) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => place.insert(predict()?).clone(),
        })
    }

    /// In scope `Urban`, the cells that a scenario builds in all.
    fn gain(&self, route: &Route<'_>) -> Option<u64> {
        let (first, last) = (self.outlook.start.year().into(), self.outlook.settings.to.into());
        match route.schedule.between(first, last, &route.schedule.nothing_built()) {
            Demand::UrbanGain(gains) => Some(gains.iter().sum()),
            Demand::Totals { .. } => None,
        }
    }

    fn future(&mut self, route: &Route<'_>, experience: &Experience) -> Result<ScenarioResult> {
        let surfaces =
            route.epochs.iter().map(|&year| self.surface(route, year)).collect::<Result<Vec<_>>>()?;
        let models: Vec<_> = surfaces
            .iter()
            .map(|surface| if self.follows_map() { self.model } else { surface.as_ref() })
            .collect();
        let (outlook, step_ends) = (self.outlook, self.step_ends(route));
        let mut steps: Vec<_> = step_ends.iter().map(|&year| Step { year, changes: Vec::new() }).collect();
        let mut seconds = self.seconds;
        let draws_each_step =
            self.method.draws_chance() || self.method.recipe().allocator == AllocatorKind::Patches;
        let seed = |step| ensemble::seed(outlook.settings.seed, 0, draws_each_step.then_some(step));
        let walk = Walk { automaton: &self.automaton, models: &models, step_ends: &step_ends, seed: &seed };
        let stage = ca_core::Stage::Simulating;
        let (simulated, unmet) = timed(&mut seconds.allocate, || {
            route.walk(
                &walk,
                if self.follows_map() { self.progress } else { Progress::NONE },
                |leg, changes| {
                    steps[leg.step].changes.extend(changes);
                    Ok(self.progress.report(stage, leg.step + 1, step_ends.len())?)
                },
            )
        })?;
        let chances = timed(&mut seconds.allocate, || self.chances(route, &surfaces, &walk))?;
        let (summary, unfamiliar) = timed(&mut seconds.score, || -> Result<_> {
            let epochs =
                route.epochs.iter().map(|&year| route.landscape(year)).collect::<Result<Vec<_>>>()?;
            let unfamiliar = experience.beyond(&epochs)?;
            Ok((
                LandSummary::new(&outlook.start, simulated.view(), outlook.settings.zones.as_ref())?,
                unfamiliar,
            ))
        })?;
        self.seconds = seconds;

        let mut notes = route.schedule.notes.clone();
        notes.extend((unmet > 0).then(|| {
            format!("The threshold left {unmet} cells of demand unmet; `top_up = true` meets demand.")
        }));
        notes.extend(unfamiliar.as_ref().map(|found| {
            let drivers: Vec<_> =
                found.cells.iter().map(|(name, cells)| format!("`{name}` in {cells} cells")).collect();
            format!("Drivers lie outside the range that the model learned from: {}.", drivers.join(", "))
        }));
        Ok(ScenarioResult {
            name: route.scenario.name.clone(),
            simulated,
            steps,
            summary,
            chances,
            unfamiliar,
            notes,
        })
    }

    /// A rule with a random term runs as it is. Any other would give one map over and over, so its cells are
    /// drawn by roulette, each with the chance that the model gives it.
    fn chances(
        &self,
        route: &Route<'_>,
        surfaces: &[Arc<Surface>],
        best: &Walk<'_>,
    ) -> Result<Option<Chances>> {
        let (outlook, recipe) = (self.outlook, self.method.recipe());
        if outlook.settings.runs < 2 || outlook.start.legend().classes_of(Role::Urban).is_empty() {
            return Ok(None);
        }
        if recipe.k.is_some() {
            let Walk { automaton, models, step_ends, .. } = *best;
            return Ensemble { automaton, models, step_ends, draws_each_step: true }
                .run(route, self.progress)
                .map(Some);
        }
        let weights = surfaces
            .iter()
            .map(|surface| ensemble::weights(surface, self.gain(route)))
            .collect::<Result<Vec<_>>>()?;
        let models: Vec<_> = weights.iter().map(|weights| weights as &dyn SuitabilityModel).collect();
        let automaton = Automaton { allocator: Arc::new(Roulette), ..self.automaton.clone() };
        let draws_each_step = automaton.rule.neighbourhood().is_some();
        let coarse: Vec<_> = outlook.equal_steps(COARSE_STEPS).into_iter().map(f64::ceil).collect();
        let step_ends = if draws_each_step { best.step_ends } else { &coarse };
        Ensemble { automaton: &automaton, models: &models, step_ends, draws_each_step }
            .run(route, self.progress)
            .map(Some)
    }

    fn start_suitability(&mut self) -> Result<Vec<Array2<f32>>> {
        let (outlook, year) = (self.outlook, self.outlook.start.year());
        let route = Route::new(outlook, &outlook.settings.scenarios[0], &outlook.schedules[0]);
        let surface = self.surface(&route, year)?;
        self.surfaces.clear();
        let mut layers = Arc::unwrap_or_clone(surface).into_layers();
        if outlook.settings.scope == Scope::Urban {
            for area in route.scenario.protected_within(year.into(), f64::from(year) + 1.0) {
                Zip::from(&mut layers[0])
                    .and(&area.cells)
                    .for_each(|score, &held| *score = if held { f32::NAN } else { *score });
            }
            if let Some(gain) = self.gain(&route).filter(|&gain| gain > 0 && self.model.is_probability()) {
                suitability::match_to_gain(&mut layers[0], gain);
            }
        }
        Ok(layers)
    }
}
