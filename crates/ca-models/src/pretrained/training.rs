//! Training `pretrained` on many cities.

use burn::module::Module;
use burn::tensor::activation::log_sigmoid;
use ca_core::{History, Progress, Stage, Stream, TrainingCurve};

use rayon::prelude::*;

use super::examples::{CROP, City, Start, coarsened, later_years};
use super::inputs::inputs;
use super::{Pretrained, TrainingPlace, WeightSet};
use crate::network::Trained;
use crate::networks::GrowthNetwork;
use crate::nn::{Initialiser, Maps};
use crate::{Channels, Device, Error, Network, Phase, Result, Training};

/// The crops in a step.
const BATCH: usize = 32;
/// The points on a training curve.
const EPOCHS: usize = 10;

/// Settings for training [`Pretrained`] weights on cities of one's own.
///
/// Each example is a crop of 24x24 cells near the urban edge of a city drawn at random, rotated and mirrored at random,
/// with what was built there in a period of 3 to 16 years. A quarter hide the earlier maps, and a fifth are of the maps
/// with cells three times as wide. The period's rate of growth is added to the log odds, so the network learns where
/// growth goes and not how much there is.
///
/// ```
/// use ca_core::{Progress, synthetic_city};
/// use ca_models::Pretraining;
///
/// let cities = [("north".to_owned(), synthetic_city(64, 1)?), ("south".to_owned(), synthetic_city(64, 2)?)];
/// let mut settings = Pretraining::default();
/// settings.steps = 40;
/// let (model, curves) = settings.train(&cities, Progress::NONE)?;
/// assert_eq!(model.places()[1].years, (2000, 2020));
/// assert!(curves[0].training[9] < curves[0].training[0]);
/// # Ok::<(), ca_models::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pretraining {
    /// The steps of Adam, of 32 crops each, for each set of weights: 10 to 10,000,000. Default: 6,000.
    pub steps: usize,
    /// Whether to train two more sets of weights, each without half of the cities, so that those cities can still be
    /// validated. They are split at the widest gap in longitude near the middle. Default: false.
    pub folds: bool,
    /// The seed of every random draw. Default: 1.
    pub seed: u64,
    /// Where it trains. Default: the CPU.
    pub device: Device,
}

impl Default for Pretraining {
    fn default() -> Self {
        Self { steps: 6000, folds: false, seed: 1, device: Device::cpu() }
    }
}

impl Pretraining {
    /// Trains on all maps of the named `cities`. Gives a curve for each set of weights. It takes about 10 bytes for each
    /// cell of each map.
    ///
    /// # Errors
    /// If `steps` is out of range, there are too few cities, one has no urban class or shows no urban growth, or `progress`
    /// cancels.
    pub fn train(
        &self,
        cities: &[(String, History)],
        progress: Progress<'_>,
    ) -> Result<(Pretrained, Vec<TrainingCurve>)> {
        ca_core::Error::check_range("steps", self.steps, EPOCHS..=10_000_000)?;
        ca_core::Error::check_range(
            "the number of cities",
            cities.len(),
            1 + usize::from(self.folds)..=100_000,
        )?;
        let inputs = inputs();
        let coarse = cities.iter().map(|(_, city)| coarsened(city)).collect::<Result<Vec<_>>>()?;
        let histories: Vec<_> =
            cities.iter().zip(&coarse).map(|((_, city), coarse)| [Some(city), coarse.as_ref()]).collect();
        let of_each_year = |history: Option<&History>| {
            Vec::from_iter(
                history
                    .into_iter()
                    .flat_map(|history| history.years().into_iter().flat_map(|year| history.landscape(year))),
            )
        };
        let landscapes: Vec<_> = histories.iter().map(|both| both.map(of_each_year)).collect();
        let mut prepared = Vec::new();
        for (number, (name, _)) in cities.iter().enumerate() {
            progress.report(Stage::Sampling, number, cities.len())?;
            let in_city = |cause| Error::City { name: name.clone(), cause: Box::new(cause) };
            let mut starts = [Vec::new(), Vec::new()];
            for ((starts, history), landscapes) in
                starts.iter_mut().zip(histories[number]).zip(&landscapes[number])
            {
                for (history, landscape) in history.into_iter().cycle().zip(landscapes) {
                    starts.extend(
                        Start::new(history, landscape, &inputs, &later_years(history, landscape.year()))
                            .map_err(in_city)?,
                    );
                }
            }
            if starts[0].is_empty() {
                return Err(in_city(
                    ca_core::Error::setting("urban growth", "absent", "seen between two maps").into(),
                ));
            }
            prepared.push(City(starts));
        }

        let places: Vec<_> = cities.iter().map(|(name, city)| TrainingPlace::of(name, city)).collect();
        let mut members = vec![("all cities", Vec::from_iter(0..cities.len()))];
        members.extend(
            ["the western cities", "the eastern cities"]
                .into_iter()
                .zip(self.folds.then(|| halves(&places)).into_iter().flatten()),
        );
        let mut sets = Vec::new();
        let mut curves = Vec::new();
        for (name, members) in members {
            let cities: Vec<_> = members.iter().map(|&city| &prepared[city]).collect();
            let channels = Channels { inputs: inputs.len(), labels: 1 };
            let network = GrowthNetwork::new(
                &(),
                channels,
                &mut Initialiser::new(Stream::new(self.seed, "weights"), &self.device),
            );
            let job = Job {
                name: &format!("on {name}"),
                cities: &cities,
                crops: self.steps * BATCH,
                seed: self.seed,
                device: &self.device,
            };
            let training = Training {
                epochs: EPOCHS,
                batch: BATCH,
                learning_rate: 0.005,
                patience: 0,
                ..Training::default()
            };
            let (network, curve) = rayon::scope(|_| job.run(network, channels, &training, progress))?;
            sets.push(WeightSet {
                network,
                inputs: inputs.clone(),
                places: members.iter().map(|&city| places[city].clone()).collect(),
            });
            curves.push(curve);
        }
        Ok((Pretrained { sets: sets.into(), device: self.device.clone() }, curves))
    }
}

