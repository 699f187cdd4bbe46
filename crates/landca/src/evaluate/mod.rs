//! Simulating a period whose end is known, and scoring the result beside the null models.

mod attempt;
mod blocks;
mod rolling;
mod trial;
mod verdict;

pub use attempt::{Attempt, DemandGap, Detail};
use ca_core::Stage;
use ca_core::{Automaton, Progress};
use ca_metrics::{Blocks, Interval};
use ca_models::Null;
pub use rolling::{MeanScore, compare_over, mean_scores};
use serde::Serialize;
pub use trial::{Protocol, Trial, TrialSettings};
pub use verdict::{Standing, Verdict};

use crate::{Method, Result};

/// What a null model scored on the same demand.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NullScore {
    /// `no change`, `random`, `nearest` or `7x7 share`.
    pub name: &'static str,
    /// Its figure of merit, 0 to 1.
    pub fom: Option<f64>,
    /// A 95% spatial block bootstrap interval for that.
    pub fom_interval: Option<Interval>,
    /// Its overall accuracy, 0 to 1.
    pub overall_accuracy: Option<f64>,
    /// Its Kappa.
    pub kappa: Option<f64>,
    #[serde(skip)]
    blocks: Blocks,
}

/// A method that the record has too few dates for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The method's name.
    pub name: String,
    /// What it lacks.
    pub reason: String,
}

/// Methods and null models, scored on one [`Trial`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Evaluation {
    /// What was asked of them.
    pub trial: Trial,
    /// The four null models.
    pub nulls: Vec<NullScore>,
    pub(crate) attempts: Vec<Attempt>,
    /// Methods of a comparison that could not run on these dates.
    pub skipped: Vec<Skipped>,
}

impl Trial {
    /// Fits, simulates and scores one method, with its [`Detail`].
    ///
    /// # Errors
    /// If the model cannot be fitted or run, or `progress` cancels.
    pub fn validate(self, method: &Method, progress: Progress<'_>) -> Result<Evaluation> {
        let nulls = self.nulls(progress)?;
        let attempts = vec![self.attempt(method, &nulls, true, progress)?];
        Ok(Evaluation { trial: self, nulls, attempts, skipped: Vec::new() })
    }

    /// Fits, simulates and scores several methods on the same data and demand.
    ///
    /// # Errors
    /// As [`Trial::validate`], or if two methods share a name. A method that needs more dates is skipped, unless no other ran.
    pub fn compare(self, methods: &[Method], progress: Progress<'_>) -> Result<Evaluation> {
        for (number, method) in methods.iter().enumerate() {
            self.check(method)?;
            if methods[..number].iter().any(|other| other.name() == method.name()) {
                return Err(ca_core::Error::setting(
                    "model",
                    method.name(),
                    "named once only; rename or drop one",
                )
                .into());
            }
        }
        let nulls = self.nulls(progress)?;
        let (mut attempts, mut skipped, mut refusal) = (Vec::new(), Vec::new(), None);
        for (done, method) in methods.iter().enumerate() {
            progress.report(Stage::Method(method.name()), done, methods.len())?;
            match self.attempt(method, &nulls, false, progress) {
                Ok(attempt) => attempts.push(attempt),
                Err(error) if lacks_dates(&error) => {
                    skipped.push(Skipped { name: method.name().to_owned(), reason: error.to_string() });
                    refusal = Some(error);
                }
                Err(error) => return Err(error),
            }
        }
        if attempts.is_empty() {
            return Err(
                refusal.unwrap_or_else(|| ca_core::Error::setting("models", "empty", "one or more").into())
            );
        }
        Ok(Evaluation { trial: self, nulls, attempts, skipped })
    }

    fn nulls(&self, progress: Progress<'_>) -> Result<Vec<NullScore>> {
        let scope = self.scope();
        let nulls = [
            ("no change", None),
            ("random", Some(Null::Constant(scope))),
            ("nearest", Some(Null::Nearest(scope))),
            ("7x7 share", Some(Null::Share(scope))),
        ];
        let score = |(name, null): (_, Option<Null>)| {
            let simulated = null
                .map(|null| Automaton::default().simulate(&null, &self.plan, self.seed(), progress))
                .transpose()?;
            let maps = self.comparison(simulated.as_ref().map_or(self.start_map(), |map| map.view()))?;
            let (blocks, confusion) = (maps.blocks(), maps.confusion());
            let (fom, fom_interval) = (blocks.total().figure_of_merit(), blocks.figure_of_merit(self.seed()));
            Ok(NullScore {
                name,
                fom,
                fom_interval,
                overall_accuracy: confusion.overall_accuracy(),
                kappa: confusion.kappa(),
                blocks,
            })
        };
        nulls.into_iter().map(score).collect()
    }
}

fn lacks_dates(error: &crate::Error) -> bool {
    matches!(error, crate::Error::Core(ca_core::Error::TooFewDates { .. }))
}

impl Evaluation {
    /// The methods, in the order given. There is at least one.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// Sentences on the best method against the best null model and against the runner-up, and on the others
    /// that have not beaten that null.
    ///
    /// # Errors
    /// As [`Evaluation::between`].
    pub fn conclusions(&self) -> Result<Vec<String>> {
        let (best, mut sentences) = (self.best(), vec![self.best().verdict.to_string()]);
        let others = self.attempts.iter().filter(|attempt| !std::ptr::eq(*attempt, best));
        if let Some(second) = others.clone().reduce(|a, b| if b.scores.fom > a.scores.fom { b } else { a }) {
            sentences.push(self.between(best, second)?.to_string());
        }
        let unproven = others.filter(|attempt| attempt.verdict.standing != Standing::Ahead);
        let unproven: Vec<_> = unproven.map(|attempt| attempt.name.as_str()).collect();
        if !unproven.is_empty() {
            sentences
                .push(format!("These have not clearly beaten the best null model: {}.", unproven.join(", ")));
        }
        Ok(sentences)
    }

    /// The attempt with the highest figure of merit.
    pub fn best(&self) -> &Attempt {
        self.attempts.iter().fold(&self.attempts[0], |best, attempt| {
            if attempt.scores.fom > best.scores.fom { attempt } else { best }
        })
    }

    /// How `attempt` stands against `rival`, both of this evaluation.
    ///
    /// # Errors
    /// If they are of different grids.
    pub fn between(&self, attempt: &Attempt, rival: &Attempt) -> Result<Verdict> {
        Verdict::new((&attempt.name, &attempt.blocks), (&rival.name, &rival.blocks), false, self.trial.seed())
    }
}
