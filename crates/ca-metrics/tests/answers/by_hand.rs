use ca_metrics::{
    Class, Comparison, Connectivity, Decay, Grid, GrowthPattern, LandscapeIndices, Legend, Outcome, Role,
    Scores,
};
use ndarray::array;
use serde_json::{Value, json};

use crate::{assert_close, compare, drawn, grid_of, urban};

fn json_of(maps: Comparison<'_>, cols: usize) -> Value {
    let scores = maps.scores(&Grid::new(1, cols, 30.0, 30.0).unwrap()).unwrap();
    let json = serde_json::to_value(&scores).unwrap();
    // A NaN would be written as null, and so come back different.
    assert_eq!(serde_json::from_value::<Scores>(json.clone()).unwrap(), scores);
    json
}

#[track_caller]
fn assert_has(json: &Value, expected: Value) {
    for (path, value) in expected.as_object().unwrap() {
        assert_eq!(json.pointer(&format!("/{path}")), Some(value), "{path}");
    }
}

fn indices(rows: &[&str]) -> LandscapeIndices {
    let map = drawn(rows);
    LandscapeIndices::new(map.view(), &grid_of(&map), &urban(), Connectivity::Eight).unwrap()
}

#[test]
fn ten_cells_of_three_classes() {
    let maps = ["1111112233", "1122322133", "1212223233"].map(|row| drawn(&[row]));
    let json = json_of(compare(&maps), 10);
    assert_has(
        &json,
        json!({
            "cells": 10, "hits": 2, "misses": 2, "wrong_hits": 1, "false_alarms": 2, "fom": 2.0 / 7.0,
            "hit_rate": 0.2, "miss_rate": 0.2, "producers_accuracy": 0.4, "users_accuracy": 0.4,
            "overall_accuracy": 0.5, "kappa": 3.0 / 13.0, "landscape": null,
            "disagreement": { "quantity": 0.1, "exchange": 0.4, "shift": 0.0 },
            "confusion": [[1, 1, 0], [2, 2, 1], [0, 1, 2]],
            "classes/0/producers_accuracy": 1.0 / 3.0, "classes/0/users_accuracy": 0.5,
        }),
    );
    assert_close(json["kappa_simulation"].as_f64(), -1.0 / 29.0, 1e-12);
}

#[test]
fn a_cycle_of_three_classes_is_all_shift() {
    let maps = ["123", "123", "231"].map(|row| drawn(&[row]));
    let parts = compare(&maps).confusion().disagreement().unwrap();
    assert_eq!((parts.quantity, parts.exchange, parts.shift), (0.0, 0.0, 1.0));
}

#[test]
fn urban_gain_leaves_loss_out_of_the_figure_of_merit_but_not_out_of_accuracy() {
    // Classes 1 and 2 are urban. Lost, falsely lost, hit, miss, false alarm, other change, nodata, kept.
    let maps = ["1100000N1", "012103012", "101020N11"].map(|row| drawn(&[row]));
    let urban = [1, 2].into_iter().collect();
    assert_has(
        &json_of(compare(&maps).urban_gain(&urban), 9),
        json!({
            "cells": 7, "hits": 1, "misses": 1, "wrong_hits": 0, "false_alarms": 1, "fom": 1.0 / 3.0,
            "hit_rate": 1.0 / 7.0, "overall_accuracy": 3.0 / 7.0, "classes/1/name": "urban",
            "landscape/observed/patches": 2, "landscape/simulated/patches": 4,
            "landscape/observed/largest_patch_index": 37.5, "landscape/observed/mean_shape_index": 1.0,
            "landscape/observed/mean_nearest_neighbour": 120.0, "growth/count_error": 1.0,
        }),
    );
    assert_eq!(compare(&maps).urban_gain(&urban).outcomes()[(0, 0)], Outcome::AlreadyUrban);
    assert_has(
        &json_of(compare(&maps).with_urban(&urban), 9),
        json!({ "hits": 0, "misses": 4, "wrong_hits": 1, "false_alarms": 2, "landscape/observed/patches": 2 }),
    );
}

#[test]
fn undefined_values_are_null() {
    let unchanged = ["00", "00", "00"].map(|row| drawn(&[row]));
    assert_has(
        &json_of(compare(&unchanged).urban_gain(&urban()), 2),
        json!({
            "fom": null, "kappa": null, "kappa_simulation": null, "overall_accuracy": 1.0,
            "fuzzy_similarity/0/similarity": null, "landscape/similarity": null, "growth/size_error": null,
            "landscape/observed/largest_patch_index": 0.0, "landscape/observed/mean_shape_index": null,
        }),
    );
    let disjoint = ["0N", "N1", "N1"].map(|row| drawn(&[row]));
    assert_has(
        &json_of(compare(&disjoint).urban_gain(&urban()), 2),
        json!({
            "cells": 0, "hit_rate": null, "overall_accuracy": null, "disagreement": null,
            "landscape/observed/mean_nearest_neighbour": null, "landscape/observed/cohesion": null,
            "landscape/observed/aggregation_index": null,
        }),
    );
}

#[test]
fn simulating_no_change_scores_zero() {
    let maps = ["0001122", "0112120", "0001122"].map(|row| drawn(&[row]));
    assert_has(
        &json_of(compare(&maps), 7),
        json!({ "fom": 0.0, "kappa_simulation": 0.0, "users_accuracy": null, "fuzzy_similarity/5/similarity": 0.0 }),
    );
}

