//! Ready-made lists of features of the map, to give a model beside the drivers.

use ca_core::{ClassSet, Legend, Role, Transitions};

use crate::{Cover, Feature, Mask};

impl Cover {
    /// All urban classes.
    pub const URBAN: Self = Self::Role(Role::Urban);

    /// Each class of `legend`.
    pub fn each_class(legend: &Legend) -> impl Iterator<Item = Self> + use<> {
        (0..legend.classes().len() as u8).map(Self::Class)
    }

    /// Each [target](Transitions::targets).
    pub fn targets(transitions: &Transitions) -> Vec<Self> {
        match transitions.targets() {
            [only] if *only == Self::URBAN.classes(transitions.legend()) => vec![Self::URBAN],
            targets => targets.iter().flat_map(ClassSet::iter).map(Self::Class).collect(),
        }
    }

    /// Each class that is in no target.
    pub fn non_targets(transitions: &Transitions) -> Vec<Self> {
        let classes = 0..transitions.legend().classes().len() as u8;
        classes.filter(|&class| transitions.target_of(class).is_none()).map(Self::Class).collect()
    }
}

/// Metres to urban land. With several targets, also the cell's class, without which no target could be told from
/// another.
pub fn distance_to_urban(transitions: &Transitions) -> Vec<Feature> {
    let present = Some(Cover::targets(transitions)).filter(|targets| targets.len() > 1).into_iter().flatten();
    let present = present.map(|class| Feature::Cell(Mask::Is(class)));
    std::iter::once(Feature::Distance(Mask::Is(Cover::URBAN))).chain(present).collect()
}

/// The cell's class, and counts and shares around it at several scales: for a model that sees one cell at a time.
/// The widest count is of the neighbours within `radius` cells.
///
/// ```
/// use ca_core::{Scope, Transitions};
/// use ca_features::{Cover, Feature, Mask, cell_context};
///
/// let transitions = Transitions::new(Scope::Urban, ca_core::synthetic_city(48, 1)?.legend())?;
/// assert!(cell_context(&transitions, 3).contains(&Feature::Count(Mask::Is(Cover::URBAN), 3)));
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn cell_context(transitions: &Transitions, radius: u8) -> Vec<Feature> {
    use Feature::{Cell, Count, Share, Sides};
    let targets = Cover::targets(transitions);
    let levels: &[u8] = if targets.len() == 1 { &[1, 2, 3, 4, 5, 6] } else { &[2, 4] };
    let mut features = Vec::new();
    for mask in targets.into_iter().map(Mask::Is) {
        features.extend([Cell(mask), Sides(mask), Count(mask, 1), Count(mask, radius)]);
        features.extend(levels.iter().map(|&level| Share(mask, level)));
    }
    for mask in Cover::non_targets(transitions).into_iter().map(Mask::Is) {
        features.extend([Cell(mask), Count(mask, 1), Share(mask, 2), Share(mask, 4)]);
    }
    features.dedup();
    features
}

/// The cell's class and a few wide shares: for a network that sees a window, and so needs only what lies beyond it.
pub fn window_context(transitions: &Transitions) -> Vec<Feature> {
    let targets = Cover::targets(transitions);
    let levels: &[u8] = if targets.len() == 1 { &[1, 3, 5] } else { &[3] };
    let mut features = Vec::new();
    for mask in targets.into_iter().map(Mask::Is) {
        features.push(Feature::Cell(mask));
        features.extend(levels.iter().map(|&level| Feature::Share(mask, level)));
    }
    // One class is implied by the rest.
    let others = Cover::non_targets(transitions).into_iter().skip(1);
    features.extend(others.map(|class| Feature::Cell(Mask::Is(class))));
    features
}
