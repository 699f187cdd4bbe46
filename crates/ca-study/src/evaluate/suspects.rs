//! Testing a trial's layers for knowledge of the scored map.

use ca_core::{History, NODATA, Result};

use super::Trial;
use crate::Suspect;
use crate::leaks::Growth;

impl Trial {
    /// The undated drivers, protected areas, incentives and boundary that seem to know the scored change.
    pub(super) fn suspects(&self) -> Result<Vec<Suspect>> {
        let (scenario, mut suspects) = (&self.settings.scenario, Vec::new());
        let protected = scenario
            .protected
            .iter()
            .map(|area| (Suspect::Protected(area.name.clone()), area.cells.view(), 0.0));
        let incentives = scenario
            .incentives
            .iter()
            .map(|area| (Suspect::Incentive(area.name.clone()), area.cells.view(), area.factor));
        let areas: Vec<_> = protected.chain(incentives).collect();
        if !(areas.is_empty() && self.history.drivers().is_empty())
            && let Some(growth) = Growth::of(&self.history, self.period())?
        {
            suspects = [growth.suspect_drivers()?, growth.suspect_areas(areas)?].concat();
        }
        if let Some(unbounded) = &self.settings.unbounded {
            self.history.grid().check("the unbounded maps", unbounded.grid().shape())?;
            let outside = self.start_map().mapv(|class| class == NODATA);
            if let Some(growth) = Growth::of(unbounded, self.period())? {
                suspects.extend(growth.suspect_areas(vec![(Suspect::Boundary, outside.view(), 0.0)])?);
            }
        }
        Ok(suspects)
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
