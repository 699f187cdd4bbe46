//! The files that a planner hands on, opened by other programs and counted again from the GeoTIFFs.

use std::process::Command;

use calamine::{Data, Reader, Xlsx};
use landca::io::{Attribute, Georeference, Raster, Vector, write_polygons};
use ndarray::{Array2, Zip};

use crate::plan::{CARBON, FARMLAND, Plan, URBAN, WEST};

const HECTARES_A_CELL: f64 = 0.09;

/// The figure in `column` of the one row of `table` that has all the `keys`.
#[track_caller]
fn figure(plan: &Plan, table: &str, keys: &[(&str, &str)], column: &str) -> f64 {
    let rows =
        plan.table(table).into_iter().filter(|row| keys.iter().all(|(key, value)| row[*key] == *value));
    let [row] = &Vec::from_iter(rows)[..] else { panic!("{table} has not one row with {keys:?}") };
    row[column].parse().unwrap()
}

#[track_caller]
fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn exposure_districts_and_carbon_are_those_of_the_maps_at_every_date_of_demand() {
    let plan = Plan::new(2);
    let start = plan.raster("landuse_2020.tif");
    let districts = plan.raster("plans/districts.tif");
    let flood = plan.raster("plans/corridor.tif");
    let hectares = |cells: Array2<bool>| HECTARES_A_CELL * cells.iter().filter(|&&own| own).count() as f64;
    let tonnes =
        |map: &Array2<f32>| CARBON.iter().map(|&(code, own)| own * hectares(map.mapv(|c| c == code))).sum();
    let years = Vec::from_iter(plan.table("carbon").into_iter().take(3).map(|row| row["year"].clone()));
    assert_eq!(years, ["2020", "2024", "2030"]);

    for (scenario, folder, year) in [("baseline", "out", "2024"), ("bypass", "out/scenarios/bypass", "2030")]
    {
        let map = plan.raster(&format!("{folder}/steps/{year}.tif"));
        let usual = plan.raster(&format!("out/steps/{year}.tif"));
        let get = |table, more: &[(&str, &str)], column| {
            figure(&plan, table, &[&[("scenario", scenario), ("year", year)], more].concat(), column)
        };
        assert_close(get("carbon", &[], "tonnes"), tonnes(&map));
        assert_close(get("carbon", &[], "change"), tonnes(&map) - tonnes(&start));
        assert_close(get("carbon", &[], "against the baseline"), tonnes(&map) - tonnes(&usual));
        let grain = 6.0 * hectares(map.mapv(|code| code == 10.0)) - hectares(map.mapv(|code| code == URBAN));
        assert_close(get("value-of-grain-t", &[], "total"), grain);

        let is_new = Zip::from(&start).and(&map).map_collect(|&then, &now| now == URBAN && then != URBAN);
        let in_east = &is_new & &districts.mapv(|code| code == 1.0);
        let flooded = hectares(&in_east & &flood.mapv(|code| code == 1.0));
        let east = [("district", "East"), ("layer", "flood zone")];
        assert!(flooded > 0.0);
        assert_close(get("exposure-by-district", &east, "in the likeliest map (ha)"), flooded);
        assert_close(get("districts", &east[..1], "in the likeliest map (ha)"), hectares(in_east));

        // The runs meet the same demand, and their means add up.
        let new = |district| get("districts", &[("district", district)], "new urban land (ha)");
        assert_close(new("total"), hectares(is_new));
        assert_close(new("East") + new(WEST), new("total"));
        assert_close(
            get("districts", &east[..1], "share of all new urban land (%)"),
            100.0 * new("East") / new("total"),
        );
        let [low, mean, high] =
            ["low (ha)", "exposed (ha)", "high (ha)"].map(|own| get("exposure", &east[1..], own));
        assert!(low < mean && mean < high);
    }
}

#[test]
fn the_workbook_has_every_table_and_its_text_stays_text() {
    let plan = Plan::new(1);
    let mut workbook: Xlsx<_> = calamine::open_workbook(plan.path("out/results.xlsx")).unwrap();
    let sheets = workbook.sheet_names();
    assert_eq!(sheets.len(), 1 + plan.list("out/tables").len());
    assert!(sheets.iter().all(|sheet| workbook.worksheet_formula(sheet).unwrap().is_empty()));

    let carbon = workbook.worksheet_range("Carbon").unwrap();
    let rows = plan.table("carbon");
    assert_eq!(carbon.height(), 1 + rows.len());
    for (cells, row) in carbon.rows().skip(1).zip(rows) {
        let number = |column: &str| Data::Float(row[column].parse().unwrap());
        assert_eq!(cells[..3], [Data::String(row["scenario"].clone()), number("year"), number("tonnes")]);
    }
    let taken = workbook.worksheet_range("Land taken by date").unwrap();
    assert_eq!(
        [&taken[(1, 2)], &taken[(1, 3)]],
        [WEST, FARMLAND].map(|text| Data::String(text.into())).each_ref()
    );
}

#[test]
fn adding_scenarios_renames_no_figure_or_table() {
    let [alone, several] = [0, 2].map(Plan::new);
    for folder in ["out/figures", "out/tables"] {
        let names = several.list(folder);
        assert_eq!(
            Vec::from_iter(alone.list(folder).into_iter().filter(|name| !names.contains(name))),
            [""; 0]
        );
    }
    let figures = several.list("out/figures");
    assert!(figures.iter().all(|name| figures.contains(&name.replace(".svg", ".png"))));
    assert!(
        ["growth.gif", "growth-bypass.gif", "simulated-2030.png"]
            .iter()
            .all(|own| figures.contains(&own.to_string()))
    );
}

