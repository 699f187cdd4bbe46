//! Suitability as policy changes it.

use ca_core::{Cell, ClassSet, Landscape, Progress, Result, SuitabilityModel, row_major};
use ndarray::{Array2, ArrayView2, Zip};

use super::Incentive;

/// A model's scores for one leg of a forecast.
pub(super) struct Steered<'a> {
    pub(super) model: &'a dyn SuitabilityModel,
    pub(super) incentives: Vec<&'a Incentive>,
    /// In scope `All`, the start map. A model scores a cell's own class highly, meaning that it stays; left so,
    /// each cell that changed would be the first to change back.
    pub(super) origin: Option<ArrayView2<'a, u8>>,
    pub(super) targets: Vec<ClassSet>,
}

impl SuitabilityModel for Steered<'_> {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        let mut scores = self.model.predict(landscape, cells, progress)?;
        if scores.dim() != (cells.len(), self.targets.len()) {
            // The stepper says what is wrong with such a model.
            return Ok(scores);
        }
        for incentive in &self.incentives {
            let inside = row_major(incentive.cells.view());
            for (target, column) in self.targets.iter().zip(scores.columns_mut()) {
                if incentive.classes.iter().any(|&class| target.contains(class)) {
                    Zip::from(column).and(cells).par_for_each(|score, &cell| {
                        if inside[cell as usize] {
                            *score = (*score * incentive.factor).clamp(f32::MIN, f32::MAX);
                        }
                    });
                }
            }
        }
        if let Some(origin) = self.origin {
            let (origin, now) = (row_major(origin), row_major(landscape.map()));
            for (index, cell) in cells.iter().map(|&cell| cell as usize).enumerate() {
                if now[cell] != origin[cell] {
                    scores[(index, origin[cell].into())] = 0.0;
                }
            }
        }
        Ok(scores)
    }
}
