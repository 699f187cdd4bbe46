//! `landca sweep`.

use std::io::{Write, stdout};

use landca::report::Contents;
use landca::{Spread, Study, Variation};

use crate::run::RunArgs;
use crate::validate::PeriodArgs;
use crate::{Outcome, progress, table};

/// Validate a model under every combination of some settings and seeds. A sweep that is stopped goes on where it was
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca sweep study.toml --from 2010 --to 2020 --model logistic --vary neighbourhood=3,5,7 --vary k=1,2 --seeds 5
  landca sweep study.toml --from 2010 --to 2020 --vary cell_size=30,60,120
  landca sweep study.toml --from 2010 --to 2020 --vary without=none,slope,elevation")]
pub(crate) struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    /// A key of the model or the automaton, or model, cell_size or calibrate_from, with its values as in a study file
    #[arg(long, value_name = "KEY=V1,V2", value_parser = landca::variation, required_unless_present = "seeds")]
    vary: Vec<Variation>,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

/// The options as they would be typed.
pub(crate) fn arguments(variations: &[Variation]) -> impl Iterator<Item = String> {
    variations.iter().map(|own| format!("--vary={}={}", own.key, own.values.join(",")))
}

pub(crate) fn run(Args { period, vary, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    let options = run.recorded(
        &period.options(&options),
        "sweep",
        &period.study,
        period.arguments().chain(arguments(&vary)),
    )?;
    let mut study = Study::open(&period.study)?;
    let sweep = study.sweep(run.model.as_deref(), (period.from, period.to), vary, &options)?;
    run.check(&study, &folder, Contents::Sweep)?;
    let result = progress::with_bar(|progress| folder.resume_sweep(&study, &options, sweep, progress))?;
    progress::writing(|progress| folder.write_sweep(&study, &options, &result, progress))?;

    let mut out = stdout().lock();
    table::warnings(&mut out, &study, &result.notes)?;
    writeln!(out, "{}\n", result.conclusions().join("\n"))?;
    let names: Vec<_> = result.by_point().map(|runs| result.sweep.describe(&runs[0].point)).collect();
    let width = names.iter().map(|name| name.chars().count()).fold(0, usize::max);
    writeln!(out, "{:width$}  figure of merit  deviation  best null  pattern", "")?;
    for (name, runs) in names.iter().zip(result.by_point()) {
        let fom = Spread::of(runs.iter().map(|run| run.scores.fom));
        let pattern = Spread::of(runs.iter().map(|run| run.scores.pattern)).map(|own| own.mean);
        let [mean, deviation, null, pattern] =
            [fom.map(|own| own.mean), fom.and_then(|own| own.deviation), runs[0].null.fom, pattern]
                .map(table::figure);
        writeln!(out, "{name:width$}  {mean:>15}  {deviation:>9}  {null:>9}  {pattern:>7}")?;
    }
    writeln!(
        out,
        "\nRuns: {}, of which {} had finished earlier. Fits made: {}.",
        result.runs.len(),
        result.resumed,
        result.fits
    )?;
    table::notes(&mut out, &study, &result.notes)?;
    Ok(writeln!(out, "\nOpen {}", folder.path().join("report.html").display())?)
}
