//! `landca check`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::{Checkup, DriverRange, MapChange, Study, StudyError};

/// List every problem with a study's inputs, the change between its dates and the memory a run will need
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The study file
    study: PathBuf,
}

pub(crate) fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    let mut checkup = landca::check(&args.study);
    let mut out = stdout().lock();
    // A reader that has gone must not hide the problems from the exit status.
    let described = checkup.study.as_ref().map_or(Ok(()), |study| describe(&mut out, study, &checkup));
    match checkup.problems.len() {
        0 => Ok(described.and_then(|()| writeln!(out, "Nothing stops a run."))?),
        1 => Err(checkup.problems.remove(0).into()),
        _ => Err(StudyError::Several(checkup.problems).into()),
    }
}

fn describe(out: &mut impl Write, study: &Study, checkup: &Checkup) -> std::io::Result<()> {
    let (history, grid) = (&study.history, study.history.grid());
    let [width, height] = grid.cell_size();
    let crs = study.georeference.crs().map(|crs| format!(", {crs}")).unwrap_or_default();
    let list = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join(", ") };
    let classes = history.legend().classes().iter().map(|class| format!("{} {}", class.code, class.name));
    writeln!(out, "{}\n", study.title)?;
    writeln!(
        out,
        "grid       {} columns by {} rows of {width:.1} m by {height:.1} m{crs}",
        grid.cols(),
        grid.rows()
    )?;
    writeln!(out, "classes    {}", list(classes.collect()))?;

    writeln!(out, "protected  {}", list(study.protected.iter().map(|area| area.name.clone()).collect()))?;
    let [run, forecast] = [checkup.memory_bytes, checkup.forecast_memory_bytes]
        .map(|bytes| bytes.div_ceil(100_000_000) as f64 / 10.0);
    writeln!(
        out,
        "memory     about {run:.1} GB for a run, or {forecast:.1} for a forecast with its ensemble"
    )?;
    if !checkup.changes.is_empty() {
        writeln!(
            out,
            "\nperiod     {:>12}{:>12}{:>14}{:>12}",
            "cells", "changed", "urban gained", "urban lost"
        )?;
    }
    for MapChange { from, to, cells, changed, urban_gained, urban_lost, .. } in &checkup.changes {
        writeln!(out, "{from:>4}-{to:<6}{cells:>12}{changed:>12}{urban_gained:>14}{urban_lost:>12}")?;
    }
    if !checkup.drivers.is_empty() {
        writeln!(out, "\nknown from {:>12}{:>12}{:>14}  driver", "lowest", "mean", "highest")?;
    }
    for DriverRange { name, year, min, mean, max, .. } in &checkup.drivers {
        let year = year.map_or("always".to_owned(), |year| year.to_string());
        writeln!(out, "{year:<11}{min:>12.2}{mean:>12.2}{max:>14.2}  {name}")?;
    }
    // After the tables that they speak of, and before the adjustments, which are many and rarely matter.
    writeln!(out)?;
    crate::table::warnings(out, study, &checkup.warnings)?;
    if !study.adjustments.is_empty() {
        writeln!(out, "Adjustments\n- {}\n", study.adjustments.join("\n- "))?;
    }
    Ok(())
}
