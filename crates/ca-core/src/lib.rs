//! The parts of a land-change cellular automaton: maps, neighbourhoods, rules, demand, allocation and the stepper.
//! It has no model and reads no file, so it builds in seconds; bring your own [`SuitabilityModel`], or see
//! `ca-models`.
//!
//! ```
//! use ca_core::ndarray::array;
//! use ca_core::*;
//!
//! let legend = Legend::new([Class::new(0, "farm", Role::Open), Class::new(1, "town", Role::Urban)])?;
//! let history = History::new(Grid::new(1, 5, 30.0, 30.0)?, legend).with_map(2020, array![[1, 0, 0, 0, 0]])?;
//! let plan = Plan::new(&history.landscape(2020)?, &Demand::UrbanGain(vec![2]), &Constraints::default())?;
//!
//! // The east end is the most suitable, but this rule builds only beside the town.
//! let suitability = Surface::new(vec![array![[0.0, 0.2, 0.3, 0.1, 0.9]]])?;
//! let rule = ProductRule::default().with_neighbourhood(Neighbourhood::moore(1)?, 0.0)?;
//! let automaton = Automaton { rule: std::sync::Arc::new(rule), steps: 2, ..Automaton::default() };
//! assert_eq!(automaton.simulate(&suitability, &plan, 1, Progress::NONE)?, array![[1, 1, 1, 0, 0]]);
//! # Ok::<(), Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | hold dated maps and drivers | [`History`], [`Landscape`], [`Grid`], [`Legend`], [`Driver`] |
//! | count land and its change | [`class_totals`], [`cross_table`], [`Census`], [`Zones`] |
//! | describe a cell's surroundings | [`Neighbourhood`], [`Patches`] |
//! | derive a driver | [`distance_to`], [`density()`], [`slope`], [`aspect`] |
//! | say which changes are modelled | [`Scope`], [`Transitions`], [`Role`] |
//! | say how suitable land is | [`SuitabilityModel`], [`Surface`]; [`Learner`], [`Task`] and [`Fit`] to fit one |
//! | store a model of one's own | [`StoredModel`], [`TrainingRecord`] |
//! | say how much changes | [`Demand`], [`Markov`], [`Constraints`], [`Supply`], [`Plan`] |
//! | weigh neighbours, costs and random draws | [`TransitionRule`], [`ProductRule`] |
//! | choose the cells | [`Allocator`]: [`Ranked`], [`Threshold`], [`Roulette`], [`PatchGrower`] |
//! | run it | [`Automaton`], [`AutomatonSettings`], [`Method`], [`Stepper`], [`Progress`] |
//! | make random draws that repeat | [`Stream`] |
//! | try things out | [`synthetic_city`] |
//!
//! # Conventions
//!
//! - Arrays are indexed `(row, column)`, with row 0 in the north. A [`Cell`] counts along the rows.
//! - A *map* holds one byte a cell: a class's index in the [`Legend`], or [`NODATA`]. In a driver, NaN is nodata.
//! - Lengths are in metres, and demand is in cells.
//! - Work is spread over rayon's threads. One seed gives one map, however many there are.

mod ablation;
mod allocate;
mod automaton;
mod bars;
mod bits;
mod block_grid;
mod cache;
mod census;
mod constraints;
mod demand;
mod density;
mod distance;
mod driver;
mod error;
mod fit_note;
mod grid;
mod history;
mod landscape;
mod learner;
mod legend;
mod members;
mod method;
mod model;
mod model_file;
mod neighbourhood;
mod patches;
mod plan;
mod progress;
mod random;
mod region_totals;
mod rule;
mod rule_name;
mod scope;
mod settings;
mod sorting;
mod spelling;
mod stepper;
mod stored_model;
mod supply;
mod surface;
mod synthetic;
mod terrain;
mod training_record;
mod transitions;
mod urban_class;

pub use allocate::{Allocator, PatchGrower, Pick, Pool, Ranked, Roulette, Threshold};
pub use automaton::Automaton;
pub use bits::cells_where;
pub use block_grid::BlockGrid;
pub use census::Census;
pub use constraints::{Constraints, Zones};
pub use demand::{Demand, Goal, Markov, apportion, class_totals, cross_table};
pub use density::density;
pub use distance::distance_to;
pub use driver::{Driver, DriverKind};
pub use error::{Error, Result};
pub use fit_note::FitNote;
pub use grid::{Cell, CellShape, Grid, row_major};
pub use history::{History, Year};
pub use landscape::Landscape;
pub use learner::{Coefficient, Fit, Learner, Task, TrainingCurve};
pub use legend::{Class, ClassSet, Legend, NODATA, Role};
pub use method::{Method, ModelSource};
pub use model::{Reach, SuitabilityModel, check_cells};
pub use model_file::ModelFile;
/// The version of `ndarray` that maps are given in.
pub use ndarray;
pub use neighbourhood::Neighbourhood;
pub use patches::{Connectivity, PatchRun, Patches};
pub use plan::Plan;
pub use progress::{Progress, Stage};
/// The version of `rand` that [`Stream::rng`] serves.
pub use rand;
pub use random::Stream;
pub use region_totals::{RegionPatches, RegionTotals};
pub use rule::{Candidates, ProductRule, TransitionRule};
pub use scope::Scope;
pub use settings::{AllocatorKind, AutomatonSettings, Rule};
pub use sorting::sort_in_parallel;
pub use spelling::{closest_name, suggest_name};
pub use stepper::{Change, Stepper};
pub use stored_model::StoredModel;
pub use supply::Supply;
pub use surface::Surface;
pub use synthetic::{SyntheticCity, synthetic_city};
pub use terrain::{aspect, slope};
pub use training_record::{Provenance, TrainingRecord};
pub use transitions::Transitions;
