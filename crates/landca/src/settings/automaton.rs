//! The keys that change a model's rule, allocator and steps.

use ca_core::Neighbourhood;
use ca_models::{AllocatorKind, Recipe, Rule};
use toml::Value;

use crate::StudyError;
use crate::study::section::{Section, number};

pub(super) const KEYS: &[&str] =
    &["rule", "allocator", "neighbourhood", "floor", "k", "threshold", "top_up", "steps"];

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

/// `recipe` with the changes that `section` asks for.
pub(super) fn adjust(recipe: Recipe, section: &Section) -> Result<Recipe, StudyError> {
    let recipe = section.choice("rule", &RULES)?.map_or(recipe, Recipe::from);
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
    let adjusted = Recipe {
        neighbourhood: neighbourhood.unwrap_or(recipe.neighbourhood),
        floor: section.parse("floor", "a number", number)?.unwrap_or(recipe.floor),
        k: k.unwrap_or(recipe.k),
        allocator: section.choice("allocator", &ALLOCATORS)?.unwrap_or(recipe.allocator),
        threshold: section.parse("threshold", "a number", number)?.unwrap_or(recipe.threshold),
        top_up: section.get("top_up", "true or false")?.unwrap_or(recipe.top_up),
        steps: section.get("steps", "a whole number")?.unwrap_or(recipe.steps),
    };
    adjusted.check().map_err(|error| section.invalid(error))?;
    Ok(adjusted)
}
