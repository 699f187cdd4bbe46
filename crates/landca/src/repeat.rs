//! What `run.json` needs to say for a run to be made again.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::{Input, Invocation, Result, StudyError};

/// The part of a `run.json` that says how to repeat the run.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct PastRun {
    /// The release of landca that made it. Another may give other maps.
    pub version: String,
    /// How it was asked for. If the study has been moved together with the results, its new path.
    pub invocation: Invocation,
    /// The files that it read, relative to the study's folder.
    pub inputs: Vec<Input>,
    /// The study file's path from the output folder.
    study_from_here: Option<PathBuf>,
}

impl PastRun {
    /// Reads the `run.json` at `path`, or in that folder.
    ///
    /// # Errors
    /// If it is missing, damaged, of a later format, or was written with no [`Invocation`].
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path =
            if path.as_ref().is_dir() { path.as_ref().join("run.json") } else { path.as_ref().to_owned() };
        let refuse = |problem: String| StudyError::invalid(&path.to_string_lossy(), problem);
        let unfit = |cause| refuse(format!("{cause}; give a run.json that the landca program wrote"));
        let record: serde_json::Value = serde_json::from_str(&ca_io::read_text(&path)?).map_err(unfit)?;
        if record["format"].as_u64() > Some(ca_report::RUN_RECORD_FORMAT.into()) {
            return Err(
                refuse(format!("it has format {}, which needs a newer landca", record["format"])).into()
            );
        }
        let mut run = Self::deserialize(record).map_err(unfit)?;
        let beside =
            run.study_from_here.as_ref().and_then(|study| path.with_file_name(study).canonicalize().ok());
        run.invocation.study = beside.unwrap_or(run.invocation.study);
        Ok(run)
    }

    /// A phrase for each input that is gone, or no longer has its checksum.
    pub fn changed_inputs(&self) -> Vec<String> {
        let folder = self.invocation.study.parent().unwrap_or(Path::new(""));
        let change = |then: &Input| match crate::study::input::sha256(&folder.join(&then.path)) {
            Ok(now) => (now != then.sha256).then(|| format!("{} has changed", then.path)),
            Err(_) => Some(format!("{} is missing", folder.join(&then.path).display())),
        };
        self.inputs.iter().filter_map(change).collect()
    }
}
