//! The one way in which validations, null models and forecasts are simulated.

mod calibration;
mod fit;
mod noise;
mod random_runs;
mod rationing;
mod run;
mod timeline;
mod weighted;

use std::collections::BTreeMap;
use std::sync::Arc;

use ca_core::{
    Automaton, Cell, Constraints, Error, Fit, History, Landscape, Method, ModelSource, NODATA, Progress,
    Provenance, Reach, Result, SuitabilityModel, Surface, Task, Transitions, Year, cells_where, row_major,
};
pub(crate) use fit::fit;
use ndarray::{Array2, Zip};
pub(crate) use random_runs::RandomRuns;
pub(crate) use run::Run;
pub use run::{DemandGap, Step};
pub(crate) use timeline::{Simulation, Steps, Timeline};
pub(crate) use weighted::WeightedModel;

use crate::seconds::timed;
use crate::{Note, Outlook, Scenario, Seconds, Workload, suitability};

/// Refuses, before any work, a method that cannot run on `history` or that has a setting with no effect.
pub(crate) fn check(
    method: &Method,
    history: &History,
    transitions: &Transitions,
    task: Option<&Task>,
) -> Result<()> {
    method.recipe().check()?;
    if let Some(inactive) = method.recipe().clone().clear_inactive(transitions).into_iter().next() {
        return Err(inactive);
    }
    match (method.source(), task) {
        (ModelSource::Learned(learner), Some(task)) => {
            learner.check(task)?;
            workload(method, history, transitions, Some(task)).check()?;
        }
        (ModelSource::Learned(_), None) => {
            let expected =
                "`pretrained`, a stored model or a raster, as one map shows no change to learn from";
            return Err(Error::setting("model", method.name(), expected));
        }
        (ModelSource::Ready(model), _) => {
            let scope = match model.provenance() {
                Provenance::Trained(record) => record.scope,
                Provenance::Pretrained => ca_core::Scope::Urban,
                _ => transitions.scope(),
            };
            if scope != transitions.scope() {
                let expected = format!("{scope}, for which {} was fitted", method.name());
                return Err(Error::setting("scope", transitions.scope(), expected));
            }
        }
    }
    method.automaton(task).map(drop)
}

/// What the memory of a run of `method` depends on.
pub(crate) fn workload(
    method: &Method,
    history: &History,
    transitions: &Transitions,
    task: Option<&Task>,
) -> Workload {
    let model = match (method.source(), task) {
        (ModelSource::Learned(learner), Some(task)) => learner.memory(task),
        _ => 0,
    };
    Workload::of(history, transitions.scope()).with_model(model)
}

/// The notes of a method and of its `fit`, for a run from `start`.
pub(crate) fn notes(method: &Method, fit: &Fit, start: &Landscape) -> Vec<Note> {
    let mut notes = [&fit.notes, method.notes(), &fit.model.notes(start)].concat();
    if let Provenance::Trained(record) = fit.model.provenance() {
        notes.extend(record.notes(start.past()));
    }
    notes.into_iter().map(Note::Fit).collect()
}

/// A fitted model and its automaton, ready to run any scenario of an outlook.
pub(crate) struct Runner<'a> {
    outlook: &'a Outlook,
    method: &'a Method,
    model: &'a dyn SuitabilityModel,
    task: Option<&'a Task>,
    automaton: Automaton,
    /// Suitability from the start map and each year's drivers, as the history has them.
    surfaces: BTreeMap<Year, Arc<Surface>>,
    pub(crate) seconds: Seconds,
    progress: Progress<'a>,
}

impl<'a> Runner<'a> {
    pub(crate) fn new(
        outlook: &'a Outlook,
        method: &'a Method,
        model: &'a dyn SuitabilityModel,
        task: Option<&'a Task>,
        progress: Progress<'a>,
    ) -> Result<Self> {
        let automaton = method.automaton(task)?;
        Ok(Self {
            outlook,
            method,
            model,
            task,
            automaton,
            surfaces: BTreeMap::new(),
            seconds: Seconds::default(),
            progress,
        })
    }

    /// The automaton's steps, if it takes any: the method's, or else the outlook's, or else years if it has neighbours
    /// or no cap.
    pub(crate) fn steps(&self) -> Option<Steps> {
        let equal = self.method.recipe().steps.or(self.outlook.settings.steps).map(Steps::Equal);
        let is_yearly =
            self.automaton.rule.neighbourhood().is_some() || !self.automaton.allocator.is_capped();
        equal.or(is_yearly.then_some(Steps::Yearly))
    }

