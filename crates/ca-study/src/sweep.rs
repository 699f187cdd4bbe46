//! The same trial under many settings and seeds.

use std::collections::HashMap;
use std::sync::Arc;

use ca_core::{AutomatonSettings, Error, Method, Progress, Result, Stage, Stream};
use serde::Serialize;
use serde_json::json;

use crate::{Note, NullScore, RunScores, Trial};

/// A setting that is varied, and the names of its values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Variation {
    /// The setting.
    pub key: String,
    /// Its values, as they are to be shown.
    pub values: Vec<String>,
}

/// The points of a [`Sweep`] that share a fit, as they differ only in the automaton.
#[derive(Clone, Debug)]
pub struct SweepCase {
    /// What is simulated. Cases with the same `Arc` share their null models.
    pub trial: Arc<Trial>,
    /// The model.
    pub method: Method,
    /// For each point, the position of its value in each variation, and its automaton.
    pub points: Vec<(Vec<usize>, AutomatonSettings)>,
}

/// Runs to make, each of which scores as a [validation](Trial::validate) with its settings and seed would.
///
/// ```
/// use ca_core::{AutomatonSettings, Method, Progress, Scope};
/// use ca_study::{Sweep, SweepCase, Trial, TrialSettings, Variation};
///
/// let trial = Trial::new(&ca_core::synthetic_city(64, 1)?, TrialSettings::new(2010, 2020))?.into();
/// let method = Method::ready("nearby", ca_features::Null::Share(Scope::Urban));
/// let points = [1.0, 8.0].into_iter().enumerate().map(|(at, k)| (vec![at], AutomatonSettings { k: Some(k), ..Default::default() }));
/// let variation = Variation { key: "k".into(), values: vec!["1".into(), "8".into()] };
/// let sweep = Sweep::new(vec![variation], vec![SweepCase { trial, method, points: points.collect() }], vec![1, 2])?;
///
/// let result = sweep.run(&Default::default(), |_, _| Ok(()), Progress::NONE)?;
/// assert_eq!((result.runs.len(), result.fits), (4, 2));
/// assert!(result.runs[0].scores.fom > result.runs[2].scores.fom, "more noise, fewer hits");
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Sweep {
    variations: Vec<Variation>,
    cases: Vec<SweepCase>,
    seeds: Vec<u64>,
}

/// One point of a [`Sweep`] under one seed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SweepRun {
    /// The position of its value in each variation.
    pub point: Vec<usize>,
    /// The seed of its fit and its automaton.
    pub seed: u64,
    /// How it did. They are all undefined if it failed.
    #[serde(flatten)]
    pub scores: RunScores,
    /// The best null model of its trial.
    pub null: NullScore,
    /// Why it failed, such as that training diverged.
    pub failure: Option<String>,
}

/// The runs of a [`Sweep`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SweepResult {
    /// What was asked.
    pub sweep: Sweep,
    /// In order of point, and then of seed.
    pub runs: Vec<SweepRun>,
    /// How many of them were taken from an earlier sweep.
    pub resumed: usize,
    /// How many fits the others took.
    pub fits: usize,
    /// What was assumed, left out or found doubtful, in any trial.
    pub notes: Vec<Note>,
}

/// The runs of one point, over the seeds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spread {
    /// Their mean.
    pub mean: f64,
    /// Their sample standard deviation, if there are two or more.
    pub deviation: Option<f64>,
    /// The lowest and the highest.
    pub range: (f64, f64),
}

impl Spread {
    /// The spread of the `values` that are defined, if any is.
    pub fn of(values: impl IntoIterator<Item = Option<f64>>) -> Option<Self> {
        let values = ndarray::Array1::from_iter(values.into_iter().flatten());
        let mean = values.mean()?;
        let range = values.fold((mean, mean), |(low, high), &value| (low.min(value), high.max(value)));
        Some(Self { mean, deviation: (values.len() > 1).then(|| values.std(1.0)), range })
    }
}

impl Sweep {
    /// The most runs that a sweep may have.
    pub const MAX_RUNS: usize = 10_000;

