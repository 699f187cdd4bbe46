//! `landca repeat`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use landca::PastRun;

use crate::run::{DeviceName, argument};
use crate::{Command, Outcome, print_to_stderr};

/// Make a run again from its run.json, after checking that no input has changed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landca repeat out/run.json --out again")]
pub(crate) struct Args {
    /// The run.json of an earlier run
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

/// A run that is being made again.
pub(crate) struct Repeat {
    pub(crate) past: PastRun,
    record: PathBuf,
    anyway: bool,
}

impl Repeat {
    /// Stops at any `changes` to the inputs, or with `--anyway` warns of them.
    pub(crate) fn check(&self, changes: Vec<String>) -> Outcome {
        if changes.is_empty() {
            return Ok(());
        }
        let problem =
            format!("the inputs are not those of {}:\n- {}", self.record.display(), changes.join("\n- "));
        if !self.anyway {
            return Err(format!(
                "{problem}\nrestore them, give --study if they have moved, or pass --anyway"
            )
            .into());
        }
        print_to_stderr(format_args!("warning: {problem}"));
        Ok(())
    }
}

pub(crate) fn run(Args { record, study, anyway, threads, device, out }: Args) -> Outcome {
    let past = match study {
        Some(study) => PastRun::read_for_study(&record, landca::Study::file_at(&study))?,
        None => PastRun::read(&record)?,
    };
    let repeat = Repeat { past, record, anyway };
    let Repeat { past, record, .. } = &repeat;
    repeat.check(past.changed_inputs())?;
    if past.version != env!("CARGO_PKG_VERSION") {
        print_to_stderr(format_args!(
            "warning: the run was made by landca {}, whose maps may differ",
            past.version
        ));
    }
    let mut arguments = past.invocation.arguments.clone();
    if let Some(device) = device {
        arguments.retain(|recorded| !recorded.starts_with("--device="));
        arguments.push(argument("device", &device));
    }
    arguments.extend(threads.map(|threads| format!("--threads={threads}")));
    let mut out_option = OsString::from("--out=");
    out_option.push(out);
    let places = [out_option, "--".into(), past.invocation.study.clone().into()];
    let unfit =
        || format!("{}: its arguments are not those of a run; give one that landca wrote", record.display());
    let line = ["landca".to_owned()].into_iter().chain(arguments).map(OsString::from).chain(places);
    let mut command = Command::try_parse_from(line).map_err(|_| unfit())?;
    let output = match &mut command {
        Command::Validate(args) => &mut args.run.output,
        Command::Compare(args) => &mut args.run.output,
        Command::Forecast(args) => &mut args.run.output,
        Command::Drivers(args) => &mut args.run.output,
        Command::Sweep(args) => &mut args.run.output,
        Command::Calibrate(args) => &mut args.run.output,
        Command::Change(args) => &mut args.output,
        _ => return Err(unfit().into()),
    };
    output.repeat = Some(Box::new(repeat));
    crate::run(command)
}
