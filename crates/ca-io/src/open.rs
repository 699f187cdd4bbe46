//! Telling a raster's format, and opening it.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::ascii_grid::AsciiGrid;
use crate::decoder::Decoder;
use crate::erdas::Erdas;
use crate::error::{Error, Result};
use crate::idrisi::Idrisi;
use crate::metadata::Metadata;
use crate::raster::Raster;
use crate::tiff::Tiff;
use crate::{mosaic, other_formats, sidecar, vrt};

/// How many VRT files may lie one inside another.
const MAX_NESTING: usize = 4;

impl Raster {
    /// The usual endings, in lower case, of the files that are read. Only Idrisi's is needed to tell the format.
    pub const EXTENSIONS: [&str; 6] = ["tif", "tiff", "asc", "img", "rst", "vrt"];

    /// Opens band 1 of the file at `path`. A path with `*` or `?` stands for [tiles](Raster::open_tiles).
    ///
    /// # Errors
    /// If the file is missing, damaged, past the limits or of another format.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_tiles(&[path])
    }

    /// Opens the tiles of one raster as a mosaic. In each path, `*` stands for any characters and `?` for one.
    ///
    /// The mosaic has the first tile's cells and coordinate system, and reaches as far as all do. Tiles on other
    /// grids are resampled by nearest neighbour. Later tiles lie on top, except where they have no data.
    ///
    /// # Errors
    /// As [`Raster::open`]; or if there are over 500 tiles, they differ in bands or scale, one has no position, or
    /// a wildcard matches no file or two on the very same grid.
    pub fn open_tiles(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut tiles = Vec::new();
        for pattern in paths.iter().map(AsRef::as_ref) {
            let first = tiles.len();
            for path in Self::matching(pattern)? {
                mosaic::check_count(pattern, tiles.len() + 1)?;
                let tile = open_file(&path, 0)?;
                let is_twin = |other: &&Self| other.georeference() == tile.georeference();
                if let Some(twin) = tiles[first..].iter().find(is_twin) {
                    let (one, other) = (twin.path().display(), path.display());
                    let problem = format!(
                        "matches {one} and {other}, which cover the same ground; narrow it to the tiles of one date"
                    );
                    return Err(Error::content(pattern, problem));
                }
                tiles.push(tile);
            }
        }
        if tiles.len() == 1 { Ok(tiles.remove(0)) } else { mosaic::of_tiles(tiles) }
    }

    /// Opens one variable of a file that has several, such as a NetCDF file. This needs the feature `gdal`.
    ///
    /// # Errors
    /// As [`Raster::open`], or if the file has no such variable.
    pub fn open_layer(path: impl AsRef<Path>, layer: &str) -> Result<Self> {
        let path = path.as_ref();
        if Self::EXTENSIONS.contains(&sidecar::extension(path).as_str()) {
            return Err(Error::content(path, format!("has no layer `{layer}`, only bands; choose a band")));
        }
        other_formats::open_raster(path, Some(layer))
    }

    /// The rasters that a wildcard matches, in order of name; or `pattern` itself if it has none.
    ///
    /// # Errors
    /// If a wildcard matches no raster.
    pub fn matching(pattern: impl AsRef<Path>) -> Result<Vec<PathBuf>> {
        let pattern = pattern.as_ref();
        let text = pattern.to_string_lossy();
        if pattern.exists() || !text.trim_start_matches(r"\\?\").contains(['*', '?']) {
            return Ok(vec![pattern.to_owned()]);
        }
        let is_raster = |path: &PathBuf| {
            let extension = sidecar::extension(path);
            Self::EXTENSIONS.contains(&extension.as_str()) || extension == sidecar::extension(pattern)
        };
        let options = glob::MatchOptions { require_literal_leading_dot: true, ..glob::MatchOptions::new() };
        let found = glob::glob_with(&text.replace('[', "[[]"), options).into_iter().flatten().flatten();
        let paths: Vec<_> = found.filter(is_raster).collect();
        if paths.is_empty() {
            return Err(Error::content(pattern, "matches no raster; check the folder and the name"));
        }
        Ok(paths)
    }
}

fn open_file(path: &Path, nesting: usize) -> Result<Raster> {
    if path.is_dir() {
        return other_formats::open_raster(path, None);
    }
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(1024).read_to_end(&mut start));
    read.map_err(|cause| Error::open(path, cause))?;
    let mut files = vec![path.to_owned()];
    if Tiff::recognises(&start) {
        files.extend(Some(sidecar::appended(path, "msk")).filter(|mask| mask.is_file()));
        let (mut tiff, mut metadata) = Tiff::open(path, files.get(1).map(PathBuf::as_path))?;
        sidecar::apply(path, &mut metadata, &mut files)?;
        tiff.settle_nodata(&metadata.bands)?;
        Raster::new(files, tiff, metadata)
    } else if Erdas::recognises(&start) {
        with_sidecars(Erdas::open(path, &mut files)?, files)
    } else if Idrisi::recognises(path) {
        with_sidecars(Idrisi::open(path, &mut files)?, files)
    } else if vrt::recognises(&start) {
        if nesting == MAX_NESTING {
            return Err(Error::damaged(path, "it is among its own sources"));
        }
        vrt::open(path, &|source| open_file(source, nesting + 1))
    } else if AsciiGrid::recognises(&start) && sidecar::extension(path) != "hdr" {
        with_sidecars(AsciiGrid::open(path)?, files)
    } else {
        other_formats::open_raster(path, None)
    }
}

fn with_sidecars(opened: (impl Decoder + 'static, Metadata), mut files: Vec<PathBuf>) -> Result<Raster> {
    let (decoder, mut metadata) = opened;
    sidecar::apply(&files[0].clone(), &mut metadata, &mut files)?;
    Raster::new(files, decoder, metadata)
}
