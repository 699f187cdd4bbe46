//! `landca forecast`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::core::Year;
use landca::report::Contents;
use landca::{Forecast, Options, Outlook, OutlookSettings, OutputFolder, Roughly, Study};

use crate::run::RunArgs;
use crate::{Outcome, progress, table};

/// Fit on every map, and simulate on from the latest under the study's demand, policy and scenarios
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca forecast study.toml --to 2040
  landca forecast study.toml --to 2040 --runs 100 --model out/model.landca --out again")]
pub(crate) struct Args {
    /// The study file
    study: PathBuf,
    /// Start from this year's map, knowing nothing later [default: the latest]
    #[arg(long, value_name = "YEAR")]
    from: Option<Year>,
    /// The last year to simulate
    #[arg(long, value_name = "YEAR")]
    to: Year,
    /// How many random runs give the probabilities and ranges, or 0 for none [default: the study's, else 12]
    #[arg(long, value_parser = clap::value_parser!(u16).range(..=i64::from(OutlookSettings::MAX_RUNS)))]
    runs: Option<u16>,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

pub(crate) fn run(Args { study, from, to, runs, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    forecast(study, (from, to), runs, &run, &options, &folder)
}

pub(crate) fn forecast(
    path: PathBuf,
    (from, to): (Option<Year>, Year),
    runs: Option<u16>,
    run: &RunArgs,
    options: &Options,
    folder: &OutputFolder,
) -> Outcome {
    let own = [format!("--to={to}")]
        .into_iter()
        .chain(runs.map(|runs| format!("--runs={runs}")))
        .chain(from.map(|from| format!("--from={from}")));
    let options = &run.recorded(options, "forecast", &path, own)?;
    let mut study = Study::open(&path)?;
    if let Some(year) = from {
        study = study.until(year)?;
    }
    let options = &study.options_for([run.model.as_deref()], options)?;
    let method = study.method(run.model.as_deref(), options)?;
    let settings = study.outlook_settings(to, options)?;
    let outlook =
        Outlook::new(&study.history, OutlookSettings { runs: runs.unwrap_or(settings.runs), ..settings })?;
    run.check(&study, folder, Contents::Forecast)?;
    let forecast = progress::with_bar(|progress| outlook.forecast(&method, progress))?;
    progress::writing(|progress| folder.write_forecast(&study, options, &forecast, progress))?;

    let mut out = stdout().lock();
    table::warnings(&mut out, &study, &forecast.notes)?;
    summarise(&mut out, &study.title, &forecast)?;
    table::notes(&mut out, &study, &forecast.notes)?;
    Ok(writeln!(out, "\nOpen {}", folder.path().join("report.html").display())?)
}

fn summarise(out: &mut impl Write, title: &str, forecast: &Forecast) -> std::io::Result<()> {
    let (from, settings) = (forecast.outlook.start().year(), forecast.outlook.settings());
    writeln!(
        out,
        "{title}, {from} to {}: forecast by {}, scope {}\n",
        settings.to, forecast.name, settings.scope
    )?;
    let width = forecast.results().iter().map(|future| future.name.chars().count()).fold(8, usize::max);
    let moved = if forecast.results().len() > 1 { "  cells moved" } else { "" };
    writeln!(out, "{:width$}  cells changed  urban cells  hectares built  outlying (%){moved}", "")?;
    for (number, future) in forecast.results().iter().enumerate() {
        let changed = future
            .simulated
            .iter()
            .zip(forecast.outlook.start().map())
            .filter(|(now, then)| now != then)
            .count();
        let (name, urban) = (&future.name, future.summary.form.cells);
        let built = future.summary.hectares_taken.sum();
        let built = if future.demand_range().is_some() {
            format!("about {}", Roughly(built))
        } else {
            format!("{built:.1}")
        };
        let outlying = future
            .ensemble
            .as_ref()
            .map_or(future.realisation.new_land.outlying, |runs| runs.new_land.outlying.mean);
        let outlying = if outlying.is_nan() { "-".to_owned() } else { format!("{outlying:.1}") };
        let moved = if number > 0 { format!("  {:>11}", future.cells_moved) } else { String::new() };
        writeln!(out, "{name:width$}  {changed:>13}  {urban:>11}  {built:>14}  {outlying:>12}{moved}")?;
    }
    Ok(())
}
