//! Incentives, and a scenario's protected areas and drivers.

use std::sync::Arc;

use ca_core::{Driver, Role, Year};
use ndarray::Zip;

use crate::Study;
use crate::settings::classes;
use crate::study::drivers::DriverSpec;
use crate::study::error::{Problems, Result};
use crate::study::layers::Layers;
use crate::study::section::{Section, labels, number};
use crate::study::source::Source;
use crate::{Incentive, Scenario};

pub(super) struct PolicySpec {
    protected: Vec<Section>,
    incentives: Vec<(Source, Incentive)>,
    drivers: Vec<PlannedDriver>,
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
        let incentives =
            incentives.iter().filter_map(|section| problems.keep(incentive(section, study))).collect();
        let drivers =
            drivers.into_iter().filter_map(|section| problems.keep(PlannedDriver::parse(section))).collect();
        problems.into_result().map(|()| Self { protected, incentives, drivers })
    }

    pub(super) fn add_to(
        &self,
        scenario: &mut Scenario,
        layers: &mut Layers<'_>,
        study: &Study,
    ) -> Result<()> {
        let mut problems = Problems::default();
        for section in &self.protected {
            scenario.protected.extend(problems.keep(layers.protected(section, &[])).map(Arc::new));
        }
        for (source, incentive) in &self.incentives {
            let Some(cells) = problems.keep(layers.mask(source)) else { continue };
            if !cells.iter().any(|&inside| inside) {
                problems.add(
                    source.invalid(format!(
                        "{} covers no cell; check its `values` and its position",
                        source.file
                    )),
                );
            }
            let mut incentive = incentive.clone();
            incentive.cells = cells;
            scenario.incentives.push(Arc::new(incentive));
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

/// An incentive with no cells yet, and where to find them.
fn incentive(section: &Section, study: &Study) -> Result<(Source, Incentive)> {
    section.allow(&[&["name", "factor", "class", "from", "until"], Source::KEYS])?;
    let source = Source::parse(section)?;
    let legend = study.history.legend();
    let in_range = |value: &_| {
        number(value).map(|factor| factor as f32).filter(|factor| Incentive::FACTORS.contains(factor))
    };
    let factor = section.parse("factor", "from 0.001 to 1000; to bar change, protect the area", in_range)?;
    let factor =
        factor.ok_or_else(|| section.invalid("set `factor`: 2 doubles suitability, and 0.5 halves it"))?;
    let classes: Vec<_> = match section.parse("class", "a class, or a list of them", labels)? {
        Some(names) => {
            names.iter().map(|name| classes(name, legend, section)).collect::<Result<Vec<_>>>()?.concat()
        }
        None => legend.classes_of(Role::Urban).iter().collect(),
    };
    if classes.is_empty() {
        return Err(section.invalid("no class is urban; set `class` to the one whose suitability it scales"));
    }
    let (from, until) = (section.year("from")?, section.year("until")?);
    if let Some((from, until)) = from.zip(until).filter(|(from, until)| from > until) {
        return Err(section.invalid(format!("`from` is {from}, after `until`, {until}; swap them")));
    }
    let name = section.text("name")?.unwrap_or_else(|| source.stem());
    let mut incentive = Incentive::new(name, Default::default(), factor).during(from, until);
    incentive.classes = classes;
    Ok((source, incentive))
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
        let overtaken = base.versions().filter(|_| self.extends);
        let years =
            own.versions().chain(overtaken).filter_map(|(year, _)| year).filter(|&year| year >= first);
        Ok(years.fold(base.clone(), |driver, year| {
            match (own.at(year), base.at(year).filter(|_| self.extends)) {
                (Some(new), Some(old)) => {
                    driver.with_version(year, Zip::from(new).and(old).map_collect(|new, old| new.min(*old)))
                }
                (Some(new), None) => driver.with_version(year, new.to_owned()),
                (None, _) => driver,
            }
        }))
    }
}
