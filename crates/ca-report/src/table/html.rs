//! A table on the page.

use std::fmt::Write;

use super::{Shown, Table, Value};
use crate::controls::Controls;
use crate::text::{ems, escaped, grouped, prose};

/// The page shows no more than these. The files have everything.
const MAX_ROWS: usize = 120;
const MAX_COLUMNS: usize = 100;
/// The most rows of a table that the controls choose a part of.
const MAX_ROWS_OF_PARTS: usize = 2400;
/// A wider table is printed in parts.
const PRINTED_COLUMNS: usize = 10;
/// The most columns that name a row.
const MAX_NAMES: usize = 2;
/// A column with wider text than this may wrap.
const SHORT_EMS: f64 = 7.0;

impl Table {
    /// `stem` is the path of its CSV file, less the ending.
    pub(crate) fn html(&self, stem: &str, controls: &Controls<'_>) -> String {
        let keys = match self.shown {
            Shown::Nothing => return String::new(),
            Shown::Whole => return self.figure(&self.title, "", &self.rows, MAX_ROWS, 0, stem),
            Shown::First(limit) => return self.figure(&self.title, "", &self.rows, limit, 0, stem),
            Shown::ByChoice => 1,
            Shown::ByChoiceAndYear => 2,
        };
        let parts = Vec::from_iter(self.rows.chunk_by(|a, b| a[..keys] == b[..keys]));
        let limit = (MAX_ROWS_OF_PARTS / parts.len().max(1)).clamp(1, MAX_ROWS);
        let mut html = "<div class=\"parts\">".to_owned();
        for (number, rows) in parts.iter().enumerate() {
            let mut title = self.title.clone();
            let mut attributes = String::new();
            if let (2, Some(year @ Value::Year(position))) = (keys, rows[0].get(1)) {
                _ = write!(title, " in {}", text(year));
                _ = write!(attributes, " data-stop=\"{}\"", controls.stop_of((*position).into()));
            }
            let option = text(&rows[0][0]);
            if let Some(place) = controls.place_of(&option) {
                _ = write!(title, ": {option}");
                _ = write!(attributes, " data-option=\"{place}\"");
            }
            let is_first_option = |rows: &&[Vec<Value>]| rows[0][0] == parts[0][0][0];
            if !is_first_option(rows) || parts.get(number + 1).is_some_and(is_first_option) {
                attributes += " hidden";
            }
            html += &self.figure(&title, &attributes, rows, limit, keys, stem);
        }
        html + "</div>"
    }

    /// The first `limit` of `rows`, from the column `first` on.
    fn figure(
        &self,
        title: &str,
        attributes: &str,
        rows: &[Vec<Value>],
        limit: usize,
        first: usize,
        stem: &str,
    ) -> String {
        let columns = Vec::from_iter((first..self.columns.len()).take(MAX_COLUMNS));
        let is_cut = rows.len() > limit || self.columns.len() > first + MAX_COLUMNS;
        let rows = &rows[..rows.len().min(limit)];
        let leading = columns.iter().take_while(|&&column| is_words(rows, column)).count();
        let (names, figures) = columns.split_at(leading.clamp(1, MAX_NAMES).min(columns.len()));
        let is_printed_in_parts = columns.len() > PRINTED_COLUMNS;
        let title = escaped(title);
        let mut html = format!(
            "<figure class=\"table{}\"{attributes}><h3>{title}</h3><p class=\"how\">{}</p>\
             <div class=\"scroll{}\" tabindex=\"0\" role=\"group\" aria-label=\"{title}\">{}</div>",
            if columns.len() > 5 { " wide" } else { "" },
            prose(&self.caption),
            if is_printed_in_parts { " on-screen" } else { "" },
            self.cells(rows, names, figures),
        );
        if is_printed_in_parts {
            let parts = figures.len().div_ceil(PRINTED_COLUMNS - names.len());
            for part in figures.chunks(figures.len().div_ceil(parts)) {
                _ = write!(html, "<div class=\"in-print\">{}</div>", self.cells(rows, names, part));
            }
        }
        if is_cut {
            _ = write!(
                html,
                "<p class=\"how\">Cut short here; <code>{}.csv</code> has it all.</p>",
                escaped(stem)
            );
        }
        html + "</figure>"
    }

    /// The columns that name each row, and then the others.
    fn cells(&self, rows: &[Vec<Value>], names: &[usize], others: &[usize]) -> String {
        let class = |&column: &usize| {
            let is_long =
                rows.iter().any(|row| matches!(&row[column], Value::Text(own) if ems(own) > SHORT_EMS));
            let class = match (names.contains(&column), is_words(rows, column), is_long) {
                (true, _, true) => " class=\"name long\"",
                (true, _, false) => " class=\"name\"",
                (_, true, true) => " class=\"words long\"",
                (_, true, false) => " class=\"words\"",
                _ => "",
            };
            (column, class)
        };
        let columns = Vec::from_iter(names.iter().chain(others).map(class));
        let mut html = format!("<table style=\"--names:{}\"><thead><tr>", names.len());
        for (column, class) in &columns {
            _ = write!(html, "<th{class}>{}</th>", escaped(&self.columns[*column]));
        }
        html += "</tr></thead><tbody>";
        for row in rows {
            html += "<tr>";
            for (column, class) in &columns {
                _ = write!(html, "<td{class}>{}</td>", escaped(&text(&row[*column])));
            }
            html += "</tr>";
        }
        html + "</tbody></table>"
    }
}

fn is_words(rows: &[Vec<Value>], column: usize) -> bool {
    rows.iter().all(|row| !matches!(row[column], Value::Number(..)))
        && rows.iter().any(|row| row[column] != Value::Missing)
}

fn text(value: &Value) -> String {
    match value {
        Value::Text(text) => text.clone(),
        Value::Number(number, decimals) => grouped(*number, *decimals),
        Value::Year(year) => year.to_string(),
        Value::Missing => "–".to_owned(),
    }
}
