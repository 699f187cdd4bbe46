//! Drivers, as read and as derived.

use ca_core::DriverKind;
use ndarray::array;

use super::*;
use crate::study::section::Section;
use crate::study::source::Source;

fn row_of_four() -> Folder {
    Folder::new("2 1 1 1", "2 2 1 1")
}

fn derived(cells: &str, keys: &str) -> Array2<f32> {
    driver_in(
        &row_of_four().grid("d.asc", cells).open(&with_driver(&format!("file = 'd.asc';{keys}"))).unwrap(),
        2000,
    )
}

#[test]
fn each_use_gives_its_layer() {
    assert_eq!(derived("0 7 0 -1", "use = 'distance'"), array![[100.0, 0.0, 100.0, 200.0]]);
    assert_eq!(
        derived("5 7 7 7", "use = 'distance'; values = 5; bin = 200"),
        array![[0.0, 0.0, 200.0, 200.0]]
    );
    assert_eq!(derived("1 -1 -1 -1", "use = 'density'; radius = 100"), array![[0.5, 1.0 / 3.0, 0.0, 0.0]]);
    assert_eq!(derived("0 100 200 300", "use = 'slope'"), array![[45.0; 4]]);
    assert_eq!(derived("0 100 200 300", "use = 'Aspect'"), array![[270.0; 4]]);
    assert_eq!(derived("4 5 6 -1", "values = [5, 6]"), array![[0.0, 1.0, 1.0, 0.0]]);
    assert_eq!(derived("4 5 6 -1", "nodata = 5"), array![[4.0, -1.0, 6.0, -1.0]]);
}

#[test]
fn a_hole_stays_in_the_driver_and_is_counted_over_mapped_cells() {
    let folder = Folder::new("2 1 1 -1", "2 2 1 -1");
    let study = folder.grid("d.asc", "1 -1 3 -1").open(&with_driver("file = 'd.asc'")).unwrap();
    assert_eq!((driver_in(&study, 2000)[(0, 1)], study.history.map(2000).unwrap()[(0, 1)]), (-1.0, 0));
    assert_says(&study.adjustments.concat(), &["Driver `d` (d.asc) has no value in 1 mapped cells (33.3%)"]);
}

#[test]
fn a_shifted_quantity_is_interpolated_but_a_category_is_not() {
    let folder = row_of_four();
    folder.grid_at("d.asc", "0 40 80 40 0", 975.0, 100.0);
    let study = folder.open(&with_driver("file = 'd.asc'")).unwrap();
    assert_eq!(driver_in(&study, 2000), array![[10.0, 50.0, 70.0, 30.0]]);
    assert_says(
        &study.adjustments.concat(),
        &["d.asc", "corner at (975, 1100), not (1000, 1100)", "bilinear"],
    );
    let study = folder.open(&with_driver("file = 'd.asc'; use = 'category'")).unwrap();
    assert_eq!(driver_in(&study, 2000), array![[0.0, 40.0, 80.0, 40.0]]);
    assert_eq!(study.history.drivers()[0].kind(), DriverKind::Category);
}

#[test]
fn long_codes_and_names_stay_apart_as_categories() {
    let codes = derived("420100001 420100002 420100001 5", "use = 'category'");
    assert!(codes[(0, 0)] != codes[(0, 1)] && codes[(0, 0)] == codes[(0, 2)] && codes[(0, 3)] == 5.0);
    let folder = row_of_four();
    folder.strips("soil.geojson", &[(1000, 1200, "clay"), (1200, 1400, "sand")]);
    let names = driver_in(
        &folder.open(&with_driver("file = 'soil.geojson'; field = 'kind'; use = 'category'")).unwrap(),
        2000,
    );
    assert!(names[(0, 0)] == names[(0, 1)] && names[(0, 1)] != names[(0, 2)]);
}

#[test]
fn a_layer_that_barely_overlaps_is_refused() {
    let folder = Folder::new("2 1 1 1 1", "2 2 1 1 1");
    let study = with_driver("file = 'd.asc'");
    assert_says(&folder.grid_at("d.asc", "1 2", 1400.0, 100.0).error(&study), &["d.asc overlaps only 20.0%"]);
    assert_says(
        &folder.grid_at("d.asc", "1 2", 9000.0, 100.0).error(&study),
        &["does not overlap", "x 9000.00"],
    );
}

#[test]
fn a_raster_of_distances_is_not_taken_for_features() {
    let study = with_driver("file = 'd.asc'; use = 'distance'");
    assert_says(&row_of_four().grid("d.asc", "5 6 7 8").error(&study), &["holds distances already"]);
    assert_says(&row_of_four().grid("d.asc", "0 0 0 0").error(&study), &["has no feature"]);
}

