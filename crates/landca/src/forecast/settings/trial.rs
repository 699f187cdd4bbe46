//! Validating with a forecast's demand, or with its zones.

use std::sync::Arc;

use ca_core::{Error, Task, Year};

use crate::forecast::demand::Schedule;
use crate::{
    DemandSettings, Options, OutlookSettings, Projection, Protected, Result, Study, Trial, TrialSettings,
};

/// Where a [`Trial`] gets the quantity of change from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum DemandSource {
    /// The scored map, over the whole area. Only place is tested.
    #[default]
    Observed,
    /// The scored map, in each of the study's zones. That gives away part of the place.
    ObservedByZone,
    /// The study's `[demand]`, as a forecast from the start would read it. Quantity is tested as well.
    Study,
    /// The maps up to the start, whatever figures the study has. Quantity is tested as well.
    Projected(Projection),
}

impl Study {
    /// The trial that simulates from the map of `from` to that of `to`, under the study's constraints. Files
    /// that its demand reads are added to [`Study::inputs`].
    ///
    /// # Errors
    /// As [`Trial::new`], or if the study's settings are wrong, or it lacks the zones or the earlier maps that
    /// [`Options::demand`] needs.
    pub fn trial(&mut self, from: Year, to: Year, options: &Options) -> Result<Trial> {
        let (mut settings, mut notes) = self.trial_settings(from, to, options)?;
        if options.demand != DemandSource::Observed {
            self.set_demand(&mut settings, &mut notes, options)?;
        }
        let mut trial = Trial::new(&self.history, settings)?;
        trial.notes.extend(notes);
        Ok(trial)
    }

    fn set_demand(
        &mut self,
        settings: &mut TrialSettings,
        notes: &mut Vec<String>,
        options: &Options,
    ) -> Result<()> {
        let TrialSettings { from, to, .. } = *settings;
        let outlook = self.outlook_settings(to, options)?;
        if options.demand == DemandSource::ObservedByZone {
            let no_zones =
                || Error::setting("demand", "by zone", "for the whole area, as the study has no [zones]");
            settings.constraints.zones = Some(outlook.zones.ok_or_else(no_zones)?);
            notes.push(
                "Demand is what was observed in each zone, which gives away part of the place.".to_owned(),
            );
        } else {
            let mut scenario = outlook.scenarios[0].clone();
            if let DemandSource::Projected(projection) = options.demand {
                let by_zone = scenario.demand.by_zone
                    || scenario.demand.figures.iter().any(|figure| figure.zone.is_some());
                scenario.demand =
                    DemandSettings { figures: Vec::new(), projection, by_zone, ..scenario.demand };
            }
            let held = |cells: &ndarray::ArcArray2<bool>| Protected {
                name: String::new(),
                cells: cells.to_owned(),
                from: None,
                until: None,
            };
            scenario.protected = settings.constraints.protected.iter().map(held).map(Arc::new).collect();
            let start = self.history.landscape(from)?;
            let calibration = OutlookSettings::task(&outlook, start.past(), from)?.as_ref().map(Task::period);
            let schedule = Schedule::new(&start, &outlook, &scenario, calibration)?;
            settings.demand = Some(schedule.between(from.into(), to.into(), &schedule.nothing_built()));
            settings.constraints.zones = schedule.zones;
            notes.push(format!(
                "Demand is forecast, not taken from the map of {to}, so quantity is scored as well as place."
            ));
            notes.extend(schedule.notes);
        }
        Ok(())
    }
}
