//! What is written is read back, by this crate and by the `geotiff` crate.

use std::path::Path;

use ca_core::{Class, Legend, NODATA, Role};
use ca_io::{Georeference, Raster, write_bands, write_map};
use ndarray::{Array2, array};
use proptest::prelude::*;

use crate::{seeded, shared};

fn place(rows: usize, cols: usize, height: f64) -> Georeference {
    Georeference::new(rows, cols, [500.0, 30.0, 0.0, 900.0, 0.0, height], "32650".parse().ok()).unwrap()
}

fn legend(codes: impl IntoIterator<Item = i64>) -> Legend {
    Legend::new(codes.into_iter().map(|code| Class::new(code, "a <b> & 城", Role::Open))).unwrap()
}

/// The value that the `geotiff` crate finds at the centre of a cell of [`place`].
fn peer_value(path: &Path, (row, col): (usize, usize)) -> f64 {
    let peer = geotiff::GeoTiff::read(std::fs::File::open(path).unwrap()).unwrap();
    peer.get_value_at(&(515.0 + 30.0 * col as f64, 885.0 - 30.0 * row as f64).into(), 0).unwrap()
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_codes_come_back(
        (rows, cols) in (1..20_usize, 1..300_usize),
        codes in prop::collection::btree_set(any::<i64>(), 1..9),
        bits in prop::sample::select(vec![8, 16, 32, 50]),
        signed: bool,
        south_up: bool,
    ) {
        let shrink = |code: i64| if signed { code >> (64 - bits) } else { (code as u64 >> (64 - bits)) as i64 };
        let legend = legend(codes.into_iter().map(shrink).collect::<std::collections::BTreeSet<_>>());
        let classes = legend.classes().len();
        let map = Array2::from_shape_fn((rows, cols), |(row, col)| (row * 7 + col * col) % (classes + 1));
        let map = map.mapv(|index| if index == classes { NODATA } else { index as u8 });
        let (folder, place) = (tempfile::tempdir()?, place(rows, cols, if south_up { 30.0 } else { -30.0 }));
        let path = folder.path().join("map.tif");
        write_map(&path, &place, map.view(), &legend)?;

        let raster = Raster::open(&path)?;
        prop_assert_eq!(raster.georeference(), &place);
        prop_assert_eq!(raster.read_codes()?.into_map(|code| legend.index_of(code).unwrap()), map);
        if !south_up {
            prop_assert_eq!(peer_value(&path, (0, 0)), legend.classes()[0].code as f64);
        }
    }

    #[test]
    fn any_bands_come_back((rows, cols, count) in (1..300_usize, 1..20_usize, 1..6_usize), step in -1e6..1e6_f32) {
        let band = |band| Array2::from_shape_fn((rows, cols), |(row, col)| (band + row * cols + col) as f32 * step);
        let mut bands: Vec<_> = (0..count).map(band).collect();
        let last = (rows - 1, cols - 1);
        bands[0][(0, 0)] = f32::NAN;
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("bands.tif");
        write_bands(&path, &place(rows, cols, -30.0), &bands.iter().map(|b| ("<城>", b.view())).collect::<Vec<_>>())?;

        for (index, band) in bands.iter().enumerate() {
            let raster = Raster::open(&path)?.with_band(index + 1)?;
            prop_assert_eq!(raster.band_name(), Some("<城>"));
            prop_assert_eq!(raster.read()?.mapv(f32::to_bits), band.mapv(f32::to_bits));
        }
        // The peer reads several bands only as the colours of a photograph.
        if count == 1 {
            prop_assert_eq!((peer_value(&path, last) as f32).to_bits(), bands[0][last].to_bits());
        }
    }
}

#[test]
fn nodata_steps_aside_for_a_class_of_255() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.tif");
    write_map(&path, &place(1, 3, -30.0), array![[0, 1, NODATA]].view(), &legend([0, 255])).unwrap();
    assert_eq!(Raster::open(&path).unwrap().nodata(), Some(254.0));
}

#[test]
fn a_failed_write_keeps_the_earlier_file_and_a_new_one_drops_its_sidecar() {
    let folder = tempfile::tempdir().unwrap();
    let (path, place) = (folder.path().join("out.tif"), place(1, 1, -30.0));
    write_bands(&path, &place, &[("old", array![[1.0]].view())]).unwrap();
    assert!(write_bands(&path, &place, &[("", array![[2.0, 2.0]].view())]).is_err());
    assert_eq!(Raster::open(&path).unwrap().read().unwrap(), array![[1.0]]);
    write_bands(&path, &place, &[("", array![[3.0]].view())]).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn every_kind_of_georeference_survives_a_copy() {
    let Some(source) = shared("rasters/variants") else { return };
    let folder = tempfile::tempdir().unwrap();
    let paths = source.read_dir().unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|kind| kind == "tif" || kind == "asc")) {
        let (original, copy) = (Raster::open(&path).unwrap(), folder.path().join("copy.tif"));
        let alignment = original.onto(original.georeference()).unwrap();
        alignment.write(&copy, ca_io::Resampling::Nearest).unwrap();
        let copy = Raster::open(&copy).unwrap();
        assert_eq!(copy.georeference(), original.georeference(), "{path:?}");
        assert_eq!(
            copy.read().unwrap().mapv(f32::to_bits),
            original.read().unwrap().mapv(f32::to_bits),
            "{path:?}"
        );
    }
}
