//! From a network's raw outputs to suitability.

use ca_core::{Cell, Landscape, Scope, row_major};
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{exp, sigmoid};

/// A model has one output for each label: *stays* and *becomes urban* in scope `Urban`, else each class.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readout {
    pub(crate) scope: Scope,
    /// Whether outputs compete in a softmax, or each passes through a sigmoid alone.
    pub(crate) softmax: bool,
    /// How many times commoner staying is on the map than it was in the sample, if that is to be undone.
    pub(crate) stay_weight: Option<f32>,
}

impl Readout {
    pub(crate) fn is_sound(&self, scope: Scope) -> bool {
        self.scope == scope && self.stay_weight.is_none_or(|weight| weight.is_normal() && weight > 0.0)
    }

    /// Scores `[cells, targets]`. `fill` is given them with a function that turns the raw outputs of one cell
    /// into its scores.
    pub(crate) fn scores(
        &self,
        landscape: &Landscape,
        cells: &[Cell],
        fill: impl FnOnce(&mut [f32], usize, &(dyn Fn(Cell, &mut [f32], &mut [f32]) + Sync)) -> crate::Result<()>,
    ) -> crate::Result<Array2<f32>> {
        let map = row_major(landscape.map());
        let targets = self.scope.targets(landscape.legend())?.len();
        let mut scores = Array2::zeros((cells.len(), targets));
        fill(scores.as_slice_mut().unwrap_or_default(), targets, &|cell, outputs, scores| {
            self.chances(outputs, if self.scope == Scope::Urban { 0 } else { map[cell as usize].into() });
            scores.copy_from_slice(&outputs[outputs.len() - targets..]);
        })?;
        Ok(scores)
    }

    fn chances(&self, outputs: &mut [f32], stay: usize) {
        let largest = outputs.iter().copied().fold(f32::MIN, f32::max);
        outputs.iter_mut().for_each(|x| *x = if self.softmax { exp(*x - largest) } else { sigmoid(*x) });
        if let (Some(weight), Some(stay)) = (self.stay_weight, outputs.get_mut(stay)) {
            *stay *= weight;
        }
        if self.softmax || self.stay_weight.is_some() {
            let sum: f32 = outputs.iter().sum();
            outputs.iter_mut().for_each(|x| *x /= sum);
        }
    }
}
