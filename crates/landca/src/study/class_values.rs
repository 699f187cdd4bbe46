//! The keys `carbon` and `per_hectare` of a class.

use std::collections::BTreeMap;

use ca_core::Legend;
use toml::{Table, Value};

use super::error::Result;
use super::layers::Record;
use super::section::{Section, number};
use crate::ClassValues;

/// The pools of InVEST's carbon model.
const POOLS: &[&str] = &["above", "below", "soil", "dead"];
/// Past this, a stock might not be finite.
const MAX_AMOUNT: f64 = 1e15;

/// Amounts a hectare, by name and then by class code.
#[derive(Clone, Default)]
pub(super) struct Amounts(BTreeMap<String, BTreeMap<i64, f64>>);

impl Amounts {
    pub(super) const KEYS: &[&str] = &["carbon", "per_hectare"];

    /// Adds those that the `section` of a class gives.
    pub(super) fn read(&mut self, code: i64, section: &Section) -> Result<()> {
        let mut add = |name: &str, amount| self.0.entry(name.to_owned()).or_default().insert(code, amount);
        if let Some(tonnes) = carbon(section)? {
            add(ClassValues::CARBON, tonnes);
        }
        let table: Option<Table> = section.get("per_hectare", "a table such as { \"grain (t)\" = 6.2 }")?;
        let own =
            Section { name: format!("`per_hectare` of {}", section.name), table: table.unwrap_or_default() };
        for name in own.table.keys() {
            if name.trim().eq_ignore_ascii_case(ClassValues::CARBON) {
                return Err(own
                    .invalid("carbon has a key of its own; write `carbon = 120` beside the class's `name`"));
            }
            if let Some(amount) = own.parse(name, "a number between -1e15 and 1e15", amount)? {
                add(name.trim(), amount);
            }
        }
        Ok(())
    }

    /// Carbon first. A class with no amount has 0, and `record` warns of it.
    pub(super) fn into_values(self, legend: &Legend, record: &mut Record) -> Vec<ClassValues> {
        let mut values = Vec::new();
        for (name, amounts) in self.0 {
            let classes = legend.classes().iter();
            let lacking = classes.clone().filter(|class| !amounts.contains_key(&class.code));
            let lacking = Vec::from_iter(lacking.map(|class| format!("`{}`", class.name))).join(", ");
            if !lacking.is_empty() {
                let phrase = format!("is not given for {lacking}, and counts as 0 there");
                record.warn(format!("the amount of `{name}`"), &phrase);
            }
            let per_hectare = classes.map(|class| amounts.get(&class.code).copied().unwrap_or(0.0));
            values.push(ClassValues::new(name, per_hectare.collect()));
        }
        values.sort_by_key(|own| own.name != ClassValues::CARBON);
        values
    }
}

fn amount(value: &Value) -> Option<f64> {
    number(value).filter(|amount| amount.abs() <= MAX_AMOUNT)
}

/// One figure, or the sum of a table of pools.
fn carbon(section: &Section) -> Result<Option<f64>> {
    let tonnes = |section: &Section, key: &str| {
        section
            .parse(key, "tonnes a hectare, from 0 to 1e15", |value| amount(value).filter(|own| *own >= 0.0))
    };
    let Some(Value::Table(table)) = section.table.get("carbon") else { return tonnes(section, "carbon") };
    let pools = Section { name: format!("`carbon` of {}", section.name), table: table.clone() };
    pools.allow(&[POOLS])?;
    POOLS.iter().map(|pool| Ok(tonnes(&pools, pool)?.unwrap_or(0.0))).sum::<Result<f64>>().map(Some)
}
