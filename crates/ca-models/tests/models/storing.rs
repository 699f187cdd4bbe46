//! Model files.

use std::path::Path;

use ca_core::{Class, History, Legend, Progress, Scope, SuitabilityModel};
use ca_models::{Error, FittedModel, ModelSettings};
use sha2::Digest;

use crate::cities::driven;
use crate::{brief, every, fit, largest_gap, predict};

/// The smallest model of a kind that still has every part.
fn tiny(kind: &str) -> ModelSettings {
    let channels: &[usize] = if matches!(kind, "lenet" | "mscnn") { &[3, 3] } else { &[3, 3, 3] };
    let cuts = [
        ("channels", channels.into()),
        ("dense", vec![6, 5].into()),
        ("hidden", 4.into()),
        ("memory", 2.into()),
        ("trees", 3.into()),
        ("depth", 3.into()),
        ("svm_vectors", 6.into()),
        ("knots", 3.into()),
    ];
    cuts.into_iter().fold(brief(kind, 600), |settings, (name, value): (_, serde_json::Value)| {
        settings.clone().with(name, value).unwrap_or(settings)
    })
}

fn bytes(kind: &str, scope: Scope) -> Vec<u8> {
    fit(&tiny(kind), &driven(), 2015, scope).model.to_bytes().unwrap()
}

#[test]
fn every_kind_loads_to_the_same_predictions() {
    let (city, cells) = (driven(), every(37, &driven()));
    for kind in ModelSettings::kinds() {
        let model = fit(&tiny(kind), &city, 2015, Scope::All).model;
        let loaded = FittedModel::from_bytes(&model.to_bytes().unwrap()).unwrap();
        assert_eq!(predict(&loaded, &city, 2020, &cells), predict(&*model, &city, 2020, &cells), "{kind}");
        assert_eq!(
            (loaded.kind(), loaded.drivers(), loaded.reach()),
            (kind, vec!["access", "wetness", "noise"], model.reach())
        );
    }
}

/// `tests/stored/v1` must never change. For a new version, copy this test and run it once with
/// `LANDCA_STORE_MODELS=1`.
#[test]
fn files_of_format_1_still_give_their_predictions() {
    let (city, cells, folder) =
        (driven(), every(461, &driven()), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/v1"));
    for kind in
        ["logistic", "maxent", "forest", "ann", "bp", "ga-bp", "cnn", "lenet", "mscnn", "deep-ca", "auto"]
    {
        let (file, answers) = (folder.join(format!("{kind}.landca")), folder.join(format!("{kind}.json")));
        let store = std::env::var_os("LANDCA_STORE_MODELS").is_some() && !file.exists();
        if store {
            std::fs::write(&file, bytes(kind, Scope::Urban)).unwrap();
        }
        let found =
            predict(&FittedModel::from_bytes(&std::fs::read(file).unwrap()).unwrap(), &city, 2020, &cells);
        if store {
            std::fs::write(&answers, serde_json::to_string(&found.column(0).to_vec()).unwrap()).unwrap();
        }
        let expected: Vec<f32> = serde_json::from_slice(&std::fs::read(answers).unwrap()).unwrap();
        assert!(
            largest_gap(&found, &ndarray::Array2::from_shape_vec(found.dim(), expected).unwrap()) < 1e-4,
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
        assert!(matches!(FittedModel::from_bytes(&damaged), Err(Error::Damaged(_))));
    }
    assert!(matches!(FittedModel::from_bytes(&altered(8)), Err(Error::Version { found: 3, known: 1 })));
}

#[test]
fn nonsense_under_a_true_checksum_never_panics() {
    let (landscape, mut refused) = (driven().landscape(2020).unwrap(), 0);
    for kind in ["maxent", "forest", "cnn", "mscnn", "deep-ca", "auto"] {
        let file = bytes(kind, Scope::Urban);
        // Small whole numbers, such as sizes and indices, are single bytes below 24.
        let places: Vec<usize> = (44..file.len()).filter(|&place| file[place] < 24).collect();
        for trial in 0..120 {
            let (mut contents, draw) = (file.clone(), ca_core::Stream::new(1, kind).bits(trial) as usize);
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
    let (city, cells) = (driven(), every(37, &driven()));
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
    let found = predict(&model, &with_drivers(recoded("wood")), 2020, &cells);
    assert_eq!(found.slice(ndarray::s![.., ..;-1]), predict(&model, &city, 2020, &cells));

    let message = |history: History| {
        model.predict(&history.landscape(2020).unwrap(), &cells, Progress::NONE).unwrap_err().to_string()
    };
    assert!(message(with_drivers(recoded("marsh"))).contains("none is like `marsh`"));
    assert!(message(recoded("wood")).contains("driver `access` has no layer"));
}
