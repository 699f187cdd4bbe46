//! One city as tidy layers on one grid, and as files that lie on four.

use std::path::{Path, PathBuf};

use landca::core::{NODATA, Progress, SyntheticCity};
use landca::io::{Georeference, write_bands, write_map};
use landca::{Options, Study};
use ndarray::{Array2, ArrayView2, Zip, s};
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

const SIDE: usize = 400;
const WEST: f64 = 420_000.0;
const NORTH: f64 = 3_400_000.0;
const UTM: &str = "+proj=utm +zone=50 +datum=WGS84";
const ALBERS: &str = "+proj=aea +lon_0=105 +lat_1=25 +lat_2=47 +datum=WGS84";
const ALBERS_PRJ: &str = r#"PROJCS["China_Albers",GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",
SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]],
PROJECTION["Albers"],PARAMETER["False_Easting",0.0],PARAMETER["False_Northing",0.0],
PARAMETER["Central_Meridian",105.0],PARAMETER["Standard_Parallel_1",25.0],PARAMETER["Standard_Parallel_2",47.0],
PARAMETER["Latitude_Of_Origin",0.0],UNIT["Meter",1.0]]"#;
const STUDY: &str = r#"
maps = { 2000 = "2000.tif", 2010 = "2010.tif", 2020 = "2020.tif" }
drivers = [
    { name = "elevation", file = "elevation.tif" },
    { name = "slope", file = "elevation.tif", use = "slope" },
    { name = "roads", file = "roads.tif", use = "distance" },
]
[classes]
10 = "farmland"
20 = "forest"
35 = { name = "water", role = "water" }
50 = { name = "urban", role = "urban" }
"#;

fn proj(definition: &str) -> Proj {
    Proj::from_proj_string(definition).unwrap()
}

fn utm_grid(side: usize, west: f64, north: f64) -> Georeference {
    Georeference::new(side, side, [west, 30.0, 0.0, north, 0.0, -30.0], "EPSG:32650".parse().ok()).unwrap()
}

/// The tidy study and its misaligned twin, written to two subfolders.
fn twins(folder: &Path) -> [Study; 2] {
    let city = SyntheticCity::new(SIDE, 1).unwrap();
    let history = city.history(&[2000, 2010, 2020], &["elevation"]).unwrap();
    let [tidy, messy]: [PathBuf; 2] = ["tidy", "messy"].map(|name| folder.join(name));
    [&tidy, &messy].into_iter().for_each(|folder| std::fs::create_dir(folder).unwrap());
    let grid = utm_grid(SIDE, WEST, NORTH);
    for (year, margin, shift) in [(2000, 0, 0.0), (2010, 3, 11.0), (2020, 7, -13.0)] {
        let (name, map) = (format!("{year}.tif"), history.map(year).unwrap());
        write_map(tidy.join(&name), &grid, map, history.legend()).unwrap();
        let mut padded = Array2::from_elem((SIDE + 2 * margin, SIDE + 2 * margin), NODATA);
        padded.slice_mut(s![margin..margin + SIDE, margin..margin + SIDE]).assign(&map);
        let out = 30.0 * margin as f64 + shift;
        let shifted = utm_grid(padded.nrows(), WEST - out, NORTH + out);
        write_map(messy.join(&name), &shifted, padded.view(), history.legend()).unwrap();
    }
    let (elevation, roads) = (history.drivers()[0].at(2000).unwrap(), city.roads());
    write_bands(tidy.join("elevation.tif"), &grid, &[("", elevation)]).unwrap();
    write_bands(tidy.join("roads.tif"), &grid, &[("", roads.mapv(f32::from).view())]).unwrap();
    write_in_degrees(&messy.join("elevation.tif"), elevation);
    write_as_lines(&messy.join("roads.shp"), roads.view());
    std::fs::write(tidy.join("study.toml"), STUDY).unwrap();
    std::fs::write(messy.join("study.toml"), STUDY.replace("roads.tif", "roads.shp")).unwrap();
    [tidy, messy].map(|folder| Study::open(folder).unwrap())
}

