//! Runs that grow in patches: the realisation, and those of an ensemble.

use std::sync::Arc;

use ca_core::{
    Automaton, Cell, Landscape, Method, PatchGrower, Progress, Reach, Result, Stream, SuitabilityModel,
    Surface, Year,
};
use ndarray::Array2;

use super::calibration::{Calibrated, Calibration};
use super::noise::{Noise, normal};
use super::timeline::Growth;
use super::{Run, Runner, Simulation, Steps, Timeline};

/// With one map there is no calibration period, and suitability is taken again after this many years.
const USUAL_INTERVAL: u32 = 10;
/// The standard deviations, in back-tests, of the logarithms of the mean size of new patches and of the odds that a new
/// cell is outlying, about those of the period before.
const FORM_ERRORS: [f32; 2] = [0.25, 0.7];

/// What the random runs of one scenario share.
pub(crate) struct RandomRuns<'a> {
    pub(crate) timeline: &'a Timeline<'a>,
    /// With the scenario's settings.
    method: Method,
    automaton: Automaton,
    model: &'a dyn SuitabilityModel,
    follows_map: bool,
    /// `None` if the method has a rule or allocator of its own, which gets the scores as they are.
    calibration: Option<Calibration>,
    /// Suitability from the start map, for each epoch.
    pub(crate) surfaces: Vec<Arc<Surface>>,
    /// Whether a rule or allocator of the user's is random, so that the method runs as it is.
    is_random: bool,
    /// `None` then, and if the method has any allocator of its own.
    grower: Option<PatchGrower>,
    likeliest: &'a Run,
    seed: u64,
}

impl<'a> RandomRuns<'a> {
    pub(crate) fn new(
        runner: &Runner<'a>,
        timeline: &'a Timeline<'a>,
        surfaces: &[Arc<Surface>],
        likeliest: &'a Run,
        seed: u64,
    ) -> Result<Self> {
        let outlook = timeline.outlook;
        let transitions = &outlook.transitions;
        let mut gains = vec![0; transitions.targets().len()];
        let changes = likeliest.steps.iter().flat_map(|step| &step.changes);
        changes.filter_map(|change| transitions.target_of(change.to)).for_each(|target| gains[target] += 1);
        let years = outlook.settings.to.abs_diff(outlook.start.year());
        let open = (&outlook.start, timeline.first_supply.cells());
        let (method, automaton) = runner.automaton_of(timeline.scenario)?;
        // With no cap the rule decides how much changes, so it runs as it is.
        let is_capped = automaton.allocator.is_capped();
        let calibration = (!method.has_own_rule() && !method.has_own_allocator() && is_capped).then(|| {
            Calibration::fit(&surfaces[0], runner.model.is_probability(), open, transitions, &gains, years)
        });
        let grower = || {
            let grower = method.recipe().patch_grower(outlook.task.as_ref())?;
            grower.scaled(1.0, 10f64.powf(-timeline.scenario.compactness))
        };
        let is_random = method.has_own_rule() && automaton.rule.is_stochastic()
            || method.has_own_allocator() && automaton.allocator.is_stochastic()
            || !is_capped;
        Ok(Self {
            timeline,
            is_random,
            grower: (!is_random && !method.has_own_allocator()).then(grower).transpose()?,
            surfaces: surfaces.to_vec(),
            model: runner.model,
            follows_map: runner.follows_map(),
            method,
            automaton,
            calibration,
            likeliest,
            seed,
        })
    }

    /// Whether the method has a rule or an allocator of the user's, whose effect only its runs can show.
    pub(crate) fn has_own_parts(&self) -> bool {
        self.calibration.is_none()
    }

    /// The calibrated odds that go with a `score` for one target. NaN gives 0.
    #[inline]
    pub(crate) fn odds(&self, target: usize, score: f32) -> f32 {
        self.calibration.as_ref().map_or(score.max(0.0), |calibration| calibration.odds(target, score))
    }

