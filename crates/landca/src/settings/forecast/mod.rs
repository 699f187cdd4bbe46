//! The tables of a study file that describe the future.

mod demand;
mod distance_unit;
mod policy;
mod table;

mod zones;

use std::collections::BTreeMap;
use std::sync::Arc;

use ca_core::Year;
use demand::DemandSpec;
use policy::PolicySpec;
pub(crate) use policy::with_stops;
use toml::Value;

use zones::{Districts, ZoneSpec};

use super::automaton;
use super::simulation::class_pairs;
use crate::study::error::{Problems, Result as Checked};
use crate::study::section::{Section, labels, number};
use crate::{DemandSettings, Options, OutlookSettings, Result, Scenario, Study};

/// What the study is called among its scenarios.
pub(crate) const BASELINE: &str = "baseline";
const MAX_SCENARIOS: usize = 100;

/// `[demand]`, `[zones]`, `[[incentives]]`, `[scenarios]` and `[forecast]`, before any file is read.
pub(crate) struct ForecastSpec {
    zones: Option<ZoneSpec>,
    demand: DemandSpec,
    policy: PolicySpec,
    scenarios: Vec<ScenarioSpec>,
    runs: u16,
    vary_demand: bool,
}

struct ScenarioSpec {
    /// Its settings that need no file.
    plain: Scenario,
    section: Section,
    /// `None` if it is the study's.
    demand: Option<DemandSpec>,
    policy: PolicySpec,
    /// The names of the study's protected areas and incentives that it does without.
    lift: Vec<String>,
}

impl ForecastSpec {
    pub(crate) fn parse(study: &Study) -> Checked<Self> {
        let mut problems = Problems::default();
        let top = Section { name: "the study file".into(), table: study.settings.clone() };
        let zones =
            top.table.contains_key("zones").then(|| study.table("zones", "file").and_then(ZoneSpec::parse));
        let zones = problems.keep(zones.transpose());
        let demand =
            problems.keep(study.table("demand", "file").and_then(|own| DemandSpec::parse(own, None, study)));
        let policy = problems.keep(PolicySpec::parse(&top, "", study));
        let runs = problems.keep(study.table("forecast", "runs").and_then(|forecast| {
            forecast.allow(&[&["runs", "vary_demand"]])?;
            let runs = |value: &Value| {
                labels(value)?.join(" ").parse().ok().filter(|&runs| runs <= OutlookSettings::MAX_RUNS)
            };
            let runs = forecast.parse(
                "runs",
                &format!("a whole number up to {}", OutlookSettings::MAX_RUNS),
                runs,
            )?;
            Ok((runs.unwrap_or(OutlookSettings::DEFAULT_RUNS), forecast.flag("vary_demand")?))
        }));
        let tables: toml::Table = problems
            .keep(top.get("scenarios", "tables headed [scenarios.name]"))
            .flatten()
            .unwrap_or_default();
        if tables.len() > MAX_SCENARIOS {
            return Err(top.invalid(format!("it has {} scenarios; keep up to {MAX_SCENARIOS}", tables.len())));
        }
        let parse = |(name, value): (&String, &Value)| {
            problems.keep(ScenarioSpec::parse(name, value, demand.as_ref(), study))
        };
        let scenarios: Vec<_> = tables.iter().filter_map(parse).collect();
        match (zones, demand, policy, runs) {
            (Some(zones), Some(demand), Some(policy), Some((runs, vary_demand))) if problems.0.is_empty() => {
                Ok(Self { zones, demand, policy, scenarios, runs, vary_demand })
            }
            _ => Err(problems.into_error()),
        }
    }

    /// That of the last scenario.
    fn last_demand(&self) -> &DemandSpec {
        self.scenarios.last().and_then(|scenario| scenario.demand.as_ref()).unwrap_or(&self.demand)
    }

    /// Reads every file, and fails with every problem. The baseline comes first.
    fn read(&self, study: &mut Study) -> Checked<(Option<Districts>, Vec<Scenario>)> {
        let mut layers = study.layers();
        let mut problems = Problems::default();
        let districts = self.zones.as_ref().map(|zones| zones.read(&mut layers, study)).transpose()?;
        let mut baseline = Scenario::new(BASELINE);
        baseline.protected = study.protected.iter().cloned().map(Arc::new).collect();
        // A chunk has no demand of its own.
        let has_demand = !layers.is_chunk();
        if has_demand {
            baseline.demand =
                problems.keep(self.demand.read(&mut layers, districts.as_ref(), study)).unwrap_or_default();
        }
        problems.keep(self.policy.add_to(&mut baseline, &mut layers, study));
        let mut scenarios = vec![baseline.clone()];
        for spec in &self.scenarios {
            let mut scenario = Scenario {
                demand: baseline.demand.clone(),
                protected: baseline.protected.clone(),
                incentives: baseline.incentives.clone(),
                ..spec.plain.clone()
            };
            if problems.0.is_empty() {
                problems.keep(spec.lift_from(&mut scenario));
            }
            if let Some(demand) = spec.demand.as_ref().filter(|_| has_demand) {
                scenario.demand =
                    problems.keep(demand.read(&mut layers, districts.as_ref(), study)).unwrap_or_default();
            }
            problems.keep(spec.policy.add_to(&mut scenario, &mut layers, study));
            scenarios.push(scenario);
        }
        let record = layers.record;
        problems.into_result()?;
        study.absorb(record)?;
        Ok((districts, scenarios))
    }
}

