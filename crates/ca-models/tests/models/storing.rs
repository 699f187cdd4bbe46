//! Model files.

use std::path::Path;

use ca_core::{
    Cell, Class, History, Landscape, Legend, Progress, Scope, StoredModel, SuitabilityModel, TrainingRecord,
};
use ca_models::{Error, FittedModel, ModelSettings, Preset};
use ndarray::Array2;
use sha2::Digest;

use crate::cities::driven;
use crate::{every, fit, largest_gap, predict, tiny};

fn bytes(kind: &str, scope: Scope) -> Vec<u8> {
    fit(&tiny(kind, Preset::Default), &driven(), 2015, scope).model.to_bytes().unwrap()
}

#[test]
fn every_kind_loads_to_the_same_predictions() {
    let city = driven();
    let cells = every(37, &driven());
    for kind in ModelSettings::kinds() {
        let model = fit(&tiny(kind, Preset::Default), &city, 2015, Scope::All).model;
        let loaded = FittedModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(predict(&loaded, &city, 2020, &cells), predict(&*model, &city, 2020, &cells), "{kind}");
        assert_eq!(
            (loaded.kind(), loaded.drivers(), loaded.reach()),
            (kind, vec!["access", "wetness", "noise"], model.reach())
        );
    }
}

/// The files in `tests/stored` must never change. To add those of a new version, run this once with
/// `LANDCA_STORE_MODELS=1`.
#[test]
fn files_of_every_format_still_give_their_predictions() {
    let city = driven();
    let cells = every(461, &driven());
    let kinds =
        ["logistic", "maxent", "forest", "ann", "bp", "ga-bp", "cnn", "lenet", "mscnn", "deep-ca", "auto"];
    for (version, kind) in [1, 2].into_iter().flat_map(|version| kinds.map(|kind| (version, kind))) {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/stored/v{version}"));
        let file = folder.join(format!("{kind}.landca"));
        let answers = folder.join(format!("{kind}.json"));
        let store = std::env::var_os("LANDCA_STORE_MODELS").is_some() && !file.exists();
        if store {
            std::fs::write(&file, bytes(kind, Scope::Urban)).unwrap();
        }
        let model = FittedModel::from_bytes(&std::fs::read(file).unwrap()).unwrap();
        let found = predict(&model, &city, 2020, &cells);
        assert_eq!(
            predict(&FittedModel::from_bytes(&model.to_bytes().unwrap()).unwrap(), &city, 2020, &cells),
            found
        );
        if store {
            std::fs::write(&answers, serde_json::to_string(&found.column(0).to_vec()).unwrap()).unwrap();
        }
        let expected: Vec<f32> = serde_json::from_slice(&std::fs::read(answers).unwrap()).unwrap();
        assert!(
            largest_gap(&found, &Array2::from_shape_vec(found.dim(), expected).unwrap()) < 1e-4,
            "{kind}"
        );
    }
}

#[test]
fn a_damaged_or_later_file_is_refused() {
    let file = bytes("logistic", Scope::Urban);
    let altered = |place: usize| [&file[..place], &[file[place] ^ 2], &file[place + 1..]].concat();
    for damaged in [
        Vec::new(),
        file[..10].to_vec(),
        file[..file.len() - 1].to_vec(),
        altered(0),
        altered(file.len() / 2),
    ] {
        assert!(matches!(
            FittedModel::from_bytes(&damaged),
            Err(Error::Core(ca_core::Error::DamagedModel(_)))
        ));
    }
    assert!(matches!(
        FittedModel::from_bytes(&altered(8)),
        Err(Error::Core(ca_core::Error::ModelVersion { found: 0, known: 2 }))
    ));
}

#[test]
fn a_file_read_as_the_wrong_sort_of_model_says_what_it_holds() {
    #[derive(Debug, serde::Serialize, serde::Deserialize)]
    struct Level;

    impl SuitabilityModel for Level {
        fn predict(&self, _: &Landscape, cells: &[Cell], _: Progress<'_>) -> ca_core::Result<Array2<f32>> {
            Ok(Array2::ones((cells.len(), 1)))
        }
    }

    let record = TrainingRecord::new(driven().legend().clone(), Scope::Urban, (2000, 2005), 30.0);
    let own = StoredModel::new("level", Level, record).to_bytes().unwrap();
    let message = FittedModel::from_bytes(&own).unwrap_err().to_string();
    assert!(message.contains("holds `level`") && message.contains("`StoredModel::from_bytes`"), "{message}");
    let built_in = StoredModel::<Level>::from_bytes(&bytes("logistic", Scope::Urban));
    assert!(matches!(built_in, Err(ca_core::Error::BuiltInModel)));
}

#[test]
fn nonsense_under_a_true_checksum_never_panics() {
    let landscape = driven().landscape(2020).unwrap();
    let mut refused = 0;
    let first_version = |kind| {
        std::fs::read(format!("{}/tests/stored/v1/{kind}.landca", env!("CARGO_MANIFEST_DIR"))).unwrap()
    };
    let kinds = ["maxent", "forest", "cnn", "mscnn", "deep-ca", "auto"];
    for (kind, file) in
        kinds.into_iter().flat_map(|kind| [(kind, bytes(kind, Scope::Urban)), (kind, first_version(kind))])
    {
        // Small whole numbers, such as sizes and indices, are single bytes below 24.
        let places: Vec<usize> = (44..file.len()).filter(|&place| file[place] < 24).collect();
        for trial in 0..120 {
            let mut contents = file.clone();
            let draw = ca_core::Stream::new(1, kind).bits(trial) as usize;
            contents[places[draw % places.len()]] = (draw >> 32) as u8 % 24;
            let checksum = sha2::Sha256::digest(&contents[44..]);
            contents[12..44].copy_from_slice(&checksum);
            let scores = FittedModel::from_bytes(&contents)
                .map(|model| model.predict(&landscape, &[0, 1], Progress::NONE));
            refused += usize::from(scores.is_err());
        }
    }
    assert!(refused > 50, "only {refused} were refused");
}

#[test]
fn classes_are_matched_by_name_and_drivers_must_be_there() {
    let city = driven();
    let cells = every(37, &driven());
    let model = FittedModel::from_bytes(&bytes("ann", Scope::All)).unwrap();
    let recoded = |rename: &str| {
        let classes = city
            .legend()
            .classes()
            .iter()
            .map(|class| Class::new(-10 * class.code, class.name.replace("wood", rename), class.role));
        let empty = History::new(city.grid().clone(), Legend::new(classes).unwrap());
        empty.with_map(2020, city.map(2020).unwrap().mapv(|class| 2 - class)).unwrap()
    };
    let with_drivers =
        |history| city.drivers().iter().rev().cloned().try_fold(history, History::with_driver).unwrap();
    let found = predict(&model, &with_drivers(recoded("Wood ")), 2020, &cells);
    assert_eq!(found.slice(ndarray::s![.., ..;-1]), predict(&model, &city, 2020, &cells));

    let message = |history: History| {
        model.predict(&history.landscape(2020).unwrap(), &cells, Progress::NONE).unwrap_err().to_string()
    };
    assert!(message(with_drivers(recoded("marsh"))).contains("none is like `marsh`"));
    assert!(message(recoded("wood")).contains("driver `access` has no layer"));
}
