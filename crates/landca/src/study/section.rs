//! One table of a study file, read key by key.

use ca_core::Year;
use serde::de::DeserializeOwned;
use toml::{Table, Value};

use super::error::{Problems, Result, StudyError};

/// A table, with the name that messages call it by.
#[derive(Clone, Debug)]
pub(crate) struct Section {
    pub(crate) name: String,
    pub(crate) table: Table,
}

impl Section {
    /// A table, or a text or list that stands for a table with only the key `shorthand`.
    pub(crate) fn new(name: String, value: &Value, shorthand: &str) -> Result<Self> {
        match value {
            Value::Table(table) => Ok(Self { name, table: table.clone() }),
            Value::String(_) | Value::Array(_) => {
                Ok(Self { name, table: Table::from_iter([(shorthand.to_owned(), value.clone())]) })
            }
            _ => Err(StudyError::invalid(
                &name,
                format!("{value} must be a {shorthand} in quotes, or a table"),
            )),
        }
    }

    pub(crate) fn invalid(&self, problem: impl std::fmt::Display) -> StudyError {
        StudyError::invalid(&self.name, problem)
    }

    /// Refuses every key that is in none of the lists.
    pub(crate) fn allow(&self, lists: &[&[&str]]) -> Result<()> {
        let known = lists.concat();
        let unknown = self.table.keys().filter(|key| !known.contains(&key.as_str()));
        let problem = |key: &String| StudyError::UnknownKey {
            section: self.name.clone(),
            key: key.clone(),
            remedy: ca_core::suggest_name(key, known.iter().copied()),
        };
        Problems(unknown.map(problem).collect()).into_result()
    }

    /// The value of `key`, if it is set. `expected` completes "must be". A number or truth may be in quotes.
    pub(crate) fn get<T: DeserializeOwned>(&self, key: &str, expected: &str) -> Result<Option<T>> {
        let unquoted = |value: &Value| value.as_str()?.trim().parse::<Value>().ok()?.try_into().ok();
        self.parse(key, expected, |value| value.clone().try_into().ok().or_else(|| unquoted(value)))
    }

    /// As [`Section::get`], for a value that `parse` accepts.
    pub(crate) fn parse<T>(
        &self,
        key: &str,
        expected: &str,
        parse: impl Fn(&Value) -> Option<T>,
    ) -> Result<Option<T>> {
        let refuse = |value| self.invalid(format!("`{key}` is {value}, but must be {expected}"));
        self.table.get(key).map(|value| parse(value).ok_or_else(|| refuse(value))).transpose()
    }

    pub(crate) fn text(&self, key: &str) -> Result<Option<String>> {
        self.get(key, "a text in quotes")
    }

    pub(crate) fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.get(key, "true or false")?.unwrap_or(false))
    }

    pub(crate) fn year(&self, key: &str) -> Result<Option<Year>> {
        self.parse(key, "a year, such as 2010", |value| year(&label(value)?))
    }

    pub(crate) fn metres(&self, key: &str) -> Result<Option<f64>> {
        let positive = |value: &Value| number(value).filter(|metres| metres.is_finite() && *metres > 0.0);
        self.parse(key, "a positive number of metres", positive)
    }

    /// The option that `key` names, in any case.
    pub(crate) fn choice<T: Copy>(&self, key: &str, options: &[(&str, T)]) -> Result<Option<T>> {
        let names: Vec<_> = options.iter().map(|(name, _)| format!("\"{name}\"")).collect();
        self.parse(key, &format!("one of {}", names.join(", ")), |value| {
            let word = value.as_str()?.trim();
            options.iter().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|&(_, option)| option)
        })
    }

    /// The tables of a list written `[[key]]`, each called `noun` and its name, file or place.
    pub(crate) fn list(&self, key: &str, noun: &str) -> Result<Vec<Self>> {
        let tables: Option<Vec<Table>> =
            self.get(key, &format!("a list of tables, each headed [[{key}]]"))?;
        let section = |(number, table): (usize, Table)| {
            let name = ["name", "file"].iter().find_map(|key| table.get(*key)?.as_str());
            Self { name: name.map_or(format!("{noun} {number}"), |name| format!("{noun} `{name}`")), table }
        };
        Ok((1..).zip(tables.unwrap_or_default()).map(section).collect())
    }
}

pub(crate) fn year(text: &str) -> Option<Year> {
    text.trim().parse().ok().filter(|year| (0..=9999).contains(year))
}

/// A number, bare or in quotes.
pub(crate) fn number(value: &Value) -> Option<f64> {
    label(value)?.parse().ok()
}

/// A text, number or truth as a [label](ca_io::label).
fn label(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(ca_io::label(text)),
        Value::Float(number) => Some(number.to_string()),
        Value::Integer(_) | Value::Boolean(_) => Some(value.to_string()),
        _ => None,
    }
}

/// One label, or a list of at least one.
pub(crate) fn labels(value: &Value) -> Option<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().map(label).collect::<Option<Vec<_>>>().filter(|labels| !labels.is_empty())
}

/// As [`labels`], with texts as they are written, since `"0201"` and `"201"` may be two codes.
pub(crate) fn codes(value: &Value) -> Option<Vec<String>> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let written =
        |(item, label): (&Value, String)| item.as_str().map_or(label, |text| text.trim().to_owned());
    Some(items.iter().zip(labels(value)?).map(written).collect())
}
