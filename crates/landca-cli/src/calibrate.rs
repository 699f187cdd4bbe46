//! `landca calibrate`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::core::Year;
use landca::report::Contents;
use landca::{Objective, Options, Study, Variation};

use crate::run::{RunArgs, argument};
use crate::{Outcome, progress, sweep, table};

/// Search for the automaton's settings on earlier periods, and write them as study-file text
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca calibrate study.toml --from 2010 --to 2020 --for both
  landca calibrate study.toml --model logistic --vary neighbourhood=3,5,7 --vary k=none,1,2")]
pub(crate) struct Args {
    /// The study file
    study: PathBuf,
    /// Search only on the maps up to this year, then test from it [default: search on all, with no test]
    #[arg(long, value_name = "YEAR", requires = "to")]
    from: Option<Year>,
    /// The year of the map that the test is scored against
    #[arg(long, value_name = "YEAR", requires = "from")]
    to: Option<Year>,
    /// What to make as high as it can be
    #[arg(long = "for", value_name = "OBJECTIVE", default_value = "fom", ignore_case = true)]
    objective: ObjectiveName,
    /// A key of the automaton with the values to try, in place of the usual ones
    #[arg(long, value_name = "KEY=V1,V2", value_parser = landca::variation)]
    vary: Vec<Variation>,
    /// How many runs an automaton with random draws has in each period
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=100))]
    seeds: u32,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ObjectiveName {
    /// The figure of merit
    Fom,
    /// The similarity of new urban land to the observed
    Pattern,
    /// Their product
    Both,
}

pub(crate) fn run(Args { study: path, from, to, objective, vary, seeds, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    let test = from.zip(to);
    let period = test.into_iter().flat_map(|(from, to)| [format!("--from={from}"), format!("--to={to}")]);
    let own = period
        .chain([argument("for", &objective), format!("--seeds={seeds}")])
        .chain(sweep::arguments(&vary));
    let options = run.recorded(&Options { seeds, ..options }, "calibrate", &path, own)?;
    let objective = match objective {
        ObjectiveName::Fom => Objective::FigureOfMerit,
        ObjectiveName::Pattern => Objective::Pattern,
        ObjectiveName::Both => Objective::Both,
    };
    let mut study = Study::open(&path)?;
    let model = run.model.as_deref();
    let options = study.options_for([model], &options)?;
    let method = study.method(model, &options)?;
    let calibrator = study.calibrator(test, objective, &vary, &options)?;
    run.check(&study, &folder, Contents::Calibration)?;
    let calibration = progress::with_bar(|progress| calibrator.run(&method, progress))?;
    let (name, text) = study.calibrated_variant(model, &calibration, &options)?;
    progress::writing(|progress| folder.write_calibration(&study, &options, &calibration, &text, progress))?;

    let mut out = stdout().lock();
    table::warnings(&mut out, &study, &calibration.notes)?;
    writeln!(out, "{}", calibration.conclusions().join("\n"))?;
    if let Some(test) = &calibration.test {
        writeln!(out, "\n{:19}  figure of merit  pattern", "on the test")?;
        let rows = ["before", "after"]
            .into_iter()
            .zip(&test.candidates)
            .map(|(name, own)| (name.to_owned(), own.fom, own.pattern));
        for (name, fom, pattern) in rows.chain([(format!("null: {}", test.null.name), test.null.fom, None)]) {
            writeln!(out, "{name:19}  {:>15}  {:>7}", table::figure(fom), table::figure(pattern))?;
        }
    }
    let [settings, report] = ["calibration.toml", "report.html"].map(|file| folder.path().join(file));
    writeln!(
        out,
        "{text}\nAdd that, or {}, to the end of the study file, and run with --model {name}.",
        settings.display()
    )?;
    table::notes(&mut out, &study, &calibration.notes)?;
    Ok(writeln!(out, "\nOpen {}", report.display())?)
}
