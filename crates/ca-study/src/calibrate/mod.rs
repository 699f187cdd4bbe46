//! A search for the automaton's settings, on periods before the one that is scored.

mod axes;

pub use axes::SearchAxis;
use ca_core::{AllocatorKind, AutomatonSettings, Error, Method, Progress, Result, Role, Stage, Year};
use serde::Serialize;

use crate::{Note, NullScore, RunScores, Spread, Trial};

/// The most passes over the axes.
const MAX_PASSES: usize = 3;
/// A change is kept only if it raises the objective by this factor, as less is mostly luck.
const LEAST_GAIN: f64 = 1.01;

/// What a calibration maximises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Objective {
    /// The figure of merit.
    FigureOfMerit,
    /// The [similarity](ca_metrics::GrowthPattern::similarity_to) of new urban land to the observed.
    Pattern,
    /// Their product, as SLEUTH multiplies its measures of fit.
    Both,
}

impl std::fmt::Display for Objective {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::FigureOfMerit => "figure of merit",
            Self::Pattern => "pattern",
            Self::Both => "figure of merit × pattern",
        })
    }
}

/// A coordinate search: it tries each value of one axis, keeps the best, and goes on to the next axis, until a pass
/// changes nothing or three have been made. The model is fitted once for each period.
///
/// ```
/// use ca_core::{AutomatonSettings, Method, Progress, Scope};
/// use ca_study::{Calibrator, Objective, Trial, TrialSettings};
///
/// let city = ca_core::synthetic_city(64, 1)?;
/// let trial = |from, to| Trial::new(&city, TrialSettings::new(from, to));
/// let noisy = AutomatonSettings { k: Some(8.0), ..Default::default() };
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban)).with_recipe(noisy);
///
/// let mut calibrator = Calibrator::new(vec![trial(2005, 2010)?], Objective::FigureOfMerit);
/// calibrator.test = Some(trial(2010, 2020)?);
/// let [before, after] = calibrator.run(&method, Progress::NONE)?.test.unwrap().candidates;
/// assert!(after.automaton.k < before.automaton.k && after.fom > before.fom);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Calibrator {
    /// The periods that settings are chosen on. Those for which the model has too few dates are passed over.
    pub trials: Vec<Trial>,
    /// A period that starts no earlier than they end. It is scored once the search is over.
    pub test: Option<Trial>,
    /// What is maximised.
    pub objective: Objective,
    /// What is tried.
    pub axes: Vec<SearchAxis>,
    /// How many runs, 1 to 100, an automaton with random draws has in each period.
    pub seeds: u32,
}

/// Settings that were tried, with their means over periods and seeds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Candidate {
    /// The axis that it was tried on, or `start`.
    pub axis: String,
    /// The settings.
    pub automaton: AutomatonSettings,
    /// The figure of merit.
    pub fom: Option<f64>,
    /// The similarity of new urban land to the observed, 0 to 1.
    pub pattern: Option<f64>,
    /// The objective.
    pub objective: Option<f64>,
}

/// The settings that a calibration started from and those that it found, scored on a period that the search did not
/// use.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CalibrationTest {
    /// The period.
    pub trial: Trial,
    /// The settings before and after.
    pub candidates: [Candidate; 2],
    /// Its best null model.
    pub null: NullScore,
}

/// What a [`Calibrator`] found. It serialises as `calibration.json`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Calibration {
    /// The method, with the settings found.
    pub method: Method,
    /// What they were chosen by.
    pub objective: Objective,
    /// The periods that they were chosen on. There is at least one.
    pub trials: Vec<Trial>,
    /// All that was tried, in order. The first is the method's own.
    pub candidates: Vec<Candidate>,
    /// The position of the settings found among those.
    pub chosen: usize,
    /// How they did on a later period, if one was given.
    pub test: Option<CalibrationTest>,
    /// What was assumed, left out or found doubtful.
    pub notes: Vec<Note>,
}

