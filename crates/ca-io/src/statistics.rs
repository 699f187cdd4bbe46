//! Figures by district, from a CSV file.

use std::collections::BTreeMap;
use std::path::Path;

use ca_core::Year;

use crate::error::{Error, Result};
use crate::records::{Records, line};
use crate::table::{Table, position};
use crate::text::{label, some_of};

/// Figures by year (`None` if undated), then by their district as the table spells it. Join them by
/// [`match_labels`](crate::match_labels).
pub type Statistics = BTreeMap<Option<Year>, BTreeMap<String, f64>>;

/// What statistical offices and spreadsheets write for a missing figure.
pub(crate) const MISSING: [&str; 11] = ["", "-", "..", "...", "…", ":", "na", "n/a", "#n/a", "nan", "null"];

/// Reads figures from a CSV file whose column `key` names a district in each row.
///
/// They are in `column`, and dated if there is also a column `year`. With no `column`, they are in every column
/// headed by a year. The header is the first row that has `key`, whether its separator is a comma, a semicolon or a
/// tab; figures may have a decimal comma and grouped thousands, if one of them shows which mark is which. An empty
/// figure, `NA`, `-`, `..` or `:` is left out. For a file that is not UTF-8, use [`Table`].
///
/// # Errors
/// If a column is missing, a figure is not plainly a number, or a district has two for one year.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("population.csv");
/// std::fs::write(&path, "district;2000;2010\nHanyang;0,5;0,8\n")?;
/// assert_eq!(ca_io::read_statistics(&path, "district", None)?[&Some(2010)]["Hanyang"], 0.8);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_statistics(path: impl AsRef<Path>, key: &str, column: Option<&str>) -> Result<Statistics> {
    Table::open(path, None)?.statistics(key, column)
}

impl Table {
    /// The figures of each district, as [`read_statistics`] describes.
    ///
    /// # Errors
    /// As [`read_statistics`].
    pub fn statistics(&self, key: &str, column: Option<&str>) -> Result<Statistics> {
        self.records_of_districts(key)?.statistics(column)
    }

    /// The [records](Table::records) of a table whose column `key` names a district in each row.
    ///
    /// # Errors
    /// If it has no such column.
    pub fn records_of_districts(&self, key: &str) -> Result<Records> {
        self.records(&[key]).ok_or_else(|| {
            let first = self.text().lines().next().unwrap_or_default();
            let problem = format!(
                "has no column `{key}`; set `key` to the column of districts (it starts `{first:.80}`)"
            );
            Error::content(self.path(), problem)
        })
    }
}

impl Records {
    /// The figures of each key, as [`read_statistics`] describes.
    ///
    /// # Errors
    /// As [`read_statistics`].
    pub fn statistics(&self, column: Option<&str>) -> Result<Statistics> {
        let refuse = |problem: String| Error::content(&self.path, problem);
        let &Self { delimiter, key: key_at, ref header, ref rows, .. } = self;
        let as_year = |text: &str| {
            label(text.trim_end_matches(['年', '년']))
                .parse()
                .ok()
                .filter(|year: &Year| (1000..=9999).contains(year))
        };
        let columns: Vec<_> = match column {
            Some(column) => position(header, column).map(|at| (at, None)).into_iter().collect(),
            None => {
                header.iter().enumerate().filter_map(|(at, name)| Some((at, Some(as_year(name)?)))).collect()
            }
        };
        if columns.is_empty() {
            let wanted = column.map_or("headed by a year".to_owned(), |column| format!("`{column}`"));
            return Err(refuse(format!(
                "has no column {wanted}; set `column` to one of {}",
                some_of(header)
            )));
        }
        let cells = || rows.iter().flat_map(|row| columns.iter().filter_map(|&(at, _)| row.get(at)));
        let is_plain = delimiter == b',' && !cells().any(|figure| figure.contains(','));
        let decimal =
            if is_plain { Some('.') } else { cells().find_map(|figure| decimal_mark(&in_ascii(figure))) };
        let mut statistics = Statistics::new();
        for row in rows.iter().filter(|row| row.get(key_at).is_some_and(|key| !key.is_empty())) {
            let line = line(row);
            let bad = |text: &str, remedy: &str| refuse(format!("has `{text}` on line {line}; {remedy}"));
            if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
                return Err(bad(
                    &row[header.len()],
                    "that is past the last column, so look for a stray separator",
                ));
            }
            for &(at, year) in &columns {
                let figure = row.get(at).unwrap_or_default();
                if MISSING.contains(&figure.to_lowercase().as_str()) {
                    continue;
                }
                let year = match position(header, "year").map(|at| row.get(at).unwrap_or_default()) {
                    Some(text) => {
                        Some(as_year(text).ok_or_else(|| bad(text, "write a year of four digits"))?)
                    }
                    None => year,
                };
                let number = parse_figure(&in_ascii(figure), decimal)
                    .ok_or_else(|| bad(figure, "write a plain number, with no thousands marks or units"))?;
                if statistics.entry(year).or_default().insert(row[key_at].to_owned(), number).is_some() {
                    return Err(bad(
                        &row[key_at],
                        "it has a figure already, so remove one or add a `year` column",
                    ));
                }
            }
        }
        if statistics.is_empty() {
            return Err(refuse("has no figures under its header; add a row for each district".to_owned()));
        }
        Ok(statistics)
    }
}

