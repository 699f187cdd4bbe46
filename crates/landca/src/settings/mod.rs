//! The tables of a study file that say how to run it.

mod automaton;
mod model;
mod simulation;

use ca_core::{Constraints, Scope, Year};
use ca_models::{Device, Preset};

pub(crate) use model::Models;
pub(crate) use simulation::{Simulation, classes};

use crate::forecast::settings::ForecastSpec;
use crate::study::error::Problems;
use crate::study::section::Section;
use crate::{DemandSource, Invocation, Method, Result, Study, StudyError, TrialSettings};

/// Choices for one run, which override the study file.
#[derive(Clone, Debug)]
pub struct Options {
    /// The preset of every model.
    pub preset: Option<Preset>,
    /// Which changes are simulated.
    pub scope: Option<Scope>,
    /// The seed of every random draw. The default is 1.
    pub seed: u64,
    /// Where networks run.
    pub device: Device,
    /// Whether a [trial](Study::trial) fits on the period that it scores.
    pub in_sample: bool,
    /// Where a trial gets the quantity of change from.
    pub demand: DemandSource,
    /// How a program was asked for the run, so that `run.json` can repeat it.
    pub invocation: Option<Invocation>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preset: None,
            scope: None,
            seed: 1,
            device: Device::cpu(),
            in_sample: false,
            demand: DemandSource::Observed,
            invocation: None,
        }
    }
}

/// The checked contents of `[simulation]`, `[model]`, `[models]` and the tables of a forecast.
pub(crate) struct RunSettings {
    pub(crate) simulation: Simulation,
    pub(crate) models: Models,
    pub(crate) forecast: ForecastSpec,
}

impl Study {
    /// One of the top-level tables; empty if it is absent.
    pub(crate) fn table(&self, key: &str, shorthand: &str) -> Result<Section, StudyError> {
        let empty = toml::Table::new().into();
        Section::new(format!("[{key}]"), self.settings.get(key).unwrap_or(&empty), shorthand)
    }

    /// Fails with every problem in those tables, whichever model is to be run.
    pub(crate) fn run_settings(&self) -> Result<RunSettings, StudyError> {
        let mut problems = Problems::default();
        let simulation = problems.keep(
            self.table("simulation", "rule")
                .and_then(|table| Simulation::parse(table, self.history.legend())),
        );
        let models = problems.keep(Models::parse(self));
        let forecast = problems.keep(ForecastSpec::parse(self));
        simulation
            .zip(models)
            .zip(forecast)
            .map(|((simulation, models), forecast)| RunSettings { simulation, models, forecast })
            .ok_or_else(|| problems.into_error())
    }

    /// The scope that a run with these options has.
    ///
    /// # Errors
    /// If the study file's settings are wrong.
    pub fn scope(&self, options: &Options) -> Result<Scope> {
        Ok(options.scope.or(self.run_settings()?.simulation.scope).unwrap_or_default())
    }

    /// The method called `name`: a kind of model, a variant under `[models]`, or the path of a stored model.
    /// With `None`, the study's `[model]`, or else `auto`.
    ///
    /// A file that it reads is added to [`Study::inputs`].
    ///
    /// # Errors
    /// If there is no such method, a setting is wrong, or its file cannot be used.
    pub fn method(&mut self, name: Option<&str>, options: &Options) -> Result<Method> {
        let (settings, scope) = (self.run_settings()?, self.scope(options)?);
        Ok(settings.models.choose(name)?.build(self, &settings.simulation, scope, options)?)
    }

    /// Reads the files of every method that the study describes.
    pub(crate) fn check_methods(&mut self, problems: &mut Problems) {
        let (Ok(settings), options) = (self.run_settings(), Options::default()) else { return };
        let scope = settings.simulation.scope.unwrap_or_default();
        for name in settings.models.names() {
            let choice = settings.models.choose(name);
            problems
                .keep(choice.and_then(|choice| choice.build(self, &settings.simulation, scope, &options)));
        }
    }

    /// The settings of [`Study::trial`], and notes on them.
    pub(crate) fn trial_settings(
        &self,
        from: Year,
        to: Year,
        options: &Options,
    ) -> Result<(TrialSettings, Vec<String>)> {
        let simulation = self.run_settings()?.simulation;
        // An area that was declared after the start is news from the future.
        let (known, later): (Vec<_>, Vec<_>) =
            self.protected.iter().partition(|area| area.from.is_none_or(|year| year <= from));
        let in_force = known.into_iter().filter(|area| area.until.is_none_or(|year| year > from));
        let protected =
            in_force.map(|area| area.cells.clone()).reduce(|all, cells| all | cells).map(Into::into);
        let settings = TrialSettings {
            scope: self.scope(options)?,
            seed: options.seed,
            in_sample: options.in_sample,
            calibrate_from: simulation.calibrate_from,
            constraints: Constraints { protected, allow: simulation.allow, zones: None },
            ..TrialSettings::new(from, to)
        };
        let ignored = later
            .iter()
            .map(|area| format!("Protected area `{}` was ignored: it starts after {from}.", area.name));
        Ok((settings, ignored.collect()))
    }
}
