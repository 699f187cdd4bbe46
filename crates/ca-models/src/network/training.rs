//! The training loop that every network shares.

use std::time::Instant;

use burn::module::Module;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdamConfig, GradientsParams, SgdConfig};
use burn::tensor::activation::{log_softmax, sigmoid};
use burn::tensor::{Tensor, TensorData};
use ca_core::{Progress, Stream, TrainingCurve};
use ca_features::Orientation;
use rand::seq::SliceRandom;
use serde::{Deserialize, Serialize};

use crate::review::Review;
use crate::{Device, Error, Result};

/// The loss function that a network is trained on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Loss {
    /// Cross-entropy of a softmax over the outputs.
    CrossEntropy,
    /// Half the summed squared error of a sigmoid on each output.
    SquaredError,
    /// The root of the mean squared error of a sigmoid on each output.
    RootMeanSquare,
}

impl Loss {
    /// The loss of raw `outputs` `[samples, labels]`, given each sample's label and weight.
    ///
    /// Samples without a label and weight, or with a label past the outputs, count for nothing.
    pub fn of(self, outputs: Tensor<2>, truth: impl IntoIterator<Item = (u8, f32)>) -> Tensor<1> {
        let [samples, labels] = outputs.dims();
        let device = outputs.device();
        let (mut wanted, mut weights) = (vec![0.0f32; samples * labels], vec![0.0f32; samples * labels]);
        for ((label, weight), first) in truth.into_iter().zip((0..samples).map(|sample| sample * labels)) {
            if usize::from(label) < labels {
                wanted[first + usize::from(label)] =
                    if self == Self::CrossEntropy { -weight / samples as f32 } else { 1.0 };
                weights[first..first + labels].fill(weight / samples as f32);
            }
        }
        let upload = |values| Tensor::<2>::from_data(TensorData::new(values, [samples, labels]), &device);
        if self == Self::CrossEntropy {
            return (log_softmax(outputs, 1) * upload(wanted)).sum();
        }
        let error = sigmoid(outputs) - upload(wanted);
        let squared = (error.clone() * error * upload(weights)).sum();
        if self == Self::SquaredError { squared * 0.5 } else { (squared / labels as f32 + 1e-12).sqrt() }
    }
}

/// The method of gradient descent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Optimiser {
    /// Gradient descent with momentum.
    Sgd,
    /// Adam (Kingma and Ba 2015).
    Adam,
}

/// Why a loss is being asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// To take a step, with this batch's random stream for dropout or augmentation.
    Training(Stream),
    /// To evaluate the module on held-out samples.
    Validation,
}

impl Phase {
    /// How to orient the window of `sample`: at random in training if the model is to `augment`, else as it is.
    pub fn orientation(self, sample: usize, augment: bool) -> Orientation {
        match self {
            Self::Training(stream) if augment => Orientation::random(stream.split(sample as u64)),
            _ => Orientation::default(),
        }
    }
}

/// The loss of a Burn module on samples. A closure `|module, samples, phase|` is one.
pub trait Objective<M> {
    /// The mean loss over `samples`, which are among those given to [`Training::run`].
    fn loss(&self, module: &M, samples: &[usize], phase: Phase) -> Tensor<1>;

    /// That loss and, for the curve of accuracy, the number of cells whose likeliest label is right and the number that
    /// were judged. By default accuracy is not recorded.
    fn loss_and_hits(
        &self,
        module: &M,
        samples: &[usize],
        phase: Phase,
    ) -> (Tensor<1>, Option<(Tensor<1>, usize)>) {
        (self.loss(module, samples, phase), None)
    }
}

impl<M, F: Fn(&M, &[usize], Phase) -> Tensor<1>> Objective<M> for F {
    fn loss(&self, module: &M, samples: &[usize], phase: Phase) -> Tensor<1> {
        self(module, samples, phase)
    }
}

/// Settings of the training loop.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Training {
    /// The most passes over the training samples, 1 to 100,000, unless `least_steps` needs more.
    pub epochs: usize,
    /// Where samples are few, passes are added until there are this many steps, 0 to 100,000.
    pub least_steps: usize,
    /// The most samples in one step, 1 to 16,384.
    pub batch: usize,
    /// The method of gradient descent.
    pub optimiser: Optimiser,
    /// The size of a step, or with `anneal` its largest size, 1e-9 to 100.
    pub learning_rate: f64,
    /// The momentum of [`Optimiser::Sgd`], 0 to 0.999. Adam has none to set.
    pub momentum: f64,
    /// Whether the learning rate rises over the first twentieth of the steps and then falls to zero.
    pub anneal: bool,
    /// Stops after this many epochs without a lower validation loss, and keeps the best epoch. With 0, every
    /// epoch runs and the last is kept.
    pub patience: usize,
    #[doc(hidden)]
    #[serde(skip)]
    pub non_exhaustive: (),
}

