//! Where the quantity of change comes from.

use landca::core::{Class, Grid, History, Legend, Progress, Role, Scope};
use landca::models::Null;
use landca::{Method, Outlook, OutlookSettings, Projection};
use ndarray::{Array2, Zip};

use crate::{City, URBAN, assert_says};

const TO_2030: &str = "forecast . --to 2030 --model constant --runs 2";

/// The urban cells in `to` of a town of 10,000 cells that had these in these years.
fn projected(past: &[(i32, usize)], projection: Projection, scope: Scope, to: i32) -> u64 {
    let legend =
        Legend::new([Class::new(0, "farm", Role::Open), Class::new(7, "town", Role::Urban)]).unwrap();
    let history = past.iter().fold(
        History::new(Grid::new(100, 100, 30.0, 30.0).unwrap(), legend),
        |all, &(year, urban)| {
            all.with_map(
                year,
                Array2::from_shape_fn((100, 100), |(row, col)| u8::from(100 * row + col < urban)),
            )
            .unwrap()
        },
    );
    let mut settings = OutlookSettings { scope, ..OutlookSettings::new(to) };
    settings.scenarios[0].demand.projection = projection;
    let method = Method::ready("anywhere", Null::Constant(scope));
    Outlook::new(&history, settings)
        .unwrap()
        .forecast(&method, Progress::NONE)
        .unwrap()
        .baseline()
        .summary
        .form
        .cells
}

#[test]
fn projections_match_sums_by_hand_over_unequal_intervals() {
    for scope in [Scope::Urban, Scope::All] {
        // A tenth of the farmland goes each year: 10,000, 9,000, then 6,561 three years on, and 5,314 two more on.
        assert_eq!(
            projected(&[(2000, 0), (2001, 1000), (2004, 3439)], Projection::Markov, scope, 2006),
            4686
        );
        assert_eq!(projected(&[(2000, 4000), (2005, 8000)], Projection::Trend, scope, 2010), 10_000);
        // The least-squares slope of these three is 1,900 / 26 a year.
        assert_eq!(
            projected(&[(2000, 100), (2001, 200), (2004, 400)], Projection::Trend, scope, 2017),
            400 + 950
        );
    }
}

#[test]
fn the_damped_projection_weighs_recent_years_and_slows_only_fast_growth() {
    for scope in [Scope::Urban, Scope::All] {
        // 20 and then 50 a year, weighted 1 to 2, are 40 a year, which is under 3%.
        assert_eq!(
            projected(&[(2000, 2000), (2005, 2100), (2010, 2350)], Projection::Damped, scope, 2020),
            2750
        );
        // 100 a year is 6.7%, so it is multiplied by 0.45^0.4.
        assert_eq!(projected(&[(2000, 500), (2010, 1500)], Projection::Damped, scope, 2020), 1500 + 727);
    }
}

#[test]
fn urban_land_is_regressed_on_each_zones_past_population() {
    let city = City::new();
    let urban = |map: &str, zone: f32| {
        Zip::from(&city.read(map))
            .and(&city.read("plans/districts.tif"))
            .fold(0, |sum, &class, &own| sum + usize::from(class == URBAN && own == zone))
    };
    // A further person takes a tenth of a cell in one zone, and half of one in the other.
    let mut csv = "zone,year,population\n".to_owned();
    for (zone, people) in [(0u8, 10), (1, 2)] {
        let of = |year: i32| 90_000 + people * urban(&format!("landuse_{year}.tif"), zone.into());
        csv += &[
            (2000, of(2000)),
            (2005, of(2005)),
            (2010, of(2010)),
            (2015, of(2015)),
            (2020, of(2020)),
            (2030, of(2020) + 4000),
        ]
        .map(|(year, people)| format!("{zone},{year},{people}\n"))
        .concat();
    }
    city.with("[zones]\nfile = 'plans/districts.tif'\n[demand]\nfile = 'd.csv'").write("d.csv", &csv);
    assert_says(&city.run(TO_2030), &["follows a regression"]);
    assert_eq!(
        [0.0, 1.0].map(|zone| urban("out/simulated.tif", zone) - urban("landuse_2020.tif", zone)),
        [400, 2000]
    );
}

