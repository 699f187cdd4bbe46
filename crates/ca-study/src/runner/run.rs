//! What one simulation gives.

use ca_core::{Cell, Change, cells_where, row_major};
use ndarray::{Array2, ArrayView2};
use serde::Serialize;

use crate::Note;

pub(crate) struct Run {
    pub(crate) map: Array2<u8>,
    pub(crate) steps: Vec<Step>,
    pub(crate) gap: DemandGap,
    pub(crate) notes: Vec<Note>,
}

impl Run {
    /// The cells whose class at the end is not that of `start`, rising.
    pub(crate) fn changed(&self, start: ArrayView2<'_, u8>) -> Vec<Cell> {
        let (before, after) = (row_major(start), row_major(self.map.view()));
        cells_where(before.len(), |cell| before[cell] != after[cell])
    }
}

/// One step of a simulation.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// When it ends. The steps that were asked for may not end on whole years.
    pub year: f64,
    /// Its changes, in the order in which they are made.
    pub changes: Vec<Change>,
}

impl Step {
    /// Its year, with decimals only if it has them.
    pub fn label(&self) -> String {
        format!("{:.4}", self.year).trim_end_matches('0').trim_end_matches('.').to_owned()
    }

    /// Turns the map before this step into the map after it. Changes off the map are passed over.
    pub fn apply(&self, map: &mut Array2<u8>) {
        let cols = map.ncols().max(1);
        for Change { cell, to, .. } in &self.changes {
            map.get_mut((*cell as usize / cols, *cell as usize % cols))
                .into_iter()
                .for_each(|class| *class = *to);
        }
    }
}

/// Demand that a simulation left unmet or, with no cap, went past, in cells. It displays as a sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DemandGap {
    /// The changes asked for.
    pub demanded: u64,
    /// The changes made.
    pub placed: u64,
}

impl std::fmt::Display for DemandGap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { demanded, placed } = self;
        let Some(short) = demanded.checked_sub(*placed) else {
            return write!(
                f,
                "The threshold let {placed} cells change, {} more than the {demanded} demanded; `top_up = true` meets demand.",
                placed - demanded
            );
        };
        write!(
            f,
            "The threshold let {placed} of the {demanded} cells demanded change, {short} short; `top_up = true` meets demand."
        )
    }
}
