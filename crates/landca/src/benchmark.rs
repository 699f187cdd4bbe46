//! Scoring methods on many studies.

use std::path::{Path, PathBuf};

use ca_core::{Progress, Stage, Year};

use crate::{Benchmark, Error, Options, Protocol, Result, Study, StudyError};

/// A study to score in a [`benchmark()`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The study file, or its folder.
    pub study: PathBuf,
    /// Its name in tables. By default, that of its folder.
    pub name: String,
    /// The source of its maps. By default, its name up to the first hyphen, as in `wsf-saltillo`.
    pub product: String,
    /// The years of the start map and of the scored one. By default, [`Study::last_period`].
    pub period: Option<(Year, Year)>,
}

impl Case {
    /// The preferred length of a scored period, in years.
    pub const YEARS: u32 = 10;

    /// The study at `path` or, if that is a folder without a `study.toml`, that of each folder in it, by name.
    ///
    /// # Errors
    /// If there is none.
    pub fn all_in(path: &Path) -> Result<Vec<Self>, StudyError> {
        let has_study = |folder: &Path| folder.join("study.toml").is_file();
        if path.is_file() || has_study(path) {
            return Ok(vec![Self::new(path)]);
        }
        let place = path.display().to_string();
        let entries = path.read_dir().map_err(|cause| StudyError::invalid(&place, cause))?;
        let mut folders: Vec<_> =
            entries.flatten().map(|entry| entry.path()).filter(|folder| has_study(folder)).collect();
        if folders.is_empty() {
            return Err(StudyError::invalid(
                &place,
                "neither it nor a folder in it has a study.toml; draft one with `init`",
            ));
        }
        folders.sort();
        Ok(folders.iter().map(|folder| Self::new(folder)).collect())
    }

    /// The study file, or folder, at `path`.
    pub fn new(path: &Path) -> Self {
        let whole = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let name = match (whole.ends_with("study.toml"), whole.is_file()) {
            (true, _) => whole.parent().and_then(Path::file_name),
            (_, true) => whole.file_stem(),
            _ => whole.file_name(),
        };
        let name = name.unwrap_or_default().to_string_lossy().into_owned();
        let product = name.split_once('-').map_or("other", |(product, _)| product).to_owned();
        Self { study: path.to_owned(), name, product, period: None }
    }

    fn score(
        &self,
        models: &[String],
        options: &Options,
        results: &mut Benchmark,
        progress: Progress<'_>,
    ) -> Result<()> {
        let mut study = Study::open(&self.study)?;
        let methods =
            models.iter().map(|name| study.method(Some(name), options)).collect::<Result<Vec<_>>>()?;
        let (from, to) = self.period.map_or_else(|| study.last_period(), Ok)?;
        let trial = study.trial(from, to, options)?.for_methods(&methods);
        if trial.protocol() == Protocol::SpatialBlocks {
            let problem = format!(
                "there is no map before {from} to learn from, so only pretrained models can be tested out of time"
            );
            return Err(StudyError::invalid("[maps]", problem).into());
        }
        results.add(
            &self.name,
            &self.product,
            Some(&study.dataset(options)?),
            &trial.compare(&methods, progress)?,
        );
        Ok(())
    }
}

impl Study {
    /// The period that ends with the last map, and starts from the map nearest [`Case::YEARS`] earlier. The first map
    /// is chosen only if there are just two.
    ///
    /// # Errors
    /// If there is only one map.
    pub fn last_period(&self) -> Result<(Year, Year), StudyError> {
        let [first, ref between @ .., to] = self.history.years()[..] else {
            return Err(StudyError::invalid("[maps]", "one map leaves nothing to score"));
        };
        let with_past = between.iter().copied().min_by_key(|from| from.abs_diff(to).abs_diff(Case::YEARS));
        Ok((with_past.unwrap_or(first), to))
    }
}

/// Scores `models`, named as for [`Study::method`], and the null models on each case, out of time. One study is in memory
/// at a time. A case that fails is recorded in [`Benchmark::failures`], and the rest go on.
///
/// Cases of one name are numbered. Cases share a product only if two or more name it, and the others come under `other`. Without a scope in `options`,
/// it is `Urban` for every study.
///
/// # Errors
/// If no case can be scored, with the cause for the first; or if `progress` cancels.
pub fn benchmark(
    cases: &[Case],
    models: &[String],
    options: &Options,
    progress: Progress<'_>,
) -> Result<Benchmark> {
    let options = Options { scope: Some(options.scope.unwrap_or_default()), ..options.clone() };
    let mut results = Benchmark::default();
    for (done, case) in cases.iter().enumerate() {
        let outer = |_: Stage<'_>, _, _| match progress.report(Stage::City(&case.name), done, cases.len()) {
            Ok(()) => std::ops::ControlFlow::Continue(()),
            Err(_) => std::ops::ControlFlow::Break(()),
        };
        let is_alone = cases.iter().filter(|other| other.product == case.product).count() == 1;
        let shares_name = cases.iter().filter(|other| other.name == case.name).count() > 1;
        let name = if shares_name { format!("{} (case {})", case.name, done + 1) } else { case.name.clone() };
        let case = Case {
            name,
            product: if is_alone { "other".into() } else { case.product.clone() },
            ..case.clone()
        };
        match case.score(models, &options, &mut results, Progress::new(&outer)) {
            Err(error @ Error::Core(ca_core::Error::Cancelled)) => return Err(error),
            Err(error) => results.fail(&case.name, &error),
            Ok(()) => {}
        }
    }
    match (&results.cases[..], results.failures.first()) {
        ([], Some(first)) => {
            Err(StudyError::invalid(&format!("no study could be scored; {}", first.name), &first.reason)
                .into())
        }
        ([], None) => Err(ca_core::Error::setting("cases", "empty", "one or more").into()),
        _ => Ok(results),
    }
}
