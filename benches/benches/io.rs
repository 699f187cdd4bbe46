//! Writing, reading and aligning rasters of a generated city, in cells per second.

use ca_io::{Georeference, Raster, Resampling, write_bands, write_map};
use criterion::{BenchmarkId, Criterion, Throughput};
use landca::core::SyntheticCity;
use landca::io as ca_io;
use landca_benches::checked;

const SIDES: [usize; 3] = [256, 1024, 3072];

fn rasters(criterion: &mut Criterion) -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let (map_path, driver_path) = (folder.path().join("map.tif"), folder.path().join("elevation.tif"));
    let mut group = criterion.benchmark_group("io");
    group.sample_size(10);
    for side in SIDES {
        let history = SyntheticCity::new(side, 1)?.history(&[2000], &["elevation"])?;
        let (map, elevation) = (history.map(2000)?, history.drivers()[0].at(2000).ok_or("no elevation")?);
        let utm = Georeference::new(
            side,
            side,
            [500_000.0, 30.0, 0.0, 3_400_000.0, 0.0, -30.0],
            "32650".parse().ok(),
        )?;
        let degrees =
            Georeference::new(side, side, [117.0, 0.0003, 0.0, 30.73, 0.0, -0.00027], "4326".parse().ok())?;
        let id = |name| BenchmarkId::new(name, side);
        let write_codes = || write_map(&map_path, &utm, map, history.legend());
        let write_driver = || write_bands(&driver_path, &utm, &[("", elevation)]);
        // Written even if those benchmarks are filtered out, since the others read the files.
        write_codes().and_then(|()| write_driver())?;
        let read_codes = || Raster::open(&map_path)?.read_codes();
        let read_driver = || Raster::open(&driver_path)?.read();
        let is_map = |codes: ca_io::CodeMap| {
            codes.into_map(|code| history.legend().index_of(code).unwrap_or(ca_io::NODATA)) == map
        };
        let is_driver = |layer: ndarray::Array2<f32>| layer == elevation;
        let (low, high) =
            elevation.fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
        let is_in_range = |layer: ndarray::Array2<f32>| {
            2 * layer.iter().filter(|value| (low..=high).contains(value)).count() > layer.len()
        };

        group.throughput(Throughput::Elements((side * side) as u64));
        group.bench_function(id("write map"), checked(write_codes, |()| read_codes().is_ok_and(is_map)));
        group.bench_function(
            id("write driver"),
            checked(write_driver, |()| read_driver().is_ok_and(is_driver)),
        );
        group.bench_function(id("read map"), checked(read_codes, is_map));
        group.bench_function(id("read driver"), checked(read_driver, is_driver));
        group.bench_function(
            id("reproject driver"),
            checked(|| Raster::open(&driver_path)?.onto(&degrees)?.read(Resampling::Bilinear), is_in_range),
        );
    }
    group.finish();
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut criterion = Criterion::default().configure_from_args();
    rasters(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}