impl Default for Training {
    /// 6 annealed epochs of Adam at a rate of 0.003, in batches of 64, with a patience of 5.
    fn default() -> Self {
        Self {
            epochs: 6,
            least_steps: 0,
            batch: 64,
            optimiser: Optimiser::Adam,
            learning_rate: 0.003,
            momentum: 0.0,
            anneal: true,
            patience: 5,
            non_exhaustive: (),
        }
    }
}

impl Training {
    /// The papers' gradient descent: a steady rate, and every epoch run.
    pub(crate) fn sgd(epochs: usize, batch: usize, learning_rate: f64, momentum: f64) -> Self {
        Self {
            epochs,
            least_steps: 0,
            batch,
            optimiser: Optimiser::Sgd,
            learning_rate,
            momentum,
            anneal: false,
            patience: 0,
            non_exhaustive: (),
        }
    }

    /// At most `epochs` passes, however few the samples are: it also sets `least_steps` to 0.
    #[must_use]
    pub fn with_epochs(self, epochs: usize) -> Self {
        Self { epochs, least_steps: 0, ..self }
    }

    fn epochs_over(&self, samples: usize) -> usize {
        self.epochs.max(self.least_steps.div_ceil(samples.div_ceil(self.batch)))
    }

    pub(crate) fn review(&self, review: &mut Review) {
        review.within("epochs", self.epochs, 1..=100_000);
        review.within("least_steps", self.least_steps, 0..=100_000);
        review.within("batch", self.batch, 1..=16_384);
        review.within("learning_rate", self.learning_rate, 1e-9..=100.0);
        review.within("momentum", self.momentum, 0.0..=0.999);
        review.inactive_if(self.optimiser != Optimiser::Sgd, "momentum", "unless `optimiser` is `sgd`");
        review.inactive_if(self.epochs == 1 && self.least_steps == 0, "patience", "with one epoch");
    }

    /// Reviews it for this many training `samples`, and gives the size of a batch of them.
    pub(crate) fn dry_run(&self, samples: usize, review: &mut Review) -> usize {
        let epochs = self.epochs_over(samples);
        let reason = format!("while `least_steps` needs {epochs} passes over the {samples} training samples");
        review.inactive_if(epochs > self.epochs, "epochs", reason);
        self.batch.min(samples)
    }

    /// Trains `module`, whose parameters are on an autodiff device, and returns it without gradients.
    ///
    /// `samples` are the numbers of the training samples and of the held-out ones. `name` labels the curve and
    /// the progress reports. The order of samples comes from `stream`.
    ///
    /// # Errors
    /// If a setting is out of range, there is no training sample, the loss stops being finite, or `progress`
    /// cancels.
    pub fn run<M: Module>(
        &self,
        name: &str,
        module: M,
        objective: &impl Objective<M>,
        samples: [&[usize]; 2],
        stream: Stream,
        progress: Progress<'_>,
    ) -> Result<(M, TrainingCurve)> {
        self.run_on((&Device::cpu(), name), module, objective, samples, stream, progress)
    }

    /// As [`Training::run`], with its one read-back an epoch counted among those of `device`.
    pub(crate) fn run_on<M: Module>(
        &self,
        (device, name): (&Device, &str),
        mut module: M,
        objective: &impl Objective<M>,
        [training, validation]: [&[usize]; 2],
        stream: Stream,
        progress: Progress<'_>,
    ) -> Result<(M, TrainingCurve)> {
        let mut review = Review::default();
        self.review(&mut review);
        review.within("the number of training samples", training.len(), 1..=usize::MAX);
        Error::unless_none(review.problems)?;
        let mut optimiser = match self.optimiser {
            Optimiser::Adam => AdamConfig::new().with_epsilon(1e-8).init(),
            Optimiser::Sgd => {
                let momentum = MomentumConfig::new().with_momentum(self.momentum).with_dampening(0.0);
                SgdConfig::new().with_momentum((self.momentum > 0.0).then_some(momentum)).init()
            }
        };
        let stage = ca_core::Stage::Training(name);
        let mut curve = TrainingCurve { name: name.to_owned(), ..TrainingCurve::default() };
        let mut order = training.to_vec();
        let mut rng = stream.rng();
        let epochs = self.epochs_over(training.len());
        let steps = epochs * training.len().div_ceil(self.batch);
        let mut step = 0;
        let mut best: Option<(f32, usize, M)> = None;
        for epoch in 0..epochs {
            order.shuffle(&mut rng);
            let began = Instant::now();
            let mut on_training = Totals::default();
            for batch in order.chunks(self.batch) {
                progress.report(stage, step, steps)?;
                let (loss, hits) =
                    objective.loss_and_hits(&module, batch, Phase::Training(stream.split(step as u64)));
                let gradients = GradientsParams::from_grads(loss.backward(), &module);
                module = optimiser.step(self.rate(step, steps), module, gradients);
                on_training.add((loss, hits), batch.len() as f32 / training.len() as f32);
                step += 1;
            }
            let trained = module.valid();
            let mut on_held_out = Totals::default();
            for batch in validation.chunks(self.batch) {
                progress.report(stage, step, steps)?;
                let share = batch.len() as f32 / validation.len() as f32;
                on_held_out.add(objective.loss_and_hits(&trained, batch, Phase::Validation), share);
            }
            let parts = [on_training.loss, on_held_out.loss, on_training.hits, on_held_out.hits];
            let mut values =
                device.read(Tensor::cat(parts.iter().flatten().cloned().collect(), 0))?.into_iter();
            let [loss, held_out, hits, held_out_hits] = parts.map(|part| part.and_then(|_| values.next()));
            let loss = loss.expect("there is a training sample");
            let held_out = held_out.unwrap_or(loss);
            if !(loss + held_out).is_finite() {
                return Err(Error::Diverged { part: name.to_owned(), learning_rate: self.learning_rate });
            }
            curve.training.push(loss);
            curve.validation.push(held_out);
            curve.training_accuracy.extend(hits.map(|hits| hits / on_training.judged.max(1) as f32));
            curve
                .validation_accuracy
                .extend(held_out_hits.map(|hits| hits / on_held_out.judged.max(1) as f32));
            curve.seconds.push(began.elapsed().as_secs_f32());
            match &best {
                Some((lowest, when, _)) if self.patience > 0 && held_out >= *lowest => {
                    if epoch - when >= self.patience {
                        break;
                    }
                }
                _ => best = Some((held_out, epoch, trained)),
            }
        }
        progress.report(stage, steps, steps)?;
        let (.., module) = best.expect("there is at least one epoch");
        Ok((module, curve))
    }

