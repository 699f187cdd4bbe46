//! Suitability as policy changes it.

use ca_core::{Cell, Landscape, Progress, Reach, Result, SuitabilityModel, Transitions, row_major};
use ndarray::{ArcArray2, Array2, ArrayView2, Zip};

use super::noise::Noise;
use crate::Incentive;

/// Overlapping incentives multiply to no more than this, nor to less than its inverse, so that scores keep their order.
const MOST_FACTOR: f64 = 1e15;

/// A model's scores for one interval of a run.
pub(crate) struct WeightedModel<'a> {
    pub(super) model: &'a dyn SuitabilityModel,
    pub(super) transitions: &'a Transitions,
    pub(super) incentives: Vec<&'a Incentive>,
    /// The factor for cells of each class, if there are any.
    pub(super) class_factors: &'a [f32],
    pub(super) noise: Option<Noise>,
    /// The start map, in any interval but the first. A model scores a cell's own class highly, meaning that it stays;
    /// left so, each cell that changed would be the first to change back.
    pub(super) origin: Option<ArrayView2<'a, u8>>,
    /// Cells go first by how many of these areas they are in, and only then by score.
    pub(super) first: Vec<ArcArray2<bool>>,
}

impl<'a> WeightedModel<'a> {
    /// One that only `incentives` change.
    pub(crate) fn new(
        model: &'a dyn SuitabilityModel,
        transitions: &'a Transitions,
        incentives: Vec<&'a Incentive>,
    ) -> Self {
        Self {
            model,
            transitions,
            incentives,
            class_factors: &[],
            noise: None,
            origin: None,
            first: Vec::new(),
        }
    }
}

impl SuitabilityModel for WeightedModel<'_> {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], progress: Progress<'_>) -> Result<Array2<f32>> {
        let mut scores = self.model.predict(landscape, cells, progress)?;
        if scores.dim() != (cells.len(), self.transitions.targets().len()) {
            // The stepper says what is wrong with such a model.
            return Ok(scores);
        }
        let first: Vec<_> = self.first.iter().map(|area| row_major(area.view())).collect();
        if let Some(noise) = &self.noise {
            noise.apply(&mut scores, cells, landscape);
        }
        for (target, mut column) in self.transitions.targets().iter().zip(scores.columns_mut()) {
            let areas = self.incentives.iter().filter(|area| area.is_for(target, landscape.legend()));
            let areas: Vec<_> = areas.map(|area| area.factors()).collect();
            if !areas.is_empty() || !self.class_factors.is_empty() {
                let map = row_major(landscape.map());
                Zip::from(&mut column).and(cells).par_for_each(|score, &cell| {
                    let own = self
                        .class_factors
                        .get(usize::from(map[cell as usize]))
                        .map_or(1.0, |&own| own.into());
                    let factor =
                        areas.iter().map(|factor| f64::from(factor(cell as usize))).product::<f64>() * own;
                    let scaled = f64::from(*score) * factor.clamp(1.0 / MOST_FACTOR, MOST_FACTOR);
                    *score = (scaled as f32).clamp(f32::MIN, f32::MAX);
                });
            }
            if !first.is_empty() {
                Zip::from(column).and(cells).par_for_each(|score, &cell| {
                    *score = 2.0 * first.iter().filter(|inside| inside[cell as usize]).count() as f32
                        + *score / (1.0 + *score);
                });
            }
        }
        // With one target, a cell that has changed cannot change back.
        if let Some(origin) = self.origin.filter(|_| scores.ncols() > 1) {
            let (origin, now) = (row_major(origin), row_major(landscape.map()));
            for (row, cell) in cells.iter().map(|&cell| cell as usize).enumerate() {
                if let Some(target) =
                    self.transitions.target_of(origin[cell]).filter(|_| now[cell] != origin[cell])
                {
                    scores[(row, target)] = 0.0;
                }
            }
        }
        Ok(scores)
    }

    fn reach(&self) -> Reach {
        self.model.reach()
    }
}
