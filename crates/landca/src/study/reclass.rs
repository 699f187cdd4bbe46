//! A map's `reclass` key: the study's code for values and ranges of values in the file.

use std::ops::RangeInclusive;

use ca_io::{Raster, match_labels};
use toml::Value;

use super::error::Result;
use super::layers::is_value;
use super::section::{Section, codes};

#[derive(Clone, Default)]
pub(super) struct Reclass {
    /// Each value as it is written, with its code.
    values: Vec<(String, i64)>,
    /// Those of `values` that are numbers.
    numbers: Vec<(f64, i64)>,
    /// Rising. An end that two share belongs to the higher.
    ranges: Vec<(RangeInclusive<f64>, i64)>,
}

impl Reclass {
    pub(super) fn parse(section: &Section) -> Result<Self> {
        let groups = |value: &Value| -> Option<Vec<(i64, Vec<String>)>> {
            value
                .as_table()?
                .iter()
                .map(|(code, members)| Some((code.parse().ok()?, codes(members)?)))
                .collect()
        };
        let expected =
            "a table of class codes, each with the file's values or ranges: { 1 = [11, \"21..24\"] }";
        let mut reclass = Self::default();
        for (code, members) in section.parse("reclass", expected, groups)?.unwrap_or_default() {
            for member in members {
                if let Some(range) = range(&member) {
                    if range.is_empty() {
                        return Err(
                            section.invalid(format!("`reclass` has \"{member}\"; put the lower end first"))
                        );
                    }
                    reclass.ranges.push((range, code));
                } else if reclass.values.iter().any(|(known, _)| *known == member) {
                    return Err(section.invalid(format!("`reclass` lists {member} twice; give it one class")));
                } else {
                    reclass.numbers.extend(member.parse().ok().map(|number| (number, code)));
                    reclass.values.push((member, code));
                }
            }
        }
        reclass.ranges.sort_by(|a, b| a.0.start().total_cmp(b.0.start()));
        match reclass.ranges.array_windows().find(|[(lower, _), (higher, _)]| lower.end() > higher.start()) {
            Some([(lower, _), (higher, _)]) => Err(section.invalid(format!(
                "two ranges in `reclass` overlap from {} to {}; give each value one class",
                higher.start(),
                lower.end().min(*higher.end())
            ))),
            None => Ok(reclass),
        }
    }

    /// Whether some value becomes `code`.
    pub(super) fn gives(&self, code: i64) -> bool {
        self.values.iter().any(|value| value.1 == code) || self.ranges.iter().any(|range| range.1 == code)
    }

    /// The code of a value that is listed by itself.
    pub(super) fn listed(&self, value: f64) -> Option<i64> {
        self.numbers.iter().find(|&&(listed, _)| is_value(value, listed)).map(|&(_, code)| code)
    }

    /// The code of a value that is listed, or else of its range.
    pub(super) fn code(&self, value: f64) -> Option<i64> {
        self.listed(value).or_else(|| self.in_range(value))
    }

    fn in_range(&self, value: f64) -> Option<i64> {
        let holds = |range: &RangeInclusive<f64>| {
            range.contains(&value) || is_value(value, *range.start()) || is_value(value, *range.end())
        };
        self.ranges.iter().rfind(|(range, _)| holds(range)).map(|&(_, code)| code)
    }

    /// The code of each of a field's distinct values.
    pub(super) fn codes(&self, values: &[&str]) -> Vec<Option<i64>> {
        let listed = match_labels(values, &Vec::from_iter(self.values.iter().map(|(value, _)| value)));
        let code = |(value, listed): (&&str, Option<usize>)| {
            listed.map(|index| self.values[index].1).or_else(|| self.in_range(value.parse().ok()?))
        };
        values.iter().zip(listed).map(code).collect()
    }

    /// Values are replaced before any resampling, so that merged codes vote together. Others stay as they are.
    pub(super) fn apply(&self, raster: Raster) -> Raster {
        if self.numbers.is_empty() && self.ranges.is_empty() {
            return raster;
        }
        let reclass = self.clone();
        raster.map(move |value| reclass.code(value).map_or(value, |code| code as f64))
    }
}

/// Reads `21..24`, `..0.2` or `0.2..`.
fn range(text: &str) -> Option<RangeInclusive<f64>> {
    let (low, high) = text.split_once("..").filter(|_| text != "..")?;
    let end =
        |text: &str, open: f64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    Some(end(low, f64::NEG_INFINITY)?..=end(high, f64::INFINITY)?)
}
