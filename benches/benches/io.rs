//! Writing, reading and aligning rasters of a generated city, in cells per second.

use ca_io::{Georeference, Raster, Resampling, write_bands, write_map};
use criterion::{BenchmarkId, Criterion, Throughput};
use landca::core::SyntheticCity;
use landca::io as ca_io;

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
        let jobs: [(_, &dyn Fn() -> ca_io::Result<()>); 5] = [
            ("write map", &|| write_map(&map_path, &utm, map, history.legend())),
            ("write driver", &|| write_bands(&driver_path, &utm, &[("", elevation)])),
            ("read map", &|| Raster::open(&map_path)?.read_codes().map(drop)),
            ("read driver", &|| Raster::open(&driver_path)?.read().map(drop)),
            ("reproject driver", &|| {
                Raster::open(&driver_path)?.onto(&degrees)?.read(Resampling::Bilinear).map(drop)
            }),
        ];
        group.throughput(Throughput::Elements((side * side) as u64));
        for (name, job) in jobs {
            // Run once even if filtered out, since later jobs read what earlier ones write.
            job()?;
            group.bench_function(BenchmarkId::new(name, side), |bencher| bencher.iter(job));
        }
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
