//! Helpers for this crate's unit tests.

use ca_core::{Cell, Driver, DriverKind, History, Landscape, NODATA, Progress, Scope, Task};
use ndarray::s;

use crate::Device;
use crate::config::Config;
use crate::fitting::Fitting;
use crate::net::Readout;
use crate::net::tiles::Request;
use crate::scorer::{AnyScorer, Scorer};

/// A city a little wider than one tile, with nodata in its maps and in a driver.
pub(crate) fn ragged_city() -> History {
    let city = ca_core::synthetic_city(136, 1).unwrap();
    let mut values = city.drivers()[0].at(2000).unwrap().to_owned();
    values.slice_mut(s![120..130, 3..9]).fill(f32::NAN);
    let driver = Driver::timeless(city.drivers()[0].name(), DriverKind::Quantity, values);
    city.years().into_iter().fold(city.clone().with_driver(driver).unwrap(), |history, year| {
        let mut map = city.map(year).unwrap().to_owned();
        map.slice_mut(s![..6, 125..]).fill(NODATA);
        history.with_map(year, map).unwrap()
    })
}

pub(crate) fn fit<C: Config>(config: &C, history: &History, scope: Scope) -> C::Fitted {
    let task = Task::new(history, 2015, 5, scope, 1).unwrap();
    let device = Device::cpu();
    config.fit(&mut Fitting::new(&task, &device, Progress::NONE)).unwrap()
}

/// Compares both engines with `slow`, which gives raw outputs, at corners, edges, tile seams and nodata.
pub(crate) fn assert_engines_agree(
    model: &impl Scorer,
    readout: Readout,
    landscape: &Landscape,
    slow: impl Fn(&[Cell]) -> Vec<f32>,
) {
    let lines = [0, 1, 5, 6, 70, 124, 127, 128, 135];
    let cells: Vec<Cell> = lines.iter().flat_map(|row| lines.map(|col| row * 136 + col)).collect();
    let transitions = ca_core::Transitions::new(readout.scope, landscape.legend()).unwrap();
    let map = ca_core::row_major(landscape.map());
    let scores = readout.scores(&transitions, cells.iter().map(|&cell| map[cell as usize]), slow(&cells));
    let expected =
        ndarray::Array2::from_shape_vec((cells.len(), transitions.targets().len()), scores).unwrap();
    assert!(expected.column(0).std(0.0) > 1e-4, "scores that barely vary prove nothing");
    for device in [Device::cpu(), Device::flex()] {
        let found =
            model.score_on(&device, Request { landscape, cells: &cells, progress: Progress::NONE }).unwrap();
        let gap = (found - &expected).fold(0.0f32, |gap, difference| {
            if difference.is_nan() { 1.0 } else { gap.max(difference.abs()) }
        });
        assert!(gap < 1e-5, "{} differs by {gap}", device.name());
    }
}
