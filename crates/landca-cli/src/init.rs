//! `landca init`.

use std::io::{Write, stdout};
use std::path::PathBuf;

/// Draft a commented study file from the files in a folder
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder of land-use maps, each with its year in its name or band, and drivers
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The folder or .toml file to write to [default: DIR/study.toml]
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
}

pub(crate) fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    let draft = landca::init(&args.folder, args.out.as_deref())?;
    let mut out = stdout().lock();
    let years: Vec<_> = draft.years.iter().map(ToString::to_string).collect();
    writeln!(out, "maps     {}", years.join(", "))?;
    if let Some(form) = &draft.form {
        writeln!(out, "         {form}")?;
    }
    match draft.legend {
        Some(product) => writeln!(out, "legend   {}, with urban code {}", product.name(), draft.urban)?,
        None => writeln!(out, "urban    code {}, which is a guess", draft.urban)?,
    }
    writeln!(
        out,
        "drivers  {}",
        if draft.drivers.is_empty() { "none".into() } else { draft.drivers.join(", ") }
    )?;
    for reason in &draft.left_out {
        writeln!(out, "unused   {reason}")?;
    }
    for warning in &draft.warnings {
        writeln!(out, "warning  {warning}")?;
    }
    Ok(writeln!(
        out,
        "\nWrote {0}. Correct its guesses, then run: landca check \"{0}\"",
        draft.path.display()
    )?)
}
