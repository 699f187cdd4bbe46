//! Cities whose growth has one known cause.

use ca_core::{Class, Driver, DriverKind, Grid, History, Legend, Role, Stream};
use ndarray::Array2;

pub(crate) fn empty(side: usize) -> History {
    let classes = [(3, "farm", Role::Open), (7, "town", Role::Urban), (-2, "wood", Role::Open)];
    let legend = Legend::new(classes.map(|(code, name, role)| Class::new(code, name, role))).unwrap();
    History::new(Grid::new(side, side, 30.0, 30.0).unwrap(), legend)
}

pub(crate) const WOOD: u8 = 0;
pub(crate) const FARM: u8 = 1;
pub(crate) const TOWN: u8 = 2;

/// Growth follows `access` alone, which is drawn afresh for each date, so the map gives no hint. Wood spreads
/// where `wetness` is high, and `noise` does nothing.
pub(crate) fn driven() -> History {
    const SIDE: usize = 96;
    let draw = |purpose: &str, year: i32, (r, c): (usize, usize)| {
        Stream::new(year as u64, purpose).uniform((r * SIDE + c) as u64)
    };
    // Level within each plot of 5 by 5 cells.
    let plots =
        |purpose, year| Array2::from_shape_fn((SIDE, SIDE), |(r, c)| draw(purpose, year, (r / 5, c / 5)));
    let wetness = plots("wetness", 0);
    let mut access = Driver::dated("access", DriverKind::Quantity, 2000, plots("access", 2000));
    let mut history = empty(SIDE);
    let mut map =
        Array2::from_shape_fn((SIDE, SIDE), |place| if draw("seed", 0, place) < 0.01 { TOWN } else { FARM });
    for year in (2000..=2020).step_by(5) {
        history = history.with_map(year, map.clone()).unwrap();
        let now = plots("access", year);
        for (place, class) in map.indexed_iter_mut().filter(|(_, class)| **class != TOWN) {
            if draw("build", year, place) < if now[place] > 0.9 { 0.5 } else { 0.0005 } {
                *class = TOWN;
            } else if wetness[place] > 0.9 && draw("plant", year, place) < 0.25 {
                *class = WOOD;
            }
        }
        access = access.with_version(year, now);
    }
    let noise = Array2::from_shape_fn((SIDE, SIDE), |place| draw("noise", 0, place));
    let drivers = [
        access,
        Driver::timeless("wetness", DriverKind::Quantity, wetness),
        Driver::timeless("noise", DriverKind::Quantity, noise),
    ];
    drivers.into_iter().try_fold(history, History::with_driver).unwrap()
}

/// Short streets that lengthen by one cell at each date, always at the same end. One map cannot tell which end
/// that is; only the order in which the cells were built can.
pub(crate) fn streets() -> History {
    const PLOT: usize = 12;
    let map = |length: usize| {
        Array2::from_shape_fn((14 * PLOT, 14 * PLOT), |(r, c)| {
            let heading = Stream::new(1, "heading").bits((r / PLOT * 14 + c / PLOT) as u64);
            let (across, along) =
                if heading.is_multiple_of(2) { (r % PLOT, c % PLOT) } else { (c % PLOT, r % PLOT) };
            let along = if (heading / 2).is_multiple_of(2) { along } else { PLOT - 1 - along };
            let start = 1 + heading as usize / 4 % 4;
            if (5..7).contains(&across) && (start..start + length).contains(&along) { TOWN } else { FARM }
        })
    };
    (2000..=2020)
        .step_by(5)
        .zip(2..)
        .fold(empty(14 * PLOT), |history, (year, length)| history.with_map(year, map(length)).unwrap())
}

/// Growth follows `zoning` alone, which is drawn for each cell by itself.
pub(crate) fn zoned() -> History {
    const SIDE: usize = 96;
    let draw =
        |seed: i32, (r, c): (usize, usize)| Stream::new(seed as u64, "zoned").uniform((r * SIDE + c) as u64);
    let zoning = Array2::from_shape_fn((SIDE, SIDE), |place| f32::from(draw(0, place) < 0.2));
    let map = |year: i32| {
        let is_built = |place| zoning[place] * 0.03 * (year - 1995) as f32 > draw(1, place);
        Array2::from_shape_fn((SIDE, SIDE), |place| if is_built(place) { TOWN } else { FARM })
    };
    let history =
        (2000..=2020).step_by(5).try_fold(empty(SIDE), |history, year| history.with_map(year, map(year)));
    history.unwrap().with_driver(Driver::timeless("zoning", DriverKind::Quantity, zoning)).unwrap()
}
