//! `landca change`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::report::Contents;
use landca::{ChangeAnalysis, ChangeSettings, Options, Study};

use crate::output::OutputArgs;
use crate::{Outcome, progress, table};

/// Describe the change between the maps, with no model: transitions, intensities, kinds of growth and pattern
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca change study.toml --out past
  landca change study.toml --centre 404800,95200 --ring 500")]
pub(crate) struct Args {
    /// The study file
    study: PathBuf,
    /// Where rings and directions are measured from, in the maps' coordinates [default: the middle of the largest
    /// urban patch]
    #[arg(long, value_name = "X,Y", value_parser = point, allow_hyphen_values = true)]
    centre: Option<[f64; 2]>,
    /// The width of a ring [default: a round width that gives 10 to 25 rings]
    #[arg(long, value_name = "METRES")]
    ring: Option<f64>,
    #[command(flatten)]
    pub(crate) output: OutputArgs,
}

fn point(text: &str) -> Result<[f64; 2], &'static str> {
    let numbers =
        text.split_once(',').and_then(|(x, y)| Some([x.trim().parse().ok()?, y.trim().parse().ok()?]));
    numbers.ok_or("give two numbers with a comma between them")
}

pub(crate) fn run(Args { study: path, centre, ring, output }: Args) -> Outcome {
    let folder = output.start("out")?;
    let own = [centre.map(|[x, y]| format!("--centre={x},{y}")), ring.map(|ring| format!("--ring={ring}"))];
    let invocation = output.invocation("change", &path, own.into_iter().flatten())?;
    let options = Options { invocation, ..Options::default() };
    let mut study = Study::open(&path)?;
    let cell = |point @ [x, y]: [f64; 2]| {
        let off_the_grid =
            || format!("--centre {x},{y} is off the grid; give x and y in the maps' own coordinates");
        study.georeference.cell_holding(point).ok_or_else(off_the_grid)
    };
    let centre = centre.map(cell).transpose()?;
    let settings =
        ChangeSettings { centre, ring_width: ring, zones: study.zones()?, ..ChangeSettings::default() };
    output.check(&study, &folder, Contents::Change)?;
    let analysis = progress::with_bar(|progress| ChangeAnalysis::new(&study.history, &settings, progress))?;
    progress::writing(|progress| folder.write_change(&study, &options, &analysis, progress))?;

    let mut out = stdout().lock();
    table::warnings(&mut out, &study, &[])?;
    writeln!(
        out,
        "{}: past change\n\n              hectares changed  % of land a year  new urban cells",
        study.title
    )?;
    for interval in &analysis.intervals {
        let intensity = table::figure(interval.intensities.interval.map(|fraction| 100.0 * fraction));
        let built = interval.growth.as_ref().map_or("-".to_owned(), |growth| growth.cells.to_string());
        let changed = interval.matrix.change();
        writeln!(
            out,
            "{:4} to {:4}  {changed:>16.1}  {intensity:>16}  {built:>15}",
            interval.from, interval.to
        )?;
    }
    table::notes(&mut out, &study, &[])?;
    Ok(writeln!(out, "\nOpen {}", folder.path().join("report.html").display())?)
}
