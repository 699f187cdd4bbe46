//! ERDAS, Idrisi, VRT, tiles, archives, KML and CSV, against what GDAL makes of each.

use ca_io::{Georeference, MapSet, Raster, Resampling, Vector, VectorOptions, YearCoding};
use ndarray::{Array2, array};

use crate::{answer_grid, sample, stored};

/// With -1 for nodata, so that layers can be compared.
pub(crate) fn cells(raster: &Raster) -> Array2<f32> {
    raster.read().unwrap().mapv(|value| if value.is_nan() { -1.0 } else { value })
}

fn open(name: &str) -> Raster {
    Raster::open(sample(name)).unwrap_or_else(|error| panic!("{error}"))
}

/// A row of 30 m cells, in which `nodata` is tagged.
pub(crate) fn row(folder: &tempfile::TempDir, name: &str, values: &str, nodata: i32) -> Raster {
    let cols = values.split(' ').count();
    let header =
        format!("ncols {cols}\nnrows 1\nxllcorner 0\nyllcorner 0\ncellsize 30\nnodata_value {nodata}");
    std::fs::write(folder.path().join(name), format!("{header}\n{values}")).unwrap();
    Raster::open(folder.path().join(name)).unwrap()
}

#[test]
fn every_raster_has_gdals_cells_in_gdals_place() {
    let erdas = ["bytes.img", "runs.img", "bits.img", "signed.img", "noise.img", "floats.img", "spilled.img"];
    let others =
        ["bytes.rst", "signed.rst", "floats.rst", "tiles.vrt", "mixed.vrt", "stack.vrt", "window.vrt"];
    let through_gdal = ["warped.vrt", "bytes.nc"].into_iter().filter(|_| cfg!(feature = "gdal"));
    let degrees =
        Georeference::new(9, 9, [114.3, 0.001, 0.0, 30.6, 0.0, -0.001], "4326".parse().ok()).unwrap();
    for name in erdas.into_iter().chain(others).chain(through_gdal) {
        let (raster, answer) = (open(name), open(&format!("answers/{name}.tif")));
        let raster = raster.clone().with_band(raster.bands()).unwrap();
        assert_eq!(cells(&raster), cells(&answer), "{name}");
        assert_eq!(raster.georeference().difference(answer.georeference()), None, "{name}");
        let warped = |raster: &Raster| {
            raster.onto(&degrees).unwrap().read(Resampling::Nearest).unwrap().mapv(f32::to_bits)
        };
        assert_eq!(warped(&raster), warped(&answer), "{name}");
    }
}

#[test]
fn a_list_and_a_wildcard_are_the_mosaic_that_gdal_builds() {
    let listed = Raster::open_tiles(&[sample("tile_1.tif"), sample("tile_2.tif")]).unwrap();
    for mosaic in [listed, open("tile_*")] {
        assert_eq!(cells(&mosaic), cells(&open("answers/tiles.vrt.tif")));
        assert_eq!(mosaic.files().len(), 2);
        assert_eq!(cells(&mosaic.with_nodata(None))[(9, 40)], 0.0);
    }
    let mixed = Raster::open_tiles(&[sample("tile_1.tif"), sample("coarse.tif")]).unwrap();
    assert_eq!(cells(&mixed), cells(&open("answers/mixed.vrt.tif")));
    assert!(Raster::open(sample("*a*.tif")).unwrap_err().to_string().contains("cover the same ground"));
    assert!(Raster::open(sample("none_*.tif")).unwrap_err().to_string().contains("matches no raster"));
}

#[test]
fn a_tile_in_another_system_is_placed_as_if_aligned() {
    let (first, other) = (open("tile_1.tif"), open("signed.img"));
    let mosaic = Raster::open_tiles(&[first.path(), other.path()]).unwrap();
    let aligned = other.onto(mosaic.georeference()).unwrap().read(Resampling::Nearest).unwrap();
    let valid: Vec<_> = aligned.indexed_iter().filter(|(_, value)| !value.is_nan()).collect();
    let joined = cells(&mosaic);
    assert!(valid.len() > 1500 && valid.iter().all(|&(cell, &value)| joined[cell] == value));
}

