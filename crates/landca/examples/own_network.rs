//! A Burn network of one's own, trained by landca's loop and scored like any other model.

use landca::core::{
    Cell, Cover, Feature, FeatureMaps, Fit, Landscape, Learner, Mask, Progress, Result, Role, Stream,
    SuitabilityModel, Task,
};
use landca::models::burn::module::Module;
use landca::models::burn::nn::{Linear, LinearConfig};
use landca::models::burn::tensor::activation::{relu, softmax};
use landca::models::burn::tensor::{Tensor, TensorData};
use landca::models::{Device, Loss, Sampling, Training, burn};
use landca::ndarray::{Array2, ArrayView2, Axis};
use landca::{Method, Trial, TrialSettings};

const SCALES: usize = 4;

#[derive(Module, Debug)]
struct Network {
    hidden: Linear,
    output: Linear,
}

impl Network {
    /// `[cells, SCALES]` in; raw outputs for *stays* and *becomes urban*, `[cells, 2]`, out.
    fn forward(&self, table: ArrayView2<'_, f32>) -> Tensor<2> {
        let data = TensorData::new(table.iter().copied().collect(), [table.nrows(), SCALES]);
        let inputs = Tensor::<2>::from_data(data, Device::cpu().burn());
        self.output.forward(relu(self.hidden.forward(inputs)))
    }
}

/// The urban share around each cell, at several scales.
fn features(landscape: &Landscape, cells: &[Cell]) -> Result<Array2<f32>> {
    let share = |level| Feature::Share(Mask::Is(Cover::Role(Role::Urban)), level);
    FeatureMaps::new(landscape, &(1..=SCALES as u8).map(share).collect::<Vec<_>>(), 0)?.at(cells)
}

impl SuitabilityModel for Network {
    fn predict(&self, landscape: &Landscape, cells: &[Cell], _: Progress<'_>) -> Result<Array2<f32>> {
        let chances = softmax(self.forward(features(landscape, cells)?.view()), 1).into_data();
        let chances: Vec<f32> = chances.iter().collect();
        Ok(Array2::from_shape_fn((cells.len(), 1), |(cell, _)| chances[2 * cell + 1]))
    }
}

struct NetworkLearner;

impl Learner for NetworkLearner {
    fn fit(&self, task: &Task, progress: Progress<'_>) -> Result<Fit> {
        let samples =
            Sampling::focused(6000).draw(task.history(), task.period(), task.scope(), task.seed())?;
        let table = features(&task.history().landscape(task.period().0)?, &samples.cells)?;

        let device = Device::cpu().burn().clone().autodiff();
        device.seed(task.seed());
        let [hidden, output] =
            [(SCALES, 16), (16, 2)].map(|(from, to)| LinearConfig::new(from, to).init(&device));
        let loss = |network: &Network, batch: &[usize], _| {
            Loss::CrossEntropy
                .of(network.forward(table.select(Axis(0), batch).view()), samples.labelled(batch))
        };
        let (network, curve) = Training { learning_rate: 0.03, ..Training::default() }.run(
            "my network",
            Network { hidden, output },
            &loss,
            [&samples.training, &samples.validation],
            Stream::new(task.seed(), "batches"),
            progress,
        )?;
        let mut fit = Fit::new(network);
        fit.curves.push(curve);
        Ok(fit)
    }
}

fn main() -> landca::Result<()> {
    let trial = Trial::new(&landca::core::synthetic_city(200, 1)?, TrialSettings::new(2010, 2020))?;
    let evaluation = trial.validate(&Method::learned("my network", NetworkLearner), Progress::NONE)?;
    println!("{}", evaluation.best().verdict);
    assert!(evaluation.best().toc.auc > Some(0.8));
    Ok(())
}
