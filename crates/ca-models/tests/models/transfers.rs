//! How often data moves to and from a device. Device `flex` moves its data just as a GPU does.

use ca_core::{Scope, synthetic_city};
use ca_models::{Device, FittedModel, Preset};

use crate::backends::NETWORKS;
use crate::{changed, every, fit, predict, tiny};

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