/// Training on so many `crops` of some `cities`.
pub(super) struct Job<'a, 'c> {
    pub(super) name: &'a str,
    pub(super) cities: &'a [&'a City<'c>],
    pub(super) crops: usize,
    pub(super) seed: u64,
    pub(super) device: &'a Device,
}

impl Job<'_, '_> {
    pub(super) fn run(
        &self,
        network: GrowthNetwork,
        channels: Channels,
        training: &Training,
        progress: Progress<'_>,
    ) -> Result<(Trained<GrowthNetwork>, TrainingCurve)> {
        let Self { name, cities, crops, seed, device } = *self;
        let objective = |network: &GrowthNetwork, batch: &[usize], phase| {
            let Phase::Training(stream) = phase else { unreachable!("no example is held out") };
            let example = |number: usize| {
                let stream = stream.split(number as u64);
                cities[(stream.bits(u64::MAX) % cities.len() as u64) as usize].example(stream)
            };
            let examples: Vec<_> = (0..batch.len()).into_par_iter().map(example).collect();
            let values =
                examples.iter().map(|example| example.inputs.as_slice().expect("windows are contiguous"));
            let values = device.upload(
                Vec::from_iter(values).concat(),
                [batch.len(), CROP.side(), CROP.side(), channels.inputs],
            );
            let [built, is_open, log_rate] = [0, 1, 2].map(|part| {
                let values = examples.iter().flat_map(|example| example.truth.iter().map(|cell| cell[part]));
                device.upload(values.collect(), [batch.len() * CROP.crop().pow(2)])
            });
            let odds = network.forward(Maps::new(values, device)).into_tensor().reshape([-1]) + log_rate;
            -(log_sigmoid(odds * (built * 2.0 - 1.0)) * is_open).mean()
        };
        let examples = Vec::from_iter(0..crops.div_ceil(training.epochs));
        let (network, curve) = training.run_on(
            (device, name),
            network.train(),
            &objective,
            [&examples, &[]],
            Stream::new(seed, name),
            progress,
        )?;
        Ok((Trained::new(&(), channels, &network, device)?, curve))
    }
}

/// The positions of two or more `places` on each side of the widest gap in longitude that leaves a quarter on each side.
fn halves(places: &[TrainingPlace]) -> [Vec<usize>; 2] {
    let longitude = |place: usize| places[place].extent.map_or(0.0, |extent| extent[0]);
    let mut west = Vec::from_iter(0..places.len());
    west.sort_by(|&a, &b| longitude(a).total_cmp(&longitude(b)));
    let fewest = places.len().div_ceil(4);
    // Among equal gaps, as between places without coordinates, the one nearest the middle is taken.
    let gap = |cut: usize| {
        longitude(west[cut]) - longitude(west[cut - 1]) - 1e-9 * (2 * cut).abs_diff(places.len()) as f64
    };
    let cut = (fewest..=places.len() - fewest)
        .max_by(|&a, &b| gap(a).total_cmp(&gap(b)))
        .expect("there are two places");
    let east = west.split_off(cut);
    [west, east]
}
