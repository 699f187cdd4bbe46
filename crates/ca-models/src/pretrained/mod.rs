//! A model that has learned urban growth from other cities.

mod examples;
mod fine_tuning;
mod inputs;
mod place;
mod training;

use std::sync::{Arc, OnceLock};

use ca_core::{
    Cell, FitNote, Grid, History, Landscape, Method, ModelFile, Progress, Provenance, Scope,
    SuitabilityModel, Year,
};
use ca_features::Inputs;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

pub use place::TrainingPlace;
pub use training::Pretraining;

use crate::network::{Readout, Trained};
use crate::networks::GrowthNetwork;
use crate::scorer::Request;
use crate::{Channels, Device, Error, Result};

/// Urban growth as many cities have shown it: a model that needs no fitting, and so only one map.
///
/// It reads where urban and open land are, and how urban land grew if there are earlier maps. It reads no drivers. It is
/// for scope `Urban`, and its scores are probabilities up to a factor, which a run sets from the demand.
///
/// Weights record the [places](TrainingPlace) that they saw. There may be several sets of them, and a landscape is scored
/// by the first that has seen no later map of it. A validation refuses a place whose future they have all seen.
///
/// ```
/// use ca_core::{Progress, SuitabilityModel};
/// use ca_models::Pretrained;
///
/// let city = ca_core::synthetic_city(96, 1)?;
/// let cells = Vec::from_iter(0..96 * 96);
/// let scores = Pretrained::shipped().predict(&city.landscape(2000)?, &cells, Progress::NONE)?;
///
/// // Cells that were then built on score higher than those that stayed farmland.
/// let [before, after] = [2000, 2010].map(|year| city.map(year).expect("it has these maps"));
/// let mean = |is_wanted: fn(u8, u8) -> bool| {
///     let wanted = before.iter().zip(after).zip(&scores).filter(|((then, now), _)| is_wanted(**then, **now));
///     ndarray::Array1::from_iter(wanted.map(|(_, score)| *score)).mean()
/// };
/// assert!(mean(|then, now| then != 3 && now == 3) > mean(|_, now| now != 3).map(|mean| 2.0 * mean));
/// # Ok::<(), ca_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Pretrained {
    /// There is at least one.
    sets: Arc<[WeightSet]>,
    device: Device,
}

/// One trained network, and what it was trained on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WeightSet {
    pub(crate) network: Trained<GrowthNetwork>,
    pub(crate) inputs: Inputs,
    places: Vec<TrainingPlace>,
}

/// The first value of its file.
#[derive(Serialize, Deserialize)]
struct Header {
    /// How many sets of weights follow. Other models' files have no such key.
    pretrained: usize,
}

impl WeightSet {
    pub(crate) fn check(&self) -> Result<()> {
        Error::damaged_unless(self.inputs.is_sound(), "its scaling is impossible")?;
        self.network.check(Channels { inputs: self.inputs.len(), labels: 1 })
    }

    /// A place that it saw later than `year`, among the land of `history`.
    fn later_place(&self, history: &History, year: Year) -> Option<(String, Year)> {
        let place = self.places.iter().find(|place| place.shows_future_of(history, year))?;
        Some((place.name.clone(), place.years.1))
    }

    /// A note if it has seen the future of `landscape`.
    pub(crate) fn leak(&self, landscape: &Landscape) -> Option<FitNote> {
        self.later_place(landscape.past(), landscape.year())
            .map(|(place, year)| FitNote::SeenLater(place, year))
    }

    /// The narrowest and the widest cells that it learned from, in metres.
    fn cell_sizes(&self) -> [f64; 2] {
        let sizes = self.places.iter().map(|place| place.cell_size);
        sizes.fold([f64::INFINITY, 0.0], |[least, most], size| {
            [least.min(size), most.max(examples::largest_size(size))]
        })
    }

    /// A note if the cells of `history` are over a third smaller or larger than any that it learned from.
    pub(crate) fn untrained_size(&self, history: &History) -> Option<FitNote> {
        let range = self.cell_sizes();
        let size = place::cell_size(history);
        (!(range[0] / 1.33..=range[1] * 1.33).contains(&size))
            .then_some(FitNote::UntrainedCellSize(size, range))
    }

