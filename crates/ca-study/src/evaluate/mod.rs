//! Simulating a period whose end is known, and scoring the result beside the null models.

mod attempt;
mod benchmark;
mod blocks;
mod fitted;
mod nulls;
mod rolling;
mod suspects;
mod trial;
mod verdict;

use attempt::Conditions;
pub use attempt::{Attempt, Detail};
pub use benchmark::{Benchmark, CaseScores, Lead};
use ca_core::{Error, Method, ModelSource, Progress, Result, Stage};
pub use fitted::{RunScores, TrainingSummary};
pub use nulls::NullScore;
pub use rolling::{MeanScore, compare_over, mean_scores};
use serde::Serialize;
pub use trial::{DemandSource, Protocol, Trial, TrialSettings};
pub use verdict::{Standing, Suspicion, Verdict};

use crate::Note;

/// The least gap between spatial blocks, in cells. It is wide enough for every preset, so all get the same blocks.
const LEAST_GAP: usize = 10;

fn gap_for(methods: &[&Method]) -> usize {
    let radius = |method: &&Method| {
        if let ModelSource::Learned(learner) = method.source() { learner.sample_radius() } else { 0 }
    };
    methods.iter().map(radius).fold(LEAST_GAP, usize::max)
}

/// A method that the record has too few dates for, or a city of a [`Benchmark`] that could not be scored.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Its name.
    pub name: String,
    /// What it lacks.
    pub reason: String,
}

/// Methods and null models, scored on one [`Trial`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// What was asked of them.
    #[serde(flatten)]
    pub trial: Trial,
    /// The six null models.
    pub nulls: Vec<NullScore>,
    #[serde(rename = "models")]
    attempts: Vec<Attempt>,
    /// Methods of a comparison that could not run on these dates.
    pub skipped: Vec<Skipped>,
}

impl Trial {
    /// Fits, simulates and scores one method, with its [`Detail`].
    ///
    /// # Errors
    /// If the model cannot be fitted or run, or `progress` cancels.
    pub fn validate(self, method: &Method, progress: Progress<'_>) -> Result<Evaluation> {
        let methods = std::slice::from_ref(method);
        self.for_methods(methods).evaluate(methods, true, progress)
    }

    /// Fits, simulates and scores several methods on the same data and demand.
    ///
    /// # Errors
    /// As [`Trial::validate`], or if two methods share a name. A method that needs more dates is skipped, unless no other ran.
    pub fn compare(self, methods: &[Method], progress: Progress<'_>) -> Result<Evaluation> {
        self.for_methods(methods).evaluate(methods, false, progress)
    }

    fn evaluate(self, methods: &[Method], is_detailed: bool, progress: Progress<'_>) -> Result<Evaluation> {
        let mut skipped = Vec::new();
        let mut refusal = Error::setting("models", "empty", "one or more");
        let mut skip = |method: &Method, error| match error {
            Error::TooFewDates { .. } => {
                skipped.push(Skipped { name: method.name().to_owned(), reason: error.to_string() });
                refusal = error;
                Ok(())
            }
            _ => Err(error),
        };
        let mut able = Vec::new();
        for (number, method) in methods.iter().enumerate() {
            if methods[..number].iter().any(|other| other.name() == method.name()) {
                return Err(Error::setting("model", method.name(), "named once only; rename or drop one"));
            }
            self.check(method).map(|()| able.push(method)).or_else(|error| skip(method, error))?;
        }
        let conditions = Conditions { gap: gap_for(&able), is_detailed, progress };
        // Methods that are compared are fitted with nothing beside them, so that their times can be compared too.
        let (mut only_fit, references) = self.outlook.both(
            || able.first().filter(|_| is_detailed).map(|method| self.first_fit(method, conditions)),
            || -> Result<_> { Ok((self.nulls(progress)?, self.suspects()?)) },
        );
        let (nulls, suspects) = references?;
        let clean = (!suspects.is_empty()).then(|| self.without(&suspects)).transpose()?;
        let clean = clean.map(|trial| trial.nulls(progress).map(|nulls| (trial, nulls))).transpose()?;
        let mut attempts = Vec::new();
        for (done, method) in able.iter().enumerate() {
            progress.report(Stage::Method(method.name()), done, able.len())?;
            let fit = only_fit.take().unwrap_or_else(|| self.first_fit(method, conditions));
            let mut attempt = match fit.and_then(|fit| self.attempt(method, fit, &nulls, conditions)) {
                Ok(attempt) => attempt,
                Err(error) => {
                    skip(method, error)?;
                    continue;
                }
            };
            if let Some((trial, nulls)) = &clean {
                let plain = Conditions { is_detailed: false, ..conditions };
                let without = match trial
                    .first_fit(method, plain)
                    .and_then(|fit| trial.attempt(method, fit, nulls, plain))
                {
                    Err(Error::Cancelled) => return Err(Error::Cancelled),
                    outcome => outcome.ok().map(|attempt| (attempt.verdict, attempt.tally)),
                };
                let (without, fair) = without.unzip();
                attempt.fair = fair;
                attempt.verdict = attempt.verdict.suspecting(suspects.clone(), without);
            }
            attempts.push(attempt);
        }
        if attempts.is_empty() {
            return Err(refusal);
        }
        let (mut trial, period) = (self.clone(), self.period());
        trial.notes.splice(..0, suspects.into_iter().map(|suspect| Note::Suspect(suspect, period)));
        Ok(Evaluation { trial, nulls, attempts, skipped })
    }
}

