//! Fitting any network.

use ca_core::{
    Fit, Landscape, Learner, Method, Progress, StoredModel, Task, TrainingRecord, Transitions, row_major,
};
use ca_features::{Feature, Scaling, window_context};

use super::{Examples, Field, FittedNetwork, Loss, Network, Trained, Training, memory, staying_label};
use crate::fitting::Fitting;
use crate::review::Review;
use crate::scorer::{Request, Scorer};
use crate::{Device, Result, Samples, Sampling};

/// Fits a [`Network`]: it samples the calibration period, scales the inputs, trains with augmentation and early
/// stopping, and calibrates the outputs as probabilities of change.
///
/// It converts into a [`Method`] to validate or forecast with. [`Network`] has an example, and `examples/unet.rs` of
/// `landca` a longer one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NetworkLearner<N: Network> {
    /// Its name in tables, curves and model files.
    pub name: String,
    /// The network's sizes.
    pub config: N::Config,
    /// The features of the map that it reads, before the drivers. By default, [`window_context`].
    pub features: Option<Vec<Feature>>,
    /// Default: by rank.
    pub scaling: Scaling,
    /// Default: 60,000 cells, focused. For a [`Field::Raster`] each is the centre of a crop, and there are 2,000.
    pub sampling: Sampling,
    /// Default: [`Training::default`]. For a [`Field::Raster`], in batches of 8.
    pub training: Training,
    /// Default: cross-entropy.
    pub loss: Loss,
    /// Whether training rotates and mirrors examples at random. Default: true.
    pub augment: bool,
    /// Where it is trained and run. Default: the CPU.
    pub device: Device,
}

impl<N: Network> NetworkLearner<N> {
    /// With the default settings.
    pub fn new(name: impl Into<String>, config: N::Config) -> Self {
        let (samples, batch) =
            if let Field::Window(_) = N::field(&config) { (60_000, 64) } else { (2000, 8) };
        Self {
            name: name.into(),
            config,
            features: None,
            scaling: Scaling::Rank,
            sampling: Sampling::focused(samples),
            training: Training { batch, ..Training::default() },
            loss: Loss::CrossEntropy,
            augment: true,
            device: Device::cpu(),
        }
    }

    /// Reads these features, scaled so.
    pub(crate) fn reading(self, (features, scaling): (Vec<Feature>, Scaling)) -> Self {
        Self { features: Some(features), scaling, ..self }
    }

    fn features(&self, transitions: &Transitions) -> Vec<Feature> {
        self.features.clone().unwrap_or_else(|| window_context(transitions))
    }

    /// As [`Config::dry_run`](crate::config::Config::dry_run).
    pub(crate) fn dry_run(&self, fitting: &Fitting<'_>, review: &mut Review) -> Result<usize> {
        let sizes =
            fitting.sizes(&self.sampling, fitting.task.period(), self.features(fitting.transitions()))?;
        let batch = self.training.dry_run(sizes.training, review);
        Ok(sizes.memory(1)
            + memory::<N>(&self.config, fitting.channels(sizes.inputs), [batch, 1], fitting.device)?)
    }

    /// The bytes that a fit on `task` needs, if the settings are in range.
    fn checked_memory(&self, task: &Task) -> Result<usize> {
        let mut review = Review::default();
        self.training.review(&mut review);
        review.into_result()?;
        N::check(&self.config)?;
        N::field(&self.config).check()?;
        self.dry_run(&Fitting::new(task, &self.device, Progress::NONE), &mut Review::default())
    }

    pub(crate) fn fit_network(&self, fitting: &mut Fitting<'_>) -> Result<FittedNetwork<N>> {
        let landscape = fitting.landscape()?;
        let features = self.features(fitting.transitions());
        let (samples, reader) = fitting.prepare(&landscape, &self.sampling, (features, self.scaling))?;
        let channels = fitting.channels(reader.inputs().len());
        let field = N::field(&self.config);
        let readers = [reader];
        let examples =
            Examples::new(fitting, &readers, (&samples, fitting.task.period()), field, self.augment)?;
        let network = N::new(&self.config, channels, &mut fitting.initialiser(0));
        let (network, curve) = examples.train(&self.name, network, (&self.training, self.loss), fitting)?;
        fitting.curves.push(curve);
        let readout = fitting.readout(self.loss == Loss::CrossEntropy, &self.sampling, &samples);
        let trained = Trained::new(&self.config, channels, &network, fitting.device)?;
        let mut fitted = FittedNetwork::new(trained, readers[0].inputs().clone(), readout);
        if let Field::Raster { .. } = field {
            fitted.readout.stay_weight = Some(1.0);
            fitted.readout.stay_weight = Some(stay_weight(&fitted, &landscape, &samples, fitting)?);
        }
        Ok(fitted)
    }
}

/// The factor on the odds of no change at which `fitted` expects as much change as the samples stand for. Crops are
/// centred on samples, so how far they favour change is not known beforehand.
fn stay_weight<N: Network>(
    fitted: &FittedNetwork<N>,
    landscape: &Landscape,
    samples: &Samples,
    fitting: &Fitting<'_>,
) -> Result<f32> {
    let scores = fitted
        .score(fitting.device, Request { landscape, cells: &samples.cells, progress: fitting.progress })?;
    let map = row_major(landscape.map());
    let transitions = fitting.transitions();
    let of_change = |i: usize| match transitions.targets().len() {
        1 => scores[(i, 0)],
        _ => 1.0 - scores[(i, staying_label(transitions, map[samples.cells[i] as usize]))],
    };
    let excess = |weight: f32| -> f32 {
        let error = |i: usize| {
            of_change(i) / (of_change(i) + weight * (1.0 - of_change(i))) - f32::from(samples.changed[i])
        };
        (0..samples.cells.len()).map(|i| samples.area_weight(i) * error(i)).sum()
    };
    let candidates: Vec<f32> = (-1000..=1000).map(|step| (step as f32 / 100.0).exp()).collect();
    Ok(candidates[candidates.partition_point(|&weight| excess(weight) > 0.0).min(candidates.len() - 1)])
}

impl<N: Network> Learner for NetworkLearner<N> {
    fn fit(&self, task: &Task, progress: Progress<'_>) -> ca_core::Result<Fit> {
        self.check(task)?;
        let mut fitting = Fitting::new(task, &self.device, progress);
        let fitted = rayon::scope(|_| self.fit_network(&mut fitting))?.on(self.device.clone());
        let mut record = TrainingRecord::of(task);
        record.driver_ranges =
            fitted.inputs.driver_ranges().map(|(name, range)| (name.to_owned(), range)).collect();
        let mut fit = Fit::new(StoredModel::new(&self.name, fitted, record));
        fit.notes = fitting.notes;
        fit.curves = fitting.curves;
        Ok(fit)
    }

    fn check(&self, task: &Task) -> ca_core::Result<()> {
        Ok(self.checked_memory(task).map(drop)?)
    }

    fn memory(&self, task: &Task) -> u64 {
        self.checked_memory(task).map_or(0, |bytes| bytes as u64)
    }

    fn sample_radius(&self) -> usize {
        N::field(&self.config).margin()
    }
}

impl<N: Network> From<NetworkLearner<N>> for Method {
    fn from(learner: NetworkLearner<N>) -> Self {
        let network = serde_json::to_value(&learner.config).ok();
        let settings = serde_json::json!({ "network": network, "sampling": learner.sampling, "training": learner.training });
        let name = learner.name.clone();
        Self::learned(&name, learner).with_record("kind", name).with_record("settings", settings)
    }
}
