//! The end of a report: what was run, on what.

use crate::{Page, Table, grouped};
use serde_json::{Value, json};

use ca_study::Dataset;

/// The notes, the adjustments to the inputs, the `(name, record)` of each method, and the files read.
pub(super) fn inputs_and_settings<'a>(
    page: &mut Page,
    dataset: &Dataset,
    seed: impl Into<Option<u64>>,
    notes: impl IntoIterator<Item = impl ToString>,
    methods: impl IntoIterator<Item = (&'a str, &'a ca_core::Method)>,
) {
    let grid = dataset.history.grid();
    let [width, height] = grid.cell_size().map(|size| grouped(size, 1));
    let years: Vec<_> = dataset.history.years().iter().map(ToString::to_string).collect();
    page.section("Inputs and settings")
        .notes("Notes", notes.into_iter().map(|note| note.to_string()))
        .notes("Adjustments to the inputs", &dataset.sources.adjustments);
    page.settings(
        "Run",
        [
            ("landca", env!("CARGO_PKG_VERSION").to_owned()),
            ("seed", seed.into().map_or("none".to_owned(), |seed| seed.to_string())),
            ("device", dataset.sources.device.clone().unwrap_or_else(|| "not recorded".to_owned())),
            ("rows × columns", format!("{} × {}", grid.rows(), grid.cols())),
            ("cell size", format!("{width} × {height} m")),
            ("maps", years.join(", ")),
        ],
    );
    for (name, method) in methods {
        let record = json!(method);
        let mut settings = flattened("", &record["model"]);
        settings.extend(flattened("automaton", &record["automaton"]));
        page.settings(&format!("Settings of {name}"), settings);
    }
    if dataset.sources.inputs.is_empty() {
        return;
    }
    page.settings("Settings in the study file", flattened("", &dataset.sources.settings));

    let mut files = Table::new(
        "Input files",
        "Every file that was read. `run.json` has their full checksums.",
        ["file", "start of SHA-256"],
    );
    for input in &dataset.sources.inputs {
        files.row([input.path.as_str().into(), input.sha256.chars().take(16).collect::<String>().into()]);
    }
    page.table(files);
}

/// Nested settings as dotted names and plain words.
fn flattened(name: &str, value: &Value) -> Vec<(String, String)> {
    let within = |key: &str| match (name, key) {
        ("", "settings") => String::new(),
        ("", _) => key.to_owned(),
        _ => format!("{name}.{key}"),
    };
    match value {
        Value::Object(members) => {
            members.iter().flat_map(|(key, value)| flattened(&within(key), value)).collect()
        }
        Value::Array(items) if items.iter().any(has_members) => (1..)
            .zip(items)
            .flat_map(|(number, item)| flattened(&within(&number.to_string()), item))
            .collect(),
        Value::Null => Vec::new(),
        _ => vec![(name.to_owned(), in_words(value))],
    }
}

fn has_members(value: &Value) -> bool {
    value.is_object() || value.as_array().is_some_and(|items| items.iter().any(has_members))
}

fn in_words(value: &Value) -> String {
    match value {
        Value::Null | Value::Object(_) => "none".to_owned(),
        Value::Bool(truth) => if *truth { "yes" } else { "no" }.to_owned(),
        Value::String(text) => text.clone(),
        // Seven digits read better than seventeen, which `run.json` keeps.
        Value::Number(number) if number.is_f64() => (number.as_f64().unwrap_or(f64::NAN) as f32).to_string(),
        Value::Number(number) => number.to_string(),
        Value::Array(items) if items.is_empty() => "none".to_owned(),
        Value::Array(items) => {
            let separator = if items.iter().any(Value::is_array) { "; " } else { ", " };
            Vec::from_iter(items.iter().map(in_words)).join(separator)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_have_no_brackets_or_quotes() {
        let settings =
            json!({ "allow": [["farm", "town"], [1, 2]], "areas": [{ "outside": true }], "lift": [] });
        let expected = [("allow", "farm, town; 1, 2"), ("areas.1.outside", "yes"), ("lift", "none")];
        assert_eq!(flattened("", &settings), expected.map(|(name, text)| (name.to_owned(), text.to_owned())));
    }
}
