//! `run.json`: what was run, on what, and how long it took.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use ca_study::{Dataset, Seconds};

use super::contents::RECORD;
use super::{Result, Staged};

/// The version of the layout of `run.json`.
pub const RUN_RECORD_FORMAT: u32 = 1;

/// The members of the object `more`, added to the object `base`.
pub(crate) fn merged(mut base: Value, more: Value) -> Value {
    if let (Value::Object(base), Value::Object(more)) = (&mut base, more) {
        base.extend(more);
    }
    base
}

impl Staged<'_> {
    /// Writes `run.json`, with the command's own `settings` among its keys, and moves everything into place.
    pub(crate) fn finish(
        self,
        dataset: &Dataset,
        seed: impl Into<Option<u64>>,
        mut seconds: Seconds,
        settings: Value,
    ) -> Result<()> {
        seconds.read = dataset.sources.seconds_to_read;
        let record = json!({ "format": RUN_RECORD_FORMAT,
            "version": env!("CARGO_PKG_VERSION"),
            "title": dataset.title,
            "invocation": dataset.sources.invocation,
            "study_from_here": dataset.sources.invocation.as_ref().and_then(|asked| relative(&asked.study, self.folder)),
            "seed": seed.into(),
            "device": dataset.sources.device,
            "threads": rayon::current_num_threads(),
            "study_settings": dataset.sources.settings,
            "classes": dataset.history.legend(),
            "inputs": dataset.sources.inputs,
            "adjustments": dataset.sources.adjustments,
            "outputs": self.names()?,
            "seconds": seconds,
        });
        let record = merged(record, settings);
        self.json(RECORD, &record)?;
        self.commit_run(Some(run_name(&record)))
    }
}

/// A file name that tells the run of this `record` from others, such as `validate-2010-2020-forest-seed-1`.
pub(super) fn run_name(record: &Value) -> String {
    let [command, from, to, seed] = ["command", "from", "to", "seed"].map(|key| &record[key]);
    crate::text::slug(&format!("{command} {from} {to} {} seed {seed}", record["method"]["name"]))
}

/// The way to `file` from `folder`, if both exist and share a root.
fn relative(file: &Path, folder: &Path) -> Option<PathBuf> {
    // The file itself may be a link, and the study's paths are relative to where that lies.
    let (target, folder) = (file.parent()?.canonicalize().ok()?, folder.canonicalize().ok()?);
    let (climbs, shared) = folder.ancestors().enumerate().find(|(_, shared)| target.starts_with(shared))?;
    let up: PathBuf = std::iter::repeat_n("..", climbs).collect();
    Some(up.join(target.strip_prefix(shared).ok()?).join(file.file_name()?))
}
