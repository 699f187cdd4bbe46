//! The unit of a raster of distances that was made elsewhere, such as one scaled from 0 to 1.

use ca_core::Grid;
use ndarray::ArrayView2;

use crate::Roughly;

/// About how many cells are sampled.
const SAMPLES: usize = 40_000;
/// Gradients are taken over this many cells either way, so that rounded values do little harm.
const LAG: usize = 2;

/// A raster's value is `zero + per_metre * metres`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct DistanceUnit {
    zero: f32,
    per_metre: f32,
}

impl DistanceUnit {
    pub(super) const METRES: Self = Self { zero: 0.0, per_metre: 1.0 };

    /// Euclidean distance has one gradient everywhere but on its features and half-way between them, which gives its unit.
    /// `None` if `layer` has no such gradient, or falls away from its features.
    pub(super) fn of(layer: ArrayView2<'_, f32>, grid: &Grid) -> Option<Self> {
        let stride = (layer.len() / SAMPLES).isqrt().max(1);
        let inner = |size: usize| (LAG..size.saturating_sub(LAG)).step_by(stride);
        let gradient = |(row, col): (usize, usize)| {
            let slope = |from, to| f64::from(layer[to] - layer[from]) / grid.distance(from, to);
            slope((row - LAG, col), (row + LAG, col)).hypot(slope((row, col - LAG), (row, col + LAG))) as f32
        };
        let cells = inner(layer.nrows()).flat_map(|row| inner(layer.ncols()).map(move |col| (row, col)));
        let mut gradients: Vec<_> = cells.map(gradient).filter(|gradient| *gradient > 0.0).collect();
        gradients.sort_unstable_by(f32::total_cmp);
        // Gradients across a feature or a ridge are too low, and none is too high.
        let [middle, per_metre, high] =
            [50, 75, 90].map(|percent| gradients.get(gradients.len() * percent / 100).copied());
        let per_metre = per_metre.filter(|_| high <= middle.map(|middle| 1.35 * middle))?;

        let (least, most) =
            layer.fold((f32::MAX, f32::MIN), |(least, most), &value| (least.min(value), most.max(value)));
        let near = |end: f32| {
            layer.iter().filter(|value| (*value - end).abs() < per_metre * grid.cell_height() as f32).count()
        };
        // Features cover many cells, and the farthest point few.
        if near(most) > 3 * near(least) + 20 {
            return None;
        }
        Some(if (per_metre - 1.0).abs() < 0.05 && least >= 0.0 {
            Self::METRES
        } else {
            Self { zero: least.min(0.0), per_metre }
        })
    }

    pub(super) fn convert(self, metres: f32) -> f32 {
        self.zero + self.per_metre * metres
    }
}

impl std::fmt::Display for DistanceUnit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} m", Roughly(1.0 / f64::from(self.per_metre)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_scaled_distance_gives_its_unit_and_other_curves_give_none() {
        let grid = Grid::new(90, 120, 30.0, 40.0).unwrap();
        let roads = ndarray::Array2::from_shape_fn(grid.shape(), |(row, col)| row == col / 2 || col == 100);
        let metres = ca_core::distance_to(roads.view(), &grid, |&is_road| is_road).unwrap();
        let unit = |curve: fn(f32) -> f32| DistanceUnit::of(metres.mapv(curve).view(), &grid);
        assert_eq!(unit(|metres| metres), Some(DistanceUnit::METRES));
        assert!((unit(|metres| metres / 2500.0).unwrap().convert(500.0) - 0.2).abs() < 0.005);
        assert_eq!([unit(|metres| 1.0 - metres / 2500.0), unit(f32::ln_1p), unit(|_| 3.0)], [None; 3]);
    }
}
