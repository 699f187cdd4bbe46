//! What became of one scenario.

use ca_core::{Change, Connectivity, Landscape, Role, Zones};
use ca_metrics::{GrowthPattern, LandscapeIndices};
use ndarray::{Array2, ArrayView2};

use super::census::Census;
use super::{Chances, Unfamiliar};
use crate::Result;

const HECTARE: f64 = 10_000.0;

/// One step of a forecast.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// When it ends. The steps that were asked for may not end on whole years.
    pub year: f64,
    /// Its changes, in the order in which they are made.
    pub changes: Vec<Change>,
}

impl Step {
    /// Its year, with decimals only if it has them.
    pub fn label(&self) -> String {
        format!("{:.4}", self.year).trim_end_matches('0').trim_end_matches('.').to_owned()
    }

    /// Turns the map before this step into the map after it. Changes off the map are passed over.
    pub fn apply(&self, map: &mut Array2<u8>) {
        let cols = map.ncols().max(1);
        for Change { cell, to, .. } in &self.changes {
            map.get_mut((*cell as usize / cols, *cell as usize % cols))
                .into_iter()
                .for_each(|class| *class = *to);
        }
    }
}

/// The simulation of one [`Scenario`](crate::Scenario).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScenarioResult {
    /// The scenario's name.
    pub name: String,
    /// The single best final map: class indices, with nodata where the start map has it.
    pub simulated: Array2<u8>,
    /// The steps that lead to it.
    pub steps: Vec<Step>,
    /// What that map does to the land.
    pub summary: LandSummary,
    /// What the random runs agree on, if there were any.
    pub chances: Option<Chances>,
    /// Where drivers lie outside the values that the model learned from, if they do and those are known.
    pub unfamiliar: Option<Unfamiliar>,
    /// Sentences for the user about its demand.
    pub notes: Vec<String>,
}

/// A final map in figures. Tables are `[zones, classes]`, with one zone if there are none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LandSummary {
    /// The cells of each class at the end.
    pub cells: Array2<u64>,
    /// The same, in hectares.
    pub hectares: Array2<f64>,
    /// The hectares of each class at the start that are urban at the end, and were not.
    pub hectares_taken: Array2<f64>,
    /// The form of all urban land, in 8-connected patches.
    pub form: LandscapeIndices,
    /// The patches of new urban land: infill, edge or outlying.
    pub growth: GrowthPattern,
}

impl LandSummary {
    pub(crate) fn new(start: &Landscape, end: ArrayView2<'_, u8>, zones: Option<&Zones>) -> Result<Self> {
        let (urban, before) = (start.legend().classes_of(Role::Urban), start.map());
        let taken =
            Census::take(start, zones, |place| urban.contains(end[place]) && !urban.contains(before[place]));
        let census = Census::take(&start.clone().with_map(end.to_owned())?, zones, |_| true);
        Ok(Self {
            cells: census.cells,
            hectares: census.square_metres / HECTARE,
            hectares_taken: taken.square_metres / HECTARE,
            form: LandscapeIndices::new(end, start.grid(), &urban, Connectivity::Eight)?,
            growth: GrowthPattern::new(before, end, &urban, Connectivity::Eight)?,
        })
    }
}
