//! Models that learn nothing, which a real one must beat.

use ca_core::Stage;
use ca_core::{
    Cell, Landscape, Neighbourhood, Progress, Scope, SuitabilityModel, check_cells, distance_to, row_major,
};
use ndarray::{Array2, Zip};

/// Suitability from the start map alone.
///
/// ```
/// use ca_core::{Progress, Scope, SuitabilityModel};
/// use ca_models::Null;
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
}

impl SuitabilityModel for Null {
    fn predict(
        &self,
        landscape: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> ca_core::Result<Array2<f32>> {
        check_cells(landscape, cells)?;
        let (Self::Constant(scope) | Self::Nearest(scope) | Self::Share(scope)) = *self;
        let targets = scope.targets(landscape.legend())?;
        let mut scores = Array2::ones((cells.len(), targets.len()));
        for (done, (target, column)) in targets.iter().zip(scores.columns_mut()).enumerate() {
            progress.report(Stage::NullModels, done, targets.len())?;
            let layer = match self {
                Self::Constant(_) => break,
                Self::Nearest(_) => {
                    let metres =
                        distance_to(landscape.map(), landscape.grid(), |&class| target.contains(class))?;
                    metres.mapv_into(|metres| 1000.0 / (1000.0 + metres))
                }
                Self::Share(_) => Neighbourhood::moore(3)?.share(landscape.map(), target),
            };
            let layer = row_major(layer.view());
            Zip::from(column).and(cells).par_for_each(|score, &cell| *score = layer[cell as usize]);
        }
        Ok(scores)
    }
}
