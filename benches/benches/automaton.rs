//! Neighbourhoods, distance, features, allocation and the step of the automaton, in cells a second.

use criterion::{BenchmarkId, Criterion, Throughput};
use landca::core::{
    Cover, Feature, FeatureMaps, Mask, Neighbourhood, Progress, Role, Scope, Surface, Task, distance_to,
};
use landca::models::{AllocatorKind, AutomatonSettings, Null, Rule};
use landca_benches::{Outcome, all_cells, city, plan};

fn main() -> Outcome {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    for side in [500, 2000] {
        let city = city(side, 0)?;
        let (start, urban, cells) =
            (city.landscape(2010)?, city.legend().classes_of(Role::Urban), all_cells(&city));
        let mut group = criterion.benchmark_group("automaton");
        group.throughput(Throughput::Elements(cells.len() as u64));
        let id = |name: &str| BenchmarkId::new(name, side);

        for (name, neighbourhood) in [
            ("moore 1", Neighbourhood::moore(1)?),
            ("moore 10", Neighbourhood::moore(10)?),
            ("von neumann 3", Neighbourhood::von_neumann(3)?),
            ("rings 3", Neighbourhood::rings([3.0, 2.0, 1.0])?),
        ] {
            group.bench_function(id(name), |b| b.iter(|| neighbourhood.share(start.map(), &urban)));
        }
        group.bench_function(id("distance"), |b| {
            b.iter(|| distance_to(start.map(), city.grid(), |&class| urban.contains(class)))
        });
        let shares: Vec<_> =
            (1..=6).map(|level| Feature::Share(Mask::Is(Cover::Role(Role::Urban)), level)).collect();
        group.bench_function(id("shares at six scales"), |b| {
            b.iter(|| FeatureMaps::new(&start, &shares, 5)?.at(&cells))
        });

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
                automaton.simulate(&surface, &plan, 1, Progress::NONE)?;
                group.bench_function(id(&format!("{name}, scope {scope}")), |b| {
                    b.iter(|| automaton.simulate(&surface, &plan, 1, Progress::NONE))
                });
            }
        }
        group.finish();
    }
    criterion.final_summary();
    Ok(())
}
