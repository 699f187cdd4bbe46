//! A study with the choices of one call, and the commands that can be run on it.

use std::collections::HashMap;
use std::path::PathBuf;

use landca::core::{Error, Year};
use landca::models::Device;
use landca::report::Contents;
use landca::{
    ChangeAnalysis, ChangeSettings, DemandSource, Method, Note, Options, Outlook, OutlookSettings,
    OutputFolder, Projection, Result, RunScores, Sweep, Variation,
};
use pyo3::prelude::*;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::control::Control;
use crate::errors::to_python;
use crate::kept::{read, to_bytes, unusable};
use crate::model::Model;
use crate::study::Study;

/// The options that the program takes too, under the same names.
#[derive(FromPyObject)]
pub(crate) struct Choices {
    preset: Option<String>,
    rule: Option<String>,
    scope: Option<String>,
    seed: u64,
    seeds: u32,
    device: String,
    in_sample: bool,
    demand: String,
}

impl Choices {
    pub(crate) fn options(&self) -> Result<Options> {
        let device = match self.device.as_str() {
            "auto" => Device::auto(),
            "cpu" => Device::cpu(),
            "gpu" => Device::gpu()?,
            other => return Err(Error::setting("device", other, "auto, cpu or gpu").into()),
        };
        let demand = match self.demand.replace('_', "-").as_str() {
            "observed" => DemandSource::Observed,
            "observed-by-zone" => DemandSource::ObservedByZone,
            "study" => DemandSource::Study,
            "damped" => DemandSource::Projected(Projection::Damped),
            "markov" => DemandSource::Projected(Projection::Markov),
            "trend" => DemandSource::Projected(Projection::Trend),
            other => {
                let expected = "observed, observed-by-zone, study, damped, markov or trend";
                return Err(Error::setting("demand", other, expected).into());
            }
        };
        Ok(Options {
            preset: named("preset", &self.preset, "default or paper")?,
            rule: named("rule", &self.rule, "plain, mscnn, deep-ca, cnn or ann")?,
            scope: named("scope", &self.scope, "urban or all")?,
            seed: self.seed,
            seeds: self.seeds,
            in_sample: self.in_sample,
            device,
            demand,
            ..Options::default()
        })
    }
}

fn named<T: DeserializeOwned>(key: &str, name: &Option<String>, expected: &str) -> Result<Option<T>> {
    serde_json::from_value(json!(name.as_ref().map(|name| name.to_lowercase())))
        .map_err(|_| Error::setting(key, json!(name), expected).into())
}

/// Sentences on a result, and its warnings.
type Remarks = (Vec<String>, Vec<String>);
/// Each key of a sweep, with its values as a study file has them.
type Variations = Vec<(String, Vec<String>)>;

#[pyclass(frozen, module = "landca._native")]
pub(crate) struct Job {
    study: landca::Study,
    models: Vec<Model>,
    options: Options,
}

#[pymethods]
impl Job {
    /// `settings` is study-file text.
    #[new]
    fn new(study: &Study, settings: &str, models: Vec<Model>, choices: Choices) -> PyResult<Self> {
        let study = study.0.clone().with_settings(settings).map_err(to_python)?;
        Ok(Self { study, models, options: choices.options().map_err(to_python)? })
    }

    /// The checksum of every file that it reads.
    fn checksums(&self, py: Python<'_>, control: Control) -> PyResult<Vec<String>> {
        control.run(py, |_| {
            let (mut study, ..) = self.prepare(None)?;
            study.zones()?;
            Ok(study.inputs.into_iter().map(|input| input.sha256).collect())
        })
    }

    /// The period that `landca benchmark` would score.
    fn last_period(&self) -> PyResult<(Year, Year)> {
        self.study.last_period().map_err(to_python)
    }

    fn validate(
        &self,
        py: Python<'_>,
        period: (Year, Year),
        control: Control,
        out: PathBuf,
    ) -> PyResult<Remarks> {
        control.run(py, |progress| {
            let folder = OutputFolder::new(out)?;
            let (mut study, options, methods) = self.prepare(None)?;
            let trial = study.trial(period.0, period.1, &options)?;
            folder.check(&study, Contents::Validation, progress)?;
            let evaluation = trial.validate(only(&methods)?, progress)?;
            folder.write_validation(&study, &options, &evaluation, progress)?;
            Ok((evaluation.conclusions()?, self.warnings(&study, &evaluation.notes())))
        })
    }

