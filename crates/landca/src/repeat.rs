//! What `run.json` needs to say for a run to be made again.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Input, Result, StudyError};

/// How a program was asked for a run. [`Options`](crate::Options) carries it into `run.json`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Invocation {
    /// The study file's absolute path.
    pub study: PathBuf,
    /// The command and every option that shapes the result, without the study and the output folder.
    pub arguments: Vec<String>,
}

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
        if record["format"].as_u64() > Some(crate::output::RECORD_FORMAT.into()) {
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

/// The way to `file` from `folder`, if both exist and share a root.
pub(crate) fn relative(file: &Path, folder: &Path) -> Option<PathBuf> {
    // The file itself may be a link, and the study's paths are relative to where that lies.
    let (target, folder) = (file.parent()?.canonicalize().ok()?, folder.canonicalize().ok()?);
    let (climbs, shared) = folder.ancestors().enumerate().find(|(_, shared)| target.starts_with(shared))?;
    let up: PathBuf = std::iter::repeat_n("..", climbs).collect();
    Some(up.join(target.strip_prefix(shared).ok()?).join(file.file_name()?))
}
