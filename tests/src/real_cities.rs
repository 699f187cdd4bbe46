//! The real cities, where they are at hand beside the repository.

use std::path::Path;

use landca::core::{Progress, Scope};
use landca::{Options, Study};

/// The figures of merit of the nearest-to-urban and 7x7 nulls that an independent Python script gives. Ties
/// break by chance there too. Washington is on Mollweide's projection, and its distances are those on the ground.
#[test]
fn the_null_models_score_as_an_independent_script_does() {
    for (city, from, to, scope, [nearest, share]) in [
        ("plum-island", 1991, 1999, Scope::Urban, [Some(0.037), Some(0.035)]),
        ("plum-island", 1991, 1999, Scope::All, [None, Some(0.030)]),
        ("wuhan-annual", 2010, 2020, Scope::Urban, [Some(0.075), Some(0.152)]),
        ("ghsl-washington", 2000, 2015, Scope::Urban, [Some(0.128), Some(0.228)]),
    ] {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared/data").join(city);
        if !folder.exists() {
            return eprintln!("skipped: {} is not there", folder.display());
        }
        let (mut study, options) =
            (Study::open(folder).unwrap(), Options { scope: Some(scope), ..Options::default() });
        let method = study.method(Some("logistic"), &options).unwrap();
        let evaluation = study.trial(from, to, &options).unwrap().compare(&[method], Progress::NONE).unwrap();
        for (null, expected) in evaluation.nulls[2..].iter().zip([nearest, share]) {
            assert!(
                expected.is_none_or(|expected| (null.fom.unwrap() - expected).abs() < 0.005),
                "{city}: {null:?}"
            );
        }
    }
}
