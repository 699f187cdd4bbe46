//! Testing a trial's layers for knowledge of the scored map.

use ca_core::{ClassSet, DriverKind, History, NODATA, Neighbourhood, Result};
use ndarray::Zip;

use super::Trial;
use crate::Suspect;
use crate::leaks::Growth;

/// How many cells beyond a boundary are compared with the land inside.
const BOUNDARY_BAND: usize = 5;

impl Trial {
    /// The undated drivers, protected areas, incentives and boundary that seem to know the scored change.
    pub(super) fn suspects(&self) -> Result<Vec<Suspect>> {
        let scenario = &self.settings.scenario;
        let mut suspects = Vec::new();
        let protected = scenario
            .protected
            .iter()
            .map(|area| (Suspect::Protected(area.name.clone()), area.cells.view(), 0.0));
        let incentives = scenario
            .incentives
            .iter()
            .map(|area| (Suspect::Incentive(area.name.clone()), area.cells.view(), area.factor));
        let areas: Vec<_> = protected.chain(incentives).collect();
        if areas.is_empty() && self.history.drivers().is_empty() && self.settings.unbounded.is_none() {
            return Ok(suspects);
        }
        let growth = Growth::of(&self.history, self.period())?;
        if let Some(growth) = &growth {
            suspects = [growth.suspect_drivers()?, growth.suspect_areas(areas)?].concat();
        }
        if let Some(unbounded) = &self.settings.unbounded
            && self.is_boundary_suspect(unbounded, growth.as_ref())?
        {
            suspects.push(Suspect::Boundary);
        }
        Ok(suspects)
    }

    /// Whether growth stops short at the boundary, or a model could tell where it is from the shape of the mapped land.
    /// `growth` is that inside the boundary.
    fn is_boundary_suspect(&self, unbounded: &History, growth: Option<&Growth>) -> Result<bool> {
        self.history.grid().check("the unbounded maps", unbounded.grid().shape())?;
        let period = self.period();
        let mapped = ClassSet::from_iter(0..NODATA);
        let outside = self.start_map().mapv(|class| class == NODATA);
        let near = Neighbourhood::moore(BOUNDARY_BAND)?.share(self.start_map(), &mapped);
        let in_band = Zip::from(unbounded.map(period.1)?)
            .and(&outside)
            .and(&near)
            .map_collect(|&class, &outside, &near| if outside && near == 0.0 { NODATA } else { class });
        if let Some(growth) = Growth::of(&unbounded.clone().with_map(period.1, in_band)?, period)?
            && !growth.suspect_areas(vec![(Suspect::Boundary, outside.view(), 0.0)])?.is_empty()
        {
            return Ok(true);
        }
        let Some(growth) = growth else { return Ok(false) };
        let inside = Neighbourhood::moore(1)?.share(self.start_map(), &mapped);
        Ok(!growth.suspect_layers(vec![(Suspect::Boundary, inside.view(), DriverKind::Quantity)])?.is_empty())
    }

    /// The same trial without these layers.
    pub(super) fn without(&self, suspects: &[Suspect]) -> Result<Self> {
        let (mut history, mut settings) = (self.history.clone(), self.settings.clone());
        if let Some(unbounded) = settings.unbounded.take().filter(|_| suspects.contains(&Suspect::Boundary)) {
            history = history.drivers().iter().cloned().try_fold(unbounded, History::with_driver)?;
            // Demand that was set for the land inside does not hold for more.
            (settings.demand, settings.quantity) = (None, crate::DemandSource::Observed);
            settings.constraints.zones = None;
        }
        for suspect in suspects {
            match suspect {
                Suspect::Driver(name) => history = history.without_driver(name),
                Suspect::Protected(name) => settings.scenario.protected.retain(|area| area.name != *name),
                Suspect::Incentive(name) => settings.scenario.incentives.retain(|area| area.name != *name),
                Suspect::Boundary => {}
            }
        }
        Self::new(&history, settings)
    }
}
