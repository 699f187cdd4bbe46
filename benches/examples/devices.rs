//! Times fits and predictions on the CPU and on a GPU, with their transfers, and prints a line of JSON for each.
//!
//! `devices STUDY YEAR KIND...` fits on the maps up to `YEAR`. `scripts/gpu.py` runs it.

use std::time::Instant;

use landca::Study;
use landca::core::{Progress, Scope, SuitabilityModel, Task};
use landca::models::{Device, ModelSettings, Preset};
use landca_benches::{Outcome, all_cells};

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [study, year, kinds @ ..] = &arguments[..] else {
        return Err("give a study, a year and kinds".into());
    };
    let city = Study::open(study)?.history;
    let task = Task::new(&city, year.parse()?, 10, Scope::Urban, 1)?;
    let landscape = city.landscape(year.parse()?)?;
    let cells = all_cells(&city);
    let gpu = Device::gpu().inspect_err(|missing| eprintln!("{missing}"));
    for device in [Device::cpu()].into_iter().chain(gpu) {
        for kind in kinds {
            let began = Instant::now();
            let model = ModelSettings::new(kind, Preset::Default)?
                .on(device.clone())
                .fit_model(&task, Progress::NONE)?;
            let fit = began.elapsed().as_secs_f64();
            // The first call compiles the kernels.
            for call in ["first", "second"] {
                let before = device.transfers();
                let began = Instant::now();
                model.predict(&landscape, &cells, Progress::NONE)?;
                let seconds = began.elapsed().as_secs_f64();
                let [uploads, read_backs] = [
                    device.transfers().uploads - before.uploads,
                    device.transfers().read_backs - before.read_backs,
                ];
                println!(
                    r#"{{"device": "{}", "kind": "{kind}", "fit_seconds": {fit:.2}, "call": "{call}", "cells": {}, "predict_seconds": {seconds:.2}, "uploads": {uploads}, "read_backs": {read_backs}}}"#,
                    device.name(),
                    cells.len()
                );
            }
        }
    }
    Ok(())
}