#[test]
fn classification_noise_is_not_growth() {
    let past = [(2000, 1000), (2001, 2000), (2002, 1000), (2003, 2000), (2004, 1000)];
    assert_eq!(projected(&past, Projection::Markov, Scope::Urban, 2010), 1000);
}

#[test]
fn totals_for_every_class_are_met_exactly_and_must_fill_the_map() {
    let city = City::new();
    let totals =
        |urban| format!("[demand.2030]\nfarmland = 50000\nforest = 30000\nwater = 2400\nurban = {urban}");
    city.with(&totals(20_000)).run(&format!("{TO_2030} --scope all"));
    assert_eq!(
        [10.0, 20.0, 35.0, URBAN].map(|code| city.count("out/simulated.tif", code)),
        [50_000, 30_000, 2400, 20_000]
    );
    assert_says(&city.run(TO_2030), &["not urban is not used"]);
    assert_says(&city.with(&totals(20_001)).refuse(&format!("{TO_2030} --scope all")), &["102401", "102400"]);
}

#[test]
fn a_table_is_met_at_each_date_interpolated_between_and_extrapolated_beyond() {
    let city = City::new();
    let now = city.count("landuse_2020.tif", URBAN);
    city.with(&format!("[demand.2024]\nurban = {}\n[demand.2028]\nurban = {}", now + 400, now + 2400));
    for scope in ["urban", "all"] {
        assert_says(&city.run(&format!("{TO_2030} --scope {scope}")), &["extrapolated after 2028"]);
        for (year, gain) in [(2024, 400), (2028, 2400), (2030, 3400), (2022, 200), (2026, 1400)] {
            assert_eq!(city.count(&format!("out/steps/{year}.tif"), URBAN), now + gain, "{scope} {year}");
        }
        assert_eq!(city.bytes("out/steps/2030.tif"), city.bytes("out/simulated.tif"));
    }
    city.run("forecast . --to 2026 --model constant");
    assert_eq!(city.count("out/simulated.tif", URBAN), now + 1400);
}

#[test]
fn every_way_of_writing_one_demand_gives_one_total() {
    let city = City::new();
    let now = city.count("landuse_2020.tif", URBAN);
    let forms = [
        ("[demand.2030]\nUrban = 30_000".to_owned(), ""),
        ("[demand]\nunit = 'hectares'\n2030 = { urban = 2700 }".to_owned(), ""),
        ("[demand.2030]\nunit = 'km2'\n50 = 27".to_owned(), ""),
        ("[demand]\nland_per_person = 135\n2030 = { population = 200_000 }".to_owned(), ""),
        (format!("[demand]\n2020 = {{ population = {} }}\n2030 = {{ population = 150_000 }}", 5 * now), ""),
        ("[demand]\nfile = 'd.csv'".to_owned(), "year,urban,remarks\n2030,30000,plan 2\n"),
        (
            "[demand]\nfile = 'd.csv'".to_owned(),
            "\u{feff}Plan;\r\n;\r\n Year ;Urban (ha)\r\n2030;2.700,0\r\n;\r\n",
        ),
        ("[demand]\nfile = 'd.csv'".to_owned(), "class\t2030\t2040\nurban\t30 000\t40 000\n"),
    ];
    for (tables, csv) in forms {
        city.with(&tables).write("d.csv", csv).run(TO_2030);
        assert_eq!(city.count("out/simulated.tif", URBAN), 30_000, "{tables} {csv}");
    }
}

