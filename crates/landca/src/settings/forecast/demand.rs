//! The `[demand]` table.

use ca_core::{Legend, Role, Year};
use ca_io::Table;
use toml::Value;

use super::table;
use super::zones::Districts;
use crate::Study;
use crate::settings::automaton::by_transition;
use crate::settings::classes;
use crate::study::error::{Problems, Result, Within};
use crate::study::layers::Layers;
use crate::study::section::{Section, number, year};
use crate::{Amount, DemandSettings, Projection, Total};

const KEYS: &[&str] =
    &["file", "encoding", "unit", "method", "since", "by_zone", "land_per_person", "pace", "rates"];
/// Square metres in each, if it is an area.
pub(super) const UNITS: &[(&str, Option<f64>)] = &[
    ("cells", None),
    ("hectares", Some(1e4)),
    ("ha", Some(1e4)),
    ("km2", Some(1e6)),
    ("km²", Some(1e6)),
    ("square kilometres", Some(1e6)),
];

#[derive(Clone)]
pub(super) struct DemandSpec {
    section: Section,
    /// All but the figures.
    needs: DemandSettings,
    file: Option<String>,
    /// The square metres in a unit of the file, if it is an area.
    unit: Option<f64>,
    /// With the zone of each, as written.
    figures: Vec<(Option<String>, Total)>,
}

/// What a key or a column gives totals of.
#[derive(Clone)]
pub(super) struct Subject {
    pub(super) classes: Vec<u8>,
    pub(super) is_people: bool,
    pub(super) unit: Option<f64>,
}

impl Subject {
    /// `urban`, which is all urban classes even if one has that name; or else a class's name or code, or `population`.
    pub(super) fn parse(label: &str, unit: Option<f64>, legend: &Legend, section: &Section) -> Result<Self> {
        let label = ca_io::label(label);
        let urban = legend.classes_of(Role::Urban);
        let is_people = label.eq_ignore_ascii_case("population");
        match classes(&label, legend, section) {
            named
                if (is_people && named.is_err() || label.eq_ignore_ascii_case("urban"))
                    && !urban.is_empty() =>
            {
                Ok(Self { classes: urban.iter().collect(), is_people, unit })
            }
            named => named.map(|classes| Self { classes, is_people: false, unit }),
        }
    }

    pub(super) fn figure(&self, year: Year, size: f64) -> Total {
        let amount = match self.unit {
            _ if self.is_people => Amount::People(size),
            Some(square_metres) => Amount::SquareMetres(size * square_metres),
            None => Amount::Cells(size),
        };
        Total { year, zone: None, classes: self.classes.clone(), amount }
    }

    /// Part of a cell is likelier to be an area whose `unit` was forgotten.
    pub(super) fn accepts(&self, size: f64) -> bool {
        (0.0..=1e12).contains(&size) && (size.fract() == 0.0 || self.is_people || self.unit.is_some())
    }
}

