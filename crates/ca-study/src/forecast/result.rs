//! What became of one scenario.

use ca_core::{Census, Connectivity, Landscape, Legend, Result, Role, Zones};
use ca_metrics::{GrowthPattern, LandscapeIndices};
use ndarray::{Array2, ArrayView2, Zip};
use serde::{Serialize, Serializer};
use serde_json::json;

use crate::extrapolation::TrainingRange;
use crate::runner::{Run, Timeline};
use crate::{Chances, DemandNote, Note, Scenario, Step, Unfamiliar};

const HECTARE: f64 = 10_000.0;

/// The simulation of one [`Scenario`]. It serialises without its rasters.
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
    /// Where its demand came from, and what is doubtful about it.
    pub notes: Vec<Note>,
    scenario: Scenario,
    legend: Legend,
}

impl ScenarioResult {
    pub(super) fn new(
        timeline: &Timeline<'_>,
        on_demand: &[DemandNote],
        run: Run,
        chances: Option<Chances>,
        range: &TrainingRange,
    ) -> Result<Self> {
        let (start, scenario) = (&timeline.outlook.start, timeline.scenario.clone());
        let summary = LandSummary::new(start, run.map.view(), timeline.outlook.settings.zones.as_ref())?;
        let epochs =
            timeline.epochs.iter().map(|&year| timeline.landscape(year)).collect::<Result<Vec<_>>>()?;
        let unfamiliar = range.beyond(&epochs, &timeline.outlook.transitions)?;
        let mut notes: Vec<_> = on_demand.iter().cloned().map(Note::Demand).chain(run.notes).collect();
        notes.extend(unfamiliar.as_ref().map(|found| Note::Extrapolation(found.cells.clone())));

        let before = Census::take(start, None, None)?.square_metres / HECTARE;
        for (index, class) in start.legend().classes().iter().enumerate() {
            let hectares = [before[(0, index)], summary.hectares.column(index).sum()];
            let is_depleted = hectares[0] >= 0.01 * before.sum() && hectares[1] < hectares[0] / 2.0;
            notes.extend(is_depleted.then(|| Note::Depleted(class.name.clone(), hectares)));
        }
        notes.sort_by_key(|note| !note.is_warning());
        let (name, legend) = (scenario.name.clone(), start.legend().clone());
        Ok(Self {
            name,
            simulated: run.map,
            steps: run.steps,
            summary,
            chances,
            unfamiliar,
            notes,
            scenario,
            legend,
        })
    }

    /// The final map in the user's codes, with `nodata` where it has none.
    pub fn codes(&self, nodata: i64) -> Array2<i64> {
        self.legend.decode(self.simulated.view(), nodata)
    }
}

impl Serialize for ScenarioResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let steps = self.steps.iter().map(|step| json!({ "year": step.year, "changes": step.changes.len() }));
        let record = json!({
            "name": self.name,
            "demand": self.scenario.demand,
            "protected": self.scenario.protected,
            "incentives": self.scenario.incentives,
            "steps": Vec::from_iter(steps),
            "cells_by_zone_and_class": Vec::from_iter(self.summary.cells.outer_iter().map(|zone| zone.to_vec())),
            "hectares_taken": self.summary.hectares_taken.sum(),
            "form": self.summary.form,
            "growth": self.summary.growth,
        });
        record.serialize(serializer)
    }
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
    /// That of the map `end`, which followed `start`.
    ///
    /// # Errors
    /// If the map or the zones do not fit the grid.
    pub fn new(start: &Landscape, end: ArrayView2<'_, u8>, zones: Option<&Zones>) -> Result<Self> {
        let urban = start.legend().classes_of(Role::Urban);
        let before = start.map();
        let census = Census::take(&start.clone().with_map(end.to_owned())?, zones, None)?;
        let is_new = Zip::from(before)
            .and(end)
            .map_collect(|&then, &now| urban.contains(now) && !urban.contains(then));
        let taken = Census::take(start, zones, Some(is_new.view()))?;
        Ok(Self {
            cells: census.cells,
            hectares: census.square_metres / HECTARE,
            hectares_taken: taken.square_metres / HECTARE,
            form: LandscapeIndices::new(end, start.grid(), &urban, Connectivity::Eight)?,
            growth: GrowthPattern::new(before, end, &urban, Connectivity::Eight)?,
        })
    }
}
