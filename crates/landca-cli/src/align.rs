//! `landca align`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::io::{Raster, Resampling};

/// Resample band 1 of a raster onto the grid of another
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The raster to resample
    file: PathBuf,
    /// The raster whose grid and coordinate system it takes
    #[arg(long, value_name = "REFERENCE")]
    like: PathBuf,
    /// The GeoTIFF to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// [default: nearest for integers; otherwise bilinear, or average from a finer grid]
    #[arg(long)]
    method: Option<Method>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Method {
    Nearest,
    #[value(alias = "mode")]
    Majority,
    Bilinear,
    Average,
}

pub(crate) fn run(args: Args) -> Result<(), Box<dyn std::error::Error>> {
    let (raster, reference) = (Raster::open(&args.file)?, Raster::open(&args.like)?);
    let out = args.out.canonicalize().ok();
    if [&args.file, &args.like].iter().any(|input| input.canonicalize().ok() == out) {
        return Err(format!("{} is one of the inputs; give --out another name", args.out.display()).into());
    }
    reference.grid()?;
    let alignment = raster.onto(reference.georeference())?;
    let method = match args.method {
        Some(Method::Nearest) => Resampling::Nearest,
        Some(Method::Majority) => Resampling::Majority,
        Some(Method::Bilinear) => Resampling::Bilinear,
        Some(Method::Average) => Resampling::Average,
        None if raster.holds_integers() => Resampling::Nearest,
        None => alignment.method_for_quantities(),
    };
    alignment.write(&args.out, method)?;
    for phrase in alignment.adjustments(method) {
        writeln!(stdout(), "{} {phrase}.", args.file.display())?;
    }
    Ok(writeln!(stdout(), "Wrote {}", args.out.display())?)
}
