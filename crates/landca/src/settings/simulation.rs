//! The `[simulation]` table.

use ca_core::{Legend, Scope, Year};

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

/// The indices of the classes with this name, or else of all urban classes for `urban`, or else of the one with this code.
pub(crate) fn classes(label: &str, legend: &Legend, section: &Section) -> Result<Vec<u8>, StudyError> {
    let names = || legend.classes().iter().map(|class| class.name.as_str());
    let named: Vec<u8> = (0..=u8::MAX)
        .zip(names())
        .filter(|(_, name)| ca_io::label(name).to_lowercase() == label.to_lowercase())
        .map(|(index, _)| index)
        .collect();
    let named = if named.is_empty() && label.eq_ignore_ascii_case("urban") {
        legend.classes_of(ca_core::Role::Urban).iter().collect()
    } else {
        named
    };
    let found = if named.is_empty() {
        label.parse().ok().and_then(|code| legend.index_of(code)).map(|index| vec![index])
    } else {
        Some(named)
    };
    found.ok_or_else(|| {
        section.invalid(format!("there is no class `{label}`; {}", ca_core::suggest_name(label, names())))
    })
}