/// At one arc second, each cell projected by itself and interpolated here, not by the code under test.
fn write_in_degrees(path: &Path, elevation: ArrayView2<'_, f32>) {
    let (utm, degrees, step) = (proj(UTM), proj("+proj=longlat +datum=WGS84"), 1.0 / 3600.0);
    let (west, north) = transform_xy(&utm, &degrees, WEST - 300.0, NORTH + 300.0).unwrap();
    let (west, north) = (west.to_degrees(), north.to_degrees());
    let values = Array2::from_shape_fn((SIDE * 5 / 4, SIDE * 5 / 4), |(row, col)| {
        let (longitude, latitude) = (west + step * (col as f64 + 0.5), north - step * (row as f64 + 0.5));
        let (x, y) = transform_xy(&degrees, &utm, longitude.to_radians(), latitude.to_radians()).unwrap();
        let [down, across] =
            [NORTH - y, x - WEST].map(|metres| (metres as f32 / 30.0 - 0.5).clamp(0.0, SIDE as f32 - 1.001));
        let along = |row: usize| {
            let (left, right) = (elevation[(row, across as usize)], elevation[(row, across as usize + 1)]);
            left + (right - left) * across.fract()
        };
        along(down as usize) * (1.0 - down.fract()) + along(down as usize + 1) * down.fract()
    });
    let transform = [west, step, 0.0, north, 0.0, -step];
    let place =
        Georeference::new(values.nrows(), values.ncols(), transform, "EPSG:4326".parse().ok()).unwrap();
    write_bands(path, &place, &[("", values.view())]).unwrap();
}

/// A short line across each road cell.
fn write_as_lines(path: &Path, roads: ArrayView2<'_, bool>) {
    let (utm, albers) = (proj(UTM), proj(ALBERS));
    let mut file = shapefile::ShapeWriter::from_path(path).unwrap();
    for ((row, col), _) in roads.indexed_iter().filter(|(_, road)| **road) {
        let ends = [0.1, 0.9].map(|part| {
            let (x, y) = (WEST + 30.0 * (col as f64 + part), NORTH - 30.0 * (row as f64 + part));
            let (x, y) = transform_xy(&utm, &albers, x, y).unwrap();
            shapefile::Point::new(x, y)
        });
        file.write_shape(&shapefile::Polyline::new(ends.to_vec())).unwrap();
    }
    std::fs::write(path.with_extension("prj"), ALBERS_PRJ.replace('\n', "")).unwrap();
}

#[test]
fn misaligned_files_give_the_layers_of_their_tidy_twin() {
    let folder = tempfile::tempdir().unwrap();
    let [tidy, messy] = twins(folder.path());
    assert_eq!((tidy.adjustments.len(), messy.adjustments.len()), (0, 4), "{:#?}", messy.adjustments);
    for year in tidy.history.years() {
        assert_eq!(messy.history.map(year).unwrap(), tidy.history.map(year).unwrap());
    }
    // As shares of each layer's spread. Interpolating twice smooths the terrain a little.
    for (driver, tolerance) in [0.01, 0.1, 0.0].into_iter().enumerate() {
        let [expected, found] =
            [&tidy, &messy].map(|study| study.history.drivers()[driver].at(2000).unwrap());
        let error = Zip::from(expected).and(found).map_collect(|a, b| (a - b).abs()).mean().unwrap();
        assert!(error <= tolerance * expected.std(0.0), "driver {driver} is off by {error} on average");
    }
}

#[test]
fn misaligned_files_score_within_two_percent_of_their_tidy_twin() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let [tidy, messy] = twins(folder.path()).map(|mut study| {
        let trial = study.trial(2010, 2020, &options).unwrap();
        let method = study.method(Some("logistic"), &options).unwrap();
        trial.validate(&method, Progress::NONE).unwrap().best().scores.fom.unwrap()
    });
    assert!(tidy > 0.1 && (messy / tidy - 1.0).abs() < 0.02, "figures of merit {tidy} and {messy}");
}