    /// Checks, before any work, that every point can run.
    ///
    /// # Errors
    /// If there is no run or too many, a point does not have a value of each variation, or a trial refuses a point's
    /// method.
    pub fn new(variations: Vec<Variation>, cases: Vec<SweepCase>, seeds: Vec<u64>) -> Result<Self> {
        let sweep = Self { variations, cases, seeds };
        Error::check_range("the number of runs", sweep.run_count(), 1..=Self::MAX_RUNS)?;
        for SweepCase { trial, method, points } in &sweep.cases {
            trial.check(method)?;
            for (point, automaton) in points {
                let is_within = point.iter().zip(&sweep.variations).all(|(&at, own)| at < own.values.len());
                if point.len() != sweep.variations.len() || !is_within {
                    return Err(Error::setting(
                        "a point",
                        format!("{point:?}"),
                        "the position of a value in each variation",
                    ));
                }
                automaton.check()?;
                automaton.clone().clear_inactive(trial.transitions()).into_iter().try_for_each(Err)?;
            }
        }
        Ok(sweep)
    }

    /// What is varied.
    pub fn variations(&self) -> &[Variation] {
        &self.variations
    }

    /// The points, by fit. There is at least one case.
    pub fn cases(&self) -> &[SweepCase] {
        &self.cases
    }

    /// The seeds that each point is run with. There is at least one.
    pub fn seeds(&self) -> &[u64] {
        &self.seeds
    }

    /// A point in words, such as `k 2, steps 5`.
    pub fn describe(&self, point: &[usize]) -> String {
        let words = self
            .variations
            .iter()
            .zip(point)
            .filter_map(|(own, &at)| Some(format!("{} {}", own.key, own.values.get(at)?)));
        Vec::from_iter(words).join(", ")
    }

    /// A sweep for each fit, which can be run elsewhere.
    pub fn parts(&self) -> impl Iterator<Item = Self> {
        self.cases.iter().flat_map(move |case| {
            self.seeds.iter().map(move |&seed| Self {
                variations: self.variations.clone(),
                cases: vec![case.clone()],
                seeds: vec![seed],
            })
        })
    }

    /// The hash by which [`Sweep::run`] knows each run, in the order in which they are made.
    pub fn keys(&self) -> impl Iterator<Item = u64> {
        let fits = self.cases.iter().flat_map(|case| self.seeds.iter().map(move |&seed| (case, seed)));
        fits.flat_map(move |(case, seed)| {
            case.points.iter().map(move |(point, automaton)| self.key(case, point, automaton, seed))
        })
    }

    fn key(&self, case: &SweepCase, point: &[usize], automaton: &AutomatonSettings, seed: u64) -> u64 {
        let settings = json!([case.trial.fingerprint(), case.method, automaton, self.describe(point)]);
        Stream::new(seed, &settings.to_string()).bits(0)
    }

    fn run_count(&self) -> usize {
        self.cases.iter().map(|case| case.points.len()).sum::<usize>().saturating_mul(self.seeds.len())
    }

