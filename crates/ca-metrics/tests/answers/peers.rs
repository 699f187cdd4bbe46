use std::collections::BTreeMap;
use std::path::Path;

use ca_metrics::{Comparison, Connectivity, Grid, LandscapeIndices};
use ndarray::Array2;

use crate::{assert_close, compare, drawn, grid_of, urban};

/// Xie, Wang et al. (2020) give Kappa, the figure of merit, h and m for six models of Wuhan, 39.1% urban at first.
#[test]
fn kappa_follows_from_the_other_rows_of_the_wuhan_table() {
    let table = [
        (0.8626, 0.3808, 421, 259),
        (0.8692, 0.4015, 437, 243),
        (0.9421, 0.6348, 499, 181),
        (0.9492, 0.6743, 521, 159),
        (0.9428, 0.6385, 501, 179),
        (0.9508, 0.6822, 524, 156),
    ];
    for (kappa, fom, h, m) in table {
        let (old, hits, misses) = (39_100, 10 * h, 10 * m);
        let either = (hits as f64 / fom).round() as usize;
        let maps = [0..old, 0..old + misses + hits, 0..old + either].map(|built| {
            Array2::from_shape_fn((100, 1000), |(row, col)| u8::from(built.contains(&(row * 1000 + col))))
        });
        let [start, observed, mut simulated] = maps;
        simulated.iter_mut().skip(old).take(misses).for_each(|cell| *cell = 0);

        let maps = [start, observed, simulated];
        let scores = compare(&maps).urban_gain(&urban()).scores(&grid_of(&maps[0])).unwrap();
        assert_close(scores.kappa, kappa, 2e-4);
        assert_close(scores.fom, fom, 5e-5);
        assert_close(scores.hit_rate, h as f64 / 1e4, 1e-12);
        assert_close(scores.miss_rate, m as f64 / 1e4, 1e-12);
    }
}

/// Written by `scripts/landscape_answers.py`.
#[derive(serde::Deserialize)]
struct Stored {
    cell_width: f64,
    cell_height: f64,
    connectivity: Connectivity,
    indices: BTreeMap<String, Option<f64>>,
    map: Vec<String>,
}

#[test]
fn indices_of_generated_maps_equal_those_of_pylandstats_and_landschaft() {
    let cases: Vec<Stored> = serde_json::from_str(include_str!("landscapes.json")).unwrap();
    assert_eq!(cases.len(), 32);
    for (number, case) in cases.into_iter().enumerate() {
        let map = drawn(&case.map);
        let grid = Grid::new(map.nrows(), map.ncols(), case.cell_width, case.cell_height).unwrap();
        let ours = LandscapeIndices::new(map.view(), &grid, &urban(), case.connectivity).unwrap();
        let ours = serde_json::to_value(ours).unwrap();
        for (name, theirs) in case.indices {
            let ours = ours[&name].as_f64();
            let close = ours.zip(theirs).map_or(ours == theirs, |(a, b)| (a - b).abs() < 1e-9);
            assert!(close, "case {number}: {name} is {ours:?}, not {theirs:?}");
        }
    }
}

#[test]
fn indices_of_real_cities_equal_those_of_pylandstats_and_landschaft() {
    let data = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data");
    if !Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").is_dir() {
        println!("skipped: there is no {}", data.display());
        return;
    }
    let cities = [
        ("corine-milan", [2006, 2012], 1, 1808, [2.6251171875, 1.9403502492, 793.2345178205, 6.9906640625]),
        ("wuhan-plus", [2010, 2013], 4, 12_768, [6.0693355644, 1.2209356906, 160.7485889682, 27.4642204848]),
    ];
    for (city, years, code, patches, expected) in cities {
        let set =
            ca_io::read_maps(&years.map(|year| data.join(format!("{city}/landuse_{year}.tif")))).unwrap();
        let urban = set.legend.index_of(code).into_iter().collect();
        let maps = Comparison::new(set.maps[0].view(), set.maps[1].view(), set.maps[1].view()).unwrap();
        let scores = maps.urban_gain(&urban).scores(&set.georeference.grid().unwrap()).unwrap();
        let ours = scores.landscape.unwrap().observed;
        assert_eq!(ours.patches, patches);
        let found =
            [ours.largest_patch_index, ours.mean_shape_index, ours.mean_nearest_neighbour, ours.edge_density];
        found.into_iter().zip(expected).for_each(|(found, expected)| assert_close(found, expected, 1e-9));
    }
}
