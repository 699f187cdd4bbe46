//! The keys that change a model's rule, allocator and steps.

use ca_core::{AllocatorKind, AutomatonSettings, Legend, Neighbourhood, Rule};
use toml::Value;

use super::classes;
use crate::StudyError;
use crate::study::section::{Section, number};

pub(super) const KEYS: &[&str] = &[
    "rule",
    "allocator",
    "neighbourhood",
    "floor",
    "k",
    "threshold",
    "top_up",
    "cap",
    "patch_size",
    "outlying",
    "steps",
    "costs",
    "weights",
];

const RULES: [(&str, Rule); 7] = [
    ("plain", Rule::Plain),
    ("mscnn", Rule::Mscnn),
    ("deep-ca", Rule::DeepCa),
    ("cnn", Rule::Cnn),
    ("ann", Rule::Ann),
    ("bp", Rule::Ann),
    ("ga-bp", Rule::Ann),
];

const ALLOCATORS: [(&str, AllocatorKind); 4] = [
    ("ranked", AllocatorKind::Ranked),
    ("threshold", AllocatorKind::Threshold),
    ("roulette", AllocatorKind::Roulette),
    ("patches", AllocatorKind::Patches),
];

/// `base` with the changes that `section` asks for.
pub(super) fn adjust(
    base: AutomatonSettings,
    section: &Section,
    legend: &Legend,
) -> Result<AutomatonSettings, StudyError> {
    let base = section.choice("rule", &RULES)?.map_or(base, AutomatonSettings::from);
    let is_none = |value: &Value| value.as_str().is_some_and(|text| text.eq_ignore_ascii_case("none"));
    let shapes = "the odd side of a window from 3 to 1001, `{ moore = 3 }`, `{ von-neumann = 2 }`, `{ rings = [3, 2, 1] }` or \"none\"";
    let neighbourhood = section.parse("neighbourhood", shapes, |value| match value {
        _ if is_none(value) => Some(None),
        Value::Integer(side) if side % 2 == 1 => Neighbourhood::moore(*side as usize / 2).ok().map(Some),
        Value::String(name) if name.eq_ignore_ascii_case("moore") => Neighbourhood::moore(1).ok().map(Some),
        Value::String(name) if name.eq_ignore_ascii_case("von-neumann") => {
            Neighbourhood::von_neumann(1).ok().map(Some)
        }
        _ => value.clone().try_into().ok().map(Some),
    })?;
    let k = section.parse("k", "a number or \"none\"", |value| {
        if is_none(value) { Some(None) } else { number(value).map(Some) }
    })?;
    let (weights, costs) = (weights(section, legend)?, costs(section, legend)?);
    let adjusted = AutomatonSettings {
        neighbourhood: neighbourhood.unwrap_or(base.neighbourhood),
        floor: section.parse("floor", "a number", number)?.or(base.floor),
        k: k.unwrap_or(base.k),
        allocator: section.choice("allocator", &ALLOCATORS)?.unwrap_or(base.allocator),
        threshold: section.parse("threshold", "a number", number)?.or(base.threshold),
        top_up: section.get("top_up", "true or false")?.or(base.top_up),
        cap: section.get("cap", "true or false")?.or(base.cap),
        patch_size: section.parse("patch_size", "a number", number)?.or(base.patch_size),
        outlying: section.parse("outlying", "a number", number)?.or(base.outlying),
        steps: match section.table.get("steps") {
            Some(value) if is_none(value) => None,
            _ => section.get("steps", "a whole number or \"none\"")?.or(base.steps),
        },
        costs: costs.unwrap_or(base.costs),
        weights: weights.unwrap_or(base.weights),
        ..base
    };
    adjusted.check().map_err(|error| section.invalid(error))?;
    Ok(adjusted)
}

/// Numbers as `(from, to, number)`, by class index.
type ByTransition = Vec<(u8, u8, f64)>;

pub(super) fn weights(section: &Section, legend: &Legend) -> Result<Option<Vec<(u8, f64)>>, StudyError> {
    let named = section.parse("weights", "a table such as { urban = 1, forest = 0.2 }", by_name)?;
    named.map(|named| by_index(&named, section, legend)).transpose()
}

pub(super) fn costs(section: &Section, legend: &Legend) -> Result<Option<ByTransition>, StudyError> {
    by_transition(section, "costs", "a table such as { forest = { urban = 0.8 } }", legend)
}

/// The numbers of a table of tables by class.
pub(super) fn by_transition(
    section: &Section,
    key: &str,
    expected: &str,
    legend: &Legend,
) -> Result<Option<ByTransition>, StudyError> {
    let by_pair = |value: &Value| {
        value
            .as_table()?
            .iter()
            .map(|(from, row)| Some((from.clone(), by_name(row)?)))
            .collect::<Option<Vec<_>>>()
    };
    let Some(rows) = section.parse(key, expected, by_pair)? else { return Ok(None) };
    let mut numbers = Vec::new();
    for (from, row) in rows {
        let row = by_index(&row, section, legend)?;
        for from in classes(&from, legend, section)? {
            numbers.extend(row.iter().map(|&(to, number)| (from, to, number)));
        }
    }
    Ok(Some(numbers))
}

fn by_name(value: &Value) -> Option<Vec<(String, f64)>> {
    value.as_table()?.iter().map(|(class, value)| Some((class.clone(), number(value)?))).collect()
}

fn by_index(
    named: &[(String, f64)],
    section: &Section,
    legend: &Legend,
) -> Result<Vec<(u8, f64)>, StudyError> {
    let each = named.iter().map(|(name, value)| {
        Ok(Vec::from_iter(classes(name, legend, section)?.into_iter().map(|class| (class, *value))))
    });
    Ok(each.collect::<Result<Vec<_>, StudyError>>()?.concat())
}
