//! `landca demo`.

use std::io::{Write, stdout};

use landca::OutputFolder;

use crate::run::RunArgs;
use crate::validate::{DemandName, PeriodArgs};
use crate::{Outcome, forecast, progress, validate};

/// Make a synthetic city as an ordinary study folder, then validate and forecast it
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    run: RunArgs,
}

pub(crate) fn run(Args { run }: Args) -> Outcome {
    let (options, folder) = run.start("demo")?;
    let study = progress::writing(|_| folder.write_demo_city(options.seed))?;
    let period = PeriodArgs {
        study,
        from: 2010,
        to: 2020,
        in_sample: false,
        seeds: None,
        demand: DemandName::Observed,
    };
    validate::validate(&period, &run, &options, &OutputFolder::new(folder.path().join("validate"))?)?;
    writeln!(stdout())?;
    let results = OutputFolder::new(folder.path().join("forecast"))?;
    forecast::forecast(period.study, (None, 2030), Some(50), &run, &options, &results)
}
