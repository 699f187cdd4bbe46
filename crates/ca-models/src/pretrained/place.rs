//! The places and years that weights have seen.

use ca_core::{History, Role, Year};
use serde::{Deserialize, Serialize};

/// A place whose maps some weights were trained on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TrainingPlace {
    /// Its name.
    pub name: String,
    /// The years of its first and last map.
    pub years: (Year, Year),
    /// `[west, south, east, north]` in degrees, if its maps had a coordinate system.
    pub extent: Option<[f64; 4]>,
    /// The side, in metres, of a square of a cell's area.
    pub cell_size: f64,
    /// With the urban cells of each map, it identifies the same maps when they have no coordinate system.
    shape: (usize, usize),
    urban_cells: Vec<usize>,
}

pub(super) fn cell_size(history: &History) -> f64 {
    history.grid().cell_area(history.grid().rows() / 2).sqrt()
}

fn urban_cells(history: &History) -> impl Iterator<Item = usize> {
    let urban = history.legend().classes_of(Role::Urban);
    let maps = history.years().into_iter().flat_map(|year| history.map(year));
    maps.map(move |map| map.iter().filter(|&&class| urban.contains(class)).count())
}

impl TrainingPlace {
    /// `history` has a map.
    pub(super) fn of(name: &str, history: &History) -> Self {
        let years = history.years();
        Self {
            name: name.to_owned(),
            years: (years[0], years[years.len() - 1]),
            extent: history.grid().extent(),
            cell_size: cell_size(history),
            shape: history.grid().shape(),
            urban_cells: urban_cells(history).collect(),
        }
    }

    /// Whether it has maps later than `year` of any of the land of `history`.
    pub(super) fn shows_future_of(&self, history: &History, year: Year) -> bool {
        let overlaps = |([west, south, east, north], other): ([f64; 4], [f64; 4])| {
            west < other[2] && other[0] < east && south < other[3] && other[1] < north
        };
        let has_same_map = || {
            self.shape == history.grid().shape()
                && urban_cells(history).any(|cells| cells > 0 && self.urban_cells.contains(&cells))
        };
        self.years.1 > year
            && (self.extent.zip(history.grid().extent()).is_some_and(overlaps) || has_same_map())
    }
}
