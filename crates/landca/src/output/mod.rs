//! Writing a run's results to a folder, all at once or not at all.

mod evaluation;
mod folder;
mod forecast;
mod record;
mod report;

pub use folder::OutputFolder;
pub(crate) use folder::Staged;
pub(crate) use record::FORMAT as RECORD_FORMAT;
