//! A synthetic city, written as an ordinary study folder.

use std::fmt::Write;
use std::path::PathBuf;

use ca_core::{Class, Legend, Progress, Role, synthetic_city};
use ca_io::Georeference;
use ca_report::Contents;
use ndarray::Array2;

use crate::{OutputFolder, Result, Sources};

const SIDE: usize = 320;

/// The code of a place, from its kilometres east and north of the centre.
type Layout = fn(f64, f64) -> u8;

/// Layers for scenarios to use, with the names of their codes. The study file does not list them.
const PLANS: [(&str, &[&str], Layout); 4] = [
    ("districts", &["west", "east"], |east, _| u8::from(east > 0.0)),
    ("green_belt", &["", "green belt"], |east, north| u8::from((2.0..3.0).contains(&east.hypot(north)))),
    ("bypass", &["", "road"], |east, north| u8::from((north + 2.4 - 0.05 * east * east).abs() < 0.02)),
    ("corridor", &["", "corridor"], |east, north| u8::from((north + 2.4 - 0.05 * east * east).abs() < 0.45)),
];

impl OutputFolder {
    /// Writes the maps, drivers and `study.toml` of a generated city, and returns the study file's path.
    ///
    /// The city has 320 by 320 cells of 30 m, mapped every five years from 2000 to 2020. It is placed at sea,
    /// and its title says that it is synthetic. The folder `plans` has districts, a green belt and a bypass to try.
    ///
    /// # Errors
    /// If a file cannot be written, or one would be replaced that is not the demo's or has been edited.
    pub fn write_demo_city(&self, seed: u64) -> Result<PathBuf> {
        let staged = self.0.stage(Contents::Demo, &Sources::default(), Progress::NONE)?;
        let city = synthetic_city(SIDE, seed)?;
        let place = Georeference::new(
            SIDE,
            SIDE,
            [400_000.0, 30.0, 0.0, 100_000.0, 0.0, -30.0],
            "EPSG:32631".parse().ok(),
        )?;
        let mut study =
            "# A generated city: no real place or data.\ntitle = \"Demo city (synthetic)\"\n\n[maps]\n"
                .to_owned();
        for year in city.years() {
            ca_io::write_map(
                staged.path(&format!("landuse_{year}.tif"))?,
                &place,
                city.map(year)?,
                city.legend(),
            )?;
            _ = writeln!(study, "{year} = \"landuse_{year}.tif\"");
        }
        study += "\n[classes]\n";
        for class in city.legend().classes() {
            let role = match class.role {
                Role::Urban => ", role = \"urban\"",
                Role::Water => ", role = \"water\"",
                _ => "",
            };
            let colour = class
                .colour
                .map(|[red, green, blue]| format!(", colour = \"#{red:02x}{green:02x}{blue:02x}\""));
            _ = writeln!(
                study,
                "{} = {{ name = \"{}\"{role}{} }}",
                class.code,
                class.name,
                colour.unwrap_or_default()
            );
        }
        for (name, layer) in
            city.drivers().iter().filter_map(|driver| Some((driver.name(), driver.at(2000)?)))
        {
            let file = format!("drivers/{}.tif", name.replace(' ', "_"));
            ca_io::write_bands(staged.path(&file)?, &place, &[(name, layer)])?;
            _ = writeln!(study, "\n[[drivers]]\nname = \"{name}\"\nfile = \"{file}\"");
        }
        for (name, codes, layout) in PLANS {
            let kilometres = |index: usize| (index as f64 + 0.5 - SIDE as f64 / 2.0) * 0.03;
            let cells =
                Array2::from_shape_fn((SIDE, SIDE), |(row, col)| layout(kilometres(col), -kilometres(row)));
            let legend =
                Legend::new((0..).zip(codes).map(|(code, name)| Class::new(code, *name, Role::Open)))?;
            ca_io::write_map(staged.path(&format!("plans/{name}.tif"))?, &place, cells.view(), &legend)?;
        }
        staged.bytes("study.toml", study)?;
        staged.commit()?;
        Ok(self.path().join("study.toml"))
    }
}