/// Replaces full-width digits, the typographic minus and the spaces or apostrophes that group thousands.
fn in_ascii(figure: &str) -> String {
    let plain = |c: char| match c {
        '−' => '-',
        '０'..='９' | '．' | '，' | '－' => char::from((u32::from(c) - 0xFEE0) as u8),
        _ if c.is_whitespace() || c == '\'' => ' ',
        _ => c,
    };
    figure.chars().map(plain).collect()
}

/// The decimal mark, if this figure shows which it is. `1,234` does not.
fn decimal_mark(figure: &str) -> Option<char> {
    let (whole, fraction) = figure.trim_start_matches('-').rsplit_once(['.', ','])?;
    let (last, other) = if figure.rfind('.') > figure.rfind(',') { ('.', ',') } else { (',', '.') };
    let could_group = fraction.len() == 3 && (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    if whole.contains(last) { Some(other) } else { (!could_group).then_some(last) }
}

fn parse_figure(figure: &str, decimal: Option<char>) -> Option<f64> {
    if decimal.is_none() && figure.contains(['.', ',']) {
        return None;
    }
    let (whole, fraction) = decimal.and_then(|mark| figure.split_once(mark)).unzip();
    let groups: Vec<_> = whole.unwrap_or(figure).split(['.', ',', ' ']).collect();
    let digits = groups.concat() + &fraction.map(|fraction| format!(".{fraction}")).unwrap_or_default();
    digits
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite() && groups[1..].iter().all(|group| group.len() == 3))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, column: Option<&str>) -> Result<Statistics> {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        read_statistics(file.path(), "id", column)
    }

    #[test]
    fn a_table_from_a_spreadsheet_equals_a_clean_one() {
        let clean = read("id,2000,2010\n7,1.5,2\n江岸,3,\n", None).unwrap();
        assert_eq!(clean[&Some(2000)], [("7".to_owned(), 1.5), ("江岸".to_owned(), 3.0)].into());
        let saved =
            "\u{feff}People, by district;;\r\n;;\r\n ID ;2000;2010\r\n7;1,5;2\r\n;;\r\n\"江岸\";3;NA\r\n";
        assert_eq!(read(saved, None).unwrap(), clean);
        assert_eq!(read("year\tid\tn\n2000\t7\t1.5\n2010\t7\t2\n2000\t江岸\t3\n", Some("n")).unwrap(), clean);
    }

    #[test]
    fn one_figure_shows_how_to_read_the_others() {
        for rows in [
            "a;1,250.5\nb;-8,300",
            "a;1.250,5\nb;−8.300",
            "a;1\u{a0}250,5\nb;-8 300",
            "a;１２５０．５\nb;-8.3e3",
        ] {
            let figures = read(&format!("id;n\n{rows}"), Some("n")).unwrap();
            assert_eq!(Vec::from_iter(figures[&None].values()), [&1250.5, &-8300.0], "{rows}");
        }
        assert!(read("id;n\na;1.5\nb;2,5", Some("n")).is_err());
    }

    #[test]
    fn an_unclear_figure_is_named_with_its_line() {
        for text in ["id;n\na;1.234", "id;n\na;1,234", "id,n\na,\"1,234\"", "id,n\na,1,234", "id,n\na,12%"] {
            assert!(read(text, Some("n")).unwrap_err().to_string().contains("on line 2"), "{text}");
        }
        assert!(read("id,n\na,1\na,2", Some("n")).unwrap_err().to_string().contains("`a` on line 3"));
        assert!(read("id,n\na,1", Some("m")).unwrap_err().to_string().contains("one of `id`, `n`"));
    }
}