    /// The scores of a validation as JSON, with no report, and its warnings.
    fn scores(
        &self,
        py: Python<'_>,
        period: (Year, Year),
        control: Control,
    ) -> PyResult<(String, Vec<String>)> {
        control.run(py, |progress| {
            let (mut study, options, methods) = self.prepare(None)?;
            let evaluation = study.trial(period.0, period.1, &options)?.compare(&methods, progress)?;
            Ok((json!(evaluation).to_string(), self.warnings(&study, &evaluation.notes())))
        })
    }

    fn compare(
        &self,
        py: Python<'_>,
        period: (Year, Year),
        roll: bool,
        control: Control,
        out: PathBuf,
    ) -> PyResult<Remarks> {
        control.run(py, |progress| {
            let folder = OutputFolder::new(out)?;
            let (mut study, options, methods) = self.prepare(None)?;
            let periods = if roll { study.periods_like(period.0, period.1)? } else { vec![period] };
            let trials = periods.into_iter().map(|(from, to)| study.trial(from, to, &options));
            let trials = trials.collect::<Result<Vec<_>>>()?;
            folder.check(&study, Contents::Comparison, progress)?;
            let evaluations = landca::compare_over(trials, &methods, progress)?;
            folder.write_comparison(&study, &options, &evaluations, progress)?;
            let (mut conclusions, mut notes) = (Vec::new(), Vec::new());
            for evaluation in &evaluations {
                conclusions.extend(evaluation.conclusions()?);
                notes.extend(evaluation.notes());
            }
            let skipped = evaluations.iter().flat_map(|evaluation| &evaluation.skipped);
            let mut warnings = self.warnings(&study, &notes);
            warnings.extend(skipped.map(|model| format!("{} was not run: {}.", model.name, model.reason)));
            Ok((conclusions, warnings))
        })
    }

    /// How many fits a sweep has. Each can be run apart.
    fn sweep_parts(
        &self,
        py: Python<'_>,
        period: (Year, Year),
        vary: Variations,
        control: Control,
    ) -> PyResult<usize> {
        control.run(py, |_| Ok(self.plan_sweep(period, vary)?.1.parts().count()))
    }

    /// The scores of each run of one part, as JSON. Those of a run that failed are null.
    fn sweep_part(
        &self,
        py: Python<'_>,
        period: (Year, Year),
        vary: Variations,
        part: usize,
        control: Control,
    ) -> PyResult<String> {
        control.run(py, |progress| {
            let part = self.plan_sweep(period, vary)?.1.parts().nth(part);
            let part = part.ok_or_else(|| Error::setting("part", "past the last", "one of the sweep's"))?;
            let mut scores = HashMap::new();
            let keep = |key, own: &RunScores| {
                scores.insert(key, own.clone());
                Ok(())
            };
            part.clone().run(&HashMap::new(), keep, progress)?;
            Ok(json!(Vec::from_iter(part.keys().map(|key| scores.get(&key)))).to_string())
        })
    }

    /// `parts` holds what [`Job::sweep_part`] gave for each, or `[]` for one that is to be run here.
    fn sweep(
        &self,
        py: Python<'_>,
        period: (Year, Year),
        vary: Variations,
        parts: Vec<String>,
        control: Control,
        out: PathBuf,
    ) -> PyResult<Remarks> {
        control.run(py, |progress| {
            let folder = OutputFolder::new(out)?;
            let (study, sweep) = self.plan_sweep(period, vary)?;
            folder.check(&study, Contents::Sweep, progress)?;
            let mut finished = HashMap::new();
            for (part, text) in sweep.parts().zip(&parts) {
                let scores: Vec<Option<RunScores>> = serde_json::from_str(text).map_err(unusable)?;
                finished.extend(part.keys().zip(scores).filter_map(|(key, scores)| Some((key, scores?))));
            }
            let result = match parts.is_empty() {
                true => folder.resume_sweep(&study, &self.options, sweep, progress)?,
                false => sweep.run(&finished, |_, _| Ok(()), progress)?,
            };
            folder.write_sweep(&study, &self.options, &result, progress)?;
            Ok((result.conclusions(), self.warnings(&study, &result.notes)))
        })
    }

    fn change(
        &self,
        py: Python<'_>,
        centre: Option<[f64; 2]>,
        ring_width: Option<f64>,
        control: Control,
        out: PathBuf,
    ) -> PyResult<Remarks> {
        control.run(py, |progress| {
            let folder = OutputFolder::new(out)?;
            let mut study = self.study.clone();
            let cell = |point: [f64; 2]| {
                let expected = "x and y on the grid, in the maps' own coordinates";
                study
                    .georeference
                    .cell_holding(point)
                    .ok_or_else(|| Error::setting("centre", json!(point), expected))
            };
            let centre = centre.map(cell).transpose()?;
            let settings = ChangeSettings { centre, ring_width, zones: study.zones()?, ..Default::default() };
            folder.check(&study, Contents::Change, progress)?;
            let analysis = ChangeAnalysis::new(&study.history, &settings, progress)?;
            folder.write_change(&study, &self.options, &analysis, progress)?;
            Ok((Vec::new(), self.warnings(&study, &[])))
        })
    }

