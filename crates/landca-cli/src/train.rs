//! `landca train`.

use std::io::{Write, stdout};
use std::path::PathBuf;

use landca::Study;
use landca::core::SuitabilityModel;
use landca::models::Pretraining;

use crate::{Outcome, progress};

/// Train pretrained weights on many cities, such as those of your region
#[derive(clap::Args)]
#[command(after_help = "Examples:
  landca train region/* --out region.landca
  landca forecast town/study.toml --to 2040 --model region.landca")]
pub(crate) struct Args {
    /// Study files, or their folders, each with two or more maps
    #[arg(required = true)]
    studies: Vec<PathBuf>,
    /// The file to write, which must not exist yet
    #[arg(long, value_name = "FILE.landca")]
    out: PathBuf,
    /// Steps of gradient descent
    #[arg(long, default_value_t = Pretraining::default().steps)]
    steps: usize,
    /// Also train without the western, and without the eastern, half of the cities, so that they can still be validated
    #[arg(long)]
    folds: bool,
    /// The seed of every random draw
    #[arg(long, default_value_t = 1)]
    seed: u64,
    /// How many threads to use; the result does not depend on it [default: one for each core]
    #[arg(long, value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub(crate) fn run(Args { studies, out, steps, folds, seed, threads }: Args) -> Outcome {
    crate::signals::catch()?;
    rayon::ThreadPoolBuilder::new().num_threads(threads.map_or(0, usize::from)).build_global()?;
    let at_out = |cause: &dyn std::fmt::Display| format!("{}: {cause}", out.display());
    if out.extension().is_none_or(|ending| ending != "landca") {
        return Err(at_out(&"the name must end in `.landca`, by which `--model` knows a file").into());
    }
    if out.exists() {
        return Err(at_out(&"it exists; remove it, or give another name").into());
    }
    let folder = std::path::absolute(&out)?.parent().map(PathBuf::from).unwrap_or_default();
    let mut file = tempfile::Builder::new()
        .make_in(folder, |path| std::fs::File::create_new(path))
        .map_err(|error| at_out(&error))?;

    let open = |path: &PathBuf| {
        let study = Study::open(path).map_err(|error| format!("{}: {error}", path.display()))?;
        // Drivers are not read in training, and many cities' would fill the memory.
        let drivers = study.history.drivers().iter();
        Ok((
            study.title,
            drivers.fold(study.history.clone(), |history, driver| history.without_driver(driver.name())),
        ))
    };
    let cities = studies.iter().map(open).collect::<Outcome<Vec<_>>>()?;
    let mut settings = Pretraining::default();
    settings.steps = steps;
    settings.folds = folds;
    settings.seed = seed;
    let (model, curves) = progress::with_bar(|progress| settings.train(&cities, progress))?;
    file.write_all(&model.to_bytes().ok_or("the weights cannot be stored")?)
        .map_err(|error| at_out(&error))?;
    file.persist_noclobber(&out).map_err(|error| at_out(&error))?;

    let mut text = stdout().lock();
    for curve in &curves {
        let losses = &curve.training;
        writeln!(
            text,
            "Trained {}: the loss went from {:.4} to {:.4}.",
            curve.name,
            losses[0],
            losses[losses.len() - 1]
        )?;
    }
    Ok(writeln!(text, "\nUse it with --model {}", out.display())?)
}
