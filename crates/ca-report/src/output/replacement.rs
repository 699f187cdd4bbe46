//! Which files of a folder may make way for new ones, and the moves that replace them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::contents::{Contents, EARLIER_MODELS, MODEL, RECORD, SIDECARS, with_sidecars};
use super::error::failure;
use super::manifest::{Checksums, MANIFEST, Manifest, checksum, exists};
use super::transaction::{Move, NEW, OLD};
use super::{Obstacle, Result, WriteError};

/// The files that must stay as they are, by canonical path.
pub(super) struct Inputs {
    /// Those that the run reads, and their sidecars.
    read: HashSet<PathBuf>,
    /// Those that only its study names, and their sidecars.
    named: HashSet<PathBuf>,
}

impl Inputs {
    pub(super) fn new(read: &[PathBuf], named: &[PathBuf]) -> Self {
        let canonical = |paths: &[PathBuf]| {
            let sidecars = paths.iter().flat_map(|path| {
                SIDECARS.map(|ending| path.with_added_extension(ending.trim_start_matches('.')))
            });
            paths.iter().cloned().chain(sidecars).flat_map(|path| path.canonicalize()).collect()
        };
        Self { read: canonical(read), named: canonical(named) }
    }

    pub(super) fn is_read(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.read.contains(&path))
    }

    fn contains(&self, path: &Path) -> bool {
        path.canonicalize().is_ok_and(|path| self.read.contains(&path) || self.named.contains(&path))
    }
}

/// A folder as it is now, and what is to be written there. Its transaction must be held.
pub(super) struct Replacement<'a> {
    folder: &'a Path,
    contents: Contents<'a>,
    inputs: &'a Inputs,
    manifest: Manifest,
}

impl<'a> Replacement<'a> {
    pub(super) fn new(folder: &'a Path, contents: Contents<'a>, inputs: &'a Inputs) -> Result<Self> {
        Ok(Self { folder, contents, inputs, manifest: Manifest::read(folder, contents.group())? })
    }

    /// Refuses what can be foreseen to stop [`Replacement::moves`].
    pub(super) fn check(&self) -> Result<()> {
        let mut names = self.contents.files_in(self.folder);
        // A run on the folder's own model has no other to store.
        names.retain(|name| name != MODEL || !self.inputs.is_read(&self.folder.join(name)));
        names.extend(self.superseded());
        self.refuse_losses(&names)?;
        let mut subfolders = self.contents.subfolders();
        subfolders.extend(names.iter().filter_map(|name| Some(name.rsplit_once('/')?.0.to_owned())));
        subfolders.extend(names.contains(MODEL).then(|| EARLIER_MODELS.to_owned()));
        let existing = subfolders.iter().map(|name| self.folder.join(name)).filter(|path| exists(path));
        existing
            .into_iter()
            .try_for_each(|path| tempfile::tempfile_in(&path).map(drop).map_err(failure(&path)))
    }

    /// The moves that put the files `new` in place, and with them the manifest that this writes. They come from the
    /// run called `run`, if from any.
    pub(super) fn moves(mut self, new: Checksums, run: Option<String>) -> Result<Vec<Move>> {
        let at = |name: &str| self.folder.join(name);
        let is_same = |name: &&String| checksum(&at(name)).as_ref() == new.get(*name);
        let same: BTreeSet<_> = new.par_iter().map(|(name, _)| name).filter(is_same).cloned().collect();
        let mut outgoing: BTreeSet<_> = self.superseded().collect();
        outgoing.extend(new.keys().filter(|name| !same.contains(*name)).flat_map(|name| with_sidecars(name)));
        outgoing.retain(|name| exists(&at(name)) && !same.contains(name));
        self.refuse_losses(&outgoing)?;

        // The last move replaces its file in one step, so a run's folder is never without `run.json`.
        let last = if new.contains_key(RECORD) { RECORD } else { MANIFEST };
        let mut moves = Vec::new();
        let earlier = outgoing.iter().chain(&same).map(String::as_str).chain([MANIFEST]);
        for name in earlier.filter(|name| *name != last && exists(&at(name))) {
            let archived = (name == MODEL && !same.contains(name)).then(|| self.archived_model()).flatten();
            let to = archived.unwrap_or_else(|| format!("{OLD}/{name}"));
            moves.push(Move { from: name.to_owned(), to, sha256: None });
        }

        let own = self.manifest.sha256.entry(self.contents.group()).or_default();
        own.retain(|name, _| !outgoing.contains(name) && exists(&at(name)));
        own.extend(new.clone());
        if new.contains_key(MODEL) {
            self.manifest.model = run;
        }
        let text = format!("{:#}\n", serde_json::json!(self.manifest));
        std::fs::write(at(NEW).join(MANIFEST), text).map_err(failure(&at(MANIFEST)))?;
        let mut incoming = Vec::from_iter(new.keys().map(String::as_str).chain([MANIFEST]));
        incoming.sort_by_key(|name| *name == last);
        let place = |name: &str| Move {
            from: format!("{NEW}/{name}"),
            to: name.to_owned(),
            sha256: new.get(name).cloned(),
        };
        moves.extend(incoming.into_iter().map(place));
        Ok(moves)
    }

    /// What landca wrote earlier that would pass for part of the new contents, and that the study does not need.
    fn superseded(&self) -> impl Iterator<Item = String> {
        let own = self.manifest.sha256.get(&self.contents.group()).into_iter().flat_map(Checksums::keys);
        own.filter(|name| {
            let path = self.folder.join(name);
            self.contents.supersedes(name) && exists(&path) && !self.inputs.contains(&path)
        })
        .cloned()
    }

    fn refuse_losses(&self, names: &BTreeSet<String>) -> Result<()> {
        let obstacle = |name: &String| Some((self.folder.join(name), self.obstacle(name)?));
        let obstacles: Vec<_> = names.par_iter().filter_map(obstacle).collect();
        if obstacles.is_empty() { Ok(()) } else { Err(WriteError::InTheWay(obstacles)) }
    }

    fn obstacle(&self, name: &str) -> Option<Obstacle> {
        let path = self.folder.join(name);
        let groups = &self.manifest.sha256;
        match groups.get(&self.contents.group()).and_then(|own| own.get(name)) {
            _ if path.is_dir() => Some(Obstacle::Folder),
            _ if self.inputs.contains(&path) => Some(Obstacle::Input),
            Some(written) => (checksum(&path).as_ref() != Some(written)).then_some(Obstacle::Edited),
            None if groups.values().any(|files| files.contains_key(name)) => Some(Obstacle::OtherCommand),
            None => Some(Obstacle::Foreign),
        }
    }

    /// Where the folder's model is to be kept, unless a copy is there already.
    fn archived_model(&self) -> Option<String> {
        let sha256 = self.manifest.sha256.get(&self.contents.group())?.get(MODEL)?;
        let stem =
            format!("{EARLIER_MODELS}/{}_{sha256:.8}", self.manifest.model.as_deref().unwrap_or("model"));
        let numbered = (2_u32..).map(|copy| format!("{stem}-{copy}.landca"));
        let mut names = std::iter::once(format!("{stem}.landca")).chain(numbered);
        let is_free = |name: &String| !exists(&self.folder.join(name));
        names
            .find(|name| is_free(name) || checksum(&self.folder.join(name)).as_ref() == Some(sha256))
            .filter(is_free)
    }
}
