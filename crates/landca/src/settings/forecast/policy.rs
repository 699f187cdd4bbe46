//! Incentives, and a scenario's protected areas and drivers.

use std::sync::Arc;

use ca_core::{Driver, Legend, Role, Year};
use ndarray::Zip;
use toml::Value;

use super::distance_unit::DistanceUnit;
use crate::Study;
use crate::settings::classes;
use crate::settings::simulation::class_pairs;
use crate::study::drivers::DriverSpec;
use crate::study::error::{Problems, Result};
use crate::study::layers::Layers;
use crate::study::section::{Section, labels, number};
use crate::study::source::Source;
use crate::{Decay, Incentive, Protected, Scenario};

pub(super) struct PolicySpec {
    protected: Vec<Section>,
    incentives: Vec<IncentiveSpec>,
    drivers: Vec<PlannedDriver>,
}

/// The radius, in metres, of an incentive on points or lines that sets none: about a quarter of an hour's walk.
const DEFAULT_RADIUS: f64 = 1000.0;

/// An incentive with no cells yet, and where to find them.
struct IncentiveSpec {
    source: Source,
    incentive: Incentive,
    radius: Option<f64>,
    decay: Option<Decay>,
}

/// Later versions of one of the study's drivers.
struct PlannedDriver {
    section: Section,
    spec: DriverSpec,
    /// Whether its features are added to the driver's own, and do not replace them.
    extends: bool,
}

impl PolicySpec {
    /// The lists in `table`. Their names in messages start with `owner`.
    pub(super) fn parse(table: &Section, owner: &str, study: &Study) -> Result<Self> {
        let mut problems = Problems::default();
        let mut list =
            |key, noun| problems.keep(table.list(key, &format!("{owner}{noun}"))).unwrap_or_default();
        let protected = list("protected", "protected area");
        let incentives = list("incentives", "incentive");
        let drivers = list("drivers", "driver");
        for section in &protected {
            problems.keep(section.allow(&[Layers::PROTECTED_KEYS, Source::KEYS]));
        }
        let incentives = incentives
            .iter()
            .filter_map(|section| problems.keep(IncentiveSpec::parse(section, study)))
            .collect();
        let drivers =
            drivers.into_iter().filter_map(|section| problems.keep(PlannedDriver::parse(section))).collect();
        problems.into_result().map(|()| Self { protected, incentives, drivers })
    }

    /// The names of the drivers to which it gives versions that are distances.
    pub(super) fn distance_drivers(&self) -> impl Iterator<Item = String> {
        self.drivers
            .iter()
            .filter(|planned| planned.spec.is_distance())
            .map(|planned| planned.spec.name.clone())
    }

    pub(super) fn add_to(
        &self,
        scenario: &mut Scenario,
        layers: &mut Layers<'_>,
        study: &Study,
    ) -> Result<()> {
        let mut problems = Problems::default();
        for section in &self.protected {
            scenario.protected.extend(
                problems.keep(layers.protected(section, &[], Some(study.history.legend()))).map(Arc::new),
            );
        }
        for incentive in &self.incentives {
            scenario.incentives.extend(problems.keep(incentive.read(layers, study)).map(Arc::new));
        }
        for planned in &self.drivers {
            let known = scenario.all_drivers(&study.history);
            let Some(driver) = problems.keep(planned.read(&known, layers, study)) else { continue };
            scenario.drivers.retain(|other| other.name() != driver.name());
            scenario.drivers.push(driver);
        }
        problems.into_result()
    }
}

impl IncentiveSpec {
    fn parse(section: &Section, study: &Study) -> Result<Self> {
        section.allow(&[&["name", "factor", "class", "from", "until", "radius", "decay"], Source::KEYS])?;
        let source = Source::parse(section)?;
        let legend = study.history.legend();
        let in_range = |value: &_| {
            number(value).map(|factor| factor as f32).filter(|factor| Incentive::FACTORS.contains(factor))
        };
        let factor =
            section.parse("factor", "from 0.001 to 1000; to bar change, protect the area", in_range)?;
        let factor = factor
            .ok_or_else(|| section.invalid("set `factor`: 2 doubles suitability, and 0.5 halves it"))?;
        let classes: Vec<_> = match section.parse("class", "a class, or a list of them", labels)? {
            Some(names) => {
                names.iter().map(|name| classes(name, legend, section)).collect::<Result<Vec<_>>>()?.concat()
            }
            None => legend.classes_of(Role::Urban).iter().collect(),
        };
        if classes.is_empty() {
            return Err(
                section.invalid("no class is urban; set `class` to the one whose suitability it scales")
            );
        }
        let (from, until) = (section.year("from")?, section.year("until")?);
        if let Some((from, until)) = from.zip(until).filter(|(from, until)| from > until) {
            return Err(section.invalid(format!("`from` is {from}, after `until`, {until}; swap them")));
        }
        let name = section.text("name")?.unwrap_or_else(|| source.stem());
        let mut incentive = Incentive::new(name, Default::default(), factor).during(from, until);
        incentive.classes = classes;
        let decays = [("linear", Decay::Linear), ("exponential", Decay::Exponential), ("none", Decay::None)];
        Ok(Self {
            source,
            incentive,
            radius: section.metres("radius")?,
            decay: section.choice("decay", &decays)?,
        })
    }

