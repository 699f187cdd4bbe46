//! The parts of a forecast of a region that is too large to hold, made one chunk at a time. `landca::Region` joins them.
//!
//! 1. Each [`Chunk`] is [surveyed](Chunk::survey), and the surveys are [merged](Survey::merge).
//! 2. The survey gives the [demand](Survey::demand), and a [sample](Survey::sample) to [`fit`] a model on.
//! 3. Each chunk is [scored](Chunk::scores), with the [totals](Survey::totals) of the region that its features need.
//! 4. A [`Cutoff`] is narrowed until exactly the demand lies above it.
//!
//! Only urban growth that is ranked in one step can be simulated so.

mod chunk;
mod cutoff;
mod demand;
mod patches;
mod sample;
mod survey;
mod window;

pub use chunk::Chunk;
pub use cutoff::{Cutoff, Histogram, ScoredCells};
pub use demand::RegionDemand;
pub use sample::{check_rule, fit, mosaic};
pub use survey::Survey;
pub use window::Window;