impl Calibrator {
    /// A search with the [usual](SearchAxis::usual) axes, three seeds and no test.
    pub fn new(trials: Vec<Trial>, objective: Objective) -> Self {
        let axes = trials.first().map_or(Vec::new(), |trial| SearchAxis::usual(trial.transitions()));
        Self { trials, test: None, objective, axes, seeds: 3 }
    }

    /// Up to two periods, back to back, of which the later ends in `end`. Each is as near `length` years as the maps of
    /// `years` allow, and has a map before it to learn from, unless only two maps are that early.
    pub fn periods(years: &[Year], end: Year, length: u32) -> Vec<(Year, Year)> {
        let ending = |end: Year| {
            let starts = years.iter().skip(1).filter(|&&year| year < end);
            starts.min_by_key(|&&year| year.abs_diff(end).abs_diff(length)).map(|&start| (start, end))
        };
        match (ending(end), years.first()) {
            (Some(later), _) => ending(later.0).into_iter().chain([later]).collect(),
            (None, first) => Vec::from_iter(first.filter(|&&first| first < end).map(|&first| (first, end))),
        }
    }

    /// Searches from the settings of `method`.
    ///
    /// # Errors
    /// If no period can be run, one ends after the test starts, pattern is asked for with no urban class, a setting is
    /// out of range, or `progress` cancels.
    pub fn run(&self, method: &Method, progress: Progress<'_>) -> Result<Calibration> {
        let trials = self.able_trials(method)?;
        let mut search = self.scorer(&trials, method, progress)?;
        let mut candidates = vec![search("start", method.recipe().clone())?];
        let mut chosen = 0;
        for _ in 0..MAX_PASSES {
            let before = chosen;
            for (done, axis) in self.axes.iter().enumerate() {
                let first = candidates.len();
                for change in &axis.changes {
                    progress.report(Stage::Runs, done, self.axes.len())?;
                    let mut automaton = change(candidates[chosen].automaton.clone())?;
                    automaton.clear_inactive(trials[0].transitions());
                    if candidates.iter().all(|tried| tried.automaton != automaton) {
                        candidates.push(search(&axis.name, automaton)?);
                    }
                }
                let score = |at: usize| candidates[at].objective.unwrap_or(0.0);
                let best = (first..candidates.len()).rev().max_by(|&a, &b| score(a).total_cmp(&score(b)));
                chosen = best.filter(|&best| score(best) > LEAST_GAIN * score(chosen)).unwrap_or(chosen);
            }
            if chosen == before {
                break;
            }
        }
        drop(search);

        let test = |trial: &Trial| -> Result<_> {
            let mut score = self.scorer(std::slice::from_ref(trial), method, progress)?;
            let mut again = |at: usize| score(&candidates[at].axis, candidates[at].automaton.clone());
            Ok(CalibrationTest {
                candidates: [again(0)?, again(chosen)?],
                null: trial.best_null(progress)?,
                trial: trial.clone(),
            })
        };
        let mut notes = Vec::new();
        for trial in trials.iter().chain(&self.test) {
            notes.extend(Vec::from_iter(
                trial.notes_with_suspects()?.into_iter().filter(|note| !notes.contains(note)),
            ));
        }
        Ok(Calibration {
            method: method.clone().with_recipe(candidates[chosen].automaton.clone()),
            objective: self.objective,
            test: self.test.as_ref().map(test).transpose()?,
            trials,
            candidates,
            chosen,
            notes,
        })
    }

