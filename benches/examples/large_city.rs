//! Writes a synthetic study of three maps and one driver: `large_city SIDE FOLDER`.

use std::path::PathBuf;

use landca::core::SyntheticCity;
use landca::io::{Georeference, write_bands, write_map};
use landca_benches::Outcome;

const STUDY: &str = r#"title = "Large city (synthetic)"
maps = { 2000 = "2000.tif", 2010 = "2010.tif", 2020 = "2020.tif" }
classes = { 10 = "farmland", 20 = "forest", 35 = { name = "water", role = "water" }, 50 = { name = "urban", role = "urban" } }
drivers = [{ name = "roads", file = "roads.tif" }]
"#;

fn main() -> Outcome {
    let mut arguments = std::env::args().skip(1);
    let mut next = || arguments.next().ok_or("usage: large_city SIDE FOLDER");
    let (side, folder): (usize, _) = (next()?.parse()?, PathBuf::from(next()?));
    let city = SyntheticCity::new(side, 1)?.history(&[2000, 2010, 2020], &["distance_to_roads"])?;
    let place = Georeference::new(
        side,
        side,
        [300_000.0, 30.0, 0.0, 400_000.0, 0.0, -30.0],
        "EPSG:32631".parse().ok(),
    )?;
    std::fs::create_dir_all(&folder)?;
    for year in city.years() {
        write_map(folder.join(format!("{year}.tif")), &place, city.map(year)?, city.legend())?;
    }
    write_bands(
        folder.join("roads.tif"),
        &place,
        &[("roads", city.landscape(2000)?.driver("distance_to_roads")?)],
    )?;
    Ok(std::fs::write(folder.join("study.toml"), STUDY)?)
}
