//! Each model's fit, in samples a second, and prediction, in cells a second, on each backend.

use criterion::{BenchmarkId, Criterion, Throughput};
use landca::core::{Learner, Progress, SuitabilityModel};
use landca::models::burn::tensor::activation::sigmoid;
use landca::models::burn::tensor::module::{avg_pool2d, conv2d, max_pool2d};
use landca::models::burn::tensor::ops::{AvgPoolOptions, ConvOptions, MaxPoolOptions};
use landca::models::burn::tensor::{Distribution, Tensor};
use landca::models::{Device, FittedModel, ModelSettings, Preset};
use landca_benches::{Outcome, all_cells, checked, city, devices, task};

const SAMPLES: u64 = 1000;

fn brief(kind: &str, preset: Preset) -> Outcome<ModelSettings> {
    let settings = ModelSettings::new(kind, preset)?.with("samples", SAMPLES)?;
    Ok(settings.clone().with("epochs", 1).unwrap_or(settings))
}

/// Whether there is a score from 0 to 1 for each of so many `cells`, and they are not all the same.
fn are_scores(scores: &ndarray::Array2<f32>, cells: usize) -> bool {
    scores.dim() == (cells, 1)
        && scores.iter().all(|score| (0.0..=1.0).contains(score))
        && scores.iter().any(|&score| score != scores[(0, 0)])
}

fn every_model(criterion: &mut Criterion) -> Outcome {
    let cities = [city(96, 0)?, city(256, 0)?];
    let task = task(&cities[0])?;
    let start = cities[0].landscape(2015)?;
    let start_cells = all_cells(&cities[0]);
    for kind in ModelSettings::kinds() {
        let settings = brief(kind, Preset::Default)?;
        let fitted = FittedModel::from_bytes(
            &settings.fit(&task, Progress::NONE)?.model.to_bytes().ok_or("not storable")?,
        )?;
        let is_network = !["logistic", "maxent", "forest"].contains(&kind);
        let mut group = criterion.benchmark_group(kind);
        for device in devices().into_iter().filter(|device| is_network || device.name() == "cpu") {
            let (settings, model) = (settings.clone().on(device.clone()), fitted.clone().on(device.clone()));
            // The CPU device trains on flex.
            if device.name() != "flex" {
                group.throughput(Throughput::Elements(SAMPLES));
                group.bench_function(
                    format!("fit on {}", device.name()),
                    checked(
                        || settings.fit(&task, Progress::NONE),
                        |fit| {
                            fit.model
                                .predict(&start, &start_cells, Progress::NONE)
                                .is_ok_and(|scores| are_scores(&scores, start_cells.len()))
                        },
                    ),
                );
            }
            for city in &cities {
                let (landscape, cells) = (city.landscape(2015)?, all_cells(city));
                group.throughput(Throughput::Elements(cells.len() as u64));
                let id = BenchmarkId::new(format!("predict on {}", device.name()), city.grid().rows());
                group.bench_function(
                    id,
                    checked(
                        || model.predict(&landscape, &cells, Progress::NONE),
                        |scores| are_scores(&scores, cells.len()),
                    ),
                );
            }
        }
        group.finish();
    }
    Ok(())
}

/// Branch 2 of MSCNN on eight inputs: over the raster, and window by window on Burn's own layers.
fn one_branch(criterion: &mut Criterion) -> Outcome {
    let city = city(256, 7)?;
    let (landscape, cells) = (city.landscape(2015)?, all_cells(&city));
    let model = brief("lenet", Preset::Paper)?.fit(&task(&city)?, Progress::NONE)?.model;
    let mut group = criterion.benchmark_group("one branch");
    group.throughput(Throughput::Elements(cells.len() as u64));
    group.bench_function(
        "whole raster",
        checked(
            || model.predict(&landscape, &cells, Progress::NONE),
            |scores| are_scores(&scores, cells.len()),
        ),
    );

    let device = Device::flex();
    let [windows, first, second] = [[256, 8, 21, 21], [16, 8, 4, 4], [32, 16, 2, 2]]
        .map(|shape| Tensor::<4>::random(shape, Distribution::Default, device.burn()));
    let dense = [[512, 120], [120, 84], [84, 2]]
        .map(|shape| Tensor::<2>::random(shape, Distribution::Default, device.burn()));
    let convolve = |maps, kernel: &Tensor<4>| {
        sigmoid(conv2d(maps, kernel.clone(), None, ConvOptions::new([1; 2], [0; 2], [1; 2], 1)))
    };
    group.throughput(Throughput::Elements(256));
    group.bench_function(
        "window by window",
        checked(
            || {
                let maps = avg_pool2d(
                    convolve(windows.clone(), &first),
                    AvgPoolOptions::new([2; 2]).with_stride([2; 2]),
                );
                let maps =
                    max_pool2d(convolve(maps, &second), MaxPoolOptions::new([2; 2]).with_stride([2; 2]));
                landca_benches::sure(
                    dense
                        .iter()
                        .fold(maps.reshape([256, 512]), |values, weights| {
                            sigmoid(values.matmul(weights.clone()))
                        })
                        .into_data(),
                )
            },
            |data| data.iter::<f32>().filter(|score| (0.0..=1.0).contains(score)).count() == 512,
        ),
    );
    group.finish();
    Ok(())
}

fn main() -> Outcome {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    one_branch(&mut criterion)?;
    every_model(&mut criterion)?;
    criterion.final_summary();
    Ok(())
}
