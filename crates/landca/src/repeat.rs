//! What `run.json` needs to say for a run to be made again.

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;

use crate::{Input, Invocation, Result, Study, StudyError};

/// The part of a `run.json` that says how to repeat the run.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct PastRun {
    /// The release of landca that made it. Another may give other maps.
    pub version: String,
    /// How it was asked for. It has the new paths of a study and of stored models that have moved.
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
        Self::load(path.as_ref(), None)
    }

    /// As [`PastRun::read`], for a study file that has moved to `study` without its results.
    ///
    /// # Errors
    /// As [`PastRun::read`].
    pub fn read_for_study(path: impl AsRef<Path>, study: impl Into<PathBuf>) -> Result<Self> {
        Self::load(path.as_ref(), Some(study.into()))
    }

    fn load(path: &Path, study: Option<PathBuf>) -> Result<Self> {
        let path = if path.is_dir() { path.join("run.json") } else { path.to_owned() };
        let refuse = |problem: String| StudyError::invalid(&path.to_string_lossy(), problem);
        let unfit = |cause| refuse(format!("{cause}; give a run.json that the landca program wrote"));
        let record: serde_json::Value = serde_json::from_str(&ca_io::read_text(&path)?).map_err(unfit)?;
        if record["format"].as_u64() > Some(ca_report::RUN_RECORD_FORMAT.into()) {
            return Err(
                refuse(format!("it has format {}, which needs a newer landca", record["format"])).into()
            );
        }
        let mut run = Self::deserialize(record).map_err(unfit)?;
        let beside = run.study_from_here.as_ref().and_then(|study| {
            // The file itself may be a link, and the study's paths are relative to where that lies.
            let study = path.with_file_name(study);
            let folder = Path::new(".").join(study.parent()?).canonicalize().ok()?;
            Some(folder.join(study.file_name()?)).filter(|study| study.exists())
        });
        run.follow(study.or(beside).unwrap_or_else(|| run.invocation.study.clone()));
        Ok(run)
    }

    /// Points the run at the study file `now`, and at its stored models wherever they are.
    fn follow(&mut self, now: PathBuf) {
        let then = std::mem::replace(&mut self.invocation.study, now.clone());
        for input in &mut self.inputs {
            if then.file_name() == Some(input.path.as_ref()) {
                input.path = now.file_name().unwrap_or_default().to_string_lossy().into_owned();
            }
            for argument in &mut self.invocation.arguments {
                if let Some((option @ ("--model" | "--models"), model)) = argument.split_once('=')
                    && model.replace('\\', "/") == input.path
                    && let Some(found) = find_model(input, &then, &now)
                {
                    let found = found.to_string_lossy();
                    *argument = format!("{option}={found}");
                    input.path = found.replace('\\', "/");
                }
            }
        }
    }

    /// A phrase for each input that is gone, or no longer has its checksum. See also [`PastRun::new_inputs`].
    pub fn changed_inputs(&self) -> Vec<String> {
        let change = |then: &Input| match ca_io::sha256(self.folder().join(&then.path)) {
            Ok(now) => (now != then.sha256).then(|| format!("{} has changed", then.path)),
            Err(_) => Some(format!("{} is missing", self.folder().join(&then.path).display())),
        };
        self.inputs.iter().filter_map(change).collect()
    }

    /// A phrase for each file that `study` has read and the run did not, such as a sidecar or a tile that has
    /// appeared since. Call it once the study has given the repeat its method and settings.
    pub fn new_inputs(&self, study: &Study) -> Vec<String> {
        let known: HashSet<_> =
            self.inputs.iter().flat_map(|then| self.folder().join(&then.path).canonicalize()).collect();
        let is_new =
            |now: &&Input| study.folder.join(&now.path).canonicalize().is_ok_and(|now| !known.contains(&now));
        study.inputs.iter().filter(is_new).map(|now| format!("{} is new", now.path)).collect()
    }

    fn folder(&self) -> &Path {
        self.invocation.study.parent().unwrap_or(Path::new(""))
    }
}

/// A stored model that was given by its absolute path, when the study file was at `then`. It may have moved with the
/// study or stayed, and a later run may have put it in `earlier-models`. Failing its checksum, any file in its place.
fn find_model(model: &Input, then: &Path, now: &Path) -> Option<PathBuf> {
    let stayed = PathBuf::from(&model.path);
    let moved = || {
        let [from, model] = [then.parent()?, &stayed].map(without_parent_steps);
        let (climbs, shared) = from.ancestors().enumerate().find(|(_, shared)| model.starts_with(shared))?;
        let folder = Path::new(".").join(now.parent()?).canonicalize().ok()?;
        Some(folder.ancestors().nth(climbs)?.join(model.strip_prefix(shared).ok()?))
    };
    let places: Vec<_> = moved().into_iter().chain([stayed.clone()]).collect();
    let earlier = places.iter().flat_map(|place| place.with_file_name("earlier-models").read_dir()).flatten();
    let mut candidates = places.iter().cloned().chain(earlier.flatten().map(|entry| entry.path()));
    candidates
        .find(|path| path.is_file() && ca_io::sha256(path).is_ok_and(|found| found == model.sha256))
        .or_else(|| places.iter().find(|path| path.is_file()).cloned())
}

/// `a/../b` as `b`, for a path that may no longer exist.
fn without_parent_steps(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir { _ = plain.pop() } else { plain.push(part) }
    }
    plain
}
