//! The hidden folder in which a region's tasks leave their results.

use std::path::{Path, PathBuf};

use ca_report::WriteError;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Error, Result};

const FOLDER: &str = ".landca-region";
/// It is moved into place last, so it marks a finished forecast.
pub(super) const RECORD: &str = "region.json";
pub(super) const MODEL: &str = "model.landca";
/// The maps, each of which is a folder of tiles and a VRT.
pub(super) const MAPS: [&str; 2] = ["simulated", "suitability"];

pub(super) struct Work<'a> {
    out: &'a Path,
    pub(super) key: &'a str,
    folder: PathBuf,
}

fn failure(path: &Path) -> impl Fn(std::io::Error) -> Error {
    move |cause| WriteError::Output { path: path.to_owned(), cause }.into()
}

impl<'a> Work<'a> {
    pub(super) fn new(out: &'a Path, key: &'a str) -> Self {
        Self { out, key, folder: out.join(FOLDER).join(key) }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub(super) fn is_finished(&self) -> bool {
        let record = std::fs::read(self.out.join(RECORD)).ok();
        record
            .and_then(|bytes| serde_json::from_slice::<serde_json::Value>(&bytes).ok())
            .is_some_and(|own| own["key"] == self.key)
    }

    /// Makes the folder, in place of the unfinished work of any other forecast.
    pub(super) fn claim(&self) -> Result<()> {
        if self.is_finished() || self.folder.is_dir() {
            return Ok(());
        }
        let mut names = self.out.read_dir().into_iter().flatten().flatten().map(|entry| entry.file_name());
        if let Some(name) = names.find(|name| !name.to_string_lossy().starts_with('.')) {
            let cause = format!("it holds {}, which is not of this forecast", name.display());
            return Err(failure(self.out)(std::io::Error::other(cause)));
        }
        self.clear()?;
        MAPS.iter().try_for_each(|name| std::fs::create_dir_all(self.path(name))).map_err(failure(self.out))
    }

    /// Fails in a process that does not see the folder that was claimed.
    pub(super) fn check_shared(&self) -> Result<()> {
        let cause = "this process does not see the forecast's work there, and every worker must";
        if self.folder.is_dir() { Ok(()) } else { Err(failure(self.out)(std::io::Error::other(cause))) }
    }

    pub(super) fn clear(&self) -> Result<()> {
        let folder = self.out.join(FOLDER);
        if folder.exists() { std::fs::remove_dir_all(&folder).map_err(failure(&folder)) } else { Ok(()) }
    }

    /// The file is whole or absent, even if the process is killed.
    pub(super) fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        let path = self.path(name);
        ca_io::write_atomically(&path, bytes).map_err(failure(&path))
    }

    pub(super) fn read_bytes(&self, name: &str) -> Result<Vec<u8>> {
        std::fs::read(self.path(name)).map_err(failure(&self.path(name)))
    }

    pub(super) fn write(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.write_bytes(name, &ca_core::ModelFile::write(value, &())?)
    }

    pub(super) fn read<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        let value = ca_core::ModelFile::open(&self.read_bytes(name)?).and_then(|mut file| file.read());
        value.map_err(|_| self.damaged(name))
    }

    pub(super) fn damaged(&self, name: &str) -> Error {
        failure(self.out)(std::io::Error::other(format!("{} is damaged", self.path(name).display())))
    }

    /// The value in the file `name`, which is made and written if there is none.
    pub(super) fn kept<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        if self.has(name) {
            return self.read(name);
        }
        make().and_then(|value| self.write(name, &value).map(|()| value))
    }

    /// Moves the results into the output folder, and removes the rest.
    pub(super) fn publish(&self) -> Result<()> {
        let maps = MAPS.into_iter().flat_map(|name| [name.to_owned(), format!("{name}.vrt")]);
        for name in maps.chain([MODEL, RECORD].map(String::from)).filter(|name| self.has(name)) {
            let target = self.out.join(&name);
            if target.exists() {
                return Err(WriteError::InTheWay(vec![(target, ca_report::Obstacle::Foreign)]).into());
            }
            std::fs::rename(self.path(&name), &target).map_err(failure(&target))?;
        }
        self.clear()
    }
}
