//! `landca validate`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::core::Year;
use landca::report::Contents;
use landca::{DemandSource, Options, OutputFolder, Projection, Study};

use crate::run::{RunArgs, argument};
use crate::{Outcome, progress, table};

/// Fit on what was known at one date, simulate to a later one, and score the result beside null models
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca validate study.toml --from 2010 --to 2020
  landca validate study.toml --from 2010 --to 2020 --model mscnn --preset paper --out paper")]
pub(crate) struct Args {
    #[command(flatten)]
    period: PeriodArgs,
    #[command(flatten)]
    pub(crate) run: RunArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum DemandName {
    /// The quantity that the scored map shows
    Observed,
    /// The same, in each of the study's zones
    ObservedByZone,
    /// The study's demand, as a forecast would read it
    Study,
    /// The damped recent growth of the maps up to the start, as a forecast projects by default
    Damped,
    /// A Markov chain of the maps up to the start
    Markov,
    /// The trend of the maps up to the start
    Trend,
}

#[derive(clap::Args)]
pub(crate) struct PeriodArgs {
    /// The study file
    pub(crate) study: PathBuf,
    /// The year of the map to start from
    #[arg(long, value_name = "YEAR")]
    pub(crate) from: Year,
    /// The year of the map to score against
    #[arg(long, value_name = "YEAR")]
    pub(crate) to: Year,
    /// Fit on the scored period, as some papers do; this flatters the model
    #[arg(long)]
    pub(crate) in_sample: bool,
    /// Run each model with seeds 1 to N, so that a verdict covers the luck of training
    #[arg(long, value_name = "N", conflicts_with = "seed", value_parser = clap::value_parser!(u32).range(1..=100))]
    pub(crate) seeds: Option<u32>,
    /// Where the quantity of change comes from
    #[arg(long, default_value = "observed", ignore_case = true)]
    pub(crate) demand: DemandName,
}

impl PeriodArgs {
    /// The options as they would be typed.
    pub(crate) fn arguments(&self) -> impl Iterator<Item = String> {
        let always =
            [format!("--from={}", self.from), format!("--to={}", self.to), argument("demand", &self.demand)];
        always
            .into_iter()
            .chain(self.in_sample.then(|| "--in-sample".to_owned()))
            .chain(self.seeds.map(|seeds| format!("--seeds={seeds}")))
    }

    /// `shared`, with these choices.
    pub(crate) fn options(&self, shared: &Options) -> Options {
        let demand = match self.demand {
            DemandName::Observed => DemandSource::Observed,
            DemandName::ObservedByZone => DemandSource::ObservedByZone,
            DemandName::Study => DemandSource::Study,
            DemandName::Damped => DemandSource::Projected(Projection::Damped),
            DemandName::Markov => DemandSource::Projected(Projection::Markov),
            DemandName::Trend => DemandSource::Projected(Projection::Trend),
        };
        Options { demand, in_sample: self.in_sample, seeds: self.seeds.unwrap_or(1), ..shared.clone() }
    }
}

pub(crate) fn run(Args { period, run }: Args) -> Outcome {
    let (options, folder) = run.start("out")?;
    validate(&period, &run, &options, &folder)
}

pub(crate) fn validate(
    period: &PeriodArgs,
    run: &RunArgs,
    options: &Options,
    folder: &OutputFolder,
) -> Outcome {
    let options = &run.recorded(&period.options(options), "validate", &period.study, period.arguments())?;
    let study = &mut Study::open(&period.study)?;
    let options = &study.options_for([run.model.as_deref()], options)?;
    let trial = study.trial(period.from, period.to, options)?;
    let method = study.method(run.model.as_deref(), options)?;
    run.check(study, folder, Contents::Validation)?;
    let evaluation = progress::with_bar(|progress| trial.validate(&method, progress))?;
    progress::writing(|progress| folder.write_validation(study, options, &evaluation, progress))?;

    let attempt = evaluation.best();
    let mut out = stdout().lock();
    let notes = evaluation.notes();
    table::warnings(&mut out, study, &notes)?;
    writeln!(out, "{}\n", attempt.verdict)?;
    table::scores(&mut out, &study.title, &evaluation)?;
    table::notes(&mut out, study, &notes)?;
    Ok(writeln!(out, "\nOpen {}", folder.path().join("report.html").display())?)
}