impl Evaluation {
    /// The methods, in the order given. There is at least one.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// The methods by falling [figure of merit](Attempt::fair_fom).
    pub fn ranked(&self) -> Vec<&Attempt> {
        let mut attempts = Vec::from_iter(&self.attempts);
        attempts.sort_by(|a, b| b.fair_fom().unwrap_or(-1.0).total_cmp(&a.fair_fom().unwrap_or(-1.0)));
        attempts
    }

    /// The attempt with the highest figure of merit.
    pub fn best(&self) -> &Attempt {
        self.ranked()[0]
    }

    /// The null models for a short table: the two strongest that place change by a rule, then `random` and `no change`.
    pub fn chief_nulls(&self) -> Vec<&NullScore> {
        let mut nulls = Vec::from_iter(self.nulls.iter().skip(2));
        nulls.sort_by(|a, b| b.fom.unwrap_or(-1.0).total_cmp(&a.fom.unwrap_or(-1.0)));
        nulls.into_iter().take(2).chain(self.nulls.iter().take(2).rev()).collect()
    }

    /// The notes of the trial and of every method, warnings first. Of several methods, each note names its own.
    pub fn notes(&self) -> Vec<Note> {
        let mut notes = self.trial.notes.clone();
        for attempt in &self.attempts {
            let named = |note: &Note| match self.attempts.len() {
                1 => note.clone(),
                _ => Note::Of(attempt.name.clone(), note.clone().into()),
            };
            notes.extend(attempt.notes.iter().map(named));
        }
        notes.sort_by_key(|note| !note.is_warning());
        notes
    }

    /// Sentences on the best method against the best null model and against the runner-up, and on the others that have
    /// not beaten that null.
    ///
    /// # Errors
    /// As [`Evaluation::between`].
    pub fn conclusions(&self) -> Result<Vec<String>> {
        let ranked = self.ranked();
        let mut sentences = vec![ranked[0].verdict.to_string()];
        if let [best, second, ..] = ranked[..] {
            let prefix = if best.fair.is_some() { "Also without it, " } else { "" };
            sentences.push(format!("{prefix}{}", self.between(best, second)?));
            sentences.push(format!(
                "{} was picked as the best of {} by this very score, which flatters it a little.",
                best.name,
                ranked.len()
            ));
            let rule = best.method.rule_name();
            sentences.push(match ranked.iter().all(|attempt| attempt.method.rule_name() == rule) {
true => format!("All ran under one rule: {rule}."),
false => "They ran under different rules, so a difference may come from the rule and not the model.".to_owned(),
});
        }
        let unproven = ranked[1..].iter().filter(|attempt| attempt.verdict.standing != Standing::Ahead);
        let unproven: Vec<_> = unproven.map(|attempt| attempt.name.as_str()).collect();
        if !unproven.is_empty() {
            sentences
                .push(format!("These have not clearly beaten the best null model: {}.", unproven.join(", ")));
        }
        Ok(sentences)
    }

    /// How `attempt` stands against `rival`, both of this evaluation, without any suspect layers.
    ///
    /// # Errors
    /// If they are of different grids.
    pub fn between(&self, attempt: &Attempt, rival: &Attempt) -> Result<Verdict> {
        let [own, other] = [attempt, rival]
            .map(|attempt| (attempt.name.as_str(), attempt.fair.as_ref().unwrap_or(&attempt.tally)));
        let verdict = Verdict::new(own, other, false, self.trial.seed())?;
        Ok(match attempt.verdict.suspicion.as_ref() {
            Some(suspicion) if attempt.fair.is_none() => verdict.suspecting(suspicion.suspects.clone(), None),
            _ => verdict,
        })
    }
}
