//! Writing a run's results to a folder, all at once or not at all, and over nothing of the user's.

mod benchmark;
mod contents;
mod error;
mod evaluation;
mod folder;
mod forecast;
mod journal;
mod manifest;
#[cfg(feature = "geopackage")]
mod new_urban;
mod record;
mod replacement;
mod research;
mod staged;
mod transaction;

pub use contents::Contents;
use error::Result;
pub use error::{Obstacle, WriteError};
pub use folder::ResultFolder;
pub use record::RUN_RECORD_FORMAT;
pub use staged::Staged;
