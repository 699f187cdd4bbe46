//! Models that learn nothing, which a real one must beat.

use ca_core::{
    Cell, Landscape, Progress, Provenance, Result, Scope, Stage, SuitabilityModel, Transitions, check_cells,
};
use ndarray::{Array2, ArrayView2, ArrayViewMut1, Axis, Zip};
use rayon::prelude::*;

use crate::{Cover, Feature, FeatureMaps, Mask};

/// Suitability by a fixed rule, from the maps alone. `G(x, s)` is a Gaussian mean of `x` with a spread of `s` cells.
///
/// ```
/// use ca_core::{Progress, Scope, SuitabilityModel};
/// use ca_features::Null;
///
/// let landscape = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let shares = Null::Share(Scope::Urban).predict(&landscape, &[0, 2080], Progress::NONE)?;
/// assert!(shares.iter().all(|share| (0.0..=1.0).contains(share)));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Null {
    /// The same everywhere: random allocation when ranked, and a rule's own skill under that rule.
    Constant(Scope),
    /// The nearer the target's land, the higher: `1 / (1 + kilometres)`.
    Nearest(Scope),
    /// The target's share of the other cells of a 7x7 window.
    Share(Scope),
    /// The mean of `G(target, s)` for `s` of about 1, 2, 4 and 8.
    MultiScale(Scope),
    /// `G(target, 1) · sqrt(G(recent gain, 8))`, with the gain since the latest earlier map. Where there is no such
    /// map, or no gain near, it ranks by `G(target, 1)`.
    RecentGrowth(Scope),
}

impl Null {
    /// The features that it combines, for one target.
    fn features(self, target: Cover) -> Vec<Feature> {
        let mask = Mask::Is(target);
        let nearby =
            [Feature::Cell(mask), Feature::Sides(mask), Feature::Count(mask, 1), Feature::Count(mask, 2)];
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Nearest(_) => vec![Feature::Distance(mask)],
            Self::Share(_) => vec![Feature::Count(mask, 3)],
            Self::MultiScale(_) => {
                nearby.into_iter().chain([1, 2, 3].map(|level| Feature::Share(mask, level))).collect()
            }
            Self::RecentGrowth(_) => {
                nearby.into_iter().chain([Feature::Share(Mask::Gained(target), 3)]).collect()
            }
        }
    }

    /// Writes the `scores` of some cells from their `features`, `[cells, features]`.
    fn score(self, features: ArrayView2<'_, f32>, mut scores: ArrayViewMut1<'_, f32>) {
        let column = |feature: usize| features.column(feature);
        // A Gaussian of one cell, by rings: the cell, its four sides, its four corners, and the sixteen cells beyond.
        let nearby = || {
            let rings = Zip::from(column(0)).and(column(1)).and(column(2)).and(column(3));
            rings.map_collect(|cell, sides, within_1, within_2| {
                0.162 * cell + 0.098 * sides + 0.0596 * (within_1 - sides) + 0.0129 * (within_2 - within_1)
            })
        };
        scores.assign(&match self {
            Self::Constant(_) => ndarray::array![1.0],
            Self::Nearest(_) => column(0).mapv(|metres| 1000.0 / (1000.0 + metres)),
            Self::Share(_) => &column(0) / 48.0,
            Self::MultiScale(_) => {
                (nearby() + column(4) + column(5) + column(6)).mapv_into(|sum| sum.max(0.0) / 4.0)
            }
            // `max` also turns the NaN of a missing past into the floor.
            Self::RecentGrowth(_) => nearby() * column(4).mapv(|gain| gain.max(1e-12).sqrt()),
        });
    }
}

impl SuitabilityModel for Null {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        check_cells(landscape, cells)?;
        let (Self::Constant(scope)
        | Self::Nearest(scope)
        | Self::Share(scope)
        | Self::MultiScale(scope)
        | Self::RecentGrowth(scope)) = *self;
        let targets = Cover::targets(&Transitions::new(scope, landscape.legend())?);
        if matches!(self, Self::Constant(_)) {
            return Ok(Array2::ones((cells.len(), targets.len())));
        }
        // The cells whose features are held at once span many rows, as those beyond them are read too.
        let batch = (32 * landscape.grid().cols()).max(1 << 15);
        let mut scores = Array2::zeros((cells.len(), targets.len()));
        for (done, (&target, mut column)) in targets.iter().zip(scores.columns_mut()).enumerate() {
            progress.report(Stage::NullModels, done, targets.len())?;
            let maps = FeatureMaps::new(landscape, &self.features(target), 0)?;
            let batches =
                column.axis_chunks_iter_mut(Axis(0), batch).into_par_iter().zip(cells.par_chunks(batch));
            batches.try_for_each(|(scores, cells)| -> Result<()> {
                self.score(maps.at(cells)?.view(), scores);
                Ok(())
            })?;
        }
        Ok(scores)
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Formula
    }
}
