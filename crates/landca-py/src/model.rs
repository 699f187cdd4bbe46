//! The models that Python can ask for.

use landca::core::Error;
use landca::models::{ClassifierLearner, FittedModel, Pretrained, TrainingTable};
use landca::ndarray::Array2;
use landca::{Method, Options, Study};
use numpy::{IntoPyArray, PyReadonlyArray2};
use pyo3::prelude::*;
use serde_json::json;

use crate::errors::to_python;

#[derive(FromPyObject)]
pub(crate) enum Model {
    /// As [`Study::method`] takes it.
    Named(Option<String>),
    /// A `landca.classifier.Classifier`.
    Classifier { name: String, description: String, fit: Py<PyAny> },
}

impl Model {
    /// What the study calls it. A classifier runs with the automaton that `constant` would.
    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Named(name) => name.as_deref(),
            Self::Classifier { .. } => Some("constant"),
        }
    }

    pub(crate) fn method(&self, study: &mut Study, options: &Options) -> landca::Result<Method> {
        let method = study.method(self.name(), options)?;
        let Self::Classifier { name, description, fit } = self else { return Ok(method) };
        let fit = Python::attach(|py| fit.clone_ref(py));
        let learner = ClassifierLearner(move |table: TrainingTable| {
            let predict = call(|py| {
                let TrainingTable { inputs, labels, weights, label_count, seed, .. } = table;
                fit.call1(
                    py,
                    (
                        inputs.into_pyarray(py),
                        labels.into_pyarray(py),
                        weights.into_pyarray(py),
                        label_count,
                        seed,
                    ),
                )
            })?;
            Ok(move |inputs: Array2<f32>| {
                call(|py| {
                    let probabilities = predict.bind(py).call1((inputs.into_pyarray(py),))?;
                    Ok(probabilities.extract::<PyReadonlyArray2<'_, f32>>()?.as_array().to_owned())
                })
            })
        });
        Ok(Method::learned(name, learner)
            .with_recipe(method.recipe().clone())
            .with_record("kind", "classifier")
            .with_record("settings", json!({ "estimator": description })))
    }
}

fn call<T>(function: impl FnOnce(Python<'_>) -> PyResult<T>) -> landca::core::Result<T> {
    Python::attach(function).map_err(|raised| Error::Model(raised.into()))
}

/// What a model file holds, as JSON.
#[pyfunction]
pub(crate) fn describe_model(bytes: &[u8]) -> PyResult<String> {
    let about = if Pretrained::is_in(bytes) {
        Pretrained::from_bytes(bytes).map_err(to_python)?;
        json!({ "kind": "pretrained", "scope": "urban", "period": null, "drivers": [], "settings": {} })
    } else {
        let model = FittedModel::from_bytes(bytes).map_err(to_python)?;
        json!({
            "kind": model.kind(),
            "scope": model.scope(),
            "period": model.period(),
            "drivers": model.drivers(),
            "settings": model.settings(),
        })
    };
    Ok(about.to_string())
}