    fn rate(&self, step: usize, steps: usize) -> f64 {
        let through = (step as f64 + 0.5) / steps as f64;
        self.learning_rate * if self.anneal { (through * 20.0).min((1.0 - through) / 0.95) } else { 1.0 }
    }
}

/// Sums over the batches of an epoch, which stay on the device until it ends.
#[derive(Default)]
struct Totals {
    loss: Option<Tensor<1>>,
    hits: Option<Tensor<1>>,
    judged: usize,
}

impl Totals {
    /// Adds a batch that has this `share` of the samples.
    fn add(&mut self, (loss, hits): (Tensor<1>, Option<(Tensor<1>, usize)>), share: f32) {
        let (hits, judged) = hits.unzip();
        for (total, more) in [(&mut self.loss, Some(loss.without_autodiff() * share)), (&mut self.hits, hits)]
        {
            *total = total.take().into_iter().chain(more).reduce(|total, more| total + more);
        }
        self.judged += judged.unwrap_or(0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use burn::module::Param;
    use burn::tensor::Device;

    fn read(tensor: Tensor<1>) -> Result<Vec<f32>> {
        crate::Device::cpu().read(tensor)
    }

    /// One weight that training draws to 1, while validation wants 0.5.
    fn fit(training: &Training) -> Result<(f32, TrainingCurve)> {
        let weight = Param::from_tensor(Tensor::<1>::zeros([1], &Device::flex().autodiff()));
        let objective = |weight: &Param<Tensor<1>>, samples: &[usize], _| {
            (weight.val() - [1.0, 0.5][samples[0]]).powi_scalar(2)
        };
        let (weight, curve) =
            training.run("test", weight, &objective, [&[0], &[1]], Stream::new(1, "test"), Progress::NONE)?;
        Ok((read(weight.val())?[0], curve))
    }

    #[test]
    fn early_stopping_keeps_the_best_epoch() {
        let (weight, curve) = fit(&Training { patience: 2, ..Training::sgd(100, 1, 0.1, 0.0) }).unwrap();
        assert!((weight - (1.0 - 0.8f32.powi(3))).abs() < 1e-6);
        assert_eq!(curve.validation.len(), 5);
    }

    #[test]
    fn momentum_is_undamped() {
        // Steps of 0.1 x 2, then 0.1 x (1.6 + 0.5 x 2).
        assert!((fit(&Training::sgd(2, 1, 0.1, 0.5)).unwrap().0 - 0.46).abs() < 1e-6);
    }

    #[test]
    fn divergence_is_an_error() {
        assert!(matches!(fit(&Training::sgd(100, 1, 100.0, 0.0)), Err(Error::Diverged { .. })));
    }

    #[test]
    fn losses_equal_their_formulas() {
        let loss = |loss: Loss| {
            read(loss.of(Tensor::from_floats([[0.0, 3.0f32.ln()]], &Device::flex()), [(1, 1.0)])).unwrap()[0]
        };
        assert!((loss(Loss::CrossEntropy) + 0.75f32.ln()).abs() < 1e-6);
        assert!((loss(Loss::SquaredError) - (0.25 + 0.0625) / 2.0).abs() < 1e-6);
        assert!((loss(Loss::RootMeanSquare) - (0.3125f32 / 2.0).sqrt()).abs() < 1e-6);
    }
}
