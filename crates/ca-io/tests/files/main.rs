//! Real files in and out, checked against what other programs make of them.

mod built_up;
mod damaged;
mod formats;
mod kml;
mod peers;
mod reading;
mod round_trips;
mod systems;
mod vectors;
mod windows;

use std::path::{Path, PathBuf};

/// A folder of the sample data that may lie beside the repository.
fn shared(folder: &str) -> Option<PathBuf> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(folder);
    if !path.is_dir() {
        let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared");
        assert!(!shared.is_dir(), "the shared folder lacks {}", path.display());
        println!("skipped: there is no {}", path.display());
    }
    path.is_dir().then_some(path)
}

/// Property tests repeat exactly.
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

/// An input or an answer written by `scripts/gdal_answers.py`.
fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/answers").join(name)
}

/// A file or an answer written by `scripts/format_answers.py`.
fn sample(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/formats").join(name)
}

/// The grid of the stored answers: 24 rows of 20 m by 28 columns of 30 m.
fn answer_grid() -> ca_io::Georeference {
    ca_io::Raster::open(stored("roads.burnt.tif")).unwrap().georeference().clone()
}
