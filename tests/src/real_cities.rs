//! The real cities, where they are at hand beside the repository.

use std::path::{Path, PathBuf};

use landca::core::{Driver, DriverKind, Neighbourhood, Progress, Role, Scope};
use landca::{Note, Options, Outlook, Study, Suspect};

/// The folder of a real city, or `None` if the shared folder is not there.
fn city(name: &str) -> Option<PathBuf> {
    let shared = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../shared");
    if !shared.is_dir() {
        eprintln!("skipped: there is no {}", shared.display());
    }
    shared.is_dir().then(|| shared.join("data").join(name))
}

/// The figures of merit of the nearest-to-urban and 7x7 nulls that an independent Python script gives. Ties break at
/// random there too.
#[test]
fn the_null_models_score_as_an_independent_script_does() {
    for (name, from, to, scope, [nearest, share]) in [
        ("plum-island", 1991, 1999, Scope::Urban, [Some(0.037), Some(0.035)]),
        ("plum-island", 1991, 1999, Scope::All, [None, Some(0.030)]),
        ("wuhan-annual", 2010, 2020, Scope::Urban, [Some(0.075), Some(0.152)]),
        ("ghsl-washington", 2000, 2015, Scope::Urban, [Some(0.128), Some(0.228)]),
    ] {
        let Some(folder) = city(name) else { return };
        let (mut study, options) =
            (Study::open(folder).unwrap(), Options { scope: Some(scope), ..Options::default() });
        let method = study.method(Some("constant"), &options).unwrap();
        let evaluation = study.trial(from, to, &options).unwrap().compare(&[method], Progress::NONE).unwrap();
        for (null, expected) in evaluation.nulls[2..].iter().zip([nearest, share]) {
            assert!(
                expected.is_none_or(|expected| (null.fom.unwrap() - expected).abs() < 0.005),
                "{name}: {null:?}"
            );
        }
    }
}

#[test]
fn default_demand_is_that_of_past_rates_on_land_and_none_where_the_city_shrank() {
    // Dongguan built on 21,726 ha of land in five years, 5.43% of its 80,016 ha a year: 21,726 * (3 / 5.43)^0.4.
    for (name, to, hectares) in [("dongguan", 2011, 17_135.0), ("envigado", 2035, 0.0)] {
        let Some(folder) = city(name) else { return };
        let (mut study, options) = (Study::open(folder).unwrap(), Options::default());
        let (method, settings) = (
            study.method(Some("constant"), &options).unwrap(),
            study.outlook_settings(to, &options).unwrap(),
        );
        let forecast =
            Outlook::new(&study.history, settings).unwrap().forecast(&method, Progress::NONE).unwrap();
        assert_eq!(forecast.baseline().summary.hectares_taken.sum(), hectares, "{name}");
    }
}

#[test]
fn a_blurred_map_of_the_scored_year_is_the_only_suspect_among_real_drivers() {
    let Some(folder) = city("plum-island") else { return };
    let (mut study, options) = (Study::open(folder).unwrap(), Options::default());
    let urban = study.history.legend().classes_of(Role::Urban);
    let lights = Neighbourhood::rings([4.0, 1.0]).unwrap().share(study.history.map(1999).unwrap(), &urban);
    study.history =
        study.history.with_driver(Driver::timeless("lights", DriverKind::Quantity, lights)).unwrap();
    let method = study.method(Some("logistic"), &options).unwrap();
    let evaluation = study.trial(1991, 1999, &options).unwrap().validate(&method, Progress::NONE).unwrap();
    assert_eq!(evaluation.notes()[0], Note::Suspect(Suspect::Driver("lights".into()), (1991, 1999)));
    let suspicion = evaluation.best().verdict.suspicion.as_ref().unwrap();
    assert_eq!(suspicion.suspects.len(), 1);
    assert!(suspicion.fom_without < Some(0.06) && suspicion.fom_with > Some(0.1), "{suspicion:?}");
}
