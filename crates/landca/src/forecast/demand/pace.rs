//! How fast land changed in the past.

use ca_core::{Cell, ClassSet, History, Markov, NODATA, Result, Year, Zones, cross_table, row_major};
use ndarray::Array2;

/// The cross table of each interval between maps, with its length in years.
pub(super) struct Pace(Vec<(Array2<u64>, u32)>);

impl Pace {
    /// Between each of `years` and the next, in `cells` or else everywhere.
    pub(super) fn measure(history: &History, years: &[Year], cells: Option<&[Cell]>) -> Result<Self> {
        let classes = history.legend().classes().len();
        let interval = |ends: &[Year]| {
            let (before, after) = (history.map(ends[0])?, history.map(ends[1])?);
            let Some(cells) = cells else {
                return Ok((cross_table(before, after, history.legend())?, ends[1].abs_diff(ends[0])));
            };
            let (before, after, mut table) =
                (row_major(before), row_major(after), Array2::zeros((classes, classes)));
            for pair in cells.iter().map(|&cell| [before[cell as usize], after[cell as usize]]) {
                if !pair.contains(&NODATA) {
                    table[pair.map(usize::from)] += 1;
                }
            }
            Ok((table, ends[1].abs_diff(ends[0])))
        };
        years.windows(2).map(interval).collect::<Result<_>>().map(Self)
    }

    /// The cells of `have` that a Markov chain sends `[from, to]` in `years`. Change that is not `allowed`
    /// counts as staying. With no interval, nothing moves.
    pub(super) fn expected(&self, have: &[u64], years: u16, allowed: &Array2<bool>) -> Result<Array2<u64>> {
        let mut intervals = self.0.clone();
        for (table, _) in &mut intervals {
            for (pair @ (from, _), _) in allowed.indexed_iter().filter(|(_, allowed)| !**allowed) {
                table[(from, from)] += std::mem::take(&mut table[pair]);
            }
        }
        let chances =
            if intervals.is_empty() { Array2::eye(have.len()) } else { Markov::fit(&intervals)?.over(years) };
        let rows: Vec<_> = chances
            .rows()
            .into_iter()
            .zip(have)
            .map(|(row, &cells)| ca_core::apportion(&row.to_vec(), cells))
            .collect();
        Ok(Array2::from_shape_fn(chances.dim(), |(from, to)| rows[from][to]))
    }

    /// The cells that `classes` gain in a year, by least squares. Cells that lack data at either end of an
    /// interval are no part of its change.
    pub(super) fn slope(&self, classes: &ClassSet) -> f64 {
        let mut points = vec![(0.0, 0.0)];
        for (table, years) in &self.0 {
            let net = |class: usize| table.column(class).sum() as f64 - table.row(class).sum() as f64;
            let (year, total) = points[points.len() - 1];
            points.push((
                year + f64::from(*years),
                total + classes.iter().map(usize::from).map(net).sum::<f64>(),
            ));
        }
        let middle = points.iter().map(|(year, _)| year).sum::<f64>() / points.len() as f64;
        let spread: f64 = points.iter().map(|(year, _)| (year - middle).powi(2)).sum();
        points.iter().map(|(year, total)| (year - middle) * total).sum::<f64>() / spread
    }
}

/// The cells of each zone.
pub(super) fn members(zones: &Zones) -> Vec<Vec<Cell>> {
    let mut members = vec![Vec::new(); zones.names().len()];
    (0..).zip(zones.cells()).for_each(|(cell, &zone)| members[usize::from(zone)].push(cell));
    members
}
