//! Estimating one cell of a grid from the cells of another that lie under it.

use std::ops::Range;

use ndarray::Array2;

use crate::affine::Point;
use crate::window::Window;

/// How a cell takes its value from a layer on another grid. Nodata is left out of averages and votes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resampling {
    /// The value under the cell's centre.
    Nearest,
    /// The value that covers most of the cell; on a tie, that under its centre or else the lowest.
    Majority,
    /// Linear between the cell centres around it, over a wider reach if the layer is finer.
    Bilinear,
    /// The mean over the cell, weighted by area.
    Average,
}

/// The name in lower case.
impl std::fmt::Display for Resampling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

/// Weights below this come from rounding, where two cells only touch.
const SLIVER: f64 = 1e-6;

/// A window of a layer, in memory.
pub(crate) struct Patch {
    pub(crate) window: Window,
    pub(crate) values: Array2<f64>,
}

impl Patch {
    /// The value for a cell centred on `centre` and `size` across, both in the layer's columns and rows.
    pub(crate) fn sample(
        &self,
        method: Resampling,
        centre: Point,
        size: Point,
        votes: &mut Vec<(f64, f64)>,
    ) -> f64 {
        let centre = [centre[0] - self.window.cols.start as f64, centre[1] - self.window.rows.start as f64];
        // A centre on a shared edge goes to the later cell, however it was rounded.
        let [col, row] = centre.map(|position| position + SLIVER);
        let under = self.values.get((row as usize, col as usize)).filter(|_| col >= 0.0 && row >= 0.0);
        let Some(&nearest) = under else { return f64::NAN };
        let (mut sum, mut total) = (0.0, 0.0);
        let add = |value, weight| (sum, total) = (sum + value * weight, total + weight);
        let overlap =
            |offset: f64, reach: f64| ((offset + 0.5).min(reach) - (offset - 0.5).max(-reach)) / reach;
        match method {
            Resampling::Nearest => return nearest,
            Resampling::Bilinear if nearest.is_nan() => return nearest,
            Resampling::Bilinear => {
                // As in GDAL, a layer that is hardly finer is interpolated from four cells.
                let reach =
                    if size[0].max(size[1]) < 1.05 { [1.0; 2] } else { size.map(|size| size.max(1.0)) };
                self.visit(centre, reach, |offset, reach| 1.0 - offset.abs() / reach, add);
            }
            Resampling::Average => self.visit(centre, size.map(|size| size / 2.0), overlap, add),
            Resampling::Majority => {
                votes.clear();
                self.visit(centre, size.map(|size| size / 2.0), overlap, |value, weight| {
                    match votes.iter_mut().find(|(candidate, _)| *candidate == value) {
                        Some((_, share)) => *share += weight,
                        None => votes.push((value, weight)),
                    }
                });
                let most = votes.iter().fold(0.0, |most, &(_, share)| share.max(most));
                let leaders =
                    votes.iter().filter(|(_, share)| *share > most - SLIVER).map(|&(value, _)| value);
                return leaders
                    .clone()
                    .find(|&value| value == nearest)
                    .unwrap_or(leaders.fold(f64::NAN, f64::min));
            }
        }
        sum / total
    }

    /// Calls `take` with the value and weight of each valid cell within `reach` of `centre`.
    fn visit(
        &self,
        centre: Point,
        reach: Point,
        weigh: impl Fn(f64, f64) -> f64,
        mut take: impl FnMut(f64, f64),
    ) {
        let span = |axis: usize, length: usize| -> Range<usize> {
            (centre[axis] - reach[axis]) as usize..((centre[axis] + reach[axis] + 1.0) as usize).min(length)
        };
        let weight = |axis: usize, index: usize| weigh(index as f64 + 0.5 - centre[axis], reach[axis]);
        for row in span(1, self.values.nrows()) {
            let down = weight(1, row);
            for col in span(0, self.values.ncols()) {
                let value = self.values[(row, col)];
                let across = weight(0, col);
                if down > SLIVER && across > SLIVER && !value.is_nan() {
                    take(value, down * across);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::array;

    fn sample(values: Array2<f64>, method: Resampling, centre: Point, size: f64) -> f64 {
        Patch { window: Window::whole(values.dim()), values }.sample(
            method,
            centre,
            [size; 2],
            &mut Vec::new(),
        )
    }

    #[test]
    fn holes_are_left_out_of_a_mean() {
        let values = array![[1.0, f64::NAN], [2.0, 6.0]];
        assert_eq!(sample(values.clone(), Resampling::Average, [1.0, 1.0], 2.0), 3.0);
        assert_eq!(sample(values, Resampling::Bilinear, [0.75, 1.5], 1.0), 3.0);
    }

    #[test]
    fn the_commonest_class_beats_the_central_one_but_a_tie_does_not() {
        assert_eq!(sample(array![[7.0, 7.0], [2.0, 9.0]], Resampling::Majority, [1.0, 1.0], 2.0), 7.0);
        assert_eq!(sample(array![[7.0, 7.0], [9.0, 9.0]], Resampling::Majority, [1.0, 1.0], 2.0), 9.0);
    }
}
