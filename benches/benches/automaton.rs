//! Neighbourhoods, distance, features, allocation and the step of the automaton, in cells a second.

use criterion::{BenchmarkId, Criterion, Throughput};
use landca::core::{
    Cover, Feature, FeatureMaps, Mask, Neighbourhood, Progress, Role, Scope, Surface, Task, distance_to,
};
use landca::models::{AllocatorKind, AutomatonSettings, Null, Rule};
use landca_benches::{Outcome, all_cells, checked, city, plan, sure};

fn main() -> Outcome {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for side in [500, 2000] {
        let city = city(side, 0)?;
        let (start, urban, cells) =
            (city.landscape(2010)?, city.legend().classes_of(Role::Urban), all_cells(&city));
        let mut group = criterion.benchmark_group("automaton");
        group.throughput(Throughput::Elements(cells.len() as u64));
        let built = start.map().mapv(|class| urban.contains(class));
        let urban_share = built.iter().filter(|&&built| built).count() as f64 / built.len() as f64;
        let is_urban_share = |shares: ndarray::ArrayView2<'_, f32>| {
            (shares.mapv(f64::from).sum() / shares.len() as f64 / urban_share - 1.0).abs() < 0.1
        };
        let id = |name: &str| BenchmarkId::new(name, side);

        for (name, neighbourhood) in [
            ("moore 1", Neighbourhood::moore(1)?),
            ("moore 10", Neighbourhood::moore(10)?),
            ("von neumann 3", Neighbourhood::von_neumann(3)?),
            ("rings 3", Neighbourhood::rings([3.0, 2.0, 1.0])?),
        ] {
            group.bench_function(
                id(name),
                checked(
                    || sure(neighbourhood.share(start.map(), &urban)),
                    |shares| is_urban_share(shares.view()),
                ),
            );
        }
        group.bench_function(
            id("distance"),
            checked(
                || distance_to(start.map(), city.grid(), |&class| urban.contains(class)),
                |metres| metres.mapv(|metres| metres == 0.0) == built,
            ),
        );
        let shares: Vec<_> =
            (1..=6).map(|level| Feature::Share(Mask::Is(Cover::Role(Role::Urban)), level)).collect();
        group.bench_function(
            id("shares at six scales"),
            checked(
                || FeatureMaps::new(&start, &shares, 5)?.at(&cells),
                |table| is_urban_share(table.view()),
            ),
        );

        for scope in [Scope::Urban, Scope::All] {
            let (plan, task) = (plan(&city, scope)?, Task::new(&city, 2010, 10, scope, 1)?);
            let surface = Surface::predict_from(&Null::Nearest(scope), &start, &cells, Progress::NONE)?;
            let allocators = [
                AllocatorKind::Ranked,
                AllocatorKind::Threshold,
                AllocatorKind::Roulette,
                AllocatorKind::Patches,
            ];
            let allocators = allocators.map(|allocator| {
                (format!("{allocator:?}"), AutomatonSettings { allocator, ..Rule::Plain.into() })
            });
            let steps = [1, 10].map(|steps| {
                (
                    format!("{steps} steps of MSCNN's rule"),
                    AutomatonSettings { steps: Some(steps), ..Rule::Mscnn.into() },
                )
            });
            for (name, recipe) in allocators.into_iter().chain(steps) {
                let automaton = recipe.automaton(Some(&task))?;
                let changed = |map: ndarray::Array2<u8>| {
                    map.iter().zip(start.map()).filter(|(now, then)| now != then).count() as u64
                };
                group.bench_function(
                    id(&format!("{name}, scope {scope}")),
                    checked(
                        || automaton.simulate(&surface, &plan, 1, Progress::NONE),
                        |map| changed(map) == plan.change_count(),
                    ),
                );
            }
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
