//! Maps in the forms that they are downloaded in: as a study lists them, and as `init` drafts them.

use ca_core::{NODATA, Role};
use ca_io::{Georeference, Product, write_bands};
use ndarray::array;

use super::*;
use crate::{Draft, init};

fn empty() -> Folder {
    Folder(tempfile::tempdir().unwrap())
}

/// The unedited draft, opened.
fn drafted(folder: &Folder) -> (Draft, Study) {
    let draft = init(folder.path(""), None).unwrap_or_else(|error| panic!("{error}"));
    let study = Study::open(&draft.path).unwrap();
    (draft, study)
}

/// A map's first row, in the study's codes and with -1 for nodata.
fn codes(study: &Study, year: i32) -> Vec<i64> {
    let classes = study.history.legend().classes();
    let map = study.history.map(year).unwrap();
    map.row(0).iter().map(|&index| classes.get(usize::from(index)).map_or(-1, |class| class.code)).collect()
}

#[test]
fn tiles_are_one_map_by_list_wildcard_or_draft() {
    let folder = empty();
    for (year, west, east) in [(2000, "1 2", "2 1"), (2010, "2 2", "2 3")] {
        folder.grid(&format!("lc_{year}_N12E075.asc"), west);
        folder.grid_at(&format!("lc_{year}_N12E078.asc"), east, 1200.0, 100.0);
        folder.grid(&format!("lc_a_{year}_InputQuality.asc"), "7 8");
    }
    let (_, draft) = drafted(&folder);
    let listed = BASE.replace("\"a.asc\"", "['lc_2000_N12E075.asc', 'lc_2000_N12E078.asc']");
    let listed = folder.open(&listed.replace("b.asc", "lc_2010_*")).unwrap();
    for study in [draft, listed] {
        assert_eq!([codes(&study, 2000), codes(&study, 2010)], [[1, 2, 2, 1], [2, 2, 2, 3]]);
        assert_eq!(study.inputs.len(), 5);
    }
}

#[test]
fn the_year_first_built_gives_every_map_and_is_no_driver_before_the_last() {
    for (name, values) in
        [("wsf.asc", "-1 1990 2000 2010"), ("GAIA_1985_2018.asc", "0 29 19 9"), ("gisa.asc", "0 8 18 28")]
    {
        let folder = empty();
        let (draft, study) = drafted(folder.grid(name, values));
        assert_eq!((draft.years, codes(&study, 2000)), (vec![1990, 2000, 2010], vec![0, 1, 1, 0]), "{name}");
        let text = std::fs::read_to_string(draft.path).unwrap();
        let leaky = folder.open(&format!("{text}\n[[drivers]]\nfile = '{name}'")).unwrap();
        assert!(leaky.history.drivers()[0].at(2000).is_none(), "{name}");
    }
}

#[test]
fn saltillos_year_first_built_gives_its_published_maps() {
    let Some(source) = city("../cities/wsf-saltillo") else { return };
    let folder = empty();
    std::fs::copy(source.join("first_built.tif"), folder.path("first_built.tif")).unwrap();
    let (_, study) = drafted(&folder);
    let published = Study::open(&source).unwrap();
    for year in published.history.years() {
        assert_eq!(study.history.map(year).unwrap(), published.history.map(year).unwrap());
    }
    let beside_maps = init(source, Some(&folder.path("again"))).unwrap();
    assert!(beside_maps.drivers.is_empty() && beside_maps.left_out.concat().contains("knows the future"));
}

#[test]
fn a_built_up_amount_is_urban_from_a_fifth_of_a_cell() {
    let units = [
        ("GHS_BUILT_S_E", "0 1999 2000 9000"),
        ("built_share_", "0 0.19 0.2 0.9"),
        ("built_percent_", "0 19 20 90"),
    ];
    for (name, values) in units {
        let folder = empty();
        folder
            .grid(&format!("{name}2000.asc"), &values.replace('2', "1"))
            .grid(&format!("{name}2010.asc"), values);
        let (_, study) = drafted(&folder);
        assert_eq!([codes(&study, 2000), codes(&study, 2010)], [[0, 0, 0, 1], [0, 0, 1, 1]], "{name}");
    }
}

#[test]
fn ranges_share_an_end_with_the_higher_but_may_not_overlap() {
    let folder = Folder::new("0.1 0.7 5 9 -1", "1 1 1 1 1");
    let study = |reclass: &str| {
        BASE.replace("\"a.asc\"", &format!("{{ file = 'a.asc', reclass = {{ {reclass} }} }}"))
    };
    assert_eq!(
        codes(&folder.open(&study("1 = '..0.7', 2 = '0.7..', 3 = 5")).unwrap(), 2000),
        [1, 2, 3, 2, -1]
    );
    assert_says(&folder.error(&study("1 = '..2', 2 = '1..'")), &["overlap from 1 to 2"]);
}