#[test]
fn rows_of_totals_and_of_units_give_the_demand_of_the_clean_table() {
    let city = City::new();
    city.with(
        "[zones]\nfile = 'plans/districts.tif'\nnames = { 0 = 'Süd', 1 = 'All' }\n\
         [demand]\nfile = 'd.csv'\nencoding = 'windows-1252'\nland_per_person = 90",
    );
    let demand = |csv: &str| {
        std::fs::write(city.path("d.csv"), Vec::from_iter(csv.chars().map(|letter| letter as u8))).unwrap();
        let mut study = landca::Study::open(city.path("study.toml")).unwrap();
        let settings =
            study.outlook_settings(2030, &Default::default()).map_err(|error| error.to_string())?;
        Ok::<_, String>(format!("{:?}", settings.scenarios[0].demand.figures))
    };
    for (clean, saved) in [
        ("zone,2030\nSüd,11\nAll,12", "zone,2030,Total\nSüd,11,11\nAll,12,12\nTOTAL:,23,23"),
        ("zone,year,urban\nSüd,2030,11", "zone,year,urban\nSüd,2030,11\nSüd,Sum,11\ntotal,,11\n,Total,11"),
        ("class,2030\nurban (ha),9\nforest (ha),3", "class,2030\nunit,(Hectares)\nurban,9\nforest,3\nAll,12"),
        (
            "year,urban (km2),forest (ha)\n2030,2.5,3",
            "Plan;\nyear;urban;forest;total\n;;;\n;[km²];in ha;ha\n2030;2,5;3;253",
        ),
        ("year,population\n2030,70", "year,population,note\nyear,people,text\n2030,70,plan"),
        ("zone,year,population\nSüd,2030,70", "zone,2030\n,people\nSüd,70"),
    ] {
        assert_eq!(demand(saved).unwrap(), demand(clean).unwrap(), "{saved}");
    }
    for (csv, cause) in [
        ("year,urban\n,1000 ha\n2030,2", "the row of units has `1000 ha` under `urban`"),
        ("year,urban (ha)\n,km2\n2030,2", "keep one of the two units"),
        ("zone,2030,2040\n,ha,\nSüd,1,2", "has nothing under `2040`"),
        ("year,population\n,ha\n2030,2", "`population` has the wrong kind of unit"),
        ("year,forest\n,people\n2030,2", "`forest` has the wrong kind of unit"),
        ("zone,2030\nTotal,2", "its only rows are totals"),
        ("zone,2030\nAll,1\nSüd,1\nAll,2", "`All` on line 4"),
    ] {
        assert_says(&demand(csv).unwrap_err(), &[cause]);
    }
}

#[test]
fn each_zone_meets_its_own_demand_and_so_does_the_land_outside() {
    let city = City::new();
    let zones = "[zones]\nfile = 'plans/districts.tif'\nvalues = [0]\nnames = { 0 = 'West' }\n[demand]\nfile = 'd.csv'";
    city.with(zones).write("d.csv", "zone,2030\nwest,11000\noutside,12000\n");
    for scope in ["urban", "all"] {
        city.run(&format!("{TO_2030} --scope {scope}"));
        let mut urban = [0, 0];
        Zip::from(&city.read("out/simulated.tif"))
            .and(&city.read("plans/districts.tif"))
            .for_each(|&class, &zone| urban[zone as usize] += usize::from(class == URBAN));
        assert_eq!(urban, [11_000, 12_000]);
    }
    city.write("d.csv", "zone,2030\nwest,11000\n");
    assert_says(&city.run(TO_2030), &["Demand in zone outside follows the damped recent growth"]);
    city.write("d.csv", "zone,2030\nwest,51200\n");
    assert_says(&city.refuse(TO_2030), &["`urban` in zone West falls short", "water"]);
}

#[test]
fn a_projection_leaves_a_protected_class_alone() {
    let city = City::new();
    city.with("[[protected]]\nfile = 'landuse_2020.tif'\nvalues = [20]")
        .run(&format!("{TO_2030} --scope all"));
    assert!(city.count("out/simulated.tif", 20.0) >= city.count("landuse_2020.tif", 20.0));
    assert!(city.count("out/simulated.tif", URBAN) > city.count("landuse_2020.tif", URBAN));
}

