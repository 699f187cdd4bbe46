//! `landca repeat`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use landca::PastRun;

use crate::run::{DeviceName, argument};
use crate::{Command, Outcome};

/// Make a run again from its run.json, after checking that no input has changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landca repeat out/run.json --out again")]
pub(crate) struct Args {
    /// The run.json of a validation, comparison or forecast
    record: PathBuf,
    /// Where the study file is now, if it has moved without its results
    #[arg(long, value_name = "FILE")]
    study: Option<PathBuf>,
    /// Go on even if inputs have changed
    #[arg(long)]
    anyway: bool,
    /// How many threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// Where networks run, if not where they did; maps may then differ by rounding
    #[arg(long, ignore_case = true)]
    device: Option<DeviceName>,
    /// The folder for the results
    #[arg(long, value_name = "DIR", default_value = "repeat")]
    out: PathBuf,
}

pub(crate) fn run(Args { record, study, anyway, threads, device, out }: Args) -> Outcome {
    let mut past = PastRun::read(&record)?;
    past.invocation.study = study.map_or(past.invocation.study, crate::run::study_file);
    let changes: String = past.changed_inputs().iter().map(|change| format!("\n- {change}")).collect();
    if !changes.is_empty() {
        let problem = format!("the inputs are not those of {}:{changes}", record.display());
        if !anyway {
            return Err(format!(
                "{problem}\nrestore them, give --study if they have moved, or pass --anyway"
            )
            .into());
        }
        eprintln!("warning: {problem}");
    }
    if past.version != env!("CARGO_PKG_VERSION") {
        eprintln!("warning: the run was made by landca {}, whose maps may differ", past.version);
    }
    if let Some(device) = device {
        past.invocation.arguments.retain(|recorded| !recorded.starts_with("--device="));
        past.invocation.arguments.push(argument("device", &device));
    }
    let recorded =
        past.invocation.arguments.into_iter().chain(threads.map(|threads| format!("--threads={threads}")));
    let mut out_option = OsString::from("--out=");
    out_option.push(out);
    let places = [out_option, "--".into(), past.invocation.study.into()];
    match Command::try_parse_from(
        ["landca".to_owned()].into_iter().chain(recorded).map(OsString::from).chain(places),
    ) {
        Ok(command @ (Command::Validate(_) | Command::Compare(_) | Command::Forecast(_))) => {
            crate::run(command)
        }
        _ => Err(format!(
            "{}: its arguments are not those of a run; give one that landca wrote",
            record.display()
        )
        .into()),
    }
}