    /// How many runs the ensemble has, once the forecast has been checked.
    fn ensemble_size(&self, py: Python<'_>, future: Future, control: Control) -> PyResult<u16> {
        control.run(py, |_| {
            let (.., method, outlook) = self.plan_forecast(future)?;
            outlook.check(&method)?;
            Ok(Some(outlook.settings().runs).filter(|&runs| runs > 1).unwrap_or(0))
        })
    }

    /// The runs from `first` up to `end`, as bytes.
    fn ensemble_part(
        &self,
        py: Python<'_>,
        future: Future,
        first: u16,
        end: u16,
        control: Control,
    ) -> PyResult<Vec<u8>> {
        control.run(py, |progress| {
            let (.., method, outlook) = self.plan_forecast(future)?;
            Ok(to_bytes(&outlook.ensemble_part(&method, first..end, progress)?))
        })
    }

    /// `parts` has the file of each part that [`Job::ensemble_part`] made, by its first run.
    fn forecast(
        &self,
        py: Python<'_>,
        future: Future,
        parts: HashMap<u16, PathBuf>,
        control: Control,
        out: PathBuf,
    ) -> PyResult<Remarks> {
        control.run(py, |progress| {
            let folder = OutputFolder::new(out)?;
            let (study, options, method, outlook) = self.plan_forecast(future)?;
            folder.check(&study, Contents::Forecast, progress)?;
            let part = |first| parts.get(&first).map(|path| read(path)).transpose();
            let forecast = outlook.forecast_with_parts(&method, &part, progress)?;
            folder.write_forecast(&study, &options, &forecast, progress)?;
            Ok((Vec::new(), self.warnings(&study, &forecast.notes)))
        })
    }
}

/// The year to start from, the last year, and the runs of the ensemble.
type Future = (Option<Year>, Year, Option<i64>);

impl Job {
    /// The study as it was known in the year `until`, once it has read the files of its methods.
    fn prepare(&self, until: Option<Year>) -> Result<(landca::Study, Options, Vec<Method>)> {
        let mut study = until.into_iter().try_fold(self.study.clone(), landca::Study::until)?;
        let options = study.options_for(self.models.iter().map(Model::name), &self.options)?;
        let methods =
            self.models.iter().map(|model| model.method(&mut study, &options)).collect::<Result<_>>()?;
        Ok((study, options, methods))
    }

    fn plan_sweep(&self, period: (Year, Year), vary: Variations) -> Result<(landca::Study, Sweep)> {
        let Model::Named(model) = only(&self.models)? else {
            let expected = "one of landca's in a sweep; to try several classifiers, use `compare`";
            return Err(Error::setting("model", "a classifier", expected).into());
        };
        let variations =
            vary.into_iter().map(|(key, values)| landca::variation(&format!("{key}={}", values.join(","))));
        let variations: Vec<Variation> = variations.collect::<Result<_>>()?;
        let mut study = self.study.clone();
        let sweep = study.sweep(model.as_deref(), period, variations, &self.options)?;
        Ok((study, sweep))
    }

    fn plan_forecast(&self, (from, to, runs): Future) -> Result<(landca::Study, Options, Method, Outlook)> {
        Error::check_range("runs", runs.unwrap_or(0), 0..=OutlookSettings::MAX_RUNS.into())?;
        let (mut study, options, methods) = self.prepare(from)?;
        let settings = study.outlook_settings(to, &options)?;
        let runs = runs.map_or(settings.runs, |runs| runs as u16);
        let outlook = Outlook::new(&study.history, OutlookSettings { runs, ..settings })?;
        Ok((study, options, only(&methods)?.clone(), outlook))
    }

    /// Those that reading the study has not already given.
    fn warnings(&self, study: &landca::Study, notes: &[Note]) -> Vec<String> {
        let of_files =
            study.warnings.iter().filter(|warning| !self.study.warnings.contains(warning)).cloned();
        of_files.chain(notes.iter().filter(|note| note.is_warning()).map(Note::to_string)).collect()
    }
}

fn only<T>(models: &[T]) -> Result<&T> {
    let [model] = models else {
        return Err(Error::setting("the number of models", models.len(), "1").into());
    };
    Ok(model)
}
