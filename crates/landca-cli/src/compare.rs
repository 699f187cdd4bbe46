//! `landca compare`.

use std::io::{Write, stdout};

use landca::Study;
use landca::report::Contents;

use crate::run::{RunArgs, model_argument};
use crate::validate::PeriodArgs;
use crate::{Outcome, progress, table};

/// Score several models on the same data and demand, in one table
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca compare study.toml --from 2010 --to 2020 --models auto,mscnn,logistic
  landca compare study.toml --from 2015 --to 2020 --models auto,forest --roll")]
pub(crate) struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    /// Kinds or variants, separated by commas
    #[arg(long, value_delimiter = ',', required_unless_present = "model")]
    models: Vec<String>,
    /// Repeat for every period of this length that has a map before it
    #[arg(long)]
    roll: bool,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

pub(crate) fn run(Args { period, models, roll, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    let own =
        models.iter().map(|name| model_argument("models", name)).chain(roll.then(|| "--roll".to_owned()));
    let options =
        run.recorded(&period.options(&options), "compare", &period.study, period.arguments().chain(own))?;
    let mut study = Study::open(&period.study)?;
    let names = run.model.iter().chain(&models).filter(|name| !name.trim().is_empty());
    let options = study.options_for(names.clone().map(|name| Some(name.as_str())), &options)?;
    let methods = names.map(|name| study.method(Some(name), &options)).collect::<Result<Vec<_>, _>>()?;
    let periods =
        if roll { study.periods_like(period.from, period.to)? } else { vec![(period.from, period.to)] };
    let trials = periods.into_iter().map(|(from, to)| study.trial(from, to, &options));
    let trials = trials.collect::<Result<Vec<_>, _>>()?;
    run.check(&study, &folder, Contents::Comparison)?;
    let evaluations = progress::with_bar(|progress| landca::compare_over(trials, &methods, progress))?;
    progress::writing(|progress| folder.write_comparison(&study, &options, &evaluations, progress))?;

    let mut out = stdout().lock();
    for evaluation in &evaluations {
        table::warnings(&mut out, &study, &evaluation.notes())?;
        writeln!(out, "{}\n", evaluation.conclusions()?.join("\n"))?;
        table::scores(&mut out, &study.title, evaluation)?;
        for skipped in &evaluation.skipped {
            writeln!(out, "\n{} was not run: {}.", skipped.name, skipped.reason)?;
        }
        writeln!(out)?;
    }
    if evaluations.len() > 1 {
        writeln!(out, "Mean figure of merit")?;
        for mean in landca::mean_scores(&evaluations) {
            writeln!(out, "{:20} {:.3} over {} periods", mean.name, mean.fom, mean.periods)?;
        }
        writeln!(out)?;
    }
    Ok(writeln!(out, "Open {}", folder.path().join("report.html").display())?)
}
