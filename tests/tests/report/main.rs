//! The reports of `validate` and `compare`, on the demo city with awkward names.

#[cfg(unix)]
mod browser;
#[cfg(unix)]
mod controls;
mod deliverables;
mod plan;
#[cfg(unix)]
mod plan_page;

use landca::core::{Progress, Scope, Surface};
use landca::{Method, Options, OutputFolder, Study};
use ndarray::Array2;
use tempfile::TempDir;

const SCRIPT: &str = "<script>console.error(1)</script>";

fn study(folder: &TempDir) -> Study {
    let path = OutputFolder::new(folder.path().join("city")).unwrap().write_demo_city(1).unwrap();
    let demo = std::fs::read_to_string(&path).unwrap();
    let maps = &demo[demo.find("[maps]").unwrap()..demo.find("[classes]").unwrap()];
    let file = demo.lines().last().unwrap();
    let text = format!(
        "title = '{SCRIPT}'\n{maps}[classes]\n10 = '{SCRIPT}'\n20 = '=林地'\n35 = {{ name = 'a \"lake\"', role = 'water' }}\n\
         50 = {{ name = 'town', role = 'urban' }}\n[simulation]\nsteps = 4\n[[drivers]]\nname = '{SCRIPT}'\n{file}\n"
    );
    std::fs::write(&path, text).unwrap();
    Study::open(path).unwrap()
}

/// The outputs for 2010 to 2020, of `method` or else of a logistic model.
fn validated(scope: Scope, method: Option<Method>, in_sample: bool) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let (mut study, options) =
        (study(&folder), Options { scope: Some(scope), in_sample, ..Options::default() });
    let method = method.unwrap_or_else(|| study.method(Some("logistic"), &options).unwrap());
    let evaluation = study.trial(2010, 2020, &options).unwrap().validate(&method, Progress::NONE).unwrap();
    OutputFolder::new(folder.path())
        .unwrap()
        .write_validation(&study, &options, &evaluation, Progress::NONE)
        .unwrap();
    folder
}

fn read(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

fn eastward() -> Method {
    let surface = Surface::new(vec![Array2::from_shape_fn((320, 320), |(_, col)| col as f32)]).unwrap();
    Method::ready("eastward", surface)
}

/// The first thing under the title and menu.
fn opening(page: &str) -> &str {
    page.split("<section>").nth(1).unwrap().split("</h2>").next().unwrap()
}

#[test]
fn a_model_that_loses_is_denounced_first_and_every_file_names_the_protocol() {
    let folder = validated(Scope::Urban, Some(eastward()), true);
    let page = read(&folder, "report.html");
    assert!(opening(&page).starts_with("<div class=\"verdict bad\">"));
    assert!(opening(&page).contains("The model has not beaten a simple rule"));

    let record: serde_json::Value = serde_json::from_str(&read(&folder, "run.json")).unwrap();
    let outputs = record["outputs"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
    let labelled: Vec<_> = outputs.filter(|name| name.ends_with(".svg") || name.ends_with(".csv")).collect();
    assert!(labelled.len() > 15);
    assert!(labelled.iter().all(|name| read(&folder, name).contains("in-sample")));
    assert!(read(&folder, "simulated.tif.aux.xml").contains("<ColorTable>"));
}

#[test]
fn hectares_in_csv_match_the_cells_in_the_scores() {
    let folder = validated(Scope::Urban, Some(eastward()), false);
    let metrics: serde_json::Value = serde_json::from_str(&read(&folder, "metrics.json")).unwrap();
    let table = read(&folder, "tables/from-to-change.csv");
    assert!(table.starts_with("\u{feff}from,to,observed 2020 (ha),simulated (ha),protocol,"));
    assert!(table.contains("\n'=林地,town,"));
    let simulated: f64 =
        table.lines().skip(1).map(|row| row.split(',').nth(3).unwrap().parse::<f64>().unwrap()).sum();
    assert!((simulated - 0.09 * metrics["demand"].as_f64().unwrap()).abs() < 1e-6);
}

#[test]
fn a_rolled_comparison_judges_every_period() {
    let (folder, options) = (tempfile::tempdir().unwrap(), Options::default());
    let mut study = study(&folder);
    let trials = [2005, 2010, 2015].map(|from| study.trial(from, from + 5, &options).unwrap());
    let evaluations = landca::compare_over(trials.into(), &[eastward()], Progress::NONE).unwrap();
    OutputFolder::new(folder.path())
        .unwrap()
        .write_comparison(&study, &options, &evaluations, Progress::NONE)
        .unwrap();

    let page = read(&folder, "report.html");
    assert!(opening(&page).starts_with("<div class=\"verdict bad\">"));
    assert!(page.contains("eastward has not clearly beaten the best null model in any of 3 periods."));
    assert!(!page.contains(SCRIPT));
    assert_eq!(read(&folder, "tables/scores.csv").lines().count(), 1 + 3 * 5);
}
