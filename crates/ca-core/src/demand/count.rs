//! Counting cells by class.

use ndarray::{Array2, ArrayView2, Zip};

use crate::{Error, Legend, Result};

/// Cells of each class, in legend order. Nodata is not counted.
pub fn class_totals(map: ArrayView2<'_, u8>, legend: &Legend) -> Vec<u64> {
    let mut totals = [0; 256];
    map.for_each(|&class| totals[usize::from(class)] += 1);
    totals[..legend.classes().len()].to_vec()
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
    let mut table = vec![0; 1 << 16];
    Zip::from(before).and(after).for_each(|&from, &to| table[usize::from(from) << 8 | usize::from(to)] += 1);
    let classes = legend.classes().len();
    Ok(Array2::from_shape_fn((classes, classes), |(from, to)| table[from << 8 | to]))
}

/// Whole numbers in proportion to `shares` that add up to `total`, by largest remainder.
///
/// Shares that are not positive and finite get nothing; if all are such, so is the result all zeros.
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
