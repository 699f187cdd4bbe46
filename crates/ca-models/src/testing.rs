//! Helpers for this crate's unit tests.

use ca_core::{Cell, Driver, DriverKind, History, NODATA, Progress, Scope, Stream, Task};
use ndarray::s;

use crate::config::Config;
use crate::fitting::Fitting;
use crate::network::join_channels;
use crate::nn::{Initialiser, Maps};
use crate::scorer::{Request, Scorer};
use crate::{Channels, Device, FittedNetwork, Network};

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

/// A new network, and one window of zeros for it.
pub(crate) fn zeros<N: Network>(config: &N::Config, inputs: usize, labels: usize) -> (N, Maps) {
    let device = Device::cpu();
    let side = N::field(config).side();
    let network =
        N::new(config, Channels { inputs, labels }, &mut Initialiser::new(Stream::new(1, ""), &device));
    (network, Maps::new(burn::tensor::Tensor::zeros([1, side, side, inputs], device.burn()), &device))
}

/// Compares the scores of whole tiles, on the kernel and on Burn's layers, with those of Burn's layers on separate
/// windows: at corners, edges, tile seams and nodata.
pub(crate) fn assert_equals_window_by_window<N: Network>(model: &FittedNetwork<N>, city: &History) {
    let landscape = &city.landscape(2015).unwrap();
    let readout = model.readout;
    let lines = [0, 1, 5, 6, 70, 124, 127, 128, 135];
    let cells: Vec<Cell> = lines.iter().flat_map(|row| lines.map(|col| row * 136 + col)).collect();
    let transitions = ca_core::Transitions::new(readout.scope, landscape.legend()).unwrap();
    let map = ca_core::row_major(landscape.map());
    let flex = Device::flex();
    let landscapes = model.sequence.landscapes(landscape).unwrap();
    let windows = join_channels(landscapes.iter().map(|landscape| {
        let centres = cells.iter().map(|&cell| (cell, Default::default()));
        model.inputs.open(landscape).unwrap().windows(centres, N::field(&model.network.config).side())
    }));
    let windows = Maps::new(flex.upload(windows.iter().copied().collect(), windows.dim().into()), &flex);
    let slow = flex.read(model.network.module(&flex).unwrap().forward(windows).into_tensor()).unwrap();
    let scores = readout.scores(&transitions, cells.iter().map(|&cell| map[cell as usize]), slow);
    let expected =
        ndarray::Array2::from_shape_vec((cells.len(), transitions.targets().len()), scores).unwrap();
    assert!(expected.column(0).std(0.0) > 1e-4, "scores that barely vary prove nothing");
    for device in [Device::cpu(), Device::flex()] {
        let found =
            model.score(&device, Request { landscape, cells: &cells, progress: Progress::NONE }).unwrap();
        let gap = (found - &expected).fold(0.0f32, |gap, difference| {
            if difference.is_nan() { 1.0 } else { gap.max(difference.abs()) }
        });
        assert!(gap < 1e-5, "{} differs by {gap}", device.name());
    }
}
