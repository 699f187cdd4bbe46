//! A table on the page.

use std::fmt::Write;

use super::{Shown, Table, Value};
use crate::controls::Controls;
use crate::text::{escaped, grouped, prose};

/// The page shows no more than these. The files have everything.
const MAX_ROWS: usize = 120;
const MAX_COLUMNS: usize = 30;
/// A wider table is printed in parts.
const PRINTED_COLUMNS: usize = 10;
/// The most columns that name a row.
const MAX_NAMES: usize = 2;

impl Table {
    /// `stem` is the path of its CSV file, less the ending.
    pub(crate) fn html(&self, stem: &str, controls: &Controls<'_>) -> String {
        match self.shown {
            Shown::Nothing => String::new(),
            Shown::Whole | Shown::First(_) => self.figure(&self.title, "", &self.rows, 0, stem),
            Shown::ByChoice => {
                let part = |rows: &[Vec<Value>]| {
                    let option = text(&rows[0][0]);
                    let Some(place) = controls.place_of(&option) else {
                        return self.figure(&self.title, "", rows, 1, stem);
                    };
                    let attributes =
                        format!(" data-option=\"{place}\"{}", if place == 0 { "" } else { " hidden" });
                    self.figure(&format!("{}: {option}", self.title), &attributes, rows, 1, stem)
                };
                self.rows.chunk_by(|a, b| a[0] == b[0]).map(part).collect()
            }
        }
    }

    /// `rows`, from the column `first` on.
    fn figure(&self, title: &str, attributes: &str, rows: &[Vec<Value>], first: usize, stem: &str) -> String {
        let columns = Vec::from_iter((first..self.columns.len()).take(MAX_COLUMNS));
        let most = if let Shown::First(rows) = self.shown { rows } else { MAX_ROWS };
        let is_cut = rows.len() > most || self.columns.len() > first + MAX_COLUMNS;
        let rows = &rows[..rows.len().min(most)];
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
        let class = |&column: &usize| match (names.contains(&column), is_words(rows, column)) {
            (true, _) => (column, " class=\"name\""),
            (_, true) => (column, " class=\"words\""),
            _ => (column, ""),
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
