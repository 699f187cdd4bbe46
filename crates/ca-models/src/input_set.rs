//! Which features of the map a model is given.

use ca_core::Transitions;
use ca_features::{Feature, Scaling, cell_context, distance_to_urban, window_context};
use serde::{Deserialize, Serialize};

/// The features of the map that a model reads beside the drivers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum InputSet {
    /// What the method's paper derives from the map, scaled as there.
    Paper,
    /// The land around the cell at several scales, scaled by rank.
    Context,
}

impl InputSet {
    /// For a baseline, which sees one cell. MSCNN-CA's paper gives its baselines the inputs of its networks.
    pub(crate) fn for_cell(self, transitions: &Transitions) -> (Vec<Feature>, Scaling) {
        match self {
            Self::Paper => self.for_window(transitions),
            Self::Context => (cell_context(transitions, 3), Scaling::Rank),
        }
    }

    /// For MSCNN-CA and Deep-CA, which see a window.
    pub(crate) fn for_window(self, transitions: &Transitions) -> (Vec<Feature>, Scaling) {
        match self {
            Self::Paper => (distance_to_urban(transitions), Scaling::MinMax),
            Self::Context => (window_context(transitions), Scaling::Rank),
        }
    }
}
