//! `landca align`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::Sources;
use landca::io::{Raster, Resampling};
use landca::report::{Contents, ResultFolder};

use crate::{Outcome, progress, signals};

/// Resample one band of a raster onto the grid of another
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The raster to resample, or its tiles
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The band [default: 1]
    #[arg(long)]
    band: Option<usize>,
    /// The raster whose grid and coordinate system it takes
    #[arg(long, value_name = "REFERENCE")]
    like: PathBuf,
    /// The GeoTIFF to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// [default: nearest for integers and bilinear for others; from a finer grid, majority for classes and average
    /// for amounts]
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

pub(crate) fn run(args: Args) -> Outcome {
    signals::catch()?;
    let name = args.out.file_name().and_then(|name| name.to_str());
    let (folder, name) = args.out.parent().zip(name).ok_or_else(|| {
        format!("{} is not a file name in Unicode; give --out one such as aligned.tif", args.out.display())
    })?;
    let mut raster = Raster::open_tiles(&args.files)?;
    if let Some(band) = args.band {
        raster = raster.with_band(band)?;
    }
    let reference = Raster::open(&args.like)?;
    let out = args.out.canonicalize().ok();
    if raster.files().iter().chain(reference.files()).any(|input| input.canonicalize().ok() == out) {
        return Err(format!("{} is one of the inputs; give --out another name", args.out.display()).into());
    }
    let folder = ResultFolder::new(folder)?;
    let contents = Contents::Aligned(name);
    progress::writing(|progress| folder.check(contents, &Sources::default(), progress))?;
    reference.grid()?;
    let alignment = raster.onto(reference.georeference())?;
    let method = match args.method {
        Some(Method::Nearest) => Resampling::Nearest,
        Some(Method::Majority) => Resampling::Majority,
        Some(Method::Bilinear) => Resampling::Bilinear,
        Some(Method::Average) => Resampling::Average,
        None => alignment.method_by_values()?,
    };
    progress::writing(|progress| {
        let staged = folder.stage(contents, &Sources::default(), progress)?;
        alignment.write(staged.path(name)?, method)?;
        staged.commit()
    })?;
    for phrase in alignment.adjustments(method) {
        writeln!(stdout(), "{} {phrase}.", args.files[0].display())?;
    }
    Ok(writeln!(stdout(), "Wrote {}", args.out.display())?)
}
