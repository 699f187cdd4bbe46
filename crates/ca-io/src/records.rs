//! The rows of a table whose header has been found.

use std::path::PathBuf;

use csv::StringRecord;

use crate::statistics::MISSING;
use crate::table::{Rows, Table, position};

/// What spreadsheets call a row or column that adds up the others.
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "all"];

/// A [`Table`] from its header on, with a key column that says what each row is about.
///
/// ```
/// let folder = tempfile::tempdir()?;
/// let path = folder.path().join("areas.csv");
/// std::fs::write(&path, "Planned areas\nzone,2030\n,(ha)\nNorth,20\nTotal,20\n")?;
/// let mut records = ca_io::Table::open(&path, None)?.records(&["district", "zone"]).unwrap();
/// assert_eq!(records.take_units(), [("2030".to_owned(), "ha".to_owned())]);
/// records.remove_totals(|name| name == "North");
/// assert_eq!(records.statistics(None)?[&Some(2030)], [("North".to_owned(), 20.0)].into());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Records {
    pub(crate) path: PathBuf,
    pub(crate) delimiter: u8,
    pub(crate) key: usize,
    pub(crate) header: StringRecord,
    /// None is blank, or a repeat of the header.
    pub(crate) rows: Vec<StringRecord>,
}

impl Table {
    /// The table from its header on, if it has one. The header is the first row that has one of `keys`, ignoring case,
    /// and the first of `keys` in it names the key column.
    pub fn records(&self, keys: &[&str]) -> Option<Records> {
        let Rows { delimiter, found: key, header, mut rows } =
            self.rows(|row| keys.iter().find_map(|key| position(row, key)))?;
        rows.retain(|row| row.iter().any(|cell| !cell.is_empty()) && *row != header);
        Some(Records { path: self.path().to_owned(), delimiter, key, header, rows })
    }
}

impl Records {
    /// Each column's heading, trimmed.
    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.iter()
    }

    /// Whether no row is left under the header.
    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The heading of the key column.
    pub fn key(&self) -> &str {
        &self.header[self.key]
    }

    /// The number of the first line with nothing in the key column, as under a merged cell.
    pub fn line_without_key(&self) -> Option<u64> {
        self.rows.iter().find(|row| row.get(self.key).is_none_or(str::is_empty)).map(line)
    }

    /// Whether the column at this position has a figure, as its heading or below, and so is not one of remarks.
    pub fn has_figures(&self, column: usize) -> bool {
        self.rows.iter().chain([&self.header]).any(|row| row.get(column).is_some_and(is_figure))
    }

    /// Removes the first row if it has no figure, but words above figures. Returns the heading and word of each
    /// column that has one there, without brackets or a leading `in`.
    pub fn take_units(&mut self) -> Vec<(String, String)> {
        let Some(first) = self.rows.first().filter(|row| !row.iter().any(is_figure)) else {
            return Vec::new();
        };
        let is_unit = |&(column, word): &(usize, &str)| {
            column != self.key && !MISSING.contains(&word.to_lowercase().as_str()) && self.has_figures(column)
        };
        let unit = |(column, word): (usize, &str)| {
            let word = word.trim_matches(['(', ')', '[', ']', ' ']);
            Some((self.header.get(column)?.to_owned(), word.trim_start_matches("in ").to_owned()))
        };
        let units: Vec<_> = first.iter().enumerate().filter(is_unit).filter_map(unit).collect();
        if !units.is_empty() {
            self.rows.remove(0);
        }
        units
    }

    /// Removes the rows whose key or `year` is a [word for a total](Records::is_total), unless it `is_name` of a real
    /// district or class. Returns how many there were.
    pub fn remove_totals(&mut self, is_name: impl Fn(&str) -> bool) -> usize {
        let before = self.rows.len();
        let year = position(&self.header, "year");
        self.rows.retain(|row| {
            let is_undated = year.and_then(|column| row.get(column)).is_some_and(Self::is_total);
            !is_undated && !row.get(self.key).is_some_and(|key| Self::is_total(key) && !is_name(key))
        });
        before - self.rows.len()
    }

    /// Whether `label` is `Total`, `Totals`, `Grand total`, `Sum` or `All`, in any case, perhaps with a colon.
    pub fn is_total(label: &str) -> bool {
        TOTALS.contains(&label.trim_end_matches([':', ' ']).to_lowercase().as_str())
    }
}

pub(crate) fn line(row: &StringRecord) -> u64 {
    row.position().map_or(0, csv::Position::line)
}

fn is_figure(cell: &str) -> bool {
    cell.contains(char::is_numeric) && !cell.contains(char::is_alphabetic)
}
