//! `landca benchmark`.

use std::io::{Write, stdout};
use std::path::Path;

use landca::core::Year;
use landca::{Case, Options};

use crate::run::RunArgs;
use crate::{Outcome, progress, table};

/// Score models and the null models on many cities, out of time
#[derive(clap::Args)]
#[command(
    after_help = "Each study's last map is scored, from the map nearest ten years earlier that has one before it.

Examples:
  landca benchmark cities --models auto,pretrained,logistic
  landca benchmark north@2006-2012 south@2010-2020 --seeds 3"
)]
pub(crate) struct Args {
    /// Studies, or folders of them. To choose the years, add them as in PATH@2010-2020
    #[arg(required = true, value_name = "STUDY")]
    studies: Vec<String>,
    /// Kinds, variants or .landca files, separated by commas [default: auto]
    #[arg(long, value_delimiter = ',')]
    models: Vec<String>,
    /// Run each model with seeds 1 to N
    #[arg(long, value_name = "N", conflicts_with = "seed", value_parser = clap::value_parser!(u32).range(1..=100))]
    seeds: Option<u32>,
    #[command(flatten)]
    run: RunArgs,
}

fn cases(argument: &str) -> Outcome<Vec<Case>> {
    let years = |text: &str| {
        text.split_once('-').and_then(|(from, to)| from.parse::<Year>().ok().zip(to.parse().ok()))
    };
    let dated = argument.rsplit_once('@').and_then(|(path, period)| Some((path, years(period)?)));
    let mut cases = Case::all_in(Path::new(dated.map_or(argument, |(path, _)| path)))?;
    cases.iter_mut().for_each(|case| case.period = dated.map(|(_, period)| period));
    Ok(cases)
}

pub(crate) fn run(Args { studies, models, seeds, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    let options = Options { seeds: seeds.unwrap_or(1), ..options };
    let cases = studies.iter().map(|study| cases(study)).collect::<Outcome<Vec<_>>>()?.concat();
    let mut models: Vec<_> =
        run.model.iter().cloned().chain(models).filter(|name| !name.trim().is_empty()).collect();
    models.extend(models.is_empty().then(|| "auto".to_owned()));
    progress::writing(|progress| folder.check_benchmark(progress))?;
    let results = progress::with_bar(|progress| landca::benchmark(&cases, &models, &options, progress))?;
    progress::writing(|progress| folder.write_benchmark(&results, &options, progress))?;

    let mut out = stdout().lock();
    results.warnings().iter().try_for_each(|warning| writeln!(out, "warning: {warning}"))?;
    results.leads().iter().try_for_each(|lead| writeln!(out, "{lead}"))?;
    let names: Vec<&str> =
        results.models.iter().map(String::as_str).chain(results.nulls().into_iter().take(3)).collect();
    let width = names.iter().map(|name| name.chars().count()).fold(20, usize::max);
    let groups: Vec<_> = [None].into_iter().chain(results.products().into_iter().map(Some)).collect();
    let line = |first: &str, cell: &dyn Fn(Option<&str>) -> String| {
        groups.iter().fold(format!("{first:width$}"), |line, &group| {
            format!("{line}  {:>1$}", cell(group), group.map_or(5, str::len).max(5))
        })
    };
    writeln!(out, "\n{}", line("Mean figure of merit", &|product| product.unwrap_or("all").to_owned()))?;
    writeln!(out, "{}", line("cities", &|product| results.complete(product).count().to_string()))?;
    for name in names {
        writeln!(out, "{}", line(name, &|product| table::figure(results.mean(name, product))))?;
    }
    Ok(writeln!(out, "\nOpen {}", folder.path().join("report.html").display())?)
}
