//! The `[classes]` table.

use ca_core::{Class, Legend, Role};
use toml::{Table, Value};

use super::error::{Problems, Result, StudyError, Within};
use super::section::Section;

const ROLES: [(&str, Role); 4] =
    [("urban", Role::Urban), ("water", Role::Water), ("fixed", Role::Fixed), ("open", Role::Open)];

pub(super) fn parse(top: &Section) -> Result<Legend> {
    let table: Table = top.get("classes", "a table headed [classes]")?.unwrap_or_default();
    if table.is_empty() {
        return Err(
            top.invalid("there are no classes; under [classes] add a line such as `1 = \"farmland\"`")
        );
    }
    let mut problems = Problems::default();
    let classes: Vec<_> =
        table.iter().filter_map(|(code, value)| problems.keep(class(code, value))).collect();
    problems.into_result()?;
    Legend::new(classes).within("[classes]")
}

fn class(code: &str, value: &Value) -> Result<Class> {
    let code: i64 = code.trim().parse().map_err(|_| {
        let problem =
            format!("`{code}` is not a whole number; write `code = \"name\"`, and put other keys above it");
        StudyError::invalid("[classes]", problem)
    })?;
    let section = Section::new(format!("class {code}"), value, "name")?;
    section.allow(&[&["name", "role", "colour"]])?;
    Ok(Class {
        code,
        name: section.text("name")?.unwrap_or_else(|| code.to_string()),
        role: section.choice("role", &ROLES)?.unwrap_or_default(),
        colour: section.parse("colour", "\"#rrggbb\", or three numbers from 0 to 255", colour)?,
    })
}

fn colour(value: &Value) -> Option<[u8; 3]> {
    let Some(text) = value.as_str() else { return value.clone().try_into::<Vec<u8>>().ok()?.try_into().ok() };
    let digits: Option<Vec<_>> =
        text.trim().trim_start_matches('#').chars().map(|c| c.to_digit(16)).collect();
    match digits?[..] {
        [r, g, b] => Some([r, g, b].map(|digit| 17 * digit as u8)),
        [r1, r2, g1, g2, b1, b2] => {
            Some([(r1, r2), (g1, g2), (b1, b2)].map(|(high, low)| (16 * high + low) as u8))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_colour_is_hexadecimal_or_three_numbers() {
        for value in [Value::from("#FF8800"), "#f80".into(), vec![255, 136, 0].into()] {
            assert_eq!(colour(&value), Some([255, 136, 0]));
        }
        assert_eq!(
            [Value::from("red"), vec![256, 0, 0].into(), vec![1, 2, 3, 4].into()].map(|v| colour(&v)),
            [None; 3]
        );
    }
}
