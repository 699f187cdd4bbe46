//! Validation and forecasts from arrays.

mod demand;
mod ensemble;
mod research;
mod runner;
mod verdicts;

use ca_core::{Class, Grid, History, Legend, Method, Progress, Role, Scope, Year};
use ca_features::Null;
use ca_study::{Evaluation, Forecast, Outlook, OutlookSettings, Trial, TrialSettings};
use ndarray::{Array2, ArrayView2};

/// Class indices, here and in the synthetic city.
const FARM: u8 = 0;
const FOREST: u8 = 1;
const WATER: u8 = 2;
const URBAN: u8 = 3;

/// Maps of 100 by 100 cells, each given as runs of `(class, cells)` in row-major order. The rest is forest.
fn town(maps: &[(Year, &[(u8, usize)])]) -> History {
    let classes =
        [("farm", Role::Open), ("forest", Role::Open), ("water", Role::Water), ("town", Role::Urban)];
    let legend =
        Legend::new((10..).zip(classes).map(|(code, (name, role))| Class::new(code, name, role))).unwrap();
    maps.iter().fold(
        History::new(Grid::new(100, 100, 100.0, 100.0).unwrap(), legend),
        |history, (year, runs)| {
            let cells =
                runs.iter().flat_map(|&(class, cells)| vec![class; cells]).chain(std::iter::repeat(FOREST));
            history
                .with_map(*year, Array2::from_shape_vec((100, 100), cells.take(10_000).collect()).unwrap())
                .unwrap()
        },
    )
}

fn count(map: ArrayView2<'_, u8>, class: u8) -> usize {
    map.iter().filter(|&&found| found == class).count()
}

fn nearby(scope: Scope) -> Method {
    Method::ready("nearby", Null::MultiScale(scope))
}

fn forecast(history: &History, settings: OutlookSettings, method: &Method) -> Forecast {
    Outlook::new(history, settings).unwrap().forecast(method, Progress::NONE).unwrap()
}

fn validate(history: &History, settings: TrialSettings, method: &Method) -> Evaluation {
    Trial::new(history, settings).unwrap().validate(method, Progress::NONE).unwrap()
}
