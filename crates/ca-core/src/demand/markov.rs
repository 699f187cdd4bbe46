//! Class totals projected by a Markov chain.

use ndarray::{Array1, Array2, ArrayView2};

use crate::{Error, Result, apportion};

/// The probability that a cell goes from each class to each other in one year.
///
/// ```
/// use ca_core::Markov;
/// use ndarray::array;
///
/// // 19% converted in two years is 10% a year.
/// let chain = Markov::fit(&[(array![[81, 19], [0, 50]], 2)])?;
/// assert!((chain.annual()[(0, 1)] - 0.1).abs() < 1e-9);
/// assert_eq!(chain.project(&[1000, 0], 3)?, [729, 271]);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Markov {
    annual: Array2<f64>,
}

impl Markov {
    /// Fits to [cross tables](crate::cross_table), each with the length of its interval in years.
    ///
    /// Each interval is annualised by its own matrix root, and the results are averaged by length. An interval does not
    /// count for a class that is absent at its start, and a class that is always absent never changes. Negative entries
    /// of a root are set to zero; where the root's series does not converge, the interval's change is spread evenly
    /// over its years.
    ///
    /// # Errors
    /// If there is no interval, one has no length, or the tables are not all the same square.
    pub fn fit(intervals: &[(Array2<u64>, u32)]) -> Result<Self> {
        let classes = intervals.first().map_or(0, |(table, _)| table.nrows());
        if classes == 0
            || intervals.iter().any(|(table, years)| table.dim() != (classes, classes) || *years == 0)
        {
            let found = format!("{} tables", intervals.len());
            return Err(Error::setting(
                "intervals",
                found,
                "square tables of one size, each over a year or more",
            ));
        }
        let mut annual = Array2::zeros((classes, classes));
        for (table, years) in intervals {
            let root = root(&to_probabilities(table.mapv(|cells| cells as f64)), f64::from(*years));
            for class in (0..classes).filter(|&class| table.row(class).iter().any(|&cells| cells > 0)) {
                annual.row_mut(class).scaled_add(f64::from(*years), &root.row(class));
            }
        }
        Ok(Self { annual: to_probabilities(annual) })
    }

    /// The yearly probabilities, `[from, to]`. Rows add up to 1.
    pub fn annual(&self) -> ArrayView2<'_, f64> {
        self.annual.view()
    }

    /// The probabilities `[from, to]` over `years`. Rows add up to 1.
    pub fn over(&self, years: u16) -> Array2<f64> {
        (0..years).fold(Array2::eye(self.annual.nrows()), |probabilities, _| probabilities.dot(&self.annual))
    }

    /// Class totals `years` after `totals`, in whole cells with the same sum.
    ///
    /// # Errors
    /// If `totals` does not have one entry for each class.
    pub fn project(&self, totals: &[u64], years: u16) -> Result<Vec<u64>> {
        if totals.len() != self.annual.nrows() {
            let expected = format!("one for each of {} classes", self.annual.nrows());
            return Err(Error::setting("totals", format!("{totals:?}"), expected));
        }
        let start: Array1<f64> = totals.iter().map(|&cells| cells as f64).collect();
        let end = (0..years).fold(start, |totals, _| totals.dot(&self.annual));
        Ok(apportion(&end.to_vec(), totals.iter().fold(0, |sum, &cells| cells.saturating_add(sum))))
    }
}

/// Scales rows to 1, dropping negative entries. An empty row stays where it is.
fn to_probabilities(mut table: Array2<f64>) -> Array2<f64> {
    table.mapv_inplace(|entry| entry.max(0.0));
    for (class, mut row) in table.rows_mut().into_iter().enumerate() {
        match row.sum() {
            0.0 => row[class] = 1.0,
            sum => row /= sum,
        }
    }
    table
}

/// `probabilities^(1 / years)`, by the binomial series in `probabilities - I`.
fn root(probabilities: &Array2<f64>, years: f64) -> Array2<f64> {
    let identity = Array2::eye(probabilities.nrows());
    let change = probabilities - &identity;
    let (mut sum, mut term) = (identity.clone(), identity.clone());
    for order in (1..=500).map(f64::from) {
        term = term.dot(&change) * ((1.0 / years - order + 1.0) / order);
        sum += &term;
        if term.iter().all(|entry| entry.abs() < 1e-13) {
            break;
        }
    }
    to_probabilities(if term.iter().all(|entry| entry.abs() < 1e-4) {
        sum
    } else {
        identity + change / years
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    #[test]
    fn unequal_intervals_at_one_rate_give_that_rate() {
        let chain = Markov::fit(&[(array![[900, 100], [0, 7]], 1), (array![[729, 271], [0, 7]], 3)]).unwrap();
        assert!((chain.annual()[(0, 1)] - 0.1).abs() < 1e-9);
    }

    #[test]
    fn a_class_absent_at_first_learns_from_the_later_interval() {
        let chain = Markov::fit(&[(array![[9, 1], [0, 0]], 1), (array![[9, 1], [2, 8]], 1)]).unwrap();
        assert!((chain.annual()[(1, 0)] - 0.2).abs() < 1e-9);
    }

    #[test]
    fn classes_that_swap_have_no_root_and_still_give_probabilities() {
        let chain = Markov::fit(&[(array![[0, 10], [10, 0]], 4)]).unwrap();
        assert_eq!(chain.annual(), array![[0.75, 0.25], [0.25, 0.75]]);
    }
}
