//! How many cells change.

mod count;

pub(crate) mod flows;
mod markov;
pub(crate) mod milestones;
pub(crate) mod nearest;
mod network;

pub(crate) use count::count_classes;
pub use count::{apportion, class_totals, cross_table};
pub use markov::Markov;
use ndarray::Array2;
pub use nearest::Goal;

use crate::Scope;

/// How much change a simulation must make, in cells. Without [zones](crate::Zones) there is one zone.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Demand {
    /// For each zone, how many cells become urban.
    UrbanGain(Vec<u64>),
    /// Class totals at the end, and the pattern of change that leads to them.
    ///
    /// Totals fix only the net change. The gross change comes from scaling `pattern` to them by iterative
    /// proportional fitting, with forbidden transitions at zero.
    Totals {
        /// `[zones, classes]`. Each row adds up to the zone's cells with data.
        totals: Array2<u64>,
        /// A past period's [`cross_table`], `[from, to]`. All zeros asks for the least change that will do.
        pattern: Array2<u64>,
    },
}

impl Demand {
    /// The scope that this demand is for.
    pub fn scope(&self) -> Scope {
        match self {
            Self::UrbanGain(_) => Scope::Urban,
            Self::Totals { .. } => Scope::All,
        }
    }
}
