//! What `check` finds.

use super::*;
use crate::{Checkup, check};

fn warnings(checkup: &Checkup) -> Vec<String> {
    checkup.warnings.iter().map(ToString::to_string).collect()
}

/// With a model that needs no change to learn from.
fn checked_constant(folder: &Folder, study: &str) -> Checkup {
    checked(folder, &format!("model = 'constant'\n{study}"))
}

fn checked(folder: &Folder, study: &str) -> Checkup {
    check(folder.write("study.toml", study).path("study.toml"))
}

/// A grid of 30 by 30 cells.
fn square(cell: impl Fn(usize, usize) -> usize) -> String {
    let row = |row| Vec::from_iter((0..30).map(|col| cell(row, col).to_string())).join(" ");
    Vec::from_iter((0..30).map(row)).join("/")
}

#[test]
fn every_problem_is_listed_at_once() {
    let folder = Folder::new("1 2 9", "1 8 8");
    folder.grid("Slope.asc", "1 2 3").write("cut.tif", "II*\0\x08");
    let drivers =
        "[[drivers]]\nfile = 'slope1.asc'\n[[drivers]]\nfile = 'cut.tif'\n[[drivers]]\nfiel = 'x.tif'";
    let problems = checked(&folder, &format!("titel = ''{BASE}{drivers}")).problems;
    let expected =
        ["`title`?", "`file`?", "code 9", "code 8", "its folder has Slope.asc", "cut.tif is damaged"];
    assert_eq!(problems.len(), expected.len());
    problems.iter().zip(expected).for_each(|(problem, part)| assert_says(&problem.to_string(), &[part]));
}

#[test]
fn a_missing_first_map_does_not_hide_the_other_problems() {
    let problems = checked(&Folder::new("1", "7"), &BASE.replace("a.asc", "gone.asc")).problems;
    assert_says(&StudyError::Several(problems).to_string(), &["2 problems", "gone.asc", "code 7"]);
}

#[test]
fn a_study_needs_change_and_for_urban_scope_an_urban_class() {
    assert_says(
        &checked(&Folder::new("1 2", "1 2"), BASE).problems[0].to_string(),
        &["no change to learn from"],
    );
    let folder = Folder::new("1 2", "2 2");
    let rural = BASE.replace("\"urban\"", "\"open\"");
    assert_says(&checked(&folder, &rural).problems[0].to_string(), &["no class is urban"]);
    assert!(checked_constant(&folder, &format!("{rural}[simulation]\nscope = 'all'")).problems.is_empty());
}

#[test]
fn change_is_counted_and_noise_pointed_out() {
    let folder = Folder::new("1 1 2 3 -1", "2 3 1 3 1");
    let checkup = checked_constant(
        folder.grid("c.asc", "1 1 2 3 1"),
        &BASE.replace("[classes]", "2020 = 'c.asc'\n[classes]"),
    );
    let change = checkup.changes[0];
    assert_eq!((change.cells, change.changed, change.urban_gained, change.urban_lost), (4, 3, 1, 1));
    assert_says(
        &warnings(&checkup).concat(),
        &["Urban land is lost", "100% of the cells that change from 2000 to 2010"],
    );
}

#[test]
fn useless_and_leaking_drivers_are_pointed_out_and_honest_ones_are_not() {
    let grows = |row: usize, col: usize| (row * 7 + col * col).is_multiple_of(11);
    let later = square(|row, col| if col == 0 || grows(row, col) { 2 } else { 1 + 2 * (row / 29) });
    let folder = Folder::new(&square(|row, col| if col == 0 { 2 } else { 1 + 2 * (row / 29) }), &later);
    folder
        .grid("honest.asc", &square(|row, col| row * col))
        .grid("twin.asc", &square(|row, col| 5 + 3 * row * col));
    folder.grid("flat.asc", &square(|_, _| 4)).grid("copy.asc", &later);
    folder.grid("untagged.asc", &square(|row, _| if row == 0 { 65_535 } else { row }));
    let names = ["honest", "twin", "flat", "copy", "untagged"];
    let study = BASE.to_owned() + &names.map(|name| format!("[[drivers]]\nfile = '{name}.asc'\n")).concat();
    let expected =
        ["`twin` says the same as `honest`", "`flat` is 4 ", "`copy` predicts", "add `nodata = 65535`"];
    let checkup = checked(&folder, &study);
    let warnings = warnings(&checkup);
    let drivers = checkup.drivers;
    assert_eq!((drivers[0].min, drivers[0].mean, drivers[0].max), (0.0, 14.5 * 14.5, 29.0 * 29.0));
    assert_eq!(warnings.len(), expected.len(), "{warnings:?}");
    warnings.iter().zip(expected).for_each(|(warning, part)| assert_says(warning, &[part]));
    let dated = self::warnings(&checked(&folder, &study.replace("'copy.asc'", "'copy.asc'\nyear = 2010")));
    assert_eq!(dated.len(), 4);
    assert_says(&dated[3], &["`copy` is first known in 2010", "dropped from every fit"]);
}

#[test]
fn a_class_that_jumps_or_a_gap_is_pointed_out_with_its_map() {
    let land = |town: usize, odd: usize| {
        square(move |row, col| match (row, col) {
            _ if col < town => 2,
            (29, _) => 3,
            (..8, 15..) if odd > 0 => odd,
            _ => 1,
        })
    };
    let study = BASE.replace("[classes]", "2020 = 'c.asc'\n[classes]");
    let doubts = |odd| {
        let folder = Folder::new(&land(2, 0), &land(7, odd));
        warnings(&checked_constant(folder.grid("c.asc", &land(12, 0)), &format!("nodata = 9{study}")))
            .concat()
    };
    assert_eq!(doubts(0), "");
    assert_says(
        &doubts(3),
        &["Class 3 (`forest`) jumps from 28 cells in 2000 to 143 in 2010", "map of 2010"],
    );
    assert_eq!(doubts(3).matches("jumps").count(), 1);
    assert_says(&doubts(9), &["The map of 2010 has no data in 120 cells"]);
}
