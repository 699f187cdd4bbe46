//! `landca score`.

use std::io::{Write, stderr, stdout};
use std::path::PathBuf;

use landca::core::{Error, Year};
use landca::io::{MapSet, Raster, YearCoding};
use landca::metrics::{LandscapeIndices, Scores};

use crate::Outcome;
use crate::table::figure;

/// Score a map simulated by any tool
#[derive(clap::Args)]
#[command(after_help = "Example:\n  landca score 2010.tif 2020.tif flus_2020.tif --urban 1\n\n\
    A map in tiles is a VRT, or a wildcard in quotes.")]
pub(crate) struct Args {
    /// The map that the simulation started from
    start: PathBuf,
    /// The true map at its end
    observed: PathBuf,
    /// The simulated map
    simulated: PathBuf,
    /// Score only the gain of these codes, separated by commas, and measure their pattern
    #[arg(long, value_name = "CODES", value_delimiter = ',', allow_negative_numbers = true)]
    urban: Vec<i64>,
    /// The band of each of the three maps
    #[arg(long, value_name = "A,B,C", value_delimiter = ',')]
    bands: Vec<usize>,
    /// START and OBSERVED hold the year first built, coded as year, gaia, gaia-2022, gisa or ghsl
    #[arg(long, value_name = "CODING", requires = "years", conflicts_with = "threshold")]
    first_built: Option<YearCoding>,
    /// The years of START and OBSERVED, for --first-built
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "first_built")]
    years: Vec<Year>,
    /// START and OBSERVED hold a built-up amount, and are class 1 from this value up
    #[arg(long, value_name = "VALUE")]
    threshold: Option<f64>,
    /// Print every score, as JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    /// The start, observed and simulated maps.
    fn open(&self) -> landca::io::Result<Vec<Raster>> {
        if ![0, 3].contains(&self.bands.len()) {
            return Err(Error::setting(
                "--bands",
                format!("{:?}", self.bands),
                "three numbers, such as 1,3,1",
            )
            .into());
        }
        if ![0, 2].contains(&self.years.len()) || !self.years.is_sorted() {
            return Err(Error::setting(
                "--years",
                format!("{:?}", self.years),
                "two years, such as 2005,2015",
            )
            .into());
        }
        let open = |(index, path)| {
            let mut raster = Raster::open(path)?;
            if let Some(&band) = self.bands.get(index) {
                raster = raster.with_band(band)?;
            }
            match (self.first_built.zip(self.years.get(index)), self.threshold) {
                (Some((coding, &year)), _) => raster.built_by(year, coding),
                (None, Some(threshold)) if index < 2 => raster.at_least(threshold),
                _ => Ok(raster),
            }
        };
        [&self.start, &self.observed, &self.simulated].into_iter().enumerate().map(open).collect()
    }
}

pub(crate) fn run(args: Args) -> Outcome {
    let set = MapSet::read(&args.open()?)?;
    for adjustment in &set.adjustments {
        writeln!(stderr(), "{adjustment}")?;
    }
    let scores = landca::score(&set, &args.urban)?;
    let mut out = stdout().lock();
    Ok(if args.json {
        writeln!(out, "{:#}", serde_json::to_value(&scores)?)
    } else {
        describe(&mut out, &scores)
    }?)
}

fn describe(out: &mut impl Write, scores: &Scores) -> std::io::Result<()> {
    let Scores { cells, hits, misses, wrong_hits, false_alarms, .. } = scores;
    writeln!(
        out,
        "{cells} cells: {hits} hits, {misses} misses, {wrong_hits} wrong hits, {false_alarms} false alarms\n"
    )?;
    for (name, value) in [
        ("figure of merit", scores.fom),
        ("overall accuracy", scores.overall_accuracy),
        ("Kappa", scores.kappa),
        ("Kappa-simulation", scores.kappa_simulation),
    ] {
        writeln!(out, "{name:22}{:>12}", figure(value))?;
    }
    let Some(landscape) = &scores.landscape else { return Ok(()) };
    writeln!(
        out,
        "{:22}{:>12}\n\n{:22}{:>12}{:>12}",
        "landscape similarity",
        figure(landscape.similarity),
        "urban land",
        "observed",
        "simulated"
    )?;
    let mut row = |name: &str, value: fn(&LandscapeIndices) -> String| {
        writeln!(out, "{name:22}{:>12}{:>12}", value(&landscape.observed), value(&landscape.simulated))
    };
    row("patches", |indices| indices.patches.to_string())?;
    row("largest patch, %", |indices| figure(indices.largest_patch_index))?;
    row("mean shape", |indices| figure(indices.mean_shape_index))?;
    row("nearest neighbour, m", |indices| figure(indices.mean_nearest_neighbour))
}