    fn read(&self, layers: &mut Layers<'_>, study: &Study) -> Result<Incentive> {
        let source = &self.source;
        let (cells, has_area) = layers.features(source)?;
        if !layers.is_chunk() && !cells.iter().any(|&inside| inside) {
            return Err(source
                .invalid(format!("{} covers no cell; check its `values` and its position", source.file)));
        }
        let mut incentive = self.incentive.clone();
        incentive.cells = cells;
        if !has_area && self.radius.is_none() {
            layers.note(
                source,
                &format!("has points or lines and no `radius`, so it acts within {DEFAULT_RADIUS} m of them"),
            );
        }
        let radius = self.radius.or((!has_area).then_some(DEFAULT_RADIUS));
        layers.require_within_halo(source, radius.unwrap_or(0.0))?;
        match (radius, self.decay) {
            (Some(radius), decay) => incentive
                .within(radius, decay.unwrap_or_default(), study.history.grid())
                .map_err(|error| source.invalid(error)),
            (None, Some(_)) => Err(source.invalid("`decay` needs a `radius`; add one, or remove it")),
            (None, None) => Ok(incentive),
        }
    }
}

/// `area` with the changes that its table stops. Unless that says otherwise, a growth boundary stops only building.
pub(crate) fn with_stops(mut area: Protected, section: &Section, legend: &Legend) -> Result<Protected> {
    let stops_building = match section.table.get("stops") {
        Some(Value::Array(_)) => {
            area.stops = class_pairs(section, "stops", legend)?;
            false
        }
        Some(_) => section.choice("stops", &[("building", true), ("all", false)])? == Some(true),
        None => section.flag("outside")? && !legend.classes_of(Role::Urban).is_empty(),
    };
    let area = if stops_building { area.from_building(legend) } else { area };
    match area.stops.as_deref() {
        Some([]) => Err(section.invalid("`stops` names no change; list some, or remove it")),
        _ => Ok(area),
    }
}

impl PlannedDriver {
    fn parse(mut section: Section) -> Result<Self> {
        let extends = section.flag("extends")?;
        section.table.remove("extends");
        let spec = DriverSpec::parse(&section)?;
        // A default would quietly hand the model a map of roads where it learned the distance to them.
        let usage = section
            .text("use")?
            .ok_or_else(|| section.invalid("set `use`, to make of the file what the study's driver is"))?;
        if extends && !usage.trim().eq_ignore_ascii_case("distance") {
            return Err(
                section.invalid("`extends` applies only with `use = \"distance\"`; set that, or remove it")
            );
        }
        Ok(Self { section, spec, extends })
    }

    /// That of the driver `base` in `year`, if this gives metres and the study's own file gave that driver's values.
    fn unit(
        &self,
        base: &Driver,
        year: Year,
        layers: &mut Layers<'_>,
        study: &Study,
    ) -> Result<DistanceUnit> {
        let is_read = self.spec.is_distance() && !study.distance_drivers.contains(&self.spec.name);
        let Some(layer) = base.at(year).filter(|_| is_read) else { return Ok(DistanceUnit::METRES) };
        let unit = DistanceUnit::of(layer, study.history.grid()).ok_or_else(|| {
            self.section.invalid(format!(
                "it gives metres, but the study's `{}` does not rise evenly with distance, so the two cannot be merged; \
                 give the study's driver as features with `use = \"distance\"`, or give here a whole raster made as that \
                 one was, with `use = \"value\"`",
                self.spec.name
            ))
        })?;
        if unit != DistanceUnit::METRES {
            let phrase = format!(
                "was converted from metres to the unit of the study's `{}`, which is about {unit}",
                self.spec.name
            );
            layers.note(&self.spec.versions[0].1, &phrase);
        }
        Ok(unit)
    }

    /// The one of `known` that it names, with its versions added.
    fn read(&self, known: &[Driver], layers: &mut Layers<'_>, study: &Study) -> Result<Driver> {
        let base = known.iter().find(|driver| driver.name() == self.spec.name).ok_or_else(|| {
            let remedy = ca_core::suggest_name(&self.spec.name, known.iter().map(Driver::name));
            self.section.invalid(format!("`name` must be a driver that the model has learned; {remedy}"))
        })?;
        let own = layers.driver(&self.spec)?;
        let start = study.history.years().last().copied();
        if own.kind() != base.kind() {
            return Err(self
                .section
                .invalid("its `use` gives another kind of value than the study's driver; match them"));
        }
        let first = own.versions().next().and_then(|(year, _)| year).filter(|&year| Some(year) >= start);
        let first: Year = first.ok_or_else(|| {
            self.section
                .invalid(format!("set `year` to when it arrives: {} or later", start.unwrap_or_default()))
        })?;
        let unit = self.unit(base, first, layers, study)?;
        let overtaken = base.versions().filter(|_| self.extends);
        let years =
            own.versions().chain(overtaken).filter_map(|(year, _)| year).filter(|&year| year >= first);
        Ok(years.fold(base.clone(), |driver, year| {
            match (
                own.at(year).map(|new| new.mapv(|value| unit.convert(value))),
                base.at(year).filter(|_| self.extends),
            ) {
                (Some(new), Some(old)) => {
                    driver.with_version(year, Zip::from(&new).and(old).map_collect(|new, old| new.min(*old)))
                }
                (Some(new), None) => driver.with_version(year, new),
                (None, _) => driver,
            }
        }))
    }
}
