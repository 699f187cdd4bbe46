//! Demand from a CSV file.

use std::path::Path;

use ca_core::Legend;
use csv::StringRecord;

use super::demand::{Subject, UNITS};
use crate::Total;
use crate::study::error::{Result, Within};
use crate::study::section::{Section, year};

const MAX_COLUMNS: usize = 1000;

/// The figures of the file that the study's `table` names, with the zone of each. It has one of three forms:
///
/// - `year`, perhaps `zone`, and a column for each class or for `population`;
/// - `zone`, and a column of urban totals for each year;
/// - `class`, and a column for each year.
///
/// The column of zones may also be headed `district`, or by the `field` that they were read from.
pub(super) fn read(
    path: &Path,
    table: &str,
    unit: Option<f64>,
    field: Option<&str>,
    legend: &Legend,
) -> Result<Vec<(Option<String>, Total)>> {
    let section = &Section { name: format!("{table}: {}", path.display()), table: toml::Table::new() };
    let zone_keys: Vec<_> = ["zone", "district"].into_iter().chain(field).collect();
    let keys = [&zone_keys[..], &["year", "class"]].concat();
    let is =
        |heading: &str, keys: &[&str]| keys.iter().any(|key| key.to_lowercase() == heading.to_lowercase());
    let rows = rows(&ca_io::read_text(path).within(table)?, |heading| is(heading, &keys));
    let header = rows.first().ok_or_else(|| {
        section.invalid("no row is a header with `year`, `zone` or `class`; add one, such as `year,urban`")
    })?;
    let find = |keys: &[&str]| header.iter().find(|heading| is(heading, keys));
    let (zone, dated, class) = (find(&zone_keys), find(&["year"]), find(&["class"]));
    if class.is_some() && zone.or(dated).is_some() {
        return Err(section
            .invalid("`class` goes only with a column for each year; give each class a column instead"));
    }
    let key = zone.or(dated).or(class).unwrap_or_default();
    // A row without its key would be passed over, as happens to merged cells.
    let at = header.iter().position(|heading| heading == key).unwrap_or_default();
    if let Some(row) = rows
        .iter()
        .find(|row| row.get(at).is_none_or(str::is_empty) && row.iter().any(|cell| !cell.is_empty()))
    {
        let line = row.position().map_or(0, csv::Position::line);
        return Err(section.invalid(format!("line {line} has no `{key}`; fill it in, or remove the line")));
    }
    if header.len() > MAX_COLUMNS {
        return Err(section.invalid(format!("it has {} columns; keep up to {MAX_COLUMNS}", header.len())));
    }
    // A column of remarks is passed over, but one of figures under an unknown heading may be a slip.
    let is_figure = |cell: &str| cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic);
    let is_wanted = |(at, heading): &(usize, &str)| {
        let has_figures = rows[1..].iter().any(|row| row.get(*at).is_some_and(is_figure));
        !is(heading, &keys)
            && !heading.is_empty()
            && (has_figures || is_figure(heading) || subject_of(heading, unit, legend, section).is_ok())
    };
    let wanted: Vec<_> = header.iter().enumerate().filter(is_wanted).map(|(_, heading)| heading).collect();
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
        let subject = column.map(|heading| subject_of(heading, unit, legend, section)).transpose()?;
        for (year, sizes) in ca_io::read_statistics(path, key, column).within(table)? {
            for (label, size) in sizes {
                let named = if class.is_some() { label.as_str() } else { "urban" };
                let subject = subject.clone().map_or_else(|| subject_of(named, unit, legend, section), Ok)?;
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

/// A class or `population`, perhaps with a unit of its own, as in `urban (ha)`.
fn subject_of(heading: &str, unit: Option<f64>, legend: &Legend, section: &Section) -> Result<Subject> {
    let with_unit =
        heading.strip_suffix(')').and_then(|rest| rest.rsplit_once('(')).and_then(|(name, written)| {
            Some((name, UNITS.iter().find(|(known, _)| known.eq_ignore_ascii_case(written.trim()))?.1))
        });
    let (name, unit) = with_unit.unwrap_or((heading, unit));
    Subject::parse(name, unit, legend, section)
}

/// The header, which is the first row with a heading that `is_key`, and the rows after it.
fn rows(text: &str, is_key: impl Fn(&str) -> bool) -> Vec<StringRecord> {
    let parted_by = |&delimiter: &u8| {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
        let rows = builder.from_reader(text.as_bytes()).into_records().flatten();
        rows.skip_while(|row| row.len() < 2 || !row.iter().any(&is_key)).collect::<Vec<_>>()
    };
    b",;\t".iter().map(parted_by).find(|rows| !rows.is_empty()).unwrap_or_default()
}
