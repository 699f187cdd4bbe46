//! Demand from a CSV file.

use ca_core::{Legend, Role};
use ca_io::{Records, Table};

use super::demand::{Subject, UNITS};
use super::zones::Districts;
use crate::Total;
use crate::study::error::{Result, Within};
use crate::study::section::{Section, year};

const MAX_COLUMNS: usize = 1000;
/// Other spellings of [`UNITS`].
const SPELLINGS: [(&str, &str); 8] = [
    ("cell", "cells"),
    ("pixels", "cells"),
    ("hectare", "ha"),
    ("km^2", "km2"),
    ("sq km", "km2"),
    ("sq. km", "km2"),
    ("sqkm", "km2"),
    ("square kilometers", "km2"),
];
const PEOPLE: [&str; 5] = ["people", "persons", "inhabitants", "residents", "population"];

#[derive(Clone, Copy, PartialEq)]
enum Unit {
    People,
    /// Cells, or an area of so many square metres.
    Land(Option<f64>),
}

impl Unit {
    fn parse(written: &str) -> Option<Self> {
        let written = written.trim().to_lowercase();
        let name =
            SPELLINGS.iter().find(|(other, _)| *other == written).map_or(written.as_str(), |found| found.1);
        let land = UNITS.iter().find(|(known, _)| *known == name).map(|found| Self::Land(found.1));
        land.or(PEOPLE.contains(&name).then_some(Self::People))
    }
}

/// The figures of the file that the study's `table` names, with the zone of each. It has one of three forms:
///
/// - `year`, perhaps `zone`, and a column for each class or for `population`;
/// - `zone`, and a column of urban totals for each year;
/// - `class`, and a column for each year.
///
/// The column of zones may also be headed `district`, or by the `field` that they were read from. A row
/// under the header may give units, and rows and columns of totals are passed over.
pub(super) fn read(
    file: &Table,
    table: &str,
    unit: Option<f64>,
    districts: Option<&Districts>,
    legend: &Legend,
) -> Result<Vec<(Option<String>, Total)>> {
    let section = &Section { name: format!("{table}: {}", file.path().display()), table: toml::Table::new() };
    let field = districts.and_then(|districts| districts.field.as_deref());
    let zone_keys: Vec<_> = ["zone", "district"].into_iter().chain(field).collect();
    let keys = [&zone_keys[..], &["year", "class"]].concat();
    let is =
        |heading: &str, keys: &[&str]| keys.iter().any(|key| key.to_lowercase() == heading.to_lowercase());
    let mut records = file.records(&keys).ok_or_else(|| {
        section.invalid("no row is a header with `year`, `zone` or `class`; add one, such as `year,urban`")
    })?;
    let header: Vec<_> = records.headings().map(str::to_owned).collect();
    let find = |keys: &[&str]| header.iter().find(|heading| is(heading, keys));
    let zone = find(&zone_keys);
    let dated = find(&["year"]);
    let class = find(&["class"]);
    if class.is_some() && zone.or(dated).is_some() {
        return Err(section
            .invalid("`class` goes only with a column for each year; give each class a column instead"));
    }
    if header.len() > MAX_COLUMNS {
        return Err(section.invalid(format!("it has {} columns; keep up to {MAX_COLUMNS}", header.len())));
    }
    let units = records.take_units();
    let subjects = Subjects { units, unit, legend, section };
    let is_subject = |name: &str| Subject::parse(split_unit(name).0, None, legend, section).is_ok();
    let totals = records.remove_totals(|name| match zone {
        Some(_) => Districts::find(districts, name).is_ok(),
        None => is_subject(name),
    });
    if totals > 0 && records.is_empty() {
        return Err(section.invalid(format!(
            "its only rows are totals, which are passed over; give a row for each `{}`",
            records.key()
        )));
    }
    if let Some(line) = records.line_without_key() {
        let key = records.key();
        return Err(section.invalid(format!("line {line} has no `{key}`; fill it in, or remove the line")));
    }
    // A column of remarks is passed over, but one of figures under an unknown heading may be a slip.
    let is_wanted = |&(at, heading): &(usize, &str)| {
        !is(heading, &keys)
            && !heading.is_empty()
            && (is_subject(heading) || records.has_figures(at) && !Records::is_total(split_unit(heading).0))
    };
    let wanted: Vec<_> =
        records.headings().enumerate().filter(is_wanted).map(|(_, heading)| heading).collect();
    let others = || wanted.iter().copied();
    if let Some(twice) = others().find(|heading| others().filter(|other| is(other, &[heading])).count() > 1) {
        return Err(section.invalid(format!("two columns are headed `{twice}`; remove one")));
    }
    let columns: Vec<_> =
        match others().find(|heading| year(&ca_io::label(heading)).is_none_or(|year| year < 1000)) {
            _ if dated.is_some() => others().map(Some).collect(),
            Some(other) => {
                return Err(section
                    .invalid(format!("column `{other}` is not a year; remove it, or add a column `year`")));
            }
            None => vec![None],
        };
    let mut figures = Vec::new();
    for column in columns {
        let subject = column.map(|heading| subjects.of(heading, heading)).transpose()?;
        for (year, sizes) in records.statistics(column).within(table)? {
            let of_year =
                others().find(|heading| Some(ca_io::label(heading)) == year.map(|year| year.to_string()));
            for (label, size) in sizes {
                let named = if class.is_some() { label.as_str() } else { "urban" };
                let subject =
                    subject.clone().map_or_else(|| subjects.of(named, of_year.unwrap_or_default()), Ok)?;
                if !subject.accepts(size) {
                    return Err(section.invalid(format!(
                        "`{label}` has {size}; write totals from 0 up, and whole cells unless `unit` is set"
                    )));
                }
                figures.push((zone.map(|_| label), subject.figure(year.unwrap_or_default(), size)));
            }
        }
    }
    if figures.is_empty() {
        return Err(section.invalid("it has no totals; add a column headed by a class, or by `population`"));
    }
    Ok(figures)
}

