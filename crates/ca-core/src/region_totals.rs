//! What a model needs to know of a whole region in order to score one chunk of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Connectivity, Year};

/// What the features of one chunk need to know of the whole region: counts that no margin around the chunk could give.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RegionTotals {
    /// For each earlier map, what `ca_features::urban_gain_counts` gives, summed over the region.
    pub gains: BTreeMap<Year, Vec<u64>>,
    /// The patches that run from one chunk into another.
    pub patches: Vec<RegionPatches>,
}

/// The sizes, over the whole region, of the patches of some classes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RegionPatches {
    /// The code of each class, and whether the patches are of it.
    pub classes: Vec<(i64, bool)>,
    /// Which cells touch.
    pub connectivity: Connectivity,
    /// Cells of the chunk as `(row, column)`, each with the size of its patch in cells.
    pub sizes: Vec<((usize, usize), u64)>,
}
