//! `landca info`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::io::Raster;

/// Show what landca reads in a raster
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A GeoTIFF or an Esri ASCII grid
    file: PathBuf,
    /// The band to sum up
    #[arg(long, default_value_t = 1)]
    band: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    let raster = Raster::open(&args.file)?.with_band(args.band)?;
    let (summary, mut out) = (raster.summary()?, stdout().lock());
    if args.json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&summary)?)?);
    }
    let shown = |number: Option<f64>| match number {
        Some(number) if number.abs() >= 1e15 => format!("{number:e}"),
        Some(number) => number.to_string(),
        None => "none".to_owned(),
    };
    let name = raster.band_name().map(|name| format!(" ({name})")).unwrap_or_default();
    writeln!(out, "size       {} columns by {} rows", summary.width, summary.height)?;
    if let Some([width, height]) = summary.cell_metres {
        writeln!(out, "cell       {width:.2} m by {height:.2} m")?;
    }
    writeln!(out, "system     {}", summary.crs.as_deref().unwrap_or("none"))?;
    writeln!(out, "transform  {:?}", summary.transform)?;
    writeln!(out, "band       {} of {}{name}", args.band, summary.bands)?;
    writeln!(out, "nodata     {}", shown(summary.nodata))?;
    writeln!(out, "valid      {} of {} cells", summary.valid, summary.width * summary.height)?;
    writeln!(out, "range      {} to {}", shown(summary.min), shown(summary.max))?;
    // A band that is not a class map simply has no codes to list.
    for (code, cells) in
        raster.read_codes().iter().map(|map| map.counts()).filter(|codes| codes.len() <= 50).flatten()
    {
        writeln!(out, "code {code:<5} {cells} cells")?;
    }
    Ok(())
}
