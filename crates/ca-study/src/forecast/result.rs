//! What became of one scenario.

use ca_core::{Census, Connectivity, Landscape, Legend, Result, Role, Zones};
use ca_metrics::{GrowthPattern, LandscapeIndices};
use ndarray::{Array2, ArrayView2, Zip};
use serde::{Serialize, Serializer};
use serde_json::json;

use super::account::{Accountant, LandAccount};
use super::estimate::Z_90;
use super::new_land::Surroundings;
use crate::demand::{PROJECTION_ERROR, Trajectory};
use crate::extrapolation::TrainingRange;
use crate::runner::{Run, Timeline};
use crate::{Chances, DemandNote, Ensemble, NewLand, Note, Scenario, Step, Unfamiliar};

pub(super) const HECTARE: f64 = 10_000.0;

/// The simulation of one [`Scenario`]. It serialises without its rasters.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScenarioResult {
    /// The scenario's name.
    pub name: String,
    /// The likeliest final map: class indices, with nodata where the start map has it.
    pub simulated: Array2<u8>,
    /// The steps that lead to it.
    pub steps: Vec<Step>,
    /// What that map does to the land.
    pub summary: LandSummary,
    /// The land of that map at the start, at each date of demand and at the end.
    pub accounts: Vec<LandAccount>,
    /// One run that grows as the city does, in patches.
    pub realisation: Realisation,
    /// The figures of the ensemble, with their ranges, if there is one.
    pub ensemble: Option<Ensemble>,
    /// How far its likeliest map is from the baseline's, in cells: the changes that only it makes, or those that only
    /// the baseline makes, whichever are more.
    pub cells_moved: u64,
    /// The form of the likeliest map's new urban land.
    pub new_land: NewLand,
    /// Each cell's probability of being urban, if there is an ensemble and some class is urban.
    pub chances: Option<Chances>,
    /// Where drivers lie outside the values that the model learned from, if they do and those are known.
    pub unfamiliar: Option<Unfamiliar>,
    /// Where its demand came from, and what is doubtful about it.
    pub notes: Vec<Note>,
    scenario: Scenario,
    legend: Legend,
}

/// One random run of a scenario, in which new patches are seeded, grow and draw more growth.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Realisation {
    /// Its final map: class indices, with nodata where the start map has it.
    pub map: Array2<u8>,
    /// The steps that lead to it.
    pub steps: Vec<Step>,
    /// What that map does to the land.
    pub summary: LandSummary,
    /// The form of its new urban land.
    pub new_land: NewLand,
}

/// The runs of one scenario.
pub(super) struct Runs {
    pub(super) likeliest: Run,
    pub(super) realisation: Run,
    pub(super) ensemble: Option<(Ensemble, Option<Chances>)>,
}

impl ScenarioResult {
    pub(super) fn new(
        timeline: &Timeline<'_>,
        trajectory: &Trajectory,
        Runs { likeliest: run, realisation, ensemble }: Runs,
        range: &TrainingRange,
        surroundings: &Surroundings<'_>,
    ) -> Result<Self> {
        let (start, scenario) = (&timeline.outlook.start, timeline.scenario.clone());
        let settings = &timeline.outlook.settings;
        let measure = |run: &Run| -> Result<_> {
            let new_land = surroundings.measure(run.map.view(), &run.changed(start.map()))?;
            Ok((LandSummary::new(start, run.map.view(), settings.zones.as_ref())?, new_land))
        };
        let realisation = measure(&realisation).map(|(summary, new_land)| Realisation {
            map: realisation.map,
            steps: realisation.steps,
            summary,
            new_land,
        })?;
        let (summary, new_land) = measure(&run)?;
        let epochs =
            timeline.epochs.iter().map(|&year| timeline.landscape(year)).collect::<Result<Vec<_>>>()?;
        let unfamiliar = range.beyond(&epochs, &timeline.outlook.transitions)?;
        let mut notes: Vec<_> = trajectory.notes.iter().cloned().map(Note::Demand).chain(run.notes).collect();
        notes.extend(unfamiliar.as_ref().map(|found| Note::Extrapolation(found.cells.clone())));

        let before = Census::take(start, None, None)?.square_metres / HECTARE;
        let urban = start.legend().classes_of(Role::Urban);
        let [then, now] = [&before, &summary.hectares]
            .map(|areas| urban.iter().map(|class| areas.column(class.into()).sum()).sum::<f64>());
        if trajectory.is_projected()[1] && now - then > 1e-6 {
            // The net gain is what is projected. In scope `All` more is built, as some urban land is lost.
            let built =
                |z: f64| summary.hectares_taken.sum() + (now - then) * (z * PROJECTION_ERROR).exp_m1();
            let hectares = [-Z_90, Z_90].map(|z| built(z).min(before.sum() - then));
            notes.push(Note::Demand(DemandNote::Range(hectares, settings.vary_demand)));
        }
        for (index, class) in start.legend().classes().iter().enumerate() {
            let hectares = [before[(0, index)], summary.hectares.column(index).sum()];
            let is_depleted = hectares[0] >= 0.01 * before.sum() && hectares[1] < hectares[0] / 2.0;
            notes.extend(is_depleted.then(|| Note::Depleted(class.name.clone(), hectares)));
        }
        notes.sort_by_key(|note| !note.is_warning());
        let (name, legend) = (scenario.name.clone(), start.legend().clone());
        let (ensemble, chances) = ensemble.unzip();
        Ok(Self {
            name,
            accounts: Accountant::new(timeline)?.accounts(&run.steps),
            simulated: run.map,
            steps: run.steps,
            summary,
            realisation,
            ensemble,
            cells_moved: 0,
            new_land,
            chances: chances.flatten(),
            unfamiliar,
            notes,
            scenario,
            legend,
        })
    }

    /// The 80% range of new urban land in hectares, by back-tests of the projection. It is `None` unless all demand is
    /// projected.
    pub fn demand_range(&self) -> Option<[f64; 2]> {
        self.notes.iter().find_map(|note| match note {
            Note::Demand(DemandNote::Range(hectares, _)) => Some(*hectares),
            _ => None,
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
            "allow": self.scenario.allow,
            "costs": self.scenario.costs,
            "weights": self.scenario.weights,
            "compactness": self.scenario.compactness,
            "cells_moved": self.cells_moved,
            "new_land": self.new_land,
            "realisation": { "form": self.realisation.summary.form, "growth": self.realisation.summary.growth, "new_land": self.realisation.new_land },
            "ensemble": self.ensemble.as_ref().map(|ensemble| json!({
                "hectares_taken": ensemble.taken,
                "hectares_taken_by_zone": ensemble.taken_by_zone.to_vec(),
                "hectares_taken_by_class": ensemble.taken_by_class.to_vec(),
                "new_land": ensemble.new_land,
            })),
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
    /// Measures the map `end`, which followed `start`.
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
