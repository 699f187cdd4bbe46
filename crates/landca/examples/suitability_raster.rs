//! Simulating from a suitability raster that another program made.

use landca::core::{Progress, Surface};
use landca::io::{Raster, Resampling};
use landca::{Method, Options, OutputFolder, Study};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let mut study = Study::open(OutputFolder::new(folder.path())?.write_demo_city(1)?)?;

    // This stands in for the other program: the nearer a road, the better.
    let (path, start) = (folder.path().join("suitability.tif"), study.history.landscape(2010)?);
    let nearness = start.driver("distance_to_roads")?.mapv(|metres| 100.0 / (100.0 + metres));
    landca::io::write_bands(&path, &study.georeference, &[("urban", nearness.view())])?;

    // The raster may have any grid and coordinate system.
    let layer = Raster::open(&path)?.onto(&study.georeference)?.read(Resampling::Bilinear)?;
    let method = Method::ready("my raster", Surface::new(vec![layer])?);
    let method = method.with_recipe(landca::models::Rule::DeepCa.into());

    let evaluation = study.trial(2010, 2020, &Options::default())?.validate(&method, Progress::NONE)?;
    println!("{}", evaluation.best().verdict);
    assert!(evaluation.best().scores.fom > evaluation.nulls[1].fom, "it beats random allocation");
    Ok(())
}
