//! Land by its class at two dates, and the components of the change between them.

use ca_core::row_major;
use ndarray::{Array2, ArrayView2, s};
use serde::Serialize;

use crate::{Error, Grid, Legend, Result};

/// Amounts of land by class at the start of an interval (rows) and at its end (columns).
///
/// ```
/// use ca_metrics::TransitionMatrix;
///
/// let matrix = TransitionMatrix::from_amounts(ndarray::array![[6.0, 3.0], [1.0, 5.0]])?;
/// assert_eq!((matrix.change(), matrix.gain(1), matrix.loss(1)), (4.0, 3.0, 1.0));
/// let parts = matrix.overall_components();
/// assert_eq!((parts.quantity, parts.exchange, parts.shift), (2.0, 2.0, 0.0));
/// # Ok::<(), ca_metrics::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TransitionMatrix(pub(crate) Array2<f64>);

/// Change split into quantity, exchange and shift, in the unit of its [`TransitionMatrix`]
/// ([Pontius and Santacruz 2014](https://doi.org/10.1080/2150704X.2014.969814)).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Components {
    /// Net change in the size of classes.
    pub quantity: f64,
    /// Land that two classes swapped.
    pub exchange: f64,
    /// The rest: a class gained from one class while it lost to another.
    pub shift: f64,
}

impl TransitionMatrix {
    /// Hectares on the ground, by the class indices of `legend`, over the cells that have data in both maps.
    ///
    /// # Errors
    /// If a map does not fit the grid.
    pub fn new(
        grid: &Grid,
        legend: &Legend,
        start: ArrayView2<'_, u8>,
        end: ArrayView2<'_, u8>,
    ) -> Result<Self> {
        grid.check("the start map", start.dim())?;
        grid.check("the later map", end.dim())?;
        let mut square_metres = Array2::<f64>::zeros([legend.classes().len(); 2]);
        for row in 0..grid.rows() {
            let [before, after] =
                [start.reborrow(), end.reborrow()].map(|map| row_major(map.slice_move(s![row..=row, ..])));
            for (cols, cell) in grid.spans(row, 0..grid.cols()) {
                let mut first = cols.start;
                while first < cols.end {
                    let pair = (before[first], after[first]);
                    let run = (first..cols.end).take_while(|&col| (before[col], after[col]) == pair).count();
                    if let Some(area) = square_metres.get_mut((pair.0.into(), pair.1.into())) {
                        *area += run as f64 * cell.area();
                    }
                    first += run;
                }
            }
        }
        Ok(Self(square_metres / 10_000.0))
    }

    /// A table `[from, to]` in any unit, such as one from a paper.
    ///
    /// # Errors
    /// If it is not square, or an amount is negative or not finite.
    pub fn from_amounts(amounts: Array2<f64>) -> Result<Self> {
        crate::check_shape("the transition matrix", amounts.dim(), (amounts.nrows(), amounts.nrows()))?;
        amounts.iter().try_for_each(|&amount| Error::check_range("an amount of land", amount, 0.0..=1e30))?;
        Ok(Self(amounts))
    }

    /// The amounts `[from, to]`.
    pub fn amounts(&self) -> ArrayView2<'_, f64> {
        self.0.view()
    }

    /// The land that changed class.
    pub fn change(&self) -> f64 {
        (0..self.0.nrows()).map(|class| self.gain(class)).sum()
    }

    /// The land that became `class`: its gross gain. It is 0 for a class past the last.
    pub fn gain(&self, class: usize) -> f64 {
        self.sum_over_others(class, |other| self.0[(other, class)])
    }

    /// The land that stopped being `class`: its gross loss. It is 0 for a class past the last.
    pub fn loss(&self, class: usize) -> f64 {
        self.sum_over_others(class, |other| self.0[(class, other)])
    }

    /// The components of the gain plus the loss of `class`. They are 0 for a class past the last.
    pub fn components(&self, class: usize) -> Components {
        let swapped = |other| self.0[(class, other)].min(self.0[(other, class)]);
        let gained = self.sum_over_others(class, |other| self.0[(other, class)] - swapped(other));
        let lost = self.sum_over_others(class, |other| self.0[(class, other)] - swapped(other));
        Components {
            quantity: (gained - lost).abs(),
            exchange: 2.0 * self.sum_over_others(class, swapped),
            shift: 2.0 * gained.min(lost),
        }
    }

    /// The components of all change: half their sums over the classes, as each change involves two.
    pub fn overall_components(&self) -> Components {
        let by_class: Vec<_> = (0..self.0.nrows()).map(|class| self.components(class)).collect();
        let half = |part: fn(&Components) -> f64| by_class.iter().map(part).sum::<f64>() / 2.0;
        Components {
            quantity: half(|own| own.quantity),
            exchange: half(|own| own.exchange),
            shift: half(|own| own.shift),
        }
    }

    fn sum_over_others(&self, class: usize, amount: impl Fn(usize) -> f64) -> f64 {
        let classes = 0..self.0.nrows();
        classes
            .clone()
            .filter(|&other| other != class && classes.contains(&class))
            .map(amount)
            .fold(0.0, |a, b| a + b)
    }
}
