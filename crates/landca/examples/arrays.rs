//! From arrays to a scored simulation: a town that grows along a road.

use landca::core::{Class, Driver, DriverKind, Grid, History, Legend, Progress, Role};
use landca::models::{ModelSettings, Preset};
use landca::ndarray::Array2;
use landca::{Trial, TrialSettings};

fn main() -> landca::Result<()> {
    let (grid, road) = (Grid::new(60, 200, 30.0, 30.0)?, 30_usize);
    let legend = Legend::new([Class::new(11, "farm", Role::Open), Class::new(50, "town", Role::Urban)])?;
    let metres_to_road = Array2::from_shape_fn(grid.shape(), |(row, _)| 30.0 * row.abs_diff(road) as f32);

    let mut history = History::new(grid.clone(), legend.clone()).with_driver(Driver::timeless(
        "road",
        DriverKind::Quantity,
        metres_to_road,
    ))?;
    for (year, reach) in [(2000, 40), (2010, 55), (2020, 70)] {
        let is_town = |(row, col): (usize, usize)| col.abs_diff(100) + 5 * row.abs_diff(road) < reach;
        let codes = Array2::from_shape_fn(grid.shape(), |place| if is_town(place) { 50 } else { 11 });
        history = history.with_map(year, legend.encode(codes.view(), None)?)?;
    }

    // The model sees 2000 and 2010, and of 2020 only how much was built.
    let method = ModelSettings::new("auto", Preset::Default)?.into();
    let evaluation =
        Trial::new(&history, TrialSettings::new(2010, 2020))?.validate(&method, Progress::NONE)?;
    println!("{}", evaluation.best().verdict);
    assert!(evaluation.best().scores.fom > Some(0.5));
    Ok(())
}
