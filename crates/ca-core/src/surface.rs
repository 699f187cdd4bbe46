//! Suitability that is already known.

use ndarray::{Array2, ArrayView2};
use rayon::prelude::*;

use crate::{Cell, Error, Landscape, Progress, Result, SuitabilityModel, check_cells, row_major};

/// Cells whose scores for all targets stay in the cache.
const BATCH: usize = 1 << 12;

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
        Ok(Self::scatter(landscape.grid().shape(), cells, scores))
    }

    /// The rasters, in the order of the targets.
    pub fn layers(&self) -> &[Array2<f32>] {
        &self.0
    }

    /// The rasters, without a copy.
    pub fn into_layers(self) -> Vec<Array2<f32>> {
        self.0
    }

    fn scatter(shape: (usize, usize), cells: &[Cell], scores: Array2<f32>) -> Self {
        let (count, targets) = (shape.0 * shape.1, scores.ncols());
        let layers = if targets == 1 && scores.is_standard_layout() {
            vec![spread(scores, cells, count)]
        } else {
            let layer = |target: usize| {
                let mut layer = vec![f32::NAN; count];
                cells
                    .iter()
                    .zip(scores.column(target))
                    .for_each(|(&cell, &score)| layer[cell as usize] = score);
                layer
            };
            (0..targets).into_par_iter().map(layer).collect()
        };
        let raster = |layer| Array2::from_shape_vec(shape, layer).expect("a layer has a value for each cell");
        Self(layers.into_iter().map(raster).collect())
    }
}

/// Moves one column of `scores` to their `cells` among `count`, in the memory that it has, as a run's memory peaks here.
fn spread(scores: Array2<f32>, cells: &[Cell], count: usize) -> Vec<f32> {
    let (mut layer, offset) = scores.into_raw_vec_and_offset();
    layer.drain(..offset.unwrap_or(0));
    layer.truncate(cells.len());
    layer.reserve_exact(count - cells.len());
    layer.resize(count, f32::NAN);
    for (position, &cell) in cells.iter().enumerate().rev() {
        layer[cell as usize] = std::mem::replace(&mut layer[position], f32::NAN);
    }
    layer
}

impl SuitabilityModel for Surface {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
        check_cells(landscape, cells)?;
        self.0.iter().try_for_each(|layer| landscape.grid().check("the suitability raster", layer.dim()))?;
        let layers: Vec<_> = self.0.iter().map(|layer| row_major(layer.view())).collect();
        let mut scores = Array2::zeros((cells.len(), layers.len()));
        let table = scores.as_slice_mut().expect("a new array is contiguous");
        table.par_chunks_mut(BATCH * layers.len().max(1)).zip(cells.par_chunks(BATCH)).for_each(
            |(rows, cells)| {
                for (target, layer) in layers.iter().enumerate() {
                    for (row, &cell) in rows.chunks_exact_mut(layers.len()).zip(cells) {
                        // `max` turns NaN into 0.
                        row[target] = layer[cell as usize].max(0.0);
                    }
                }
            },
        );
        Ok(scores)
    }
}

fn first_invalid(scores: &[f32]) -> Option<f32> {
    let is_invalid = |score: &f32| !((*score >= 0.0) & (*score <= f32::MAX));
    // A fold over a batch vectorises, and a search does not.
    let has_any = |scores: &&[f32]| scores.iter().fold(false, |any, score| any | is_invalid(score));
    scores.par_chunks(1 << 16).find_first(has_any)?.iter().copied().find(is_invalid)
}

/// Holds a model to the contract of [`SuitabilityModel::predict`].
pub(crate) fn check_scores(scores: ArrayView2<'_, f32>, cells: usize, targets: usize) -> Result<()> {
    let problem = if scores.dim() != (cells, targets) {
        format!(
            "it gave {:?} scores for {cells} cells and {targets} targets; is it of another scope?",
            scores.dim()
        )
    } else if let Some(score) = first_invalid(&row_major(scores)) {
        format!("it gave a score of {score}, but scores must be finite and not negative")
    } else {
        return Ok(());
    };
    Err(Error::Contract { part: "model", problem })
}
