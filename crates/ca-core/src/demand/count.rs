//! Counting cells by class.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::{Error, Legend, Result, row_major};

/// Cells of each class, in legend order. Nodata is not counted.
pub fn class_totals(map: ArrayView2<'_, u8>, legend: &Legend) -> Vec<u64> {
    let mut totals = vec![0; legend.classes().len()];
    for cells in row_major(map).chunks(1 << 14) {
        count_classes(cells, totals.len(), |class, cells| totals[class] += cells);
    }
    totals
}

/// Calls `add(class, count)` until all `cells` whose index is below `classes` are counted.
#[inline]
pub(crate) fn count_classes(cells: &[u8], classes: usize, mut add: impl FnMut(usize, u64)) {
    // A comparison with each class vectorises, and a histogram does not.
    if classes <= 32 && cells.len() >= 4 * classes {
        for class in 0..classes as u8 {
            let count = |cells: &[u8]| cells.iter().map(|&own| u8::from(own == class)).sum::<u8>();
            add(class.into(), cells.chunks(224).map(|cells| u64::from(count(cells))).sum());
        }
    } else {
        cells
            .iter()
            .map(|&class| usize::from(class))
            .filter(|&class| class < classes)
            .for_each(|class| add(class, 1));
    }
}

/// Cells that went `[from, to]` between two maps, by class index, over cells with data in both.
///
/// # Errors
/// If the maps differ in shape.
///
/// ```
/// use ca_core::{Class, Legend, Role, cross_table};
/// use ndarray::array;
///
/// let legend = Legend::new([10, 20, 50].map(|code| Class::new(code, code.to_string(), Role::Open)))?;
/// let table = cross_table(array![[0, 0, 1, 1]].view(), array![[0, 1, 1, 2]].view(), &legend)?;
/// assert_eq!(table, array![[1, 1, 0], [0, 1, 1], [0, 0, 0]]);
/// # Ok::<(), ca_core::Error>(())
/// ```
pub fn cross_table(
    before: ArrayView2<'_, u8>,
    after: ArrayView2<'_, u8>,
    legend: &Legend,
) -> Result<Array2<u64>> {
    if before.dim() != after.dim() {
        return Err(Error::Shape {
            layer: "the later map".into(),
            found: after.dim(),
            expected: before.dim(),
        });
    }
    const BATCH: usize = 1 << 18;
    // Neighbours count in different lanes, so that one increment need not wait for the last.
    const LANES: usize = 4;
    let classes = legend.classes().len();
    let [before, after] = [before.view(), after.view()].map(row_major);
    let count = |(before, after): (&[u8], &[u8])| {
        // The last row and column are for nodata.
        let index = |class: u8| u16::from(class.min(classes as u8));
        let pairs =
            before.iter().zip(after).map(|(&from, &to)| index(from) * (classes as u16 + 1) + index(to));
        let mut counts = vec![[0u32; LANES]; (classes + 1).pow(2)];
        for (cell, pair) in Vec::from_iter(pairs).into_iter().enumerate() {
            counts[usize::from(pair)][cell % LANES] += 1;
        }
        let sum = |(from, to): (usize, usize)| counts[from * (classes + 1) + to].iter().sum::<u32>().into();
        Array2::from_shape_fn((classes, classes), sum)
    };
    let tables = before.par_chunks(BATCH).zip(after.par_chunks(BATCH)).map(count);
    Ok(tables.reduce(|| Array2::zeros((classes, classes)), |sum, table| sum + table))
}

/// Whole numbers in proportion to `shares` that add up to `total`, by largest remainder.
///
/// Shares that are not positive and finite get nothing; if all are such, the result is all zeros.
///
/// ```
/// assert_eq!(ca_core::apportion(&[0.55, 0.3, 0.15], 7), [4, 2, 1]);
/// ```
pub fn apportion(shares: &[f64], total: u64) -> Vec<u64> {
    let usable = |share: f64| if share.is_normal() && share > 0.0 { share } else { 0.0 };
    let sum: f64 = shares.iter().copied().map(usable).sum();
    let exact: Vec<f64> = shares.iter().map(|&share| usable(usable(share) / sum) * total as f64).collect();
    let mut whole: Vec<u64> = exact.iter().map(|&amount| amount as u64).collect();
    let mut order: Vec<usize> = (0..shares.len()).filter(|&i| exact[i] > 0.0).collect();
    order.sort_by(|&a, &b| exact[b].fract().total_cmp(&exact[a].fract()));
    let left = whole.iter().fold(total, |left, &given| left.saturating_sub(given));
    order.into_iter().take(left as usize).for_each(|i| whole[i] += 1);
    whole
}
