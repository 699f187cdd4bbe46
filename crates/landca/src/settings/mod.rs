//! The tables of a study file that say how to run it.

mod automaton;
mod calibration;
mod forecast;
mod model;
mod simulation;
mod sweep;

use ca_core::{Constraints, Scope, Year};
use ca_models::{Device, Preset};

use forecast::ForecastSpec;
pub(crate) use forecast::{BASELINE, with_stops};
pub(crate) use model::Models;
pub(crate) use simulation::{Simulation, classes};
pub use sweep::variation;

use crate::study::error::Problems;
use crate::study::section::Section;
use crate::{DemandSource, Invocation, Method, Result, Study, StudyError, Trial, TrialSettings};

/// Choices for one run, which override the study file.
#[derive(Clone, Debug)]
pub struct Options {
    /// The preset of every model.
    pub preset: Option<Preset>,
    /// The rule of every model, in place of all keys of the automaton.
    pub rule: Option<ca_core::Rule>,
    /// Which changes are simulated.
    pub scope: Option<Scope>,
    /// The seed of every random draw. The default is 1.
    pub seed: u64,
    /// How many times a trial runs each method, with seeds from `seed` up. The default is 1.
    pub seeds: u32,
    /// Where networks run.
    pub device: Device,
    /// Whether a [trial](Study::trial) fits on the period that it scores.
    pub in_sample: bool,
    /// Where a trial gets the quantity of change from.
    pub demand: DemandSource,
    /// How a program was asked for the run, so that `run.json` can repeat it.
    pub invocation: Option<Invocation>,
    #[doc(hidden)]
    pub non_exhaustive: (),
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preset: None,
            rule: None,
            scope: None,
            seed: 1,
            device: Device::cpu(),
            in_sample: false,
            demand: DemandSource::Observed,
            invocation: None,
            seeds: 1,
            non_exhaustive: (),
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

    /// `options` with the scope for a run of the methods of these `names`, as [`Study::method`] takes them. Unless the
    /// options or the study set one, it is `All` if each is a stored model of that scope or has the `paper` preset of a
    /// paper with several classes.
    ///
    /// # Errors
    /// If there is no such method, or the study file's settings are wrong.
    pub fn options_for<'a>(
        &self,
        names: impl IntoIterator<Item = Option<&'a str>>,
        options: &Options,
    ) -> Result<Options> {
        let settings = self.run_settings()?;
        let choices =
            names.into_iter().map(|name| settings.models.choose(name)).collect::<Result<Vec<_>, _>>()?;
        Ok(Options { scope: Some(self.scope_of(&choices, &settings, options)), ..options.clone() })
    }

    fn scope_of(&self, choices: &[model::Choice], settings: &RunSettings, options: &Options) -> Scope {
        options.scope.or(settings.simulation.scope).unwrap_or_else(|| {
            let are_all =
                !choices.is_empty() && choices.iter().all(|choice| choice.scope(self, options) == Scope::All);
            if are_all { Scope::All } else { Scope::Urban }
        })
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
        Ok(settings.models.choose(name)?.build(self, &settings, scope, options)?)
    }

    /// Every method that the study describes, and whose files can be read.
    pub(crate) fn all_methods(&mut self, problems: &mut Problems) -> Vec<Method> {
        let (Ok(settings), options) = (self.run_settings(), Options::default()) else { return Vec::new() };
        let scope = settings.simulation.scope.unwrap_or_default();
        let build = |name| {
            settings.models.choose(name).and_then(|choice| choice.build(self, &settings, scope, &options))
        };
        settings.models.names().map(build).filter_map(|method| problems.keep(method)).collect()
    }

    /// The trial that simulates from the map of `from` to that of `to`, under the policy of the study's baseline. The files
    /// that this reads are added to [`Study::inputs`].
    ///
    /// # Errors
    /// As [`Trial::new`], or if the study's settings are wrong.
    pub fn trial(&mut self, from: Year, to: Year, options: &Options) -> Result<Trial> {
        let mut outlook = self.outlook_settings(to, options)?;

        let zones = outlook.zones.filter(|_| options.demand != DemandSource::Observed);
        let settings = TrialSettings {
            scope: outlook.scope,
            seed: options.seed,
            seeds: options.seeds,
            in_sample: options.in_sample,
            calibrate_from: outlook.calibrate_from,
            constraints: Constraints { protected: None, allow: outlook.allow, zones },
            quantity: options.demand,
            scenario: outlook.scenarios.swap_remove(0),
            unbounded: self.unbounded.clone(),
            ..TrialSettings::new(from, to)
        };
        Ok(Trial::new(&self.history, settings)?)
    }

    /// The districts of `[zones]`, if it has that table. The files that this reads are added to [`Study::inputs`].
    ///
    /// # Errors
    /// As [`Study::outlook_settings`].
    pub fn zones(&mut self) -> Result<Option<ca_core::Zones>> {
        let after = self.history.years().last().map_or(0, |last| last + 1);
        Ok(self.outlook_settings(after, &Options::default())?.zones)
    }

    /// Forgets all that was not known in `year`: later maps, later versions of drivers, and protected areas made from later
    /// maps. A forecast then starts from that year's map, as a trial does.
    ///
    /// # Errors
    /// If that year has no map.
    pub fn until(mut self, year: Year) -> Result<Self> {
        self.history.map(year)?;
        self.history = self.history.until(year);
        self.protected.retain(|area| area.known_from <= Some(year));
        Ok(self)
    }

    /// Every period between two maps that is as long as `from` to `to`, and has a map before it to learn from.
    ///
    /// # Errors
    /// If there is none.
    pub fn periods_like(&self, from: Year, to: Year) -> Result<Vec<(Year, Year)>> {
        let years = self.history.years();
        let length = to.saturating_sub(from);
        let periods = years.iter().skip(1).map(|&start| (start, start.saturating_add(length)));
        let periods: Vec<_> = periods.filter(|(start, end)| end > start && years.contains(end)).collect();
        if periods.is_empty() {
            let expected = format!("the time between two of the maps {years:?}, other than the first");
            return Err(ca_core::Error::setting("the period", format!("{length} years"), expected).into());
        }
        Ok(periods)
    }
}
