//! The features `auto` reads, and which of its parts reads each.

use ca_core::Transitions;
use ca_features::{Cover, Feature, Lookback, Mask};

/// Observed over expected recent growth, within about 16 cells.
pub(super) fn growth_ratio(target: Cover) -> Feature {
    Feature::GrowthRatio(target, 4)
}

/// The 7x7 share, a null model.
pub(super) fn null(target: Cover) -> Feature {
    Feature::Count(Mask::Is(target), 3)
}

#[derive(Clone, Copy)]
pub(super) struct FeatureSet<'a> {
    pub(super) transitions: &'a Transitions,
    /// Whether some period to learn from has a map before it.
    pub(super) has_past: bool,
}

impl FeatureSet<'_> {
    /// With one target, there is time for more features of it.
    fn has_one_target(self) -> bool {
        self.transitions.targets().len() == 1
    }

    /// Every feature, with those of one class together.
    pub(super) fn all(self) -> Vec<Feature> {
        let targets = Cover::targets(self.transitions)
            .into_iter()
            .flat_map(|target| [shared(target), self.own(target)].concat());
        let others = Cover::non_targets(self.transitions).into_iter().flat_map(shared);
        let past = other_change().into_iter().chain([Feature::HasPast]).filter(|_| self.has_past);
        [Feature::OwnPatchSize].into_iter().chain(past).chain(targets).chain(others).collect()
    }

    /// Whether the trees for `target` read a feature.
    pub(super) fn is_for_trees(self, target: Cover) -> impl Fn(&Feature) -> bool {
        let rivals = Cover::targets(self.transitions).into_iter().filter(|other| *other != target);
        let foreign: Vec<_> = rivals.flat_map(|other| self.own(other)).collect();
        move |feature| !foreign.contains(feature)
    }

    /// Whether the network reads `feature`. It sees the near neighbours for itself. It reads nothing of the
    /// past, so it is unaffected where the next period is unlike the last.
    pub(super) fn is_for_network(self, feature: &Feature) -> bool {
        match feature {
            Feature::Cell(Mask::Is(_))
            | Feature::Driver(_)
            | Feature::Share(Mask::Is(Cover::URBAN), _)
            | Feature::Share(Mask::Is(_), 3) => true,
            Feature::Share(Mask::Is(_), _) | Feature::LargestPatch(..) | Feature::PatchSize(_) => {
                self.has_one_target()
            }
            _ => false,
        }
    }

    /// What only its own trees read about a target.
    fn own(self, target: Cover) -> Vec<Feature> {
        use Feature::{Count, Enclosure, Gap, LargestPatch, PatchSize, Share, Sides};
        let mask = Mask::Is(target);
        let mut features = vec![Sides(mask), Count(mask, 2), null(target)];
        features.extend([2, 4, 6].map(|level| Share(mask, level)));
        // Long rays are too slow to cast for many targets.
        let rays =
            if self.has_one_target() { vec![Enclosure(mask, 12), Gap(mask, 12)] } else { vec![Gap(mask, 5)] };
        features.extend([Enclosure(mask, 3)].into_iter().chain(rays));
        features.extend([LargestPatch(mask, 1), LargestPatch(mask, 4), PatchSize(Mask::IsNot(target))]);
        features.push(growth_ratio(target));
        if self.has_past {
            features.extend(self.past(target));
        }
        features
    }

    /// How a target has changed recently, over three spans of time.
    fn past(self, target: Cover) -> Vec<Feature> {
        use Feature::{Cell, Count, GrowthRatio, Share, Sides, Since, Tenure};
        let [was, gained, lost] = [Mask::Was, Mask::Gained, Mask::Lost].map(|mask| mask(target));
        let ratios = |levels: &'static [u8]| levels.iter().map(move |&level| GrowthRatio(target, level));
        let mut recent: Vec<_> = ratios(&[2, 6]).chain([Count(gained, 1), Count(gained, 3)]).collect();
        let mut other_spans = vec![Cell(lost), Count(gained, 1), Count(gained, 3)];
        if self.has_one_target() {
            recent.extend(
                [Cell(gained), Sides(gained), Share(gained, 1), Share(gained, 3)]
                    .into_iter()
                    .chain(ratios(&[1, 3, 5])),
            );
            other_spans.extend([Cell(gained)].into_iter().chain(ratios(&[1, 3, 5])));
        } else {
            // Where classes swap back and forth, the earlier map is a second look at the same land.
            recent.extend([Count(was, 1), Count(was, 3)]);
        }
        recent.extend([Cell(lost), Count(lost, 1), Count(lost, 3), Tenure(target)]);
        for lookback in [Lookback::Short, Lookback::Whole] {
            recent.extend(other_spans.iter().map(|feature| Since(lookback, feature.clone().into())));
        }
        recent
    }
}

/// Change to anything but urban land, which shows where land use, or its classification, is unstable.
fn other_change() -> [Feature; 3] {
    let changed = Mask::ChangedOtherwise(Cover::URBAN);
    [Feature::Cell(changed), Feature::Share(changed, 1), Feature::Share(changed, 3)]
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
