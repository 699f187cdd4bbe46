//! Which features of the map a model is given, beside the study's drivers.

use ca_core::{Cover, Feature, Legend, Mask, Role, Scope};
use serde::{Deserialize, Serialize};

pub(crate) const URBAN: Cover = Cover::Role(Role::Urban);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum InputSet {
    /// What the method's paper derives from the map, scaled as there.
    Paper,
    /// The land around the cell at several scales, scaled by rank.
    Context,
}

/// What cells can become.
pub(crate) fn targets(legend: &Legend, scope: Scope) -> Vec<Cover> {
    if scope == Scope::Urban { vec![URBAN] } else { classes(legend).collect() }
}

pub(crate) fn classes(legend: &Legend) -> impl Iterator<Item = Cover> + use<> {
    (0..legend.classes().len() as u8).map(Cover::Class)
}

/// The classes that are not targets.
pub(crate) fn others(legend: &Legend, scope: Scope) -> Vec<Cover> {
    let other = |(cover, class): (Cover, &ca_core::Class)| {
        (scope == Scope::Urban && class.role != Role::Urban).then_some(cover)
    };
    classes(legend).zip(legend.classes()).filter_map(other).collect()
}

/// Distance to urban land. In scope `All`, also the present class, without which no class could be told from
/// another.
pub(crate) fn distance_to_urban(legend: &Legend, scope: Scope) -> Vec<Feature> {
    let present = classes(legend).filter(|_| scope == Scope::All).map(|class| Feature::Cell(Mask::Is(class)));
    std::iter::once(Feature::Distance(Mask::Is(URBAN))).chain(present).collect()
}

/// For a model that sees one cell at a time.
pub(crate) fn cell_context(legend: &Legend, scope: Scope) -> Vec<Feature> {
    let mut features = Vec::new();
    for mask in targets(legend, scope).into_iter().map(Mask::Is) {
        features.extend([
            Feature::Cell(mask),
            Feature::Sides(mask),
            Feature::Count(mask, 1),
            Feature::Count(mask, 3),
        ]);
        let levels: &[u8] = if scope == Scope::Urban { &[1, 2, 3, 4, 5, 6] } else { &[2, 4] };
        features.extend(levels.iter().map(|&level| Feature::Share(mask, level)));
    }
    for mask in others(legend, scope).into_iter().map(Mask::Is) {
        features.extend([
            Feature::Cell(mask),
            Feature::Count(mask, 1),
            Feature::Share(mask, 2),
            Feature::Share(mask, 4),
        ]);
    }
    features
}

/// For a network that sees a window, and so needs telling only what lies beyond it.
pub(crate) fn window_context(legend: &Legend, scope: Scope) -> Vec<Feature> {
    let mut features = Vec::new();
    for mask in targets(legend, scope).into_iter().map(Mask::Is) {
        features.push(Feature::Cell(mask));
        let levels: &[u8] = if scope == Scope::Urban { &[1, 3, 5] } else { &[3] };
        features.extend(levels.iter().map(|&level| Feature::Share(mask, level)));
    }
    // One class is implied by the rest.
    features.extend(others(legend, scope).into_iter().skip(1).map(|class| Feature::Cell(Mask::Is(class))));
    features
}
