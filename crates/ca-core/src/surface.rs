//! Suitability that is already known.

use ndarray::{Array2, ArrayView2, Zip};

use rayon::prelude::*;

use crate::{Cell, Error, Landscape, Progress, Result, SuitabilityModel, check_cells};

/// Ready-made suitability: one raster for each [target](crate::Scope::targets). NaN counts as 0.
///
/// ```
/// use ca_core::{Progress, SuitabilityModel, Surface};
/// use ndarray::Array2;
///
/// let landscape = ca_core::synthetic_city(64, 1)?.landscape(2000)?;
/// let eastward = Surface::new(vec![Array2::from_shape_fn((64, 64), |(_, col)| col as f32)])?;
/// assert_eq!(eastward.predict(&landscape, &[3], Progress::NONE)?[(0, 0)], 3.0);
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Surface(Vec<Array2<f32>>);

impl Surface {
    /// Takes the rasters as they are.
    ///
    /// # Errors
    /// If a value is negative or infinite.
    pub fn new(layers: Vec<Array2<f32>>) -> Result<Self> {
        let bad = layers.iter().flatten().copied().find(|value| *value < 0.0 || value.is_infinite());
        match bad {
            Some(value) => Err(Error::setting("suitability", value, "finite and not negative")),
            None => Ok(Self(layers)),
        }
    }

    /// Asks `model` once for `cells`, and keeps the answers. Other cells are NaN.
    ///
    /// # Errors
    /// If the model fails, or returns scores that its trait forbids.
    pub fn predict_from(
        model: &dyn SuitabilityModel,
        landscape: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> Result<Self> {
        check_cells(landscape, cells)?;
        let scores = model.predict(landscape, cells, progress)?;
        check_scores(scores.view(), cells.len(), scores.ncols())?;
        Ok(Self::scatter(landscape.grid().shape(), cells, scores.view()))
    }

    /// The rasters, in the order of the targets.
    pub fn layers(&self) -> &[Array2<f32>] {
        &self.0
    }

    /// Gives up the surface, and keeps its rasters.
    pub fn into_layers(self) -> Vec<Array2<f32>> {
        self.0
    }

    fn scatter(shape: (usize, usize), cells: &[Cell], scores: ArrayView2<'_, f32>) -> Self {
        let layers = scores.columns().into_iter().map(|scores| {
            let mut layer = Array2::from_elem(shape, f32::NAN);
            if let Some(flat) = layer.as_slice_mut() {
                cells.iter().zip(scores).for_each(|(&cell, &score)| flat[cell as usize] = score);
            }
            layer
        });
        Self(layers.collect())
    }
}

impl SuitabilityModel for Surface {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
        check_cells(landscape, cells)?;
        let mut scores = Array2::zeros((cells.len(), self.0.len()));
        for (layer, column) in self.0.iter().zip(scores.columns_mut()) {
            landscape.grid().check("the suitability raster", layer.dim())?;
            let layer = crate::row_major(layer.view());
            // `max` turns NaN into 0.
            Zip::from(column).and(cells).par_for_each(|score, &cell| *score = layer[cell as usize].max(0.0));
        }
        Ok(scores)
    }
}

/// Holds a model to the contract of [`SuitabilityModel::predict`].
pub(crate) fn check_scores(scores: ArrayView2<'_, f32>, cells: usize, targets: usize) -> Result<()> {
    let problem = if scores.dim() != (cells, targets) {
        format!(
            "it gave {:?} scores for {cells} cells and {targets} targets; is it of another scope?",
            scores.dim()
        )
    } else if let Some(score) = crate::row_major(scores)
        .par_iter()
        .with_min_len(1 << 16)
        .find_first(|score| !(0.0..=f32::MAX).contains(*score))
    {
        format!("it gave a score of {score}, but scores must be finite and not negative")
    } else {
        return Ok(());
    };
    Err(Error::Contract { part: "model", problem })
}