    fn able_trials(&self, method: &Method) -> Result<Vec<Trial>> {
        Error::check_range("seeds", self.seeds, 1..=100)?;
        self.test.iter().try_for_each(|test| test.check(method))?;
        let mut able = Vec::new();
        let mut refusal = Error::setting(
            "the number of periods to calibrate on",
            0,
            "one or more, which takes two maps up to the start",
        );
        for trial in &self.trials {
            let end = trial.period().1;
            if let Some(start) = self.test.as_ref().map(|test| test.period().0).filter(|&start| start < end) {
                return Err(Error::setting(
                    "the end of a calibration period",
                    end,
                    format!("no later than {start}, when the test starts"),
                ));
            }
            if self.objective != Objective::FigureOfMerit
                && trial.start().legend().classes_of(Role::Urban).is_empty()
            {
                return Err(Error::setting(
                    "the objective",
                    self.objective,
                    "the figure of merit, as no class is urban",
                ));
            }
            match trial.check(method) {
                Ok(()) => able.push(trial.clone()),
                Err(error @ (Error::TooFewDates { .. } | Error::NoChange { .. })) => refusal = error,
                Err(error) => return Err(error),
            }
        }
        if able.is_empty() { Err(refusal) } else { Ok(able) }
    }

    /// Fits `method` on each of `trials`, and gives a function that scores an automaton with those fits.
    fn scorer<'a>(
        &'a self,
        trials: &'a [Trial],
        method: &'a Method,
        progress: Progress<'a>,
    ) -> Result<impl FnMut(&str, AutomatonSettings) -> Result<Candidate> + 'a> {
        let mut fits = trials
            .iter()
            .map(|trial| trial.fitted(method, trial.seed(), progress))
            .collect::<Result<Vec<_>>>()?;
        Ok(move |axis: &str, automaton: AutomatonSettings| {
            let is_random = automaton.k.is_some()
                || matches!(automaton.allocator, AllocatorKind::Roulette | AllocatorKind::Patches);
            let mut runs = Vec::new();
            for (fit, trial) in fits.iter_mut().zip(trials) {
                for more in 0..if is_random { self.seeds } else { 1 } {
                    runs.push(fit.run(&automaton, trial.seed().wrapping_add(more.into()), progress)?);
                }
            }
            let mean = |measure: fn(&RunScores) -> Option<f64>| {
                Spread::of(runs.iter().map(measure)).map(|spread| spread.mean)
            };
            let fom = mean(|run| run.fom);
            let pattern = mean(|run| run.pattern);
            let objective = match self.objective {
                Objective::FigureOfMerit => fom,
                Objective::Pattern => pattern,
                Objective::Both => fom.zip(pattern).map(|(fom, pattern)| fom * pattern),
            };
            Ok(Candidate { axis: axis.to_owned(), automaton, fom, pattern, objective })
        })
    }
}

impl Calibration {
    /// The periods that the settings were chosen on, in words.
    pub fn periods(&self) -> String {
        Vec::from_iter(self.trials.iter().map(Trial::period).map(|(from, to)| format!("{from} to {to}")))
            .join(" and ")
    }

    /// Sentences on what the search gained, on its own periods and on the test.
    pub fn conclusions(&self) -> Vec<String> {
        let figure = |candidate: &Candidate| {
            candidate.objective.map_or("undefined".to_owned(), |value| format!("{value:.3}"))
        };
        let (first, chosen) = (&self.candidates[0], &self.candidates[self.chosen]);
        let (objective, periods, tried) = (self.objective, self.periods(), self.candidates.len());
        if self.chosen == 0 {
            return vec![format!(
                "Of {tried} settings tried on {periods}, none raised the {objective} of {} by 1%.",
                figure(first)
            )];
        }
        let search = format!(
            "Of {tried} settings tried on {periods}, the best raised the {objective} from {} to {}.",
            figure(first),
            figure(chosen)
        );
        let test =
            self.test.as_ref().map(|CalibrationTest { trial, candidates: [before, after], .. }| {
                let (from, to) = trial.period();
                let outcome = if after.objective > before.objective {
                    "the gain held"
                } else {
                    "the gain did not hold"
                };
                format!(
                    "On {from} to {to}, which had no say in the choice, {outcome}: it went from {} to {}.",
                    figure(before),
                    figure(after)
                )
            });
        vec![
            search,
            test.unwrap_or_else(|| {
                "They were picked by that very score, which flatters them, and no later period tests them."
                    .to_owned()
            }),
        ]
    }
}