/// What one of GDAL's programs prints, or `None` if it is not on the path.
fn gdal(folder: &std::path::Path, program: &str, arguments: &[&str]) -> Option<String> {
    let Ok(output) = Command::new(program).args(arguments).current_dir(folder).output() else {
        eprintln!("skipped: there is no {program} on the path");
        return None;
    };
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    String::from_utf8(output.stdout).ok()
}

#[test]
fn gdal_burns_the_polygons_back_into_the_new_land_of_each_year() {
    let plan = Plan::new(0);
    let polygons = Vector::open(plan.path("out/new_urban.gpkg"), &Default::default()).unwrap();
    assert!(polygons.values("district").unwrap().contains(&WEST));
    assert!(polygons.values("former_class").unwrap().contains(&FARMLAND));
    let built = figure(&plan, "land-by-date", &[("year", "2030")], "new urban land (ha)");
    assert_close(polygons.numbers("hectares").unwrap().iter().sum(), built);

    let start = plan.raster("landuse_2020.tif");
    let mut years = Array2::<f32>::zeros(start.dim());
    for year in (2021..=2030u16).rev() {
        Zip::from(&mut years).and(&start).and(&plan.raster(&format!("out/steps/{year}.tif"))).for_each(
            |own, &then, &now| {
                *own = if now == URBAN && then != URBAN { year.into() } else { *own };
            },
        );
    }
    let burn = |options: &[&str]| {
        let grid = ["-q", "-te", "400000", "90400", "409600", "100000", "-tr", "30", "30", "-ot", "Int16"];
        _ = std::fs::remove_file(plan.path("burnt.tif"));
        gdal(
            &plan.path(""),
            "gdal_rasterize",
            &[&grid, options, &["out/new_urban.gpkg", "burnt.tif"]].concat(),
        )?;
        Some(plan.raster("burnt.tif"))
    };
    let Some(burnt) = burn(&["-a", "year"]) else { return };
    assert_eq!(burnt, years);
    let is_new = years.mapv(|year| f32::from(year > 0.0));
    assert_eq!(burn(&["-a", "former_code"]).unwrap(), &is_new * &start);
    assert_eq!(
        burn(&["-burn", "1", "-where", "district = 'East'"]).unwrap(),
        is_new * plan.raster("plans/districts.tif")
    );
    assert_eq!(
        Raster::open(plan.path("burnt.tif")).unwrap().georeference().crs().unwrap().epsg(),
        Some(32631)
    );
    let query = "SELECT COUNT(*) - SUM(ST_IsValid(geom)) AS invalid FROM new_urban";
    let answer = gdal(&plan.path(""), "ogrinfo", &["-q", "out/new_urban.gpkg", "-sql", query]).unwrap();
    assert!(answer.contains("invalid (Integer) = 0"), "{answer}");
}

#[test]
fn gdal_puts_a_polygon_where_it_puts_the_raster_in_systems_with_no_code() {
    let folder = tempfile::tempdir().unwrap();
    let run = |program, arguments: &[&str]| gdal(folder.path(), program, arguments);
    for system in [
        "EPSG:2263",
        "ESRI:54009",
        "+proj=tmerc +lat_0=4 +lon_0=-73 +k=0.9992 +x_0=5000 +y_0=2000 +ellps=GRS80",
        "+proj=lcc +lat_1=40 +lat_2=42 +lat_0=39 +lon_0=-77 +x_0=600000 +datum=NAD83 +units=us-ft",
        "+proj=sterea +lat_0=52 +lon_0=5 +k=0.9999 +ellps=bessel +towgs84=565,50,465",
    ] {
        let size = ["-q", "-outsize", "1", "1", "-a_ullr", "90000", "80100", "90100", "80000"];
        let Some(_) = run("gdal_create", &[&size[..], &["-a_srs", system, "cell.tif"]].concat()) else {
            return;
        };
        let place: Georeference =
            Raster::open(folder.path().join("cell.tif")).unwrap().georeference().clone();
        let attributes = [("number", Attribute::Integers(vec![7]))];
        write_polygons(
            folder.path().join("cell.gpkg"),
            "cell",
            &place,
            ndarray::array![[1]].view(),
            &attributes,
        )
        .unwrap();

        let json = |text: Option<String>| serde_json::from_str::<serde_json::Value>(&text.unwrap()).unwrap();
        let raster = json(run("gdalinfo", &["-json", "cell.tif"]));
        let vector =
            json(run("ogr2ogr", &["-f", "GeoJSON", "-t_srs", "EPSG:4326", "/vsistdout/", "cell.gpkg"]));
        let [expected, found] = [&raster["wgs84Extent"], &vector["features"][0]["geometry"]]
            .map(|polygon| serde_json::from_value::<[f64; 2]>(polygon["coordinates"][0][0].clone()).unwrap());
        assert!(
            (0..2).all(|axis| (expected[axis] - found[axis]).abs() < 1e-6),
            "{system}: {found:?}, {expected:?}"
        );
    }
}
