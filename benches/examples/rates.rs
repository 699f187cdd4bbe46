//! Prints, as JSON, the rates that `scripts/performance.py` sets beside PyTorch's. `RAYON_NUM_THREADS` sets the
//! threads.

use std::time::Instant;

use landca::core::{Learner, Progress};
use landca::models::{ModelSettings, Preset};
use landca_benches::{Outcome, all_cells, city, task};

/// Items a second, in the best of five rounds.
fn rate<T>(items: usize, work: impl Fn() -> landca::core::Result<T>) -> Outcome<f64> {
    let mut best: f64 = 0.0;
    for _ in 0..5 {
        let began = Instant::now();
        work()?;
        best = best.max(items as f64 / began.elapsed().as_secs_f64());
    }
    Ok(best.round())
}

fn main() -> Outcome {
    let paper = |kind, samples: usize| {
        ModelSettings::new(kind, Preset::Paper)?.with("samples", samples)?.with("epochs", 1)
    };
    // With distance to urban land, the eight inputs of MSCNN-CA's paper and the eleven of Deep-CA's.
    let (eight, eleven) = (city(1024, 7)?, city(512, 10)?);
    let mut predictions = Vec::new();
    for (kind, city) in [("lenet", &eight), ("deep-ca", &eleven)] {
        let model = paper(kind, 100)?.fit(&task(city)?, Progress::NONE)?.model;
        let (landscape, cells) = (city.landscape(2015)?, all_cells(city));
        predictions.push(rate(cells.len(), || model.predict(&landscape, &cells, Progress::NONE))?);
    }
    let branch = paper("lenet", 5000)?.with("epochs", 2)?.with("validation_share", 0)?;
    let task = task(&city(512, 7)?)?;
    let training = rate(2 * 5000, || branch.fit(&task, Progress::NONE))?;
    println!(r#"{{"branch": {}, "deep_ca": {}, "training": {training}}}"#, predictions[0], predictions[1]);
    Ok(())
}
