//! A trained network with its inputs: a model of suitability.

use ca_core::{Cell, Landscape, Progress, Reach, SuitabilityModel, Transitions};
use ca_features::Inputs;
use ndarray::Array2;
use serde::{Deserialize, Serialize};

use super::{Channels, Network, Readout, Sequence, Trained, join_channels};
use crate::scorer::{Request, Scorer};
use crate::{Device, Error, Result};

/// What a [`NetworkLearner`](crate::NetworkLearner) fits: a network's config and weights, and the scaling of its inputs.
///
/// It scores a map tile by tile. A run stores it as a [`StoredModel`](ca_core::StoredModel), and
/// `StoredModel::<FittedNetwork<N>>::from_bytes` reads that file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(bound = "")]
pub struct FittedNetwork<N: Network> {
    pub(crate) network: Trained<N>,
    pub(crate) inputs: Inputs,
    pub(crate) sequence: Sequence,
    pub(crate) readout: Readout,
    /// Whether cells are scored again as the map changes.
    pub(crate) follows_map: bool,
    #[serde(skip)]
    device: Device,
}

impl<N: Network> FittedNetwork<N> {
    pub(crate) fn new(network: Trained<N>, inputs: Inputs, readout: Readout) -> Self {
        Self {
            network,
            inputs,
            sequence: Sequence::PRESENT,
            readout,
            follows_map: false,
            device: Device::cpu(),
        }
    }

    pub(crate) fn reading(self, sequence: Sequence) -> Self {
        Self { sequence, ..self }
    }

    pub(crate) fn following_map(self) -> Self {
        Self { follows_map: true, ..self }
    }

    /// Predicts on `device`. One that is read from a file is on the CPU.
    #[must_use]
    pub fn on(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// The Burn module with its trained weights, on its device.
    ///
    /// # Errors
    /// If it was read from a file whose weights do not fit `N`.
    pub fn module(&self) -> Result<N> {
        self.network.check(self.network.channels)?;
        self.network.module(&self.device)
    }
}

impl<N: Network> Scorer for FittedNetwork<N> {
    fn score(&self, device: &Device, request: Request<'_>) -> Result<Array2<f32>> {
        let landscapes = self.sequence.landscapes(request.landscape)?;
        let readers =
            landscapes.iter().map(|landscape| self.inputs.open(landscape)).collect::<Result<Vec<_>, _>>()?;
        let network = self.network.on(device)?;
        request.by_tile(self.readout, device.tile_side(), |tile| {
            network.outputs(tile, |tile, window| {
                join_channels(readers.iter().map(|reader| tile.read(reader, window)))
            })
        })
    }

    fn check(&self, transitions: &Transitions) -> Result<()> {
        let is_sound = (1..=12).contains(&self.sequence.dates) && self.readout.is_sound(transitions.scope());
        Error::damaged_unless(is_sound && self.inputs.is_sound(), "its dates or scaling are impossible")?;
        self.network.check(Channels {
            inputs: self.sequence.dates * self.inputs.len(),
            labels: transitions.groups().len(),
        })
    }

    fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    fn reach(&self) -> Reach {
        if self.follows_map { self.inputs.reach() } else { Reach::Nowhere }
    }

    fn is_probability(&self) -> bool {
        self.readout.stay_weight.is_some()
    }
}

impl<N: Network> SuitabilityModel for FittedNetwork<N> {
    fn predict(
        &self,
        landscape: &Landscape,
        cells: &[Cell],
        progress: Progress<'_>,
    ) -> ca_core::Result<Array2<f32>> {
        self.check(&Transitions::new(self.readout.scope, landscape.legend())?)?;
        Ok(self.score(&self.device, Request { landscape, cells, progress })?)
    }

    fn reach(&self) -> Reach {
        Scorer::reach(self)
    }

    fn is_probability(&self) -> bool {
        Scorer::is_probability(self)
    }
}
