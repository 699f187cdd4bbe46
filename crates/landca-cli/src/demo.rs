//! `landca demo`.

use std::io::{Write, stdout};

use landca::Sources;
use landca::report::{Contents, ResultFolder};

use crate::run::RunArgs;
use crate::validate::{DemandName, PeriodArgs};
use crate::{Outcome, forecast, ignoring_closed_pipe, progress, validate};

/// Make a synthetic city as an ordinary study folder, then validate and forecast it
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    run: RunArgs,
}

pub(crate) fn run(Args { run }: Args) -> Outcome {
    let (options, folder) = run.start("demo")?;
    let [validation, forecast] = ["validate", "forecast"].map(|name| folder.path().join(name));
    for (path, contents) in [(&validation, Contents::Validation), (&forecast, Contents::Forecast)] {
        progress::writing(|progress| {
            ResultFolder::new(path)?.check(contents, &Sources::default(), progress)
        })?;
    }
    let study = progress::writing(|_| folder.write_demo_city(options.seed))?;
    let period = PeriodArgs {
        study,
        from: 2010,
        to: 2020,
        in_sample: false,
        seeds: None,
        demand: DemandName::Observed,
    };
    let validated = validate::validate(&period, &run, &options, &run.output.folder(validation)?);
    ignoring_closed_pipe(validated.and_then(|()| Ok(writeln!(stdout())?)))?;
    forecast::forecast(period.study, (None, 2030), Some(50), &run, &options, &run.output.folder(forecast)?)
}