/// What the figures of a table are totals of, and in which unit.
struct Subjects<'a> {
    /// The headings that have a word in the row of units, with that word.
    units: Vec<(String, String)>,
    /// The study's `unit`, for figures that have no other.
    unit: Option<f64>,
    legend: &'a Legend,
    section: &'a Section,
}

impl Subjects<'_> {
    /// The class or `population` that is `named`, perhaps with a unit of its own, for figures under `heading`.
    fn of(&self, named: &str, heading: &str) -> Result<Subject> {
        let (name, own) = split_unit(named);
        let subject = Subject::parse(name, self.unit, self.legend, self.section)?;
        let refuse = |problem: String| self.section.invalid(format!("the row of units {problem}"));
        let unit = match self.units.iter().find(|(above, _)| above == heading) {
            Some((_, word)) => {
                let unit = Unit::parse(word).ok_or_else(|| {
                    refuse(format!("has `{word}` under `{heading}`; use cells, ha, km2 or people"))
                })?;
                if own.is_some_and(|own| own != unit) {
                    return Err(refuse(format!("has `{word}` for `{named}`; keep one of the two units")));
                }
                Some(unit)
            }
            // Its neighbour's unit may be meant, as under a merged cell.
            None if own.is_none() && !subject.is_people && self.has_land_unit() => {
                return Err(refuse(format!("has nothing under `{heading}`; give that column its unit too")));
            }
            None => own,
        };
        let is_urban = self.legend.classes_of(Role::Urban).iter().eq(subject.classes.iter().copied());
        match unit {
            None => Ok(subject),
            Some(Unit::People) if is_urban => Ok(Subject { is_people: true, ..subject }),
            Some(Unit::Land(unit)) if !subject.is_people => Ok(Subject { unit, ..subject }),
            Some(_) => Err(self.section.invalid(format!(
                "`{name}` has the wrong kind of unit; give `population` in people, and a class in cells, ha or km2"
            ))),
        }
    }

    /// Whether the row of units has a word for other figures than those of `year` and `population`.
    fn has_land_unit(&self) -> bool {
        self.units
            .iter()
            .any(|(heading, _)| !["year", "population"].contains(&heading.to_lowercase().as_str()))
    }
}

/// `urban (ha)` as a name and a unit.
fn split_unit(label: &str) -> (&str, Option<Unit>) {
    let parts = label.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    parts.and_then(|(name, unit)| Some((name.trim(), Some(Unit::parse(unit)?)))).unwrap_or((label, None))
}
