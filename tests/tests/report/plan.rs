//! A planning study of the demo city, with awkward names and many scenarios.

use std::collections::HashMap;
use std::path::PathBuf;

use landca::core::Progress;
use landca::{Options, Outlook, OutputFolder, Study};
use ndarray::Array2;
use tempfile::TempDir;

use crate::SCRIPT;

pub(crate) const FARMLAND: &str = "=1+1 耕地";
pub(crate) const WEST: &str = "<r>'; DROP TABLE \"x\" _x0041_</r>";
pub(crate) const LONG: &str = "A green belt that is protected for good, with a name far longer than any menu, title or \
    column is wide, and Donaudampfschifffahrtsgesellschaftskapitaenswitwe";
/// Each class's code, and its tonnes of carbon a hectare.
pub(crate) const CARBON: [(f32, f64); 4] = [(10.0, 60.0), (20.0, 210.5), (35.0, 0.0), (50.0, 12.0)];
pub(crate) const URBAN: f32 = 50.0;

pub(crate) struct Plan(TempDir);

impl Plan {
    /// A forecast to 2030 with two districts, two dates of demand, two exposure layers and this many `scenarios`
    /// after the baseline: a green belt, a bypass, and then faster and faster growth.
    pub(crate) fn new(scenarios: usize) -> Self {
        let plan = Self(tempfile::tempdir().unwrap());
        let path = OutputFolder::new(plan.0.path()).unwrap().write_demo_city(1).unwrap();
        let demo = std::fs::read_to_string(&path).unwrap();
        let maps = &demo[demo.find("[maps]").unwrap()..demo.find("[classes]").unwrap()];
        let drivers = &demo[demo.find("[[drivers]]").unwrap()..];
        let mut text = format!(
            r#"title = "{SCRIPT}"
            {maps}
            [classes]
            10 = {{ name = "{FARMLAND}", carbon = 60, per_hectare = {{ "grain (t)" = 6 }} }}
            20 = {{ name = "forest", carbon = {{ above = 120, below = 30, soil = 55, dead = 5.5 }} }}
            35 = {{ name = "water", role = "water", carbon = 0 }}
            50 = {{ name = "town", role = "urban", carbon = 12, per_hectare = {{ "grain (t)" = -1 }} }}
            {drivers}
            [[exposure]]
            name = "flood zone"
            file = "plans/corridor.tif"
            [[exposure]]
            name = "@habitat"
            file = "plans/green_belt.tif"
            [zones]
            file = "plans/districts.tif"
            names = {{ 0 = {WEST:?}, 1 = "East" }}
            [demand]
            unit = "hectares"
            2024 = {{ urban = 1500 }}
            2030 = {{ urban = 1800 }}
            [forecast]
            runs = 3
            "#
        );
        let first = [
            format!("[[scenarios.{LONG:?}.protected]]\nname = 'belt'\nfile = 'plans/green_belt.tif'\nfrom = 2025\n"),
            "[[scenarios.bypass.drivers]]\nname = 'distance_to_roads'\nfile = 'plans/bypass.tif'\nuse = 'distance'\n\
             extends = true\nyear = 2024\n"
                .to_owned(),
        ];
        let faster =
            (1..).map(|n| format!("[scenarios.faster-{n}.demand.2030]\nurban = {}\n", 1800 + 20 * n));
        text.extend(first.into_iter().chain(faster).take(scenarios));
        std::fs::write(&path, text).unwrap();

        let options = Options::default();
        let mut study = Study::open(path).unwrap();
        let method = study.method(Some("logistic"), &options).unwrap();
        let settings = study.outlook_settings(2030, &options).unwrap();
        let forecast =
            Outlook::new(&study.history, settings).unwrap().forecast(&method, Progress::NONE).unwrap();
        let folder = OutputFolder::new(plan.path("out")).unwrap();
        folder.write_forecast(&study, &options, &forecast, Progress::NONE).unwrap();
        plan
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn raster(&self, name: &str) -> Array2<f32> {
        landca::io::Raster::open(self.path(name)).unwrap().read().unwrap()
    }

    /// The names in a folder.
    pub(crate) fn list(&self, folder: &str) -> Vec<String> {
        self.path(folder)
            .read_dir()
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }

    /// The rows of `out/tables/{name}.csv`, each by column.
    pub(crate) fn table(&self, name: &str) -> Vec<HashMap<String, String>> {
        let reader = csv::Reader::from_path(self.path(&format!("out/tables/{name}.csv")));
        reader.unwrap().deserialize().map(Result::unwrap).collect()
    }
}
