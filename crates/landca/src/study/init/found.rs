//! A layer that was found in a folder.

use std::path::PathBuf;

use ca_core::Year;
use ca_io::Raster;

use super::quoted;
use super::values::Kind;

/// A file, the tiles of one raster, or one year's band of either.
#[derive(Clone, Debug)]
pub(super) struct Found {
    pub(super) paths: Vec<PathBuf>,
    /// The paths as the study file will have them.
    pub(super) written: Vec<String>,
    /// The first path inside the folder, in lower case and without its extension.
    pub(super) name: String,
    /// What its versions share: the name with `*` for the year, and `#` for a tile's number.
    pub(super) pattern: String,
    pub(super) year: Option<Year>,
    pub(super) band: Option<usize>,
    pub(super) kind: Kind,
}

impl Found {
    pub(super) fn is_vector(&self) -> bool {
        self.kind == Kind::Vector
    }

    pub(super) fn open(&self) -> ca_io::Result<Raster> {
        let raster = Raster::open_tiles(&self.paths)?;
        self.band.map_or(Ok(raster.clone()), |band| raster.with_band(band))
    }

    /// The value of the key `file`.
    pub(super) fn file(&self) -> String {
        match &self.written[..] {
            [only] => quoted(only),
            tiles => format!("[{}]", Vec::from_iter(tiles.iter().map(|tile| quoted(tile))).join(", ")),
        }
    }

    /// What follows a year: the file, or a table of it, its band and `keys`.
    pub(super) fn entry(&self, keys: &[String]) -> String {
        let keys =
            Vec::from_iter(self.band.map(|band| format!("band = {band}")).into_iter().chain(keys.to_vec()));
        if keys.is_empty() {
            self.file()
        } else {
            format!("{{ file = {}, {} }}", self.file(), keys.join(", "))
        }
    }
}
