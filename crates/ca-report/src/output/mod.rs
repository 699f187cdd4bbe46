//! Writing a run's results to a folder, all at once or not at all.

mod error;
mod evaluation;
mod folder;
mod forecast;
mod record;

use error::Result;
pub use error::WriteError;
pub use folder::{ResultFolder, Staged};
pub use record::RUN_RECORD_FORMAT;
