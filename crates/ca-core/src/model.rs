//! What a simulation asks of a model.

use std::sync::Arc;

use ndarray::Array2;

use crate::{Cell, Error, FitNote, Landscape, Progress, Provenance, Result};

/// How far a change in the map reaches into a model's scores, and so where the stepper asks again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    /// Scores are taken once, from the start map.
    Nowhere,
    /// Scores of cells up to this many rows and columns from a change are taken again.
    Radius(usize),
    /// Every score is taken again at each step.
    Everywhere,
}

/// A fitted model: it says how suitable cells are for each [target](crate::Scope::targets).
///
/// ```
/// use ca_core::{Cell, Landscape, Progress, Result, SuitabilityModel};
/// use ndarray::Array2;
///
/// /// Prefers the north.
/// struct Northward;
///
/// impl SuitabilityModel for Northward {
///     fn predict(&self, landscape: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
///         let row = |i: usize| cells[i] as usize / landscape.grid().cols();
///         Ok(Array2::from_shape_fn((cells.len(), 1), |(i, _)| 1.0 / (1 + row(i)) as f32))
///     }
/// }
///
/// let landscape = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// assert_eq!(Northward.predict(&landscape, &[0, 64], Progress::NONE)?, ndarray::array![[1.0], [0.5]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub trait SuitabilityModel: Send + Sync {
    /// Scores `[cells, targets]`, finite and not negative, for `cells` in rising order.
    ///
    /// A cell's score must not depend on which other cells are asked for, and a cell that is nodata in a driver
    /// must have scores too.
    ///
    /// # Errors
    /// If the landscape lacks something the model needs, or `progress` cancels.
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>>;

    /// Where scores must be taken again after the map changes.
    fn reach(&self) -> Reach {
        Reach::Nowhere
    }

    /// Whether a score is the probability that the cell changes, so that it may be scaled to the period's demand.
    fn is_probability(&self) -> bool {
        false
    }

    /// What it has seen. A validation refuses a model that was trained on the years that it scores.
    fn provenance(&self) -> Provenance<'_> {
        Provenance::Unknown
    }

    /// What the user should know before it scores `landscape`. A validation refuses a [`FitNote::SeenLater`].
    fn notes(&self, _landscape: &Landscape) -> Vec<FitNote> {
        Vec::new()
    }

    /// The contents of the model's file, if it can be stored.
    fn to_bytes(&self) -> Option<Vec<u8>> {
        None
    }
}

impl<M: SuitabilityModel + ?Sized> SuitabilityModel for Arc<M> {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        M::predict(self, landscape, cells, progress)
    }

    fn reach(&self) -> Reach {
        M::reach(self)
    }

    fn is_probability(&self) -> bool {
        M::is_probability(self)
    }

    fn provenance(&self) -> Provenance<'_> {
        M::provenance(self)
    }

    fn notes(&self, landscape: &Landscape) -> Vec<FitNote> {
        M::notes(self, landscape)
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        M::to_bytes(self)
    }
}

/// Checks that `cells` rise and lie on the landscape's grid, as [`SuitabilityModel::predict`] requires.
///
/// # Errors
/// If they do not.
pub fn check_cells(landscape: &Landscape, cells: &[Cell]) -> Result<()> {
    let limit = landscape.grid().cell_count();
    // Unlike `is_sorted_by`, this vectorises.
    let rises = cells.iter().zip(cells.iter().skip(1)).fold(true, |all, (cell, next)| all & (cell < next));
    if rises && cells.last().is_none_or(|&last| (last as usize) < limit) {
        return Ok(());
    }
    Err(Error::setting("cells", "out of order or off the grid", format!("rising and below {limit}")))
}