    /// Makes every run but those in `finished`, and hands each to `keep` as it ends.
    ///
    /// Both know a run by a hash of its settings and seed, which does not cover the maps or drivers.
    ///
    /// # Errors
    /// If every run fails, `keep` does, or `progress` cancels.
    pub fn run(
        self,
        finished: &HashMap<u64, RunScores>,
        mut keep: impl FnMut(u64, &RunScores) -> Result<()>,
        progress: Progress<'_>,
    ) -> Result<SweepResult> {
        let mut result =
            SweepResult { sweep: self.clone(), runs: Vec::new(), resumed: 0, fits: 0, notes: Vec::new() };
        let mut nulls = HashMap::new();
        let mut first_failure = None;
        for case @ SweepCase { trial, method, points } in &self.cases {
            let null = match nulls.get(&Arc::as_ptr(trial)) {
                Some(known) => NullScore::clone(known),
                None => {
                    let notes =
                        trial.notes_with_suspects()?.into_iter().filter(|note| !result.notes.contains(note));
                    result.notes.extend(Vec::from_iter(notes));
                    trial.best_null(progress)?
                }
            };
            nulls.insert(Arc::as_ptr(trial), null.clone());
            for &seed in &self.seeds {
                let mut fitted = None;
                for (point, automaton) in points {
                    progress.report(Stage::Runs, result.runs.len(), self.run_count())?;
                    let hash = self.key(case, point, automaton, seed);
                    let outcome = if let Some(scores) = finished.get(&hash) {
                        result.resumed += 1;
                        Ok(scores.clone())
                    } else {
                        result.fits += usize::from(fitted.is_none());
                        let mut reason = |error: Error| {
                            let text = error.to_string();
                            first_failure.get_or_insert(error);
                            text
                        };
                        if fitted.is_none() {
                            fitted = Some(
                                unless_cancelled(trial.fitted(method, seed, progress))?.map_err(&mut reason),
                            );
                        }
                        let outcome = match fitted.as_mut().expect("it has just been set") {
                            Ok(fitted) => {
                                unless_cancelled(fitted.run(automaton, seed, progress))?.map_err(reason)
                            }
                            Err(reason) => Err(reason.clone()),
                        };
                        outcome.iter().try_for_each(|scores| keep(hash, scores))?;
                        outcome
                    };
                    let failure = outcome.as_ref().err().cloned();
                    let scores = outcome.unwrap_or_default();
                    result.runs.push(SweepRun {
                        point: point.clone(),
                        seed,
                        scores,
                        null: null.clone(),
                        failure,
                    });
                }
            }
        }
        result.runs.sort_by(|a, b| a.point.cmp(&b.point));
        first_failure.filter(|_| result.runs.iter().all(|run| run.failure.is_some())).map_or(Ok(result), Err)
    }
}

/// Sets a cancellation, which ends the sweep, apart from a failure of one run.
fn unless_cancelled<T>(outcome: Result<T>) -> Result<Result<T>> {
    if let Err(Error::Cancelled) = outcome { Err(Error::Cancelled) } else { Ok(outcome) }
}

impl SweepResult {
    /// Sentences on the best point, how far to trust it, and any runs that failed. There is at least one.
    pub fn conclusions(&self) -> Vec<String> {
        let scored = self
            .by_point()
            .filter_map(|runs| Some((Spread::of(runs.iter().map(|run| run.scores.fom))?, &runs[0])));
        let mut points: Vec<_> = scored.collect();
        points.sort_by(|a, b| b.0.mean.total_cmp(&a.0.mean));
        let Some(&(best, run)) = points.first() else {
            return vec!["Nothing changed, so there is no figure of merit.".to_owned()];
        };
        let mut sentences = vec![match points.len() {
            1 => format!("The mean figure of merit is {:.3}.", best.mean),
            _ => format!(
                "The mean figure of merit is highest, {:.3}, with {}.",
                best.mean,
                self.sweep.describe(&run.point)
            ),
        }];
        sentences.extend(
            run.null.fom.map(|fom| format!("The best null model there ({}) scores {fom:.3}.", run.null.name)),
        );
        if let [_, (second, _), ..] = points[..] {
            sentences.push(match best.deviation {
                None => {
                    "With one seed, differences may be the luck of training; run several seeds.".to_owned()
                }
                Some(_) if second.range.1 >= best.range.0 => {
                    "Over the seeds, its range overlaps that of the next best.".to_owned()
                }
                Some(_) => "Its worst seed is ahead of the next setting's best.".to_owned(),
            });
            sentences.push(
                "A setting picked by this score is flattered by it; choose on an earlier period.".to_owned(),
            );
        }
        if self.sweep.variations.iter().any(|own| own.key == "cell_size") {
            sentences.push(
                "Scores change with the cell size for any model, so set each beside its own null.".to_owned(),
            );
        }
        let failed = || self.runs.iter().filter_map(|run| Some((run, run.failure.as_ref()?)));
        sentences.extend(failed().next().map(|(run, reason)| {
            format!(
                "{} runs failed. The first, with {}: {reason}.",
                failed().count(),
                self.sweep.describe(&run.point)
            )
        }));
        sentences
    }

    /// The runs of each point.
    pub fn by_point(&self) -> impl Iterator<Item = &[SweepRun]> + Clone {
        self.runs.chunk_by(|a, b| a.point == b.point)
    }
}
