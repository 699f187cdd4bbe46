//! The files of `validate` and `compare`.

use ca_core::Progress;
use serde_json::{Value, json};

use super::record::merged;
use super::report;
use crate::{Attempt, Evaluation, Options, OutputFolder, Result, Seconds, Study};

impl OutputFolder {
    /// Writes `simulated.tif`, `suitability.tif`, `metrics.json`, `run.json`, the report and, if the model can
    /// be stored, `model.landca`, for the result of [`Trial::validate`](crate::Trial::validate) on `study`.
    ///
    /// # Errors
    /// If a file cannot be written, or `progress` cancels.
    pub fn write_validation(
        &self,
        study: &Study,
        options: &Options,
        evaluation: &Evaluation,
        progress: Progress<'_>,
    ) -> Result<()> {
        let (staged, attempt) = (self.stage(progress)?, evaluation.best());
        staged.map("simulated.tif", study, attempt.simulated.view())?;
        if let Some(detail) = &attempt.detail {
            staged.suitability(study, evaluation.trial.scope(), &detail.suitability)?;
        }
        if let Some(bytes) = attempt.fit.model.to_bytes() {
            staged.bytes("model.landca", bytes)?;
        }
        staged.json(
            "metrics.json",
            &merged(merged(trial(evaluation), json!({ "nulls": evaluation.nulls })), metrics(attempt)),
        )?;
        staged.page(&report::validation(study, options, evaluation)?)?;
        let notes =
            [&evaluation.trial.notes[..], &Vec::from_iter(attempt.fit.notes.iter().map(ToString::to_string))]
                .concat();
        let settings = json!({ "command": "validate", "method": attempt.record, "notes": notes, "demand_gap": attempt.demand_gap });
        staged.finish(
            study,
            (options, evaluation.trial.seed()),
            attempt.seconds,
            merged(trial(evaluation), settings),
        )
    }

    /// Writes `compare.json`, `run.json`, the report and each method's map, for the results of
    /// [`Trial::compare`](crate::Trial::compare) on one or more periods of `study`.
    ///
    /// # Errors
    /// If there is no evaluation, they mix protocols, a file cannot be written, or `progress` cancels.
    pub fn write_comparison(
        &self,
        study: &Study,
        options: &Options,
        evaluations: &[Evaluation],
        progress: Progress<'_>,
    ) -> Result<()> {
        let first = evaluations
            .first()
            .filter(|first| evaluations.iter().all(|other| other.trial.protocol() == first.trial.protocol()));
        let first = first.ok_or_else(|| {
            ca_core::Error::setting("evaluations", evaluations.len(), "one or more, of one protocol")
        })?;
        let (staged, mut periods) = (self.stage(progress)?, Vec::new());
        for evaluation in evaluations {
            let ((from, to), mut models) = (evaluation.trial.period(), Vec::new());
            for (attempt, number) in evaluation.attempts.iter().zip(1..) {
                let name: String = attempt
                    .name
                    .chars()
                    .take(40)
                    .map(|letter| if letter.is_alphanumeric() { letter } else { '-' })
                    .collect();
                let file = format!("maps/{from}-{to}_{number}_{name}.tif");
                staged.map(&file, study, attempt.simulated.view())?;
                let more = json!({ "map": file, "against_best": evaluation.between(attempt, evaluation.best())?, "notes": Vec::from_iter(attempt.fit.notes.iter().map(ToString::to_string)) });
                models.push(merged(metrics(attempt), more));
            }
            periods.push(merged(
                trial(evaluation),
                json!({ "nulls": evaluation.nulls, "models": models, "skipped": evaluation.skipped }),
            ));
        }
        staged.json("compare.json", &json!({ "protocol": first.trial.protocol(), "periods": periods }))?;
        staged.page(&report::comparison(study, options, evaluations)?)?;
        let attempts = || evaluations.iter().flat_map(|evaluation| &evaluation.attempts);
        let mut methods: Vec<&Value> = Vec::new();
        attempts().for_each(|attempt| {
            methods.extend((!methods.contains(&&attempt.record)).then_some(&attempt.record))
        });
        let periods: Vec<_> = evaluations.iter().map(|evaluation| evaluation.trial.period()).collect();
        let settings = json!({ "command": "compare", "periods": periods, "methods": methods, "notes": first.trial.notes });
        staged.finish(
            study,
            (options, first.trial.seed()),
            attempts().fold(Seconds::default(), |sum, attempt| sum + attempt.seconds),
            merged(trial(first), settings),
        )
    }
}

fn trial(evaluation: &Evaluation) -> Value {
    let trial = &evaluation.trial;
    json!({
        "protocol": trial.protocol(),
        "scope": trial.scope(),
        "from": trial.period().0,
        "to": trial.period().1,
        "calibration": trial.task().ok().map(|task| task.period()),
        "demand": trial.plan().change_count(),
    })
}

fn metrics(attempt: &Attempt) -> Value {
    let more = json!({
        "model": attempt.name,
        "fom_interval": attempt.fom_interval,
        "verdict": merged(json!(attempt.verdict), json!({ "sentence": attempt.verdict.to_string() })),
        "auc": attempt.toc.auc,
        "reliability": attempt.reliability,
        "demand_gap": attempt.demand_gap,
        "influences": attempt.detail.as_ref().map(|detail| &detail.influences),
    });
    merged(json!(attempt.scores), more)
}
