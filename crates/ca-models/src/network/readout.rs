//! From a network's raw outputs to suitability.

use ca_core::{Scope, Transitions};
use serde::{Deserialize, Serialize};

use crate::kernel::{exp, sigmoid};

/// How the outputs of a model, one for each [label](Transitions), become probabilities.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Readout {
    pub(crate) scope: Scope,
    /// Whether outputs compete in a softmax, or each passes through a sigmoid alone.
    pub(crate) softmax: bool,
    /// The odds of no change on the map over those in the sample, if the sampling is to be undone.
    pub(crate) stay_weight: Option<f32>,
}

impl Readout {
    pub(crate) fn is_sound(&self, scope: Scope) -> bool {
        self.scope == scope && self.stay_weight.is_none_or(|weight| weight.is_normal() && weight > 0.0)
    }

    /// The targets' scores for each cell in turn, from the cells' present `classes` and raw `outputs`.
    pub(crate) fn scores(
        &self,
        transitions: &Transitions,
        classes: impl ExactSizeIterator<Item = u8>,
        mut outputs: Vec<f32>,
    ) -> Vec<f32> {
        let cells = classes.len();
        let targets = transitions.targets().len();
        let width = outputs.len() / cells.max(1);
        let mut scores = Vec::with_capacity(cells * targets);
        for (class, outputs) in classes.zip(outputs.chunks_mut(width.max(1))) {
            self.probabilities(outputs, staying_label(transitions, class));
            scores.extend_from_slice(&outputs[width - targets..]);
        }
        scores
    }

    fn probabilities(&self, outputs: &mut [f32], stay: usize) {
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

/// The output that stands for no change. With a lone target, every cell is scored as if it were not yet that.
pub(crate) fn staying_label(transitions: &Transitions, class: u8) -> usize {
    if transitions.targets().len() == 1 { 0 } else { transitions.label(class).into() }
}
