//! A model of one's own gets a validation, scenarios and both reports, with no Burn in the build.

use ca_core::{
    Cell, Class, Driver, DriverKind, History, Landscape, Legend, Method, Neighbourhood, Progress, Provenance,
    Role, SuitabilityModel, row_major,
};
use ca_io::Georeference;
use ca_report::ResultFolder;
use ca_study::{
    Dataset, Outlook, OutlookSettings, Protected, Scenario, ScenarioResult, Trial, TrialSettings,
};
use ndarray::{Array2, s};

/// Land is suitable where much is built nearby and the road is close.
struct Accessible;

impl SuitabilityModel for Accessible {
    fn predict(&self, land: &Landscape, cells: &[Cell], _: Progress<'_>) -> ca_core::Result<Array2<f32>> {
        let built = Neighbourhood::moore(10)?.share(land.map(), &land.legend().classes_of(Role::Urban));
        let scores = built / land.driver("road")?.mapv(|metres| 1.0 + metres / 100.0);
        let scores = row_major(scores.view());
        Ok(Array2::from_shape_fn((cells.len(), 1), |(i, _)| scores[cells[i] as usize]))
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Formula
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A town that spreads along a road, as codes on a grid of 30 m cells.
    let place =
        Georeference::new(60, 200, [400_000.0, 30.0, 0.0, 100_000.0, 0.0, -30.0], "EPSG:32631".parse().ok())?;
    let legend = Legend::new([Class::new(11, "farm", Role::Open), Class::new(50, "town", Role::Urban)])?;
    let to_road = Array2::from_shape_fn(place.shape(), |(row, _)| 30.0 * row.abs_diff(30) as f32);
    let road = Driver::dated("road", DriverKind::Quantity, 2000, to_road);
    let mut history = History::new(place.grid()?, legend.clone()).with_driver(road)?;
    for (year, reach) in [(2000, 40), (2010, 55), (2020, 70)] {
        let is_town = |(row, col): (usize, usize)| col.abs_diff(100) + 5 * row.abs_diff(30) < reach;
        let codes = Array2::from_shape_fn(place.shape(), |cell| if is_town(cell) { 50 } else { 11 });
        history = history.with_map(year, legend.encode(codes.view(), None)?)?;
    }
    let dataset = Dataset::new("Road town", history, place)?;
    let folder = tempfile::tempdir()?;

    let method = Method::ready("accessible", Accessible);
    let evaluation =
        Trial::new(&dataset.history, TrialSettings::new(2010, 2020))?.validate(&method, Progress::NONE)?;
    ResultFolder::new(folder.path().join("validate"))?.write_validation(
        &dataset,
        &evaluation,
        Progress::NONE,
    )?;
    println!("{}", evaluation.best().verdict);

    let east = Array2::from_shape_fn(dataset.georeference.shape(), |(_, col)| col >= 100);
    let mut green_belt = Scenario::new("green belt");
    green_belt.protected.push(Protected::new("east", east).into());
    let settings = OutlookSettings {
        scenarios: vec![Scenario::new("baseline"), green_belt],
        ..OutlookSettings::new(2030)
    };
    let forecast = Outlook::new(&dataset.history, settings)?.forecast(&method, Progress::NONE)?;
    ResultFolder::new(folder.path().join("forecast"))?.write_forecast(&dataset, &forecast, Progress::NONE)?;

    let town_in_east = |result: &ScenarioResult| {
        result.codes(0).slice(s![.., 100..]).iter().filter(|&&code| code == 50).count()
    };
    assert!(town_in_east(&forecast.results()[1]) < town_in_east(forecast.baseline()));
    assert!(["validate", "forecast"].iter().all(|run| folder.path().join(run).join("report.html").exists()));
    Ok(())
}
