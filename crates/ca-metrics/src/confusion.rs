//! The confusion matrix of two maps, and the agreement measures that follow from it.

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::{Comparison, Result, TransitionMatrix, ratio, share};

/// Counts of cells by simulated class (rows) and observed class (columns).
///
/// ```
/// use ca_metrics::Confusion;
/// use ndarray::array;
///
/// let observed = array![[1, 1, 2, 2, 3, 2, 2, 1, 3, 3]];
/// let simulated = array![[1, 2, 1, 2, 2, 2, 3, 2, 3, 3]];
/// let confusion = Confusion::new(observed.view(), simulated.view())?;
/// assert_eq!(confusion.overall_accuracy(), Some(0.5));
/// assert!((confusion.kappa().unwrap() - 3.0 / 13.0).abs() < 1e-12);
/// assert_eq!(confusion.producers_accuracy(1), Some(1.0 / 3.0));
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Confusion {
    classes: Vec<u8>,
    counts: Array2<u64>,
}

/// The share of cells on which two maps differ, split by cause. The three parts sum to 1 minus overall accuracy.
///
/// After Pontius and Millones (2011) and Pontius and Santacruz (2014).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Disagreement {
    /// Due to the maps having different amounts of each class.
    pub quantity: f64,
    /// Due to pairs of cells that have each other's class.
    pub exchange: f64,
    /// Due to other misplacement, which takes three classes or more.
    pub shift: f64,
}

impl Confusion {
    /// Tabulates the cells that are valid in both maps.
    ///
    /// # Errors
    /// If the maps' shapes differ, or are not those of a [`Grid`](crate::Grid).
    pub fn new(observed: ArrayView2<'_, u8>, simulated: ArrayView2<'_, u8>) -> Result<Self> {
        Ok(Comparison::new(observed, observed, simulated)?.confusion())
    }

    /// Keeps the classes that occur in a square table indexed by class.
    pub(crate) fn from_table(table: ArrayView2<'_, u64>) -> Self {
        let occurs = |&class: &usize| table.row(class).sum() + table.column(class).sum() > 0;
        let present: Vec<_> = (0..table.nrows()).filter(occurs).collect();
        let counts = Array2::from_shape_fn([present.len(); 2], |(r, c)| table[(present[r], present[c])]);
        Self { classes: present.into_iter().map(|class| class as u8).collect(), counts }
    }

    /// The classes found in either map, rising: the labels of the rows and columns.
    pub fn classes(&self) -> &[u8] {
        &self.classes
    }

    /// The matrix, with a row for each simulated class and a column for each observed one.
    pub fn counts(&self) -> ArrayView2<'_, u64> {
        self.counts.view()
    }

    /// The cells tabulated.
    pub fn cells(&self) -> u64 {
        self.counts.sum()
    }

    /// The share of cells on which the maps agree; `None` with no cells.
    pub fn overall_accuracy(&self) -> Option<f64> {
        share(self.counts.diag().sum(), self.cells())
    }

    /// Cohen's (1960) Kappa; `None` if both maps are all one and the same class.
    ///
    /// Land that stays as it was inflates it: simulating no change at all often scores above 0.9.
    pub fn kappa(&self) -> Option<f64> {
        // In whole numbers, so that an expected agreement of 1 is exactly that. A grid's cells squared fit.
        let chance = self.counts.sum_axis(Axis(0)).dot(&self.counts.sum_axis(Axis(1))) as i64;
        let (cells, agreeing) = (self.cells() as i64, self.counts.diag().sum() as i64);
        ratio((agreeing * cells - chance) as f64, (cells * cells - chance) as f64)
    }

    /// The share of the cells observed as `class` that were simulated so; `None` if there are none.
    pub fn producers_accuracy(&self, class: u8) -> Option<f64> {
        let at = self.classes.binary_search(&class).ok()?;
        share(self.counts[(at, at)], self.counts.column(at).sum())
    }

    /// The share of the cells simulated as `class` that were observed so; `None` if there are none.
    pub fn users_accuracy(&self, class: u8) -> Option<f64> {
        let at = self.classes.binary_search(&class).ok()?;
        share(self.counts[(at, at)], self.counts.row(at).sum())
    }

    /// Quantity, exchange and shift; `None` with no cells.
    pub fn disagreement(&self) -> Option<Disagreement> {
        let parts = TransitionMatrix(self.counts.mapv(|cells| cells as f64)).overall_components();
        let cells = self.cells() as f64;
        Some(Disagreement {
            quantity: ratio(parts.quantity, cells)?,
            exchange: ratio(parts.exchange, cells)?,
            shift: ratio(parts.shift, cells)?,
        })
    }
}
