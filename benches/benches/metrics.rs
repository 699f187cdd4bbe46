//! Scoring a city, and landscape indices on the patterns that make simple methods quadratic.

use criterion::{BenchmarkId, Criterion, Throughput};
use landca::core::{Patches, Result, Role, SyntheticCity};
use landca::metrics::{Comparison, Connectivity, Grid, LandscapeIndices};
use landca_benches::{checked, sure};
use ndarray::Array2;

fn score_a_city(criterion: &mut Criterion) -> Result<()> {
    let city = SyntheticCity::new(2000, 1)?.history(&[2000, 2005, 2010], &["distance_to_roads"])?;
    let (start, urban) = (city.landscape(2000)?, city.legend().classes_of(Role::Urban));
    let (map, ranking) = (start.map(), start.driver("distance_to_roads")?);
    let maps = Comparison::new(map, city.map(2010)?, city.map(2005)?)?.urban_gain(&urban);

    let mut group = criterion.benchmark_group("score");
    group.throughput(Throughput::Elements(city.grid().cell_count() as u64));
    // The simulation is the city halfway, so all of its growth is a hit.
    let count =
        |year| city.map(year).map(|map| map.iter().filter(|&&class| urban.contains(class)).count() as f64);
    let expected = (count(2005)? - count(2000)?) / (count(2010)? - count(2000)?);
    let is_expected = |fom: Option<f64>| fom.is_some_and(|fom| (fom - expected).abs() < 1e-9);
    group.bench_function("figure of merit", checked(|| sure(maps.figure_of_merit()), is_expected));
    group.bench_function(
        "every score",
        checked(|| maps.scores(city.grid()), |scores| is_expected(scores.fom)),
    );
    group.bench_function(
        "bootstrap",
        checked(
            || sure(maps.blocks().figure_of_merit(1)),
            |found| found.is_some_and(|found| found.low < expected && expected < found.high),
        ),
    );
    // Growth is near roads, so the distance ranks it backwards.
    group.bench_function("toc", checked(|| maps.toc(ranking), |toc| toc.auc.is_some_and(|auc| auc < 0.5)));
    let urban_cells = count(2000)?;
    group.bench_function(
        "label patches",
        checked(
            || Patches::find(map, Connectivity::Eight, |&class| urban.contains(class)),
            |patches| f64::from(patches.sizes().iter().sum::<u32>()) == urban_cells,
        ),
    );
    group.finish();
    Ok(())
}

/// Cells a second should hardly fall from one side to the next.
fn hard_landscapes(criterion: &mut Criterion) -> Result<()> {
    let mut group = criterion.benchmark_group("landscape indices");
    let urban = [1].into_iter().collect();
    for side in [1000, 2000] {
        let grid = Grid::new(side, side, 30.0, 30.0)?;
        let specks = Array2::from_shape_fn(grid.shape(), |(row, col)| u8::from(row % 2 == 0 && col % 2 == 0));
        let sieves = Array2::from_shape_fn(grid.shape(), |(row, col)| {
            u8::from((row + col) % 2 == 0 && (row + col).abs_diff(side) > side / 3)
        });
        group.throughput(Throughput::Elements(grid.cell_count() as u64));
        for (name, map, patches) in [
            ("a patch in every four cells", specks, side * side / 4),
            ("two distant patches full of holes", sieves, 2),
        ] {
            group.bench_function(
                BenchmarkId::new(name, side),
                checked(
                    || LandscapeIndices::new(map.view(), &grid, &urban, Connectivity::Eight),
                    |indices| indices.patches == patches as u64,
                ),
            );
        }
    }
    group.finish();
    Ok(())
}

fn main() -> Result<()> {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    score_a_city(&mut criterion)?;
    hard_landscapes(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}
