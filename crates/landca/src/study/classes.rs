//! The `[classes]` table, and the keys `legend` and `nodata`.

use std::collections::BTreeMap;

use ca_core::{Class, Legend, NODATA, Role, Year, class_totals};
use ca_io::Product;
use ndarray::ArcArray2;
use toml::{Table, Value};

use super::class_values::Amounts;
use super::error::{Problems, Result, StudyError, Within};
use super::section::{Section, labels};

pub(super) const ROLES: [(&str, Role); 4] =
    [("urban", Role::Urban), ("water", Role::Water), ("fixed", Role::Fixed), ("open", Role::Open)];

/// What the codes in the maps stand for.
pub(super) struct Classes {
    pub(super) legend: Legend,
    /// The codes that are nodata.
    pub(super) nodata: Vec<i64>,
    /// The codes under `[classes]`. The others are a product's.
    listed: Vec<i64>,
    pub(super) amounts: Amounts,
}

impl Classes {
    pub(super) fn parse(top: &Section, problems: &mut Problems) -> Option<Self> {
        let mut nodata = problems.keep(parse_nodata(top)).unwrap_or_default();
        let product =
            problems.keep(top.choice("legend", &Product::ALL.map(|product| (product.name(), product))))?;
        let table: Table = problems.keep(top.get("classes", "a table headed [classes]"))?.unwrap_or_default();
        if table.is_empty() && product.is_none() {
            problems.add(
                top.invalid("there are no classes; under [classes] add a line such as `1 = \"farmland\"`"),
            );
            return None;
        }
        let published = product.into_iter().flat_map(|product| Vec::from(product.legend()));
        let mut published: BTreeMap<_, _> = published.map(|class| (class.code, class)).collect();
        let mut amounts = Amounts::default();
        let classes: Vec<_> = table
            .iter()
            .map(|(code, value)| problems.keep(class(code, value, &published, &mut amounts)))
            .collect();
        let classes: Vec<_> = classes.into_iter().collect::<Option<_>>()?;
        let listed: Vec<_> = classes.iter().map(|class| class.code).collect();
        if let Some(code) = nodata.iter().find(|code| listed.contains(code)) {
            problems.add(top.invalid(format!("{code} is both `nodata` and a class; remove one of the two")));
        }
        nodata.extend(product.into_iter().flat_map(Product::nodata));
        published.retain(|code, _| !listed.contains(code) && !nodata.contains(code));
        let legend = problems
            .keep(Legend::new(classes.into_iter().chain(published.into_values())).within("[classes]"))?;
        Some(Self { legend, nodata, listed, amounts })
    }

    /// The legend without the product's classes that no map has. `maps` are renumbered to suit it.
    pub(super) fn into_legend(self, maps: &mut [(Year, ArcArray2<u8>)]) -> Legend {
        let classes = self.legend.classes();
        if classes.len() == self.listed.len() {
            return self.legend;
        }
        let totals: Vec<_> = maps.iter().map(|(_, map)| class_totals(map.view(), &self.legend)).collect();
        let is_used = |&(index, class): &(usize, &Class)| {
            self.listed.contains(&class.code) || totals.iter().any(|cells| cells[index] > 0)
        };
        let used = classes.iter().enumerate().filter(is_used).map(|(_, class)| class.clone());
        let Ok(legend) = Legend::new(used) else { return self.legend };
        let indices: Vec<_> =
            classes.iter().map(|class| legend.index_of(class.code).unwrap_or(NODATA)).collect();
        for (_, map) in maps {
            map.mapv_inplace(|old| indices.get(usize::from(old)).copied().unwrap_or(NODATA));
        }
        legend
    }
}

/// Whether a class's name says that its cells are not mapped.
pub(super) fn means_nodata(name: &str) -> bool {
    let name = name.to_lowercase().replace([' ', '_', '-'], "");
    ["nodata", "background", "outside", "unclassified", "notobserved", "missing", "cloud", "clouds"]
        .contains(&name.as_str())
}

fn parse_nodata(top: &Section) -> Result<Vec<i64>> {
    // NaN and the largest floats are nodata in any map, so naming them changes nothing.
    let codes = |value: &Value| {
        let numbers: Option<Vec<f64>> = labels(value)?.iter().map(|text| text.parse().ok()).collect();
        let finite = numbers?.into_iter().filter(|number| number.abs() < 3e38);
        finite.map(|number| (number.fract() == 0.0).then_some(number as i64)).collect()
    };
    Ok(top.parse("nodata", "a whole number, or a list of them", codes)?.unwrap_or_default())
}

/// One line of `[classes]`, which takes what it does not set from the `published` class with its code.
fn class(
    code: &str,
    value: &Value,
    published: &BTreeMap<i64, Class>,
    amounts: &mut Amounts,
) -> Result<Class> {
    let code: i64 = code.trim().parse().map_err(|_| {
        let problem =
            format!("`{code}` is not a whole number; write `code = \"name\"`, and put other keys above it");
        StudyError::invalid("[classes]", problem)
    })?;
    let section = Section::new(format!("class {code}"), value, "name")?;
    section.allow(&[&["name", "role", "colour"], Amounts::KEYS])?;
    amounts.read(code, &section)?;
    let mut class =
        published.get(&code).cloned().unwrap_or_else(|| Class::new(code, code.to_string(), Role::Open));
    class.name = section.text("name")?.unwrap_or(class.name);
    class.role = section.choice("role", &ROLES)?.unwrap_or(class.role);
    class.colour =
        section.parse("colour", "\"#rrggbb\", or three numbers from 0 to 255", colour)?.or(class.colour);
    Ok(class)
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
