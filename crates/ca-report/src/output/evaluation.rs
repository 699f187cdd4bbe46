//! The files of `validate` and `compare`.

use ca_core::Progress;
use serde_json::{Value, json};

use ca_study::{Dataset, Evaluation, Seconds};

use super::record::merged;
use super::{Contents, Result, ResultFolder};
use crate::reports;

impl ResultFolder {
    /// Writes `simulated.tif`, `realisation.tif`, `suitability.tif`, `metrics.json`, `run.json`, the report and, if the model can
    /// be stored, `model.landca`, for the result of [`Trial::validate`](ca_study::Trial::validate) on `dataset`.
    ///
    /// # Errors
    /// As [`ResultFolder::check`]; or if a file cannot be written, or `progress` cancels.
    pub fn write_validation(
        &self,
        dataset: &Dataset,
        evaluation: &Evaluation,
        progress: Progress<'_>,
    ) -> Result<()> {
        let staged = self.stage(Contents::Validation, &dataset.sources, progress)?;
        let attempt = evaluation.best();
        let rasters = || {
            staged.map("simulated.tif", dataset, attempt.simulated.view())?;
            attempt.detail.iter().try_for_each(|detail| {
                staged.map("realisation.tif", dataset, detail.realisation.view())?;
                staged.suitability(dataset, evaluation.trial.transitions(), &detail.suitability)
            })
        };
        let (report, rasters) =
            rayon::join(|| staged.page(reports::validation(dataset, evaluation)?), rasters);
        rasters.and(report)?;
        staged.model(&attempt.method, &attempt.fit)?;
        staged.json(
            "metrics.json",
            &merged(merged(json!(evaluation.trial), json!({ "nulls": evaluation.nulls })), json!(attempt)),
        )?;
        let notes = evaluation.notes();
        let settings = json!({ "command": "validate", "method": attempt.method, "notes": notes, "demand_gap": attempt.demand_gap });
        staged.finish(
            dataset,
            evaluation.trial.seed(),
            attempt.seconds,
            merged(json!(evaluation.trial), settings),
        )
    }

    /// Writes `compare.json`, `run.json`, the report and each method's map, for the results of
    /// [`Trial::compare`](ca_study::Trial::compare) on one or more periods of `dataset`.
    ///
    /// # Errors
    /// As [`ResultFolder::write_validation`]; or if there is no evaluation, or they mix protocols.
    pub fn write_comparison(
        &self,
        dataset: &Dataset,
        evaluations: &[Evaluation],
        progress: Progress<'_>,
    ) -> Result<()> {
        let first = evaluations
            .first()
            .filter(|first| evaluations.iter().all(|other| other.trial.protocol() == first.trial.protocol()));
        let first = first.ok_or_else(|| {
            ca_core::Error::setting("evaluations", evaluations.len(), "one or more, of one protocol")
        })?;
        let staged = self.stage(Contents::Comparison, &dataset.sources, progress)?;
        let mut periods = Vec::new();
        for evaluation in evaluations {
            let (from, to) = evaluation.trial.period();
            let mut models = Vec::new();
            for (attempt, number) in evaluation.attempts().iter().zip(1..) {
                let name: String = attempt
                    .name
                    .chars()
                    .take(40)
                    .map(|letter| if letter.is_alphanumeric() { letter } else { '-' })
                    .collect();
                let file = format!("maps/{from}-{to}_{number}_{name}.tif");
                staged.map(&file, dataset, attempt.simulated.view())?;
                let more =
                    json!({ "map": file, "against_best": evaluation.between(attempt, evaluation.best())? });
                models.push(merged(json!(attempt), more));
            }
            periods.push(merged(
                json!(evaluation.trial),
                json!({ "nulls": evaluation.nulls, "models": models, "skipped": evaluation.skipped }),
            ));
        }
        staged.json("compare.json", &json!({ "protocol": first.trial.protocol(), "periods": periods }))?;
        staged.page(reports::comparison(dataset, evaluations)?)?;
        let attempts = || evaluations.iter().flat_map(|evaluation| evaluation.attempts());
        let mut methods: Vec<Value> = Vec::new();
        for method in attempts().map(|attempt| json!(attempt.method)) {
            methods.extend((!methods.contains(&method)).then_some(method));
        }
        let periods: Vec<_> = evaluations.iter().map(|evaluation| evaluation.trial.period()).collect();
        let settings = json!({ "command": "compare", "periods": periods, "methods": methods, "notes": first.trial.notes });
        staged.finish(
            dataset,
            first.trial.seed(),
            attempts().fold(Seconds::default(), |sum, attempt| sum + attempt.seconds),
            merged(json!(first.trial), settings),
        )
    }
}