#[test]
fn names_and_colours_come_from_palettes_and_tables() {
    for name in ["palette.tif", "table.tif", "vat.tif", "table.img", "palette.rst"] {
        let raster = open(name);
        assert_eq!([1, 2].map(|code| raster.class_name(code)), [Some("Urban"), Some("Water")], "{name}");
        assert_eq!(raster.class_colour(2), Some([0, 100, 200]), "{name}");
    }
}

#[test]
fn a_picture_is_refused_but_a_stack_of_years_is_neither_colours_nor_alpha() {
    assert!(open("picture.tif").read_codes().unwrap_err().to_string().contains("colour picture"));
    assert!(open("picture.tif").with_band(1).unwrap().read_codes().is_ok());
    let counts = open("four_years.tif").read_codes().unwrap().counts().to_vec();
    assert_eq!(counts.iter().map(|(_, cells)| cells).sum::<u64>(), 2000);
}

#[test]
fn a_mask_and_a_nodata_value_both_make_holes() {
    let (masked, plain) = (cells(&open("masked.tif")), cells(&open("answers/bytes.img.tif")));
    assert!(masked.indexed_iter().all(|(cell, &value)| value == if cell.1 < 5 { -1.0 } else { plain[cell] }));
}

#[test]
fn a_predictor_is_ignored_where_nothing_is_compressed() {
    let tags = [(256_u16, 3_u32), (257, 1), (258, 8), (259, 1), (262, 1), (273, 110), (279, 3), (317, 2)];
    let entry = |(code, value): (u16, u32)| {
        [&code.to_le_bytes()[..], &[3, 0, 1, 0, 0, 0], &value.to_le_bytes()].concat()
    };
    let bytes = [&b"II*\0\x08\0\0\0\x08\0"[..], &tags.map(entry).concat(), &[0, 0, 0, 0, 1, 1, 2]].concat();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    assert_eq!(cells(&Raster::open(&file).unwrap()), array![[1.0, 1.0, 2.0]]);
}

#[test]
fn each_coding_gives_the_land_built_by_a_year() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("year", "0 1985 2000 2001"),
        ("gaia", "0 34 19 18"),
        ("gaia-2022", "0 38 23 22"),
        ("gisa", "0 1 18 19"),
        ("ghsl", "2 6 4 3"),
    ];
    for (coding, values) in cases {
        let built = row(&folder, "a.asc", values, -9).built_by(2000, coding.parse().unwrap()).unwrap();
        assert_eq!(cells(&built), array![[0.0, 1.0, 1.0, 0.0]], "{coding}");
    }
}

#[test]
fn nodata_is_unbuilt_land_unless_the_raster_has_a_value_for_that() {
    let folder = tempfile::tempdir().unwrap();
    for (values, nodata, expected) in [("0 0 1990", 0, 0.0), ("-9 -9 1990", -9, 0.0), ("-9 0 1990", -9, -1.0)]
    {
        let raster = row(&folder, "a.asc", values, nodata);
        for built in [raster.clone().built_by(1990, YearCoding::Year), raster.at_least(1990.0)] {
            assert_eq!(cells(&built.unwrap()), array![[expected, 0.0, 1.0]], "{values}");
        }
    }
}

#[test]
fn nodata_that_is_a_class_does_not_shrink_the_area_compared() {
    let folder = tempfile::tempdir().unwrap();
    let last = |start: &str, values: &str, nodata| {
        let rasters = [row(&folder, "a.asc", start, -9), row(&folder, "b.asc", values, nodata)];
        MapSet::read(&rasters).unwrap().maps.pop().unwrap()
    };
    assert_eq!(last("0 0 1 2", "0 1 1 2", 0), array![[0, 1, 1, 2]]);
    assert_eq!(last("0 0 0 1", "-9 -9 1 1", -9), array![[0, 0, 1, 1]]);
    assert_eq!(last("1 1 2 2", "-9 1 2 2", -9), array![[255, 0, 1, 1]]);
    assert_eq!(last("0 1 1 2", "0 1 2 2", 0), array![[255, 1, 2, 2]]);
}

