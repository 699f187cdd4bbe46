//! The landca program as a function, for its executable and for the Python package. The library is the crate `landca`.

mod align;
mod benchmark;
mod calibrate;
mod change;
mod check;
mod compare;
mod demo;
mod drivers;
mod forecast;
mod info;
mod init;
mod output;
mod progress;
mod repeat;
mod run;
mod score;
mod signals;
mod sweep;
mod table;
mod train;
mod validate;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::{CommandFactory, Parser};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Learn from dated land-use maps where a city grows, and simulate it
#[derive(Parser)]
#[command(
    name = "landca",
    version,
    after_help = "Try it:\n  landca demo\n\nOn your own maps:\n  landca init maps/\n  landca check maps/study.toml\n  landca validate maps/study.toml --from 2010 --to 2020\n  landca forecast maps/study.toml --to 2040"
)]
enum Command {
    Demo(demo::Args),
    Init(init::Args),
    Check(check::Args),
    Change(change::Args),
    Drivers(drivers::Args),
    Validate(validate::Args),
    Forecast(forecast::Args),
    Compare(compare::Args),
    Sweep(sweep::Args),
    Calibrate(calibrate::Args),
    Benchmark(benchmark::Args),
    Train(train::Args),
    Repeat(repeat::Args),
    Score(score::Args),
    Info(info::Args),
    Align(align::Args),
    /// Print a script that completes landca's arguments in a shell
    #[command(
        after_help = "Example:\n  landca completions bash > ~/.local/share/bash-completion/completions/landca"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn run(command: Command) -> Outcome {
    match command {
        Command::Demo(args) => demo::run(args),
        Command::Init(args) => init::run(args),
        Command::Check(args) => check::run(args),
        Command::Change(args) => change::run(args),
        Command::Validate(args) => validate::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Forecast(args) => forecast::run(args),
        Command::Drivers(args) => drivers::run(args),
        Command::Sweep(args) => sweep::run(args),
        Command::Calibrate(args) => calibrate::run(args),
        Command::Benchmark(args) => benchmark::run(args),
        Command::Train(args) => train::run(args),
        Command::Repeat(args) => repeat::run(args),
        Command::Score(args) => score::run(args),
        Command::Info(args) => info::run(args),
        Command::Align(args) => align::run(args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), "landca", &mut script);
            Ok(std::io::stdout().write_all(&script)?)
        }
    }
}

/// A reader such as `head` that has seen enough is no failure.
fn ignoring_closed_pipe(outcome: Outcome) -> Outcome {
    outcome.or_else(|error| match error.downcast_ref::<std::io::Error>() {
        Some(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })
}

/// As `eprintln!`, which would panic if standard error were full or closed.
fn print_to_stderr(line: impl std::fmt::Display) {
    _ = writeln!(std::io::stderr(), "{line}");
}

/// Runs the program with these `arguments`, of which the first is its name, and gives its exit status. It sets up the
/// signals and threads of the process, and may end it, so call it once.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = run(Command::parse_from(arguments)).and_then(|()| Ok(std::io::stdout().flush()?));
    let Err(error) = ignoring_closed_pipe(outcome) else { return 0 };
    print_to_stderr(format_args!("error: {error}"));
    signals::status().unwrap_or(1)
}
