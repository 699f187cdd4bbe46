//! `landca drivers`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::core::{Error, Year};
use landca::report::Contents;
use landca::{DriverAnalysis, Study};

use crate::run::RunArgs;
use crate::{Outcome, progress, table};

/// Map the drivers, correlate them, and measure their influence on a model of the change between two maps
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca drivers study.toml
  landca drivers study.toml --from 2010 --to 2020 --scope all --model forest
  landca drivers study.toml --model logistic --preset paper")]
pub(crate) struct Args {
    /// The study file
    study: PathBuf,
    /// The year of the drivers, and of the map that the change starts from [default: the earliest map]
    #[arg(long, value_name = "YEAR")]
    from: Option<Year>,
    /// The year of the map that the change ends with; if it is --from, no model is fitted [default: the latest map]
    #[arg(long, value_name = "YEAR")]
    to: Option<Year>,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

pub(crate) fn run(Args { study: path, from, to, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    if options.rule.is_some() {
        return Err(Error::NoEffect {
            name: "--rule".into(),
            reason: "in `drivers`, which simulates nothing".into(),
        }
        .into());
    }
    let own = [from.map(|from| format!("--from={from}")), to.map(|to| format!("--to={to}"))];
    let options = run.recorded(&options, "drivers", &path, own.into_iter().flatten())?;
    let mut study = Study::open(&path)?;
    let years = study.history.years();
    let from = from.or(years.first().copied()).unwrap_or_default();
    let to = to.or(years.last().copied()).unwrap_or_default();
    let options = study.options_for([run.model.as_deref()], &options)?;
    let method = (to != from || run.model.is_some())
        .then(|| study.method(run.model.as_deref(), &options))
        .transpose()?;
    let scope = study.scope(&options)?;
    run.check(&study, &folder, Contents::Drivers)?;
    let analysis = progress::with_bar(|progress| {
        let analysis = DriverAnalysis::new(&study.history, from, progress)?;
        match &method {
            Some(method) => analysis.explain(&study.history, to, method, scope, options.seed, progress),
            None => Ok(analysis),
        }
    })?;
    progress::writing(|progress| folder.write_drivers(&study, &options, &analysis, progress))?;

    let mut out = stdout().lock();
    table::warnings(&mut out, &study, &analysis.notes)?;
    let width = analysis.drivers.iter().map(|driver| driver.name.chars().count()).fold(0, usize::max);
    writeln!(out, "{}: drivers, {from} to {to}\n", study.title)?;
    writeln!(out, "{:width$}  variance inflation  largest fall in AUC", "")?;
    for name in analysis.drivers.iter().map(|driver| &driver.name) {
        let column = analysis.columns.iter().position(|column| column == name);
        let inflation = table::figure(
            column.map(|at| analysis.collinearity.variance_inflation[at]).filter(|own| !own.is_nan()),
        );
        let influences =
            analysis.explanation.iter().flat_map(|own| &own.influences).filter(|own| own.driver == *name);
        let gains = influences.flat_map(|own| &own.by_change).filter(|change| change.from.is_none());
        let largest = gains.max_by(|a, b| a.importance.total_cmp(&b.importance));
        let fall = largest.map_or("-".to_owned(), |own| format!("{:.3}, for new {}", own.importance, own.to));
        writeln!(out, "{name:width$}  {inflation:>18}  {fall}")?;
    }
    table::notes(&mut out, &study, &analysis.notes)?;
    Ok(writeln!(out, "\nOpen {}", folder.path().join("report.html").display())?)
}
