//! The tutorial, followed as it is written.

use std::io::Write;

use ndarray::Zip;

use crate::{URBAN, landca, read, succeeded};

#[test]
fn the_tutorial_takes_the_demo_city_through_three_scenarios() {
    let page = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/tutorial.md");
    let (page, folder) = (std::fs::read_to_string(page).unwrap(), tempfile::tempdir().unwrap());
    for (kind, text) in page.split("```").skip(1).step_by(2).filter_map(|block| block.split_once('\n')) {
        if let Some(file) = kind.split('"').nth(1) {
            let file = std::fs::File::options().create(true).append(true).open(folder.path().join(file));
            writeln!(file.unwrap(), "{text}").unwrap();
        }
        for line in text.lines().filter(|_| kind.trim() == "sh") {
            succeeded(landca(folder.path(), line.strip_prefix("landca ").unwrap()).output().unwrap());
        }
    }

    let map = |name: &str| read(&folder.path().join(name));
    let start = map("demo/landuse_2020.tif");
    let built_in = |results: &str, area: &str| {
        Zip::from(&map(&format!("{results}.tif")))
            .and(&start)
            .and(&map(&format!("demo/plans/{area}.tif")))
            .fold(0, |sum, &now, &then, &inside| {
                sum + usize::from(now == URBAN && then != URBAN && inside == 1.0)
            })
    };
    let urban = |results: &str| {
        map(&format!("plans/{results}simulated.tif")).iter().filter(|&&class| class == URBAN).count()
    };
    assert_eq!(["", "scenarios/green-belt/", "scenarios/bypass/"].map(urban), [23_000; 3]);
    assert!(urban("scenarios/compact/") < urban(""));
    assert_eq!(
        built_in("plans/scenarios/green-belt/simulated", "green_belt"),
        built_in("plans/steps/2024", "green_belt")
    );
    assert!(built_in("plans/simulated", "green_belt") > built_in("plans/steps/2024", "green_belt"));
    assert!(
        built_in("plans/scenarios/bypass/simulated", "corridor") > built_in("plans/simulated", "corridor")
    );
    assert!(map("plans/urban_chance.tif").iter().any(|chance| (0.3..0.7).contains(chance)));
    assert_eq!(map("again/scenarios/bypass/simulated.tif"), map("plans/scenarios/bypass/simulated.tif"));
    assert!(folder.path().join("demo/forecast/report.html").exists());
}
