//! What is written is read back, by this crate and by the `geotiff` crate.

use std::path::Path;

use ca_core::{Class, Legend, NODATA, Role};
use ca_io::{CodeMap, Georeference, Raster, Resampling, write_bands, write_map};
use ndarray::{Array2, array};
use proptest::prelude::*;

use crate::{sample, seeded, shared};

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

#[test]
fn codes_read_from_bytes_are_the_values_read_cell_by_cell() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("map.tif");
    let map = Array2::from_shape_fn((300, 270), |(row, col)| [0, 1, 2, 3, NODATA][(row + col / 20) % 5]);
    write_map(&path, &place(300, 270, 30.0), map.view(), &legend([0, 7, 8, 200])).unwrap();
    let unsigned = Raster::open(&path).unwrap();
    // The entry of the tag SampleFormat, whose value 1 becomes 2.
    let mut bytes = std::fs::read(&path).unwrap();
    let entry = bytes.windows(9).rposition(|entry| entry == [0x53, 1, 3, 0, 1, 0, 0, 0, 1]).unwrap();
    bytes[entry + 8] = 2;
    std::fs::write(folder.path().join("signed.tif"), bytes).unwrap();
    let signed = Raster::open(folder.path().join("signed.tif")).unwrap();
    let joined = unsigned.clone().map(|value| (value / 100.0).floor());

    for (raster, codes) in [(unsigned, &[0, 7, 8, 200][..]), (signed, &[-56, -1, 0, 7, 8]), (joined, &[0, 2])]
    {
        let map = raster.read_codes().unwrap();
        assert!(map.counts().iter().map(|(code, _)| code).eq(codes));
        assert_codes_are(&map, &raster.read().unwrap());
    }
}

fn assert_codes_are(map: &CodeMap, values: &Array2<f32>) {
    let cells = |code: i64| values.iter().filter(|&&value| value == code as f32).count() as u64;
    assert!(map.counts().iter().all(|&(code, count)| count == cells(code)));
    let found = map.cells().mapv(|index| map.counts().get(usize::from(index)).map(|&(code, _)| code as f32));
    assert_eq!(found, values.mapv(|value| (!value.is_nan()).then_some(value)));
}

#[test]
fn so_are_those_of_each_format_and_of_tiles_both_whole_and_in_part() {
    let folder = tempfile::tempdir().unwrap();
    let tile = |(number, west): (usize, f64)| {
        let path = folder.path().join(format!("{number}.tif"));
        let map =
            Array2::from_shape_fn((140, 9), |(row, col)| [0, 1, 2, NODATA][(row + col * col + number) % 4]);
        let place =
            Georeference::new(140, 9, [west, 30.0, 0.0, 900.0, 0.0, -30.0], "32650".parse().ok()).unwrap();
        write_map(&path, &place, map.view(), &legend([0, 7, 200])).unwrap();
        path
    };
    // Side by side, overlapping and apart.
    let mosaic =
        |east| Raster::open_tiles(&Vec::from_iter([0.0, east].into_iter().enumerate().map(tile))).unwrap();
    let check = |raster: Raster| {
        assert_codes_are(&raster.read_codes().unwrap(), &raster.read().unwrap());
        let (rows, cols) = raster.georeference().shape();
        let [x, width, _, y, _, height] = raster.georeference().transform();
        let corner = [x + 2.0 * width, width, 0.0, y + height, 0.0, height];
        let part =
            Georeference::new(rows - 2, cols - 3, corner, raster.georeference().crs().cloned()).unwrap();
        let aligned = raster.onto(&part).unwrap();
        assert_codes_are(
            &aligned.read_codes(Resampling::Nearest).unwrap(),
            &aligned.read(Resampling::Nearest).unwrap(),
        );
    };
    [270.0, 240.0, 330.0].into_iter().map(mosaic).for_each(check);
    for name in ["bytes.img", "runs.img", "bytes.rst", "tiles.vrt", "window.vrt", "masked.tif"] {
        check(Raster::open(sample(name)).unwrap());
    }
}
