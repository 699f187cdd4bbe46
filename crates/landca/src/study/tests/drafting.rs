//! What `init` writes.

use super::*;
use crate::{check, init};

#[test]
fn a_draft_opens_unedited_and_is_never_overwritten() {
    let folder = Folder(tempfile::tempdir().unwrap());
    folder.grid("土地 2000.asc", "7 7 4 4 4 4 255").grid("土地 2010.asc", "7 7 7 7 4 4 255");
    folder.grid("pop_2000.asc", "1.5 2 3 4 5 9 1").grid("pop_2005.asc", "2.5 2 3 4 5 9 1");
    folder.grid("factors/rail.asc", "0 0 0 0 0 1 0").grid("flat.asc", "1.5 1.5 1.5 1.5 1.5 1.5 1.5");
    folder.write("broken.tif", "II*").grid("reserve.asc", "1 1 1 1 0 1 1");
    folder.write("out/run.json", "").grid("out/suitability.asc", "0.1 0.2 0.4 0.3 0.9 0.1 0");

    let draft = init(folder.path(""), None).unwrap();
    assert_eq!(
        (draft.years, draft.urban, draft.drivers),
        (vec![2000, 2010], 7, vec!["rail".into(), "pop".into()])
    );
    let text = std::fs::read_to_string(&draft.path).unwrap();
    assert_says(&text, &["is a guess", "nodata = [255]", "# file = \"broken.tif\"", "# values = [0]"]);
    let history = Study::open(&draft.path).unwrap().history;
    assert_eq!(history.drivers()[1].versions().count(), 2);

    assert_says(&init(folder.path(""), None).unwrap_err().to_string(), &["exists already", "another place"]);
    assert_eq!(std::fs::read_to_string(&draft.path).unwrap(), text);
}

#[test]
fn maps_need_only_share_a_folder_but_must_have_years() {
    let folder = Folder::new("1 2", "2 2");
    assert_says(
        &init(folder.path(""), None).unwrap_err().to_string(),
        &["none was found", "year in its name"],
    );
    folder.grid("dg2001coor.asc", "1 2").grid("dg2006true.asc", "2 2");
    assert_eq!(init(folder.path(""), None).unwrap().years, [2001, 2006]);
}

#[test]
fn every_sample_city_is_drafted_elsewhere_and_passes_its_check() {
    // Envigado has no urban class; its forest is what grows.
    let cities =
        [("corine-milan", 1), ("dongguan", 1), ("envigado", 1), ("ghsl-washington", 2), ("plum-island", 2)];
    for (name, urban) in cities.into_iter().chain([("wuhan-annual", 250), ("wuhan-plus", 4)]) {
        let (Some(folder), out) = (city(name), tempfile::tempdir().unwrap()) else { continue };
        let draft = init(&folder, Some(out.path())).unwrap();
        assert_eq!(draft.urban, urban, "{name}");
        assert!(check(&draft.path).problems.is_empty(), "{name}");
    }
}
