//! `landca info`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::io::{Raster, Vector, VectorOptions, VectorSummary};

/// Show what landca reads in a raster or a vector
#[derive(clap::Args)]
pub(crate) struct Args {
    /// A raster or its tiles, or a vector
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The band to sum up [default: 1]
    #[arg(long)]
    band: Option<usize>,
    /// The layer or variable of a file that has several
    #[arg(long, value_name = "NAME")]
    layer: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    if let [file] = &args.files[..]
        && Vector::recognises(file)
        && args.band.is_none()
    {
        let summary =
            Vector::open(file, &VectorOptions { layer: args.layer, ..VectorOptions::default() })?.summary();
        let text =
            if args.json { serde_json::to_string_pretty(&summary)? } else { describe_vector(&summary) };
        return Ok(writeln!(stdout(), "{text}")?);
    }
    let mut raster = match (&args.layer, &args.files[..]) {
        (None, tiles) => Raster::open_tiles(tiles)?,
        (Some(layer), [file]) => Raster::open_layer(file, layer)?,
        (Some(_), _) => return Err("--layer takes one file, not tiles".into()),
    };
    if let Some(band) = args.band {
        raster = raster.with_band(band)?;
    }
    let summary = raster.summary()?;
    let mut out = stdout().lock();
    if args.json {
        return Ok(writeln!(out, "{}", serde_json::to_string_pretty(&summary)?)?);
    }
    let shown = |number: Option<f64>| match number {
        Some(number) if number.abs() >= 1e15 => format!("{number:e}"),
        Some(number) => number.to_string(),
        None => "none".to_owned(),
    };
    let name = raster.band_name().map(|name| format!(" ({name})")).unwrap_or_default();
    let measured = if raster.georeference().is_distorted() {
        " on the ground, which the projection distorts"
    } else {
        ""
    };
    writeln!(out, "size       {} columns by {} rows", summary.width, summary.height)?;
    if let Some([width, height]) = summary.cell_metres {
        writeln!(out, "cell       {width:.2} m by {height:.2} m{measured}")?;
    }
    writeln!(out, "system     {}", summary.crs.as_deref().unwrap_or("none"))?;
    writeln!(out, "transform  {:?}", summary.transform)?;
    writeln!(out, "band       {} of {}{name}", args.band.unwrap_or(1), summary.bands)?;
    writeln!(out, "nodata     {}", shown(summary.nodata))?;
    writeln!(out, "valid      {} of {} cells", summary.valid, summary.width * summary.height)?;
    writeln!(out, "range      {} to {}", shown(summary.min), shown(summary.max))?;
    if let Err(picture) = raster.check_not_picture() {
        writeln!(out, "note       {picture}")?;
    }
    // A band that is not a class map simply has no codes to list.
    for (code, cells) in
        raster.read_codes().iter().map(|map| map.counts()).filter(|codes| codes.len() <= 50).flatten()
    {
        let name = raster.class_name(*code).map(|name| format!(" ({name})")).unwrap_or_default();
        writeln!(out, "code {code:<5} {cells} cells{name}")?;
    }
    Ok(())
}

fn describe_vector(summary: &VectorSummary) -> String {
    let bounds =
        summary.bounds.map(|[west, south, east, north]| format!("x {west} to {east}, y {south} to {north}"));
    format!(
        "features   {}\nsystem     {}\nbounds     {}\nfields     {}",
        summary.features,
        summary.crs.as_deref().unwrap_or("none"),
        bounds.as_deref().unwrap_or("none"),
        summary.fields.join(", ")
    )
}
