//! The record of which files in a folder landca wrote, and what they held.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::contents::RECORD;
use super::{Obstacle, Result, WriteError};

pub(super) const MANIFEST: &str = ".written-by-landca";

/// The SHA-256 of each file, by its path in the folder with forward slashes.
pub(super) type Checksums = BTreeMap<String, String>;

/// Files that are written, and replaced, by one kind of command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Group {
    Run,
    Demo,
    Aligned,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Manifest {
    pub(super) sha256: BTreeMap<Group, Checksums>,
    /// The run that stored `model.landca`, which later runs that only read it leave in place.
    pub(super) model: Option<String>,
}

impl Manifest {
    /// The manifest in `folder`, for a command that writes `group`.
    pub(super) fn read(folder: &Path, group: Group) -> Result<Self> {
        let path = folder.join(MANIFEST);
        let is_sound = |manifest: &Self| {
            manifest
                .sha256
                .values()
                .flat_map(Checksums::keys)
                .chain(&manifest.model)
                .all(|name| is_inside(name))
        };
        let mut manifest = match std::fs::read(&path) {
            Ok(bytes) => serde_json::from_slice(&bytes)
                .ok()
                .filter(is_sound)
                .ok_or_else(|| WriteError::InTheWay(vec![(path, Obstacle::Edited)]))?,
            Err(cause) if cause.kind() == ErrorKind::NotFound => Self::default(),
            Err(cause) => return Err(WriteError::Output { path, cause }),
        };
        if group == Group::Run && !manifest.sha256.contains_key(&group) {
            manifest.add_recorded_run(folder);
        }
        Ok(manifest)
    }

    /// Release 0.1.0 kept no manifest. Its `run.json` lists the other outputs and was written last, so one that is
    /// newer has been edited, and gets a checksum that no file has.
    fn add_recorded_run(&mut self, folder: &Path) -> Option<()> {
        let modified = |name: &str| {
            folder.join(name).symlink_metadata().ok().filter(|about| about.is_file())?.modified().ok()
        };
        let finished = modified(RECORD)?;
        let record: Value = serde_json::from_slice(&std::fs::read(folder.join(RECORD)).ok()?).ok()?;
        let is_ours =
            record["format"].is_u64() && record["version"].is_string() && record["command"].is_string();
        let outputs = record["outputs"].as_array().filter(|_| is_ours)?.iter().filter_map(Value::as_str);
        // The tables were written just before it. If it is much newer, it was changed too, and dates nothing.
        let tables = outputs.clone().filter(|name| name.starts_with("tables")).filter_map(modified).min();
        let is_dated = tables.is_some_and(|tables| finished <= tables + std::time::Duration::from_secs(5));
        let entry = |name: String| {
            let is_unedited = modified(&name)? <= finished && is_dated;
            let sha256 = if is_unedited { ca_io::sha256(folder.join(&name)).ok()? } else { String::new() };
            Some((name, sha256))
        };
        let names =
            outputs.chain([RECORD]).map(|name| name.replace('\\', "/")).filter(|name| is_inside(name));
        self.sha256.insert(Group::Run, names.filter_map(entry).collect());
        self.model = Some(super::record::run_name(&record));
        Some(())
    }
}

/// Whether `name` stays within the folder that it is joined to.
pub(super) fn is_inside(name: &str) -> bool {
    !name.is_empty() && Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

/// The SHA-256 of the file at `path`, unless it is missing, unreadable or not a plain file.
pub(super) fn checksum(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|about| about.is_file())?;
    ca_io::sha256(path).ok()
}

/// As [`Path::exists`], but true of a broken link too.
pub(super) fn exists(path: &Path) -> bool {
    path.symlink_metadata().is_ok()
}
