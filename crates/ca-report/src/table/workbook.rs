//! All the tables of a page as an Excel workbook.

use std::collections::HashSet;

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::{Table, Value};
use crate::Page;

/// Excel's limits, less the row of headings. Lengths are in UTF-16 units, of which a letter takes one or two.
const MAX_ROWS: usize = 1_048_575;
const MAX_COLUMNS: usize = 16_384;
const MAX_TEXT: usize = 32_767;
const MAX_SHEET_NAME: usize = 31;

const CONTENTS: &str = "Contents";

/// A sheet of contents, then one for each table, which has the path of its CSV file less the ending.
pub(crate) fn workbook(page: &Page, tables: &[(&Table, String)]) -> Vec<u8> {
    // Excel keeps the name `History` for itself.
    let mut names = HashSet::from([CONTENTS.to_lowercase(), "history".to_owned()]);
    let names = Vec::from_iter(tables.iter().map(|(table, _)| sheet_name(&table.title, &mut names)));
    let mut contents = Table::new("", "", ["sheet", "table", "how to read it"]);
    for ((table, stem), name) in tables.iter().zip(&names) {
        let is_cut = table.rows.len() > MAX_ROWS || table.columns.len() > MAX_COLUMNS;
        let cut =
            if is_cut { format!(" Too large for a sheet; {stem}.csv has it all.") } else { String::new() };
        contents.row([
            name.as_str().into(),
            table.title.as_str().into(),
            (table.caption.replace('`', "") + &cut).into(),
        ]);
    }
    contents.row([]).row(["study".into(), page.title.as_str().into(), page.subtitle.as_str().into()]);
    for (name, value) in &page.labels {
        contents.row([name.as_str().into(), value.as_str().into()]);
    }

    let write = || {
        let mut workbook = Workbook::new();
        // With no clock in it, one run gives one file.
        workbook.set_properties(
            &DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(1980, 1, 1)?),
        );
        contents.fill(workbook.add_worksheet().set_name(CONTENTS)?)?;
        for ((table, _), name) in tables.iter().zip(&names) {
            table.fill(workbook.add_worksheet().set_name(name)?)?;
        }
        workbook.save_to_buffer()
    };
    write().expect("names, texts and sizes are within Excel's limits, and the file goes to memory")
}

/// `title` as Excel allows, and unlike any name that is `taken`, in any case.
fn sheet_name(title: &str, taken: &mut HashSet<String>) -> String {
    let title = title.replace(|letter: char| !letter.is_alphanumeric() && !"-,()".contains(letter), " ");
    let title = Vec::from_iter(title.split_whitespace()).join(" ");
    let title = if title.is_empty() { "Table" } else { &title };
    let numbered = |copy: usize| {
        let number = if copy == 1 { String::new() } else { format!(" {copy}") };
        cut(title, MAX_SHEET_NAME - number.len()).trim_end().to_owned() + &number
    };
    (1..).map(numbered).find(|name| taken.insert(name.to_lowercase())).expect("numbers go on")
}

/// The start of `text`, of at most `limit` UTF-16 units.
fn cut(text: &str, limit: usize) -> &str {
    let mut units = 0;
    let end = text.find(|letter: char| {
        units += letter.len_utf16();
        units > limit
    });
    &text[..end.unwrap_or(text.len())]
}

impl Table {
    /// Text is written as text, so a name that starts with `=` is not a formula and needs no apostrophe.
    fn fill(&self, sheet: &mut Worksheet) -> Result<(), XlsxError> {
        let bold = Format::new().set_bold();
        let with_decimals =
            |count: usize| format!("#,##0.{}", "0".repeat(count)).trim_end_matches('.').to_owned();
        let formats = Vec::from_iter((0..=9).map(|count| Format::new().set_num_format(with_decimals(count))));
        for (column, name) in (0..MAX_COLUMNS as u16).zip(&self.columns) {
            sheet.write_string_with_format(0, column, cut(name, MAX_TEXT), &bold)?;
        }
        for (row, values) in (1..=MAX_ROWS as u32).zip(&self.rows) {
            for (column, value) in (0..MAX_COLUMNS as u16).zip(values) {
                match value {
                    Value::Text(text) => sheet.write_string(row, column, cut(text, MAX_TEXT))?,
                    Value::Number(number, decimals) => sheet.write_number_with_format(
                        row,
                        column,
                        *number,
                        &formats[usize::from(*decimals).min(9)],
                    )?,
                    Value::Year(year) => sheet.write_number(row, column, *year)?,
                    Value::Missing => continue,
                };
            }
        }
        sheet.set_freeze_panes(1, 0)?.set_autofit_max_width(500).autofit();
        Ok(())
    }
}
