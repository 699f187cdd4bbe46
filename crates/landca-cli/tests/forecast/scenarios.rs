//! The keys of a scenario, through the program.

use ndarray::Zip;

use crate::{City, URBAN, assert_says};

const FORECAST: &str = "forecast . --to 2030 --model logistic --runs 2";
const FARMLAND: f32 = 10.0;

/// The cells of the map `name` that were of class `from` and are urban.
fn taken(city: &City, name: &str, from: f32) -> f64 {
    Zip::from(&city.read("landuse_2020.tif"))
        .and(&city.read(name))
        .fold(0.0, |sum, &then, &now| sum + f64::from(then == from && now == URBAN))
}

fn moved(city: &City, scenario: usize) -> u64 {
    city.json("out/run.json")["scenarios"][scenario]["cells_moved"].as_u64().unwrap()
}

#[test]
fn rates_pace_allowed_changes_and_costs_each_do_what_they_say() {
    let city = City::new();
    city.with(
        "[scenarios.a]\ndemand.rates.farmland.urban = 0.3\n[scenarios.b]\ndemand.pace = 1.2\n\
         [scenarios.c]\nallow = [['forest', 'urban']]\n[scenarios.d]\ncosts.farmland.urban = 0.9",
    );
    for scope in ["urban", "all"] {
        city.run(&format!("{FORECAST} --scope {scope}"));
        let farmland = |folder: &str| taken(&city, &format!("out/{folder}simulated.tif"), FARMLAND);
        let gain = |folder: &str| {
            (city.count(&format!("out/{folder}realisation.tif"), URBAN)
                - city.count("landuse_2020.tif", URBAN)) as f64
        };
        let share = farmland("scenarios/a/") / farmland("");
        assert!((share - 0.3).abs() < 0.02 && gain("scenarios/a/") < gain(""), "{scope} {share}");
        let drawn = taken(&city, "out/scenarios/a/realisation.tif", FARMLAND) / farmland("");
        assert!((0.25..0.35).contains(&drawn), "{scope} {drawn}");
        assert!((gain("scenarios/b/") - 1.2 * gain("")).abs() < 2.0, "{scope}");
        assert_eq!((farmland("scenarios/c/"), gain("scenarios/c/")), (0.0, gain("")), "{scope}");
        assert!(farmland("scenarios/d/") < farmland(""), "{scope}");
    }
    assert_says(
        &city.with("[scenarios.a]\nweights.urban = 2").refuse("check ."),
        &["`weights` has no effect"],
    );
    assert_says(
        &city.with("[demand]\nrates.farmland.forest = 2").refuse("check ."),
        &["`rates` has no effect", "`farmland` to `forest`"],
    );
}

#[test]
fn a_growth_boundary_stops_only_building_unless_told_otherwise() {
    let city = City::new();
    let changes_in_west = |stops: &str| {
        city.with(&format!("[[protected]]\nfile = 'plans/districts.tif'\noutside = true\n{stops}\n[demand.2030]\nurban = 18000\nforest = 45000"));
        city.run(&format!("{FORECAST} --scope all"));
        let west = |name: &str| city.read(name).slice_move(ndarray::s![.., ..160]);
        Zip::from(&west("landuse_2020.tif")).and(&west("out/realisation.tif")).fold(
            [false; 2],
            |[built, other], &then, &now| {
                [built || (now != then && now == URBAN), other || (now != then && now != URBAN)]
            },
        )
    };
    assert_eq!(changes_in_west(""), [false, true]);
    assert_eq!(changes_in_west("stops = 'all'"), [false, false]);
    assert!(changes_in_west("stops = [['farmland', 'forest'], ['urban', 'forest']]")[0]);
}

/// A GeoJSON point at the centre of a cell of the demo city.
fn point(city: &City, (row, col): (usize, usize)) -> String {
    let raster = landca::io::Raster::open(city.path("landuse_2020.tif")).unwrap();
    let [left, width, _, top, _, height] = raster.georeference().transform();
    let crs = raster.georeference().crs().unwrap().epsg().unwrap();
    let (x, y) = (left + width * (col as f64 + 0.5), top + height * (row as f64 + 0.5));
    format!(
        r#"{{"type": "FeatureCollection", "crs": {{"type": "name", "properties": {{"name": "EPSG:{crs}"}}}},
            "features": [{{"type": "Feature", "properties": {{}}, "geometry": {{"type": "Point", "coordinates": [{x}, {y}]}}}}]}}"#
    )
}

#[test]
fn a_station_draws_growth_within_its_radius_and_one_that_does_not_says_so_first() {
    let city = City::new();
    city.run(FORECAST);
    let (start, end) = (city.read("landuse_2020.tif"), city.read("out/simulated.tif"));
    let site = end.indexed_iter().filter(|&(place, &class)| class != start[place]).nth(500).unwrap().0;
    city.write("station.geojson", &point(&city, site)).with(
        "[[scenarios.strong.incentives]]\nfile = 'station.geojson'\nfactor = 20\n\
         [[scenarios.weak.incentives]]\nfile = 'station.geojson'\nfactor = 1.1\nradius = 60\ndecay = 'exponential'",
    );
    let said = city.run(FORECAST);
    assert_says(said.lines().next().unwrap(), &["weak: This scenario does almost nothing", "wider `radius`"]);
    assert!(moved(&city, 1) > 50 && moved(&city, 2) < 5);
    let difference = city.read("out/scenarios/strong/difference.tif");
    let added: Vec<_> =
        difference.indexed_iter().filter(|(_, more)| **more == 1.0).map(|(place, _)| place).collect();
    assert_eq!(added.len() as u64, moved(&city, 1));
    assert!(
        added.iter().all(|(row, col)| 30.0
            * (row.abs_diff(site.0) as f64).hypot(col.abs_diff(site.1) as f64)
            < 1001.0)
    );
}

#[test]
fn a_planned_road_takes_the_unit_of_a_scaled_distance_or_is_refused() {
    let city = City::new();
    let road = "[[scenarios.road.drivers]]\nname = 'distance_to_roads'\nfile = 'plans/bypass.tif'\nuse = 'distance'\nextends = true\nyear = 2020";
    let mut study = landca::Study::open(city.path("study.toml")).unwrap();
    let roads = study.history.drivers().iter().find(|driver| driver.name() == "distance_to_roads").unwrap();
    let metres = roads.at(2020).unwrap().to_owned();
    let maps = city.study.split("[[drivers]]").next().unwrap();
    let mut planned = |curve: fn(f32) -> f32| {
        landca::io::write_bands(
            city.path("scaled.tif"),
            &study.georeference,
            &[("", metres.mapv(curve).view())],
        )
        .unwrap();
        city.write(
            "study.toml",
            &format!("{maps}[[drivers]]\nname = 'distance_to_roads'\nfile = 'scaled.tif'\n{road}"),
        );
        study = landca::Study::open(city.path("study.toml")).unwrap();
        let settings =
            study.outlook_settings(2030, &Default::default()).map_err(|error| error.to_string())?;
        Ok::<_, String>(settings.scenarios[1].drivers[0].at(2021).unwrap().to_owned())
    };
    let (in_metres, scaled) = (planned(|metres| metres).unwrap(), planned(|metres| metres / 9000.0).unwrap());
    assert!(
        Zip::from(&in_metres)
            .and(&scaled)
            .all(|metres, scaled| (9000.0 * scaled - metres).abs() <= 0.02 * metres + 0.01)
    );
    assert_says(&planned(|metres| (-metres / 500.0).exp()).unwrap_err(), &["does not rise evenly"]);
    assert_ne!(in_metres, metres);
}