    /// Suitability for each epoch of `timeline`, from the outlook's `start`, which may have a cache already.
    pub(crate) fn surfaces(
        &mut self,
        timeline: &Timeline<'_>,
        start: Landscape,
    ) -> Result<Vec<Arc<Surface>>> {
        let start = if timeline.epochs.len() > 1 { start.with_cache() } else { start };
        let surface = |&year: &Year| {
            let is_shared = !timeline.has_own_drivers(year);
            if let Some(known) = self.surfaces.get(&year).filter(|_| is_shared) {
                return Ok(known.clone());
            }
            let predict = || {
                Surface::predict_from(
                    self.model,
                    &timeline.with_drivers(start.clone(), year)?,
                    &scored_cells(self.outlook)?,
                    self.progress,
                )
            };
            let surface = Arc::new(timed(&mut self.seconds.predict, predict)?);
            self.surfaces.extend(is_shared.then(|| (year, surface.clone())));
            Ok(surface)
        };
        timeline.epochs.iter().map(surface).collect()
    }

    /// Whether the model's scores are taken again at each step.
    fn follows_map(&self) -> bool {
        self.model.reach() != Reach::Nowhere && self.steps().is_some_and(|steps| steps != Steps::Equal(1))
    }

    /// The method with the settings of `scenario`, and its automaton.
    fn automaton_of(&self, scenario: &Scenario) -> Result<(Method, Automaton)> {
        match scenario.adjust(self.method) {
            Some(method) => method.automaton(self.task).map(|automaton| (method, automaton)),
            None => Ok((self.method.clone(), self.automaton.clone())),
        }
    }

    /// The likeliest map of `timeline`.
    pub(crate) fn run(
        &mut self,
        timeline: &Timeline<'_>,
        surfaces: &[Arc<Surface>],
        seed: u64,
    ) -> Result<Run> {
        let (model, follows_map) = (self.model, self.follows_map());
        let models: Vec<_> =
            surfaces.iter().map(|surface| if follows_map { model } else { surface.as_ref() }).collect();
        let (method, automaton) = self.automaton_of(timeline.scenario)?;
        let simulation =
            Simulation { costs: &method.recipe().costs, ..Simulation::plain(&automaton, &models, seed) };
        timed(&mut self.seconds.allocate, || timeline.run(simulation, self.progress))
    }

    /// The baseline's `surface` at the start. With one target it is NaN where cells are always protected, and
    /// probabilities are scaled to add up to the cells `demanded`.
    pub(crate) fn into_suitability(mut self, surface: Arc<Surface>, demanded: u64) -> Vec<Array2<f32>> {
        self.surfaces.clear();
        let mut layers = Arc::unwrap_or_clone(surface).into_layers();
        if let [layer] = &mut layers[..] {
            if let Some(protected) =
                self.outlook.settings.scenarios[0].protected_throughout(self.outlook.period())
            {
                Zip::from(&mut *layer)
                    .and(&protected)
                    .for_each(|score, &held| *score = if held { f32::NAN } else { *score });
            }
            if self.model.is_probability() && demanded > 0 {
                suitability::match_to_gain(layer, demanded);
            }
        }
        layers
    }
}

/// The cells that have a suitability. With one target they are those that some scenario may build on; with several, all
/// that have data, since each also has a score for staying as it is.
fn scored_cells(outlook: &Outlook) -> Result<Vec<Cell>> {
    let settings = &outlook.settings;
    let map = row_major(outlook.start.map());
    if outlook.transitions.targets().len() > 1 {
        return Ok(cells_where(map.len(), |cell| map[cell] != NODATA));
    }
    let protected = settings.scenarios.iter().map(|scenario| scenario.protected_throughout(outlook.period()));
    let protected = protected.reduce(|all, own| Some(all? & own?)).flatten();
    let allowed =
        settings.scenarios.iter().map(|scenario| scenario.allow.clone().or_else(|| settings.allow.clone()));
    let allow = allowed.collect::<Option<Vec<_>>>().map(|lists| lists.concat());
    let transitions = Transitions::new(settings.scope, outlook.start.legend())?
        .restricted(&Constraints { allow, ..Constraints::default() })?;
    let protected = protected.as_ref().map(|cells| row_major(cells.view()));
    let is_protected = |cell: usize| protected.as_ref().is_some_and(|protected| protected[cell]);
    Ok(cells_where(map.len(), |cell| transitions.sources().contains(map[cell]) & !is_protected(cell)))
}
