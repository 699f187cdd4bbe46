//! The study file's text, its classes and its maps.

use ca_core::NODATA;
use ndarray::array;

use super::*;

#[test]
fn classes_may_come_and_go_between_dates() {
    let study = Folder::new("1 1 2 2", "1 1 3 3").open(BASE).unwrap();
    assert_eq!(study.history.map(2000).unwrap(), array![[0, 0, 1, 1]]);
    assert_eq!(study.history.map(2010).unwrap(), array![[0, 0, 2, 2]]);
}

#[test]
fn an_unlisted_code_comes_with_its_count_and_the_line_to_add() {
    let folder = Folder::new("1 2 9 9", "1 2 2 2");
    assert_says(&folder.error(BASE), &["2 cells of a.asc have code 9", "`9 = \"name\"`"]);
    let study = folder.open(&format!("nodata = 9{BASE}")).unwrap();
    assert_eq!(study.history.map(2000).unwrap(), array![[0, 1, NODATA, NODATA]]);
    assert_says(&folder.error(&format!("nodata = [9, 1]{BASE}")), &["1 is both `nodata` and a class"]);
}

#[test]
fn a_class_tagged_as_nodata_is_kept_unless_the_study_says_otherwise() {
    let folder = Folder::new("-1 -1 2", "-1 2 2");
    let study = format!("{BASE}-1 = 'open'");
    let kept = folder.open(&study).unwrap();
    assert_says(&kept.adjustments.concat(), &["`open`, so its 2 cells were kept"]);
    assert_eq!(kept.history.map(2000).unwrap(), array![[0, 0, 2]]);
    let told = study.replace("\"a.asc\"", "{ file = 'a.asc', nodata = -1 }");
    for dropped in [told, study.replace("'open'", "'No data'")] {
        assert_eq!(folder.open(&dropped).unwrap().history.map(2000).unwrap(), array![[NODATA, NODATA, 2]]);
    }
}

#[test]
fn fractions_are_not_classes_but_whole_floats_are() {
    assert_says(
        &Folder::new("0.12 0.57 1.5", "1 2 2").error(BASE),
        &["a.asc", "0.12", "not a map of classes"],
    );
    assert_eq!(Folder::new("1.0 2.0", "2 2").open(BASE).unwrap().history.map(2000).unwrap(), array![[0, 1]]);
    let many: Vec<_> = (0..256).map(|code| code.to_string()).collect();
    assert_says(&Folder::new(&many.join(" "), "1").error(BASE), &["more than 255 different values"]);
}

#[test]
fn a_file_from_windows_is_the_same_study() {
    let folder = Folder::new("1 1 2", "1 2 2");
    folder.grid("new 地图/2010.asc", "1 2 2");
    let clean = folder.open(BASE).unwrap();
    let typed = BASE.replace("b.asc", "new 地图\\2010.asc").replace('\n', "\r\n");
    let utf16: Vec<_> = format!("\u{feff}{typed}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{typed}").into_bytes(), utf16] {
        let study = Study::open(folder.write("win.toml", bytes).path("win.toml")).unwrap();
        assert_eq!(study.history.map(2010).unwrap(), clean.history.map(2010).unwrap());
        assert_eq!(study.inputs[1].path, "new 地图/2010.asc");
    }
    let gbk = Study::open(folder.write("gbk.toml", b"title = '\xce\xe4\xba\xba'").path("gbk.toml"));
    assert_says(&gbk.unwrap_err().to_string(), &["gbk.toml is not UTF-8"]);
}

#[test]
fn a_later_version_of_the_format_is_refused() {
    assert_says(
        &Folder::new("1", "2").error(&format!("version = 2{BASE}")),
        &["`version` is 2", "newer landca"],
    );
}

