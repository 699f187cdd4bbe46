//! How compact a run's new urban land is.

use ca_core::{Cell, Connectivity, Landscape, NODATA, Result, Role, density, distance_to, row_major};
use ca_metrics::GrowthPattern;
use ndarray::{Array2, ArrayView2};
use serde::Serialize;

/// The radius, in metres, of a cell's surroundings. Its area is about the square kilometre of Burchfield et al. (2006).
const SURROUNDINGS: f64 = 560.0;

/// The form of the land that became urban. For the first three, less is more compact. In one map each is a number, or NaN
/// if nothing was built; over an ensemble it is an [`Estimate`](crate::Estimate).
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct NewLand<T = f64> {
    /// The mean distance of its cells from the urban land of the start, in metres.
    pub distance: T,
    /// The percentage of its cells in patches that share no side with that land.
    pub outlying: T,
    /// The mean percentage of the land within 560 m (but 2 to 60 cells) of its cells that was not urban at the start.
    pub open_surroundings: T,
    /// The percentage of its cells in patches that are mostly enclosed by older urban land.
    pub infill: T,
    /// The number of its patches, 8-connected.
    pub patches: T,
}

impl<T> NewLand<T> {
    pub(super) fn each_mut(&mut self) -> [&mut T; 5] {
        [
            &mut self.distance,
            &mut self.outlying,
            &mut self.open_surroundings,
            &mut self.infill,
            &mut self.patches,
        ]
    }

    /// `convert` is also given the most that each measure can be.
    pub(super) fn map<U>(&self, convert: impl Fn(&T, f64) -> U) -> NewLand<U> {
        NewLand {
            distance: convert(&self.distance, f64::MAX),
            outlying: convert(&self.outlying, 100.0),
            open_surroundings: convert(&self.open_surroundings, 100.0),
            infill: convert(&self.infill, 100.0),
            patches: convert(&self.patches, f64::MAX),
        }
    }
}

/// The layers of the start map that the measures read.
pub(super) struct Surroundings<'a> {
    start: &'a Landscape,
    distance: Array2<f32>,
    open: Array2<f32>,
}

impl<'a> Surroundings<'a> {
    pub(super) fn of(start: &'a Landscape) -> Result<Self> {
        let (grid, urban) = (start.grid(), start.legend().classes_of(Role::Urban));
        let is_open = start
            .map()
            .mapv(|class| if class == NODATA { f32::NAN } else { (!urban.contains(class)).into() });
        let cell = grid.cell_height();
        Ok(Self {
            start,
            distance: distance_to(start.map(), grid, |&class| urban.contains(class))?,
            // The limit bounds the time on very fine grids.
            open: density(is_open.view(), grid, SURROUNDINGS.clamp(2.0 * cell, 60.0 * cell))?,
        })
    }

    /// That of the map `end`, whose `changed` cells are all that differ from the start.
    pub(super) fn measure(&self, end: ArrayView2<'_, u8>, changed: &[Cell]) -> Result<NewLand> {
        let urban = self.start.legend().classes_of(Role::Urban);
        let growth = GrowthPattern::new(self.start.map(), end.view(), &urban, Connectivity::Eight)?;
        let (before, after) = (row_major(self.start.map()), row_major(end));
        let mean = |layer: &Array2<f32>| {
            let layer = row_major(layer.view());
            let built = changed
                .iter()
                .map(|&cell| cell as usize)
                .filter(|&cell| urban.contains(after[cell]) && !urban.contains(before[cell]));
            let mean = built.map(|cell| f64::from(layer[cell])).sum::<f64>() / growth.cells as f64;
            if mean.is_finite() { mean } else { f64::NAN }
        };
        Ok(NewLand {
            distance: mean(&self.distance),
            outlying: 100.0 * growth.outlying.cells as f64 / growth.cells as f64,
            open_surroundings: 100.0 * mean(&self.open),
            infill: 100.0 * growth.infill.cells as f64 / growth.cells as f64,
            patches: growth.patches as f64,
        })
    }
}
