//! Reading only part of a raster.

use ca_io::{Georeference, Raster, Resampling, write_bands};
use ndarray::{Array2, s};
use proptest::prelude::*;

use crate::{seeded, shared};

fn place(rows: usize, cols: usize, west: f64, north: f64, cell: f64) -> Georeference {
    Georeference::new(rows, cols, [west, cell, 0.0, north, 0.0, -cell], None).unwrap()
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn a_window_of_any_layout_equals_that_part_of_the_whole(top in 0..40_usize, left in 0..55_usize, side in 1..50_usize) {
        let Some(folder) = shared("rasters/variants") else { return Ok(()) };
        let names = ["lu_nbits2.tif", "lu_south_up.tif", "lu_internal_mask.tif", "lu_sparse.tif", "drv_corner.asc"];
        for name in names.into_iter().chain(["drv_lerc_tiles.tif", "drv_none_strips.tif", "drv_bands_interleaved.tif"]) {
            let raster = Raster::open(folder.join(name))?;
            let mut padded = Array2::from_elem((100, 110), f32::NAN);
            padded.slice_mut(s![..45, ..61]).assign(&raster.read()?);
            let window = place(side, side, 500_010.0 + 30.0 * left as f64, 3_400_020.0 - 30.0 * top as f64, 30.0);
            let found = raster.onto(&window)?.read(Resampling::Bilinear)?.mapv(f32::to_bits);
            prop_assert_eq!(found, padded.slice(s![top..top + side, left..left + side]).mapv(f32::to_bits), "{}", name);
        }
    }
}

#[test]
fn tiles_outside_the_window_are_never_decoded() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("wide.tif");
    let values = Array2::from_shape_fn((4, 600), |(_, col)| col as f32);
    write_bands(&path, &place(4, 600, 0.0, 0.0, 1.0), &[("", values.view())]).unwrap();
    let mut bytes = std::fs::read(&path).unwrap();
    bytes[20..60].fill(0xFF);
    std::fs::write(&path, bytes).unwrap();

    let raster = Raster::open(&path).unwrap();
    assert!(raster.read().is_err());
    let east = raster.onto(&place(1, 1, 500.5, -1.0, 1.0)).unwrap().read(Resampling::Bilinear).unwrap();
    assert_eq!(east[(0, 0)], 500.5);
}

#[test]
fn a_raster_too_large_to_hold_at_once_is_resampled_without_seams() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.tif");
    let values = Array2::from_shape_fn((2100, 2100), |(row, col)| (row / 100 * 21 + col / 100) as f32);
    write_bands(&path, &place(2100, 2100, 0.0, 0.0, 1.0), &[("", values.view())]).unwrap();
    let coarse =
        Raster::open(&path).unwrap().onto(&place(21, 21, 0.0, 0.0, 100.0)).unwrap().read(Resampling::Average);
    assert_eq!(coarse.unwrap(), values.slice(s![..;100, ..;100]));
}
