//! What a land-change model reads: features of the map, their scaling, samples, windows and tiles. It also has the
//! null models, which are fixed formulas of those features. It needs no neural-network library.
//!
//! ```
//! use ca_core::{Scope, Task};
//! use ca_features::{InputPlan, Margin, Sampling, Scaling, cell_context, fit_classifier};
//!
//! let task = Task::new(&ca_core::synthetic_city(128, 1)?, 2010, 10, Scope::Urban, 1)?;
//! let start = task.history().landscape(task.period().0)?;
//! let samples = Sampling::focused(3000).draw(task.history(), task.period(), task.scope(), task.seed())?;
//!
//! // The urban neighbours in a 7x7 window, as the one input of a logistic regression.
//! let count = cell_context(task.transitions(), 3).swap_remove(3);
//! let reader = InputPlan::new(vec![count], [], task.transitions()).fit(&start, &samples, Scaling::Rank)?;
//! let truth = samples.truth(&Vec::from_iter(0..samples.cells.len()), 1);
//! let line = fit_classifier(reader.table(&samples.cells)?.view(), &truth, Margin::Logistic, 1.0);
//! assert!(line[0] > 0.0, "growth is likelier beside urban land");
//! # Ok::<(), ca_core::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | describe a cell and its surroundings | [`Feature`], [`Mask`], [`Cover`], [`FeatureMaps`]; [`cell_context`], [`window_context`] |
//! | choose cells to learn from | [`Sampling`], [`Samples`], [`HoldoutBlocks`] |
//! | encode and scale features and drivers | [`InputPlan`], [`Inputs`], [`Scaling`] |
//! | read tables and augmented windows | [`InputReader`], [`Orientation`] |
//! | score a large map in little memory | [`score_by_tile`], [`Tile`] |
//! | fit a linear model | [`fit_classifier`], [`standard_errors`], [`explained_variance`] |
//! | see which drivers say the same | [`Collinearity`] |
//! | learn what each driver does to a model | [`influences`] |
//! | see what a model must beat | [`Null`] |
//!
//! Arrays are indexed `(row, column)` with row 0 in the north, and windows have their channels last.

mod collinearity;
mod features;
mod influence;
mod inputs;
mod nulls;
mod rect;
mod regression;
mod sampling;
mod selection;
mod sets;
mod tiles;
mod vectorised;

pub use collinearity::Collinearity;
pub use features::{Cover, Feature, FeatureMaps, Lookback, Mask, urban_gain_counts};
pub use influence::{ChangeInfluence, Influence, ResponsePoint, influences};
pub use inputs::{InputPlan, InputReader, Inputs, Orientation, Scaling};
pub use nulls::Null;
pub use regression::{Margin, explained_variance, fit_classifier, standard_errors};
pub use sampling::{Design, HoldoutBlocks, Samples, Sampling};
pub use sets::{cell_context, distance_to_urban, window_context};
pub use tiles::{Tile, score_by_tile};
#[doc(hidden)]
pub use vectorised::{ln, update, vectorised};
