//! Files that are cut off, corrupted or absurd.

use std::path::Path;

use ca_io::{Raster, Resampling, Result, Vector, VectorOptions};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{answer_grid, sample, seeded, shared, stored};

/// Does all that a study might with a file.
fn use_fully(path: &Path) -> Result<()> {
    let grid = answer_grid();
    if Vector::recognises(path) {
        let layer = (!path.ends_with("curve.gpkg")).then(|| "roads".to_owned());
        let vector = Vector::open(path, &VectorOptions { layer, ..Default::default() })?;
        vector.onto(&grid)?.amounts(|_| 1.0);
        return vector.onto(&grid)?.distance().map(drop);
    }
    let raster = Raster::open(path)?;
    raster.summary()?;
    raster.onto(&grid)?.read(Resampling::Average).map(drop)
}

/// Files of several parts, with the one that is opened first.
const LAYERS: [&[&str]; 13] = [
    &["bytes.img"],
    &["runs.img"],
    &["noise.img"],
    &["table.img"],
    &["spilled.img", "spilled.ige"],
    &["floats.rst", "floats.rdc", "floats.ref"],
    &["window.vrt", "tiles.vrt", "tile_1.tif", "tile_2.tif"],
    &["city.zip"],
    &["roads.kml"],
    &["roads.kmz"],
    &["curve.gpkg"],
    &["stations.csv"],
    &["vat.tif", "vat.tif.vat.dbf"],
];

fn copy_of(parts: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for part in parts {
        std::fs::copy(sample(part), folder.path().join(part)).unwrap();
    }
    folder
}

/// A one-strip TIFF of bytes that claims this size, and has 100 bytes of cells.
fn claiming(side: u32, compression: u32) -> Vec<u8> {
    let tags = [(256_u16, side), (257, side), (258, 8), (259, compression), (262, 1), (273, 100), (279, 100)];
    let mut bytes = b"II*\0\x08\0\0\0\x07\0".to_vec();
    for (code, value) in tags {
        let kind: u16 = if matches!(code, 258 | 259 | 262) { 3 } else { 4 };
        bytes.extend(
            [&code.to_le_bytes()[..], &kind.to_le_bytes(), &[1, 0, 0, 0], &value.to_le_bytes()].concat(),
        );
    }
    bytes.resize(200, 0);
    bytes
}

#[test]
fn an_absurd_size_is_refused_on_opening() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let opening = |bytes: &[u8]| {
        std::fs::write(&file, bytes).unwrap();
        Raster::open(&file).err().map(|error| error.to_string()).unwrap_or_default()
    };
    assert_eq!(opening(&claiming(10, 1)), "");
    for compression in [1, 5, 8] {
        assert!(opening(&claiming(50_000, compression)).contains("cannot hold 50000 rows by 50000 columns"));
    }
    assert!(opening(&claiming(u32::MAX, 1)).contains("past the limits"));
    let text = b"ncols 50000\nnrows 50000\nxllcorner 0\nyllcorner 0\ncellsize 1\n1 2 3";
    assert!(opening(text).contains("3 values for 50000 rows by 50000 columns"));
    assert!(opening(b"").contains("is not a GeoTIFF"));
}

#[cfg(feature = "gdal")]
#[test]
fn a_cut_off_file_is_refused_though_gdal_opens_it() {
    for (name, end) in [("bytes.nc", 1990), ("roads.fgb", 1000)] {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(name), &std::fs::read(sample(name)).unwrap()[..end]).unwrap();
        assert!(use_fully(&folder.path().join(name)).unwrap_err().to_string().contains("cut off"), "{name}");
    }
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_cut_off_file_is_refused_by_name(name in select(vec!["fine.tif", "roads.shp", "roads.geojson"]), end: Index) {
        let (bytes, folder) = (std::fs::read(stored(name))?, tempfile::tempdir()?);
        std::fs::write(folder.path().join(name), &bytes[..end.index(bytes.len() - 1)])?;
        let message = use_fully(&folder.path().join(name)).unwrap_err().to_string();
        prop_assert!(message.contains(name) && !message.contains("overlap"), "{}", message);
    }

    #[test]
    fn a_cut_off_layer_of_any_format_is_refused_by_name(parts in select(&LAYERS[..10]), end: Index) {
        let (folder, bytes) = (copy_of(parts), std::fs::read(sample(parts[0]))?);
        let path = folder.path().join(parts[0]);
        std::fs::write(&path, &bytes[..end.index(bytes.len() * 9 / 10)])?;
        let message = use_fully(&path).unwrap_err().to_string();
        prop_assert!(message.contains(parts[0]) && !message.contains("overlap"), "{}", message);
    }

    #[test]
    fn a_corrupted_layer_of_any_format_is_read_or_refused_by_name(
        parts in select(&LAYERS[..]),
        part: Index,
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..12),
    ) {
        let (folder, part) = (copy_of(parts), part.get(parts));
        corrupt(&sample(part), &folder.path().join(part), &changes);
        if let Err(error) = use_fully(&folder.path().join(parts[0])) {
            prop_assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{}", error);
        }
    }

    #[test]
    fn a_corrupted_vector_is_read_or_refused_by_name(
        name in select(vec!["roads.shp", "roads.shx", "roads.dbf", "roads.prj", "roads.geojson", "city.gpkg"]),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let folder = tempfile::tempdir()?;
        for part in ["roads.shp", "roads.shx", "roads.dbf", "roads.prj"] {
            std::fs::copy(stored(part), folder.path().join(part))?;
        }
        corrupt(&stored(name), &folder.path().join(name), &changes);
        let main = if Vector::recognises(name) { name } else { "roads.shp" };
        if let Err(error) = use_fully(&folder.path().join(main)) {
            prop_assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{}", error);
        }
    }

    #[test]
    fn a_corrupted_raster_is_read_or_refused_by_name(pick: Index, changes in prop::collection::vec(any::<(Index, u8)>(), 1..6)) {
        static SOURCES: std::sync::LazyLock<Vec<std::path::PathBuf>> = std::sync::LazyLock::new(|| {
            let folders = [Some(stored("")), shared("rasters/variants")].into_iter().flatten();
            let paths = folders.flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
            let mut paths: Vec<_> = paths.filter(|path| path.extension().is_some_and(|e| e == "tif" || e == "asc")).collect();
            paths.sort();
            paths
        });
        let file = tempfile::NamedTempFile::new()?;
        corrupt(&SOURCES[pick.index(SOURCES.len())], file.path(), &changes);
        if let Err(error) = use_fully(file.path()) {
            prop_assert!(error.to_string().contains(file.path().to_str().unwrap()), "{}", error);
        }
    }
}

/// Copies a file with some bytes replaced. Half of the changes aim at its header.
fn corrupt(from: &Path, to: &Path, changes: &[(Index, u8)]) {
    let mut bytes = std::fs::read(from).unwrap();
    for (number, (at, byte)) in changes.iter().enumerate() {
        let at = at.index(if number % 2 == 0 { bytes.len().min(500) } else { bytes.len() });
        bytes[at] = *byte;
    }
    std::fs::write(to, bytes).unwrap();
}
