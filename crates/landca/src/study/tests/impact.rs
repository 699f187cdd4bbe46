//! Exposure layers, and amounts a hectare.

use super::{BASE, Folder, assert_says};

#[test]
fn pools_are_summed_and_a_class_with_no_amount_is_named() {
    let study = BASE
        .replace(
            "\"farm\"",
            "{ name = 'farm', carbon = { above = 2, soil = 40.5 }, per_hectare = { bees = -3 } }",
        )
        .replace("\"forest\"", "{ name = 'forest', carbon = '200' }");
    let study = Folder::new("1 2 3", "2 2 3").open(&study).unwrap();
    let found = Vec::from_iter(study.values.iter().map(|own| (own.name.as_str(), &own.per_hectare[..])));
    assert_eq!(found, [("carbon", &[42.5, 0.0, 200.0][..]), ("bees", &[-3.0, 0.0, 0.0])]);
    assert_says(
        &study.warnings.concat(),
        &["`carbon` is not given for `town`,", "`bees` is not given for `town`, `forest`"],
    );
}

#[test]
fn wrong_amounts_and_layers_are_refused_with_a_remedy() {
    let folder = Folder::new("1 2 3", "2 2 3");
    folder.strips("flood.geojson", &[(1000, 1100, "river"), (1200, 1300, "sea")]);
    for (keys, words) in [
        ("carbon = -1", "`carbon` is -1, but must be tonnes a hectare"),
        ("carbon = nan", "`carbon` is nan"),
        ("carbon = { soils = 1 }", "did you mean `soil`"),
        ("per_hectare = 4", "must be a table"),
        ("per_hectare = { bees = 'many' }", "`bees` is \"many\""),
        ("per_hectare = { Carbon = 1 }", "a key of its own"),
    ] {
        assert_says(&folder.error(&BASE.replace("\"farm\"", &format!("{{ {keys} }}"))), &["class 1", words]);
    }
    let layer = "[[exposure]]\nfile = 'flood.geojson'\n";
    assert_says(&folder.error(&format!("{BASE}{layer}{layer}")), &["two exposure layers are called `flood`"]);
    assert_says(&folder.error(&format!("{BASE}{layer}field = 'kind'")), &["list its `values`"]);
    assert_says(&folder.error(&format!("{BASE}{}", layer.repeat(21))), &["keep up to 20"]);
    let study = folder.open(&format!("{BASE}{layer}where = {{ kind = 'sea' }}")).unwrap();
    assert_eq!(study.exposure[0].cells, ndarray::array![[false, false, true]]);
}
