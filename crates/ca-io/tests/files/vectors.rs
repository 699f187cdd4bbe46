//! Vector files with the quirks that they come with.

use std::path::Path;

use ca_io::{Georeference, Result, Vector, VectorOptions};
use ndarray::array;
use tempfile::TempDir;

use crate::{answer_grid, stored};

fn open(path: impl AsRef<Path>) -> Result<Vector> {
    Vector::open(path, &VectorOptions::default())
}

/// A folder with these parts of the shapefile of roads, whose attributes are in GBK.
fn roads(parts: &[&str]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for part in parts {
        std::fs::copy(
            stored(&format!("roads.{}", part.to_lowercase())),
            folder.path().join(format!("r.{part}")),
        )
        .unwrap();
    }
    folder
}

/// One geometry beside a grid of 2 by 3 cells of 100 m, whose north-west corner is at (1000, 1000).
fn beside_small_grid(kind: &str, coordinates: &str) -> (Vector, Georeference) {
    let file = tempfile::Builder::new().suffix(".geojson").tempfile().unwrap();
    std::fs::write(&file, format!(r#"{{"type": "{kind}", "coordinates": {coordinates}}}"#)).unwrap();
    (
        open(file.path()).unwrap(),
        Georeference::new(2, 3, [1000.0, 100.0, 0.0, 1000.0, 0.0, -100.0], None).unwrap(),
    )
}

#[test]
fn chinese_attributes_filter_in_the_declared_encoding() {
    let folder = roads(&["SHP", "DBF", "CPG"]);
    for path in [stored("roads.shp"), stored("roads.geojson"), folder.path().join("r.SHP")] {
        let motorways = open(path).unwrap().filter("等级", &["高速"]).unwrap();
        assert_eq!(motorways.values("code").unwrap(), ["2", "4"]);
    }
}

#[test]
fn an_undeclared_encoding_is_asked_for() {
    let folder = roads(&["shp", "dbf"]);
    let path = folder.path().join("r.shp");
    assert!(open(&path).unwrap().values("等级").unwrap_err().to_string().contains("set `encoding`"));
    let options = VectorOptions { encoding: Some("gb2312".to_owned()), ..VectorOptions::default() };
    assert_eq!(Vector::open(&path, &options).unwrap().values("等级").unwrap()[0], "省道");
}

#[test]
fn a_deleted_row_takes_its_own_shape_with_it() {
    let folder = roads(&["shp", "dbf", "prj"]);
    let mut table = std::fs::read(folder.path().join("r.dbf")).unwrap();
    let first_row = usize::from(u16::from_le_bytes([table[8], table[9]]));
    table[first_row] = b'*';
    std::fs::write(folder.path().join("r.dbf"), table).unwrap();
    let rest = open(stored("roads.shp")).unwrap().filter("code", &["2", "3", "4", "5"]).unwrap();
    let burnt = |vector: &Vector| {
        vector.onto(&answer_grid()).unwrap().codes(&vector.numbers("code").unwrap()).unwrap()
    };
    assert_eq!(burnt(&open(folder.path().join("r.shp")).unwrap()), burnt(&rest));
}

#[test]
fn mistakes_are_answered_with_the_choices() {
    let message = |result: Result<Vector>| result.unwrap_err().to_string();
    assert!(message(open(stored("city.gpkg"))).contains("`districts`, `roads`, `stations`; set `layer`"));
    assert!(
        message(open(stored("roads.shp")).unwrap().filter("code", &["9"])).contains("choose from `1`, `2`")
    );
    let unplaced = open(roads(&["shp"]).path().join("r.shp")).unwrap();
    let far = Georeference::new(2, 2, [0.0, 30.0, 0.0, 0.0, 0.0, -30.0], None).unwrap();
    assert!(unplaced.onto(&far).unwrap_err().to_string().contains("does not overlap"));
}

#[test]
fn a_road_off_the_grid_and_a_pond_between_centres_both_count() {
    let (road, grid) = beside_small_grid("LineString", "[[0, 1500], [5000, 1500]]");
    assert_eq!(road.onto(&grid).unwrap().distance().unwrap(), array![[550.0; 3], [650.0; 3]]);
    let (pond, grid) = beside_small_grid("Polygon", "[[[1001, 999], [1009, 999], [1001, 991], [1001, 999]]]");
    assert_eq!(pond.onto(&grid).unwrap().distance().unwrap().row(0), array![0.0, 100.0, 200.0]);
}

#[test]
fn amounts_are_per_square_kilometre() {
    let (road, grid) = beside_small_grid("LineString", "[[0, 950], [1150, 950]]");
    assert_eq!(
        road.onto(&grid).unwrap().amounts(|_| 1.0).mapv(f32::round),
        array![[10.0, 5.0, 0.0], [0.0; 3]]
    );
    let (shops, grid) = beside_small_grid("MultiPoint", "[[1010, 990], [1020, 980]]");
    assert_eq!(shops.onto(&grid).unwrap().amounts(|_| 3.0)[(0, 0)], 600.0);
}
