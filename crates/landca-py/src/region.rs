//! A region that is forecast by chunks.

use std::path::PathBuf;

use landca::core::Year;
use landca::{RegionSettings, RegionTask};
use pyo3::prelude::*;

use crate::control::Control;
use crate::errors::to_python;
use crate::job::Choices;
use crate::kept::{from_bytes, to_bytes};

/// What is asked of a region, beside its tables and choices.
#[derive(FromPyObject)]
struct Target {
    study: PathBuf,
    out: PathBuf,
    start: Option<Year>,
    to: Year,
    scenario: Option<String>,
    chunk: usize,
}

#[pyclass(frozen, module = "landca._native")]
pub(crate) struct Region(landca::Region);

#[pymethods]
impl Region {
    #[new]
    fn new(target: Target, tables: String, model: Option<String>, choices: Choices) -> PyResult<Self> {
        let Target { study, out, start, to, scenario, chunk } = target;
        let options = choices.options().map_err(to_python)?;
        let settings = RegionSettings {
            from: start,
            model,
            scenario,
            chunk,
            tables,
            options,
            ..RegionSettings::new(to)
        };
        landca::Region::open(study, settings, out).map(Self).map_err(to_python)
    }

    /// The tasks that can be run now, each with the name of its stage.
    fn pending(&self, py: Python<'_>, control: Control) -> PyResult<Vec<(String, Vec<u8>)>> {
        control.run(py, |_| {
            Ok(self.0.pending()?.iter().map(|task| (task.to_string(), to_bytes(task))).collect())
        })
    }

    fn run(&self, py: Python<'_>, task: &[u8], control: Control) -> PyResult<()> {
        control.run(py, |progress| self.0.run(&from_bytes::<RegionTask>(task)?, progress))
    }
}
