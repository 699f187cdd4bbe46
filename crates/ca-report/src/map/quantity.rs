//! Maps of continuous values.

use ca_core::{Error, Grid, Result};
use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;

use super::{Key, Map, pixels};
use crate::text::brief;

/// More would hardly show, and would compress worse. It is odd so that a diverging ramp has a middle.
const LEVELS: usize = 49;

/// How values become colours. Values past either end get that end's colour.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ramp {
    /// Pale at the first value and dark at the second.
    Linear(f32, f32),
    /// From 0 to the largest value. If most values are small, as probabilities of change are, it is a square-root scale.
    FromZero,
    /// Orange at minus this value, white at 0 and purple at plus this value.
    Diverging(f32),
    /// From 0 to this value, on a square-root scale.
    SquareRoot(f32),
}

impl Ramp {
    /// What [`Ramp::FromZero`] is for all of `layers` together, so that a colour means the same on each map.
    ///
    /// ```
    /// use ca_report::Ramp;
    /// use ndarray::array;
    ///
    /// assert_eq!(Ramp::shared_by([array![[0.1, 0.2]].view(), array![[0.3, 0.4]].view()]), Ramp::Linear(0.0, 0.4));
    /// ```
    pub fn shared_by<'a>(layers: impl IntoIterator<Item = ArrayView2<'a, f32>>) -> Self {
        let mut most = 0f32;
        let mut sum = 0.0;
        let mut count = 0.0;
        for layer in layers {
            let rows: Vec<_> = layer.outer_iter().into_par_iter().map(summary).collect();
            for row in rows {
                most = most.max(row.0);
                sum += f64::from(row.1);
                count += f64::from(row.2);
            }
        }
        match most > 0.0 {
            true if sum < 0.2 * f64::from(most) * count => Self::SquareRoot(most),
            true => Self::Linear(0.0, most),
            false => Self::Linear(0.0, 1.0),
        }
    }
}

impl Map {
    /// A continuous raster. Cells that are not finite are left blank.
    ///
    /// # Errors
    /// If `values` does not fit the grid, or the ramp's range is empty or not finite.
    pub fn quantity(
        title: impl Into<String>,
        grid: &Grid,
        values: ArrayView2<'_, f32>,
        ramp: Ramp,
    ) -> Result<Self> {
        Self::quantity_in_pixels(title, grid, values, ramp, pixels::finest_side(grid.shape()))
    }

    /// The same in at most three million pixels, for one of a series that would crowd other maps' cells off the page.
    pub(crate) fn coarse_quantity(
        title: impl Into<String>,
        grid: &Grid,
        values: ArrayView2<'_, f32>,
        ramp: Ramp,
    ) -> Result<Self> {
        Self::quantity_in_pixels(title, grid, values, ramp, pixels::kept_side(grid.shape()))
    }

    fn quantity_in_pixels(
        title: impl Into<String>,
        grid: &Grid,
        values: ArrayView2<'_, f32>,
        ramp: Ramp,
        side: usize,
    ) -> Result<Self> {
        grid.check("the raster", values.dim())?;
        let (low, high, is_root): (f64, f64, bool) = match ramp {
            Ramp::Linear(low, high) => (low.into(), high.into(), false),
            Ramp::Diverging(limit) => (f64::from(-limit), limit.into(), false),
            Ramp::SquareRoot(high) => (0.0, high.into(), true),
            Ramp::FromZero => {
                return Self::quantity_in_pixels(title, grid, values, Ramp::shared_by([values]), side);
            }
        };
        let range = high - low;
        if !(range.is_finite() && range > 0.0) {
            return Err(Error::setting("the ramp", format!("{ramp:?}"), "a finite, rising range"));
        }
        let per_unit = 1.0 / range;
        let level = |value: f32| {
            let share = ((f64::from(value) - low) * per_unit).clamp(0.0, 1.0) as f32;
            (if is_root { share.sqrt() } else { share } * (LEVELS - 1) as f32 + 0.5) as u8
        };

        let pixels = pixels::mean(grid.shape(), side, |row, col| values[(row, col)], level);
        let colours = (0..LEVELS).map(|level| level as f64 / (LEVELS - 1) as f64).map(|share| match ramp {
            Ramp::Diverging(_) => colorous::PURPLE_ORANGE.eval_continuous(1.0 - share).into_array(),
            _ => colorous::MAGMA.eval_continuous(1.0 - 0.92 * share).into_array(),
        });
        let labels = [0.0, if is_root { 0.25 } else { 0.5 }, 1.0].map(|share| brief(low + share * range));
        let colours = Vec::from_iter(colours);
        let key = Key::Ramp { colours: colours.clone(), labels, is_square_root: is_root };
        Ok(Self::new(title.into(), grid, (pixels, side), colours, key))
    }
}

/// The largest of the finite values or 0, their sum and their number.
fn summary(row: ArrayView1<'_, f32>) -> (f32, f32, u32) {
    let finite = row.iter().filter(|value| value.is_finite());
    finite.fold((0.0, 0.0, 0), |(most, sum, count), &own| {
        (if own > most { own } else { most }, sum + own, count + 1)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_middle_label_is_the_value_of_the_middle_colour() {
        let values = ndarray::array![[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.2, 0.8, f32::NAN]];
        let grid = Grid::new(1, 9, 1.0, 1.0).unwrap();
        let map = Map::quantity("", &grid, values.view(), Ramp::FromZero).unwrap();
        assert_eq!(map.key.parts().labels, ["0", "0.2", "0.8"]);
        assert_eq!(map.pixels.as_slice().unwrap()[5..], [0, 24, 48, 255]);
        assert!(Map::quantity("", &grid, values.view(), Ramp::Diverging(0.0)).is_err());
    }
}