#[test]
fn a_band_for_each_year_is_found_by_its_name_or_the_files() {
    let place = Georeference::new(1, 3, [0.0, 30.0, 0.0, 30.0, 0.0, -30.0], None).unwrap();
    let maps = [array![[1.0, 1.0, 2.0]], array![[1.0, 2.0, 2.0]]];
    for (file, names) in
        [("a.tif", ["classification_2000", "classification_2010"]), ("lu_2000_2010.tif", ["", ""])]
    {
        let folder = empty();
        write_bands(folder.path(file), &place, &[(names[0], maps[0].view()), (names[1], maps[1].view())])
            .unwrap();
        let (_, study) = drafted(&folder);
        assert_eq!([codes(&study, 2000), codes(&study, 2010)], [[1, 1, 2], [1, 2, 2]], "{file}");
    }
}

#[test]
fn a_products_legend_is_recognised_by_name_or_by_codes_but_not_by_chance() {
    let cases = [
        ("CLCD_v01_", "1 1 5 8", "1 2 5 8", Some(Product::Clcd), 8),
        ("map_", "11 22 41 82 82", "11 22 41 82 22", Some(Product::Nlcd), 22),
        ("map_", "10 20 50 80", "10 10 50 80", None, 10),
        ("clc_", "1 2 3 4", "1 1 3 4", None, 1),
    ];
    for (name, first, second, legend, urban) in cases {
        let folder = empty();
        let (draft, study) =
            drafted(folder.grid(&format!("{name}2000.asc"), first).grid(&format!("{name}2010.asc"), second));
        assert_eq!((draft.legend, draft.urban), (legend, urban), "{first}");
        assert_eq!(study.history.legend().classes_of(Role::Water).is_empty(), legend.is_none());
    }
}

#[test]
fn a_named_legend_has_the_classes_that_occur_and_can_be_amended() {
    let maps =
        "legend = 'nlcd'\nmaps = { 2000 = 'a.asc', 2010 = 'b.asc' }\nclasses = { 21 = { role = 'open' } }";
    let study = Folder::new("0 11 21 82", "0 11 21 23").open(maps).unwrap();
    let classes = study.history.legend().classes().iter().map(|class| (class.name.as_str(), class.role));
    let expected = [
        ("open water", Role::Water),
        ("developed open space", Role::Open),
        ("developed medium intensity", Role::Urban),
        ("cultivated crops", Role::Open),
    ];
    assert_eq!(Vec::from_iter(classes), expected);
    assert_eq!(study.history.map(2000).unwrap(), array![[NODATA, 0, 1, 3]]);
}

#[test]
fn a_maps_own_names_give_the_roles() {
    let folder = empty();
    let names =
        "<Category/><Category>Non-urban</Category><Category>Lakes</Category><Category>Built-up</Category>";
    let aux = format!(
        "<PAMDataset><PAMRasterBand band='1'><CategoryNames>{names}</CategoryNames></PAMRasterBand></PAMDataset>"
    );
    folder.grid("2000.asc", "1 1 1 2 3").grid("2010.asc", "2 2 3 2 3").write("2000.asc.aux.xml", aux);
    let (_, study) = drafted(&folder);
    let classes = study.history.legend().classes().iter().map(|class| (class.name.as_str(), class.role));
    assert_eq!(
        Vec::from_iter(classes),
        [("Non-urban", Role::Open), ("Lakes", Role::Water), ("Built-up", Role::Urban)]
    );
}

#[test]
fn urban_cells_on_nodata_are_drafted_with_a_background() {
    let folder = empty();
    let (_, study) = drafted(folder.grid("urban_2000.asc", "1 -1 -1").grid("urban_2010.asc", "1 1 -1"));
    assert_eq!(codes(&study, 2010), [1, 1, 0]);
}

#[test]
fn a_draft_leaves_terrain_undated_and_accounts_for_every_file() {
    let folder = empty();
    folder.grid("lu_2000.asc", "1 1 1 2").grid("lu_2010.asc", "1 2 1 2").grid("dem_2016.asc", "1.5 7 3 4");
    folder
        .write("rain.nc", "CDF")
        .write("people.csv", "district,2000\na,1")
        .write("shops.csv", "x,y\n1050,1050");
    let (draft, study) = drafted(&folder);
    assert_eq!(draft.drivers, ["dem", "shops"]);
    assert!(study.history.drivers()[0].at(2000).is_some());
    assert_says(&draft.left_out.concat(), &["rain.nc", "people.csv"]);
}

#[test]
fn a_background_of_nodata_counts_as_nothing_in_shares_densities_and_masks() {
    let folder = Folder::new("1 1", "1 2");
    folder.grid_at("f.asc", "1 -1 1 1/-1 -1 1 -1", 1000.0, 50.0);
    for keys in ["values = 1", "use = 'density';radius = 10", ""] {
        let study = folder.open(&with_driver(&format!("file = 'f.asc';{keys}"))).unwrap();
        assert_eq!(driver_in(&study, 2000), array![[0.25, 0.75]], "{keys}");
    }
    assert_eq!(codes(&folder.open(&format!("boundary = 'f.asc'{BASE}")).unwrap(), 2000), [-1, 1]);
}