#[test]
fn settings_pass_through_and_sidecars_are_summed() {
    let folder = Folder::new("1 2", "2 2");
    let study = folder.write("a.prj", "abc").open(&format!("{BASE}[model]\nanything = 1")).unwrap();
    assert_eq!(study.settings, toml::toml! { model = { anything = 1 } });
    assert_eq!(
        Vec::from_iter(study.inputs.iter().map(|input| &input.path)),
        ["a.asc", "a.prj", "b.asc", "study.toml"]
    );
    assert_eq!(study.inputs[1].sha256, "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

#[test]
fn a_finer_map_gives_its_majority_and_a_shifted_one_its_nearest() {
    let folder = Folder::new("1 1", "1 1");
    let study = folder.grid_at("b.asc", "2 2 1 3/2 1 3 3", 1000.0, 50.0).open(BASE).unwrap();
    assert_eq!(study.history.map(2010).unwrap(), array![[1, 2]]);
    assert_says(
        &study.adjustments.concat(),
        &["(b.asc) has cells of 50 by 50, not 100 by 100", "(majority)"],
    );
    let study = folder.grid_at("b.asc", "2 3", 1060.0, 100.0).open(BASE).unwrap();
    assert_eq!(study.history.map(2010).unwrap(), array![[NODATA, 1]]);
}

#[test]
fn each_date_is_reclassified_by_its_own_table() {
    let study = BASE.replace("\"b.asc\"", "{ file = 'b.asc', reclass = { 1 = [2, 12], 2 = 1 } }");
    let study = Folder::new("1 1 2 3", "2 12 1 3").open(&study).unwrap();
    assert_eq!(study.history.map(2010).unwrap(), study.history.map(2000).unwrap());
}

#[test]
fn polygons_become_a_map_by_code_name_or_table() {
    let folder = Folder::new("1", "1 1 1 1");
    folder.strips("lu.geojson", &[(1000, 1100, "3"), (1100, 1200, "town"), (1300, 1400, "水田")]);
    let study =
        BASE.replace("\"a.asc\"", "{ file = 'lu.geojson', field = 'kind', reclass = { 1 = ['水田'] } }");
    assert_says(&folder.error(&study), &["`cell_size = 30`"]);
    let study = folder.open(&format!("cell_size = 100{study}")).unwrap();
    assert_eq!(study.history.map(2000).unwrap(), array![[2, 1, NODATA, 0]]);
}

#[test]
fn a_boundary_hides_what_is_outside_and_may_crop_the_grid() {
    let folder = Folder::new("9 1 2 9", "9 2 2 9");
    folder.strips("city.geojson", &[(1100, 1300, "")]);
    let masked = folder.open(&format!("boundary = 'city.geojson'{BASE}")).unwrap();
    assert_eq!(masked.history.map(2000).unwrap(), array![[NODATA, 0, 1, NODATA]]);
    let cropped = folder.open(&format!("boundary = {{ file = 'city.geojson', crop = true }}{BASE}")).unwrap();
    assert_eq!(cropped.history.map(2000).unwrap(), array![[0, 1]]);
    assert_eq!(cropped.georeference.transform()[0], 1100.0);
}

#[test]
fn protected_cells_are_values_of_a_raster_or_features() {
    let folder = Folder::new("1 1 2", "1 2 2");
    folder
        .grid("free.asc", "0 1 -1")
        .strips("parks.geojson", &[(1000, 1100, "golf"), (1100, 1200, "reserve")]);
    let tables = "[[protected]]\nfile = 'free.asc'\nvalues = [0, -1]\nfrom = 2005\n\
                  [[protected]]\nfile = 'parks.geojson'\nwhere = { kind = 'reserve' }";
    let protected = folder.open(&format!("{BASE}{tables}")).unwrap().protected;
    assert_eq!((protected[0].name.as_str(), protected[0].from), ("free", Some(2005)));
    assert_eq!(
        (&protected[0].cells, &protected[1].cells),
        (&array![[true, false, true]], &array![[false, true, false]])
    );
}

#[test]
fn a_later_map_neither_protects_nor_bounds_earlier_dates() {
    let folder = Folder::new("1 1 2", "1 2 2");
    let from = |file| {
        folder.open(&format!("{BASE}[[protected]]\nfile = '{file}'\nvalues = 1")).unwrap().protected[0].from
    };
    assert_eq!((from("a.asc"), from("b.asc")), (None, Some(2011)));
    assert_says(
        &folder.error(&format!("boundary = 'b.asc'{BASE}")),
        &["map of 2010 would shape earlier dates"],
    );
}

#[test]
fn the_sample_cities_have_their_published_class_totals() {
    let totals: [(_, _, &[u64]); 4] = [
        ("dongguan", 2006, &[80_016, 54_230, 43_599, 42_433, 28_653]),
        ("envigado", 2014, &[34_913, 54_882]),
        ("plum-island", 1999, &[45_377, 43_455, 24_731]),
        ("wuhan-plus", 2003, &[12_742, 169_912, 3_005_564, 362_518, 132_649, 1_506_974, 135_893]),
    ];
    for (folder, year, expected) in
        totals.into_iter().filter_map(|(name, year, cells)| Some((city(name)?, year, cells)))
    {
        let history = Study::open(folder).unwrap().history;
        assert_eq!(ca_core::class_totals(history.map(year).unwrap(), history.legend()), expected);
    }
}
