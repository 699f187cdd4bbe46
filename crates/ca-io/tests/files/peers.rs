//! Resampling, rasterising and terrain, against stored answers of GDAL and SciPy.

use ca_io::{Raster, Resampling, Vector, VectorOptions};
use ndarray::{Array2, Zip, s};

use crate::{answer_grid, stored};

fn answer(name: &str) -> Array2<f32> {
    Raster::open(stored(&format!("{name}.tif"))).unwrap().read().unwrap()
}

/// The cells that differ by over `tolerance`, or are a hole in only one.
fn differing(found: &Array2<f32>, expected: &Array2<f32>, tolerance: f32) -> usize {
    let agree = |a: f32, b: f32| (a - b).abs() <= tolerance || (a.is_nan() && b.is_nan());
    Zip::from(found).and(expected).fold(0, |count, &a, &b| count + usize::from(!agree(a, b)))
}

fn aligned(source: &str, method: Resampling) -> Array2<f32> {
    Raster::open(stored(&format!("{source}.tif")))
        .unwrap()
        .onto(&answer_grid())
        .unwrap()
        .read(method)
        .unwrap()
}

#[test]
fn reprojection_agrees_with_gdalwarp() {
    let coded = ["degrees", "web_mercator", "next_zone", "gauss_kruger"];
    for source in coded.into_iter().chain(["mollweide", "albers", "shifted_datum", "lambert_feet"]) {
        let expected = answer(&format!("{source}.bilinear"));
        // On these hills, 0.01 is a shift of about 15 cm.
        assert_eq!(differing(&aligned(source, Resampling::Bilinear), &expected, 0.01), 0, "{source}");
    }
}

#[test]
fn each_method_agrees_with_gdalwarp_at_edges_and_holes() {
    use Resampling::{Average, Bilinear, Nearest};
    for (source, method) in
        [("shifted", Nearest), ("shifted", Bilinear), ("fine", Average), ("fine", Bilinear)]
    {
        let expected = answer(&format!("{source}.{method}"));
        assert_eq!(differing(&aligned(source, method), &expected, 1e-3), 0, "{source} by {method}");
    }
}

#[test]
fn the_majority_is_gdals_but_for_ties() {
    let (found, expected) = (aligned("fine_classes", Resampling::Majority), answer("fine_classes.mode"));
    let fine = answer("fine_classes");
    for ((row, col), &class) in found.indexed_iter() {
        let block = fine.slice(s![3 * row..3 * row + 3, 3 * col..3 * col + 3]);
        let votes = |class: f32| block.iter().filter(|&&cell| cell == class).count();
        assert_eq!(votes(class), votes(expected[(row, col)]), "{row}, {col}");
    }
}

#[test]
fn slope_and_aspect_agree_with_gdaldem_inside_the_border() {
    let (elevation, grid) =
        (answer("elevation"), Raster::open(stored("elevation.tif")).unwrap().grid().unwrap());
    let inner = |layer: Array2<f32>| layer.slice_move(s![1..23, 1..27]);
    for (name, found) in [
        ("slope", ca_core::slope(elevation.view(), &grid)),
        ("aspect", ca_core::aspect(elevation.view(), &grid)),
    ] {
        assert_eq!(
            differing(&inner(found.unwrap()), &inner(answer(&format!("elevation.{name}"))), 1e-3),
            0,
            "{name}"
        );
    }
}

#[test]
fn every_format_rasterises_as_gdal_does_and_measures_as_scipy_does() {
    let grid = answer_grid();
    for layer in ["stations", "roads", "districts"] {
        for file in [format!("{layer}.shp"), format!("{layer}.geojson"), "city.gpkg".to_owned()] {
            let options = VectorOptions { layer: Some(layer.to_owned()), ..VectorOptions::default() };
            let vector = Vector::open(stored(&file), &options).unwrap();
            let (codes, overlay) = (vector.numbers("CODE").unwrap(), vector.onto(&grid).unwrap());
            let burnt = overlay.burn(0.0, |feature| Some(codes[feature] as f32));
            assert_eq!(differing(&burnt, &answer(&format!("{layer}.burnt")), 0.0), 0, "{layer} in {file}");
            if layer != "districts" {
                let expected = answer(&format!("{layer}.distance"));
                assert_eq!(differing(&overlay.distance().unwrap(), &expected, 1e-3), 0, "{layer} in {file}");
            }
        }
    }
}