impl ScenarioSpec {
    fn parse(name: &str, value: &Value, inherited: Option<&DemandSpec>, study: &Study) -> Checked<Self> {
        let section = Section::new(format!("[scenarios.{name}]"), value, "description")?;
        section.allow(&[
            &["description", "demand", "protected", "incentives", "drivers", "lift"],
            &["allow", "costs", "weights", "compactness"],
        ])?;
        if name.trim().is_empty() || name.trim().eq_ignore_ascii_case(BASELINE) {
            return Err(
                section.invalid(format!("the study itself is the `{BASELINE}`; give this another name"))
            );
        }
        let demand = section.table.get("demand").map(|value| {
            DemandSpec::parse(
                Section::new(format!("[scenarios.{name}.demand]"), value, "file")?,
                inherited,
                study,
            )
        });
        let legend = study.history.legend();
        let in_range = |value: &Value| number(value).filter(|compactness| (-1.0..=1.0).contains(compactness));
        let plain = Scenario {
            description: section.text("description")?.unwrap_or_default(),
            allow: class_pairs(&section, "allow", legend)?,
            costs: automaton::costs(&section, legend)?,
            weights: automaton::weights(&section, legend)?,
            compactness: section
                .parse("compactness", "from -1 (scattered) to 1 (compact)", in_range)?
                .unwrap_or(0.0),
            ..Scenario::new(name)
        };
        Ok(Self {
            plain,
            demand: demand.transpose()?,
            policy: PolicySpec::parse(&section, &format!("scenario `{name}`: "), study)?,
            lift: section.parse("lift", "a list of names", labels)?.unwrap_or_default(),
            section,
        })
    }

    fn lift_from(&self, scenario: &mut Scenario) -> Checked<()> {
        let protected = scenario.protected.iter().map(|area| &area.name);
        let names: Vec<_> = protected
            .chain(scenario.incentives.iter().map(|area| &area.name))
            .map(|name| ca_io::label(name))
            .collect();
        if let Some(unknown) = self.lift.iter().find(|name| !names.contains(name)) {
            let remedy = ca_core::suggest_name(unknown, names.iter().map(String::as_str));
            return Err(self
                .section
                .invalid(format!("the study has no protected area or incentive `{unknown}`; {remedy}")));
        }
        scenario.protected.retain(|area| !self.lift.contains(&ca_io::label(&area.name)));
        scenario.incentives.retain(|area| !self.lift.contains(&ca_io::label(&area.name)));
        Ok(())
    }
}

impl Study {
    /// The demand of its last scenario in a region whose chunks had these codes of zones, each with whether it has land. With it
    /// come the names of the zones, and the position among them of each code.
    pub(crate) fn region_demand(
        &self,
        codes: &BTreeMap<String, bool>,
    ) -> Checked<(DemandSettings, Vec<String>, BTreeMap<String, u16>)> {
        let spec = self.run_settings()?.forecast;
        let (districts, zone_of) =
            spec.zones.as_ref().map(|zones| zones.of_region(codes)).transpose()?.unzip();
        let needs = spec.last_demand().read(&mut self.layers(), districts.as_ref(), self)?;
        Ok((
            needs,
            districts.map_or(Vec::new(), |own| own.zones.names().to_vec()),
            zone_of.unwrap_or_default(),
        ))
    }

    /// The table of figures that the demand of its last scenario reads, if any.
    pub(crate) fn demand_files(&self) -> Checked<Option<String>> {
        Ok(self.run_settings()?.forecast.last_demand().file().map(String::from))
    }

    /// What the study file asks of a forecast to the year `to`: its zones, demand, policy and scenarios. The files
    /// that those read are added to [`Study::inputs`]. [`Outlook::new`](crate::Outlook::new) takes the result.
    ///
    /// # Errors
    /// With every problem in those tables and their files.
    pub fn outlook_settings(&mut self, to: Year, options: &Options) -> Result<OutlookSettings> {
        let settings = self.run_settings()?;
        let (districts, scenarios) = settings.forecast.read(self)?;
        self.districts = districts.map(|districts| districts.zones);
        let policies = settings.forecast.scenarios.iter().map(|scenario| &scenario.policy);
        self.planned_distances = policies.flat_map(PolicySpec::distance_drivers).collect();
        let simulation = settings.simulation;
        Ok(OutlookSettings {
            scope: options.scope.or(simulation.scope).unwrap_or_default(),
            seed: options.seed,
            calibrate_from: simulation.calibrate_from,
            allow: simulation.allow,
            zones: self.districts.clone(),

            runs: settings.forecast.runs,
            vary_demand: settings.forecast.vary_demand,
            scenarios,
            exposure: self.exposure.clone(),
            values: self.values.clone(),
            ..OutlookSettings::new(to)
        })
    }
}
