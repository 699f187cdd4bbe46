//! `landca._native`, on which the Python package is built. `python/landca/_native.pyi` declares it.

#![cfg(feature = "python")]

mod control;
mod errors;
mod job;
mod kept;
mod model;
mod region;
mod study;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;

use control::Control;

/// Dask starts its workers with glibc set to give freed memory back at once, which doubles the time of a run.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Runs the program with these arguments, the first of which is its name, and gives its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| landca_cli::main(arguments))
}

/// The scores of a simulated map as JSON, and what was adjusted in reading the three maps.
#[pyfunction]
fn score(
    py: Python<'_>,
    maps: [PathBuf; 3],
    urban: Vec<i64>,
    control: Control,
) -> PyResult<(String, Vec<String>)> {
    control.run(py, |_| {
        let maps = landca::io::read_maps(&maps)?;
        Ok((json!(landca::score(&maps, &urban)?).to_string(), maps.adjustments))
    })
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{job::Job, main, model::describe_model, region::Region, score, study::Study};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