    /// `landscape` as the network is to read it: with cells of the nearest size that it learned from.
    pub(crate) fn at_known_size(&self, landscape: &Landscape) -> Result<Landscape> {
        let [least, most] = self.cell_sizes();
        let past = landscape.past();
        let size = place::cell_size(past);
        if (least..=most).contains(&size) {
            return Ok(landscape.clone());
        }
        let known = size.max(least).min(most);
        let mut history = History::new(
            Grid::new(past.grid().rows(), past.grid().cols(), known, known)?,
            past.legend().clone(),
        );
        for year in past.years() {
            history = history.with_map(year, past.shared_map(year)?.clone())?;
        }
        Ok(history
            .landscape(landscape.year())?
            .with_map(landscape.map().to_owned())?
            .within_region(landscape.region().cloned()))
    }
}

impl Pretrained {
    /// The weights that come with landca. The manual's `pretrained.md` has their model card.
    pub fn shipped() -> Self {
        static SHIPPED: OnceLock<Pretrained> = OnceLock::new();
        let read =
            || Self::from_bytes(include_bytes!("weights.landca")).expect("the shipped weights are tested");
        SHIPPED.get_or_init(read).clone()
    }

    /// Whether `bytes` are a sound model file that holds pretrained weights.
    pub fn is_in(bytes: &[u8]) -> bool {
        ModelFile::open(bytes).and_then(|mut file| file.read::<Header>()).is_ok()
    }

    /// Reads what [`SuitabilityModel::to_bytes`] wrote, to run on the CPU.
    ///
    /// # Errors
    /// If the bytes are damaged, come from a later release, or hold another model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut file = ModelFile::open(bytes)?;
        let header: Header = file.read().map_err(|_| Error::NotPretrained)?;
        let sets: Vec<WeightSet> = file.read()?;
        Error::damaged_unless(!sets.is_empty() && sets.len() == header.pretrained, "it lacks weights")?;
        sets.iter().try_for_each(WeightSet::check)?;
        Ok(Self { sets: sets.into(), device: Device::cpu() })
    }

    /// Predicts on `device`.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The places that its main weights saw.
    pub fn places(&self) -> &[TrainingPlace] {
        &self.sets[0].places
    }

    /// The Burn module with its main weights, on its device.
    ///
    /// # Errors
    /// If the backend fails.
    pub fn module(&self) -> Result<GrowthNetwork> {
        self.sets[0].network.module(&self.device)
    }

    /// The first set that has not seen `history` later than `year`, with a note if that is not the main one. The error is
    /// a place that the main one saw.
    pub(crate) fn unseen(
        &self,
        history: &History,
        year: Year,
    ) -> Result<(&WeightSet, Option<FitNote>), (String, Year)> {
        let Some((place, until)) = self.sets[0].later_place(history, year) else {
            return Ok((&self.sets[0], None));
        };
        match self.sets[1..].iter().find(|set| set.later_place(history, year).is_none()) {
            Some(set) => Ok((set, Some(FitNote::HeldOut(place, until)))),
            None => Err((place, until)),
        }
    }

    fn set_for(&self, landscape: &Landscape) -> (&WeightSet, Option<FitNote>) {
        let seen = |(place, year)| (&self.sets[0], Some(FitNote::SeenLater(place, year)));
        self.unseen(landscape.past(), landscape.year()).unwrap_or_else(seen)
    }
}

impl SuitabilityModel for Pretrained {
    fn predict(
        &self,
        landscape: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> ca_core::Result<Array2<f32>> {
        let (set, _) = self.set_for(landscape);
        let known = set.at_known_size(landscape)?;
        let reader = set.inputs.open(&known)?;
        let network = set.network.on(&self.device)?;
        let readout = Readout { scope: Scope::Urban, softmax: false, stay_weight: None };
        Ok(Request { landscape, cells, progress }.by_tile(readout, self.device.tile_side(), |tile| {
            network.outputs(tile, |tile, window| tile.read(&reader, window))
        })?)
    }

    fn is_probability(&self) -> bool {
        true
    }

    fn provenance(&self) -> Provenance<'_> {
        Provenance::Pretrained
    }

    fn notes(&self, landscape: &Landscape) -> Vec<FitNote> {
        let (set, note) = self.set_for(landscape);
        note.into_iter().chain(set.untrained_size(landscape.past())).collect()
    }

    fn to_bytes(&self) -> Option<Vec<u8>> {
        ModelFile::write(&Header { pretrained: self.sets.len() }, &&self.sets[..]).ok()
    }
}

impl std::fmt::Debug for Pretrained {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pretrained").field("places", &self.places().len()).finish_non_exhaustive()
    }
}

impl From<Pretrained> for Method {
    fn from(model: Pretrained) -> Self {
        let places: Vec<_> = model
            .places()
            .iter()
            .map(|place| format!("{} {}-{}", place.name, place.years.0, place.years.1))
            .collect();
        Self::ready("pretrained", model).with_record("kind", "pretrained").with_record("trained_on", places)
    }
}