#[test]
fn a_version_holds_from_its_year_and_may_have_its_own_filter() {
    let folder = row_of_four();
    folder.strips("roads.geojson", &[(1000, 1100, "old"), (1300, 1400, "new")]);
    let files =
        "files = { 2000 = { file = 'roads.geojson', where = { kind = 'old' } }, 2008 = 'roads.geojson' }";
    let study = folder.open(&with_driver(&format!("use = 'distance';{files}"))).unwrap();
    assert!(study.history.drivers()[0].at(1999).is_none());
    assert_eq!(driver_in(&study, 2007), array![[0.0, 100.0, 200.0, 300.0]]);
    assert_eq!(driver_in(&study, 2008), array![[0.0, 100.0, 100.0, 0.0]]);
}

#[test]
fn a_driver_made_from_a_later_map_is_unknown_before_it() {
    for year in ["", "year = 2000"] {
        let keys = format!("file = './b.asc'; use = 'distance'; values = 2; {year}");
        let history = row_of_four().open(&with_driver(&keys)).unwrap().history;
        assert_eq!((history.until(2009).drivers().len(), history.until(2010).drivers().len()), (0, 1));
    }
}

#[test]
fn figures_are_joined_to_districts_year_by_year() {
    let folder = Folder::new("2 1 1 1 1", "2 2 1 1 1");
    folder.grid("zones.asc", "420100001 -1 -1 -1 420100002");
    folder.write("people.csv", "id,2000,2010\n420100001,10,30\n420100002,20,\n");
    let keys = "file = 'zones.asc'; table = 'people.csv'; key = 'id'";
    let study = folder.open(&with_driver(keys)).unwrap();
    assert_eq!(driver_in(&study, 2009), array![[10.0, -1.0, -1.0, -1.0, 20.0]]);
    assert_says(&study.adjustments.concat(), &["no figure for 2010", "420100002"]);
    assert!(study.inputs.iter().any(|input| input.path == "people.csv"));
    // One cell from 10 and three from 20 give weights of 1 and 1/9.
    let smooth = folder.open(&with_driver(&format!("{keys}; interpolate = true"))).unwrap();
    assert_eq!(driver_in(&smooth, 2009), array![[10.0, 11.0, 15.0, 19.0, 20.0]]);
}

#[test]
fn totals_among_the_figures_of_districts_are_passed_over() {
    let folder = row_of_four();
    folder.strips("z.geojson", &[(1000, 1200, "west"), (1200, 1400, "All")]);
    folder.write("n.csv", "kind,year,n\nwest,2000,1\nwest,Sum,1\nAll,2000,2\nTOTAL,,3\nTotal,2010,100%\n");
    let study =
        folder.open(&with_driver("file = 'z.geojson'; field = 'kind'; table = 'n.csv'; column = 'n'"));
    assert_eq!(driver_in(&study.unwrap(), 2010), array![[1.0, 1.0, 2.0, 2.0]]);
}

#[test]
fn zones_can_be_read_after_the_study_is_open() {
    let folder = row_of_four();
    folder.strips("z.geojson", &[(1000, 1100, "10"), (1100, 1200, "9"), (1200, 1300, "east")]);
    let mut study = folder.open(BASE).unwrap();
    let table = toml::toml! { file = "z.geojson" field = "kind" };
    let mut layers = study.layers();
    let zones = layers.zones(&Source::parse(&Section { name: "zones".to_owned(), table }).unwrap()).unwrap();
    assert_eq!((zones.labels.join(" "), zones.cells), ("9 10 east".to_owned(), array![[1, 0, 2, u16::MAX]]));
    let record = layers.record;
    study.absorb(record).unwrap();
    assert_eq!(study.inputs.last().unwrap().path, "z.geojson");
}

#[test]
fn each_bad_key_is_named_with_its_value() {
    let folder = row_of_four();
    folder.grid("d.asc", "1 2 3 4");
    for (keys, expected) in [
        ("bnad = 1", "unknown key `bnad`; did you mean `band`?"),
        ("band = 2", "has no band 2"),
        ("use = 'dist'", "`use` is \"dist\", but must be one of"),
        ("use = 'density'; radius = nan", "`radius` is nan"),
        ("radius = 5", "applies only with `use = \"density\"`"),
        ("year = 20100", "`year` is 20100"),
        ("crs = 'EPSG:0'", "`crs` is \"EPSG:0\""),
        ("field = 'x'", "which is a raster"),
        ("use = 'category'; resample = 'average'", "blends codes"),
    ] {
        assert_says(
            &folder.error(&with_driver(&format!("file = 'd.asc';{keys}"))),
            &["driver `d`", expected],
        );
    }
}
