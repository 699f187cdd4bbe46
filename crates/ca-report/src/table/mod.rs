//! Tables, for the page, as CSV and as a workbook.

mod html;
mod workbook;

pub(crate) use workbook::workbook;

/// One cell of a [`Table`]. Strings and counts convert into it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// Text, which is never read as markup or a formula.
    Text(String),
    /// A number, and the decimals that the page shows. CSV gets them all.
    Number(f64, u8),
    /// A year, which has no comma on the page.
    Year(ca_core::Year),
    /// Undefined: a dash on the page, and empty in CSV.
    Missing,
}

impl Value {
    /// A number, or [`Value::Missing`] if it is `None` or not finite.
    pub fn number(value: impl Into<Option<f64>>, decimals: u8) -> Self {
        value
            .into()
            .filter(|value| value.is_finite())
            .map_or(Self::Missing, |value| Self::Number(value, decimals))
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<u64> for Value {
    fn from(count: u64) -> Self {
        Self::Number(count as f64, 0)
    }
}

/// A table with a sentence on how to read it.
///
/// Its CSV is UTF-8 with a byte-order mark, which Excel needs to show Chinese names. Text that a spreadsheet would
/// take for a formula gets an apostrophe in front.
///
/// ```
/// use ca_report::{Page, Table, Value};
///
/// let mut table = Table::new("Land taken", "Less is better.", ["class", "hectares"]);
/// table.row(["=farm".into(), Value::number(-12.5, 0)]);
/// let files = Page::new("Plan", "").table(table).render();
/// assert_eq!(files[1].text, "\u{feff}class,hectares\n'=farm,-12.5\n");
/// ```
#[derive(Clone, Debug)]
pub struct Table {
    pub(crate) title: String,
    caption: String,
    columns: Vec<String>,
    rows: Vec<Vec<Value>>,
    shown: Shown,
}

/// How much of a table the page has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shown {
    Whole,
    /// The rows whose first cell is the option that the page's menu has.
    ByChoice,
    /// Of those, the rows whose second cell is the latest year that is not after the page's date.
    ByChoiceAndYear,
    /// So many rows, of a table that is mainly for other programs.
    First(usize),
    /// It is only in the files.
    Nothing,
}

impl Table {
    /// A table with no rows yet.
    pub fn new(
        title: impl Into<String>,
        how_to_read: impl Into<String>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let columns = columns.into_iter().map(Into::into).collect();
        Self {
            title: title.into(),
            caption: how_to_read.into(),
            columns,
            rows: Vec::new(),
            shown: Shown::Whole,
        }
    }

    pub(crate) fn showing(self, shown: Shown) -> Self {
        Self { shown, ..self }
    }

    /// Adds a row, cut or padded with [`Value::Missing`] to the number of columns.
    pub fn row(&mut self, values: impl IntoIterator<Item = Value>) -> &mut Self {
        let padded = values.into_iter().chain(std::iter::repeat(Value::Missing));
        self.rows.push(padded.take(self.columns.len()).collect());
        self
    }

    /// With one more column for each `(name, value)` of `labels` that is not a column already.
    pub(crate) fn csv(&self, labels: &[(String, String)]) -> String {
        let labels = Vec::from_iter(labels.iter().filter(|(name, _)| !self.columns.contains(name)));
        let field = |value: &Value| match value {
            Value::Text(text) => inert(text),
            Value::Number(number, _) => number.to_string(),
            Value::Year(year) => year.to_string(),
            Value::Missing => String::new(),
        };
        let header = self.columns.iter().chain(labels.iter().map(|label| &label.0)).map(|name| inert(name));
        let rows =
            self.rows.iter().map(|row| row.iter().map(field).chain(labels.iter().map(|own| inert(&own.1))));
        let mut writer = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
        for record in [header.collect::<Vec<_>>()].into_iter().chain(rows.map(Iterator::collect)) {
            writer.write_record(record).expect("rows are of one length, and go to memory");
        }
        String::from_utf8_lossy(&writer.into_inner().expect("writing to memory cannot fail")).into_owned()
    }
}

/// Text that no spreadsheet takes for a formula, even one that splits lines at semicolons or tabs.
fn inert(text: &str) -> String {
    let guarded = |part: &str| {
        let is_formula = part
            .trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@']);
        if is_formula { format!("'{part}") } else { part.to_owned() }
    };
    text.split_inclusive([';', '\t', '\r', '\n']).map(guarded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_in_csv_and_labels_become_columns() {
        let mut table = Table::new("", "", ["@name", "area"]);
        table.row([" =1+1".into(), Value::number(f64::NAN, 1)]).row(["耕地, \"a\";-b".into()]);
        let expected =
            "\u{feff}'@name,area,protocol\n' =1+1,,in-sample\n\"耕地, \"\"a\"\";'-b\",,in-sample\n";
        assert_eq!(table.csv(&[("protocol".into(), "in-sample".into())]), expected);
    }

    #[test]
    fn a_label_does_not_repeat_a_column() {
        let mut table = Table::new("", "", ["model"]);
        table.row(["null: random".into()]);
        let labels = [("model".into(), "auto".into()), ("seed".into(), "1".into())];
        assert_eq!(table.csv(&labels), "\u{feff}model,seed\nnull: random,1\n");
    }
}