#[test]
fn archives_kml_and_csv_rasterise_as_gdal_does() {
    let mut files = vec![("stations.csv".to_owned(), "stations"), ("roads.kmz".to_owned(), "roads")];
    files.extend(cfg!(feature = "gdal").then(|| ("roads.fgb".to_owned(), "roads")));
    for layer in ["stations", "roads", "districts"] {
        files.extend([(format!("{layer}.kml"), layer), ("city.zip".to_owned(), layer)]);
    }
    let grid = answer_grid();
    for (file, layer) in files {
        let options = VectorOptions { layer: Some(layer.to_owned()), ..VectorOptions::default() };
        let vector = Vector::open(sample(&file), &options).unwrap();
        let codes = vector.numbers("code").unwrap();
        let burnt = vector.onto(&grid).unwrap().burn(0.0, |feature| Some(codes[feature] as f32));
        assert_eq!(
            burnt,
            cells(&Raster::open(stored(&format!("{layer}.burnt.tif"))).unwrap()),
            "{layer} in {file}"
        );
        assert_eq!(vector.values("等级").unwrap()[0], "省道", "{layer} in {file}");
    }
}

#[test]
fn an_arc_bounds_the_cells_within_its_radius() {
    let vector = Vector::open(sample("curve.gpkg"), &VectorOptions::default()).unwrap();
    for ((row, col), inside) in
        vector.onto(&answer_grid()).unwrap().burn(false, |_| Some(true)).indexed_iter()
    {
        let (east, north) = (30.0 * col as f64 + 15.0 - 403.0, 397.0 - 20.0 * row as f64 - 10.0);
        assert_eq!(*inside, north > 0.0 && east.hypot(north) < 300.0, "{row}, {col}");
    }
}

#[test]
fn codes_that_differ_by_a_zero_are_two_codes() {
    let file = tempfile::Builder::new().suffix(".csv").tempfile().unwrap();
    std::fs::write(&file, "x;y;code\n1,5;2;0201\n3;4;201\n5;6;07\n").unwrap();
    let kept = |wanted: &str| {
        let vector =
            Vector::open(&file, &VectorOptions::default()).unwrap().filter("code", &[wanted]).unwrap();
        vector.values("code").unwrap().join(" ")
    };
    assert_eq!(["201", "0201", "7"].map(kept), ["201", "0201", "07"]);
}

#[cfg(not(feature = "gdal"))]
#[test]
fn without_gdal_a_refusal_names_the_format_and_a_command() {
    for (name, format) in [("bytes.nc", "NetCDF"), ("warped.vrt", "warps")] {
        let message = Raster::open(sample(name)).unwrap_err().to_string();
        assert!(message.contains(format) && message.contains("gdal_translate"), "{message}");
    }
    let message = Vector::open(sample("roads.fgb"), &VectorOptions::default()).unwrap_err().to_string();
    assert!(message.contains("FlatGeobuf") && message.contains("ogr2ogr"), "{message}");
}

#[test]
fn a_vanishing_shift_in_an_idrisi_ref_file_is_none() {
    let folder = tempfile::tempdir().unwrap();
    for part in ["floats.rst", "floats.rdc"] {
        std::fs::copy(sample(part), folder.path().join(part)).unwrap();
    }
    let system = |shift: &str| {
        let text = format!(
            "projection  : none\ndatum       : European_Datum_1950\ndelta WGS84 : {shift}\n\
             major s-ax  : 6378388.000\nminor s-ax  : 6356911.946\nunits       : deg\n"
        );
        std::fs::write(folder.path().join("floats.ref"), text).unwrap();
        Raster::open(folder.path().join("floats.rst")).unwrap().georeference().crs().cloned()
    };
    assert_eq!(system("4.64e-310 4.64e-310 4.64e-310"), system("0 0 0"));
    assert_ne!(system("-87 -98 -121"), system("0 0 0"));
}
