//! Built-up amounts and years first built: their markers, gaps and limits.

use ca_io::{Georeference, Raster, Resampling, YearCoding};
use ndarray::array;

use crate::formats::{cells, row};

fn spaced(values: impl Iterator<Item = i32>) -> String {
    Vec::from_iter(values.map(|value| value.to_string())).join(" ")
}

#[test]
fn values_past_100_are_nodata_in_a_percentage_but_not_in_an_area_or_a_mask() {
    let folder = tempfile::tempdir().unwrap();
    let built = |values, nodata| cells(&row(&folder, "a.asc", values, nodata).at_least(20.0).unwrap());
    for nodata in [255, -9] {
        assert_eq!(built("0 19 80 200 254 255", nodata), array![[0.0, 0.0, 1.0, -1.0, -1.0, -1.0]]);
    }
    assert_eq!(built("0 80 254", 0), array![[0.0, 1.0, -1.0]]);
    assert_eq!(built("0 80 254 731 65535", -9), array![[0.0, 1.0, 1.0, 1.0, -1.0]]);
    assert_eq!(built("0 255", -9), array![[0.0, 1.0]]);
}

#[test]
fn land_that_no_tile_covers_is_not_background() {
    let folder = tempfile::tempdir().unwrap();
    let west = row(&folder, "west.asc", "0 1990", 0);
    // The second lies on another grid.
    for (cols, cell, values) in [(2, 30, "1990 0"), (4, 15, "1990 1990 0 0\n1990 1990 0 0")] {
        let east = folder.path().join("east.asc");
        let header = format!("ncols {cols}\nnrows {}\nxllcorner 90\nyllcorner 0\ncellsize {cell}", cols / 2);
        std::fs::write(&east, format!("{header}\nnodata_value 0\n{values}")).unwrap();
        let mosaic = Raster::open_tiles(&[west.path(), &east]).unwrap();
        for built in [mosaic.clone().built_by(1990, YearCoding::Year), mosaic.at_least(1.0)] {
            assert_eq!(cells(&built.unwrap()), array![[0.0, 1.0, -1.0, 1.0, 0.0]], "{cell}");
        }
    }
}

#[test]
fn a_wrong_coding_and_a_year_past_the_data_are_refused() {
    let folder = tempfile::tempdir().unwrap();
    let built = |values: &str, year, coding: &str| {
        row(&folder, "a.asc", values, -9).built_by(year, coding.parse().unwrap()).map_err(|e| e.to_string())
    };
    assert_eq!(cells(&built("0 1990 2013", 2015, "year").unwrap()), array![[0.0, 1.0, 1.0]]);
    assert_eq!(cells(&built("0 34 20", 2018, "gaia").unwrap()), array![[0.0, 1.0, 1.0]]);
    assert!(built("0 1990 2013", 2016, "year").unwrap_err().contains("no building after 2013"));
    assert!(built("0 34 1", 2019, "gaia").unwrap_err().contains("no building after 2018"));
    for (values, coding) in [("0 1990 2013", "gaia"), ("0 34 1", "year"), (&spaced(0..35), "ghsl")] {
        assert!(built(values, 2000, coding).unwrap_err().contains("does not read as years"), "{coding}");
    }
}

#[test]
fn a_finer_integer_amount_is_averaged_but_districts_and_years_are_not() {
    let folder = tempfile::tempdir().unwrap();
    let coarse = Georeference::new(1, 10, [0.0, 120.0, 0.0, 30.0, 0.0, -30.0], None).unwrap();
    let method = |values: String| {
        let path = folder.path().join("fine.tif");
        let text = row(&folder, "fine.asc", &values, -9);
        text.onto(text.georeference()).unwrap().write(&path, Resampling::Nearest).unwrap();
        let raster = Raster::open(path).unwrap();
        assert!(raster.holds_integers());
        raster.onto(&coarse).unwrap().method_by_values().unwrap()
    };
    assert_eq!(method(spaced((0..200).map(|cell| cell * 37 % 1000))), Resampling::Average);
    assert_eq!(method(spaced((0..1200).map(|cell| 420_100 + cell / 20))), Resampling::Nearest);
    assert_eq!(method(spaced((1950..2020).chain([0]))), Resampling::Majority);
}
