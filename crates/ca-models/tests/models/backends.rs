//! Every network on every backend that this build and machine have.

use ca_core::{Scope, synthetic_city};
use ca_models::{Device, FittedModel, Preset};

use crate::{brief, changed, every, fit, largest_gap, predict, tiny};

const NETWORKS: [&str; 8] = ["ann", "bp", "ga-bp", "cnn", "lenet", "mscnn", "deep-ca", "auto"];

fn agrees_with_the_cpu(device: ca_models::Result<Device>) {
    let device = match device {
        Ok(device) => device,
        Err(missing) => {
            assert!(std::env::var_os("LANDCA_ALL_BACKENDS").is_none(), "{missing}");
            return eprintln!("skipped: {missing}");
        }
    };
    let city = synthetic_city(48, 1).unwrap();
    let cells = every(1, &city);
    for kind in NETWORKS {
        // Gradient descent, since Adam magnifies rounding in gradients that are all but zero.
        let cuts = serde_json::json!({ "optimiser": "sgd", "learning_rate": 0.02, "epochs": 2, "batch": 16, "tiles": 8 });
        let settings = changed(brief(kind, 40), cuts);
        let [here, there] = [Device::cpu(), device.clone()]
            .map(|device| fit(&settings.clone().on(device), &city, 2015, Scope::All));
        for (here, there) in here.curves.iter().zip(&there.curves) {
            let same =
                here.training.iter().zip(&there.training).all(|(a, b)| (a - b).abs() < 1e-3 * a.max(1.0));
            assert!(same, "{kind} trains differently on {}: {here:?} against {there:?}", device.name());
        }
        let moved = FittedModel::from_bytes(&there.model.to_bytes().unwrap()).unwrap();
        let gap =
            largest_gap(&predict(&moved, &city, 2015, &cells), &predict(&*there.model, &city, 2015, &cells));
        assert!(gap < 1e-4, "{kind} predicts differently on {}, by {gap}", device.name());
    }
}

#[test]
fn flex_agrees_with_the_cpu_kernel() {
    agrees_with_the_cpu(Ok(Device::flex()));
}

#[test]
fn ndarray_agrees_with_the_cpu() {
    agrees_with_the_cpu(Device::ndarray());
}

#[test]
fn wgpu_agrees_with_the_cpu() {
    agrees_with_the_cpu(Device::gpu());
}

#[test]
fn auto_takes_the_cpu_while_no_gpu_has_been_measured() {
    assert_eq!(Device::auto().name(), "cpu");
}

/// Device `flex` moves its data just as a GPU does.
#[test]
fn a_million_cells_take_few_transfers() {
    let small = synthetic_city(48, 1).unwrap();
    let large = synthetic_city(1000, 1).unwrap();
    // Cells in every part of the map cost the transfers of the whole map.
    let cells = every(97, &large);
    for kind in NETWORKS {
        let device = Device::flex();
        let model = fit(&tiny(kind, Preset::Default), &small, 2015, Scope::Urban).model;
        let model = FittedModel::from_bytes(&model.to_bytes().unwrap()).unwrap().on(device.clone());
        predict(&model, &large, 2015, &cells);
        let found = device.transfers();
        assert!(
            (1..=10).contains(&found.uploads) && (1..=10).contains(&found.read_backs),
            "{kind}: {found:?}"
        );
    }
}

#[test]
fn an_epoch_takes_one_read_back() {
    let city = synthetic_city(48, 1).unwrap();
    for kind in ["bp", "cnn", "lenet", "deep-ca"] {
        let [two, five] = [2, 5].map(|epochs| {
            let device = Device::flex();
            let settings = changed(
                tiny(kind, Preset::Default),
                serde_json::json!({ "samples": 60, "batch": 8, "epochs": epochs }),
            );
            fit(&settings.on(device.clone()), &city, 2015, Scope::Urban);
            device.transfers().read_backs
        });
        assert_eq!(five - two, 3, "{kind}");
    }
}