    /// Whether the rule weighs a cell's neighbours.
    pub(crate) fn has_neighbourhood(&self) -> bool {
        self.automaton.rule.neighbourhood().is_some()
    }

    /// The run that keeps near the model. It takes suitability again from its own map once a calibration
    /// interval. A model's scores already allow for the growth that draws more within one.
    pub(crate) fn realisation(&self, progress: Progress<'_>) -> Result<Run> {
        let outlook = self.timeline.outlook;
        let (first, last) = outlook.period();
        let interval = outlook.calibration().map_or(USUAL_INTERVAL, |(from, to)| to.abs_diff(from));
        let stages = if self.automaton.allocator.is_capped() {
            last.abs_diff(first).div_ceil(interval) as Year
        } else {
            1
        };
        let timeline =
            self.timeline.clone().cut_at((1..stages).map(|stage| first + (last - first) * stage / stages))?;
        let growth = Growth {
            noise: (!self.is_random).then(|| Noise::slight(self.seed)),
            grower: self.grower.as_ref(),
            likeliest: self.likeliest,
            refreshed_by: Some(self),
        };
        self.run(&timeline, growth, self.seed, progress)
    }

    /// The timeline of an ensemble's runs. They place each interval at once, unless a rule of the user's needs its steps.
    pub(crate) fn ensemble_timeline(&self) -> Result<Timeline<'a>> {
        match self.has_own_parts() {
            true => Ok(self.timeline.clone()),
            false => Timeline::new(self.timeline.outlook, self.timeline.number, Steps::DatedYearly),
        }
    }

    /// One run of an ensemble. Runs come in pairs with opposite draws, which steadies their mean, and scenarios share
    /// their draws, so that they differ only by their policy.
    pub(crate) fn member(&self, timeline: &Timeline<'_>, number: u16) -> Result<Run> {
        let draws = Stream::new(self.seed, "forecast");
        let (pair, sign) = (draws.split((number / 2).into()), [1.0, -1.0][usize::from(number % 2)]);
        let [size, outlying] =
            [0, 1].map(|part| f64::from(sign * FORM_ERRORS[part] * normal(pair, 1 + part as u64)).exp());
        let grower = self.grower.as_ref().map(|grower| grower.scaled(size, outlying)).transpose()?;
        let growth = Growth {
            noise: (!self.is_random).then(|| Noise::full(pair.bits(0), sign)),
            grower: grower.as_ref(),
            likeliest: self.likeliest,
            refreshed_by: None,
        };
        self.run(timeline, growth, draws.bits(u64::from(number) << 32), Progress::NONE)
    }

    pub(super) fn model_from(&self, year: Year) -> Calibrated<'_, Refreshed<'_>> {
        let reach = if self.follows_map { self.model.reach() } else { Reach::Nowhere };
        Calibrated(Refreshed { model: self.model, reach, year }, self.calibration.as_ref())
    }

    fn run(
        &self,
        timeline: &Timeline<'_>,
        growth: Growth<'_>,
        seed: u64,
        progress: Progress<'_>,
    ) -> Result<Run> {
        let odds = self.surfaces.iter().map(|surface| Calibrated(surface.clone(), self.calibration.as_ref()));
        let odds: Vec<_> = odds.collect();
        let models: Vec<_> = odds.iter().map(|odds| odds as &dyn SuitabilityModel).collect();
        let costs = &self.method.recipe().costs;
        timeline.run(
            Simulation { automaton: &self.automaton, models: &models, costs, seed, growth: Some(growth) },
            progress,
        )
    }
}

/// The model's scores on a simulated map, which it reads as if that had been observed in `year`.
pub(super) struct Refreshed<'a> {
    model: &'a dyn SuitabilityModel,
    reach: Reach,
    year: Year,
}

impl SuitabilityModel for Refreshed<'_> {
    fn predict(&self, land: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        let later = land.past().clone().with_map(self.year, land.map().to_owned())?.landscape(self.year)?;
        self.model.predict(&later, cells, progress)
    }

    fn reach(&self) -> Reach {
        self.reach
    }
}