#[test]
fn demand_that_cannot_be_met_or_read_is_refused_by_check_and_forecast_alike() {
    let city = City::new();
    let late_boundary =
        "[demand.2030]\nurban = 60000\n[[protected]]\nfile = 'plans/bypass.tif'\noutside = true\nfrom = 2026";
    let cases: [(&str, &str, &[&str]); 10] = [
        ("[demand.2030]\nurban = 500", "", &["total for 2030 is 500", "scope `all`"]),
        (late_boundary, "", &["from 2025 to 2030", "`urban`", "are protected"]),
        (
            "[simulation]\nscope = 'all'\nallow = [['farmland', 'urban']]\n[demand.2030]\nforest = 50000",
            "",
            &["`forest`", "`allow`"],
        ),
        ("[demand.2030]\nurbn = 30000", "", &["did you mean `urban`"]),
        ("[demand.2030]\nurban = 300.5", "", &["whole if `unit` is cells"]),
        ("[demand.2030]\npopulation = 1e5", "", &["`land_per_person`"]),
        ("[demand.2030]\nurban = { west = 30000 }", "", &["add [zones]"]),
        ("[demand]\nfile = 'd.csv'", "year,urban\n2030,\"30,000\"\n", &["`30,000` on line 2"]),
        ("[demand]\nfile = 'd.csv'", "year,urban\n2030,30000\n,31000\n", &["line 3 has no `year`"]),
        ("[demand]\nfile = 'd.csv'\n2030 = { urban = 31000 }", "year,urban\n2030,30000\n", &["given twice"]),
    ];
    for (tables, csv, phrases) in cases {
        city.with(tables).write("d.csv", csv);
        assert_says(&city.refuse("forecast . --to 2030"), phrases);
        assert_says(&city.refuse("check ."), phrases);
    }
    assert!(!city.path("out").exists());
}

#[test]
fn forecast_demand_in_a_validation_owes_nothing_to_the_scored_map() {
    let city = City::new();
    city.with("[zones]\nfile = 'plans/districts.tif'\n[demand.2020]\nurban = 30000");
    let maps = || {
        ["markov", "trend --scope all", "study", "observed", "observed-by-zone"].map(|demand| {
            city.run(&format!("validate . --from 2010 --to 2020 --model constant --demand {demand}"));
            city.read("out/simulated.tif")
        })
    };
    let before = maps();
    assert_eq!(before[2].iter().filter(|&&class| class == URBAN).count(), 30_000);
    assert_ne!(before[3], before[4]);
    std::fs::copy(city.path("landuse_2015.tif"), city.path("landuse_2020.tif")).unwrap();
    let unchanged: Vec<_> = maps().iter().zip(&before).map(|(now, then)| now == then).collect();
    assert_eq!(unchanged, [true, true, true, false, false]);
}

#[test]
fn urban_is_all_urban_classes_and_zones_of_one_name_are_one() {
    let city = City::new();
    let study = city.study.replace("name = \"forest\"", "name = \"yards\", role = \"urban\"");
    let zones = "[zones]\nfile = 'plans/districts.tif'\nnames = { 0 = 'All', 1 = 'all' }";
    city.write("study.toml", &format!("{study}\n{zones}\n[demand.2030]\nurban.All = 70000")).run(TO_2030);
    assert_eq!(city.count("out/simulated.tif", URBAN) + city.count("out/simulated.tif", 20.0), 70_000);
}

#[test]
fn a_forecast_from_an_earlier_map_is_the_one_that_validation_scored() {
    let city = City::new();
    city.with("[simulation]\nallocator = 'patches'\ncosts.forest.urban = 0.5\n[[protected]]\nfile = 'plans/green_belt.tif'\nfrom = 2015");
    city.run("validate . --from 2010 --to 2020 --model logistic --demand study --out scored");
    city.run("forecast . --from 2010 --to 2020 --model logistic");
    for map in ["simulated.tif", "realisation.tif"] {
        assert!(city.bytes(&format!("out/{map}")) == city.bytes(&format!("scored/{map}")), "{map}");
    }
}
