//! Coordinate systems and measures on the ground, against PROJ's answers.

use ca_io::{Crs, Georeference, Raster, Resampling, Result, Vector, VectorOptions};
use ndarray::Array2;
use serde_json::Value;

use crate::sample;

fn answers(list: &str) -> Vec<Value> {
    let all: Value = serde_json::from_slice(&std::fs::read(sample("answers/systems.json")).unwrap()).unwrap();
    all[list].as_array().unwrap().clone()
}

fn numbers<const N: usize>(list: &Value) -> [f64; N] {
    std::array::from_fn(|index| list[index].as_f64().unwrap())
}

/// The cells of `grid` that a geometry in `crs` falls on.
fn burnt(kind: &str, coordinates: &str, crs: &str, grid: &Georeference) -> Result<Array2<bool>> {
    let file = tempfile::Builder::new().suffix(".geojson").tempfile().unwrap();
    std::fs::write(&file, format!(r#"{{"type": "{kind}", "coordinates": {coordinates}}}"#)).unwrap();
    let vector = Vector::open(&file, &VectorOptions { crs: Some(crs.parse()?), ..VectorOptions::default() })?;
    Ok(vector.onto(grid)?.burn(false, |_| Some(true)))
}

fn grid(cells: usize, [west, north]: [f64; 2], cell: f64, crs: &str) -> Georeference {
    Georeference::new(cells, cells, [west, cell, 0.0, north, 0.0, -cell], Some(crs.parse().unwrap())).unwrap()
}

fn rectangle([west, south, east, north]: [f64; 4]) -> String {
    format!("{:?}", [[[west, south], [east, south], [east, north], [west, north], [west, south]]])
}

#[test]
fn a_point_lands_where_proj_puts_it_by_code_or_esri_wkt() {
    for answer in answers("points") {
        let [lon, lat] = numbers(&answer["degrees"]);
        // One cell that reaches at most 11 m from the answer.
        let cell = grid(1, [lon - 1e-4, lat + 1e-4], 2e-4, "4326");
        for crs in ["code", "wkt"].map(|key| answer[key].as_str().unwrap()) {
            assert!(burnt("Point", &answer["point"].to_string(), crs, &cell).unwrap()[(0, 0)], "{crs}");
        }
    }
}

#[test]
fn a_vertical_system_leaves_the_horizontal_unit_alone() {
    let answer = answers("points").pop().unwrap();
    let crs: Crs = answer["wkt"].as_str().unwrap().parse().unwrap();
    for unit in [crs.metres_per_unit(), crs.metres_per_height_unit()] {
        assert!((unit.unwrap() - 1200.0 / 3937.0).abs() < 1e-9);
    }
}

#[test]
fn a_datum_with_no_known_shift_is_refused() {
    let local = r#"GEOGCS["a",DATUM["D_Village_1931",SPHEROID["Bessel_1841",6377397.155,299.1528128]],
        PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#;
    let message =
        burnt("Point", "[10, 50]", local, &grid(1, [9.0, 51.0], 2.0, "4326")).unwrap_err().to_string();
    assert!(message.contains("no datum shift is known") && message.contains("Village_1931"), "{message}");
    let xian = local.replace("Village_1931", "Xian_1980").replace("Bessel_1841", "Xian_1980");
    assert!(burnt("Point", "[114, 30]", &xian, &grid(1, [113.0, 31.0], 2.0, "4326")).is_err());
}

#[test]
fn areas_and_distances_on_a_distorted_projection_are_geodesic() {
    for answer in answers("grids") {
        let crs = answer["code"].as_str().unwrap();
        let place = Georeference::new(40, 50, numbers(&answer["transform"]), crs.parse().ok()).unwrap();
        let grid = place.grid().unwrap();
        let area: f64 = (0..40).map(|row| grid.area(row, 0..50)).sum();
        assert!((area / answer["area"].as_f64().unwrap() - 1.0).abs() < 1e-4, "{crs}");
        let first = Array2::from_shape_fn((40, 50), |cell| cell == (0, 0));
        let metres = ca_core::distance_to(first.view(), &grid, |&is_first| is_first).unwrap();
        for (cell, expected) in
            [(0, 49), (39, 0), (39, 49)].into_iter().zip(numbers::<3>(&answer["from_first_corner"]))
        {
            assert!((f64::from(metres[cell]) / expected - 1.0).abs() < 5e-3, "{crs} at {cell:?}");
        }
    }
    assert_eq!(grid(9, [300_000.0, 3_400_000.0], 30.0, "32650").grid().unwrap().cell_size(), [30.0, 30.0]);
}

#[test]
fn a_polygon_on_the_far_side_of_the_earth_covers_nothing() {
    let wuhan = grid(20, [240_000.0, 3_389_000.0], 100.0, "32650");
    let near = rectangle([114.29, 30.59, 114.3, 30.6]);
    let alone = burnt("Polygon", &near, "4326", &wuhan).unwrap();
    let both = format!("[{near}, {}]", rectangle([-74.0, -33.0, -35.0, 5.0]));
    assert!(alone.iter().any(|&cell| cell) && alone.iter().any(|&cell| !cell));
    assert_eq!(burnt("MultiPolygon", &both, "4326", &wuhan).unwrap(), alone);
}

#[test]
fn a_polygon_across_the_antimeridian_is_whole_however_it_is_written() {
    let fiji = grid(4, [179.0, -16.0], 0.5, "4326");
    for [west, east] in [[179.5, 180.5], [179.5, -179.5], [-180.5, -179.5]] {
        let cells = burnt("Polygon", &rectangle([west, -18.0, east, -16.0]), "4326", &fiji).unwrap();
        assert_eq!(cells.row(0).to_vec(), [false, true, true, false], "{west} to {east}");
    }
}

#[test]
fn a_raster_from_0_to_360_degrees_reaches_west_of_greenwich() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let columns: String = (0..360).map(|col| format!("{col} ")).collect();
    std::fs::write(&file, format!("ncols 360\nnrows 1\nxllcorner 0\nyllcorner 51\ncellsize 1\n{columns}"))
        .unwrap();
    let rain = Raster::open(&file).unwrap().with_crs("4326".parse().unwrap());
    let london = grid(2, [-1.0, 52.0], 1.0, "4326");
    assert_eq!(rain.onto(&london).unwrap().read(Resampling::Nearest).unwrap().row(0).to_vec(), [359.0, 0.0]);
    let greenwich = grid(20, [538_500.0, 177_500.0], 30.0, "27700");
    assert!(
        rain.onto(&greenwich).unwrap().read(Resampling::Nearest).unwrap().iter().all(|value| !value.is_nan())
    );
}
