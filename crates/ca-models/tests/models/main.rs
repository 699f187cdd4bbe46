//! Every kind of model, through the public interface.

mod backends;
mod cities;
mod learning;
mod pretrained;
mod settings;
mod storing;
mod transfers;

use ca_core::{Cell, Fit, History, Learner, Progress, Scope, SuitabilityModel, Task, Year};
use ca_models::{ModelSettings, Preset};
use ndarray::Array2;
use serde_json::{Value, json};

/// `settings` with those of the `changes` that its kind has.
fn changed(settings: ModelSettings, changes: Value) -> ModelSettings {
    let names = settings.names();
    let known = changes.as_object().unwrap().iter().filter(|(name, _)| names.contains(name));
    known.fold(settings, |settings, (name, value)| settings.with(name, value.clone()).unwrap())
}

/// The default preset with at most `samples` samples, and less of whatever else takes time.
fn brief(kind: &str, samples: usize) -> ModelSettings {
    let cuts = json!({
        "samples": samples, "least_steps": 0, "generations": 5, "tiles": samples / 4, "trees": 30, "svm_vectors": 32,
    });
    changed(ModelSettings::new(kind, Preset::Default).unwrap(), cuts)
}

/// The smallest model of a kind that still has every part.
fn tiny(kind: &str, preset: Preset) -> ModelSettings {
    let channels = vec![3; if matches!(kind, "lenet" | "mscnn") { 2 } else { 3 }];
    let cuts = json!({
        "samples": 600, "least_steps": 0, "generations": 5, "tiles": 150, "trees": 3, "depth": 3, "knots": 3,
        "channels": channels, "dense": [6, 5], "hidden": 4, "memory": 2, "svm_vectors": 6,
    });
    changed(ModelSettings::new(kind, preset).unwrap(), cuts)
}

fn fit(settings: &ModelSettings, history: &History, year: Year, scope: Scope) -> Fit {
    settings.fit(&Task::new(history, year, 5, scope, 1).unwrap(), Progress::NONE).unwrap()
}

fn predict(model: &dyn SuitabilityModel, history: &History, year: Year, cells: &[Cell]) -> Array2<f32> {
    model.predict(&history.landscape(year).unwrap(), cells, Progress::NONE).unwrap()
}

fn every(step: usize, history: &History) -> Vec<Cell> {
    (0..history.grid().cell_count() as Cell).step_by(step).collect()
}

/// NaN counts as a large gap.
fn largest_gap(a: &Array2<f32>, b: &Array2<f32>) -> f32 {
    (a - b).fold(0.0, |gap, difference| if difference.is_nan() { 1.0 } else { gap.max(difference.abs()) })
}