#[test]
fn codes_that_differ_by_a_zero_stay_apart_in_maps_joins_and_categories() {
    let folder = Folder::new("1 1", "1 1");
    folder.strips("p.geojson", &[(1000, 1100, "0201"), (1100, 1200, "201")]);
    let map = "{ file = 'p.geojson', field = 'kind', reclass = { 3 = '0201', 2 = '201' } }";
    assert_eq!(codes(&folder.open(&BASE.replace("\"b.asc\"", map)).unwrap(), 2010), [3, 2]);
    let driver = |keys: &str| {
        driver_in(
            &folder.open(&with_driver(&format!("file = 'p.geojson';field = 'kind';{keys}"))).unwrap(),
            2000,
        )
    };
    folder.write("t.csv", b"kind,name,2000\n201,\xbd\xad,9\n0201,\xb0\xb6,4");
    assert_eq!(driver("table = 't.csv';encoding = 'GBK'"), array![[4.0, 9.0]]);
    assert_ne!(driver("use = 'category'")[(0, 0)], 201.0);
}

#[test]
fn heights_in_feet_give_the_slope_of_their_metres() {
    let folder = Folder::new("1 1 1/1 1 1/1 1 1", "1 1 1/1 2 1/1 1 1");
    let prj = r#"LOCAL_CS["a",UNIT["Meter",1.0]],VERTCS["b",UNIT["Foot",0.3048]]"#;
    folder.grid("dem.asc", "0 100 200/0 100 200/0 100 200").write("dem.prj", prj);
    let study = folder.open(&with_driver("file = 'dem.asc';use = 'slope'")).unwrap();
    assert!((driver_in(&study, 2000)[(1, 1)] - 0.3048_f32.atan().to_degrees()).abs() < 1e-3);
}

#[test]
fn a_drafted_percentage_drops_every_marker_in_every_map() {
    let folder = empty();
    folder.grid("built_percent_2000.asc", "0 10 90 255 0 -1");
    folder.grid("built_percent_2010.asc", "0 20 90 200 254 -1");
    let (_, study) = drafted(&folder);
    assert_eq!([codes(&study, 2000), codes(&study, 2010)], [[0, 0, 1, -1, 0, -1], [0, 1, 1, -1, -1, -1]]);
}

#[test]
fn ghsls_projected_epochs_are_not_drafted() {
    let folder = empty();
    for year in [2015, 2020, 2025, 2030] {
        folder.grid(&format!("GHS_BUILT_S_E{year}_GLOBE_R2023A.asc"), &format!("0 9000 {}", year - 20));
    }
    let (draft, _) = drafted(&folder);
    assert_eq!((draft.years, draft.drivers.len()), (vec![2015, 2020], 0));
    assert_says(&draft.left_out.concat(), &["E2025", "E2030", "projections"]);
}

#[test]
fn a_products_companion_layers_are_not_its_maps() {
    let nlcd = empty();
    let wsf = empty();
    let fraction = empty();
    for (year, cover) in [(2001, "22 41 81 11"), (2011, "22 22 81 11")] {
        nlcd.grid(&format!("nlcd_{year}_land_cover.asc"), cover);
        nlcd.grid(&format!("nlcd_{year}_impervious_descriptor.asc"), "24 0 20 21");
        wsf.grid(&format!("IDC_Score_{year}.asc"), "1 2 3 6");
        fraction.grid(&format!("Annual_NLCD_FctImp_{year}.asc"), &format!("0 {} 55 90", year - 1990));
    }
    let (draft, study) = drafted(&nlcd);
    assert_eq!(codes(&study, 2011), [22, 22, 81, 11]);
    assert_says(&draft.left_out.concat(), &["2001_impervious", "2011_impervious"]);
    assert_eq!(codes(&drafted(wsf.grid("WSFevolution.asc", "0 1990 2000 2010")).1, 2000), [0, 1, 1, 0]);
    assert_eq!(codes(&drafted(&fraction).1, 2011), [0, 1, 1, 1]);
}

#[test]
fn a_tile_that_the_earliest_map_lacks_is_warned_of() {
    for (missing, is_warned) in [(None, false), (Some(1), true), (Some(2), true)] {
        let folder = empty();
        for tile in 0..3 {
            let west = 1000.0 + 200.0 * f64::from(tile);
            folder.grid_at(&format!("lc_2010_{tile}.asc"), "2 2", west, 100.0);
            if missing != Some(tile) {
                folder.grid_at(&format!("lc_2000_{tile}.asc"), "1 2", west, 100.0);
            }
        }
        let (draft, study) = drafted(&folder);
        for warnings in [draft.warnings, study.warnings] {
            assert_eq!(warnings.concat().contains("33% of it is left out"), is_warned, "{warnings:?}");
        }
    }
}