impl DemandSpec {
    /// A scenario's table takes from the `inherited` one the keys that it does not set, and the figures unless it
    /// has its own or sets a `method`.
    pub(super) fn parse(section: Section, inherited: Option<&Self>, study: &Study) -> Result<Self> {
        let (dated, keys): (toml::Table, _) =
            section.table.into_iter().partition(|(key, _)| year(key).is_some());
        let section = Section { name: section.name, table: keys };
        if let Some(key) = section
            .table
            .keys()
            .find(|key| Subject::parse(key, None, study.history.legend(), &section).is_ok())
        {
            return Err(
                section.invalid(format!("`{key}` needs a date; put it in a table such as [demand.2030]"))
            );
        }
        section.allow(&[KEYS])?;
        if section.table.contains_key("encoding") && !section.table.contains_key("file") {
            return Err(section.invalid("`encoding` is that of a `file`; add one, or remove it"));
        }
        let has_own =
            !dated.is_empty() || section.table.contains_key("file") || section.table.contains_key("method");
        if let Some(inherited) = inherited.filter(|_| !has_own && section.table.contains_key("unit")) {
            return Err(section.invalid(format!(
                "`unit` would misread the figures of {}; remove it",
                inherited.section.name
            )));
        }
        let base = inherited.map(|spec| spec.needs.clone()).unwrap_or_default();
        let methods =
            [("damped", Projection::Damped), ("markov", Projection::Markov), ("trend", Projection::Trend)];
        let area = |value: &Value| number(value).filter(|area| (0.001..=1e9).contains(area));
        let factor = |value: &Value| number(value).filter(|factor| (0.0..=100.0).contains(factor));
        let example = "a table of factors such as { cropland = { urban = 0.3 } }";
        let needs = DemandSettings {
            pace: section
                .parse("pace", "a factor from 0 to 100, such as 1.2 for 20% faster", factor)?
                .or(base.pace),
            rates: by_transition(&section, "rates", example, study.history.legend())?.unwrap_or(base.rates),
            projection: section.choice("method", &methods)?.unwrap_or(base.projection),
            since: section.year("since")?.or(base.since),
            by_zone: section.get("by_zone", "true or false")?.unwrap_or(base.by_zone),
            land_per_person: section
                .parse("land_per_person", "square metres, above 0", area)?
                .or(base.land_per_person),
            ..DemandSettings::default()
        };
        if let Some(inherited) = inherited.filter(|_| !has_own) {
            return Ok(Self { needs, ..inherited.clone() });
        }
        let unit = section.choice("unit", UNITS)?.unwrap_or(inherited.and_then(|spec| spec.unit));
        let mut figures = Vec::new();
        let mut problems = Problems::default();
        for (key, value) in &dated {
            let name = format!("{}.{key}]", section.name.trim_end_matches(']'));
            let table = value.as_table().cloned().filter(|table| !table.is_empty());
            let table = table.ok_or_else(|| {
                section.invalid(format!(
                    "`{key}` must be a table of totals: under {name} write `urban = 300000`"
                ))
            });
            let found = table.and_then(|table| {
                of_year(&Section { name, table }, year(key).expect("only years were kept"), unit, study)
            });
            figures.extend(problems.keep(found).unwrap_or_default());
        }
        let file = section.text("file")?.map(|file| file.trim().replace('\\', "/"));
        problems.into_result().map(|()| Self { section, needs, file, unit, figures })
    }

    /// The table of figures that it reads, if any.
    pub(super) fn file(&self) -> Option<&str> {
        self.file.as_deref()
    }

    pub(super) fn read(
        &self,
        layers: &mut Layers<'_>,
        districts: Option<&Districts>,
        study: &Study,
    ) -> Result<DemandSettings> {
        let mut written = self.figures.clone();
        if let Some(file) = &self.file {
            let path = crate::study::source::locate(&study.folder, file, &self.section.name)?;
            let table =
                Table::open(path, self.section.text("encoding")?.as_deref()).within(&self.section.name)?;
            written.extend(table::read(
                &table,
                &self.section.name,
                self.unit,
                districts,
                study.history.legend(),
            )?);
            layers.record.files.insert(file.clone());
        }
        if self.needs.by_zone && districts.is_none() {
            return Err(self.section.invalid("`by_zone` needs zones; add [zones]"));
        }
        let place = |(zone, figure): (Option<String>, Total)| {
            let zone = zone.map(|zone| Districts::find(districts, &zone)).transpose();
            Ok(Total { zone: zone.map_err(|problem| self.section.invalid(problem))?, ..figure })
        };
        Ok(DemandSettings {
            figures: written.into_iter().map(place).collect::<Result<_>>()?,
            ..self.needs.clone()
        })
    }
}

/// The figures of one year's table: a total for each class, or a table of them by zone.
fn of_year(
    section: &Section,
    year: Year,
    unit: Option<f64>,
    study: &Study,
) -> Result<Vec<(Option<String>, Total)>> {
    let mut figures = Vec::new();
    let unit = section.choice("unit", UNITS)?.unwrap_or(unit);
    for key in section.table.keys().filter(|key| *key != "unit") {
        if KEYS.contains(&key.as_str()) {
            return Err(section.invalid(format!("`{key}` holds for every year; move it up, under [demand]")));
        }
        let subject = Subject::parse(key, unit, study.history.legend(), section)?;
        let figure = |value: &Value| {
            number(value).filter(|&size| subject.accepts(size)).map(|size| subject.figure(year, size))
        };
        let expected = "a total from 0 up, whole if `unit` is cells, or a table of them by zone";
        let found = section.parse(key, expected, |value| match value {
            Value::Table(zones) => {
                zones.iter().map(|(zone, value)| Some((Some(zone.clone()), figure(value)?))).collect()
            }
            _ => Some(vec![(None, figure(value)?)]),
        })?;
        figures.extend(found.unwrap_or_default());
    }
    Ok(figures)
}
