//! From arrays to a validation, a forecast of two scenarios, and both reports.

use landca::core::{Class, Driver, DriverKind, History, Legend, Progress, Role};
use landca::io::Georeference;
use landca::models::AutoConfig;
use landca::ndarray::{Array2, s};
use landca::report::ResultFolder;
use landca::{
    Dataset, Method, Outlook, OutlookSettings, Protected, Scenario, ScenarioResult, Trial, TrialSettings,
};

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

    let method = Method::from(AutoConfig::default());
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