#[test]
fn a_legend_gives_classes_their_codes() {
    let legend =
        Legend::new([Class::new(-5, "farm", Role::Open), Class::new(250, "town", Role::Urban)]).unwrap();
    let maps = ["01", "01", "11"].map(|row| drawn(&[row]));
    let json = json_of(compare(&maps).with_legend(&legend), 2);
    assert_has(&json, json!({ "classes/0/code": -5, "classes/1/name": "town", "classes/1/simulated": 2 }));
}

#[test]
fn similarity_is_one_minus_the_mean_of_four_differences() {
    // 2 patches against 3, 90 m against 60 m, 20% against 10%, and all of the least perimeter.
    let (observed, simulated) = (indices(&["##..#....."]), indices(&["#.#.#....."]));
    assert_close(simulated.similarity_to(&observed), 1.0 - (0.5 + 1.0 / 3.0 + 0.1) / 4.0, 1e-12);
}

#[test]
fn a_side_on_nodata_is_perimeter_but_not_edge() {
    let apart = indices(&["#N#"]);
    assert_eq!((apart.edge_density, apart.mean_shape_index), (Some(0.0), Some(1.0)));
    assert_eq!((apart.largest_patch_index, apart.cohesion), (Some(50.0), Some(0.0)));
}

#[test]
fn areas_follow_the_width_of_each_row() {
    let grid = Grid::with_row_widths(vec![10.0, 30.0], 1, 10.0).unwrap();
    let found = LandscapeIndices::new(array![[1], [0]].view(), &grid, &urban(), Connectivity::Eight).unwrap();
    assert_eq!(found.largest_patch_index, Some(25.0));
}

#[test]
fn areas_and_edges_follow_the_shape_of_each_cell() {
    let cell = |width| ca_core::CellShape { width, height: 40.0, shear: 30.0 };
    let grid = Grid::with_shapes(1, 2, array![[cell(10.0), cell(30.0)]]).unwrap();
    let found = LandscapeIndices::new(array![[1, 0]].view(), &grid, &urban(), Connectivity::Eight).unwrap();
    assert_eq!(found.largest_patch_index, Some(25.0));
    // One slanted side of 50 m, in 0.16 ha.
    assert_eq!(found.edge_density, Some(50.0 / 0.16));
}

#[test]
fn every_three_by_three_map_keeps_each_index_in_its_range() {
    for bits in 0..512 {
        let map = ndarray::Array2::from_shape_fn((3, 3), |(row, col)| (bits >> (3 * row + col) & 1) as u8);
        let found = LandscapeIndices::new(map.view(), &grid_of(&map), &urban(), Connectivity::Eight).unwrap();
        let percentages = [found.largest_patch_index, found.aggregation_index, found.cohesion];
        assert!(percentages.iter().flatten().all(|value| (0.0..=100.0 + 1e-9).contains(value)), "{map}");
        assert!(found.mean_shape_index.is_none_or(|shape| shape >= 1.0));
        assert!(found.mean_nearest_neighbour.is_none_or(|metres| metres >= 60.0));
    }
}

#[test]
fn size_errors_count_doublings() {
    let growth = |row: &str| {
        let later = drawn(&[row]);
        GrowthPattern::new(later.mapv(|_| 0).view(), later.view(), &urban(), Connectivity::Eight).unwrap()
    };
    assert_eq!(growth("##.####").size_error(&growth("#.##")), Some(1.0));
    let (mixed, specks) = (growth("#.####"), growth("#.#.#.#"));
    assert_eq!((mixed.count_error(&specks), mixed.size_error(&specks)), (Some(0.5), Some(1.0)));
    assert_close(mixed.weighted_size_error(&specks), 1.6, 1e-12);
    assert_eq!(growth("..").size_error(&specks), None);
}

#[test]
fn suitability_is_judged_only_where_land_could_change() {
    let maps = ["100000N", "1110001", "1000000"].map(|row| drawn(&[row]));
    let maps = compare(&maps).urban_gain(&urban());
    let suitability = array![[7.0, 1.0, 0.5, 0.5, 0.0, f32::NAN, 7.0]];
    assert_eq!(maps.toc(suitability.view()).unwrap().auc, Some(0.875));
    assert_eq!(maps.reliability(suitability.view()).unwrap().brier_score, Some(0.125));
}

#[test]
fn bad_input_is_named() {
    let (maps, short) = (["000"; 3].map(|row| drawn(&[row])), drawn(&["00"]));
    let errors = [
        (
            Comparison::new(maps[0].view(), maps[1].view(), short.view()).err(),
            "the simulated map has 1 rows and 2",
        ),
        (compare(&maps).scores(&grid_of(&short)).err(), "3 columns"),
        (compare(&maps).toc(array![[0.5]].view()).err(), "the suitability"),
        (compare(&maps).fuzzy_similarity(&[3, 4], Decay::Constant).err(), "`window` is 4"),
        (compare(&maps).blocks_of(0).err(), "`block side` is 0"),
        (
            compare(&maps).blocks().lead_over(&compare(&maps).blocks_of(2).unwrap(), 0).err(),
            "`block side` is 2",
        ),
    ];
    for (error, expected) in errors {
        let message = error.unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
