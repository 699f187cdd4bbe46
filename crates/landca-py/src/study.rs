//! A study that has been read.

use std::path::PathBuf;

use pyo3::prelude::*;
use serde_json::json;

use crate::control::Control;
use crate::errors::to_python;

#[pyclass(frozen, module = "landca._native")]
pub(crate) struct Study(pub(crate) landca::Study);

#[pymethods]
impl Study {
    #[new]
    fn new(py: Python<'_>, path: PathBuf, control: Control) -> PyResult<Self> {
        control.run(py, |_| Ok(Self(landca::Study::open(path)?)))
    }

    /// What it holds, as JSON.
    fn describe(&self) -> PyResult<String> {
        let Self(study) = self;
        let drivers = study.history.drivers().iter().map(|driver| driver.name());
        let about = json!({
            "title": study.title,
            "years": study.history.years(),
            "classes": study.history.legend(),
            "drivers": Vec::from_iter(drivers),
            "shape": study.georeference.shape(),
            "transform": study.georeference.transform(),
            "settings": study.dataset(&Default::default()).map_err(to_python)?.sources.settings,
            "adjustments": study.adjustments,
            "warnings": study.warnings,
        });
        Ok(about.to_string())
    }
}
