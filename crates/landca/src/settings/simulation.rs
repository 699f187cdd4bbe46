//! The `[simulation]` table.

use ca_core::{Legend, Role, Scope, Year};

use super::automaton;
use crate::StudyError;
use crate::study::section::{Section, labels};

pub(crate) struct Simulation {
    pub(super) section: Section,
    pub(crate) scope: Option<Scope>,
    pub(crate) allow: Option<Vec<(u8, u8)>>,
    pub(crate) calibrate_from: Option<Year>,
}

impl Simulation {
    pub(super) fn parse(section: Section, legend: &Legend) -> Result<Self, StudyError> {
        section.allow(&[&["scope", "allow", "calibrate_from"], automaton::KEYS])?;
        automaton::adjust(Default::default(), &section, legend)?;
        Ok(Self {
            scope: section.choice("scope", &[("urban", Scope::Urban), ("all", Scope::All)])?,
            allow: class_pairs(&section, "allow", legend)?,
            calibrate_from: section.year("calibrate_from")?,

            section,
        })
    }
}

/// The `(from, to)` pairs of class indices that `key` lists.
pub(super) fn class_pairs(
    section: &Section,
    key: &str,
    legend: &Legend,
) -> Result<Option<Vec<(u8, u8)>>, StudyError> {
    let pairs = section.parse(key, "a list of pairs, such as [[\"forest\", \"farmland\"]]", |value| {
        value
            .as_array()?
            .iter()
            .map(|pair| <[String; 2]>::try_from(labels(pair)?).ok())
            .collect::<Option<Vec<_>>>()
    })?;
    pairs
        .map(|pairs| {
            let mut allowed = Vec::new();
            for [from, to] in &pairs {
                let (from, to) = (classes(from, legend, section)?, classes(to, legend, section)?);
                allowed.extend(from.iter().flat_map(|&from| to.iter().map(move |&to| (from, to))));
            }
            Ok(allowed)
        })
        .transpose()
}

/// The class indices that `label` stands for. `urban` is all urban classes, even if one of them has that name. Any other
/// label is a name, or else a code.
pub(crate) fn classes(label: &str, legend: &Legend, section: &Section) -> Result<Vec<u8>, StudyError> {
    let names = || legend.classes().iter().map(|class| class.name.as_str());
    let named: Vec<u8> = (0..=u8::MAX)
        .zip(names())
        .filter(|(_, name)| ca_io::label(name).to_lowercase() == label.to_lowercase())
        .map(|(index, _)| index)
        .collect();
    let urban = legend.classes_of(Role::Urban);
    if label.eq_ignore_ascii_case("urban") && !urban.is_empty() {
        return match named.into_iter().find(|&index| !urban.contains(index)) {
            None => Ok(urban.iter().collect()),
            Some(index) => Err(section.invalid(format!(
                "`{label}` could mean the classes whose role is urban, or class {}, which has that name and another \
                 role; give it that role or another name, or use codes",
                legend.classes()[usize::from(index)].code
            ))),
        };
    }
    let found = if named.is_empty() {
        label.parse().ok().and_then(|code| legend.index_of(code)).map(|index| vec![index])
    } else {
        Some(named)
    };
    found.ok_or_else(|| {
        section.invalid(format!("there is no class `{label}`; {}", ca_core::suggest_name(label, names())))
    })
}

#[cfg(test)]
mod tests {
    use ca_core::Class;

    use super::*;

    #[test]
    fn urban_is_every_urban_class_unless_other_land_has_that_name() {
        let section = Section { name: "[simulation]".into(), table: toml::Table::new() };
        let resolve = |label, roles: [Role; 2]| {
            let legend = Legend::new([Class::new(7, "Urban", roles[0]), Class::new(9, "yards", roles[1])]);
            classes(label, &legend.unwrap(), &section)
        };
        assert_eq!(resolve("urban", [Role::Urban; 2]).unwrap(), [0, 1]);
        assert_eq!(resolve("7", [Role::Urban; 2]).unwrap(), [0]);
        assert_eq!(resolve("urban", [Role::Open; 2]).unwrap(), [0]);
        let message = resolve("urban", [Role::Open, Role::Urban]).unwrap_err().to_string();
        assert!(message.contains("or class 7, which has that name"), "{message}");
    }
}
