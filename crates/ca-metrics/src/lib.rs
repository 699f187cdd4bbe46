//! Judge a simulated land-use map against what happened, whichever tool made it.
//!
//! A *map* is an [`ndarray`] view of bytes, indexed `(row, column)`: a class from 0 to 254, or [`NODATA`].
//! [`Legend::encode`] turns any integer codes into one, and the `ca-io` crate reads them from GeoTIFFs.
//!
//! ```
//! use ca_metrics::{Comparison, Grid};
//! use ndarray::array;
//!
//! let start = array![[1, 0, 0, 0, 0], [1, 0, 0, 0, 1]];
//! let observed = array![[1, 1, 0, 0, 0], [1, 1, 0, 0, 1]];
//! let simulated = array![[1, 1, 0, 0, 1], [1, 0, 0, 0, 1]];
//! let urban = [1].into_iter().collect();
//!
//! let maps = Comparison::new(start.view(), observed.view(), simulated.view())?.urban_gain(&urban);
//! let scores = maps.scores(&Grid::new(2, 5, 30.0, 30.0)?)?;
//! assert_eq!((scores.hits, scores.misses, scores.false_alarms), (1, 1, 1));
//! assert_eq!(scores.fom, Some(1.0 / 3.0));
//! assert_eq!(scores.overall_accuracy, Some(0.8));
//! assert_eq!(scores.landscape.unwrap().observed.mean_nearest_neighbour, Some(90.0));
//! # Ok::<(), ca_metrics::Error>(())
//! ```
//!
//! | Question | Measure | Where |
//! |---|---|---|
//! | All that three maps can tell, as JSON? | | [`Comparison::scores`], [`Scores`] |
//! | Is change in the right place? | figure of merit, hits, misses, false alarms | [`ChangeCounts`], [`Comparison::outcomes`] |
//! | Is it nearly in the right place? | fuzzy similarity by window | [`Comparison::fuzzy_similarity`] |
//! | Is it better than chance? | Kappa-simulation | [`Comparison::kappa_simulation`] |
//! | Is it surely better than another model? | spatial block bootstrap | [`Blocks`] |
//! | Do two maps agree? | accuracy, Kappa, quantity, exchange, shift | [`Confusion`] |
//! | Does suitability rank cells well? | total operating characteristic, AUC | [`Toc`], [`auc`] |
//! | Are probabilities calibrated? | Brier score, reliability diagram | [`Reliability`] |
//! | Does the map look right? | FRAGSTATS indices, Deep-CA's similarity | [`LandscapeIndices`] |
//! | Does its growth look right? | sizes of new patches; infill, edge, outlying | [`GrowthPattern`], [`GrowthKind`] |
//! | Where is it right? | figure of merit and accuracy by district | [`Comparison::by_zone`] |
//! | What changed between two real maps? | transitions; quantity, exchange, shift | [`TransitionMatrix`] |
//! | How fast, and at whose expense? | intensity analysis | [`Intensities`] |
//!
//! # Conventions
//!
//! - A value that is undefined is `None`, never 0 or NaN.
//! - A cell counts only if it has data in every map that the measure reads.
//! - Rates are fractions of 1. Landscape indices keep the units of FRAGSTATS, some of them percentages.
//! - Work is spread over rayon's threads, and no result depends on how many there are.
//!
//! Most land does not change, so accuracy, Kappa and landscape similarity are high even for the start map itself.
//! Lead with the figure of merit, and score the start map as a simulation to see what the others are worth.

mod bootstrap;
mod change;
mod comparison;
mod confusion;
mod cross_tables;
mod fuzzy;
mod growth;
mod intensity;
mod landscape;
mod nearest;
mod reliability;
mod scores;
mod toc;
mod transition_matrix;
mod zones;

pub use bootstrap::{Blocks, Interval};
pub use ca_core::{Class, ClassSet, Connectivity, Error, Grid, Legend, NODATA, Result, Role, ndarray};
pub use change::{ChangeCounts, Outcome};
pub use comparison::Comparison;
pub use confusion::{Confusion, Disagreement};
pub use fuzzy::{Decay, FuzzySimilarity};
pub use growth::{GrowthKind, GrowthPattern, PatchCount};
pub use intensity::Intensities;
pub use landscape::LandscapeIndices;
pub use reliability::{Reliability, ReliabilityBin};
pub use scores::{ClassScores, GrowthScores, LandscapeScores, Scores};
pub use toc::{Toc, TocPoint, auc};
pub use transition_matrix::{Components, TransitionMatrix};
pub use zones::ZoneScores;

/// A quotient that is undefined, not 0, when there is nothing to divide by.
fn ratio(numerator: f64, denominator: f64) -> Option<f64> {
    (denominator != 0.0).then(|| numerator / denominator)
}

fn share(part: u64, whole: u64) -> Option<f64> {
    ratio(part as f64, whole as f64)
}

fn check_shape(layer: &str, found: (usize, usize), expected: (usize, usize)) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::Shape { layer: layer.to_owned(), found, expected }) }
}
