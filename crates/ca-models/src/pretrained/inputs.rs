//! What `pretrained` reads: only urban, open and other land, which every map has.

use ca_core::Role;
use ca_features::{Cover, Feature, Inputs, Lookback, Mask};

/// The years back to the map that recent growth is measured from.
const LOOKBACK: u32 = 10;
/// How many of the inputs, from the first, need no earlier map. The others are 0 without one.
pub(super) const OF_THE_PRESENT: usize = 9;

pub(super) fn inputs() -> Inputs {
    use Feature::{Cell, GrowthRatio, LargestPatch, PatchSize, Share, Since};
    let urban = Cover::URBAN;
    let up_to = |feature, most: f32| (feature, vec![0.0, most], [0.0, 1.0]);
    let flag = |feature| up_to(feature, 1.0);
    // Close to a square root, which spreads out the small shares that most cells have.
    let share = |feature| (feature, vec![0.0, 0.008, 0.06, 0.25, 0.56, 1.0], [0.0, 1.5]);
    let short = |feature| Since(Lookback::Short, Box::new(feature));
    let gained = Mask::Gained(urban);

    let mut columns = vec![
        (Feature::CellSize, vec![10.0, 30.0, 100.0, 300.0], [-0.5, 1.0]),
        flag(Cell(Mask::Is(Cover::Role(Role::Open)))),
        up_to(PatchSize(Mask::IsNot(urban)), 100.0),
        flag(Cell(Mask::Is(urban))),
        up_to(LargestPatch(Mask::Is(urban), 0), 120.0),
    ];
    columns.extend([2, 3, 4, 6].map(|level| share(Share(Mask::Is(urban), level))));
    columns.extend([
        flag(Feature::HasPast),
        flag(Cell(Mask::Lost(urban))),
        flag(Cell(gained)),
        share(Share(gained, 6)),
    ]);
    columns.extend([2, 4, 6].map(|level| (GrowthRatio(urban, level), vec![-2.0, 2.0], [-1.0, 1.0])));
    columns.extend([
        flag(short(Cell(gained))),
        share(short(Share(gained, 2))),
        share(short(Share(gained, 4))),
    ]);
    columns.push(flag(Since(Lookback::Whole, Box::new(Cell(gained)))));
    Inputs::fixed(columns, LOOKBACK)
}
