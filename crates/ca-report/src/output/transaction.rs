//! Moving files within a folder so that all the moves happen or none, even if the process is killed.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ca_core::{Progress, Stage};
use same_file::Handle;
use serde::{Deserialize, Serialize};

use super::Result;
use super::error::failure;
use super::manifest::{checksum, exists, is_inside};

const LOCK: &str = ".landca-lock";
const SCRATCH: &str = ".landca-writing";
const JOURNAL: &str = ".landca-writing/journal";
/// Where new files wait.
pub(super) const NEW: &str = ".landca-writing/new";
/// Where the files that they replace are kept until the end.
pub(super) const OLD: &str = ".landca-writing/old";

/// One rename, with paths relative to the folder.
#[derive(Serialize, Deserialize)]
pub(super) struct Move {
    pub(super) from: String,
    pub(super) to: String,
    /// That of a new file. If it has another by the time of a rollback, it has been edited and stays.
    pub(super) sha256: Option<String>,
}

/// Sole use of a folder. Dropping it rolls back moves that did not finish, and removes its temporary files.
pub(super) struct Transaction {
    folder: PathBuf,
    _lock: Handle,
}

impl Transaction {
    /// Waits until no other run is writing to `folder`, and repairs what a killed one left.
    pub(super) fn begin(folder: &Path, progress: Progress<'_>) -> Result<Self> {
        loop {
            if let Some(transaction) = Self::try_begin(folder)? {
                return Ok(transaction);
            }
            progress.report(Stage::Writing, 0, 1)?;
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// As [`Transaction::begin`], but `None` where that would wait.
    pub(super) fn try_begin(folder: &Path) -> Result<Option<Self>> {
        let Some(lock) = lock(&folder.join(LOCK)).map_err(failure(folder))? else { return Ok(None) };
        let transaction = Self { folder: folder.to_owned(), _lock: lock };
        transaction.repair()?;
        Ok(Some(transaction))
    }

    /// Makes the moves in order. Only the last may replace a file, and once it is made none is rolled back.
    pub(super) fn commit(self, moves: &[Move]) -> Result<()> {
        self.write_journal(moves)?;
        moves.iter().try_for_each(|Move { from, to, .. }| self.rename(from, to))
    }

    fn write_journal(&self, moves: &[Move]) -> Result<()> {
        let draft = format!("{JOURNAL}.draft");
        let text = serde_json::json!(moves).to_string();
        fs::write(self.folder.join(&draft), text).map_err(failure(&self.folder))?;
        self.rename(&draft, JOURNAL)
    }

    fn rename(&self, from: &str, to: &str) -> Result<()> {
        let shown = self.folder.join(if to.starts_with(SCRATCH) { from } else { to });
        let to = self.folder.join(to);
        to.parent().map_or(Ok(()), fs::create_dir_all).map_err(failure(&shown))?;
        fs::rename(self.folder.join(from), to).map_err(failure(&shown))
    }

    /// It may itself be cut short, and run again.
    fn repair(&self) -> Result<()> {
        let at = |name: &str| self.folder.join(name);
        let journal = at(JOURNAL);
        if exists(&journal) {
            let read = fs::read(&journal).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
            let mut moves: Vec<Move> = read.map_err(failure(&journal))?;
            moves.retain(|step| is_inside(&step.from) && is_inside(&step.to));
            if moves.last().is_some_and(|last| exists(&at(&last.from))) {
                for Move { from, to, sha256 } in moves.iter().rev() {
                    let was_made = !exists(&at(from)) && exists(&at(to));
                    if was_made && (sha256.is_none() || *sha256 == checksum(&at(to))) {
                        self.rename(to, from)?;
                    }
                }
            }
            let names = moves.iter().flat_map(|step| [&step.from, &step.to]);
            for name in names.filter(|name| !name.starts_with(SCRATCH)) {
                // Only an empty folder goes.
                name.rmatch_indices('/').for_each(|(end, _)| _ = fs::remove_dir(at(&name[..end])));
            }
            fs::remove_file(&journal).map_err(failure(&journal))?;
        }
        match fs::remove_dir_all(at(SCRATCH)) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(failure(&at(SCRATCH))(cause)),
            _ => Ok(()),
        }
    }
}

impl Drop for Transaction {
    fn drop(&mut self) {
        // What fails here is tried again, and reported, by the next run.
        _ = self.repair();
        _ = fs::remove_file(self.folder.join(LOCK));
    }
}

/// The file at `path`, locked; or `None` if another has it.
fn lock(path: &Path) -> io::Result<Option<Handle>> {
    loop {
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        // Some network file systems have no locks, and must still take results.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Ok(None);
        }
        // Its last holder removes it, and may have done so since it was opened.
        let held = Handle::from_file(file)?;
        match Handle::from_path(path) {
            Ok(named) if named == held => return Ok(Some(held)),
            Err(cause) if cause.kind() != ErrorKind::NotFound => return Err(cause),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const EARLIER: [&str; 3] = ["a=1", "gone/b=1", "last=1"];

    fn files(folder: &Path) -> Vec<String> {
        let entries = walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter().flatten();
        let describe = |entry: walkdir::DirEntry| {
            let name = entry.path().strip_prefix(folder).unwrap().to_string_lossy().replace('\\', "/");
            match fs::read_to_string(entry.path()) {
                Ok(text) => Some(format!("{name}={text}")),
                Err(_) => entry.path().read_dir().unwrap().next().is_none().then_some(name),
            }
        };
        entries.filter_map(describe).collect()
    }

    /// A transaction that is to replace [`EARLIER`], and its moves.
    fn prepared(folder: &Path) -> (Transaction, Vec<Move>) {
        let write = |name: &str, text: &str| {
            fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
            fs::write(folder.join(name), text).unwrap();
            checksum(&folder.join(name))
        };
        ["a", "gone/b", "last"].iter().for_each(|name| _ = write(name, "1"));
        let transaction = Transaction::begin(folder, Progress::NONE).unwrap();
        let aside = |name: &str| Move { from: name.into(), to: format!("{OLD}/{name}"), sha256: None };
        let place = |name: &str| {
            let from = format!("{NEW}/{name}");
            Move { sha256: write(&from, "2"), from, to: name.into() }
        };
        (transaction, vec![aside("a"), aside("gone/b"), place("a"), place("added/c"), place("last")])
    }

    /// Leaves the folder as a process would that is killed after so many moves.
    fn kill_after(count: usize, folder: &Path) {
        let (mut transaction, moves) = prepared(folder);
        transaction.write_journal(&moves).unwrap();
        moves[..count].iter().for_each(|step| transaction.rename(&step.from, &step.to).unwrap());
        transaction.folder = folder.join("nowhere");
    }

    #[test]
    fn a_kill_after_any_move_is_repaired_to_one_whole_set() {
        for count in 0..=5 {
            let folder = tempfile::tempdir().unwrap();
            kill_after(count, folder.path());
            assert!(folder.path().join("last").exists() && folder.path().join(JOURNAL).exists());
            Transaction::begin(folder.path(), Progress::NONE).unwrap();
            let expected = if count < 5 { EARLIER } else { ["a=2", "added/c=2", "last=2"] };
            assert_eq!(files(folder.path()), expected, "{count}");
        }
    }

    #[test]
    fn a_file_edited_after_a_kill_is_not_rolled_back() {
        let folder = tempfile::tempdir().unwrap();
        kill_after(4, folder.path());
        fs::write(folder.path().join("a"), "mine").unwrap();
        Transaction::begin(folder.path(), Progress::NONE).unwrap();
        assert_eq!(files(folder.path()), ["a=mine", "gone/b=1", "last=1"]);
    }

    #[test]
    fn a_move_that_fails_rolls_back_those_before_it() {
        let folder = tempfile::tempdir().unwrap();
        let (transaction, moves) = prepared(folder.path());
        fs::write(folder.path().join("added"), "no folder").unwrap();
        assert!(transaction.commit(&moves).unwrap_err().to_string().contains("added/c"));
        assert_eq!(files(folder.path()), ["a=1", "added=no folder", "gone/b=1", "last=1"]);
    }

    #[test]
    fn a_second_writer_leaves_the_files_of_a_live_one_alone() {
        let folder = tempfile::tempdir().unwrap();
        let (first, moves) = prepared(folder.path());
        assert!(Transaction::try_begin(folder.path()).unwrap().is_none());
        first.commit(&moves).unwrap();
        assert!(Transaction::try_begin(folder.path()).unwrap().is_some());
    }
}
