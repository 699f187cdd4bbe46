//! The features `auto` reads, and which of its parts reads each.

use ca_core::{Cover, Feature, Legend, Lookback, Mask, Scope};

use crate::inputs::sets;

/// The momentum that is trusted unlearned, when the record is too short to learn from.
pub(super) fn momentum(target: Cover) -> Feature {
    Feature::Momentum(target, 4)
}

/// The 7x7 share, the strongest of the null models.
pub(super) fn null(target: Cover) -> Feature {
    Feature::Count(Mask::Is(target), 3)
}

#[derive(Clone, Copy)]
pub(super) struct Menu<'a> {
    pub(super) legend: &'a Legend,
    pub(super) scope: Scope,
    /// Whether some period to learn from has a map before it.
    pub(super) has_past: bool,
}

impl Menu<'_> {
    /// Every feature, with those of one class together.
    pub(super) fn all(self) -> Vec<Feature> {
        let targets = sets::targets(self.legend, self.scope)
            .into_iter()
            .flat_map(|target| [shared(target), self.own(target)].concat());
        let others = sets::others(self.legend, self.scope).into_iter().flat_map(shared);
        targets.chain(others).chain(self.has_past.then_some(Feature::HasPast)).collect()
    }

    /// Whether the trees for `target` read a feature.
    pub(super) fn is_for_trees(self, target: Cover) -> impl Fn(&Feature) -> bool {
        let rivals = sets::targets(self.legend, self.scope).into_iter().filter(|other| *other != target);
        let foreign: Vec<_> = rivals.flat_map(|other| self.own(other)).collect();
        move |feature| !foreign.contains(feature)
    }

    /// Whether the network reads `feature`. It sees the near neighbours for itself. It is told nothing of the
    /// past, so that it holds the blend steady where growth changes its habits.
    pub(super) fn is_for_network(self, feature: &Feature) -> bool {
        match feature {
            Feature::Cell(Mask::Is(_))
            | Feature::Driver(_)
            | Feature::Share(Mask::Is(sets::URBAN), _)
            | Feature::Share(Mask::Is(_), 3) => true,
            Feature::Share(Mask::Is(_), _) | Feature::LargestPatch(..) | Feature::PatchSize(_) => {
                self.scope == Scope::Urban
            }
            _ => false,
        }
    }

    /// What only its own trees read about a target. With many targets, each has less.
    fn own(self, target: Cover) -> Vec<Feature> {
        use Feature::{Cell, Count, LargestPatch, Momentum, PatchSize, Share, Sides, Since};
        let (mask, gained, changed) =
            (Mask::Is(target), Mask::Gained(target), Mask::ChangedOtherwise(target));
        let is_alone = self.scope == Scope::Urban;
        let mut features = vec![Sides(mask), null(target), Share(mask, 2), LargestPatch(mask, 1)];
        if is_alone {
            features.extend([
                Count(mask, 2),
                Share(mask, 4),
                Share(mask, 6),
                LargestPatch(mask, 4),
                PatchSize(Mask::IsNot(target)),
            ]);
        }
        features.push(momentum(target));
        if self.has_past {
            features.extend([Momentum(target, 2), Count(gained, 1)]);
        }
        if self.has_past && is_alone {
            features.extend([
                Cell(gained),
                Sides(gained),
                Count(gained, 3),
                Share(gained, 1),
                Share(gained, 3),
            ]);
            features.extend([1, 3, 5, 6].map(|level| Momentum(target, level)));
            features.extend([Cell(changed), Share(changed, 1), Share(changed, 3)]);
            let core = [
                Cell(gained),
                Count(gained, 1),
                Count(gained, 3),
                Momentum(target, 1),
                Momentum(target, 3),
                Momentum(target, 5),
                Cell(Mask::Lost(target)),
            ];
            for lookback in [Lookback::Short, Lookback::Whole] {
                features.extend(core.clone().map(|feature| Since(lookback, feature.into())));
            }
        }
        features.extend(self.has_past.then_some(Cell(Mask::Lost(target))));
        features
    }
}

/// What every target's trees read about a class.
fn shared(class: Cover) -> Vec<Feature> {
    let mask = Mask::Is(class);
    vec![
        Feature::Cell(mask),
        Feature::Count(mask, 1),
        Feature::Share(mask, 1),
        Feature::Share(mask, 3),
        Feature::Share(mask, 5),
    ]
}
