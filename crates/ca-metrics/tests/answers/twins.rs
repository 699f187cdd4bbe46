use ca_core::{Patches, Stream};
use ca_metrics::{ChangeCounts, Comparison, Connectivity, Decay, GrowthPattern, NODATA};
use ndarray::Array2;

use crate::{assert_close, compare, grid_of, urban};

/// Three maps of three classes, with stretches of one class, scattered change and holes.
fn generated(seed: u64) -> [Array2<u8>; 3] {
    let shape = (1 + seed as usize * 5 % 13, 1 + seed as usize * 7 % 34);
    [0, 1, 2].map(|map| {
        let (land, own) = (Stream::new(seed, "land"), Stream::new(seed, "change").split(map));
        Array2::from_shape_fn(shape, |(row, col)| match own.bits((row * 100 + col) as u64) % (6 + seed) {
            class @ 0..3 => class as u8,
            3 if seed % 2 == 1 => NODATA,
            _ => (land.bits((row / 2 * 100 + col / 6) as u64) % 3) as u8,
        })
    })
}

type Place = (usize, usize);

fn valid_cells(maps: &[Array2<u8>; 3]) -> Vec<(Place, [u8; 3])> {
    let cells = maps[0].indexed_iter().map(|(at, _)| (at, maps.each_ref().map(|map| map[at])));
    cells.filter(|(_, classes)| !classes.contains(&NODATA)).collect()
}

#[test]
fn counts_equal_those_made_cell_by_cell() {
    for seed in 0..40 {
        let maps = generated(seed);
        let cells = valid_cells(&maps);
        let count = |test: &dyn Fn([u8; 3]) -> bool| cells.iter().filter(|cell| test(cell.1)).count() as u64;
        let slow = ChangeCounts {
            cells: cells.len() as u64,
            hits: count(&|[a, b, s]| b != a && s == b),
            misses: count(&|[a, b, s]| b != a && s == a),
            wrong_hits: count(&|[a, b, s]| b != a && s != a && s != b),
            false_alarms: count(&|[a, b, s]| b == a && s != a),
        };
        assert_eq!(compare(&maps).change(), slow);
        assert_eq!(Comparison::new(maps[0].t(), maps[1].t(), maps[2].t()).unwrap().change(), slow);
        for side in [1, 3, 8, usize::MAX] {
            assert_eq!(compare(&maps).blocks_of(side).unwrap().total(), slow);
        }
        let confusion = compare(&maps).confusion();
        for ((row, col), &found) in confusion.counts().indexed_iter() {
            assert_eq!(found, count(&|[_, b, s]| [s, b] == [row, col].map(|at| confusion.classes()[at])));
        }
    }
}

#[test]
fn fuzzy_similarity_equals_a_search_of_every_pair() {
    for seed in 0..24 {
        let maps = generated(seed);
        let cells = valid_cells(&maps);
        let changed =
            |map: usize| cells.iter().filter(move |c| c.1[map] != c.1[0]).map(move |c| (c.0, c.1[map]));
        for decay in [Decay::Constant, Decay::Exponential] {
            for fast in compare(&maps).fuzzy_similarity(&[7, 1, 3], decay).unwrap() {
                let credit = |a: (Place, u8), b: (Place, u8)| {
                    let (down, across) = (a.0.0.abs_diff(b.0.0), a.0.1.abs_diff(b.0.1));
                    match decay {
                        _ if a.1 != b.1 || down.max(across) > fast.window / 2 => 0.0,
                        Decay::Constant => 1.0,
                        Decay::Exponential => 0.5_f64.powf((down as f64).hypot(across as f64) / 2.0),
                    }
                };
                let mean = |from, to| {
                    let best = changed(from).map(|a| changed(to).map(|b| credit(a, b)).fold(0.0, f64::max));
                    best.sum::<f64>() / changed(from).count() as f64
                };
                let slow = mean(1, 2).min(mean(2, 1));
                assert_close(fast.similarity, Some(slow).filter(|slow| !slow.is_nan()), 1e-12);
            }
        }
    }
}

#[test]
fn kinds_of_growth_equal_those_found_cell_by_cell() {
    for seed in 0..40 {
        let [start, later, _] = generated(seed);
        let valid = |at: Place| start.get(at).is_some_and(|&class| class != NODATA) && later[at] != NODATA;
        let new = Array2::from_shape_fn(start.dim(), |at| valid(at) && start[at] != 1 && later[at] == 1);
        let patches = Patches::find(new.view(), Connectivity::Eight, |&new| new).unwrap();
        let mut sides = vec![[0.0, 0.0]; patches.len()];
        for ((row, col), _) in new.indexed_iter().filter(|(_, new)| **new) {
            let around =
                [(row.wrapping_sub(1), col), (row + 1, col), (row, col.wrapping_sub(1)), (row, col + 1)];
            for at in around.into_iter().filter(|&at| valid(at) && !new[at]) {
                sides[patches.patch_at(row, col).unwrap()][usize::from(start[at] == 1)] += 1.0;
            }
        }
        let indices: Vec<f64> = sides
            .iter()
            .map(|[open, old]| 100.0 * old / (open + old))
            .filter(|i: &f64| !i.is_nan())
            .collect();
        let count = |test: fn(f64) -> bool| indices.iter().filter(|&&index| test(index)).count() as u64;

        let fast = GrowthPattern::new(start.view(), later.view(), &urban(), Connectivity::Eight).unwrap();
        assert_eq!(fast.infill.patches, count(|index| index > 50.0));
        assert_eq!(fast.edge.patches, count(|index| index > 0.0 && index <= 50.0));
        assert_eq!(fast.outlying.patches, count(|index| index == 0.0));
        assert_close(fast.mean_expansion_index, ndarray::aview1(&indices).mean(), 1e-9);
    }
}

#[test]
fn scores_are_the_same_at_any_thread_count() {
    let city = ca_core::synthetic_city(128, 3).unwrap();
    let maps = [2000, 2020, 2010].map(|year| city.map(year).unwrap().to_owned());
    let maps =
        (compare(&maps).with_urban(&city.legend().classes_of(ca_core::Role::Urban)), grid_of(&maps[0]));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| (maps.0.scores(&maps.1).unwrap(), maps.0.blocks().figure_of_merit(1).unwrap()))
    };
    assert_eq!(on(1), on(5));
}
