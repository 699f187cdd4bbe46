//! Which features of the map a model is given.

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
